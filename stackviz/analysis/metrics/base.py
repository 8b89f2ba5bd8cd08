"""What every metric is: how it is computed, which way it points, and how it is written.

A metric *tallies* each fold into a few numbers that can be added, then *finishes* their sum into a score. Its
*influence* is each row's pull on that score, from which standard errors follow without resampling.

Throughout, `y` holds (n_rows,) class codes or numbers, `predictions` is (n_rows, n_outputs), `positive` is the code
of the positive class, and `weights` is (n_rows,), or None where all rows count alike.
"""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from stackviz.arrays import Floats

SIGNIFICANT_DIGITS = 4  # of the target's standard deviation


@dataclass(frozen=True)
class Metric:
    """One way to score predictions.

    Args:
        key: Its name in code and in the columns of `result.scores`.
        title: Its name on screen.
        description: One sentence on what it measures.
        lower_is_better: Whether it is a loss.
        relative_margin: Whether a difference too small to matter is a share of the score, not a fixed amount.
        rewards_calibration: Whether recalibrating a learner improves it, so that the stack's rival gets that help too.
        is_percent: Whether scores are written as percentages, and differences as points.
        in_target_units: Whether it is measured in the units of the target, as an error in a price is.
        keeps_capital: Whether the title keeps its capital inside a sentence.
        bounds: The least and the most that it can be.
        target_mean: The mean of a numeric target. `metric_named` sets it.
        target_scale: The standard deviation of a numeric target. `metric_named` sets it.
    """

    key: str
    title: str
    description: str
    _: KW_ONLY
    lower_is_better: bool = False
    relative_margin: bool = False
    rewards_calibration: bool = False
    is_percent: bool = False
    in_target_units: bool = False
    keeps_capital: bool = False
    bounds: tuple[float, float] = (0.0, 1.0)
    target_mean: float = 0.0
    target_scale: float | None = None

    def tally(self, y: Any, predictions: Floats, positive: int, weights: Floats | None = None) -> Floats:
        """The few numbers that the rows of one fold add to the score."""
        raise NotImplementedError

    def finish(self, tally: Floats) -> Any:
        """The score of each tally along the last axis; NaN where it is undefined."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return tally[..., 0] / tally[..., 1]

    def influence(self, y: Any, predictions: Floats, positive: int, weights: Floats | None, total: Floats) -> Floats:
        """The pull on the score of each row of one fold, per unit of weight. `total` is the tally of all folds."""
        raise NotImplementedError

    def grain(self, y: Any, positive: int, weights: Floats | None, total: Floats) -> float:
        """About how far one row of weight 1 can move the score. No standard error is taken to be smaller."""
        raise NotImplementedError

    @property
    def source(self) -> Any:
        """What asks for this metric again, as in `Study(metric=...)`."""
        return self.key

    @property
    def sign(self) -> int:
        """What turns a rise of the score into a gain: -1 for a loss, else 1."""
        return -1 if self.lower_is_better else 1

    @property
    def name(self) -> str:
        """The title as it reads inside a sentence."""
        return self.title if self.keeps_capital else self.title.lower()

    def best(self, scores: Any) -> int:
        """The place of the best score. An undefined one never is, and a tie goes to the first."""
        return int(np.nan_to_num(self.sign * np.asarray(scores, dtype=float), nan=-np.inf).argmax())

    def decimals(self, value: float = 1.0) -> int:
        """The decimal places that suit this metric. `value` stands in for the target's scale if that is unknown."""
        if self.is_percent:
            return 1
        if not self.in_target_units:
            return 3
        return max(0, SIGNIFICANT_DIGITS - 1 - _magnitude(self.target_scale or value))

    def show(self, score: float) -> str:
        """A score as text: "91.2%", "0.873" or "27,412"."""
        if np.isnan(score):
            return "undefined"
        if self.is_percent:
            return f"{score:.1%}"
        if self.in_target_units:
            return self.number(score)
        return f"{score:z,.3f}"

    def number(self, difference: float, signed: bool = False) -> str:
        """A difference between two scores as text, with more decimals if it would otherwise read as 0."""
        value = 100 * difference if self.is_percent else difference
        decimals = self.decimals(value)
        if 0 < abs(value) < 10**-decimals:
            decimals = min(-_magnitude(value), decimals + 3)
        sign = "+" if signed else ""
        return f"{value:{sign}z,.{decimals}f}"

    def amount(self, difference: float) -> str:
        """A difference with its unit: "1.2 points of accuracy", "0.004 ROC AUC"."""
        unit = f"points of {self.name}" if self.is_percent else self.name
        return f"{self.number(difference)} {unit}"


@dataclass(frozen=True)
class RowMean(Metric):
    """The mean of a loss that each row has by itself. `of_rows(y, predictions)` gives those losses."""

    of_rows: Callable[[Any, Floats], Floats]

    def tally(self, y: Any, predictions: Floats, positive: int, weights: Floats | None = None) -> Floats:
        """The sum of the losses, and of the weights."""
        return np.array([weighted_sum(self.of_rows(y, predictions), weights), total_weight(y, weights)])

    def influence(self, y: Any, predictions: Floats, positive: int, weights: Floats | None, total: Floats) -> Floats:
        """How far each row's loss is from the mean."""
        return np.asarray((self.of_rows(y, predictions) - total[0] / total[1]) / total[1])

    def grain(self, y: Any, positive: int, weights: Floats | None, total: Floats) -> float:
        """One average row's share of the score."""
        return float(self.finish(total) / total[1])


def weighted_sum(values: Floats, weights: Floats | None) -> float:
    """The sum of a value for each row."""
    return float(values.sum() if weights is None else values @ weights)


def total_weight(y: Any, weights: Floats | None) -> float:
    """The number of rows, or the sum of their weights."""
    return float(len(y) if weights is None else weights.sum())


def _magnitude(value: float) -> int:
    """The power of ten of a number's first digit."""
    return math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0
