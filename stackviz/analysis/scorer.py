"""Scores, their intervals, and paired differences on one fixed set of rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from stackviz.analysis.intervals import (
    BLOCKS_PER_FOLD,
    Interval,
    around_gain,
    around_score,
    resamples,
    standard_error,
    time_blocks,
)
from stackviz.analysis.metrics import CustomMetric, Metric
from stackviz.arrays import Floats, Ints, thinned
from stackviz.data import Dataset

__all__ = ["Interval", "Measurement", "Scorer"]

MIN_TIME_BLOCKS = 5


class Measurement(NamedTuple):
    """A score with what its uncertainty follows from."""

    score: float
    variation: Floats  # each row's influence on the score or, for a custom metric, the score of each resample
    grain: float  # how far one row can move it


@dataclass(frozen=True, eq=False)
class Scorer:
    """Knows the truth about some rows, which are listed fold by fold.

    Every array has an entry for each of these rows, and so has the (n_rows, n_outputs) `predictions` of each method.

    Args:
        metric: What to measure.
        rows: The rows' places in the table.
        y: Their class codes or numbers.
        folds: Their folds.
        units: Codes that are equal for rows that depend on each other, such as those of one group.
        positive: The code of the positive class.
        weights: The rows' weights, or None where all count alike.
        times: The rows' ranks in time, or None where they have no order.
    """

    metric: Metric
    rows: Ints
    y: Any
    folds: Ints
    units: Ints
    positive: int
    weights: Floats | None = None
    times: Ints | None = None

    @classmethod
    def of(
        cls, metric: Metric, data: Dataset, units: Ints, positive: int, rows: Ints, folds: Ints | None = None
    ) -> "Scorer":
        """A scorer of some rows of a dataset. `units` are those of all its rows. Without `folds`, they are one fold."""
        return cls(
            metric,
            rows,
            data.y[rows],
            np.zeros_like(rows) if folds is None else folds,
            units[rows],
            positive,
            weights=None if data.weights is None else data.weights[rows],
            times=None if data.times is None else data.times[rows],
        )

    @cached_property
    def parts(self) -> list[slice]:
        """Where each fold's rows are."""
        edges = [0, *(np.flatnonzero(np.diff(self.folds)) + 1).tolist(), len(self.y)]
        return [slice(start, end) for start, end in pairwise(edges)]

    def by(self, metric: Metric) -> "Scorer":
        """The same rows under another metric."""
        return replace(self, metric=metric)

    def only(self, places: Ints) -> "Scorer":
        """A scorer of the rows at these places, which must be in rising order."""
        return replace(
            self,
            rows=self.rows[places],
            y=self.y[places],
            folds=self.folds[places],
            units=self.units[places],
            weights=self.weights_of(places),
            times=None if self.times is None else self.times[places],
        )

    def sample(self, max_rows: int) -> tuple["Scorer", Ints]:
        """A scorer of at most this many of the rows, and their places."""
        places = thinned(np.arange(len(self.y)), max_rows)
        return self.only(places), places

    def weights_of(self, places: slice | Ints) -> Floats | None:
        """The weights of some of the rows, or None where all count alike."""
        return None if self.weights is None else self.weights[places]

    def tally(self, part: slice, predictions: Floats) -> Floats:
        """The metric's tally of one of `parts`. Here `predictions` holds that part's rows alone."""
        return self.metric.tally(self.y[part], predictions, self.positive, self.weights_of(part))

    def tallies(self, predictions: Floats) -> Floats:
        """A row for each fold, with its tally."""
        return np.array([self.tally(part, predictions[part]) for part in self.parts])

    def score(self, predictions: Floats) -> float:
        """The score over all folds; NaN where it is undefined."""
        if isinstance(self.metric, CustomMetric):
            return self._pooled_score(predictions, slice(None))
        return float(self.metric.finish(self.tallies(predictions).sum(axis=0)))

    def fold_scores(self, predictions: Floats) -> Floats:
        """The score of each fold."""
        return np.asarray(self.metric.finish(self.tallies(predictions)))

    def measure(self, predictions: Floats) -> Measurement:
        """The score, and how it varies with the rows."""
        metric = self.metric
        if isinstance(metric, CustomMetric):
            score = self.score(predictions)
            resampled = [self._pooled_score(predictions, places) for places in self._resamples[0]]
            return Measurement(score, np.array(resampled), max(abs(score) / len(self.y), self._least_grain))
        total = self.tallies(predictions).sum(axis=0)
        influence = np.concatenate(
            [
                metric.influence(self.y[part], predictions[part], self.positive, self.weights_of(part), total)
                for part in self.parts
            ]
        )
        grain = metric.grain(self.y, self.positive, self.weights, total)
        if self.weights is not None:
            influence *= self.weights
            grain *= self.weights @ self.weights / self.weights.sum()
        return Measurement(float(metric.finish(total)), influence, max(grain, self._least_grain))

    def interval(self, predictions: Floats) -> Interval:
        """The score with its interval, which has some width and stays within the metric's bounds."""
        score, variation, grain = self.measure(predictions)
        rows_per_unit = len(self.y) / len(np.unique(self.units))
        return around_score(score, self._standard_error(variation), self.metric.bounds, grain * rows_per_unit)

    def gains(self, candidates: Sequence[Floats], reference: Floats) -> list[Interval]:
        """How much better each candidate is than the reference, row for row. Positive is better, also for a loss."""
        base = self.measure(reference)
        return [around_gain(*self._gain(self.measure(one), base), self.metric.bounds) for one in candidates]

    def z_score(self, candidate: Floats, reference: Floats) -> float:
        """The candidate's gain over the reference in standard errors; 0 where it is undefined."""
        gain, error = self._gain(self.measure(candidate), self.measure(reference))
        return float(np.nan_to_num(gain / error))

    def _gain(self, candidate: Measurement, base: Measurement) -> tuple[float, float]:
        """The gain and its standard error.

        Two models may happen to agree on every row, or on all of a rare class, whose rows weigh most. That does not
        make the gain certain, so the error is at least that of one row in dispute. In time order disputes come in
        spells, so it is at least that of a short block of rows.
        """
        ties = math.isclose(candidate.score, base.score, rel_tol=1e-12)
        gain = 0.0 if ties else self.metric.sign * (candidate.score - base.score)
        error = self._standard_error(candidate.variation - base.variation)
        n_disputed = 1 if self.times is None else max(1, len(self.y) / self._n_short_blocks)
        return gain, max(error, min(base.grain, candidate.grain) * math.sqrt(n_disputed))

    def _standard_error(self, variation: Floats) -> float:
        if not isinstance(self.metric, CustomMetric):
            return standard_error(variation, self._partitions)
        defined = variation[np.isfinite(variation)]
        return float(defined.std(ddof=1)) * self._resamples[1] if len(defined) > 1 else np.nan

    def _pooled_score(self, predictions: Floats, places: slice | Ints) -> float:
        """The score of some rows taken together, whatever their folds."""
        tally = self.metric.tally(self.y[places], predictions[places], self.positive, self.weights_of(places))
        return float(self.metric.finish(tally))

    @cached_property
    def _resamples(self) -> tuple[list[Ints], float]:
        return resamples(self._partitions[-1])

    @property
    def _least_grain(self) -> float:
        """For predictions without any error, whose rows have no share of the score."""
        scale = self.metric.target_scale if self.metric.in_target_units else None
        return 1e-6 * (scale or 1.0) / len(self.y)

    @property
    def _n_short_blocks(self) -> int:
        return BLOCKS_PER_FOLD * max(len(self.parts), MIN_TIME_BLOCKS)

    @cached_property
    def _partitions(self) -> list[Ints]:
        """The units. Rows that are close in time are alike over an unknown span, so short and long blocks count too."""
        if self.times is None:
            return [self.units]
        counts = (self._n_short_blocks // BLOCKS_PER_FOLD, self._n_short_blocks)
        blocks = [time_blocks(self.times, n_blocks) for n_blocks in counts]
        return [self.units, *(one for one in blocks if one.any())]
