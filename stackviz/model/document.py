"""All that a model file holds, in format 2."""

from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from stackviz.data import Schema
from stackviz.model.background import Background
from stackviz.model.check_rows import Cell
from stackviz.model.intervals import Intervals
from stackviz.model.live import Estimator
from stackviz.model.parts import Part, require
from stackviz.model.seen_rows import SeenRows
from stackviz.model.stack import Layer

FORMAT = 2


class Header(BaseModel):
    """What every format, past or future, begins with."""

    format: int
    versions: dict[str, str]


class Document(Part):
    """A trained model, checked as a whole.

    Args:
        stack: How it was asked for, as `Stack.to_dict` gives it, so that a clone can be trained. A user's own
            estimator has, for its "key", a place in `own_estimators`. None if it only combines given columns.
        check_answers: (the stack and each learner, n_rows, n_outputs), for the `check_rows`.
    """

    format: int = FORMAT
    versions: dict[str, str]
    table: Schema
    design: dict[str, Any]
    threshold: float | None = Field(ge=0, le=1 + 1e-9)
    stack: dict[str, Any] | None
    own_estimators: tuple[Estimator, ...] = ()
    trained: Layer
    seen_rows: SeenRows | None = None
    intervals: Intervals | None = None
    background: Background | None = None
    check_rows: dict[str, list[Cell]]
    check_answers: list[list[list[float]]]

    @model_validator(mode="after")
    def _check(self) -> Self:
        task = self.table.task
        roles: dict[Any, str] = {column.name: column.role for column in self.table.features}
        require(task == "regression" or 0 <= self.table.positive < task.n_outputs, "the positive class is unknown")
        require(self.threshold is None or task.is_binary, "a threshold needs two classes")
        self.trained.check(roles, task.n_outputs)
        if self.intervals and self.intervals.preparer:
            require(self.intervals.preparer.roles.items() <= roles.items(), "the intervals read an unknown column")
        if self.background:
            self.background.check(self.table)
        return self
