"""Rows that are not cases of their own: blanks, units, totals, repeated headers, and exact copies."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stackviz.arrays import Bools, Ints
from stackviz.data.names import is_placeholder
from stackviz.data.notes import count, quoted
from stackviz.data.parsing.cells import NOT_MEASURED, encode, is_blank, matches, to_numpy
from stackviz.data.parsing.dates import looks_measured
from stackviz.data.parsing.numbers import looks_like_number
from stackviz.data.parsing.spellings import match
from stackviz.data.schema import Column

_TOTAL_WORD = (
    r"(?:grand |sub-?)?(?:totals?|totaal|totale|sum|summe|gesamt(?:ergebnis|summe)?|average|mean|合计|合計|итого)"
)
_TOTAL = re.compile(rf"(?i){_TOTAL_WORD}\b.{{0,12}}")
_ONLY_TOTAL = rf"(?i)^\s*{_TOTAL_WORD}(?: ?[:(].{{0,12}}| all| général| \d+(?: rows)?)?\s*$"  # not "Total Recall"
_STARTS_A_VALUE = re.compile(r"(?i)[-+.($€£¥<>~ ]*\d|(?:true|false)$")
_EDGE_ROWS = 30
_EDGE_COLUMNS = 60
_LABEL_COLUMNS = 3  # at the left, where the word of a row of totals usually stands
_UNIT_ROWS = 2  # survey tools put both the question and its code below each name
_UNITS = "of units, questions or rules below the header"

JUDGED_ROWS = 100_000


class _Strays:
    """The rows that are no data, beginning with the blank ones and the repeated headers, and a note for each kind."""

    def __init__(self, columns: Mapping[str, pa.Array]) -> None:
        arrays = list(columns.values())
        self.edge = arrays if len(arrays) <= _EDGE_COLUMNS else arrays[: _EDGE_COLUMNS - 1] + arrays[-1:]
        self.found = np.zeros(len(arrays[0]), dtype=bool)
        self.notes: list[str] = []
        self.add(_blank_rows(arrays), "with nothing in any column")
        self.add(_repeated_headers(columns), "repeating the header")

    def add(self, places: Iterable[int], what: str) -> None:
        if new := [at for at in places if not self.found[at]]:
            self.found[new] = True
            self.notes.append(f"Left out {count(len(new), 'row')} {what}.")


def stray_rows(columns: Mapping[str, pa.Array]) -> tuple[Bools, list[str]]:
    """Which rows of a training file are no data, and a note for each kind."""
    strays = _Strays(columns)
    top = _rows(strays.edge, 0)
    units = takewhile(lambda at: _is_units(top[at], top[_UNIT_ROWS:]), range(min(len(top), _UNIT_ROWS)))
    strays.add(units, f"{_UNITS} ({quoted(' '.join(filter(None, top[0])))})")
    n_rows = len(strays.found)
    bottom = _rows(strays.edge, max(0, n_rows - _EDGE_ROWS))
    if footer := _footer_length(bottom, strays.edge[0]):
        first = next(text for row in bottom[-footer:] for text in row if text)
        strays.add(range(n_rows - footer, n_rows), f"of totals or remarks below the table ({quoted(first)})")
    return strays.found, strays.notes


def stray_new_rows(columns: Mapping[str, pa.Array], trained: Mapping[str, Column]) -> tuple[Bools, list[str]]:
    """Like `stray_rows`, for a file to predict. `trained` gives the training column behind each name that has one.

    A few rows cannot show what is usual, so the training table says which words are values.
    """
    strays = _Strays(columns)
    n_rows = len(strays.found)
    judged = list(trained)[:_EDGE_COLUMNS]
    first_rows = _rows([columns[name] for name in judged], 0, min(_UNIT_ROWS, n_rows - 1))
    top = [dict(zip(judged, row, strict=True)) for row in first_rows]
    strays.add([at for at, row in enumerate(top) if _is_new_units(row, trained)], _UNITS)
    strays.add(_new_totals(columns, trained, strays.edge), "of totals")

    remarks = []
    for at in reversed(range(n_rows) if len(columns) > 2 else ()):
        first, *rest = _rows(strays.edge, at, 1)[0]
        is_remark = " " in first and not any(rest) and not looks_measured(first)
        if is_remark and not _is_a_value(first, trained.get(next(iter(columns)))):
            remarks.append(at)
        elif not strays.found[at]:
            break
    strays.add(remarks, "of remarks below the table")
    return strays.found, strays.notes


def _new_totals(columns: Mapping[str, pa.Array], trained: Mapping[str, Column], edge: list[pa.Array]) -> set[int]:
    """The rows with a word such as Total that training did not have there, and otherwise only numbers."""
    totals = set()
    for place, (name, cells) in enumerate(list(columns.items())[: _EDGE_COLUMNS - 1]):
        column = trained.get(name)
        # Further right, the word stands in for a category. In an unknown column it may be a value, such as a tariff.
        if place >= _LABEL_COLUMNS and (column is None or column.role != "category"):
            continue
        for at in np.flatnonzero(matches(cells, _ONLY_TOTAL)).tolist():
            row = _rows(edge, at, 1)[0]
            word = row.pop(place)
            is_label = not any(row[:place]) or (column is not None and column.role == "category")
            if is_label and not _is_a_value(word, column) and all(map(looks_like_number, set(row) - NOT_MEASURED)):
                totals.add(at)
    return totals


def _is_new_units(row: Mapping[str, str], trained: Mapping[str, Column]) -> bool:
    """Whether the row has only words and marks where training had numbers or dates, and none of its categories."""
    measures = [text for name, text in row.items() if trained[name].role in ("number", "date")]
    filled = list(filter(None, measures))
    has_gaps = NOT_MEASURED.issuperset(filled) and not {"", "-"}.issuperset(row.values())  # a dash alone is "no unit"
    if len(filled) < 2 or has_gaps or any(map(_STARTS_A_VALUE.match, filled)):
        return False
    if any(map(looks_measured, filled)):
        return False
    return all(match([text], trained[name].categories) == [-1] for name, text in row.items())


def _is_a_value(text: str, column: Column | None) -> bool:
    return column is not None and (column.role == "text" or match([text], column.categories) != [-1])


def distinct_rows(columns: Sequence[pa.Array]) -> Ints:
    """The first of each set of identical rows, up to `JUDGED_ROWS`. A few columns usually tell them apart."""
    rows = min(len(columns[0]), JUDGED_ROWS)
    tied = np.arange(rows)
    sets: Ints = np.zeros(rows, dtype=np.int64)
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


def _rows(arrays: list[pa.Array], start: int, n_rows: int = _EDGE_ROWS) -> list[list[str]]:
    columns = [[(text or "").strip() for text in cells.slice(start, n_rows).to_pylist()] for cells in arrays]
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
    return bool(words) and not any(map(_STARTS_A_VALUE.match, words))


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
