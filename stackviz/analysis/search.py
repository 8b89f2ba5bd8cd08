"""Choosing a stack from stored predictions, and scoring that choosing honestly.

`choosing.py` has the procedure. It is redone inside each outer fold, so `score` never saw the rows that it is
measured on.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stackviz.analysis.choosing import Choice, Chooser
from stackviz.analysis.metrics import Metric
from stackviz.analysis.picking import flatters, picked_record
from stackviz.analysis.result import Result
from stackviz.analysis.scorer import Interval
from stackviz.analysis.subsets import tallies
from stackviz.arrays import Bools, Floats
from stackviz.data.notes import joined
from stackviz.engine.meta import scored_table
from stackviz.engine.progress import Progress
from stackviz.engine.threads import one_thread
from stackviz.learners.picked import Picked
from stackviz.learners.stack import Stack

N_SHOWN_SUBSETS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Search:
    """What a search found.

    Attributes:
        table: A row for each subset, best first, under `mlr` if it has several learners. The top is optimistic,
            since it is the best of many. `front` marks the subsets that no cheaper one beats.
        best: The stack that the search chooses.
        interval: What to expect of `best`: the nested score of the whole search.
        smallest: The fewest learners that the best subset does not clearly beat.
        smallest_interval: What to expect of `smallest`: the nested score of choosing that way.
        metas: Each meta learner's inner score on the best subset.
        metric: The metric of all these scores.
        everyone: All the learners that were searched.
        picked: The record that an optimistic row of the table carries when it is run.
        is_nested: False for imported predictions. Their times are not known either, so `front` goes by size.
    """

    table: pd.DataFrame
    best: Stack
    interval: Interval
    smallest: Stack
    smallest_interval: Interval
    metas: pd.Series
    metric: Metric
    everyone: Stack
    picked: Picked
    is_nested: bool = True

    @property
    def score(self) -> float:
        """The nested score of the whole search."""
        return self.interval.value

    @property
    def advice(self) -> str:
        """Which learners to keep and which to drop, going by `smallest`."""
        kept = list(self.smallest.titles.values())
        dropped = [title for name, title in self.everyone.titles.items() if name not in self.smallest.titles]
        if not dropped:
            return (
                f"Keep all {len(kept)}: every smaller subset is clearly worse." if len(kept) > 1 else f"Keep {kept[0]}."
            )
        them = "it" if len(dropped) == 1 else "them"
        return f"Drop {joined(dropped, 8)}: any loss without {them} is within noise. Keep {joined(kept, 8)}."

    def stack_of(self, learners: Sequence[str]) -> Stack:
        """The stack behind a row of the table."""
        team = [place for place, name in enumerate(self.everyone.names) if name in learners]
        stack = Choice.by_least_squares(team).stack(self.everyone)
        if flatters(self.picked, self.row_of(stack).score, self.metric.sign):
            return stack.as_picked(self.picked)
        return stack

    def row_of(self, stack: Stack) -> pd.Series:
        """The row of the table that has a stack's learners."""
        return self.table[self.table.learners == tuple(stack.names)].iloc[0]

    def __str__(self) -> str:
        score, low, high = map(self.metric.show, self.interval)
        rows = "on rows that it never saw" if self.is_nested else "in cross-validation, which is not nested"
        return (
            f"Chosen from {self.picked.among}: {self.best}. Searching like this scores {score} "
            f"{self.metric.name} ({low} to {high}) {rows}."
        )

    def __repr__(self) -> str:
        return f"{self}\n\n{self.table.head(N_SHOWN_SUBSETS).dropna(axis='columns', how='all').round(4).to_string()}"


@one_thread()
def search(result: Result, progress: Progress, start: Sequence[str] | None = None) -> Search:
    """Search the subsets of a result's learners.

    Args:
        result: A run of all the learners.
        progress: To cancel the search from another thread.
        start: The learners to keep unless there is evidence for others; by default all.
    """
    plan = result.plan
    scorer = result.scorer()
    start_places = [place for place, name in enumerate(result.learners) if start is None or name in start]

    final = Chooser(result, plan.final, start_places)
    subsets = _including(final.subsets, final.best.team)
    is_single = subsets.sum(axis=1) == 1
    best_held_out = []
    smallest_held_out = []
    fold_tallies = []
    for outer_fold, part in zip(plan.outer, scorer.parts, strict=True):
        progress.check()
        chooser = Chooser(result, outer_fold, start_places)
        scored = scored_table(plan, result.base_fits, outer_fold)
        best_held_out.append(chooser.predict(chooser.best, scored))
        smallest_held_out.append(chooser.predict(chooser.smallest, scored))

        is_solved = np.array_equal(subsets, chooser.subsets)
        weights = chooser.weights if is_solved else chooser.problem.solve(subsets)[0]
        weights[is_single] = subsets[is_single, None]  # a learner alone is taken as it is
        fold_tallies.append(tallies(result.data.task, scorer, part, weights, scored))

    among = f"{len(subsets):,} subsets" if len(subsets) > 1 else "1 subset"
    best = picked_record(result, np.vstack(best_held_out), among)
    smallest = picked_record(result, np.vstack(smallest_held_out), among)
    return Search(
        table=_table(result, subsets, result.metric.finish(np.sum(fold_tallies, axis=0))),
        best=final.best.stack(result.stack).as_picked(best),
        interval=Interval(*best.score),
        smallest=final.smallest.stack(result.stack).as_picked(smallest),
        smallest_interval=Interval(*smallest.score),
        metas=final.metas,
        metric=result.metric,
        everyone=result.stack,
        picked=best,
        is_nested=not result.is_imported,
    )


def _including(subsets: Bools, team: Sequence[int]) -> Bools:
    """The subsets, with this team among them."""
    subset = np.isin(np.arange(subsets.shape[1]), team)
    return subsets if (subsets == subset).all(axis=1).any() else np.vstack([subsets, subset])


def _table(result: Result, subsets: Bools, scores: Floats) -> pd.DataFrame:
    names = np.array(result.learners, dtype=object)
    seconds = subsets @ result.times().fit_seconds[result.learners].to_numpy()
    table = pd.DataFrame(
        {
            "learners": [tuple(names[subset]) for subset in subsets],
            "size": subsets.sum(axis=1),
            "score": scores,
            "fit_seconds": seconds,
        }
    )
    merit = np.nan_to_num(result.metric.sign * scores, nan=-np.inf).round(12)
    cost = "size" if result.is_imported else "fit_seconds"
    table = table.take(np.lexsort((table[cost], -merit))).reset_index(drop=True)
    return table.assign(front=(table[cost] == table[cost].cummin()) & ~table[cost].duplicated())
