"""Choosing a stack from stored predictions, and scoring that choosing honestly.

The procedure: take the best subset of each size by `mlr`, cross-validate those, then try the meta learners on
the winner. It is redone inside each outer fold, so `score` never saw the rows that it is measured on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from stackviz.analysis.judge import Interval
from stackviz.analysis.metrics import Metric
from stackviz.analysis.predictions import Predictions
from stackviz.analysis.scores import times
from stackviz.analysis.subsets import Regressions, best_of_each_size, members, tallies
from stackviz.arrays import Floats, Ints, normalised
from stackviz.engine.meta import cross_predicted, inner_table, scored_table, train_meta
from stackviz.engine.plan import Level
from stackviz.engine.progress import Progress
from stackviz.learners.recipe import meta_of
from stackviz.learners.stack import Stack

METAS = ("pool", "mlr", "greedy", "mean", "logistic")  # a tie goes to the first


@dataclass(frozen=True, eq=False)
class Search:
    """`score` is what to expect of `best`. The top of `table` flatters, since it was picked from so many."""

    table: pd.DataFrame  # a row for each subset under `mlr`, best first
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
        return _stack(self.everyone, learners, "mlr")

    def __str__(self) -> str:
        show, (score, low, high) = self.metric.show, self.interval
        return (
            f"Best of {len(self.table):,} subsets: {self.best}. Searching like this scores {show(score)} "
            f"{self.metric.name} ({show(low)} to {show(high)}) on rows that it never saw."
        )


class _Choice(NamedTuple):
    stack: Stack
    metas: dict[str, float]
    said: Floats | None  # of the level's scored rows


def search(result: Predictions, progress: Progress) -> Search:
    plan, fits, judge, names = result.plan, list(result.fits.values()), result.judge(), result.learners
    subsets, final_choice, sums, by_fold, answers = None, None, 0.0, [], []
    for level, part in zip((plan.final, *plan.outer), (None, *judge.parts), strict=True):
        progress.check()
        inner, rows = inner_table(plan, fits, level), level.inner_rows
        problem = Regressions(inner, result.data.y[rows], result.table.row_weights(rows))
        own = problem.candidates()
        weights, errors = problem.solve(own)
        scored = scored_table(plan, fits, level)
        choice = _choose(result, level, inner, None if part is None else scored, best_of_each_size(own, errors))
        if part is None:
            subsets, final_choice = own, choice
            continue
        assert subsets is not None
        weights = weights if np.array_equal(own, subsets) else problem.solve(subsets)[0]
        sums = sums + tallies(judge, part, weights, scored)
        by_fold.append((weights, np.stack(scored)))
        answers.append(choice.said)
    assert subsets is not None and final_choice is not None

    def said(place: int) -> Floats:
        return np.vstack([normalised(np.einsum("cl,lnc->nc", w[place], scored)) for w, scored in by_fold])

    table = _table(result, subsets, result.metric.finish(sums))
    leaders = table.drop_duplicates("size").sort_values("size")
    gains = judge.gains([said(place) for place in leaders.index], said(table.index[0]))
    smallest = next((own for own, gain in zip(leaders.learners, gains, strict=True) if not gain.high < 0), names)
    return Search(
        table.reset_index(drop=True),
        final_choice.stack,
        judge.interval(np.vstack(answers)),
        _stack(result.stack, smallest, "mlr"),
        pd.Series(final_choice.metas, name=result.metric.key),
        result.metric,
        result.stack,
    )


def _choose(
    result: Predictions, level: Level, inner: list[Floats], scored: list[Floats] | None, finalists: list[int]
) -> _Choice:
    judge, at = result.judge_of(level.inner_rows).sample(max(4000, 40_000 // len(result.classes)))
    metas = {key: meta_of(result.stack.but(meta=key, passthrough=False), 0, result.data.classes) for key in METAS}

    def trial(team: list[int], key: str) -> float:
        said = [inner[i][at] for i in team]
        return judge.score(cross_predicted(metas[key], result.table, judge.rows, said, judge.units))

    teams = [members(subset, len(inner)) for subset in finalists]
    team = teams[result.metric.best([trial(team, "mlr") for team in teams])]
    scores = {key: trial(team, key) for key in (METAS if len(team) > 1 else ("mean", "pool"))}
    key = list(scores)[result.metric.best(list(scores.values()))]
    stack = _stack(result.stack, [result.learners[i] for i in team], key)
    if scored is None:
        return _Choice(stack, scores, None)
    meta = train_meta(metas[key], result.table, level.inner_rows, [inner[i] for i in team])
    return _Choice(stack, scores, meta.predict([scored[i] for i in team]))


def _stack(everyone: Stack, learners: Sequence[str], meta: str) -> Stack:
    return Stack(everyone.only(learners).learners, meta)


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
