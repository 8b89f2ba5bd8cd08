"""Training the stack that a user keeps, on all rows, with as little new work as a study's stored fits allow."""

from dataclasses import dataclass, replace

import numpy as np

from stackviz.arrays import Floats, Ints
from stackviz.engine.assemble import Splits, first_guess, train_frozen, train_learners, train_meta
from stackviz.engine.fitter import Fitter
from stackviz.engine.freezing import freeze_meta
from stackviz.engine.meta import Fits, inner_table
from stackviz.engine.meta_learners import ResolvedStack
from stackviz.engine.plan import OuterFold
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.engine.scheduler import WorkItem
from stackviz.engine.table import Table
from stackviz.errors import LearnerError
from stackviz.learners.resolved import ResolvedLearner
from stackviz.model.stack import FrozenLearner, Layer


@dataclass(frozen=True, eq=False)
class Refit:
    """Learners that are still to be trained on all rows of a table."""

    learners: tuple[ResolvedLearner, ...]
    table: Table
    runner: Runner

    def into(self, layer: Layer, progress: Progress) -> Layer:
        """The layer with these learners trained."""
        rows = np.arange(len(self.table.y))
        work_items = [
            WorkItem(None, train_frozen, learner, (rows,), first_guess(learner, self.table, len(rows)))
            for learner in self.learners
        ]
        models = self.runner.gather(work_items, self.table, progress)
        trained = {learner.name: (model,) for learner, model in zip(self.learners, models, strict=True)}
        return Layer(learners=layer.learners | trained, features=layer.features, meta=layer.meta)


def train_final_stack(
    resolved: ResolvedStack, fitter: Fitter, splits: Splits, runner: Runner, progress: Progress
) -> tuple[Layer, Refit | None]:
    """The stack trained on all rows, and any learners that were left untrained because their weight is 0.

    Its meta learner trains on the out-of-fold predictions of the study's own fits, which a run leaves in the
    cache. Without a run the same fits are made now, so the model is the same either way.
    """
    table = fitter.table
    places = fitter.plan.fits_predicting(splits)
    learners: dict[str, tuple[FrozenLearner, ...]] = {learner.name: () for learner in resolved.learners}
    if places is not None and resolved.final == "refit":
        rows, predictions = _stored_out_of_fold(resolved, fitter, places, splits, runner, progress)
    else:
        models, rows, predictions = train_learners(replace(resolved, final="average"), table, splits, runner, progress)
        if resolved.final == "average":
            learners = models
    meta = freeze_meta(train_meta(resolved.meta, table, rows, predictions, runner, progress), resolved.meta)
    layer = Layer(learners=learners, features=resolved.features, meta=meta)
    if resolved.final == "average":
        return layer, None
    used = tuple(learner for learner, is_used in zip(resolved.learners, layer.used, strict=True) if is_used)
    unused = tuple(learner for learner in resolved.learners if learner not in used)
    layer = Refit(used, table, runner).into(layer, progress)
    left_for_later = Refit(unused, table, runner) if unused else None
    return layer, left_for_later


def _stored_out_of_fold(
    resolved: ResolvedStack, fitter: Fitter, places: list[int], splits: Splits, runner: Runner, progress: Progress
) -> tuple[Ints, list[Floats]]:
    """The held-out rows in table order, and each learner's predictions for them, from the fits at `places`."""
    held_out = [held for _, held in splits]
    only_these = replace(
        fitter.plan,
        fits=tuple(fitter.plan.fits[place] for place in places),
        outer=(),
        final=OuterFold(tuple(enumerate(held_out)), whole=0, scored=np.empty(0, dtype=int)),
    )
    narrow = Fitter(fitter.table, only_these, fitter.cache)
    fits = all_fits(resolved, narrow, runner, progress)
    fitter.count += narrow.count
    return only_these.final.inner_rows, inner_table(only_these, fits, only_these.final, resolved.features)


def all_fits(resolved: ResolvedStack, fitter: Fitter, runner: Runner, progress: Progress) -> Fits:
    """Each learner's fits for the fitter's plan. Any failure is raised."""
    fits, failures = fitter.base_fits(resolved.learners, runner, progress)
    if failures:
        raise LearnerError(failures)
    return list(fits.values())
