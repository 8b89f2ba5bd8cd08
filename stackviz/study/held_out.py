"""The very stack that predicted a row while it was held out, trained again so that it can be asked why."""

from stackviz.analysis.result import Result
from stackviz.data import Schema
from stackviz.engine.assemble import train_frozen, train_meta
from stackviz.engine.freezing import freeze_meta
from stackviz.engine.meta import inner_table, predicting_places
from stackviz.engine.meta_learners import resolve_stack
from stackviz.engine.plan import unpacked
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.engine.scheduler import WorkItem
from stackviz.model.background import Background
from stackviz.model.stack import Layer
from stackviz.study.reasons import Explainer


def seconds_to_train(result: Result, fold: int) -> float:
    """How long the learners of this fold's stack took to train."""
    places = predicting_places(result.plan.all_folds[fold], result.stack.final)
    return sum(fits[place].train_seconds for fits in result.fits.values() for place in places)


def fold_explainer(result: Result, fold: int, runner: Runner, progress: Progress) -> Explainer:
    """For the rows of one fold. Neither its models nor its background have seen them."""
    data = result.data
    plan = result.plan
    outer_fold = plan.all_folds[fold]
    resolved = resolve_stack(result.stack, result.design.seed, data.task)
    places = predicting_places(outer_fold, result.stack.final)
    work_items = [
        WorkItem(None, train_frozen, learner, (unpacked(plan.fits[place].train),), fits[place].train_seconds)
        for learner, fits in zip(resolved.learners, result.fits.values(), strict=True)
        for place in places
    ]
    models = iter(runner.gather(work_items, result.table, progress))
    learners = {learner.name: tuple(next(models) for _ in places) for learner in resolved.learners}
    out_of_fold = inner_table(plan, result.base_fits, outer_fold, resolved.features)
    meta = train_meta(resolved.meta, result.table, outer_fold.inner_rows, out_of_fold, runner, progress)
    trained = Layer(learners=learners, features=resolved.features, meta=freeze_meta(meta, resolved.meta))

    known = unpacked(plan.fits[outer_fold.whole].train)
    schema = Schema.model_validate(data.schema.model_dump() | {"positive": result.positive})
    background = Background.of(schema, data.features.take(known), plan.units[known])
    return Explainer(trained, schema, background, result.titles)
