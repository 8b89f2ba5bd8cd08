"""A model that is only a combiner, over columns that hold predictions from elsewhere."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from stackviz.data import Column, Schema
from stackviz.errors import SettingError
from stackviz.model import Combiner, Link, Scale
from stackviz.model.stack import Features, FrozenLearner, Layer
from stackviz.study.model import StackModel, check_threshold, model_class
from stackviz.task import Classification, Task


def blend_model(
    columns: Mapping[str, Sequence[str]],
    combiner: Combiner,
    task: Task,
    target: str,
    *,
    features: Features = "probabilities",
    threshold: float | None = None,
    of_first_class: Collection[str] = (),
) -> StackModel:
    """A model that reads each learner's predictions from a table, and combines them. It saves like any other.

    Args:
        columns: For each learner, in the combiner's order, the columns of its predictions: one for each class,
            or one alone for a number or for the second of two classes.
        combiner: With its weights, such as the `frozen` of a fitted one.
        task: What the predictions are of.
        target: The name of the column of the truth.
        of_first_class: The learners whose one column is the probability of the first class instead.

    >>> import pandas as pd
    >>> from stackviz.model import WeightedSum
    >>> from stackviz.task import Regression
    >>> model = blend_model({"a": ["a"], "b": ["b"]}, WeightedSum(weights=[0.75, 0.25]), Regression(), "price")
    >>> model.predict(pd.DataFrame({"b": [8.0], "a": [4.0]})).tolist()
    [5.0]
    """
    check_threshold(threshold, task)
    names = list(dict.fromkeys(name for own in columns.values() for name in own))
    classifies = isinstance(task, Classification)
    schema = Schema(
        columns=(
            *(Column(name=name, role="number") for name in names),
            Column(name=target, role="target", kind="category" if classifies else "number"),
        ),
        target=target,
        task_name=task.name,
        classes=task.classes,
        positive=task.positive if isinstance(task, Classification) else 0,
    )
    steps = (Link(name="complement"), Link(name="normalise")) if classifies else ()
    reversed_steps = (Scale(factor=-1, shift=1), *steps)
    meta: Any = combiner
    learners: dict[str, tuple[FrozenLearner, ...]] = {
        name: (FrozenLearner(columns=tuple(own), steps=reversed_steps if name in of_first_class else steps),)
        for name, own in columns.items()
    }
    try:
        trained = Layer(learners=learners, features=features, meta=meta)
        trained.check(dict.fromkeys(names, "number"), task.n_outputs)
    except ValueError as error:
        raise SettingError(f"The columns do not fit the combiner and the task: {error}.") from None
    return model_class(task)(None, threshold=threshold).restore(schema, trained)
