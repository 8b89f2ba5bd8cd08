"""A table that is ready to study."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stackviz.arrays import Bools, Floats, Ints
from stackviz.data.notes import Note, NoteKind, of_kind
from stackviz.data.options import Options
from stackviz.data.parsing.dates import UNIT
from stackviz.data.schema import Schema
from stackviz.task import Label, Task


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The usable rows with every column typed by its role. `load` makes one.

    Attributes:
        name: Of the file or the built-in dataset.
        frame: Every column, ignored ones too, on the source's index.
        schema: What each column means and how it was read.
        notes: What was guessed and what was left out.
        options: What the user said.
        n_test_rows: How many rows, at the end of `frame`, came from a separate test table.
        unlabelled: The rows of a test table that has no target, as given: rows to predict.

    >>> from stackviz.data import load
    >>> data = load("iris")
    >>> data.features.shape, data.classes[data.y[0]]
    ((150, 4), 'setosa')
    """

    name: str
    frame: pd.DataFrame
    schema: Schema
    notes: tuple[str, ...] = ()
    options: Options = field(default_factory=Options)
    n_test_rows: int = 0
    unlabelled: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.frame)

    def __repr__(self) -> str:
        size = f"{len(self):,} rows, {len(self.schema.features):,} features"
        aim = f"{len(self.classes)} classes of" if self.classes else "regression on"
        return f"<Dataset {self.name!r}: {size}, {aim} {self.target!r}>"

    @property
    def target(self) -> str:
        """The name of the column to predict."""
        return self.schema.target

    @property
    def task(self) -> Task:
        """Classification or regression; `str()` of it is that word."""
        return self.schema.task

    @property
    def classes(self) -> tuple[Label, ...]:
        """The labels, in the order of their codes. A regression has none."""
        return self.schema.classes

    @property
    def positive(self) -> int:
        """The code of the class of interest."""
        return self.schema.positive

    @property
    def alarms(self) -> list[Note]:
        """The notes that put every score in doubt."""
        return self.notes_of("leak")

    @property
    def corrections(self) -> list[str]:
        """What the user chose in place of a guess, a sentence for each."""
        return self.options.in_words()

    def notes_of(self, *kinds: NoteKind) -> list[Note]:
        """The notes of these kinds, which `Note` lists."""
        return of_kind(self.notes, *kinds)

    @cached_property
    def features(self) -> pd.DataFrame:
        """The columns that learners see, in table order."""
        features = self.frame[[column.name for column in self.schema.features]]
        # Parquet may reorder categories or change a unit of time, and the schema knows better.
        for position, column in enumerate(self.schema.features):
            if column.role == "category":
                values = features[column.name].astype("category")
                features.isetitem(position, values.cat.set_categories(pd.Index(column.categories, dtype="str")))
            elif column.role != "number":
                features.isetitem(position, features[column.name].astype(UNIT if column.role == "date" else "str"))
        return features

    @cached_property
    def y(self) -> NDArray[Any]:
        """Each row's place among the classes or, in a regression, its number. Shape (n_rows,)."""
        if self.task == "regression":
            return _frozen(self.frame[self.target].to_numpy(), np.float64)
        codes, labels = pd.factorize(self.frame[self.target], use_na_sentinel=False)
        return _frozen(pd.Index(self.classes).get_indexer(labels)[codes])

    @cached_property
    def groups(self) -> Ints | None:
        """Codes in order of appearance. A row with no group is a group of its own."""
        if self.schema.group is None:
            return None
        codes, known = pd.factorize(self.frame[self.schema.group])
        codes[codes < 0] = len(known) + np.arange((codes < 0).sum())
        return _frozen(codes)

    @cached_property
    def times(self) -> Ints | None:
        """Ranks from 0, equal for rows of the same moment. Rows with no time come first, but test rows last."""
        if self.schema.time is None:
            return None
        ranks = pd.factorize(self.frame[self.schema.time], sort=True)[0]
        if self.is_test is not None:
            ranks[self.is_test & (ranks < 0)] = ranks.max() + 1
        return _frozen(np.maximum(ranks, 0))

    @cached_property
    def weights(self) -> Floats | None:
        """Each row's weight, above 0, if there is a weight column."""
        if self.schema.weight is None:
            return None
        return _frozen(self.frame[self.schema.weight].to_numpy(), np.float64)

    @cached_property
    def is_test(self) -> Bools | None:
        """Marks the rows of a separate test table, if there is one."""
        if not self.n_test_rows:
            return None
        return _frozen(np.arange(len(self)) >= len(self) - self.n_test_rows, np.bool_)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that can change an answer. The name, index and ignored columns are not in it."""
        columns = self.schema.features
        described = [(column.name, column.role, column.categories) for column in columns]
        shape = [len(self), self.groups is None, self.times is None]
        digest = hashlib.sha256(json.dumps([described, self.classes, shape]).encode())
        for codes in (self.y, self.groups, self.times, self.weights, self.is_test):
            digest.update(b"" if codes is None else codes.tobytes())
        numbers = self.features[[column.name for column in columns if column.role == "number"]]
        for values in numbers.to_numpy(dtype=np.float64).T:
            digest.update(np.where(np.isnan(values), np.nan, values).tobytes())  # NaN has many bit patterns
        for column in columns:
            if column.role != "number":
                digest.update(_bytes(self.features[column.name]))
        return digest.hexdigest()


def _bytes(values: pd.Series) -> bytes:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return bytes(values.cat.codes.to_numpy(dtype=np.int64).tobytes())
    if values.dtype.kind == "M":
        return bytes(values.to_numpy().tobytes())
    return json.dumps(values.to_numpy(dtype=object, na_value=None).tolist()).encode()


def _frozen(values: NDArray[Any], dtype: type = np.int64) -> NDArray[Any]:
    values = values.astype(dtype)
    values.flags.writeable = False
    return values
