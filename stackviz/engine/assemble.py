"""Training a whole stack on given splits, with no use of stored fits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stackviz.arrays import Floats, Ints
from stackviz.engine.freezing import freeze_learner, freeze_meta
from stackviz.engine.meta import in_table_order
from stackviz.engine.meta_learners import MetaLearner, ResolvedStack, TrainedMeta
from stackviz.engine.plan import OuterFold, Plan, unpacked
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.engine.scheduler import WorkItem
from stackviz.engine.table import Table, taken
from stackviz.engine.train import train
from stackviz.learners.entry import Shape
from stackviz.learners.resolved import ResolvedLearner
from stackviz.model.stack import FrozenLearner, Layer, Rows, as_features
from stackviz.task import Task

Splits = Sequence[tuple[Ints, Ints]]  # rows to train on, rows to predict


@dataclass(frozen=True, eq=False)
class TrainedStack:
    """A trained stack for rows that are already typed."""

    layer: Layer
    task: Task

    def predict_each(self, features: pd.DataFrame) -> list[Floats]:
        """The stack's (n_rows, n_outputs) predictions, then each learner's."""
        return self.layer.predict_each(Rows(features), self.task)


def inner_splits_of(plan: Plan, outer_fold: OuterFold) -> Splits:
    """The splits behind one of a plan's stacks."""
    return [(unpacked(plan.fits[place].train), held) for place, held in outer_fold.inner]


def assemble(
    resolved: ResolvedStack, table: Table, splits: Splits, runner: Runner, progress: Progress
) -> tuple[TrainedStack, Ints]:
    """The stack trained on all rows that the splits cover, and the rows that its meta learner trained on."""
    models, rows, predictions = train_learners(resolved, table, splits, runner, progress)
    meta = train_meta(resolved.meta, table, rows, predictions, runner, progress)
    layer = Layer(learners=models, features=resolved.features, meta=freeze_meta(meta, resolved.meta))
    return TrainedStack(layer, table.task), rows


def train_learners(
    resolved: ResolvedStack, table: Table, splits: Splits, runner: Runner, progress: Progress
) -> tuple[dict[str, tuple[FrozenLearner, ...]], Ints, list[Floats]]:
    """The first level alone: each learner's models, the held-out rows, and each learner's predictions for them."""
    keeps_fold_models = resolved.final == "average"
    jobs: list[tuple[Ints, Ints | None, bool]] = [(known, held, keeps_fold_models) for known, held in splits]
    if not keeps_fold_models:
        every_row = np.unique(np.concatenate([rows for split in splits for rows in split]))
        jobs.append((every_row, None, True))
    work_items = [
        WorkItem(None, _train_and_predict, learner, job, first_guess(learner, table, len(job[0])))
        for learner in resolved.learners
        for job in jobs
    ]
    outcomes = iter(runner.gather(work_items, table, progress))
    models = {}
    by_split = []
    for learner in resolved.learners:
        own = [next(outcomes) for _ in jobs]
        models[learner.name] = tuple(model for model, _ in own if model)
        by_split.append([as_features(predictions, resolved.features) for _, predictions in own[: len(splits)]])
    held_out = [held for _, held in splits]
    return models, np.sort(np.concatenate(held_out)), in_table_order(held_out, by_split)


def train_meta(
    meta: MetaLearner, table: Table, rows: Ints, predictions: Sequence[Floats], runner: Runner, progress: Progress
) -> TrainedMeta:
    """Train the meta learner in this process. A failure is raised under its name."""
    work_item = WorkItem(None, _train_meta, meta, (rows, predictions))
    trained: TrainedMeta = runner.gather([work_item], table, progress, here=True)[0]
    return trained


def train_frozen(learner: ResolvedLearner, table: Table, rows: Ints) -> FrozenLearner:
    """A learner trained on these rows, as plain data."""
    return freeze_learner(train(learner, table, rows), learner)


def first_guess(learner: ResolvedLearner, table: Table, n_rows: int) -> float:
    """The seconds of one fit on so many of the table's rows, by which work is put in order."""
    n_columns = getattr(table.X, "shape", (0, 1))[-1]
    return learner.seconds(Shape(n_rows, n_columns, table.n_outputs))


def _train_meta(meta: MetaLearner, table: Table, rows: Ints, predictions: Sequence[Floats]) -> TrainedMeta:
    return meta.train(table, rows, predictions)


def _train_and_predict(
    learner: ResolvedLearner, table: Table, known: Ints, held: Ints | None, keep: bool
) -> tuple[FrozenLearner | None, Floats | None]:
    model = train(learner, table, known)
    predictions = None if held is None else model.predict(taken(table.X, held))
    frozen = freeze_learner(model, learner) if keep else None
    return frozen, predictions
