"""A column's cells as an Arrow array, and the spellings that mean "no value"."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stackviz.arrays import Bools, Ints

SPREADSHEET_ERRORS = ("#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV")
NEVER_A_VALUE = frozenset(("", "?", "nan", "NaN", "NAN", "NaT", "<NA>", r"\N", *SPREADSHEET_ERRORS))
MISSING = NEVER_A_VALUE | {"NA", "na", "N/A", "n/a", "N.A.", "n.a.", "None", "null", "NULL", "Null", "(null)"}
DASHES = frozenset(("-", "--", "---", "–", "—", "."))
GAPS = MISSING | DASHES
# These can name a category, but among numbers or dates they can only mark a gap.
NOT_MEASURED = GAPS | {"none", "NONE", "missing", "Missing", "unknown", "Unknown", "Na", "nil", ".."}

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\u200b\ufeff]")
# Anything but single spaces and the common letters and marks (Latin, Greek, Cyrillic, CJK), which need no mending.
_UNTIDY = r"[^ -~¡-\x{2ff}Ά-џ\x{2010}-\x{2027}€ぁ-ゖァ-ー一-鿿가-힣]|  "
_UNTIDY_ASCII = r"[\x00-\x1f\x7f]|  "  # far quicker to compile


def is_text(cells: pa.Array) -> bool:
    """Whether the cells are strings."""
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def is_numeric(cells: pa.Array) -> bool:
    """Whether the cells are integers or floats."""
    return bool(pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))


def is_date(cells: pa.Array) -> bool:
    """Whether the cells are dates or timestamps."""
    return bool(pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type))


def is_ascii(text: pa.Array) -> bool:
    """Whether all the text is ASCII."""
    return bool(pc.all(pc.string_is_ascii(text), min_count=0).as_py())


def to_cells(column: pd.Series) -> pa.Array:
    """Numbers, booleans and dates keep their type; anything else becomes text."""
    if isinstance(column.dtype, pd.CategoricalDtype | pd.SparseDtype):
        column = column.astype(object)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    try:
        cells = pa.array(column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # mixed types, or objects unknown to Arrow
        return _spelled(column)
    if is_text(cells) or is_numeric(cells) or is_date(cells) or pa.types.is_boolean(cells.type):
        return cells
    return _spelled(column)


def _spelled(column: pd.Series) -> pa.Array:
    def spell(value: object) -> str:
        return value.decode(errors="replace") if isinstance(value, bytes) else str(value)

    values = [spell(value) for value in column]
    return pa.array(values, pa.large_string(), mask=column.isna().to_numpy())


def encode(cells: pa.Array) -> tuple[pa.Array, Ints]:
    """The distinct values in order of appearance, null included, and each cell's place among them."""
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy().astype(np.int64)


def tidy(cells: pa.Array) -> pa.Array:
    """Text with single spaces, no padding, nothing invisible and composed accents."""
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    if not is_text(cells):
        return cells.cast(pa.string())
    odd = matches(cells, _UNTIDY_ASCII if is_ascii(cells) else _UNTIDY)
    if odd.any():
        cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        distinct, codes = encode(cells.filter(odd))
        mended = [unicodedata.normalize("NFC", _INVISIBLE.sub("", text)) for text in distinct.to_pylist()]
        spaced = pa.array([" ".join(text.split()) for text in mended], cells.type)
        cells = pc.replace_with_mask(cells, odd, spaced.take(codes))
    return pc.ascii_trim_whitespace(cells)


def without(text: pa.Array, spellings: frozenset[str]) -> pa.Array:
    """The text with these spellings turned to null."""
    found = pc.is_in(text, pa.array(spellings, text.type))
    return pc.if_else(found, pa.scalar(None, text.type), text) if pc.any(found).as_py() else text


def with_gaps(cells: pa.Array, marks: tuple[str, ...]) -> pa.Array:
    """The cells in their own type, null where they hold one of these marks. -999.0 is the same mark as -999."""
    if not marks:
        return cells

    def spelled(some: pa.Array) -> pa.Array:
        return pc.replace_substring_regex(tidy(some), r"^(-?\d+)[.,]00?$", r"\1").cast(pa.string())

    return pc.if_else(pc.is_in(spelled(cells), spelled(pa.array(marks))), pa.scalar(None, cells.type), cells)


def measures(cells: pa.Array) -> pa.Array:
    """Tidy text, null where it would mark a gap among numbers or dates."""
    return without(tidy(cells), NOT_MEASURED)


def words(cells: pa.Array) -> pa.Array:
    """Tidy text, null where it would mark a gap in free text."""
    return without(tidy(cells), GAPS)


def matches(text: pa.Array, pattern: str) -> Bools:
    """Which cells hold this regular expression."""
    return to_numpy(pc.match_substring_regex(text, pattern).fill_null(False))


def is_blank(cells: pa.Array) -> Bools:
    """Which cells are null, empty or only spaces."""
    if not is_text(cells):
        return to_numpy(cells.is_null())
    return to_numpy(pc.or_(pc.ascii_is_space(cells), pc.equal(cells, "")).fill_null(True))


def to_numpy(cells: pa.Array) -> NDArray[Any]:
    """The cells as a NumPy array, which may be read-only."""
    return np.asarray(cells.to_numpy(zero_copy_only=False))


def parsed_as(text: pa.Array, kind: pa.DataType) -> NDArray[Any] | None:
    """The text as Arrow reads it, or None if any cell is not of this type."""
    try:
        if len(text) > 2000:
            text[:200].cast(kind)  # failing is slow, so fail on the top of the column if at all
        return to_numpy(text.cast(kind))
    except pa.ArrowInvalid:
        return None


def top(cells: pa.Array, most: int) -> pa.Array:
    """The first cells that are not null."""
    first = cells[:most]
    return cells.drop_null()[:most] if first.null_count > most / 2 else first.drop_null()


def spread(cells: pa.Array, most: int) -> pa.Array:
    """At most `most` cells, from all over the column."""
    return cells if len(cells) <= most else cells.take(np.linspace(0, len(cells) - 1, most).astype(np.int64))
