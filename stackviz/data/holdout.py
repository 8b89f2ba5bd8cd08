"""A separate test table: read like any new rows, and appended to the training rows. Nothing is learned from it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stackviz.arrays import Bools
from stackviz.data.conforming import NewTable
from stackviz.data.dataset import Dataset
from stackviz.data.meaning.columns import checked_weights
from stackviz.data.meaning.diagnostics import drift_notes
from stackviz.data.notes import Note, count, quoted
from stackviz.data.options import Options
from stackviz.data.parsing.cells import to_cells
from stackviz.data.reading.raw import RawTable
from stackviz.data.reading.sources import Source
from stackviz.data.schema import Column
from stackviz.errors import DataError


def with_test_table(data: Dataset, source: Source | RawTable, options: Options | None = None) -> Dataset:
    """The dataset with this table's rows as its test rows or, if they have no target, as rows to predict.

    `options` correct how this table is read.
    """
    try:
        table = NewTable(data.schema, source, options or Options())
    except DataError as error:
        raise DataError(f"In the test table: {error}") from None
    features = table.features()
    y = table.y()
    drift = drift_notes(data, features)
    if y is None or not (is_known := y >= 0 if data.classes else ~np.isnan(y)).any():
        note = (
            f"The test table has no usable values of {quoted(data.target)}, so its {count(len(features), 'row')} "
            "can be predicted but not scored. The test rows come from the training table."
        )
        return replace(data, unlabelled=_to_predict(table), notes=(*data.notes, note, *_about_test(table), *drift))

    labels = pd.Index(data.classes).take(y) if data.classes else y
    others = [column for column in data.schema.columns if column.name not in features and column.role != "target"]
    rest = pd.DataFrame({data.target: labels} | {column.name: _values(data, table, column) for column in others})
    rows = pd.concat([features, rest], axis="columns").set_axis(table.frame.index)
    is_usable, notes = _usable(data, table, rows, is_known)
    rows = rows[is_usable]

    frame = pd.concat([data.frame, rows[data.frame.columns]], ignore_index=True)
    for column in data.schema.columns:
        if column.kind == "category" and column.role != "target":
            frame[column.name] = frame[column.name].astype("category")
    frame = frame.set_axis(_unique_index(data.frame.index, rows.index))
    notes = [f"The test rows are the {count(len(rows), 'row')} of {quoted(table.raw.name)}.", *notes]
    return replace(data, frame=frame, n_test_rows=len(rows), notes=(*data.notes, *notes, *_about_test(table), *drift))


def _values(data: Dataset, table: NewTable, column: Column) -> Any:
    """A column that is neither a feature nor the target, which the test table need not have."""
    trained = data.frame[column.name]
    if column.name not in table.places:
        if column.role == "weight":
            return np.full(len(table.frame), trained.mean())
        return trained.iloc[:0].reset_index(drop=True).reindex(range(len(table.frame))).array
    given = table.given(column.name)
    if trained.dtype.kind == given.dtype.kind == "i":
        return given.to_numpy()  # nanoseconds do not fit a float
    return table.values(column)


def _usable(data: Dataset, table: NewTable, rows: pd.DataFrame, is_known: Bools) -> tuple[Bools, list[str]]:
    """The rows that can be scored, and notes on the others."""
    notes = []
    if n_unknown := int((~is_known).sum()):
        notes.append(f"Left out {count(n_unknown, 'test row')} with no known value of {quoted(data.target)}.")
    if (weight := data.schema.weight) is None:
        return is_known, notes
    if weight not in table.places:
        notes.append(f"The test table lacks {quoted(weight)}, so its rows weigh the same.")
    is_weighted = checked_weights(weight, rows[weight].where(is_known).to_numpy()) > 0
    if n_weightless := int((is_known & ~is_weighted).sum()):
        notes.append(f"Left out {count(n_weightless, 'test row')} with no weight above 0 in {quoted(weight)}.")
    return is_weighted, notes


def _about_test(table: NewTable) -> list[Note]:
    """Its notes as plain remarks, since the controls that their kinds call for act on the training table."""
    return [Note(f"In the test table: {note}") for note in table.notes()]


def _to_predict(table: NewTable) -> pd.DataFrame:
    """The rows as given, under the training table's names, in types that Parquet can hold."""
    names = {table.frame.columns[at]: name for name, at in table.places.items()}
    frame = table.frame.rename(columns=names)
    mixed = [name for name, dtype in frame.dtypes.items() if pd.api.types.is_object_dtype(dtype)]
    return frame.assign(**{name: to_cells(frame[name]).to_pandas().array for name in mixed})


def _unique_index(training: pd.Index, test: pd.Index) -> pd.Index:
    """Both indexes, if they share no label. Else the test rows, or failing that all rows, are numbered."""
    if training.dtype == test.dtype and training.nlevels == test.nlevels and (both := training.append(test)).is_unique:
        return both
    if training.is_unique and training.dtype.kind in "iu":
        return training.append(pd.RangeIndex(len(test)) + training.max() + 1)
    return pd.RangeIndex(len(training) + len(test))
