"""Sources whose columns have types of their own: tables in memory, Parquet, Stata and SPSS."""

import io
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stackviz.data import limits
from stackviz.data.names import placeholder, unique_names
from stackviz.data.options import Kind
from stackviz.data.reading.raw import Expected, RawTable, Reading
from stackviz.errors import DataError


def read_object(source: Any) -> RawTable:
    """A table in memory. Only an array or a list of plain rows has no column names."""
    if (frame := _named_frame(source)) is not None:
        return _from_frame("DataFrame", frame, Reading(format="frame"))
    array = np.asarray(source, dtype=None if isinstance(source, np.ndarray) else object)
    if array.ndim != 2:
        raise DataError(
            "A table is a path, a built-in name, a DataFrame, a list of records or a 2-D array with a row for "
            f"each case; received {type(source).__name__} with {array.ndim} dimensions."
        )
    frame = pd.DataFrame(array, columns=[placeholder(at) for at in range(array.shape[1])]).infer_objects()
    return _from_frame("array", frame, Reading(format="frame", header=False))


def read_parquet(name: str, content: bytes) -> RawTable:
    """A Parquet file, with its types."""
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns)
        _check_parquet_size(name, content, about)
        frame = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{name!r} is damaged or cut short: it cannot be read as Parquet ({error}).") from None
    # A named index is a column that pandas set aside; the rows of any file go by their numbers.
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    return _from_frame(name, frame, Reading(format="parquet"))


def read_labelled(name: str, content: bytes, format_: Literal["stata", "spss"], expected: Expected) -> RawTable:
    """A Stata or SPSS file. A column whose every code has a value label becomes a category of those labels."""
    import pyreadstat

    reader: Any = pyreadstat.read_dta if format_ == "stata" else pyreadstat.read_sav
    try:
        _, about = reader(io.BytesIO(content), metadataonly=True)
        rows = about.number_rows or 0
        limits.check_shape(rows, about.number_columns)
        limits.check_bytes(rows * sum(about.variable_storage_width.values()), name, "unpacks to")
        frame, about = reader(io.BytesIO(content), dates_as_pandas_datetime=True, row_limit=limits.MAX_ROWS + 1)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        title = "Stata" if format_ == "stata" else "SPSS"
        raise DataError(f"{name!r} is damaged or cut short: it cannot be read as {title} ({error}).") from None

    labels = about.variable_value_labels
    if expected.reading and expected.reading.format in ("stata", "spss"):
        labelled = [column for column in labels if column in expected.reading.labelled]
    else:
        labelled = [column for column in labels if frame[column].dropna().isin(list(labels[column])).all()]
    for column in labelled:
        spelled = {code: labels[column].get(code, str(code)) for code in frame[column].dropna().unique()}
        frame[column] = frame[column].map(spelled).astype("category")
    kinds: dict[str, Kind] = dict.fromkeys(labelled, "category")
    return replace(_from_frame(name, frame, Reading(format=format_, labelled=tuple(labelled))), kinds=kinds)


def _named_frame(source: Any) -> pd.DataFrame | None:
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, np.ndarray):
        return pd.DataFrame(source) if source.dtype.names else None
    if isinstance(source, list | tuple):
        are_records = all(isinstance(row, Mapping | pd.Series) or hasattr(row, "_fields") for row in source)
        return pd.DataFrame(list(source)) if source and are_records else None
    if isinstance(source, Mapping):
        is_one_record = not any(map(pd.api.types.is_list_like, source.values()))
        try:
            return pd.DataFrame([source] if is_one_record else dict(source))
        except ValueError as error:
            raise DataError(f"A dict of columns needs one list for each, all of one length ({error}).") from None

    import narwhals

    table = narwhals.from_native(pa.table(source) if isinstance(source, pa.RecordBatch) else source, pass_through=True)
    if isinstance(table, narwhals.LazyFrame):
        table = table.collect()
    return table.to_pandas() if isinstance(table, narwhals.DataFrame) else None


def _from_frame(name: str, frame: pd.DataFrame, reading: Reading) -> RawTable:
    limits.check_shape(*frame.shape)
    written = [
        " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        for label in frame.columns.tolist()
    ]
    names, notes = unique_names(written)
    return RawTable(name, frame.set_axis(names, axis="columns"), reading, tuple(notes))


def _check_parquet_size(name: str, content: bytes, about: Any) -> None:
    """Parquet stores a repeated text once, so measure it before every row gets its own copy."""
    from pyarrow import parquet

    groups = [about.row_group(at) for at in range(about.num_row_groups)]
    limits.check_bytes(sum(group.total_byte_size for group in groups), name, "unpacks to")
    chunks = [group.column(at) for group in groups for at in range(about.num_columns)]
    doubtful = {
        chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page
    }
    if not doubtful:
        return
    file = parquet.ParquetFile(io.BytesIO(content), metadata=about, read_dictionary=doubtful)
    most = 0.0
    for at in range(len(groups)):  # a group's first row brings its whole dictionary along
        for first in islice(file.iter_batches(1, [at], doubtful), 1):
            most += groups[at].num_rows * sum(map(_longest_text, first.columns))
    if most > limits.MAX_BYTES:
        size = 0
        for batch in file.iter_batches(columns=doubtful):
            size += sum(map(_expanded_size, batch.columns))
            limits.check_bytes(size, name, "unpacks to")


def _longest_text(array: pa.Array) -> float:
    """Infinite where the array does not tell."""
    if not pa.types.is_dictionary(array.type):
        return np.inf
    return pc.max(pc.binary_length(array.dictionary)).as_py() or np.inf


def _expanded_size(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_expanded_size, array.flatten()))
    return _expanded_size(array.values) if pa.types.is_nested(array.type) else 0
