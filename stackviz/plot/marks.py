"""The few kinds of mark that the charts are made of. They know nothing of stacking."""

from collections.abc import Callable, Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from stackviz.arrays import Floats
from stackviz.plot.style import MUTED, Trace, faded, label_axis, short, text, top_down

MAX_WRITTEN = 14  # cells across, beyond which their numbers shrink and zeros are left out
MAX_CLICKABLE = 2500  # cells


def intervals(
    names: Sequence[object], values: Floats, colours: Sequence[str], show: Callable[[float], str]
) -> list[Trace]:
    """A dot and a bar for each name. `values` is (names, 3): the estimate, then the bar's two ends."""
    bars: dict[str, tuple[list[Any], list[Any]]] = {}
    for row, (colour, (_, low, high)) in enumerate(zip(colours, values.tolist(), strict=True)):
        x, y = bars.setdefault(colour, ([], []))
        x += [low, high, None]
        y += [row, row, None]
    hints = [
        f"{text(name)}<br>{show(value)} ({show(low)} to {show(high)})"
        for name, (value, low, high) in zip(names, values, strict=True)
    ]
    lines = [
        {"x": x, "y": y, "mode": "lines", "line": {"color": faded(colour, 0.6), "width": 3}, "hoverinfo": "skip"}
        for colour, (x, y) in bars.items()
    ]
    return [*lines, dots(values[:, 0], range(len(names)), hints, color=list(colours), size=12)]


def dots(x: Any, y: Any, hints: Sequence[str], **marker: Any) -> Trace:
    """Markers with their own hover texts, which must be escaped already. A click reports a dot's place."""
    return {
        "x": np.asarray(x).tolist(),
        "y": np.asarray(y).tolist(),
        "mode": "markers",
        "marker": {"opacity": 1, "line": {"width": 0}} | marker,
        "unselected": {"marker": {"opacity": marker.get("opacity", 1)}},
        "hovertext": list(hints),
        "hoverinfo": "text",
        "customdata": [[place] for place in range(len(hints))],
    }


def strips(
    table: pd.DataFrame, colours: Mapping[str, str], show: Callable[[float], str], means: pd.Series | None = None
) -> list[Trace]:
    """For each column, a small dot for each fold over its mean and standard deviation."""
    names, spread = list(table.columns), table.std().fillna(0).to_numpy()
    mean = (table.mean() if means is None else means).to_numpy()
    offsets = np.linspace(-0.2, 0.2, len(table)) if len(table) > 1 else np.zeros(1)  # equal scores stay apart
    values = table.to_numpy()
    folds = dots(
        values.T.ravel(),
        np.add.outer(np.arange(len(names)), offsets).ravel(),
        [
            f"{text(name)}, fold {fold + 1}<br>{show(value)}"
            for name, own in zip(names, values.T, strict=True)
            for fold, value in zip(table.index, own, strict=True)
        ],
        color=[colours[name] for name in names for _ in table.index],
        size=6,
        opacity=0.5,
    )
    summary = np.column_stack([mean, mean - spread, mean + spread])
    return [folds, *intervals(names, summary, [colours[name] for name in names], show)]


def margin_notes(notes: Sequence[str]) -> dict[str, Any]:
    """A second axis on the right, which holds a figure for each row."""
    axis = top_down(notes) | {"ticktext": list(notes), "overlaying": "y", "side": "right", "automargin": True}
    return {"yaxis2": axis}


ANCHOR_FOR_NOTES: Trace = {"x": [None], "y": [None], "yaxis": "y2", "hoverinfo": "skip"}  # an axis needs a trace


def cells(shade: Floats, scale: Any, limits: tuple[float, float], **more: Any) -> Trace:
    gap = 2 if max(shade.shape) <= 30 else 0
    low, high = limits
    heat = {"type": "heatmap", "z": shade.tolist(), "colorscale": scale, "zmin": low, "zmax": high}
    return heat | {"xgap": gap, "ygap": gap, "showscale": False, "hoverinfo": "skip"} | more


def matrix(
    table: pd.DataFrame,
    shade: Floats,
    scale: Any,
    limits: tuple[float, float],
    show: Callable[[float], str],
    hint: Callable[[str, str, float], str],
) -> tuple[list[Trace], dict[str, Any]]:
    """A heatmap with its numbers, and its layout. A click reports the cell's column as x and its row as y."""
    values, across = table.to_numpy(dtype=float), table.shape[1]
    # A heatmap takes no clicks, so an invisible dot in each cell does, and carries the cell's number.
    rows, columns = np.nonzero(np.nan_to_num(values) if values.size > MAX_CLICKABLE else np.ones(values.shape))
    down, along = [text(label) for label in table.index], [text(label) for label in table.columns]
    hints = [hint(down[row], along[column], values[row, column]) for row, column in zip(rows, columns, strict=True)]
    crowded = across > MAX_WRITTEN
    written = ["" if crowded and (not value or across > 30) else show(value) for value in values[rows, columns]]
    size = 9 if crowded else 10 if across > 9 else 12 if across > 4 else 15
    overlay = dots(columns, rows, hints, opacity=0, size=10) | {
        "mode": "markers+text",
        "text": written,
        "textfont": {"size": size},
    }
    layout: dict[str, Any] = {
        "xaxis": label_axis(table.columns, table.columns.name or "", 16),
        "yaxis": top_down(list(table.index), table.index.name or ""),
        "hoverdistance": -1,
    }
    if across * max(map(len, layout["xaxis"]["ticktext"])) > (110 if crowded else 56):
        layout["xaxis"]["tickangle"] = -40
    for axis in ("xaxis", "yaxis") if crowded else ():
        layout[axis] |= {"tickfont": {"size": 10}}
    return [cells(shade, scale, limits), overlay], layout


def matrix_height(rows: int) -> int:
    return min(max(340, 170 + 26 * rows), 620)


class Panels:
    """Small multiples, one for each name."""

    def __init__(self, names: Sequence[str], x: Mapping[str, Any], y: Mapping[str, Any], each: int = 220) -> None:
        across = min(len(names), 4)
        down = ceil(len(names) / across)
        self.layout: dict[str, Any] = {"annotations": [], "height": 130 + each * down}
        for place, name in enumerate(names):
            (row, column), number = divmod(place, across), self._number(place)
            left, top = column / across, 1 - row / down - 0.12 / down
            lowest, first = place + across >= len(names), column == 0
            self.layout[f"xaxis{number}"] = {
                **x,
                "domain": [left, left + 0.93 / across],
                "anchor": f"y{number}",
                **({} if lowest else {"showticklabels": False, "title": None}),
            }
            self.layout[f"yaxis{number}"] = {
                **y,
                "domain": [max(0, top - 0.84 / down), top],
                "anchor": f"x{number}",
                **({} if first else {"showticklabels": False, "title": None}),
            }
            self.layout["annotations"].append(
                {"text": f"<b>{short(name)}</b>", "x": left, "y": top, "xref": "paper", "yref": "paper"}
                | {"xanchor": "left", "yanchor": "bottom", "showarrow": False, "font": {"color": MUTED}}
            )

    def axes(self, place: int) -> dict[str, str]:
        return {"xaxis": f"x{self._number(place)}", "yaxis": f"y{self._number(place)}"}

    @staticmethod
    def _number(place: int) -> str:
        return str(place + 1) if place else ""
