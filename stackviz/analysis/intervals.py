"""From each row's influence on a score to an interval around it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from stackviz.arrays import Floats, Ints

# Folds share training rows, so the usual 1.96 covers the truth too seldom.
N_STANDARD_ERRORS = 2.5
# A standard error from under 16 units is itself unsure, and Student's t at this level takes over.
FEW_UNITS_LEVEL = 0.9875
BLOCKS_PER_FOLD = 4
N_RESAMPLES = 100
MAX_RESAMPLED_ROWS = 5000
MIN_DRAWN_UNITS = 20


class Interval(NamedTuple):
    """An estimate, and the range in which the truth is likely to lie."""

    value: float
    low: float
    high: float


UNDEFINED = Interval(np.nan, np.nan, np.nan)


def standard_error(influence: Floats, partitions: Sequence[Ints]) -> float:
    """The standard error of a score, widened where it rests on few units.

    Args:
        influence: (n_rows,) each row's pull on the score.
        partitions: Ways to cut the rows into units, each a (n_rows,) array of codes. Rows of one unit may depend on
            each other. The way that gives the largest error is believed.
    """
    errors = []
    for units in partitions:
        sums = np.bincount(units, influence)
        n_units = int(np.count_nonzero(np.bincount(units)))
        errors.append(_widening(n_units) * np.sqrt(sums @ sums * n_units / max(n_units - 1, 1)))
    return float(np.max(errors))


def resamples(units: Ints) -> tuple[list[Ints], float]:
    """Fixed bootstrap samples of whole units, as places of rows; and what scales their scores' spread to all rows.

    Of a long table each sample draws only some of the units, which widens the spread by a known factor.
    """
    order = np.argsort(units, kind="stable")
    _, starts, sizes = np.unique(units[order], return_index=True, return_counts=True)
    n_units = len(sizes)
    n_drawn = min(n_units, max(MIN_DRAWN_UNITS, n_units * MAX_RESAMPLED_ROWS // len(units)))
    samples = []
    for drawn in np.random.default_rng(0).integers(n_units, size=(N_RESAMPLES, n_drawn)):
        ends = sizes[drawn].cumsum()
        samples.append(order[np.arange(ends[-1]) + np.repeat(starts[drawn] + sizes[drawn] - ends, sizes[drawn])])
    return samples, _widening(n_units) * float(np.sqrt(n_drawn / max(n_units - 1, 1)))


def time_blocks(times: Ints, n_blocks: int) -> Ints:
    """Each row's block, of about equal runs of time that never part the rows of one moment."""
    rows_before = np.sort(times).searchsorted(times)
    return rows_before * n_blocks // len(times)


def around_score(score: float, error: float, bounds: tuple[float, float], grain: float) -> Interval:
    """An interval that stays within a metric's bounds, and so reaches further on the side away from them.

    Args:
        score: The estimate.
        error: Its standard error.
        bounds: The least and the most that the metric can be.
        grain: How far one unit can move the score, which gives the width where no unit differs from another.
    """
    if np.isnan(score):
        return UNDEFINED
    least, most = bounds
    if np.isfinite(least) and np.isfinite(most):
        span = most - least
        low, high = _wilson((score - least) / span, error / span, grain / span)
        return Interval(score, min(least + span * low, score), max(least + span * high, score))
    reach = N_STANDARD_ERRORS * (error or grain)
    if np.isfinite(least):
        near, far = _by_factor(score - least, reach)
        return Interval(score, least + near, least + far)
    if np.isfinite(most):
        near, far = _by_factor(most - score, reach)
        return Interval(score, most - far, most - near)
    return Interval(score, score - reach, score + reach)


def around_gain(gain: float, error: float, bounds: tuple[float, float]) -> Interval:
    """An interval for the difference of two scores, which cannot exceed the span of the metric's bounds."""
    if np.isnan(gain):
        return UNDEFINED
    span = bounds[1] - bounds[0]
    reach = N_STANDARD_ERRORS * error
    return Interval(gain, max(gain - reach, -span), min(gain + reach, span))


def _widening(n_units: int) -> float:
    return max(1.0, float(stdtrit(max(n_units - 1, 1), FEW_UNITS_LEVEL)) / N_STANDARD_ERRORS)


def _wilson(share: float, error: float, grain: float) -> tuple[float, float]:
    """Wilson's interval, for the number of independent trials that would give this standard error."""
    variance = share * (1 - share)
    per_trial = error**2 / variance if min(variance, error) > 1e-9 else grain
    pull = N_STANDARD_ERRORS**2 * per_trial
    centre = (share + pull / 2) / (1 + pull)
    reach = float(np.sqrt(max(pull * variance, 0) + pull**2 / 4)) / (1 + pull)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def _by_factor(distance: float, reach: float) -> tuple[float, float]:
    """An interval for a distance from a bound, which is symmetric in its logarithm."""
    if distance <= 0:
        return 0.0, reach
    factor = float(np.exp(min(reach / distance, N_STANDARD_ERRORS**2)))
    return distance / factor, distance * factor
