"""Which learners and columns the stack leans on."""

import re

import pandas as pd

from stackviz.analysis.contribution import dropping_meta
from stackviz.analysis.metrics import Metric
from stackviz.analysis.result import Result
from stackviz.errors import SettingError
from stackviz.learners.combiners import combiners_for
from stackviz.plot import axes, marks, style
from stackviz.plot.style import Figure

MAX_COLUMNS = 20
DIRECTION_LINE = 30  # characters


def weights(result: Result) -> Figure:
    """The meta learner's weight on each learner, in each fold. A meta learner that has none raises `SettingError`.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> sv.plot.weights(result).table.shape
    (3, 2)
    """
    meta = result.stack.meta_title(result.data.task)
    table = result.weights().rename(columns=result.titles)
    if table.empty:
        raise SettingError(f"{meta} has no weights to show. Dropping each learner shows its worth.")
    subtitle = f"{meta}, trained once for each outer fold"
    if table.index.nlevels > 1:
        return _weights_by_class(table, subtitle)

    show = "{:z.2f}".format
    colours = list(style.colours(result.learners).values())
    means = table.mean()
    hints = [f"{style.text(title)}<br>{show(mean)}" for title, mean in means.items()]
    return style.figure(
        [
            marks.fold_dots(table, colours, show),
            marks.dots(means, range(len(means)), hints, color=colours, size=12),
            marks.ANCHOR_FOR_NOTES,
        ],
        "Weights of the meta learner",
        subtitle,
        "Small dots are folds, and the large dot is their mean. "
        "Similar learners can stand in for each other, so their weights vary more from fold to fold.",
        axes.rows_height(len(means)),
        table.rename(index=lambda fold: fold + 1),
        xaxis=axes.number_axis("Weight"),
        yaxis=axes.top_down(list(table.columns)),
        shapes=[axes.upright(0, dash="solid")],
        **marks.margin_notes([show(mean) for mean in means]),
    )


def _weights_by_class(table: pd.DataFrame, subtitle: str) -> Figure:
    means = table.groupby(level="class", sort=False).mean().T.rename_axis(columns="Class")
    traces, layout = marks.matrix(
        means,
        means.to_numpy(),
        style.SEQUENTIAL,
        (0, 1),
        "{:.2f}".format,
        lambda title, label, value: f"{title}, for {label}<br>{value:.2f}",
    )
    return style.figure(
        traces,
        "Weights of the meta learner",
        subtitle,
        "Each class has its own weights. These are their means over the folds.",
        marks.matrix_height(len(means)),
        table.rename(index=lambda fold: fold + 1, level="fold"),
        **layout,
    )


def drop_one(result: Result) -> Figure:
    """How much worse the stack is without each learner, with the interval of that loss.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> list(sv.plot.drop_one(result).table)
    ['loss', 'low', 'high']
    """
    table = result.drop_one()
    reading = (
        "A bar is an interval. Wholly right of zero, the stack needs that learner; around zero, others cover for it."
    )
    if dropping_meta(result) is not result.meta:
        reading += f" For speed, the meta learner here is {combiners_for(result.data.task)['pool'].title}."
    return _losses(
        style.titled(result, table).rename_axis("learner"),
        len(table),
        result.metric,
        list(style.colours(table.index).values()),
        "Loss from dropping each learner",
        f"{style.cv_rows([result])}, paired",
        reading,
    )


def importance(table: pd.DataFrame, metric: Metric) -> Figure:
    """What the stack loses when each column is shuffled, and which way it acts, from `Study.importance`.

    >>> import stackviz as sv
    >>> study = sv.Study(sv.load("iris"), folds=3)
    >>> found = study.importance(sv.Stack(["lda", "knn"]))
    >>> sv.plot.importance(found, study.metric).table.index[0]
    'petal length (cm)'
    """
    n_shown = min(len(table), MAX_COLUMNS)
    which = f"All {n_shown} columns" if n_shown == len(table) else f"The top {n_shown} of {len(table)} columns"
    drawn = _losses(
        table,
        n_shown,
        metric,
        [style.ACCENT] * n_shown,
        "Which columns the stack leans on",
        f"{which}, on held-out rows",
        "What the stack loses when a column is shuffled, with its interval. "
        "On the right is the way that it moves the predictions, with the other columns held still. "
        "Two columns that say the same can both look unimportant.",
    )
    if "direction" in table:
        directions = [_direction_note(words) for words in table["direction"].head(n_shown)]
        drawn.add_trace(marks.ANCHOR_FOR_NOTES).update_layout(marks.margin_notes(directions))
    return drawn


def _direction_note(words: str) -> str:
    """A line for the level that raises and one for the level that lowers. Only the levels' names are cut."""
    levels = re.fullmatch("“(.*)” (raises .*), “(.*)” (lowers it)", words, re.DOTALL)
    if levels is None:
        return style.wrapped(words, DIRECTION_LINE)
    high, raises, low, lowers = (style.short(part, DIRECTION_LINE) for part in levels.groups())
    return f"“{high}” {raises}<br>“{low}” {lowers}"


def _losses(
    table: pd.DataFrame, n_shown: int, metric: Metric, colours: list[str], title: str, rows: str, reading: str
) -> Figure:
    scale = axes.gain_scale(metric)
    shown = table[["loss", "low", "high"]].head(n_shown)
    labels = list(shown.index)
    return style.figure(
        marks.intervals(labels, shown.to_numpy() * scale, colours, lambda loss: metric.number(loss / scale)),
        title,
        rows,
        reading,
        axes.rows_height(n_shown),
        table,
        xaxis=axes.gain_axis(metric, "Loss"),
        yaxis=axes.top_down(labels),
        shapes=[axes.upright(0, dash="solid")],
    )
