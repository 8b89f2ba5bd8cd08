"""A table as a CSV, Excel or Parquet file that a spreadsheet can open without running any of it."""

import codecs
import datetime as dt
import io
import math
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from stackviz.data.names import unique_names
from stackviz.data.notes import count
from stackviz.data.reading.guards import guard
from stackviz.errors import SettingError

TableFormat = Literal["csv", "xlsx", "parquet"]

TITLES: dict[TableFormat, str] = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}
MIME_TYPES: dict[TableFormat, str] = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}

EXCEL_ROWS = 1_048_575  # below the header
_EXCEL_COLUMNS = 16_384
_EXCEL_CHARACTERS = 32_767
_EXCEL_WHOLE_NUMBERS = 10**15  # Excel keeps 15 digits
_EXCEL_FIRST_YEAR = 1901  # its calendar is wrong in 1900, and has nothing earlier


@dataclass(frozen=True)
class TableFile:
    """A file's bytes, and how many of its cells got an apostrophe so as not to run as formulas."""

    content: bytes = field(repr=False)
    n_guarded: int = 0
    n_unguarded: int = 0  # cells that needed one, in a file that had to be exact

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should know of this file."""
        if self.n_unguarded:
            return (
                f"The CSV is written exactly, so a spreadsheet could run {count(self.n_unguarded, 'cell')} as a "
                "formula. To look at it there, write Excel.",
            )
        if not self.n_guarded:
            return ()
        return (
            f"The CSV has an apostrophe in {count(self.n_guarded, 'cell')} that a spreadsheet would run as a "
            "formula. stackviz reads it back without; Excel and Parquet files need none.",
        )


def table_format(name: str) -> TableFormat:
    """The format that a name ("excel") or a file's suffix ("out.xlsx") asks for. Any other suffix means CSV."""
    word = (PurePath(name).suffix or name).lower().lstrip(".")
    if word in ("xls", "xlsm", "xlsb", "ods", "json", "feather", "dta", "sav"):
        raise SettingError(f"stackviz does not write .{word} files. Choose .csv, .xlsx or .parquet.")
    if word in ("xlsx", "excel"):
        return "xlsx"
    return "parquet" if word in ("parquet", "pq") else "csv"


def table_file(frame: pd.DataFrame, name: str = "csv", *, index: bool = False, exact: bool = False) -> TableFile:
    """The table as a file that stackviz reads back to the same values.

    Args:
        frame: The table. It is not changed.
        name: "csv", "excel" or "parquet", or the name of a file, whose suffix decides.
        index: Whether the index comes first, as columns.
        exact: Whether a CSV is for a program, such as a competition's scorer: no apostrophes, no byte-order mark.

    Raises:
        SettingError: If the format is not written, or the table is too large for Excel.

    >>> file = table_file(pd.DataFrame({"user": ["@alice"], "change": [-2]}), "out.csv")
    >>> file.content, file.n_guarded
    (b"user,change\\n'@alice,-2\\n", 1)
    """
    names = [" ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label) for label in frame.columns]
    if index:
        names = ["" if level is None else str(level) for level in frame.index.names] + names
        frame = frame.set_axis(range(frame.shape[1]), axis="columns").reset_index(allow_duplicates=True)
    frame = frame.set_axis(names, axis="columns").reset_index(drop=True)
    writers = {"csv": _exact_csv if exact else _csv, "xlsx": _excel, "parquet": _parquet}
    return writers[table_format(name)](frame)


def _csv(frame: pd.DataFrame) -> TableFile:
    safe = frame.set_axis([guard(name) for name in frame.columns], axis="columns")
    n_guarded = int((safe.columns != frame.columns).sum())
    for at, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "fiubcMm":
            cells = frame.iloc[:, at].tolist()
            guarded = [guard(cell) if isinstance(cell, str) else cell for cell in cells]
            n_guarded += sum(isinstance(old, str) and old != new for old, new in zip(cells, guarded, strict=True))
            safe.isetitem(at, pd.Series(guarded, dtype=object))
    text = _csv_text(safe)
    mark = b"" if text.isascii() else codecs.BOM_UTF8  # without it, Excel on Windows garbles accents
    return TableFile(mark + text.encode(errors="backslashreplace"), n_guarded)


def _exact_csv(frame: pd.DataFrame) -> TableFile:
    cells = (*frame.columns, *frame.select_dtypes(exclude="number").to_numpy().flat)
    n_unguarded = sum(isinstance(cell, str) and guard(cell) != cell for cell in cells)
    return TableFile(_csv_text(frame).encode(errors="backslashreplace"), n_unguarded=n_unguarded)


def _csv_text(frame: pd.DataFrame) -> str:
    # By default pandas would take a wide table 20 rows at a time.
    text: str = frame.to_csv(index=False, chunksize=2000, lineterminator="\n")
    if "\r" in text:  # the writer quotes a carriage return only if lines end in one, and a bare one starts a row
        text = frame.to_csv(index=False, chunksize=2000, lineterminator="\r\n")
    return text


def _parquet(frame: pd.DataFrame) -> TableFile:
    from pyarrow import parquet

    columns = []
    for _, column in frame.items():
        if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype != "str":
            column = column.astype(object)  # Parquet has categories of text only
        try:
            columns.append(pa.array(column))
        except (pa.ArrowException, OverflowError):  # values of several types
            columns.append(pa.array(column.astype(object).astype("str")))
    names, _ = unique_names(frame.columns.tolist())
    file = io.BytesIO()
    parquet.write_table(pa.table(columns, names=names), file)
    return TableFile(file.getvalue())


def _excel(frame: pd.DataFrame) -> TableFile:
    import xlsxwriter

    if len(frame) > EXCEL_ROWS or frame.shape[1] > _EXCEL_COLUMNS:
        raise SettingError(
            f"An Excel sheet holds up to {EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} columns. Choose CSV or Parquet."
        )
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for at, (name, column) in enumerate(frame.items()):
            sheet.set_column(at, at, 19 if column.dtype.kind == "M" else min(max(len(name) + 2, 11), 40))
            _write_text(sheet, 0, at, name)
            for row, value in column.dropna().astype(object).items():
                if isinstance(value, bool):
                    sheet.write_boolean(row + 1, at, value)
                elif _is_excel_number(value):
                    sheet.write_number(row + 1, at, _AllDigits(value))
                elif _is_excel_date(value):
                    has_clock = isinstance(value, dt.datetime) and value.time() != dt.time()
                    sheet.write_datetime(row + 1, at, value, moment if has_clock else day)
                else:
                    _write_text(sheet, row + 1, at, str(value))
    return TableFile(file.getvalue())


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > _EXCEL_CHARACTERS:
        raise SettingError(f"An Excel cell holds up to {_EXCEL_CHARACTERS:,} characters. Choose CSV or Parquet.")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)


def _is_excel_number(value: object) -> bool:
    if isinstance(value, int):
        return abs(value) < _EXCEL_WHOLE_NUMBERS
    return isinstance(value, float) and math.isfinite(value)


def _is_excel_date(value: object) -> bool:
    if isinstance(value, dt.datetime) and (value.tzinfo or value.microsecond):
        return False
    return isinstance(value, dt.date) and value.year >= _EXCEL_FIRST_YEAR


class _AllDigits(float):
    """A number that XlsxWriter writes in full. It asks for 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).removesuffix(".0")
