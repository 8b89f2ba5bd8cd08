"""A table as it was found, before its columns are given any meaning."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict

from stackviz.data.options import Kind, Role


@dataclass(frozen=True)
class Upload:
    """A file held in memory. Its name is only ever shown, never opened."""

    name: str
    content: bytes = field(repr=False)


class Reading(BaseModel):
    """How a table was read, with every guess filled in. What does not apply to the format is None."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal["text", "excel", "parquet", "stata", "spss", "frame", "builtin"]
    compression: str | None = None
    encoding: str | None = None
    doubtful_word: str | None = None
    """A word whose letters rest on the guess of `encoding`, to show beside the result."""
    separator: str | None = None
    quote: str | None = None
    header: bool = True
    skip_rows: int | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    labelled: tuple[str, ...] = ()
    """The columns of a Stata or SPSS file that were read as their value labels."""
    knobs: dict[str, int | float] = {}

    @property
    def typed(self) -> bool:
        """Whether the source has types of its own, so that the text "1" is not the number 1."""
        return self.format not in ("text", "excel")

    def choices(self) -> "Reading":
        """The part that a model keeps to read new rows by. It holds none of the file's content."""
        return self.model_copy(update={"doubtful_word": None, "sheets": ()})


@dataclass(frozen=True)
class Expected:
    """What a model knows of its training table. It guides the reading of new rows, where options do not.

    Attributes:
        names: The training table's columns, in order and with the target.
        reading: How the training table was read, if that is known.
        levels: Its classes and categories. A first row that holds one, and none of `names`, is data.
        usual: For each feature that is a number or a category, its usual range or its categories.
    """

    names: tuple[str, ...] = ()
    reading: Reading | None = None
    levels: frozenset[str] = frozenset()
    usual: Mapping[str, tuple[float, float] | frozenset[str]] = field(default_factory=dict, hash=False)

    def count_usual(self, names: Iterable[str], row: Iterable[str]) -> int:
        """How many cells are such as the training table held under these names."""
        usual = {_key(name): values for name, values in self.usual.items()}
        cells = zip(map(_key, names), row, strict=False)
        return sum(_is_among(cell, usual[key]) for key, cell in cells if key in usual)

    def count_names(self, row: Iterable[str]) -> int:
        """How many of `names` the row holds, whatever their case, spaces and punctuation."""
        return len(self._keys.intersection(map(_key, row))) if self.names else 0

    def fits_width(self, width: int) -> bool:
        """Whether that many columns are the training table's, with or without its target."""
        return width in (len(self.names), len(self.names) - 1)

    @cached_property
    def _keys(self) -> frozenset[str]:
        return frozenset(map(_key, self.names))


def _is_among(cell: str, usual: tuple[float, float] | frozenset[str]) -> bool:
    if isinstance(usual, frozenset):
        return cell in usual
    low, high = usual
    return bool(low <= pd.to_numeric(cell.replace(",", "."), errors="coerce") <= high)


def _key(name: str) -> str:
    if not any(map(str.isalpha, name)):
        return name.strip(" \"'")  # 1.0 is not 10
    return re.sub(r"[\W_]+", "", name).casefold()


@dataclass(frozen=True, eq=False)
class RawTable:
    """`frame` has distinct string names. The cells of a text file or a sheet are strings, as written."""

    name: str
    frame: pd.DataFrame = field(repr=False)
    reading: Reading
    notes: tuple[str, ...] = ()
    target: str | None = None
    """The target, where the source itself knows it."""
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    """What the file declares a column to hold. "text" only says that it is no number: it may be a category."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    """The columns that the file itself sets aside, as "ignored"."""

    def amended(self, *notes: str, **reading: Any) -> "RawTable":
        """A copy with further notes, and with these fields of `reading` set."""
        return replace(self, reading=self.reading.model_copy(update=reading), notes=(*self.notes, *notes))
