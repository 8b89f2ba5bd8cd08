"""Choosing a stack from stored predictions, and scoring that choosing honestly.

The procedure: take the best subset of each size by `mlr`, cross-validate those, then try the meta learners on
the winner. It is redone inside each outer fold, so `score` never saw the rows that it is measured on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from stackviz.analysis.metrics import Metric
from stackviz.analysis.predictions import Predictions
from stackviz.analysis.scorer import Interval, Scorer
from stackviz.analysis.scores import times
from stackviz.analysis.subsets import Regressions, best_of_each_size, members, tallies
from stackviz.arrays import Floats, Ints
from stackviz.engine.meta import cross_predicted, inner_table, scored_table
from stackviz.engine.meta_learners import MetaLearner, resolve_meta
from stackviz.engine.plan import OuterFold
from stackviz.engine.progress import Progress
from stackviz.engine.threads import one_thread
from stackviz.learners.stack import Stack
from stackviz.task import Task

METAS = ("pool", "mlr", "greedy", "mean", "logistic")  # a tie goes to the first


@dataclass(frozen=True, eq=False)
class Search:
    """`score` is what to expect of `best`. The top of `table` flatters, since it was picked from so many."""

    table: pd.DataFrame  # a row for each subset, under `mlr` if it has several learners; best first
    best: Stack
    interval: Interval
    smallest: Stack  # the fewest learners within noise of the top of the table
    metas: pd.Series  # each meta learner's inner score on the learners of `best`
    metric: Metric
    everyone: Stack

    @property
    def score(self) -> float:
        return self.interval.value

    def stack_of(self, learners: Sequence[str]) -> Stack:
        """The stack behind a row of the table."""
        return _row_stack(self.everyone, learners)

    def row_of(self, stack: Stack) -> pd.Series:
        """The row of the table that has a stack's learners."""
        return self.table[self.table.learners == tuple(stack.names)].iloc[0]

    def __str__(self) -> str:
        show, (score, low, high) = self.metric.show, self.interval
        return (
            f"Best of {len(self.table):,} subsets: {self.best}. Searching like this scores {show(score)} "
            f"{self.metric.name} ({show(low)} to {show(high)}) on rows that it never saw."
        )


class _Fold(NamedTuple):
    """What the search keeps of one outer fold."""

    scored: Floats  # (learners, rows, classes): what the learners said of its rows
    weights: Floats  # (subsets, classes, learners)
    chosen: Floats  # (rows, classes): what the stack chosen without these rows said of them


class _Chooser:
    """The whole procedure, carried out on one level's training rows alone."""

    def __init__(self, result: Predictions, outer_fold: OuterFold) -> None:
        self.result, self.outer_fold, rows = result, outer_fold, outer_fold.inner_rows
        self.inner = inner_table(result.plan, list(result.fits.values()), outer_fold)
        self.problem = Regressions(self.inner, result.data.y[rows], result.table.row_weights(rows))
        self.subsets = self.problem.candidates()
        self.weights, errors = self.problem.solve(self.subsets)
        self.scorer, self.at = result.scorer_of(rows).sample(max(4000, 40_000 // len(result.classes)))

        teams = [members(subset, len(self.inner)) for subset in best_of_each_size(self.subsets, errors)]
        self.team = teams[result.metric.best([self._trial(team, "mlr") for team in teams])]
        keys = METAS if len(self.team) > 1 else ("mean", "pool")
        self.metas = pd.Series({key: self._trial(self.team, key) for key in keys}, name=result.metric.key)
        self.meta = keys[result.metric.best(self.metas)]

    @property
    def stack(self) -> Stack:
        return _stack(self.result.stack, [self.result.learners[i] for i in self.team], self.meta)

    def held_out(self, subsets: Ints) -> _Fold:
        result, outer_fold = self.result, self.outer_fold
        scored = np.stack(scored_table(result.plan, list(result.fits.values()), outer_fold))
        weights = self.weights if np.array_equal(subsets, self.subsets) else self.problem.solve(subsets)[0]
        single = np.bitwise_count(subsets) == 1  # a learner alone is taken as it is
        weights[single] = (subsets[single, None] == self.problem.bits)[:, None]
        meta = self._meta(self.meta).train(result.table, outer_fold.inner_rows, [self.inner[i] for i in self.team])
        return _Fold(scored, weights, meta.predict(list(scored[self.team])))

    def _trial(self, team: list[int], key: str) -> float:
        scorer, predictions = self.scorer, [self.inner[i][self.at] for i in team]
        return scorer.score(cross_predicted(self._meta(key), self.result.table, scorer.rows, predictions, scorer.units))

    def _meta(self, key: str) -> MetaLearner:
        result = self.result
        return resolve_meta(_stack(result.stack, result.learners, key), result.design.seed, result.data.task)


@one_thread()
def search(result: Predictions, progress: Progress) -> Search:
    scorer, final, folds = result.scorer(), _Chooser(result, result.plan.final), []
    for outer_fold in result.plan.outer:
        progress.check()
        folds.append(_Chooser(result, outer_fold).held_out(final.subsets))
    totals = np.zeros(1)
    for part, fold in zip(scorer.parts, folds, strict=True):
        progress.check()
        totals = totals + tallies(scorer, part, fold.weights, fold.scored)
    table = _table(result, final.subsets, result.metric.finish(totals))
    return Search(
        table=table.reset_index(drop=True),
        best=final.stack,
        interval=scorer.interval(np.vstack([fold.chosen for fold in folds])),
        smallest=_row_stack(result.stack, _smallest(result.data.task, scorer, table, folds)),
        metas=final.metas,
        metric=result.metric,
        everyone=result.stack,
    )


def _smallest(task: Task, scorer: Scorer, table: pd.DataFrame, folds: list[_Fold]) -> Sequence[str]:
    """Of the best subsets of each size, the smallest that the top of the table does not clearly beat."""

    def predictions(place: int) -> Floats:
        return np.vstack([task.normalise(np.einsum("cl,lnc->nc", fold.weights[place], fold.scored)) for fold in folds])

    leaders = table.drop_duplicates("size").sort_values("size")
    gains = scorer.gains([predictions(place) for place in leaders.index], predictions(table.index[0]))
    return next(list(team) for team, gain in zip(leaders.learners, gains, strict=True) if not gain.high < 0)


def _stack(everyone: Stack, learners: Sequence[str], meta: str) -> Stack:
    return Stack(everyone.only(learners).learners, meta)


def _row_stack(everyone: Stack, learners: Sequence[str]) -> Stack:
    """One learner is better used as it is: `mlr` would only rescale it, at the price of its fold models."""
    return _stack(everyone, learners, "mlr" if len(learners) > 1 else "mean")


def _table(result: Predictions, subsets: Ints, scores: Floats) -> pd.DataFrame:
    """Best first, and indexed by place in `subsets`. `front` marks those that nothing cheaper beats."""
    names = np.array(result.learners, dtype=object)
    inside = (subsets[:, None] >> np.arange(len(names)) & 1).astype(bool)
    cost = inside @ times(result)["fit_seconds"].to_numpy()[:-1]
    order = np.lexsort((cost, -np.nan_to_num(result.metric.sign * scores, nan=-np.inf).round(12)))
    teams = [tuple(names[row]) for row in inside]
    table = pd.DataFrame({"learners": teams, "size": inside.sum(axis=1), "score": scores, "fit_seconds": cost})
    table = table.take(order)
    return table.assign(front=table.fit_seconds == table.fit_seconds.cummin())
