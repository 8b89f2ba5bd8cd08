"""How well each learner and the stack do."""

from collections import Counter

import numpy as np
import pandas as pd

from stackviz.analysis.result import Result
from stackviz.learners.stack import RIVAL
from stackviz.plot import axes, marks, style
from stackviz.plot.style import Figure

PICKING = "Picking like this"


def fold_scores(result: Result, metric: str | None = None) -> Figure:
    """Each learner's score with its interval and its folds, then those of the best single learner and the stack.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> list(sv.plot.fold_scores(result).table.index[-2:])
    ['Best learner of each fold', 'Stack']
    """
    result = result.judged_by(metric)
    verdict = result.verdict
    show = result.metric.show
    by_fold = result.fold_scores(rival=verdict.stacked)
    names = list(by_fold.columns)
    labels = style.titles(result, names)
    colours = list(style.colours(names).values())
    intervals = [result.interval(name) for name in names]
    is_picked = verdict.rows == "cv" and result.picked is not None and result.picked.metric == result.metric.key
    if is_picked:
        labels[-1] += " (optimistic)"
    by_fold = by_fold.set_axis(labels, axis=1)
    folds = marks.fold_dots(by_fold, colours, show)
    if is_picked:
        labels.append(PICKING)
        colours.append(style.ACCENT)
        intervals.append(verdict.interval)

    scores = pd.DataFrame(intervals, pd.Index(labels, name="model"), ["score", "low", "high"])
    table = scores.join(by_fold.T.rename(columns=lambda fold: f"fold {fold + 1}"))
    baseline = result.baseline()
    low = np.fmin.reduce(table.to_numpy(), axis=None)
    high = np.fmax.reduce(table.to_numpy(), axis=None)
    is_baseline_drawn = _is_near(baseline, low, high)
    axis = axes.score_axis(result.metric) | {"nticks": 6, "tickangle": 0}
    shapes = [marks.row_band(len(labels) - 1)]
    if is_baseline_drawn:
        shapes.append(axes.upright(baseline))
        room = (high - low) / 20
        axis["autorangeoptions"] = {"include": [baseline - room, baseline + room]}
    guess = f"{style.capitalised(result.baseline_title())} scores {show(baseline)}"
    notes = [show(score) for score in scores.score]
    notes[-1] = f"<b>{notes[-1]}</b>"
    n_undefined = int(by_fold.isna().all(axis=1).sum())
    return style.figure(
        [folds, *marks.intervals(labels, scores.to_numpy(), colours, show), marks.ANCHOR_FOR_NOTES],
        f"{result.metric.title} by fold",
        f"{style.which_rows(result)} in {len(by_fold)} {'fold' if len(by_fold) == 1 else 'folds'}",
        style.sentences(
            "Small dots are folds, the large dot is all rows, and the bar is its interval.",
            f"{guess} (the dotted line)." if is_baseline_drawn else f"{guess}.",
            f"{result.metric.title} is undefined in {n_undefined} of the folds." if n_undefined else "",
            "The stack was picked by its score, which makes that score optimistic." if result.picked else "",
            f"“{PICKING}” repeats the pick inside each fold." if is_picked else "",
            verdict.hindsight if verdict.rows == "cv" else "",
        ),
        axes.rows_height(len(labels)),
        table,
        xaxis=axis,
        yaxis=axes.top_down(labels),
        shapes=shapes,
        **marks.margin_notes(notes),
    )


def _is_near(value: float, low: float, high: float) -> bool:
    """Whether a value can share an axis with a range, and not squeeze it."""
    return bool(max(low - value, value - high) <= (high - low) / 2)


def differences(result: Result) -> Figure:
    """Each learner, their plain combinations and the stack, as a paired gain over the best single learner.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> list(sv.plot.differences(result).table)
    ['gain', 'low', 'high']
    """
    metric = result.metric
    verdict = result.verdict
    scale = axes.gain_scale(metric)
    gains = result.differences(rival=True)
    table = style.titled(result, gains).rename_axis("model")
    margin = {"type": "rect", "x0": -verdict.margin * scale, "x1": verdict.margin * scale, "yref": "paper"}
    margin |= {"y0": 0, "y1": 1, "fillcolor": style.FAINT, "line": {"width": 0}, "layer": "below"}
    return style.figure(
        marks.intervals(
            list(table.index),
            table.to_numpy() * scale,
            list(style.colours(gains.index).values()),
            lambda gain: metric.number(gain / scale, signed=True),
        ),
        "Gain over the best single learner",
        f"{style.which_rows(result)}, paired",
        style.sentences(
            "A bar is an interval. One wholly right of zero is a proven gain; the shading is too small to matter.",
            _picks(result),
            "It is recalibrated, as the stack is." if metric.rewards_calibration else "",
            "The gain of the stack is optimistic, since it was picked by its score." if result.picked else "",
        ),
        axes.rows_height(len(table)),
        table,
        xaxis=axes.gain_axis(metric, "Gain"),
        yaxis=axes.top_down(list(table.index)),
        shapes=[margin, axes.upright(0, dash="solid")],
    )


def _picks(result: Result) -> str:
    picks = Counter(style.titles(result, result.verdict.picks)).most_common()
    if len(picks) == 1:
        return f"The {RIVAL} is {picks[0][0]} in every fold."
    counted = ", ".join(f"{title} in {count}" for title, count in picks)
    return f"Each fold picks its own {RIVAL}: {counted}."
