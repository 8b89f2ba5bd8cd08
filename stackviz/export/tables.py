"""Tables as CSV that a spreadsheet can open without running any of it."""

import re
from functools import partial
from typing import Any

import pandas as pd

# A cell starts at the start of its text and, where spreadsheets split at semicolons or tabs, after one of those.
_FORMULA = re.compile(r"^(?=[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20])|(?<=[;\t])(?=\s*(?:=|[-+@].*[(|]))")
# Cells read from a file are still text, however they spell their numbers. A lone sign is a common class label.
_HARMLESS = re.compile(r" *[-+](?:[$€£¥]? ?[.,]?\d[\d.,' \u00a0\u202f]*(?:[eE][-+]?\d+)? ?[%$€£¥]?)? *")


def to_csv(frame: pd.DataFrame, index: bool = False) -> bytes:
    """UTF-8 CSV. Text that would start a formula gets an apostrophe in front; numbers stay as they are."""
    safe = frame.set_axis(_defused_axis(frame.columns), axis="columns")
    if index:
        safe = safe.set_axis(_defused_axis(frame.index))
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "fiubcMm":
            cells = frame.iloc[:, place].to_numpy(dtype=object)
            safe.isetitem(place, pd.Series(list(map(_defused, cells)), safe.index, dtype=object))
    write = partial(safe.to_csv, index=index, chunksize=2000)  # pandas would take a wide table 20 rows at a time
    text: str = write(lineterminator="\n")
    if "\r" in text:  # the writer quotes a carriage return only if lines end in one, and a bare one starts a row
        text = write(lineterminator="\r\n")
    return text.encode(errors="backslashreplace")


def _defused(value: Any) -> Any:
    if not isinstance(value, str) or not _FORMULA.search(value) or _HARMLESS.fullmatch(value):
        return value
    return _FORMULA.sub("'", value)


def _defused_axis(axis: pd.Index) -> pd.Index:
    if axis.dtype.kind == "O":
        axis = axis.map(lambda label: tuple(map(_defused, label)) if isinstance(label, tuple) else _defused(label))
    return axis.set_names([_defused(name) for name in axis.names])
