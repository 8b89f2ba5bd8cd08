"""Picking the best of several stacks, and the honest score of doing so."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stackviz.analysis.result import Result
from stackviz.arrays import Floats
from stackviz.engine.meta import cross_predicted, inner_table
from stackviz.engine.progress import Progress
from stackviz.engine.threads import one_thread
from stackviz.learners.picked import Picked
from stackviz.learners.stack import RIVAL, STACK, Stack

MAX_INNER_ROWS = 10_000  # on which the stacks are compared inside one fold


def picked_record(result: Result, held_out: Floats, among: str) -> Picked:
    """The record of a pick. `held_out` is what the stack picked inside each outer fold predicted for that fold."""
    scorer = result.scorer()
    (gain,) = scorer.gains([held_out], result.outputs(RIVAL))
    return Picked(among, result.data.fingerprint, result.metric.key, scorer.interval(held_out), gain)


def flatters(picked: Picked, score: float, sign: int) -> bool:
    """Whether a stack's own score is better than picking achieves. `sign` is -1 for a loss."""
    return sign * score > sign * picked.score[0]


@one_thread()
def pick_nested(results: Sequence[Result], among: str, progress: Progress) -> Picked:
    """The honest figures of picking the best of these results, all on one table and under one metric.

    Only results on the same folds can be picked from inside each fold. Which folds score best is luck and no
    choice, so the figures of each set of folds are averaged.
    """
    on_same_folds = defaultdict(list)
    for result in results:
        on_same_folds[result.plan.key].append(result)
    records = [picked_record(rivals[0], _held_out(rivals, progress), among) for rivals in on_same_folds.values()]
    return records[0]._replace(
        score=tuple(np.mean([record.score for record in records], axis=0).tolist()),
        gain=tuple(np.mean([record.gain for record in records], axis=0).tolist()),
    )


def marked(result: Result, picked: Picked) -> Result:
    """The result, carrying the record if its own score is better than picking achieves."""
    if not flatters(picked, result.scorer().score(result.outputs(STACK)), result.metric.sign):
        return result
    stack: Stack = result.stack.as_picked(picked)
    return replace(result, stack=stack)


def _held_out(rivals: Sequence[Result], progress: Progress) -> Floats:
    """For each outer fold, the predictions of the stack that does best on that fold's own training rows."""
    if len(rivals) == 1:
        return rivals[0].outputs(STACK)
    pieces = []
    for fold in range(len(rivals[0].plan.outer)):
        progress.check()
        best = rivals[0].metric.best([_inner_score(result, fold) for result in rivals])
        pieces.append(rivals[best].meta_fits[fold].predictions)
    return np.vstack(pieces)


def _inner_score(result: Result, fold: int) -> float:
    outer_fold = result.plan.outer[fold]
    scorer, places = result.scorer_of(outer_fold.inner_rows).sample(MAX_INNER_ROWS)
    inner = inner_table(result.plan, result.base_fits, outer_fold, result.stack.features)
    sample = [predictions[places] for predictions in inner]
    return scorer.score(cross_predicted(result.meta, result.table, scorer.rows, sample, scorer.units))
