"""What a table's columns mean, and all that is needed to read new rows the same way."""

from functools import cached_property

from pydantic import BaseModel, ConfigDict

from stackviz.data.options import FEATURE_ROLES, Kind, Role
from stackviz.data.parsing.notation import Notation
from stackviz.data.reading.raw import Expected, Reading
from stackviz.task import Classification, Label, Regression, Task, TaskName


class Column(Notation):
    """One column: its role, and the `Notation` by which its cells are read.

    Attributes:
        name: As in `Dataset.frame`.
        role: What it is used for.
        reason: Why it has that role.
        missing: How many training rows have no value.
        kind: The type of its values. For a feature it equals the role.
        categories: The levels of a category. A mark such as "None" is a gap unless it is among them.
        usual: The 1st and 99th percentiles of a number feature.
        gaps: What the user said marks a missing value.
    """

    name: str
    role: Role
    reason: str = ""
    missing: int = 0
    kind: Kind = "number"
    categories: tuple[str, ...] = ()
    usual: tuple[float, float] | None = None
    gaps: tuple[str, ...] = ()


class Schema(BaseModel):
    """What the training table's columns mean. A model keeps it to read new rows by.

    Attributes:
        columns: In table order.
        target: The name of the column to predict.
        task_name: "classification" or "regression".
        classes: In `numpy.unique` order. A regression has none.
        positive: The place among them of the class of interest.
        edges: Where a number was cut, if the classes are its ranges.
        no_label: What the user said marks a row with no target.
        group: The name of the group column.
        time: The name of the time column.
        weight: The name of the weight column.
        header: Whether the table named its columns.
        reading: The encoding, separator and so on of the training file. None in a model of 0.1.0.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: tuple[Column, ...]
    target: str
    task_name: TaskName = "classification"
    classes: tuple[Label, ...]
    positive: int
    edges: tuple[float, ...] = ()
    no_label: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    header: bool = True
    reading: Reading | None = None

    @cached_property
    def task(self) -> Task:
        """What is predicted. A regression has no classes."""
        return Regression() if self.task_name == "regression" else Classification(self.classes, self.positive)

    @cached_property
    def features(self) -> tuple[Column, ...]:
        """The columns that learners see."""
        return tuple(column for column in self.columns if column.role in FEATURE_ROLES)

    @cached_property
    def expected(self) -> Expected:
        """What guides `read` through a file of new rows."""
        levels = frozenset(map(str, self.classes)).union(*(column.categories for column in self.features))
        usual = {column.name: column.usual or frozenset(column.categories) for column in self.features}
        return Expected(tuple(column.name for column in self.columns), self.reading, levels, usual)

    def column(self, name: str) -> Column:
        """The column of this name."""
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}
