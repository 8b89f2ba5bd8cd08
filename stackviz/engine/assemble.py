"""Training a stack to keep, for an exported model, the scikit-learn estimator, and views that need models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stackviz.arrays import Floats, Ints
from stackviz.engine.meta import averaged, in_table_order
from stackviz.engine.meta_learners import MetaLearner, ResolvedStack, TrainedMeta
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.engine.scheduler import WorkItem
from stackviz.engine.train import Model, Table, taken, train
from stackviz.learners.entry import Shape
from stackviz.learners.resolved import ResolvedLearner
from stackviz.learners.stack import Features


@dataclass(eq=False)
class TrainedStack:
    models: dict[str, list[Model]]  # for each learner: one refitted model, or its fold models
    meta: TrainedMeta
    features: Features

    def level_one(self, X: Any) -> tuple[list[Floats], list[Floats]]:
        """Each learner's probabilities, and the same as the meta learner is shown them."""
        answers = [[model.predict(X) for model in own] for own in self.models.values()]
        return [averaged(own, "probabilities") for own in answers], [averaged(own, self.features) for own in answers]

    def answers(self, X: Any) -> list[Floats]:
        """The stack's probabilities, then each learner's."""
        probabilities, shown = self.level_one(X)
        return [self.meta.predict(shown, X), *probabilities]


def assemble(
    resolved: ResolvedStack, table: Table, splits: Sequence[tuple[Ints, Ints]], runner: Runner, progress: Progress
) -> tuple[TrainedStack, Ints, list[Floats]]:
    """The stack trained on all rows that the splits cover, with the rows and table of its meta learner."""
    models, rows, predictions = train_learners(resolved, table, splits, runner, progress)
    work_item = WorkItem(None, _train_meta, resolved.meta, (rows, predictions))
    (meta,) = runner.gather([work_item], table, progress, here=True)
    return TrainedStack(models, meta, resolved.features), rows, predictions


def train_learners(
    resolved: ResolvedStack, table: Table, splits: Sequence[tuple[Ints, Ints]], runner: Runner, progress: Progress
) -> tuple[dict[str, list[Model]], Ints, list[Floats]]:
    """The first level alone: each learner's models, the held-out rows, and what each learner said of them."""
    refit = resolved.final == "refit"
    everything = np.unique(np.concatenate([rows for split in splits for rows in split]))
    jobs = [(known, held, not refit) for known, held in splits] + [(everything, None, True)] * refit
    columns = getattr(table.X, "shape", (0, 1))[-1]
    work_items = [
        WorkItem(None, _train_and_predict, member, job, member.seconds(Shape(len(job[0]), columns, table.n_outputs)))
        for member in resolved.members
        for job in jobs
    ]
    answers = iter(runner.gather(work_items, table, progress))
    models, pieces = {}, []
    for member in resolved.members:
        own = [next(answers) for _ in jobs]
        models[member.name] = [model for model, _ in own if model]
        pieces.append([averaged([predictions], resolved.features) for _, predictions in own if predictions is not None])
    held_out = [held for _, held in splits]
    return models, np.sort(np.concatenate(held_out)), in_table_order(held_out, pieces)


def _train_meta(meta: MetaLearner, table: Table, rows: Ints, predictions: Sequence[Floats]) -> TrainedMeta:
    return meta.train(table, rows, predictions)


def _train_and_predict(
    member: ResolvedLearner, table: Table, known: Ints, held: Ints | None, keep: bool
) -> tuple[Model | None, Floats | None]:
    model = train(member, table, known)
    return model if keep else None, None if held is None else model.predict(taken(table.X, held))
