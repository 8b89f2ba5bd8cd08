"""The axes, legends and heights that the charts share."""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from stackviz.analysis.metrics import Metric
from stackviz.learners.stack import STACK
from stackviz.plot.style import LONGEST_LABEL, MUTED, TITLE_LENGTH, Layout, all_wrapped, short, shortened

ROW_LABEL = 25  # characters on each of the two lines of a row's label
MAX_TICKS = 40
LONGEST_TICK = 7  # characters; a longer score is abbreviated on an axis
LEGEND_LABEL = 31  # characters
LEGEND_WIDTH = 510  # pixels


def ticks_axis(shown: Sequence[str], title: str = "", **more: Any) -> Layout:
    """Escaped labels at positions 0, 1, 2. By position, so that none is read as a number or merged with another."""
    step = max(1, ceil(len(shown) / MAX_TICKS))
    axis = {
        "tickvals": list(range(0, len(shown), step)),
        "ticktext": list(shown[::step]),
        "range": [-0.5, len(shown) - 0.5],
        "title": {"text": short(title, TITLE_LENGTH)},
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }
    return axis | more


def label_axis(labels: Iterable[object], title: str = "", most: int = LONGEST_LABEL, **more: Any) -> Layout:
    """Labels from left to right, each on one line."""
    return ticks_axis(shortened(labels, most), title, **more)


def top_down(labels: Sequence[object], title: str = "", most: int = ROW_LABEL, n_lines: int = 2) -> Layout:
    """A label for each row, from the top. The stack's is bold."""
    shown = [f"<b>{label}</b>" if label.lower() == STACK else label for label in all_wrapped(labels, most, n_lines)]
    return ticks_axis(shown, title, range=[len(labels) - 0.5, -0.5], tickfont={"size": 12}, ticklabelstandoff=4)


def number_axis(title: str, **more: Any) -> Layout:
    """An axis of plain numbers, such as a column's values."""
    return {"title": {"text": short(title, TITLE_LENGTH)}, "showgrid": True, "zeroline": False} | more


def score_axis(metric: Metric) -> Layout:
    """An axis of scores."""
    title = f"{metric.title} (lower is better)" if metric.lower_is_better else metric.title
    if len(metric.show(metric.target_scale or 1)) > LONGEST_TICK and metric.in_target_units:
        return number_axis(title, exponentformat="B" if metric.decimals() == 0 else "e")
    return number_axis(title, tickformat=".1~%" if metric.is_percent else f",.{metric.decimals()}~f")


def gain_axis(metric: Metric, what: str) -> Layout:
    """An axis of differences that were multiplied by `gain_scale`."""
    unit = f"points of {metric.name}" if metric.is_percent else metric.name
    return number_axis(f"{what} ({unit})", exponentformat="e" if metric.decimals() > 4 else "B", minexponent=4)


def gain_scale(metric: Metric) -> int:
    """What turns a difference of scores into the number that is drawn."""
    return 100 if metric.is_percent else 1


def seconds_axis(title: str, seconds: pd.Series) -> Layout:
    """Logarithmic, and wide enough that timing noise does not look like a difference."""
    low, high = np.log10(np.fmax([seconds.min() / 2, seconds.max() * 2], 1e-6)).tolist()
    return number_axis(title, type="log", range=[low, high], dtick="D2" if high - low < 2.5 else 1, tickformat="~g")


def upright(x: float, axis: str = "x", dash: str = "dot", colour: str = MUTED) -> Layout:
    """A line from the bottom of the chart to its top."""
    line = {"color": colour, "width": 1.5, "dash": dash}
    return {"type": "line", "xref": axis, "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": line}


def rows_height(n_rows: int) -> int:
    """The height of a chart whose rows may have labels of two lines."""
    return max(230, 108 + 30 * n_rows)


def with_legend(names: Sequence[str], height: int = 340) -> Layout:
    """A legend of these names below a chart, and the height that leaves room for it."""
    legend: Layout = {"orientation": "h", "xref": "container", "x": 0, "yref": "container", "y": 0}
    widths = [50 + 6.3 * len(name) for name in names]
    n_lines = 1
    if sum(widths) > LEGEND_WIDTH:
        n_across = max(1, int(LEGEND_WIDTH // max(widths)))
        n_lines = ceil(len(names) / n_across)
        legend |= {"entrywidthmode": "fraction", "entrywidth": 0.98 / n_across}
    legend_height = 12 + 20 * n_lines
    legend |= {"font": {"size": 12}, "traceorder": "normal", "maxheight": legend_height + 40}
    return {"showlegend": True, "legend": legend, "height": height + legend_height}
