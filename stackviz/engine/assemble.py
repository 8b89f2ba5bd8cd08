"""Training a stack to keep, for an exported model, the scikit-learn estimator, and views that need models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stackviz.arrays import Floats, Ints
from stackviz.engine.meta import Meta, averaged, in_table_order, train_meta
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.engine.scheduler import Task
from stackviz.engine.train import Model, Table, taken, train
from stackviz.learners.entry import Shape
from stackviz.learners.recipe import Member, Recipe
from stackviz.learners.stack import Features


@dataclass(eq=False)
class TrainedStack:
    models: dict[str, list[Model]]  # for each learner: one refitted model, or its fold models
    meta: Meta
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
    recipe: Recipe, table: Table, splits: Sequence[tuple[Ints, Ints]], runner: Runner, progress: Progress
) -> tuple[TrainedStack, Ints, list[Floats]]:
    """The stack trained on all rows that the splits cover, with the rows and table of its meta learner."""
    models, rows, said = train_learners(recipe, table, splits, runner, progress)
    task = Task(None, train_meta, recipe.meta, (rows, said))
    (meta,) = runner.gather([task], table, progress, here=True)
    return TrainedStack(models, meta, recipe.features), rows, said


def train_learners(
    recipe: Recipe, table: Table, splits: Sequence[tuple[Ints, Ints]], runner: Runner, progress: Progress
) -> tuple[dict[str, list[Model]], Ints, list[Floats]]:
    """The first level alone: each learner's models, the held-out rows, and what each learner said of them."""
    refit = recipe.final == "refit"
    everything = np.unique(np.concatenate([rows for split in splits for rows in split]))
    jobs = [(known, held, not refit) for known, held in splits] + [(everything, None, True)] * refit
    columns = getattr(table.X, "shape", (0, 1))[-1]
    tasks = [
        Task(None, _train_and_predict, member, job, member.seconds(Shape(len(job[0]), columns, table.classes)))
        for member in recipe.members
        for job in jobs
    ]
    answers = iter(runner.gather(tasks, table, progress))
    models, pieces = {}, []
    for member in recipe.members:
        own = [next(answers) for _ in jobs]
        models[member.name] = [model for model, _ in own if model]
        pieces.append([averaged([said], recipe.features) for _, said in own if said is not None])
    held_out = [held for _, held in splits]
    return models, np.sort(np.concatenate(held_out)), in_table_order(held_out, pieces)


def _train_and_predict(
    member: Member, table: Table, known: Ints, held: Ints | None, keep: bool
) -> tuple[Model | None, Floats | None]:
    model = train(member, table, known)
    return model if keep else None, None if held is None else model.predict(taken(table.X, held))
