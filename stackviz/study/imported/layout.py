"""Which column of a table of predictions is what."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from stackviz.arrays import Floats, Ints
from stackviz.data import Label, Options, RawTable
from stackviz.data.meaning.targets import Target, read_target
from stackviz.data.notes import listed, quoted
from stackviz.data.parsing.cells import to_cells
from stackviz.data.parsing.notation import Style
from stackviz.data.parsing.values import as_numbers
from stackviz.settings import Choices
from stackviz.task import TaskName

TEST_MARK = "is test"  # the column that joining files adds
ROUNDING = 1e-6  # by which a probability may lie outside 0 to 1

Column = str | Literal[False] | None


class Corrections(Choices):
    """What the user says of a table of predictions. None leaves a part to be recognised, and False means none.

    Attributes:
        target: The column of the truth.
        task: "classification" or "regression".
        positive: The class of interest.
        models: The columns that hold predictions. The columns without any role are features.
        fold: The column of each row's fold, where -1 or "test" marks a test row.
        test: A column that marks the test rows, with 1, "true" or "test".
        identifier: The column that names each row, and on which several files are joined.
        group: A column whose equal values mark rows that depend on each other.
        weight: A column of row weights.
    """

    target: str | None = None
    task: TaskName | None = None
    positive: Label | None = None
    models: tuple[str, ...] | None = None
    fold: Column = None
    test: Column = None
    identifier: Column = None
    group: str | None = None
    weight: str | None = None


@dataclass(frozen=True)
class Layout:
    """The role of every column. `models` gives each model's one column, or its columns in the order of `classes`."""

    target: str
    task: TaskName
    classes: tuple[Label, ...]
    models: dict[str, tuple[str, ...]]
    fold: str | None = None
    test: str | None = None
    identifier: str | None = None
    group: str | None = None
    weight: str | None = None
    features: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()  # an exported stack's own predictions, which are no further model

    @property
    def model_columns(self) -> list[str]:
        """Every column of predictions."""
        return [column for own in self.models.values() for column in own]

    def in_words(self) -> list[str]:
        """A sentence for each part."""
        holds = f"{len(self.classes)} classes" if self.classes else "numbers"
        sentences = [f"The truth is {quoted(self.target)} ({holds}).", f"The models are {listed(self.models, 12)}."]
        parts = {
            "The folds are in": self.fold,
            "Test rows are marked in": None if self.test == TEST_MARK else self.test,
            "The identifier is": self.identifier,
            "The groups are in": self.group,
            "The row weights are in": self.weight,
        }
        sentences += [f"{start} {quoted(column)}." for start, column in parts.items() if column]
        if self.features:
            sentences.append(f"The other columns count as features: {listed(self.features, 8)}.")
        if self.left_out:
            sentences.append("The predictions of the exported stack are left out.")
        return sentences


@dataclass(frozen=True, eq=False)
class JoinedTable(RawTable):
    """Several files as one table. `from_models` are the columns that are a model's only because of their file."""

    from_models: tuple[str, ...] = ()


def numbers_in(raw: RawTable, column: str, rows: Ints | None = None) -> Floats:
    """A column, or some rows of it, as numbers, with NaN for whatever is none."""
    values = raw.frame[column] if rows is None else raw.frame[column].take(rows)
    if values.dtype.kind == "f":
        return np.asarray(values.to_numpy(dtype=float, na_value=np.nan))
    return np.asarray(as_numbers(to_cells(values), _style(raw)).values, dtype=float)


def read_truth(raw: RawTable, target: str, task: TaskName | None) -> Target:
    """The column of the truth, read as `load` reads a target."""
    cells = {target: to_cells(raw.frame[target])}
    return read_target(target, cells, raw.reading.typed, None, Options(task=task), _style(raw))


def _style(raw: RawTable) -> Style:
    return Style(None, None, raw.reading.separator)
