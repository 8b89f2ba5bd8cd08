"""The first step of loading: any source to a `RawTable`."""

import io
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from stackviz.data import limits
from stackviz.data.builtin import BUILTINS
from stackviz.data.names import placeholder, unique_names
from stackviz.data.notes import quoted
from stackviz.data.options import Options
from stackviz.data.parsing.cells import is_text, matches, tidy, to_cells
from stackviz.data.parsing.numbers import evident_decimal
from stackviz.data.reading.archives import ZIP, unpack
from stackviz.data.reading.delimited import read_delimited
from stackviz.data.reading.raw import Expected, RawTable, Reading, Upload
from stackviz.data.reading.workbooks import read_workbook
from stackviz.errors import DataError, SettingError

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Upload | NDArray[Any]

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_SAMPLED_CELLS = 5000


def read(source: Source, options: Options | None = None, *, expected: Expected | None = None) -> RawTable:
    """Find the table in a source. For new rows, `expected` tells what the training table was like."""
    options = options or Options()
    if isinstance(source, str) and source in BUILTINS:
        builtin = BUILTINS[source]
        knobs = builtin.settings(options.knobs)
        reading = Reading(format="builtin", knobs=knobs)
        return RawTable(source, builtin.make(**knobs), reading, target=builtin.target)
    if options.knobs:
        raise SettingError("Only generated datasets have knobs.")
    if isinstance(source, str | os.PathLike):
        source = _open(Path(source).expanduser())
    if isinstance(source, Upload):
        raw = _from_bytes(source.name, source.content, options, expected.names if expected else ())
    elif isinstance(source, pd.DataFrame):
        raw = _from_frame("DataFrame", source, Reading(format="frame"))
    else:
        raw = _from_array(source)
    return _with_decimal(raw, options)


def _open(path: Path) -> Upload:
    try:
        limits.check_bytes(path.stat().st_size, path.name)
        with path.open("rb") as file:
            return Upload(path.name, file.read() if path.is_file() else file.read(limits.MAX_BYTES + 1))
    except FileNotFoundError:
        known = ", ".join(BUILTINS)
        raise DataError(f"There is no file {str(path)!r}, nor a built-in dataset of that name ({known}).") from None
    except OSError as error:
        raise DataError(f"{str(path)!r} cannot be opened: {error.strerror}.") from None


def _from_bytes(name: str, content: bytes, options: Options, expected: Sequence[str]) -> RawTable:
    """The content decides the format, since file names often mislead."""
    limits.check_bytes(len(content), name)
    content, compression = unpack(name, content)
    if compression and (unpack(name, content)[1] or content[257:262] == b"ustar"):
        raise DataError(f"{name!r} holds another archive. Unpack it and choose the table inside.")
    if not content:
        raise DataError(f"{name!r} is empty.")
    if content.startswith((ZIP, _OLD_EXCEL)):
        raw = read_workbook(name, content, options, expected)
    elif content.startswith(b"PAR1") and b"\0" in content[:1000]:
        raw = _from_parquet(name, content)
    else:
        raw = read_delimited(name, content, options, expected)
    return replace(raw, reading=raw.reading.model_copy(update={"compression": compression}))


def _from_parquet(name: str, content: bytes) -> RawTable:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns)
        size = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        limits.check_bytes(size, name, "unpacks to")
        frame = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{name!r} is damaged or cut short: it cannot be read as Parquet ({error}).") from None
    # A named index is a column that pandas set aside; the rows of any file go by their numbers.
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    return _from_frame(name, frame, Reading(format="parquet"))


def _from_array(source: object) -> RawTable:
    array = np.asarray(source, dtype=None if isinstance(source, np.ndarray) else object)
    if array.ndim != 2:
        raise DataError(
            "A table is a path, a built-in name, a DataFrame or a 2-D array with a row for each case; "
            f"received {type(source).__name__} with {array.ndim} dimensions."
        )
    frame = pd.DataFrame(array, columns=[placeholder(at) for at in range(array.shape[1])]).infer_objects()
    return _from_frame("array", frame, Reading(format="frame", header=False))


def _from_frame(name: str, frame: pd.DataFrame, reading: Reading) -> RawTable:
    limits.check_shape(*frame.shape)
    written = [
        " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        for label in frame.columns.tolist()
    ]
    names, notes = unique_names(written)
    return RawTable(name, frame.set_axis(names, axis="columns"), reading, tuple(notes))


def _with_decimal(raw: RawTable, options: Options) -> RawTable:
    """Settle the table's decimal mark, for the columns whose own cells (1.234) could go either way."""
    sample = _text_sample(raw.frame)
    known = options.decimal
    if len(sample) and not known and raw.reading.format != "excel":  # whose numbers were spelled with points
        known = evident_decimal(sample)
    decimal, notes = known or ".", raw.notes
    if raw.reading.separator == ";" and not known:  # semicolons go with decimal commas, but not always
        if matches(sample, r"^-?\d+,\d{3}$").any():
            decimal = ","
        elif len(dotted := sample.filter(matches(sample, r"^-?\d+\.\d{3}$"))):
            example = quoted(dotted[0].as_py())
            notes += (f"The point in {example} was taken as the decimal mark. If it is not, set decimal to ','.",)
    reading = raw.reading.model_copy(update={"decimal": decimal, "decimal_known": known is not None})
    return replace(raw, reading=reading, notes=notes)


def _text_sample(frame: pd.DataFrame) -> pa.Array:
    places = [at for at, dtype in enumerate(frame.dtypes) if dtype.kind == "O"][:200]
    rows = _SAMPLED_CELLS // max(1, len(places))
    columns = [to_cells(frame.iloc[:rows, at]) for at in places]
    return tidy(pa.array([text for cells in filter(is_text, columns) for text in cells.to_pylist()], pa.string()))
