"""Permutation importance: what a whole stack loses when a column is shuffled."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stackviz.analysis.metrics import metric_named
from stackviz.analysis.scorer import Scorer
from stackviz.arrays import Ints, thinned
from stackviz.data import Schema
from stackviz.engine.assemble import TrainedStack, assemble, inner_splits_of
from stackviz.engine.progress import Progress
from stackviz.engine.scheduler import WorkItem
from stackviz.engine.table import Table
from stackviz.learners.stack import STACK, Stack
from stackviz.study.base import BaseStudy
from stackviz.study.direction import direction

N_SHUFFLES = 3
MAX_SHUFFLED_COLUMNS = 200  # more are shuffled in `N_BLOCKS` blocks of neighbouring columns
N_BLOCKS = 50
MAX_SCORED_ROWS = 1000
SECONDS_PER_BLOCK = 0.05  # a guess, by which the runner decides whether workers would pay


class _Loss(NamedTuple):
    """One row of `importance`."""

    loss: float
    spread: float
    low: float
    high: float
    direction: str


def importance(
    study: BaseStudy, stack: Stack | None = None, metric: str | None = None, progress: Progress | None = None
) -> pd.DataFrame:
    """The table behind `Study.importance`. It is measured on the test rows or, without any, on the last fold."""
    plan = study.plan
    data = study.data
    progress = progress or Progress()
    outer_fold = plan.final if len(plan.final.scored) else plan.outer[-1]

    progress.step = (0, 2)
    resolved = study.resolve(stack or study.default_stack)
    trained, _ = assemble(resolved, study.table, inner_splits_of(plan, outer_fold), study.runner, progress)

    progress.step = (1, 2)
    progress.share = 0.0
    chosen_metric = metric_named(metric or study.metric.source, data.task, data.y)
    rows = thinned(outer_fold.scored, MAX_SCORED_ROWS)
    scorer = Scorer.of(chosen_metric, data, plan.units, data.positive, rows)
    columns = data.features.columns
    n_blocks = len(columns) if len(columns) <= MAX_SHUFFLED_COLUMNS else N_BLOCKS
    blocks = np.array_split(np.arange(len(columns)), n_blocks)
    work_items = []
    for places in np.array_split(np.arange(n_blocks), min(study.runner.width, n_blocks)):
        arguments = (trained, data.schema, scorer, [blocks[place] for place in places])
        work_items.append(WorkItem(None, _shuffle_losses, STACK, arguments, SECONDS_PER_BLOCK * len(places)))
    losses = [loss for own in study.runner.gather(work_items, study.table, progress) for loss in own]

    names = pd.Index([_block_name(columns[block]) for block in blocks], name="column")
    return pd.DataFrame(losses, names).sort_values("loss", ascending=False, kind="stable")


def _block_name(columns: pd.Index) -> str:
    return str(columns[0]) if len(columns) == 1 else f"{columns[0]} to {columns[-1]}"


def _shuffle_losses(
    _: str, table: Table, trained: TrainedStack, schema: Schema, scorer: Scorer, blocks: list[Ints]
) -> list[_Loss]:
    """The loss of each block of columns. All shuffles of a block are predicted at once, one below the other."""
    frame = table.X.take(scorer.rows).reset_index(drop=True)
    intact = trained.predict_each(frame)[0]
    rng = np.random.default_rng(0)
    sources = np.concatenate([rng.permutation(len(frame)) for _ in range(N_SHUFFLES)])
    in_order = frame.take(np.tile(np.arange(len(frame)), N_SHUFFLES)).reset_index(drop=True)
    permuted = frame.take(sources).reset_index(drop=True)
    losses = []
    for block in blocks:
        start = block[0]
        end = block[-1] + 1
        shuffled = pd.concat([in_order.iloc[:, :start], permuted.iloc[:, start:end], in_order.iloc[:, end:]], axis=1)
        predictions = trained.predict_each(shuffled)[0]
        gains = np.array(scorer.gains(np.split(predictions, N_SHUFFLES), intact))
        gain, low, high = gains.mean(axis=0)
        words = direction(schema, frame.iloc[:, start], sources, intact, predictions) if len(block) == 1 else ""
        loss = 0.0 - gain  # a plain minus would turn 0 into -0
        losses.append(_Loss(loss, spread=gains[:, 0].std(ddof=1), low=-high, high=-low, direction=words))
    return losses
