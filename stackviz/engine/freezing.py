"""From what training gives to the plain data that a kept model is made of."""

from collections.abc import Sequence
from typing import Any

from stackviz.engine.meta_learners import (
    LearnerMeta,
    MetaLearner,
    StackMeta,
    TrainedCombiner,
    TrainedLearnerMeta,
    TrainedMeta,
    TrainedStackMeta,
)
from stackviz.engine.trained import Model
from stackviz.learners.resolved import ResolvedLearner
from stackviz.model import Live, Step
from stackviz.model.converting import as_data
from stackviz.model.stack import FrozenLearner, Layer


def freeze_learner(model: Model, learner: ResolvedLearner) -> FrozenLearner:
    """A trained learner as data. A user's own estimator stays as it is, unless it is one of scikit-learn's trees."""
    first, *rest = model.predictor.steps
    head: Sequence[Step] = as_data(first, learner.from_catalogue) if isinstance(first, Live) else (first,)
    preparer = model.preparer
    if preparer and preparer.style == "named" and not isinstance(head[0], Live):
        preparer = preparer.model_copy(update={"style": "plain"})
    steps: Any = (*head, *rest)
    return FrozenLearner(columns=model.columns, preparer=preparer, steps=steps)


def freeze_meta(trained: TrainedMeta, meta: MetaLearner) -> Any:
    """What training `meta` gave, as data: a `Combiner`, a `FrozenLearner` or a `Layer`."""
    if isinstance(trained, TrainedCombiner):
        return trained.combiner.frozen
    if isinstance(trained, TrainedLearnerMeta) and isinstance(meta, LearnerMeta):
        return freeze_learner(trained.model, meta.learner)
    assert isinstance(trained, TrainedStackMeta)
    assert isinstance(meta, StackMeta)
    learners = {
        learner.name: tuple(freeze_meta(model, learner) for model in trained.layer[learner.name])
        for learner in meta.layer
    }
    return Layer(learners=learners, features=trained.features, meta=freeze_meta(trained.meta, meta.meta))
