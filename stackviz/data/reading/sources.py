"""The first step of loading: any source to a `RawTable`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import pandas as pd
from numpy.typing import NDArray

from stackviz.data import limits
from stackviz.data.builtin import BUILTINS
from stackviz.data.options import Options
from stackviz.data.reading.archives import unpack
from stackviz.data.reading.delimited import read_delimited
from stackviz.data.reading.formats import find_format
from stackviz.data.reading.raw import Expected, RawTable, Reading, Upload
from stackviz.data.reading.typed import read_labelled, read_object, read_parquet
from stackviz.data.reading.workbooks import read_workbook
from stackviz.errors import DataError, SettingError

if TYPE_CHECKING:
    from narwhals.typing import IntoFrame

Source: TypeAlias = Union[
    str, os.PathLike[str], Upload, pd.DataFrame, "IntoFrame", Mapping[str, Any], Sequence[Any], NDArray[Any]
]


def read(source: Source, options: Options | None = None, *, expected: Expected | None = None) -> RawTable:
    """Find the table in a source, without giving its columns a meaning yet.

    Args:
        source: A path, an `Upload`, a built-in name, a pandas, polars or Arrow table, a list of records,
            a dict of columns or a 2-D array.
        options: Corrections to the guesses. Only those in `READ_FIELDS` matter here.
        expected: For new rows, what the training table was like.

    >>> raw = read(Upload("pets.csv", b"Pets\\n\\nsize;kind\\n5,5;cat\\n9,1;dog\\n"))
    >>> raw.reading.separator, raw.reading.skip_rows, raw.frame["size"].tolist()
    (';', 2, ['5,5', '9,1'])
    """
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
        return _read_file(source.name, source.content, options, expected or Expected())
    return read_object(source)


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


def _read_file(name: str, content: bytes, options: Options, expected: Expected) -> RawTable:
    limits.check_bytes(len(content), name)
    content, compression = unpack(name, content)
    if compression and (unpack(name, content)[1] or content[257:262] == b"ustar"):
        raise DataError(f"{name!r} holds another archive. Unpack it and choose the table inside.")
    if not content:
        raise DataError(f"{name!r} is empty.")
    format_ = find_format(name, content)
    if format_ == "text":
        raw = read_delimited(name, content, options, expected)
    elif format_ == "excel":
        raw = read_workbook(name, content, options, expected)
    elif format_ == "parquet":
        raw = read_parquet(name, content)
    else:
        raw = read_labelled(name, content, format_, expected)
    return raw.amended(compression=compression)
