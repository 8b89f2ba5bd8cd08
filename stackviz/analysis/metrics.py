"""Every metric. To add one, add an entry.

A metric tallies each fold into a few numbers that can be added, then finishes the sum into a score. Its
*influence* is each row's pull on that score, from which standard errors follow without resampling.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from stackviz.arrays import Floats, Ints
from stackviz.errors import SettingError

CLIP = 1e-6


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    description: str
    unit: Literal["points", "score", "loss"]

    def tally(self, y: Ints, predictions: Floats, positive: int) -> Floats:
        raise NotImplementedError

    def finish(self, tally: Floats) -> Any:
        """The score of each tally along the last axis; NaN where it is undefined."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return tally[..., 0] / tally[..., 1]

    def influence(self, y: Ints, predictions: Floats, positive: int, total: Floats) -> Floats:
        """For the rows of one fold, given the tally of all folds."""
        raise NotImplementedError

    def grain(self, total: Floats) -> float:
        """About the most that one row turning from wrong to right moves the score, if it moves in such steps."""
        return 0.0

    @property
    def sign(self) -> int:
        return -1 if self.unit == "loss" else 1

    @property
    def name(self) -> str:
        """The title as it reads inside a sentence."""
        return self.title if self.title[1].isupper() or self.key in PROPER else self.title.lower()

    def best(self, scores: Any) -> int:
        """Which score is best. An undefined one never is, and a tie goes to the first."""
        return int(np.nan_to_num(self.sign * np.asarray(scores, dtype=float), nan=-np.inf).argmax())

    def show(self, score: float) -> str:
        return "undefined" if np.isnan(score) else f"{score:.1%}" if self.unit == "points" else f"{score:.3f}"

    def number(self, difference: float, signed: bool = False) -> str:
        value, digits = (100 * difference, 1) if self.unit == "points" else (difference, 3)
        digits += 0 < abs(value) < 10**-digits
        return f"{value:{'+' * signed}z.{digits}f}".replace("-", "−")

    def amount(self, difference: float) -> str:
        """A difference in plain units: "1.2 points of accuracy", "0.004 ROC AUC"."""
        return f"{self.number(difference)} {'points of ' * (self.unit == 'points')}{self.name}"


@dataclass(frozen=True)
class RowMean(Metric):
    of_row: Callable[[Ints, Floats], Floats]

    def tally(self, y: Ints, predictions: Floats, positive: int) -> Floats:
        return np.array([self.of_row(y, predictions).sum(), len(y)], dtype=float)

    def influence(self, y: Ints, predictions: Floats, positive: int, total: Floats) -> Floats:
        return np.asarray((self.of_row(y, predictions) - self.finish(total)) / total[1])


@dataclass(frozen=True)
class FromCounts(Metric):
    """A function of three counts for each class: rows rightly given it, truly in it, and given it."""

    of_counts: Callable[[Floats, Floats, Floats], Any]

    def tally(self, y: Ints, predictions: Floats, positive: int) -> Floats:
        guess, classes = predictions.argmax(axis=1), predictions.shape[1]
        return np.concatenate([np.bincount(codes, minlength=classes) for codes in (y[guess == y], y, guess)]) * 1.0

    def finish(self, tally: Floats) -> Any:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.of_counts(*np.split(tally, 3, axis=-1))

    def influence(self, y: Ints, predictions: Floats, positive: int, total: Floats) -> Floats:
        (right, true, given), guess = self._slopes(total), predictions.argmax(axis=1)
        return np.asarray(right[y] * (guess == y) + true[y] + given[guess])

    def grain(self, total: Floats) -> float:
        present = np.split(total, 3)[1] > 0
        return float(self._slopes(total)[0][present].max())

    def _slopes(self, total: Floats) -> list[Floats]:
        step = 1e-4
        return np.split((self.finish(total + step * np.eye(len(total))) - self.finish(total)) / step, 3)


@dataclass(frozen=True)
class Ranking(Metric):
    """How well a class's rows are ranked above the rest, averaged over the folds and classes where it can be."""

    of_ranks: Callable[[Floats, Floats], float]  # from the sorted scores of the class's rows, and of the others
    pull: Callable[[Floats, Any, float], Floats]

    def tally(self, y: Ints, predictions: Floats, positive: int) -> Floats:
        """Each class's score, then whether it has one."""
        found = np.zeros((2, predictions.shape[1]))
        for c in _rankable(y, predictions, positive):
            found[:, c] = self.of_ranks(*_sides(predictions[:, c], y == c)), 1
        return found.ravel()

    def finish(self, tally: Floats) -> Any:
        return super().finish(tally.reshape(*tally.shape[:-1], 2, -1).sum(axis=-1))

    def influence(self, y: Ints, predictions: Floats, positive: int, total: Floats) -> Floats:
        # Measured from the class's mean over all folds: a fold with one row of a class has no spread of its own.
        (sums, counts), pull = np.split(total, 2), np.zeros(len(y))
        for c in _rankable(y, predictions, positive):
            pull += self.pull(predictions[:, c], y == c, sums[c] / counts[c]) / counts.sum()
        return pull


def _rankable(y: Ints, predictions: Floats, positive: int) -> list[int]:
    counts = np.bincount(y, minlength=predictions.shape[1])
    return [c for c in ([positive] if len(counts) == 2 else range(len(counts))) if 0 < counts[c] < len(y)]


def _sides(scores: Floats, inside: Any) -> tuple[Floats, Floats]:
    return np.sort(scores[inside]), np.sort(scores[~inside])


def _share_below(ordered: Floats, scores: Floats) -> Floats:
    return (ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")) / (2 * len(ordered))


def _auc_pull(scores: Floats, inside: Any, overall: float) -> Floats:
    """DeLong's placement values."""
    hits, others = _sides(scores, inside)
    order, pull = scores.argsort(), np.empty(len(scores))  # looking up sorted scores is several times quicker
    pull[order] = (1 - _share_below(hits, scores[order]) - overall) / len(others)
    pull[inside] = (_share_below(others, scores[inside]) - overall) / len(hits)
    return pull


def _precisions(hits: Floats, others: Floats) -> tuple[Floats, Floats]:
    """At each of the class's rows: the precision, and how many rows score at least as high."""
    found = len(hits) - hits.searchsorted(hits)
    flagged = found + len(others) - others.searchsorted(hits)
    return found / flagged, flagged * 1.0


def _precision_pull(scores: Floats, inside: Any, overall: float) -> Floats:
    hits, others = _sides(scores, inside)
    precision, flagged = _precisions(hits, others)
    below = hits.searchsorted(scores, "right")  # a row alters the precision at every hit that it outranks
    pull = -np.append(0, np.cumsum(precision / flagged))[below]
    pull[inside] += np.cumsum(1 / flagged)[below[inside] - 1] + precision[below[inside] - 1] - overall
    return np.asarray(pull / len(hits))


def _mean_ratio(above: Floats, below: Floats) -> Any:
    return np.where(below > 0, above / below, 0).sum(axis=-1) / (below >= 0.5).sum(axis=-1)


def _matthews(right: Floats, true: Floats, given: Floats) -> Any:
    def spread(counts: Floats) -> Any:
        return counts.sum(axis=-1) ** 2 - (counts**2).sum(axis=-1)

    rows = true.sum(axis=-1)
    return (right.sum(axis=-1) * rows - (true * given).sum(axis=-1)) / np.sqrt(spread(true) * spread(given))


def on_truth(y: Ints, predictions: Floats) -> Floats:
    """The probability given to each row's true class."""
    return predictions[np.arange(len(y)), y]


def _brier(y: Ints, predictions: Floats) -> Floats:
    squares = np.einsum("nc,nc->n", predictions, predictions) - 2 * on_truth(y, predictions) + 1
    return np.asarray(squares / 2 if predictions.shape[1] == 2 else squares)


PROPER = ("f1_macro", "mcc", "brier")  # titles that keep their capital

METRICS: dict[str, Metric] = {
    metric.key: metric
    for metric in (
        FromCounts("accuracy", "Accuracy", "The share of rows given the right class.", "points",
                   lambda right, true, _: right.sum(axis=-1) / true.sum(axis=-1)),
        FromCounts("balanced_accuracy", "Balanced accuracy", "Each class's recall, averaged.", "points",
                   lambda right, true, _: _mean_ratio(right, true)),
        FromCounts("f1_macro", "F1 (macro)", "Each class's F1, averaged.", "score",
                   lambda right, true, given: _mean_ratio(2 * right, true + given)),
        FromCounts("mcc", "Matthews correlation", "Agreement of guess and truth; 0 is chance.", "score", _matthews),
        Ranking("roc_auc", "ROC AUC", "How often a class's row outranks another row; 0.5 is chance.", "score",
                lambda hits, others: _share_below(others, hits).mean(), _auc_pull),
        Ranking("average_precision", "Average precision", "Precision, averaged over all recalls.", "score",
                lambda hits, others: _precisions(hits, others)[0].mean(), _precision_pull),
        RowMean("log_loss", "Log loss", "Surprise at the true class; lower is better.", "loss",
                lambda y, predictions: -np.log(np.maximum(on_truth(y, predictions), CLIP))),
        RowMean("brier", "Brier score", "Squared error of the probabilities; lower is better.", "loss", _brier),
    )
}  # fmt: skip


def metric_named(key: str, y: Ints) -> Metric:
    """`auto` is accuracy, unless one class is so common that a constant guess would do well on it."""
    if key == "auto":
        key = "roc_auc" if np.bincount(y).max() > 0.7 * len(y) else "accuracy"
    if key not in METRICS:
        raise SettingError(f"There is no metric {key!r}. Choose from: auto, {', '.join(METRICS)}.")
    return METRICS[key]
