"""Scores, their intervals, and paired differences on one fixed set of rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stackviz.analysis.metrics import Metric
from stackviz.arrays import Floats, Ints, thinned

# In standard errors. Folds share training rows, so the usual 1.96 covers the truth too seldom.
N_STANDARD_ERRORS = 2.5


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Scorer:
    """Knows the truth about some rows, listed fold by fold. `predictions` is (rows, classes) in the same order."""

    metric: Metric
    rows: Ints
    y: Ints
    folds: Ints
    units: Ints  # errors are summed within a unit: its rows are not independent
    positive: int

    @cached_property
    def parts(self) -> list[slice]:
        edges = [0, *(np.flatnonzero(np.diff(self.folds)) + 1).tolist(), len(self.y)]
        return [slice(start, end) for start, end in pairwise(edges)]

    def by(self, metric: Metric) -> "Scorer":
        return replace(self, metric=metric)

    def sample(self, most: int) -> tuple["Scorer", Ints]:
        """A scorer of at most this many of the rows, and their places."""
        at = thinned(np.arange(len(self.y)), most)
        return replace(self, rows=self.rows[at], y=self.y[at], folds=self.folds[at], units=self.units[at]), at

    def tallies(self, predictions: Floats) -> Floats:
        return np.array([self.metric.tally(self.y[part], predictions[part], self.positive) for part in self.parts])

    def score(self, predictions: Floats) -> float:
        return float(self.metric.finish(self.tallies(predictions).sum(axis=0)))

    def fold_scores(self, predictions: Floats) -> Floats:
        return np.asarray(self.metric.finish(self.tallies(predictions)))

    def weigh(self, predictions: Floats) -> tuple[float, Floats]:
        """The score, and each row's influence on it."""
        total = self.tallies(predictions).sum(axis=0)
        pulls = [self.metric.influence(self.y[part], predictions[part], self.positive, total) for part in self.parts]
        return float(self.metric.finish(total)), np.concatenate(pulls)

    def interval(self, predictions: Floats) -> Interval:
        return self._around(*self.weigh(predictions))

    def gains(self, candidates: list[Floats], reference: Floats) -> list[Interval]:
        """How much better each is than the reference, row for row. Positive is better, also for a loss."""
        base, base_pull = self.weigh(reference)
        grain, found = self.metric.grain(self.tallies(reference).sum(axis=0)), []
        for score, pull in map(self.weigh, candidates):
            # Two that differ may happen to agree on all of a rare class, whose rows weigh most. That would
            # make the interval far too narrow, so one such row then counts as in dispute.
            unseen = grain**2 if 0 < np.abs(pull - base_pull).max() < grain / 2 else 0.0
            found.append(self._around(self.metric.sign * (score - base) + 0.0, pull - base_pull, unseen))
        return found

    def _around(self, value: float, influence: Floats, unseen_variance: float = 0.0) -> Interval:
        sums, count = np.bincount(self.units, influence), np.count_nonzero(np.bincount(self.units))
        reach = N_STANDARD_ERRORS * float(np.sqrt(sums @ sums * count / max(count - 1, 1) + unseen_variance))
        return Interval(value, value - reach, value + reach)
