"""Do the learners fail on different rows? All of it is measured on the cross-validated rows."""

from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from stackviz.analysis.predictions import Predictions, remembered
from stackviz.arrays import Bools, Floats
from stackviz.errors import SettingError


class Measure(NamedTuple):
    title: str
    reading: str
    signed: bool  # from -1 to 1, as opposed to a share of rows
    of: Callable[[Predictions], Floats]


def wrong(result: Predictions) -> Bools:
    """(learners, rows)."""
    return np.array([result.guesses(name) != result.scorer().y for name in result.learners])


def _four_ways(result: Predictions) -> tuple[Floats, Floats, Floats, Floats]:
    """For each pair, rows where: both are right, only the first is, only the second is, neither is."""
    errors = wrong(result).astype(float)
    neither, own = errors @ errors.T, errors.sum(axis=1)
    first, second = own[None, :] - neither, own[:, None] - neither
    return errors.shape[1] - first - second - neither, first, second, neither


def _from_counts(formula: Callable[..., Any]) -> Callable[[Predictions], Floats]:
    return lambda result: formula(*_four_ways(result))


def _residual_correlation(result: Predictions) -> Any:
    scorer, at = result.sample()
    truth = result.data.task.as_matrix(scorer.y)
    residuals = [truth - result.outputs(name)[at] for name in result.learners]
    return np.atleast_2d(np.corrcoef([(one - one.mean(axis=0)).ravel() for one in residuals]))


MEASURES = {
    "correlation": Measure(
        "Error correlation",
        "1 means that two learners fail on the same rows. The lower it is, the more each can mend in the other.",
        True,
        _from_counts(lambda a, b, c, d: (a * d - b * c) / np.sqrt((a + b) * (c + d) * (a + c) * (b + d))),
    ),
    "disagreement": Measure(
        "Disagreement",
        "The share of rows where just one of the two is right. Higher leaves more for a stack to gain.",
        False,
        _from_counts(lambda a, b, c, d: (b + c) / (a + b + c + d)),
    ),
    "double_fault": Measure(
        "Double fault",
        "The share of rows where both are wrong. Lower is better.",
        False,
        _from_counts(lambda a, b, c, d: d / (a + b + c + d)),
    ),
    "q": Measure(
        "Q statistic",
        "Yule's Q: 1 if the two fail together, 0 if independently, −1 if never on the same row.",
        True,
        _from_counts(lambda a, b, c, d: (a * d - b * c) / (a * d + b * c)),
    ),
    "residual": Measure(
        "Residual correlation",
        "Correlation of the gaps between probability and truth. It also sees rows that both get right.",
        True,
        _residual_correlation,
    ),
}


@remembered
def diversity(result: Predictions, measure: str = "correlation") -> pd.DataFrame:
    """One of `MEASURES` for each pair of learners; missing where it is undefined."""
    if measure not in MEASURES:
        raise SettingError(f"There is no measure {measure!r}. Choose from: {', '.join(MEASURES)}.")
    with np.errstate(invalid="ignore", divide="ignore"):
        return pd.DataFrame(MEASURES[measure].of(result), result.learners, result.learners)


def error_correlation(result: Predictions) -> pd.DataFrame:
    """Correlation of being wrong, for each pair. It is missing for a learner that makes no errors."""
    return diversity(result, "correlation" if result.data.task == "classification" else "residual")


def clustered(result: Predictions) -> list[str]:
    """The learners in an order that puts those with like errors side by side."""
    if len(result.learners) < 3:
        return result.learners
    distance = squareform(np.clip(1 - error_correlation(result).fillna(-1).to_numpy(), 0, 2), checks=False)
    return [result.learners[i] for i in leaves_list(linkage(distance, "average", optimal_ordering=True))]


def agreement(result: Predictions, first: str, second: str) -> pd.DataFrame:
    """The four-way table of two learners being right or wrong."""
    one, other = (result.guesses(name) != result.scorer().y for name in (first, second))
    counts = np.bincount(2 * one + other, minlength=4).reshape(2, 2)
    return pd.DataFrame(counts, *(pd.Index(["right", "wrong"], name=name) for name in (first, second)))


@remembered
def pair_gains(result: Predictions) -> pd.DataFrame:
    """For each pair: its error correlation, and what its plain average gains over the better of the two."""
    (scorer, at), correlation, sign = result.sample(), error_correlation(result), result.metric.sign
    predictions = {name: result.outputs(name)[at] for name in result.learners}
    alone = {name: sign * scorer.score(own) for name, own in predictions.items()}
    pairs = [
        (
            a,
            b,
            correlation.loc[a, b],
            sign * scorer.score((predictions[a] + predictions[b]) / 2) - np.fmax(alone[a], alone[b]),
        )
        for a, b in combinations(result.learners, 2)
    ]
    return pd.DataFrame(pairs, columns=["first", "second", "correlation", "gain"])
