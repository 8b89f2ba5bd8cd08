"""What the user may say about a table. Whatever is left unsaid is guessed."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, field_validator

from stackviz.data.notes import listed, quoted
from stackviz.settings import Choices
from stackviz.task import Label, TaskName

Role = Literal["number", "category", "date", "text", "ignored", "group", "time", "weight", "target"]
Kind = Literal["number", "category", "date", "text"]
Decimal = Literal[".", ","]

FEATURE_ROLES: tuple[Kind, ...] = ("number", "category", "date", "text")
READ_FIELDS = ("encoding", "separator", "quote", "header", "skip_rows", "sheet", "decimal", "knobs")
MAX_RANGES = 50
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}

_RangeCount = Annotated[int, Field(ge=2, le=MAX_RANGES)]
_Edges = Annotated[tuple[float, ...], Field(min_length=1)]
_SUBJECTS = {
    "target": "The target is",
    "task": "The task is",
    "ranges": "The target is cut into ranges:",
    "positive": "The positive class is",
    "no_label": "No label is marked by",
    "group": "The group column is",
    "time": "The time column is",
    "weight": "The weight column is",
    "encoding": "The encoding is",
    "separator": "The separator is",
    "quote": "The quote is",
    "header": "",
    "skip_rows": "Rows skipped above the table:",
    "sheet": "The sheet is",
    "decimal": "The decimal mark is",
    "dayfirst": "",
}
_IN_WORDS = {
    ("group", "False"): "The rows are not split by a group.",
    ("time", "False"): "The rows are not split in time order.",
    ("no_label", "()"): "Only a blank marks no label.",
    ("quote", "''"): "Quotes are plain text.",
    ("header", "True"): "The first row names the columns.",
    ("header", "False"): "The first row is data.",
    ("dayfirst", "True"): "Dates have the day first.",
    ("dayfirst", "False"): "Dates have the month first.",
}


def _spelled(value: object) -> str:
    return listed(value, len(value)) if isinstance(value, tuple) else quoted(value)


class Options(Choices):
    """Corrections to the reader's guesses. `None` means "guess"; docs/data.md describes each field."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    target: str | None = None
    task: TaskName | None = None
    ranges: _RangeCount | _Edges | None = Field(
        default=None, description=f"a count from 2 to {MAX_RANGES}, or a list of edges"
    )
    group: str | Literal[False] | None = Field(default=None, description="a column's name, or False")
    time: str | Literal[False] | None = Field(default=None, description="a column's name, or False")
    weight: str | None = None
    ignore: tuple[str, ...] = ()
    positive: Label | None = None
    no_label: tuple[str, ...] | None = None
    roles: dict[str, Role] = Field(default_factory=dict)
    gaps: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    encoding: str | None = None
    separator: str | None = None
    quote: Literal['"', "'", ""] | None = None
    header: bool | None = None
    skip_rows: int | None = Field(default=None, ge=0)
    sheet: str | None = None
    decimal: Decimal | None = None
    dayfirst: bool | None = None
    knobs: dict[str, int | float] = Field(default_factory=dict)

    @classmethod
    def given(cls, fields: Mapping[str, Any]) -> Self:
        """Options from keyword arguments, where `None` always stands for the default."""
        unset = {name for name in cls.model_fields if fields.get(name) is None}
        return cls(**{name: value for name, value in fields.items() if name not in unset})

    def in_words(self) -> list[str]:
        """A sentence for each choice that replaces a guess.

        >>> Options(target="price", ignore="city", decimal=",").in_words()
        ["The target is 'price'.", "The decimal mark is ','.", "Ignored 'city'."]
        """
        sentences = []
        for name, subject in _SUBJECTS.items():
            if (value := getattr(self, name)) is not None:
                sentences.append(_IN_WORDS.get((name, repr(value))) or f"{subject} {_spelled(value)}.")
        if self.ignore:
            sentences.append(f"Ignored {_spelled(self.ignore)}.")
        sentences += [f"In {quoted(name)}, a gap is marked by {_spelled(marks)}." for name, marks in self.gaps.items()]
        return sentences + [f"The role of {quoted(name)} is {role}." for name, role in self.roles.items()]

    @field_validator("target", "group", "time", "weight", "positive", mode="before")
    @classmethod
    def _plain_scalar(cls, value: object) -> object:
        return value.item() if isinstance(value, np.generic) else value

    @field_validator("ignore", "no_label", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return (value,) if isinstance(value, str | int) else value

    @field_validator("gaps", mode="before")
    @classmethod
    def _one_or_many_each(cls, value: object) -> object:
        if not isinstance(value, Mapping):
            return value
        return {name: (marks,) if isinstance(marks, str | int | float) else marks for name, marks in value.items()}

    @field_validator("separator")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        if value is None:
            return None
        value = "\t" if value == r"\t" else SEPARATORS.get(value, value)
        if len(value) != 1 or not value.isascii() or value in '\r\n\0"':
            raise ValueError(f"Give one ASCII character, or one of: {', '.join(SEPARATORS)}")
        return value
