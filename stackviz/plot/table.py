"""The data itself."""

import numpy as np
import pandas as pd

from stackviz.analysis.profile import class_counts, distribution, target_counts
from stackviz.analysis.segments import cut
from stackviz.arrays import thinned
from stackviz.data import Dataset
from stackviz.errors import SettingError
from stackviz.plot import axes, marks, style
from stackviz.plot.style import Figure

MAX_COLOURED = len(style.PALETTE)  # classes
MAX_DOTS = 1500
MAX_LEVELS = 12  # of a number column that is drawn as categories
N_BANDS = 12


def target(data: Dataset) -> Figure:
    """The target's distribution: the rows in each class, or a histogram of its numbers.

    >>> import stackviz as sv
    >>> int(sv.plot.target(sv.load("diabetes")).table["rows"].sum())
    442
    """
    if data.task == "classification":
        return class_balance(data)
    counts = target_counts(data)
    low, median, high = (_number(value) for value in np.quantile(data.y, [0, 0.5, 1]))
    bars = {
        "type": "bar",
        "x": counts.index.tolist(),
        "y": counts.tolist(),
        "marker": {"color": style.faded(style.ACCENT, 0.8)},
        "hovertext": [f"Rows near {_number(middle)}: {count:,}" for middle, count in counts.items()],
        "hoverinfo": "text",
    }
    return style.figure(
        [bars],
        f"Distribution of {data.target}",
        f"All {len(data):,} rows",
        f"It runs from {low} to {high}, and its median is {median}.",
        table=counts.rename_axis(data.target).to_frame("rows"),
        xaxis=axes.number_axis(data.target, showgrid=False),
        yaxis=axes.number_axis("Rows"),
        bargap=0.06,
    )


def class_balance(data: Dataset) -> Figure:
    """The number of rows in each class. For classification; `target` draws either task.

    >>> import stackviz as sv
    >>> sv.plot.class_balance(sv.load("iris")).table["rows"].tolist()
    [50, 50, 50]
    """
    counts = class_counts(data)
    is_coloured = len(counts) <= MAX_COLOURED
    bars = {
        "type": "bar",
        "y": counts.tolist(),
        "marker": {"color": style.class_colours(len(counts)) if is_coloured else style.ACCENT},
        "text": [f"{share:.0%}" if is_coloured else "" for share in counts / len(data)],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": [f"{style.text(label)}: {count:,}" for label, count in counts.items()],
        "hoverinfo": "text",
    }
    return style.figure(
        [bars],
        "Class balance",
        f"All {len(data):,} rows",
        f"Always guessing the commonest class would be right {counts.max() / len(data):.1%} of the time.",
        table=counts.rename_axis(data.target).to_frame("rows"),
        xaxis=marks.column_axis(list(counts.index), data.target),
        yaxis=axes.number_axis("Rows"),
    )


def column(data: Dataset, name: str) -> Figure:
    """One column against the target: its distribution by class, or the target's numbers along it.

    >>> import stackviz as sv
    >>> list(sv.plot.column(sv.load("diabetes"), "bmi").table)
    ['rows', 'mean']
    >>> list(sv.plot.column(sv.load("iris"), "petal width (cm)").table)
    ['setosa', 'versicolor', 'virginica']
    """
    if name not in data.frame:
        raise SettingError(f"The table has no column {name!r}.")
    if data.task == "classification":
        return _by_class(data, name)
    values = data.frame[name].reset_index(drop=True)
    if values.dtype.kind in "fiuM" and values.nunique() > MAX_LEVELS:
        return _along_numbers(data, values.dropna())
    return _along_levels(data, values)


def _by_class(data: Dataset, name: str) -> Figure:
    table = distribution(data, name).rename_axis(name)
    shown = table if table.shape[1] <= MAX_COLOURED else table.sum(axis=1).to_frame("All classes")
    labels = style.shortened(shown.columns)
    bars = [
        {"type": "bar", "y": counts.tolist(), "name": label, "marker": {"color": colour}}
        for label, counts, colour in zip(labels, shown.to_numpy().T, style.class_colours(len(labels)), strict=True)
    ]
    mix = "A column is useful where the mix of colours changes from left to right."
    return style.figure(
        bars,
        "Distribution by class",
        f"The {table.to_numpy().sum():,} rows that have a value",
        mix if shown is table else "There are too many classes to give each a colour.",
        table=table,
        xaxis=marks.column_axis(list(table.index), name),
        yaxis=axes.number_axis("Rows"),
        barmode="stack",
        bargap=0.08,
        **axes.with_legend(labels),
    )


def _along_numbers(data: Dataset, values: pd.Series) -> Figure:
    y = pd.Series(data.y[values.index], values.index)
    n_bands = int(np.clip(len(values) // 20, 2, N_BANDS))
    bands = np.ceil(values.rank(pct=True) * n_bands)
    table = y.groupby(bands).agg(rows="size", mean="mean").set_axis(pd.Index(values.groupby(bands).median()))
    shown = thinned(values.index.to_numpy(), MAX_DOTS)
    means = marks.line("Mean", table.index, table["mean"], style.ACCENT, 3, mode="lines+markers")
    return style.figure(
        [marks.cloud(values[shown], y[shown]), means],
        f"{data.target} by {values.name}",
        _rows_shown(len(shown), len(values)),
        "Each grey dot is a row. The violet line follows their mean. A useful column makes it rise or fall.",
        table=table,
        xaxis=axes.number_axis(str(values.name)),
        yaxis=axes.number_axis(data.target),
    )


def _along_levels(data: Dataset, values: pd.Series) -> Figure:
    is_number = values.dtype.kind in "fiu"
    if is_number and values.notna().all():
        codes, levels = pd.factorize(values, sort=True)
        labels = [f"{level:g}" for level in levels]
    else:
        codes, labels = cut(values)
    table = pd.Series(data.y).groupby(codes).agg(rows="size", mean="mean").set_axis(pd.Index(labels, name=values.name))
    shown = thinned(np.arange(len(values)), MAX_DOTS)
    jitter = np.random.default_rng(0).uniform(-0.28, 0.28, len(shown))
    hints = [f"{style.text(label)}<br>Mean {_number(mean)}" for label, mean in table["mean"].items()]
    return style.figure(
        [
            marks.cloud(data.y[shown], codes[shown] + jitter),
            marks.dots(table["mean"], range(len(table)), hints, color=style.ACCENT, size=13),
        ],
        f"{data.target} by {values.name}",
        _rows_shown(len(shown), len(values)),
        "Each grey dot is a row, and the violet dot is their mean. A column is useful where the means differ.",
        max(340, axes.rows_height(len(table))),
        table,
        xaxis=axes.number_axis(data.target),
        yaxis=axes.top_down(labels),
    )


def _rows_shown(n_shown: int, n_rows: int) -> str:
    return f"{n_rows:,} rows" if n_shown == n_rows else f"Means of {n_rows:,} rows; {n_shown:,} of them are drawn"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
