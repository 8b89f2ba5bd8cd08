"""The few kinds of mark that the charts are made of. They know nothing of stacking.

A bar through a dot is always an interval.
"""

from collections.abc import Callable, Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from stackviz.arrays import Floats
from stackviz.plot import axes, style
from stackviz.plot.style import Layout, Trace

Show = Callable[[float], str]

MAX_WRITTEN = 14  # cells across, beyond which their numbers shrink and zeros are left out
MAX_CLICKABLE = 2500  # cells
MATRIX_CHARACTERS = 48  # that fit side by side under a matrix
MAX_TALL_ROWS = 16  # of a matrix; more have room for one line of label only
MAX_PANELS_ACROSS = 3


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


def cloud(x: Any, y: Any, colour: Any = style.MUTED, size: float = 5, **marker: Any) -> Trace:
    """Many faint dots, with no hover text. The more there are, the fainter."""
    opacity = float(np.clip(12 / np.sqrt(max(len(x), 1)), 0.25, 0.7))
    return {
        "x": np.asarray(x),
        "y": np.asarray(y),
        "mode": "markers",
        "marker": {"color": colour, "size": size, "opacity": opacity} | marker,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def line(name: str, x: Any, y: Any, colour: str, width: float = 2.5, **more: Any) -> Trace:
    """A line with its name in the legend."""
    trace = {"name": style.short(name, axes.LEGEND_LABEL), "x": np.asarray(x), "y": np.asarray(y), "mode": "lines"}
    return trace | {"line": {"color": colour, "width": width}} | more


def legend_entry(name: str, colour: str) -> Trace:
    """A dot that shows in the legend alone. `name` must be escaped already."""
    return {"x": [None], "y": [None], "mode": "markers", "marker": {"color": colour, "size": 10}, "name": name}


def intervals(names: Sequence[object], values: Floats, colours: Sequence[str], show: Show) -> list[Trace]:
    """A row for each name, with a dot and a bar. `values` is (n_names, 3): the estimate, then its interval."""
    bars: dict[str, Trace] = {}
    hints = []
    for row, (name, colour, (value, low, high)) in enumerate(zip(names, colours, values.tolist(), strict=True)):
        bar = bars.setdefault(colour, _bar(colour))
        bar["x"] += [low, high, None]
        bar["y"] += [row, row, None]
        hints.append(f"{style.text(name)}<br>{show(value)} ({show(low)} to {show(high)})")
    return [*bars.values(), dots(values[:, 0], range(len(names)), hints, color=list(colours), size=12)]


def _bar(colour: str) -> Trace:
    """An empty line. Its ends have unseen markers, for which Plotly leaves room inside the axis."""
    pen = {"color": style.faded(colour, 0.6), "width": 3}
    return {"x": [], "y": [], "mode": "lines+markers", "line": pen, "marker": {"opacity": 0}, "hoverinfo": "skip"}


def fold_dots(table: pd.DataFrame, colours: Sequence[str], show: Show) -> Trace:
    """A row for each column of the table, with a small dot for each fold. Equal values are kept apart."""
    offsets = np.linspace(-0.25, 0.25, len(table)) if len(table) > 1 else np.zeros(1)
    values = table.to_numpy().T
    hints = [
        f"{style.text(name)}, fold {fold + 1}<br>{show(value)}"
        for name, own in zip(table.columns, values, strict=True)
        for fold, value in zip(table.index, own, strict=True)
    ]
    rows = np.add.outer(np.arange(len(values)), offsets)
    return dots(values.ravel(), rows.ravel(), hints, color=np.repeat(colours, len(table)).tolist(), size=6, opacity=0.5)


def margin_notes(notes: Sequence[str]) -> Layout:
    """A second axis on the right, with an escaped note for each row. It needs `ANCHOR_FOR_NOTES` among the traces."""
    axis = axes.ticks_axis(notes, range=[len(notes) - 0.5, -0.5], tickfont={"size": 12}, ticklabelstandoff=4)
    return {"yaxis2": axis | {"overlaying": "y", "side": "right", "automargin": True}}


ANCHOR_FOR_NOTES: Trace = {"x": [None], "y": [None], "yaxis": "y2", "hoverinfo": "skip", "showlegend": False}


def row_band(row: int, colour: str = style.ACCENT) -> Layout:
    """A shape that tints one row from side to side."""
    edges = {"xref": "paper", "x0": 0, "x1": 1, "y0": row - 0.5, "y1": row + 0.5}
    return {"type": "rect", "fillcolor": style.faded(colour, 0.1), "line": {"width": 0}, "layer": "below"} | edges


def guide(x: Sequence[float], y: Sequence[float]) -> Layout:
    """A dotted line between two points, as a shape."""
    pen = {"color": style.MUTED, "width": 1.5, "dash": "dot"}
    return {"type": "line", "x0": x[0], "x1": x[1], "y0": y[0], "y1": y[1], "line": pen}


def cells(shade: Floats, scale: Any, limits: tuple[float, float], **more: Any) -> Trace:
    """A heatmap, with gaps between its cells if they are few."""
    gap = 2 if max(shade.shape) <= 30 else 0
    low, high = limits
    heat = {"type": "heatmap", "z": shade.tolist(), "colorscale": scale, "zmin": low, "zmax": high}
    return heat | {"xgap": gap, "ygap": gap, "showscale": False, "hoverinfo": "skip"} | more


def matrix(
    table: pd.DataFrame,
    shade: Floats,
    scale: Any,
    limits: tuple[float, float],
    show: Show,
    hint: Callable[[str, str, float], str],
) -> tuple[list[Trace], Layout]:
    """A heatmap with its numbers, and its layout. A click reports the cell's column as x and its row as y.

    Args:
        table: The numbers to write, with the labels and titles of both axes.
        shade: What colours each cell, in the table's shape.
        scale: Plotly's colour scale.
        limits: The shades at the scale's two ends.
        show: Writes a number.
        hint: Gives a cell's hover text from its escaped row label, column label and number.
    """
    values = table.to_numpy(dtype=float)
    n_across = table.shape[1]
    is_crowded = n_across > MAX_WRITTEN
    # A heatmap takes no clicks, so an invisible dot in each cell does.
    rows, columns = np.nonzero(np.nan_to_num(values) if values.size > MAX_CLICKABLE else np.ones(values.shape))
    down = [style.text(label) for label in table.index]
    across = [style.text(label) for label in table.columns]
    hints = [hint(down[row], across[column], values[row, column]) for row, column in zip(rows, columns, strict=True)]
    written = ["" if is_crowded and (not value or n_across > 30) else show(value) for value in values[rows, columns]]
    targets = dots(columns, rows, hints, color=style.ACCENT, opacity=0, size=10)
    targets["selected"] = {"marker": {"opacity": 0.35, "size": 20 if n_across > 9 else 32}}
    numbers = {
        "x": targets["x"],
        "y": targets["y"],
        "mode": "text",
        "text": written,
        "textfont": {"size": _cell_font_size(n_across)},
        "hoverinfo": "skip",
        "selected": {"textfont": {"color": style.ACCENT}},  # without one, a click makes Plotly fade the numbers
    }
    layout: Layout = {
        "xaxis": column_axis(list(table.columns), table.columns.name or ""),
        "yaxis": axes.top_down(
            list(table.index), table.index.name or "", n_lines=2 if len(table) <= MAX_TALL_ROWS else 1
        ),
        "hoverdistance": -1,
    }
    if is_crowded:
        layout["xaxis"]["tickfont"] = layout["yaxis"]["tickfont"] = {"size": 10}
    return [cells(shade, scale, limits), targets, numbers], layout


def column_axis(labels: Sequence[object], title: str = "") -> Layout:
    """Labels from left to right: level and broken into lines if their words fit, else slanted."""
    if not labels:
        return axes.ticks_axis([], title)
    width = MATRIX_CHARACTERS // len(labels)
    longest_word = max(len(word) for label in labels for word in str(label).split() or [""])
    if longest_word <= width + 2 and max(len(str(label)) for label in labels) <= 3 * width:
        return axes.ticks_axis(style.all_wrapped(labels, max(width, longest_word), 3), title, tickangle=0)
    return axes.label_axis(labels, title, 26, tickangle=-40)


def matrix_height(n_rows: int) -> int:
    """The height of a chart that holds a matrix."""
    return min(max(340, 170 + 30 * n_rows), 620)


def _cell_font_size(n_across: int) -> int:
    if n_across > MAX_WRITTEN:
        return 9
    if n_across > 9:
        return 10
    return 12 if n_across > 4 else 15


class Panels:
    """Small multiples, one for each name. `layout` is theirs, and `axes(place)` puts a trace on one of them.

    Args:
        names: The panels' headings.
        x: Each panel's horizontal axis. The lowest panels label it, and one of those has its title.
        y: Each panel's vertical axis. Only the leftmost label it.
        each: The height of a panel, in pixels.
    """

    def __init__(self, names: Sequence[str], x: Mapping[str, Any], y: Mapping[str, Any], each: int = 200) -> None:
        n_across = 2 if len(names) == 4 else min(len(names), MAX_PANELS_ACROSS)
        n_down = ceil(len(names) / n_across)
        titled = len(names) - 2 if len(names) % n_across == 0 and n_across == 3 else len(names) - 1
        unlabelled = {"showticklabels": False, "title": None}
        self.layout: Layout = {"annotations": [], "height": 130 + each * n_down}
        for place, heading in enumerate(style.all_wrapped(names, 54 // n_across)):
            row, column = divmod(place, n_across)
            number = self._number(place)
            left = column / n_across
            top = 1 - (row + 0.17) / n_down
            across: Layout = {"domain": [left, left + 0.93 / n_across], "anchor": f"y{number}"}
            up = {"domain": [max(0, top - 0.8 / n_down), top], "anchor": f"x{number}"}
            is_lowest = place + n_across >= len(names)
            if place != titled:
                across["title"] = None
            self.layout[f"xaxis{number}"] = {**x, **across, **({} if is_lowest else unlabelled)}
            self.layout[f"yaxis{number}"] = {**y, **up, **({} if column == 0 else unlabelled)}
            corner = {"x": left, "y": top, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
            self.layout["annotations"].append(
                {"text": heading, "align": "left", "showarrow": False, "font": {"size": 12, "weight": 600}} | corner
            )

    def axes(self, place: int) -> dict[str, str]:
        """What to add to a trace to draw it in one panel."""
        return {"xaxis": f"x{self._number(place)}", "yaxis": f"y{self._number(place)}"}

    @staticmethod
    def _number(place: int) -> str:
        return str(place + 1) if place else ""
