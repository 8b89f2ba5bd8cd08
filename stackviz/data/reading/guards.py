"""The apostrophe that keeps a spreadsheet from running a CSV cell as a formula: putting it on, and taking it off."""

import re

import pyarrow as pa
import pyarrow.compute as pc

_SIGN = "[-=+@\uff0d\uff1d\uff0b\uff20]"
# A cell starts at the start of its text and, where spreadsheets split at semicolons or tabs, after one of those.
_FORMULA = rf"^(?=[\t\r\n]|\s*{_SIGN})|(?<=[;\t])(?=\s*(?:=|[-+@].*[(|]))"
_GUARD = re.compile(rf"^'(?='*[\t\r\n])|(?<![^;\t])'(?=['\s]{{0,200}}{_SIGN})")
# Text that looks guarded already is guarded again, so that taking one guard off always restores it.
_NEEDS_GUARD = re.compile(rf"{_FORMULA}|(?={_GUARD.pattern})")
# Cells read from a file are still text, however they spell their numbers. A lone sign is a common class label.
_HARMLESS = re.compile(r" *[-+](?:[$€£¥]? ?[.,]?\d[\d.,' \u00a0\u202f]*(?:[eE][-+]?\d+)? ?[%$€£¥]?)? *")

_MAY_BE_GUARDED = rf"(?:^|[;\t])'(?:{_SIGN}|['\s\pZ])"  # for Arrow, whose patterns cannot look ahead
_GUARD_IN_FILE = re.compile(rb"'(?<!\w')[^\w,]")


def guard(text: str) -> str:
    """The text with an apostrophe wherever a formula could start.

    >>> guard("@alice"), guard("-3.5")
    ("'@alice", '-3.5')
    """
    return text if _HARMLESS.fullmatch(text) else _NEEDS_GUARD.sub("'", text)


def unguard(text: str) -> str:
    """The text as it was before `guard`."""
    return _GUARD.sub("", text)


def may_have_guards(content: bytes) -> bool:
    """A quick look at a whole file, which spares most files the look at each cell."""
    return b"'" in content and _GUARD_IN_FILE.search(content) is not None


def unguard_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column with every guard taken off."""
    if not pc.any(pc.match_substring_regex(column, _MAY_BE_GUARDED)).as_py():
        return column
    return pa.chunked_array([[text and unguard(text) for text in column.to_pylist()]], column.type)
