"""Both steps of loading in one call."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stackviz.data.dataset import Dataset
from stackviz.data.meaning.interpreting import interpret
from stackviz.data.names import unique_names
from stackviz.data.options import Decimal, Options, Role
from stackviz.data.reading.raw import RawTable
from stackviz.data.reading.sources import Source, read
from stackviz.errors import DataError
from stackviz.task import Label, TaskName


def load(
    source: Source,
    target: str | ArrayLike | None = None,
    *,
    task: TaskName | None = None,
    ranges: int | Iterable[float] | None = None,
    test: Source | tuple[Source, ArrayLike] | None = None,
    weight: str | None = None,
    group: str | Literal[False] | None = None,
    time: str | Literal[False] | None = None,
    ignore: str | Iterable[str] | None = None,
    positive: Label | None = None,
    no_label: str | Iterable[str] | None = None,
    roles: Mapping[str, Role] | None = None,
    gaps: Mapping[str, str | float | Iterable[str | float]] | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    quote: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | None = None,
    decimal: Decimal | None = None,
    dayfirst: bool | None = None,
    knobs: Mapping[str, float] | None = None,
    **unknown: Any,
) -> Dataset:
    """Load a table to study. Whatever is not given is guessed, and `Dataset.notes` says what was done.

    Args:
        source: A path, a table or array, the name of a built-in dataset, or an `Upload`.
        target: The column to predict, or its values: one for each row, as in `load(X, y)`.
        task: "classification" or "regression".
        ranges: Cut a number target into classes: so many ranges of about equal rows, or at these edges.
        test: A second table, or a pair `(X, y)`, as the test rows. Without a target it is kept as rows to predict.
        weight: A column of row weights, for training and scoring.
        group: A column whose equal values must stay on one side of every split, or False for none.
        time: A column of dates or numbers that puts the rows in time order, or False for none.
        ignore: Columns that learners must not see.
        positive: The class of interest.
        no_label: The spellings in the target, besides a blank, that mean "no label".
        roles: A role for any column, such as `{"postcode": "category"}`.
        gaps: For any column, what else marks a missing value, such as `{"age": [-999, "refused"]}`.
        encoding: Of a text file, such as "cp1252".
        separator: One character, or "comma", "semicolon", "tab", "pipe" or "space" (runs of spaces).
        quote: The character around cells that hold the separator, or "" for none.
        header: Whether the first row names the columns.
        skip_rows: How many rows lie above the table.
        sheet: The name of a workbook's sheet.
        decimal: The decimal mark, "." or ",".
        dayfirst: Whether 01/02/2024 is the 1st of February.
        knobs: Settings of a generated dataset, such as `{"rows": 5000}`.

    Raises:
        DataError: If the table cannot be used as it is.
        SettingError: If an argument is wrong.

    >>> load("diabetes")
    <Dataset 'diabetes': 442 rows, 10 features, regression on 'progression'>
    """
    arguments = locals()
    fields = {name: arguments[name] for name in Options.model_fields} | unknown
    has_values = pd.api.types.is_list_like(target) or np.ndim(target) > 0  # type: ignore[arg-type]
    options = Options.given(fields | {"target": None} if has_values else fields)
    raw = read(source, options)
    if has_values:
        raw = _with_target(raw, target)
        options = options.model_copy(update={"target": raw.target})
    if isinstance(test, tuple) and len(test) == 2 and np.ndim(test[1]) > 0 and raw.target:
        return interpret(raw, options, test=_with_target(read(test[0]), test[1], raw.target))
    return interpret(raw, options, test=test)


def _with_target(raw: RawTable, y: Any, name: str | None = None) -> RawTable:
    """The table with these values, matched by position, as its target column."""
    if np.ndim(y) == 2 and np.shape(y)[1] == 1:
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else np.asarray(y)[:, 0]
    if np.shape(y) != (len(raw.frame),):
        raise DataError(f"The target needs one value for each of the {len(raw.frame):,} rows; got shape {np.shape(y)}.")
    values = y if isinstance(y, pd.Series) else pd.Series(y, raw.frame.index)
    index = raw.frame.index
    if isinstance(y, pd.Series) and raw.reading.header and not index.equals(y.index) and index.isin(y.index).all():
        raise DataError("The table and the target have the same index in different orders. Put them in one order.")
    values = values.set_axis(index)
    name = name or (values.name if isinstance(values.name, str) and values.name else "target")
    if name in raw.frame and not raw.frame[name].equals(values):
        name = unique_names([*raw.frame.columns, name])[0][-1]
    return replace(
        raw, frame=pd.concat([raw.frame.drop(columns=name, errors="ignore"), values.rename(name)], axis=1), target=name
    )
