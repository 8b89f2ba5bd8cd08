"""What a table's columns mean, and all that is needed to read new rows the same way."""

from functools import cached_property

from pydantic import BaseModel, ConfigDict

from stackviz.data.options import FEATURE_ROLES, Decimal, Kind, Label, Role
from stackviz.task import Classification, Regression, Task, TaskName


class Column(BaseModel):
    """One column: its role, the reason for it, and how its cells were read."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    role: Role
    reason: str = ""
    missing: int = 0
    kind: Kind = "number"
    """The type of its values in `Dataset.frame`. For a feature it equals the role."""
    decimal: Decimal = "."
    dayfirst: bool | None = None
    ambiguous: bool = False
    """Whether day and month could be either way round, so that the user should be asked."""
    categories: tuple[str, ...] = ()
    usual: tuple[float, float] | None = None
    """The 1st and 99th percentiles of a number feature."""


class Schema(BaseModel):
    """The columns in table order, and the classes in `numpy.unique` order."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: tuple[Column, ...]
    target: str
    task_name: TaskName = "classification"
    classes: tuple[Label, ...]
    positive: int
    group: str | None = None
    time: str | None = None
    header: bool = True
    """Whether the table named its columns. If not, new rows may match by position."""

    @cached_property
    def task(self) -> Task:
        """What is predicted. A regression has no classes."""
        return Regression() if self.task_name == "regression" else Classification(self.classes, self.positive)

    @cached_property
    def features(self) -> tuple[Column, ...]:
        """The columns that learners see."""
        return tuple(column for column in self.columns if column.role in FEATURE_ROLES)

    def column(self, name: str) -> Column:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}
