"""The one step that is not data: a trained estimator itself. In a file, only users' own estimators take this form."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

from stackviz.arrays import Floats, one_hot
from stackviz.model.parts import MAX_OUTPUTS, Step

# Where scikit-learn's estimators keep training rows.
_ROW_ATTRIBUTES = ("_fit_X", "support_vectors_", "X_fit_", "X_train_", "X_", "component_indices_")


def _loaded(value: Any, info: ValidationInfo) -> Any:
    return info.context.estimator(value) if isinstance(value, str) and info.context is not None else value


def _stored(value: Any, info: SerializationInfo) -> Any:
    return value if info.context is None else info.context.add_estimator(value)


Estimator = Annotated[Any, PlainValidator(_loaded), PlainSerializer(_stored)]


class Live(Step):
    """Asks an estimator for its `output`.

    "probabilities" come from `predict_proba`, "scores" from `decision_function`, and "values" from `predict`.
    "classes" are the codes from `predict`, one-hot over `n_classes`.
    """

    kind: Literal["estimator"] = "estimator"
    estimator: Estimator
    output: Literal["probabilities", "scores", "classes", "values"]
    n_classes: int = Field(default=0, le=MAX_OUTPUTS)

    def apply(self, X: Any) -> Floats:
        """The output as a matrix, with at least one column."""
        if self.output == "probabilities":
            answers = self.estimator.predict_proba(X)
        elif self.output == "scores":
            answers = self.estimator.decision_function(X)
        elif self.output == "classes":
            answers = one_hot(self.estimator.predict(X), self.n_classes)
        else:
            answers = self.estimator.predict(X)
        answers = np.asarray(answers, dtype=float)
        return answers[:, None] if answers.ndim == 1 else answers

    def width(self, n_inputs: int | None) -> int | None:
        """Known only for "classes"."""
        return self.n_classes if self.output == "classes" else None

    @property
    def keeps_rows(self) -> bool:
        """Whether any part of it has an attribute in which scikit-learn keeps training rows."""
        attributes = (getattr(part, "__dict__", {}) for part in objects_within(self.estimator))
        return any(name in own for own in attributes for name in _ROW_ATTRIBUTES)


def objects_within(root: Any) -> Iterator[Any]:
    """An object, and all that can be reached from it through attributes and containers, once each."""
    seen = set()
    waiting = [root]
    while waiting:
        found = waiting.pop()
        if id(found) in seen or isinstance(found, type):
            continue
        seen.add(id(found))
        yield found
        if isinstance(found, dict):
            waiting.extend(found.values())
        elif isinstance(found, list | tuple | set):
            waiting.extend(found)
        elif isinstance(found, np.ndarray) and found.dtype == object:
            waiting.extend(found.flat)
        waiting.extend(getattr(found, "__dict__", {}).values())
