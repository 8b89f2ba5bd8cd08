"""The search's procedure: choosing a stack from one outer fold's training rows alone.

Picking the best of many mostly picks noise. So the choice starts as `pool`, whose weights are shrunk toward equal
ones, and leaves that only on evidence.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from stackviz.analysis.result import Result
from stackviz.analysis.subsets import LeastSquares, best_of_each_size
from stackviz.arrays import Floats
from stackviz.engine.meta import cross_predicted, inner_table
from stackviz.engine.meta_learners import POOL, MetaLearner, resolve_meta
from stackviz.engine.plan import OuterFold
from stackviz.learners.combiners import COMBINERS
from stackviz.learners.stack import Stack

# For each task: the meta learners to try, of which a tie goes to the first, and the loss that gives evidence.
META_LEARNERS = {
    "classification": ("pool", "mlr", "greedy", "mean", "logistic"),
    "regression": ("pool", "mlr", "greedy", "mean"),
}
SMOOTH_LOSS = {"classification": "log_loss", "regression": "rmse"}

# The evidence, in standard errors, that it takes to leave the stack in hand.
EVIDENCE_TO_POOL_ALL = 0.5
EVIDENCE_TO_PICK = 1.5
LEAST_WEIGHT = 0.01  # as a share of all weights; a learner with less is not worth training


class Choice(NamedTuple):
    """Some learners, by their places in the result, and the key of their meta learner."""

    team: tuple[int, ...]
    meta: str

    @classmethod
    def by_least_squares(cls, team: Sequence[int]) -> "Choice":
        """Under `mlr`. One learner is better used as it is: `mlr` would only rescale it, and need its fold models."""
        return cls(tuple(team), "mlr" if len(team) > 1 else "mean")

    def stack(self, everyone: Stack) -> Stack:
        """The choice as a stack of some of these learners."""
        return Stack([everyone.learners[place] for place in self.team], self.meta)


class Chooser:
    """Chooses from the inner out-of-fold table of one outer fold, and never sees that fold's own rows.

    Args:
        result: A run of all the learners.
        outer_fold: The fold. The final one makes the choice that the user gets.
        start: The places of the learners to keep unless there is evidence for others.
    """

    def __init__(self, result: Result, outer_fold: OuterFold, start: Sequence[int]) -> None:
        self._result = result
        self._rows = outer_fold.inner_rows
        self._start = Choice(tuple(start), "pool")
        self._inner = inner_table(result.plan, result.base_fits, outer_fold)

        task = result.data.task
        truth = task.as_matrix(result.data.y[self._rows])
        self.problem = LeastSquares(self._inner, truth, result.table.row_weights(self._rows))
        self.subsets = self.problem.candidates()
        self.weights, self._errors = self.problem.solve(self.subsets)

        self._scorer, places = result.scorer_of(self._rows).sample(max(4000, 40_000 // task.n_outputs))
        self._smooth_scorer = self._scorer.by(result.metric_named(SMOOTH_LOSS[task.name]))
        self._sample = [predictions[places] for predictions in self._inner]
        self._trials: dict[Choice, Floats] = {}

    @cached_property
    def best(self) -> Choice:
        """The starting stack; else a pool of all that earn a weight; else the best subset under its best meta."""
        best = self._start
        pooled = self._pooled()
        is_trimming = set(pooled.team) <= set(best.team)
        if is_trimming or self._evidence(pooled, best) > EVIDENCE_TO_POOL_ALL:
            best = pooled
        meta = self.metas.index[self._result.metric.best(self.metas)]
        picked = Choice(self._top.team, meta)
        return picked if self._evidence(picked, best) > EVIDENCE_TO_PICK else best

    @cached_property
    def smallest(self) -> Choice:
        """Of the best subsets of each size, the smallest that the best of them does not clearly beat.

        Imported models cost nothing to keep. So for them a loss that shows smaller differences has a say too, and
        the subset is combined like `best`.
        """
        is_imported = self._result.is_imported
        trials = [self._trial(leader) for leader in self._leaders]
        is_beaten = np.zeros(len(trials), dtype=bool)
        for scorer in [self._scorer, self._smooth_scorer] if is_imported else [self._scorer]:
            is_beaten |= [gain.high < 0 for gain in scorer.gains(trials, self._trial(self._top))]
        smallest = self._leaders[is_beaten.argmin()]
        return smallest._replace(meta=self.best.meta) if is_imported and len(smallest.team) > 1 else smallest

    @cached_property
    def metas(self) -> pd.Series:
        """Each meta learner's inner score on the best subset."""
        keys = META_LEARNERS[self._result.data.task.name] if len(self._top.team) > 1 else ("mean", "pool")
        if self._result.is_imported:  # a negative slope could exploit scores that are not nested
            keys = tuple(key for key in keys if key in COMBINERS)
        scores = {key: self._scorer.score(self._trial(Choice(self._top.team, key))) for key in keys}
        return pd.Series(scores, name=self._result.metric.key)

    def predict(self, choice: Choice, predictions: Sequence[Floats]) -> Floats:
        """Train a choice on the inner table, and combine every learner's `predictions` for other rows with it."""
        inner = [self._inner[place] for place in choice.team]
        trained = self._meta(choice.meta).train(self._result.table, self._rows, inner)
        return trained.predict([predictions[place] for place in choice.team])

    @cached_property
    def _leaders(self) -> list[Choice]:
        return [Choice.by_least_squares(team) for team in best_of_each_size(self.subsets, self._errors)]

    @cached_property
    def _top(self) -> Choice:
        scores = [self._scorer.score(self._trial(leader)) for leader in self._leaders]
        return self._leaders[self._result.metric.best(scores)]

    def _pooled(self) -> Choice:
        weights = POOL.train(self._result.table, self._scorer.rows, self._sample).weights(len(self._sample))
        return Choice(tuple(np.flatnonzero(weights >= min(LEAST_WEIGHT * weights.sum(), weights.max()))), "pool")

    def _evidence(self, challenger: Choice, holder: Choice) -> float:
        """The challenger's gain in standard errors: the mean for the metric and for a loss that is less noisy."""
        pair = self._trial(challenger), self._trial(holder)
        return (self._scorer.z_score(*pair) + self._smooth_scorer.z_score(*pair)) / 2

    def _trial(self, choice: Choice) -> Floats:
        """The sampled inner rows, each as the choice predicts it while held out."""
        if choice not in self._trials:
            team = [self._sample[place] for place in choice.team]
            meta = self._meta(choice.meta)
            self._trials[choice] = cross_predicted(
                meta, self._result.table, self._scorer.rows, team, self._scorer.units
            )
        return self._trials[choice]

    def _meta(self, key: str) -> MetaLearner:
        result = self._result
        return resolve_meta(result.stack.but(meta=key), result.design.seed, result.data.task)
