"""Why one row got its prediction: what each column added, for the stack and for each learner."""

from math import ceil

import numpy as np
import pandas as pd

from stackviz.learners.stack import STACK
from stackviz.plot import axes, marks, style
from stackviz.plot.style import Figure, Trace
from stackviz.study.explanation import Explanation, value_text

MAX_COLUMNS = 9  # that have a line of their own
N_FOR_STACK = 6  # of those, chosen by the stack's reasons; the others by any learner's
MAX_ACROSS = 8  # models side by side; more go below
LONGEST_BAR = 0.46  # of the room of one model
HEADING_LINES = 1.7  # the height of the models' names, in lines of the chart
LINE_HEIGHT = 27  # pixels
BASE = "Typical rows"
PREDICTION = "Prediction"


def reasons(why: Explanation, is_changed: bool = False) -> Figure:
    """What each column added to one row's prediction, with the stack and the learners side by side.

    It draws what `Study.explain` or a model's `explain` returns, and needs the whole width of a page.
    `is_changed` says in the title that the row is not as it was given.

    >>> import stackviz as sv
    >>> why = sv.Study(sv.load("iris"), folds=3).explain(70, sv.Stack(["lda", "knn"]))
    >>> list(sv.plot.reasons(why).table)
    ['Value', 'Stack', 'Linear discriminant', 'Nearest neighbours']
    """
    shown = _shown(why)
    names = list(shown.columns)
    colours = style.colours([*names[1:], STACK])
    n_across = ceil(len(names) / ceil(len(names) / MAX_ACROSS))
    scale = LONGEST_BAR / (np.abs(shown.to_numpy()).max() or 1)
    labels = [BASE, *shown.index, f"<b>{PREDICTION}</b>"]
    n_lines = len(labels) + HEADING_LINES + 0.3

    traces = []
    shapes = []
    ticks: dict[float, str] = {}
    for place, name in enumerate(names):
        band, x = divmod(place, n_across)
        top = band * n_lines + HEADING_LINES
        bottom = top + len(labels) - 1
        traces += _model(why, name, shown[name], x, top, scale, colours[name])
        shapes.append(_line(x, x, top + 0.5, bottom - 0.5, style.faded(style.MUTED, 0.6), 1))
        shapes.append(_line(x - LONGEST_BAR, x + LONGEST_BAR, top - 0.55, top - 0.55, colours[name], 3))
        if x == 0:
            shapes.append(marks.row_band(0, style.MUTED) | {"y0": bottom - 0.5, "y1": bottom + 0.5})
            ticks |= {top + line: label for line, label in enumerate(labels)}
    shapes.append(_stack_tint(HEADING_LINES + len(labels) - 0.5))

    depth = max(ticks) + 0.5
    unit = ", in percentage points" if why.is_probability else ""
    return style.figure(
        traces,
        "What each column added, with your changes" if is_changed else "What each column added",
        f"To the {why.subject}{unit}",
        "Read down: the prediction for typical rows, plus what each column adds (right) or takes away (left), is the "
        "prediction for this row. These are Shapley values. They show what the models do, not what causes what.",
        int(76 + LINE_HEIGHT * (depth + 0.5)),
        _table(why),
        xaxis={"range": [-0.5, n_across - 0.5], "visible": False, "fixedrange": True},
        yaxis=axes.ticks_axis(list(ticks.values()), range=[depth, -0.5], tickfont={"size": 12.5}, ticklabelstandoff=6)
        | {"tickvals": list(ticks), "ticktext": list(ticks.values())},
        shapes=shapes,
        barmode="overlay",
    )


def _shown(why: Explanation) -> pd.DataFrame:
    """The largest reasons under escaped labels, then the sum of the others."""
    every = why.reasons
    by_any = every.abs().max(axis=1).sort_values(ascending=False, kind="stable")
    wanted = dict.fromkeys([*every.index[:N_FOR_STACK], why.disputed_column, *by_any.index])
    n_shown = len(every) if len(every) <= MAX_COLUMNS + 1 else MAX_COLUMNS
    is_shown = every.index.isin(list(wanted)[:n_shown])
    shown = every[is_shown]
    values = [style.short(value_text(why.values[name]), 24) for name in shown.index]
    labels = [f"{name} = <b>{value}</b>" for name, value in zip(style.shortened(shown.index, 26), values, strict=True)]
    shown = shown.set_axis(labels)
    if not is_shown.all():
        shown.loc[f"{len(every) - n_shown:,} other columns"] = every[~is_shown].sum()
    return shown


def _model(why: Explanation, name: str, own: pd.Series, x: int, top: float, scale: float, colour: str) -> list[Trace]:
    """One model's name, base, bars and prediction. A bar's number stands across the line from it."""
    lines = (top + 1 + np.arange(len(own))).tolist()
    title = why.titles[name]
    bars = {
        "type": "bar",
        "name": style.text(title),
        "orientation": "h",
        "base": x,
        "x": (own * scale).tolist(),
        "y": lines,
        "width": 0.62,
        "marker": {"color": colour, "line": {"width": 0}},
        "hovertext": [f"{style.text(title)}<br>{label}<br>{why.change(value)}" for label, value in own.items()],
        "hoverinfo": "text",
    }
    numbers = [why.change(value, unit=False) for value in own]
    beside = _texts((x - 0.03 * np.where(own < 0, -1, 1)).tolist(), lines, numbers, 11.5)
    beside["textposition"] = ["middle right" if value < 0 else "middle left" for value in own]
    ends = [
        f"<b>{style.wrapped(title, 14)}</b>",
        why.amount(why.base[name]),
        f"<b>{why.amount(why.predictions[name])}</b>",
    ]
    return [bars, beside, _texts([x] * 3, [top - 1.35, top, lines[-1] + 1], ends, 12.5)]


def _texts(x: list[float], y: list[float], texts: list[str], size: float) -> Trace:
    look = {"mode": "text", "textfont": {"size": size}, "hoverinfo": "skip", "cliponaxis": False}
    return {"x": x, "y": y, "text": texts} | look


def _line(x0: float, x1: float, y0: float, y1: float, colour: str, width: float) -> style.Layout:
    return {"type": "line", "x0": x0, "x1": x1, "y0": y0, "y1": y1, "line": {"color": colour, "width": width}}


def _stack_tint(bottom: float) -> style.Layout:
    edges = {"x0": -0.5, "x1": 0.5, "y0": -0.5, "y1": bottom}
    return {
        "type": "rect",
        "fillcolor": style.faded(style.ACCENT, 0.08),
        "line": {"width": 0},
        "layer": "below",
    } | edges


def _table(why: Explanation) -> pd.DataFrame:
    table = pd.concat([why.base.to_frame(BASE).T, why.reasons, why.predictions.to_frame(PREDICTION).T])
    table = table.rename(columns=why.titles).rename_axis("column")
    values = ["", *map(value_text, why.values[why.reasons.index]), ""]
    table.insert(0, "Value", values, allow_duplicates=True)
    return table
