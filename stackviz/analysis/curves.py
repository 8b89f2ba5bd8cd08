"""ROC, precision-recall, gains and calibration, for the positive class against the rest."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from stackviz.analysis.predictions import Predictions, Rows, remembered
from stackviz.arrays import Bools, Floats
from stackviz.errors import SettingError

MAX_POINTS = 250
BINS = 10


class Cuts(NamedTuple):
    """Every way of flagging the rows that score at least some threshold, from none of them to all."""

    thresholds: Floats  # halfway between neighbouring scores
    hits: Floats
    false_alarms: Floats

    @classmethod
    def of(cls, inside: Bools, scores: Floats) -> "Cuts":
        values, place = np.unique(-scores, return_inverse=True)
        above, below = -values[:-1], -values[1:]
        middles = np.maximum((above + below) / 2, np.nextafter(below, 2))
        hits, rows = np.cumsum(np.bincount(place, inside)), np.cumsum(np.bincount(place))
        return cls(np.r_[np.nextafter(1.0, 2), middles, 0.0], np.r_[0, hits], np.r_[0, rows - hits])

    @property
    def flagged(self) -> Floats:
        return self.hits + self.false_alarms

    @property
    def recall(self) -> Floats:
        return self.hits / max(self.hits[-1], 1)

    def thinned(self) -> "Cuts":
        """Evenly spaced along the ROC curve, so that its steep start survives."""
        along = self.recall + self.false_alarms / max(self.false_alarms[-1], 1)
        if len(along) <= MAX_POINTS:
            return self
        at = np.unique(along.searchsorted(np.linspace(0, along[-1], MAX_POINTS)))
        return Cuts(*(column[at] for column in self))


def _ranked(
    axes: Callable[[Cuts], tuple[Floats, Floats]],
) -> Callable[[Bools, Floats], tuple[Floats, Floats]]:
    return lambda inside, scores: axes(Cuts.of(inside, scores).thinned())


def _calibration(inside: Bools, scores: Floats) -> tuple[Floats, Floats]:
    bins = np.searchsorted(np.quantile(scores, np.linspace(0, 1, BINS + 1))[1:-1], scores)
    sizes = np.bincount(bins)
    used = sizes > 0
    return np.bincount(bins, scores)[used] / sizes[used], np.bincount(bins, inside)[used] / sizes[used]


class Curve(NamedTuple):
    title: str
    x: str
    y: str
    reading: str
    points: Callable[[Bools, Floats], tuple[Floats, Floats]]


CURVES = {
    "roc": Curve(
        "ROC",
        "False positive rate",
        "True positive rate",
        "Nearer the top left corner is better. The diagonal is chance.",
        _ranked(lambda cuts: (cuts.false_alarms / max(cuts.false_alarms[-1], 1), cuts.recall)),
    ),
    "precision_recall": Curve(
        "Precision and recall",
        "Recall",
        "Precision",
        "Nearer the top right corner is better. The flat line is chance.",
        _ranked(lambda cuts: (cuts.recall[1:], cuts.hits[1:] / cuts.flagged[1:])),
    ),
    "gains": Curve(
        "Gains",
        "Share of rows, likeliest first",
        "Share of the class found",
        "How much of the class you find by acting on the top rows only. The diagonal is chance.",
        _ranked(lambda cuts: (cuts.flagged / cuts.flagged[-1], cuts.recall)),
    ),
    "calibration": Curve(
        "Calibration",
        "Predicted probability",
        "Share truly in the class",
        "On the diagonal, probabilities mean what they say. Each point is a tenth of the rows.",
        _calibration,
    ),
}


@remembered
def curve(result: Predictions, kind: str = "roc", rows: Rows = "cv") -> pd.DataFrame:
    """The points of one of `CURVES` for each learner and the stack: columns `learner`, `x` and `y`."""
    if kind not in CURVES:
        raise SettingError(f"There is no curve {kind!r}. Choose from: {', '.join(CURVES)}.")
    inside, lines = result.scorer(rows).y == result.positive, []
    for name in result.names:
        x, y = CURVES[kind].points(inside, result.outputs(name, rows)[:, result.positive])
        lines.append(pd.DataFrame({"learner": name, "x": x, "y": y}))
    return pd.concat(lines, ignore_index=True)
