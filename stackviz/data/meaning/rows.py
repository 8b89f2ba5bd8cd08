"""Rows that are not cases of their own: blanks, units, totals, repeated headers, and exact copies."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stackviz.data.names import is_placeholder
from stackviz.data.notes import count, quoted
from stackviz.data.parsing.cells import NOT_MEASURED, Ints, Mask, encode, is_blank, to_numpy
from stackviz.data.parsing.dates import looks_measured
from stackviz.data.parsing.numbers import looks_like_number

_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|average|mean|合计|合計|итого)\b.{0,12}")
_EDGE_ROWS, _EDGE_COLUMNS = 30, 60
_UNIT_ROWS = 2  # survey tools put both the question and its code below each name

JUDGED_ROWS = 100_000


def stray_rows(columns: Mapping[str, pa.Array]) -> tuple[Mask, list[str]]:
    """Which rows of a file are no data, and a note for each kind."""
    arrays = list(columns.values())
    rows = len(arrays[0])
    stray, notes = np.zeros(rows, dtype=bool), []

    def leave_out(places: Sequence[int] | Ints, what: str) -> None:
        if len(places):
            stray[places] = True
            notes.append(f"Left out {count(len(places), 'row')} {what}.")

    leave_out(_blank_rows(arrays), "with nothing in any column")
    leave_out(_repeated_headers(columns), "repeating the header")
    edge = arrays if len(arrays) <= _EDGE_COLUMNS else arrays[: _EDGE_COLUMNS - 1] + arrays[-1:]
    top, bottom = _rows(edge, 0), _rows(edge, max(0, rows - _EDGE_ROWS))
    units = list(takewhile(lambda at: _is_units(top[at], top[_UNIT_ROWS:]), range(min(rows, _UNIT_ROWS))))
    example = quoted(" ".join(filter(None, top[0])))
    leave_out([at for at in units if not stray[at]], f"of units, questions or rules below the header ({example})")
    if footer := _footer_length(bottom, arrays[0]):
        first = next(text for row in bottom[-footer:] for text in row if text)
        places = [at for at in range(rows - footer, rows) if not stray[at]]
        leave_out(places, f"of totals or remarks below the table ({quoted(first)})")
    return stray, notes


def distinct_rows(columns: Sequence[pa.Array]) -> Ints:
    """The first of each set of identical rows, up to `JUDGED_ROWS`. A few columns usually tell them apart."""
    rows = min(len(columns[0]), JUDGED_ROWS)
    tied, sets = np.arange(rows), np.zeros(rows, dtype=np.int64)
    for cells in columns:
        values, codes = encode(cells[:rows].take(tied))
        sets = pd.factorize(sets * len(values) + codes)[0] if sets.any() else codes
        shared = np.bincount(sets)[sets] > 1
        tied, sets = tied[shared], sets[shared]
        if not len(tied):
            break
    return np.delete(np.arange(rows), tied[pd.Index(sets).duplicated()])


def _blank_rows(arrays: list[pa.Array]) -> Ints:
    blank = np.flatnonzero(is_blank(arrays[0]))
    for cells in arrays[1:]:
        if not len(blank):
            break
        blank = blank[is_blank(cells.take(blank))]
    return blank


def _repeated_headers(columns: Mapping[str, pa.Array]) -> Ints:
    named = [name for name in columns if not is_placeholder(name)][:3]
    found = np.arange(0)
    for place, name in enumerate(named):
        cells = columns[name].take(found) if place else columns[name]
        same = to_numpy(pc.equal(pc.utf8_trim(cells, " \t\ufeff"), name).fill_null(False))
        found = found[same] if place else np.flatnonzero(same)
    return found


def _rows(arrays: list[pa.Array], start: int) -> list[list[str]]:
    columns = [[(text or "").strip() for text in cells.slice(start, _EDGE_ROWS).to_pylist()] for cells in arrays]
    return [list(row) for row in zip(*columns, strict=True)]


def _is_units(row: list[str], below: list[list[str]]) -> bool:
    """Whether the row has words, and nothing but words, where those below have numbers."""
    if re.fullmatch(r"[-=:+]{3,}", "".join(row)) and all(len(text) != 1 for text in row):
        return True  # the line under the header of a Markdown or SQL table
    above_numbers = []
    for first, *rest in zip(row, *below, strict=True):
        filled = [text for text in rest if text not in NOT_MEASURED]
        if len(filled) > 2 and all(map(looks_measured, filled)):
            above_numbers.append(first)
        elif first and first in filled:
            return False
    words = [text for text in above_numbers if text not in NOT_MEASURED]
    return bool(words) and not any(re.match(r"[-+.$€£<>~ ]*\d", text) for text in words)


def _footer_length(bottom: list[list[str]], first_column: pa.Array) -> int:
    usual = np.median([sum(map(bool, row)) for row in bottom])
    length = 0
    for place, row in enumerate(reversed(bottom), start=1):
        filled = [text for text in row if text]
        if not filled:
            continue
        remark = len(filled) == 1 and usual > 2 and bool(row[0]) and not looks_like_number(row[0])
        total = _TOTAL.fullmatch(filled[0]) and all(map(looks_like_number, filled[1:]))
        if not (remark or total) or filled[0] in first_column[:-place][-JUDGED_ROWS:].unique().to_pylist():
            break  # a word that the column holds further up is an ordinary value, however it reads
        length = place
    return length
