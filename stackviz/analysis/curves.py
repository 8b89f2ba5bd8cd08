"""ROC, precision-recall, gains and calibration, for the positive class against the rest."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from stackviz.analysis.predictions import Predictions, Rows, remembered
from stackviz.arrays import Bools, Floats
from stackviz.errors import SettingError

MAX_POINTS = 250
N_CALIBRATION_BINS = 10

Points = tuple[Floats, Floats]


class BinaryScores(NamedTuple):
    """For each of some rows: whether it is of the positive class, its probability of that, and its weight, if any."""

    is_positive: Bools
    scores: Floats
    weights: Floats | None = None


class Cuts(NamedTuple):
    """Every way of flagging the rows that score at least some threshold, from none of them to all."""

    thresholds: Floats  # falling, and halfway between neighbouring scores
    hits: Floats
    false_alarms: Floats

    @classmethod
    def of(cls, rows: BinaryScores) -> "Cuts":
        """Count, or weigh, the flagged rows at every cut."""
        negated, ranks = np.unique(-rows.scores, return_inverse=True)
        above = -negated[:-1]
        below = -negated[1:]
        middles = np.maximum((above + below) / 2, np.nextafter(below, 2))
        weights = np.ones(len(ranks)) if rows.weights is None else rows.weights
        hits = np.bincount(ranks, weights * rows.is_positive).cumsum()
        false_alarms = np.bincount(ranks, weights * ~rows.is_positive).cumsum()
        return cls(np.r_[np.nextafter(1.0, 2), middles, 0.0], np.r_[0, hits], np.r_[0, false_alarms])

    @property
    def flagged(self) -> Floats:
        """The rows flagged at each cut."""
        return self.hits + self.false_alarms

    @property
    def recall(self) -> Floats:
        """The share of the positive class that each cut finds."""
        return np.asarray(self.hits / (self.hits[-1] or 1))

    @property
    def false_positive_rate(self) -> Floats:
        """The share of the other rows that each cut flags."""
        return np.asarray(self.false_alarms / (self.false_alarms[-1] or 1))

    def thinned(self) -> "Cuts":
        """Evenly spaced along the ROC curve, so that its steep start survives."""
        along = self.recall + self.false_positive_rate
        if len(along) <= MAX_POINTS:
            return self
        kept = np.unique(along.searchsorted(np.linspace(0, along[-1], MAX_POINTS)))
        return Cuts(*(column[kept] for column in self))


def _roc(rows: BinaryScores) -> Points:
    cuts = Cuts.of(rows).thinned()
    return cuts.false_positive_rate, cuts.recall


def _precision_recall(rows: BinaryScores) -> Points:
    cuts = Cuts.of(rows).thinned()
    flags_any = cuts.flagged > 0
    return cuts.recall[flags_any], cuts.hits[flags_any] / cuts.flagged[flags_any]


def _gains(rows: BinaryScores) -> Points:
    cuts = Cuts.of(rows).thinned()
    return cuts.flagged / cuts.flagged[-1], cuts.recall


def _calibration(rows: BinaryScores) -> Points:
    edges = np.quantile(rows.scores, np.linspace(0, 1, N_CALIBRATION_BINS + 1))[1:-1]
    bins = np.searchsorted(edges, rows.scores)
    weights = np.ones(len(bins)) if rows.weights is None else rows.weights
    sizes = np.bincount(bins, weights)
    used = sizes > 0
    predicted = np.bincount(bins, weights * rows.scores)[used] / sizes[used]
    observed = np.bincount(bins, weights * rows.is_positive)[used] / sizes[used]
    return predicted, observed


class Curve(NamedTuple):
    """One kind of curve.

    Args:
        title: Its name on screen.
        x: The title of the axis across.
        y: The title of the axis upward.
        reading: How to read it, in a sentence or two.
        points: From one model's scores to the x and the y of its line.
    """

    title: str
    x: str
    y: str
    reading: str
    points: Callable[[BinaryScores], Points]


CURVES = {
    "roc": Curve(
        "ROC",
        "False positive rate",
        "True positive rate",
        "Nearer the top left corner is better. The diagonal is chance.",
        _roc,
    ),
    "precision_recall": Curve(
        "Precision and recall",
        "Recall",
        "Precision",
        "Nearer the top right corner is better. The flat line is chance.",
        _precision_recall,
    ),
    "gains": Curve(
        "Gains",
        "Share of rows, likeliest first",
        "Share of the class found",
        "How much of the class you find by acting on the top rows only. The diagonal is chance.",
        _gains,
    ),
    "calibration": Curve(
        "Calibration",
        "Predicted probability",
        "Share truly in the class",
        "On the diagonal, probabilities mean what they say. Each point is a group of rows with similar probabilities.",
        _calibration,
    ),
}


def binary_scores(result: Predictions, name: str, rows: Rows = "cv") -> BinaryScores:
    """These rows with one model's probability for the positive class."""
    scorer = result.scorer(rows)
    return BinaryScores(scorer.y == result.positive, result.outputs(name, rows)[:, result.positive], scorer.weights)


@remembered
def curve(result: Predictions, kind: str, rows: Rows) -> pd.DataFrame:
    """The points of one of `CURVES` for each learner and the stack: columns `learner`, `x` and `y`."""
    result.require("classification", "A curve of probabilities")
    if kind not in CURVES:
        raise SettingError(f"There is no curve {kind!r}. Choose from: {', '.join(CURVES)}.")
    lines = []
    for name in result.names:
        x, y = CURVES[kind].points(binary_scores(result, name, rows))
        lines.append(pd.DataFrame({"learner": name, "x": x, "y": y}))
    return pd.concat(lines, ignore_index=True)
