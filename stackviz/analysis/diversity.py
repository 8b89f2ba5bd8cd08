"""Do the learners fail on different rows? All of it is measured on the cross-validated rows."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from stackviz.analysis.predictions import Predictions, remembered
from stackviz.arrays import Bools, Floats
from stackviz.errors import SettingError
from stackviz.learners.stack import AVERAGE, STACK
from stackviz.task import Task, TaskName

LARGE_ERRORS = 0.1  # the share of the learners' residuals that count as mistakes


class Measure(NamedTuple):
    """One way to say how alike two learners are."""

    title: str
    reading: str
    signed: bool  # from -1 to 1, as opposed to a share of rows
    of: Callable[[Predictions], Floats]  # (n_learners, n_learners)


@dataclass(frozen=True, eq=False, repr=False)
class Ambiguity:
    """Krogh and Vedelsby's decomposition: `average_error` equals `learners_error` minus `ambiguity`.

    Every figure is a mean squared error, which for classes is the Brier score.

    Attributes:
        table: For each learner its `error`, and its `ambiguity`: how far it lies from the plain average.
        average_error: The error of the learners' plain average.
        stack_error: The error of the stack.
    """

    table: pd.DataFrame
    average_error: float
    stack_error: float

    @property
    def learners_error(self) -> float:
        """The mean of the learners' errors."""
        return float(self.table["error"].mean())

    @property
    def ambiguity(self) -> float:
        """The mean of the learners' ambiguities."""
        return float(self.table["ambiguity"].mean())

    @property
    def share(self) -> float:
        """How much of the learners' error their disagreement cancels."""
        return self.ambiguity / self.learners_error if self.learners_error else 0.0

    def __repr__(self) -> str:
        return f"In a plain average, the learners' disagreement cancels {self.share:.0%} of their squared error."


def is_wrong(result: Predictions, name: str) -> Bools:
    """For each row, whether its class is wrong, or its residual is among the learners' largest tenth."""
    errors = _errors(result, name)
    return np.asarray(np.abs(errors) > (large_error(result) if result.is_regression else 0))


def wrong(result: Predictions) -> Bools:
    """`is_wrong` for every learner, (n_learners, n_rows)."""
    return np.array([is_wrong(result, name) for name in result.learners])


@remembered
def large_error(result: Predictions) -> float:
    """The size above which a residual counts as a mistake. It is the same for every learner."""
    return float(np.quantile(np.abs([_errors(result, name) for name in result.learners]), 1 - LARGE_ERRORS))


def _errors(result: Predictions, name: str) -> Floats:
    y = result.scorer().y
    guesses = result.guesses(name)  # remembered, where `task.errors` would decide every row again
    return np.asarray(y - guesses if result.is_regression else y != guesses, dtype=float)


def _four_ways(result: Predictions) -> tuple[Floats, Floats, Floats, Floats]:
    """For each pair, the share of rows where both are right, only the first is, only the second is, and neither is."""
    errors = wrong(result).astype(float)
    n_rows = errors.shape[1]
    neither = errors @ errors.T
    first = neither.diagonal()[None, :] - neither
    second = first.T
    both = n_rows - first - second - neither
    return both / n_rows, first / n_rows, second / n_rows, neither / n_rows


def _correlation(result: Predictions) -> Floats:
    both, first, second, neither = _four_ways(result)
    margins = (both + first) * (second + neither) * (both + second) * (first + neither)
    return np.asarray((both * neither - first * second) / np.sqrt(margins))


def _disagreement(result: Predictions) -> Floats:
    _, first, second, _ = _four_ways(result)
    return first + second


def _double_fault(result: Predictions) -> Floats:
    *_, neither = _four_ways(result)
    return neither


def _yules_q(result: Predictions) -> Floats:
    both, first, second, neither = _four_ways(result)
    return np.asarray((both * neither - first * second) / (both * neither + first * second))


def _residual_correlation(result: Predictions) -> Floats:
    scorer, places = result.sample()
    truth = result.data.task.as_matrix(scorer.y)
    residuals = [truth - result.outputs(name)[places] for name in result.learners]
    return np.atleast_2d(np.corrcoef([(one - one.mean(axis=0)).ravel() for one in residuals]))


MEASURES = {
    "correlation": Measure(
        "Error correlation",
        "1 means that two learners fail on the same rows. The lower it is, the more each can mend in the other.",
        signed=True,
        of=_correlation,
    ),
    "disagreement": Measure(
        "Disagreement",
        "The share of rows where just one of the two is right. Higher leaves more for a stack to gain.",
        signed=False,
        of=_disagreement,
    ),
    "double_fault": Measure(
        "Double fault", "The share of rows where both are wrong. Lower is better.", signed=False, of=_double_fault
    ),
    "q": Measure(
        "Q statistic",
        "Yule's Q: 1 if the two fail together, 0 if independently, -1 if never on the same row.",
        signed=True,
        of=_yules_q,
    ),
    "residual": Measure(
        "Residual correlation",
        "Correlation of the gaps between probability and truth. It also sees rows that both get right.",
        signed=True,
        of=_residual_correlation,
    ),
}

REGRESSION_MEASURES = {
    "correlation": MEASURES["residual"]._replace(
        reading="1 means that two learners miss the same rows in the same direction. The lower, the more they cancel."
    ),
    "disagreement": MEASURES["disagreement"]._replace(
        reading="The share of rows where just one of the two makes an error among the largest tenth."
    ),
    "double_fault": MEASURES["double_fault"]._replace(
        reading="The share of rows where both make an error among the largest tenth. Lower is better."
    ),
}
_MEASURES_BY_TASK = {"classification": MEASURES, "regression": REGRESSION_MEASURES}


def measures_for(task: Task | TaskName) -> dict[str, Measure]:
    """The measures of a task, by key. "correlation" is the one behind `error_correlation`."""
    return _MEASURES_BY_TASK[str(task)]


@remembered
def diversity(result: Predictions, measure: str) -> pd.DataFrame:
    """One measure for each pair of learners; missing where it is undefined."""
    measures = measures_for(result.data.task)
    if measure == "residual" and result.is_regression:
        measure = "correlation"
    if measure not in measures:
        raise SettingError(
            f"There is no measure {measure!r} for {result.data.task}. Choose from: {', '.join(measures)}."
        )
    with np.errstate(invalid="ignore", divide="ignore"):
        return pd.DataFrame(measures[measure].of(result), result.learners, result.learners)


def clustered(result: Predictions) -> list[str]:
    """The learners in an order that puts those with similar errors side by side."""
    if len(result.learners) < 3:
        return result.learners
    correlation = diversity(result, "correlation").fillna(-1).to_numpy()
    distance = squareform(np.clip(1 - correlation, 0, 2), checks=False)
    return [result.learners[place] for place in leaves_list(linkage(distance, "average", optimal_ordering=True))]


def agreement(result: Predictions, first: str, second: str) -> pd.DataFrame:
    """The rows where each of two learners is right or wrong; for regression, close or far."""
    counts = np.bincount(2 * is_wrong(result, first) + is_wrong(result, second), minlength=4).reshape(2, 2)
    labels = ["close", "far"] if result.is_regression else ["right", "wrong"]
    return pd.DataFrame(counts, pd.Index(labels, name=first), pd.Index(labels, name=second))


@remembered
def pair_gains(result: Predictions) -> pd.DataFrame:
    """For each pair: its error correlation, and what its plain average gains over the better of the two."""
    scorer, places = result.sample(cells=150_000)
    correlation = diversity(result, "correlation")
    sign = result.metric.sign
    predictions = {name: result.outputs(name)[places] for name in result.learners}
    alone = {name: sign * scorer.score(own) for name, own in predictions.items()}
    pairs = []
    for first, second in combinations(result.learners, 2):
        together = sign * scorer.score((predictions[first] + predictions[second]) / 2)
        gain = together - np.fmax(alone[first], alone[second])
        pairs.append((first, second, correlation.loc[first, second], gain))
    return pd.DataFrame(pairs, columns=["first", "second", "correlation", "gain"])


@remembered
def ambiguity(result: Predictions) -> Ambiguity:
    """Split the error of the plain average into the learners' own error and their disagreement."""
    scorer = result.scorer()
    truth = result.data.task.as_matrix(scorer.y)
    n_mirrored = 2 if result.data.task.is_binary else 1  # the Brier score of two classes counts one of them

    def distance(name: str, other: Floats) -> float:
        gaps = result.outputs(name) - other
        return float(np.average(np.einsum("nc,nc->n", gaps, gaps), weights=scorer.weights)) / n_mirrored

    rows = [(distance(name, truth), distance(name, result.outputs(AVERAGE))) for name in result.learners]
    table = pd.DataFrame(rows, index=result.learners, columns=["error", "ambiguity"])
    return Ambiguity(table, distance(AVERAGE, truth), distance(STACK, truth))
