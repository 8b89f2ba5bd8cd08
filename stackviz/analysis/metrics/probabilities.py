"""Metrics of the probabilities: how well they rank the rows, and how close they are to the truth."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import digamma

from stackviz.analysis.metrics.base import Metric, RowMean, total_weight
from stackviz.arrays import Bools, Floats, Ints

CLIP = 1e-6  # the least probability that log loss counts
TYPICAL_MOVE = 0.25  # the share of the other rows that one row passes when two good rankings differ on it


class Sorted:
    """The scores of some rows in rising order, with their weights."""

    def __init__(self, scores: Floats, weights: Floats | None, chosen: Bools) -> None:
        scores = scores[chosen]
        self.weights: Floats | None = None
        self._cumulative: Floats | None = None
        if weights is None:
            self.scores = np.sort(scores)
        else:
            order = scores.argsort()
            self.scores = scores[order]
            self.weights = weights[chosen][order]
            self._cumulative = np.append(0, self.weights.cumsum())
        self.total = float(len(scores) if self._cumulative is None else self._cumulative[-1])

    def below(self, scores: Floats, side: Literal["left", "right"] = "left") -> Any:
        """The weight of the rows under each score; with "right", also of those that equal it."""
        places = self.scores.searchsorted(scores, side)
        return places if self._cumulative is None else self._cumulative[places]

    def share_below(self, scores: Floats) -> Floats:
        """The share of the weight under each score, where a tie counts half."""
        return np.asarray((self.below(scores) + self.below(scores, "right")) / (2 * self.total))

    def share_below_sorted(self, scores: Floats) -> Floats:
        """`share_below` for many scores in rising order. It is quicker to find these few rows among them."""
        steps = np.zeros(len(scores) + 1)
        halves = self.weighted(np.full(len(self.scores), 0.5 / self.total))
        np.add.at(steps, scores.searchsorted(self.scores, "left"), halves)
        np.add.at(steps, scores.searchsorted(self.scores, "right"), halves)
        return steps[:-1].cumsum()

    def weighted(self, values: Floats) -> Floats:
        """A value for each of these rows, times its weight."""
        return values if self.weights is None else values * self.weights


@dataclass(frozen=True)
class Ranking(Metric):
    """How well a class's rows are ranked above the rest, averaged over the folds and classes where they can be.

    Args:
        of_ranks: The score, from the class's rows and the others.
        pull: Each row's influence, from those two, all rows' scores, which are in the class, and the mean score.
    """

    of_ranks: Callable[[Sorted, Sorted], float]
    pull: Callable[[Sorted, Sorted, Floats, Bools, float], Floats]

    def tally(self, y: Ints, predictions: Floats, positive: int, weights: Floats | None = None) -> Floats:
        """Each class's score, then whether it has one."""
        found = np.zeros((2, predictions.shape[1]))
        for code, _, hits, others in _by_class(y, predictions, positive, weights):
            found[0, code] = self.of_ranks(hits, others)
            found[1, code] = 1
        return found.ravel()

    def finish(self, tally: Floats) -> Any:
        """The mean of the scores that there are."""
        return super().finish(tally.reshape(*tally.shape[:-1], 2, -1).sum(axis=-1))

    def influence(self, y: Ints, predictions: Floats, positive: int, weights: Floats | None, total: Floats) -> Floats:
        """Measured from the class's mean over all folds: a fold with one row of a class has no spread of its own."""
        sums, counts = np.split(total, 2)
        influence = np.zeros(len(y))
        for code, scores, hits, others in _by_class(y, predictions, positive, weights):
            influence += self.pull(hits, others, scores, y == code, sums[code] / counts[code])
        return np.asarray(influence / max(counts.sum(), 1))

    def grain(self, y: Ints, positive: int, weights: Floats | None, total: Floats) -> float:
        """What a row of the rarest class does by moving in the ranking."""
        sizes = np.bincount(y, weights)
        n_ranked = np.count_nonzero(np.split(total, 2)[1])
        return float(TYPICAL_MOVE / sizes[sizes > 0].min() / max(n_ranked, 1))


def _rankable(y: Ints, n_classes: int, positive: int, weights: Floats | None) -> list[int]:
    """The classes that are scored and have rows both in and out of them."""
    present = np.bincount(y, weights, n_classes) > 0
    if present.sum() < 2:
        return []
    return [positive] if n_classes == 2 else np.flatnonzero(present).tolist()


def _by_class(
    y: Ints, predictions: Floats, positive: int, weights: Floats | None
) -> Iterator[tuple[int, Floats, Sorted, Sorted]]:
    """Each rankable class with its column of scores, its own rows and the others."""
    columns = np.ascontiguousarray(predictions.T)
    for code in _rankable(y, len(columns), positive, weights):
        inside = y == code
        yield code, columns[code], Sorted(columns[code], weights, inside), Sorted(columns[code], weights, ~inside)


def _auc(hits: Sorted, others: Sorted) -> float:
    return float(hits.weighted(others.share_below(hits.scores)).sum() / hits.total)


def _auc_pull(hits: Sorted, others: Sorted, scores: Floats, inside: Bools, overall: float) -> Floats:
    """DeLong's placement values."""
    order = scores.argsort()
    pull = np.empty(len(scores))
    pull[order] = (1 - hits.share_below_sorted(scores[order]) - overall) / others.total
    pull[inside] = (others.share_below(scores[inside]) - overall) / hits.total
    return pull


def _precisions(hits: Sorted, others: Sorted) -> tuple[Floats, Floats]:
    """At each of the class's rows: the precision, and the weight of the rows that score at least as high."""
    found = hits.total - hits.below(hits.scores)
    flagged = found + others.total - others.below(hits.scores)
    flagged = np.where(flagged > 0, flagged, 1.0)  # rows of weight 0 may stand at the top
    return found / flagged, flagged


def _average_precision(hits: Sorted, others: Sorted) -> float:
    precision, _ = _precisions(hits, others)
    return float(hits.weighted(precision).sum() / hits.total)


def _precision_pull(hits: Sorted, others: Sorted, scores: Floats, inside: Bools, overall: float) -> Floats:
    """A row alters the precision at every row of the class that it outranks."""
    precision, flagged = _precisions(hits, others)
    outranked = hits.scores.searchsorted(scores, "right")
    pull = -np.append(0, hits.weighted(precision / flagged).cumsum())[outranked]
    own = outranked[inside] - 1
    pull[inside] += hits.weighted(1 / flagged).cumsum()[own] + precision[own] - overall
    return np.asarray(pull / hits.total)


def chance_precisions(y: Ints, n_classes: int, positive: int, weights: Floats | None) -> list[float]:
    """The average precision that a random ranking of one fold has on average, for each rankable class.

    It is above the class's share, and far above it where the class has few rows: one lucky row at the top counts
    for much. The formula is exact for equal weights; unequal ones enter through the effective number of rows.
    """
    total = total_weight(y, weights)
    n_rows = total if weights is None else total**2 / float(weights @ weights)
    shares = np.bincount(y, weights, n_classes)[_rankable(y, n_classes, positive, weights)] / total
    if not len(shares):
        return []
    harmonic_number = digamma(n_rows + 1) + np.euler_gamma
    return list(shares + (1 - shares) * (harmonic_number - 1) / (n_rows - 1))


def on_truth(y: Ints, predictions: Floats) -> Floats:
    """The probability given to each row's true class."""
    return predictions[np.arange(len(y)), y]


def _surprise(y: Ints, predictions: Floats) -> Floats:
    return np.asarray(-np.log(np.maximum(on_truth(y, predictions), CLIP)))


def _squared_error(y: Ints, predictions: Floats) -> Floats:
    """Summed over the classes; of two classes only one is counted, as is usual."""
    squares = np.einsum("nc,nc->n", predictions, predictions) - 2 * on_truth(y, predictions) + 1
    squares = np.maximum(squares, 0)
    return np.asarray(squares / 2 if predictions.shape[1] == 2 else squares)


ROC_AUC = Ranking(
    "roc_auc",
    "ROC AUC",
    "How often a class's row outranks another row; 0.5 is chance.",
    _auc,
    _auc_pull,
    keeps_capital=True,
)
AVERAGE_PRECISION = Ranking(
    "average_precision",
    "Average precision",
    "Precision, averaged over all recalls.",
    _average_precision,
    _precision_pull,
)
LOG_LOSS = RowMean(
    "log_loss",
    "Log loss",
    "Surprise at the true class; lower is better.",
    _surprise,
    lower_is_better=True,
    relative_margin=True,
    rewards_calibration=True,
    bounds=(0.0, np.inf),
)
BRIER = RowMean(
    "brier",
    "Brier score",
    "Squared error of the probabilities; lower is better.",
    _squared_error,
    lower_is_better=True,
    relative_margin=True,
    rewards_calibration=True,
    keeps_capital=True,
    bounds=(0.0, 2.0),
)
