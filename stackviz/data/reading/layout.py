"""Where a table sits in a grid of text: title rows, the header, empty margins."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np
import pandas as pd
import pyarrow as pa

from stackviz.data import limits
from stackviz.data.names import is_usual_heading, names_the_target, placeholder, unique_names
from stackviz.data.notes import count, quoted
from stackviz.data.options import Options
from stackviz.data.parsing.cells import NOT_MEASURED, is_blank, tidy
from stackviz.data.parsing.dates import looks_measured
from stackviz.data.parsing.spellings import fold
from stackviz.errors import DataError

Row = list[str]

HEAD_ROWS = 200
COMMENT = re.compile(r"(?i)(?:#+|%+|//)(?:\s|$)|sep=")
_JUDGED_COLUMNS = 30  # at each end of a wide table


@dataclass(frozen=True)
class Layout:
    """`skip_rows` come before the header, or before the data if `names` is None."""

    skip_rows: int
    names: Row | None
    width: int
    notes: tuple[str, ...]

    @property
    def first_data_row(self) -> int:
        return self.skip_rows + (self.names is not None)


def find_layout(head: list[Row], options: Options, expected: Sequence[str] = ()) -> Layout:
    """Judge the first rows of a grid. A row that holds `expected` names is surely the header."""
    first = options.skip_rows or 0
    rows = {at: [cell.strip() for cell in row] for at, row in enumerate(head) if at >= first}
    rows = {at: row for at, row in rows.items() if any(row)}
    if not rows:
        raise DataError(f"Nothing is left after skipping {count(first, 'row')}." if first else "The file is empty.")
    body = [row for row in rows.values() if not COMMENT.match(row[0])] or list(rows.values())
    body = body[len(body) // 2 :]
    width = Counter(map(len, body)).most_common(1)[0][0]
    limits.check_shape(0, width)
    rows = {at: closed_up(row, width) for at, row in rows.items()}

    start, header = _expected_header(rows, expected), options.header
    if start is not None and header is None:
        header = True
    if options.skip_rows is not None:
        start = min(rows)
    elif start is None:
        start = _table_start(rows, body, width)
    below = [row for at, row in rows.items() if at > start]
    if header is None:
        header = _is_header(_aligned(rows[start], below, width), below)

    notes = []
    if titles := [row for at, row in rows.items() if at < start]:
        title = quoted(" ".join(filter(None, titles[0])))
        notes.append(f"Skipped {count(len(titles), 'row')} above the table, starting with {title}.")
    if not header:
        if options.header is None:
            notes.append("The first row looks like data, so the columns are called column_1, column_2 and so on.")
        return Layout(start, None, max(width, len(rows[start])), tuple(notes))
    names = _aligned(rows[start], below, width)
    return Layout(start, tidy(pa.array(names)).to_pylist(), len(names), tuple(notes))


def build_frame(columns: list[pa.Array], layout: Layout) -> tuple[pd.DataFrame, list[str]]:
    """Name the columns below the header, and trim the empty margins around them."""
    written = layout.names or [""] * len(columns)
    written = written + [""] * (len(columns) - len(written))
    used = [at for at, name in enumerate(written) if name or not _is_empty(columns[at])]
    if layout.names is None and used:  # positions are all that names these columns
        used = list(range(used[-1] + 1))
        written = [placeholder(at) for at in range(len(columns))]
    columns = [columns[at] for at in used]
    names, notes = unique_names([written[at] for at in used])

    height = _height(columns)
    if not height:
        raise DataError("The file has a header but no rows of data.")
    if blank := len(columns[0]) - height:
        notes.append(f"Left out {count(blank, 'blank row')} below the table.")
    limits.check_shape(height, len(columns))
    table = pa.table(columns, names=names).slice(0, height)
    return table.to_pandas(use_threads=False), [*layout.notes, *notes]


def closed_up(row: Row, width: int) -> Row:
    """The row without the empty fields that come of typing several tabs to line columns up."""
    filled = list(filter(None, row))
    return filled if len(filled) == width and any(row[width:]) else row


def _is_header(row: Row, below: list[Row]) -> bool:
    """Whether the row is unlike those below it, column by column."""
    words, numbers, new, familiar = _compare(row, below)
    if not below:
        return not any(map(looks_measured, row))
    if words > familiar and words >= len(numbers):
        return True
    if not numbers:
        headings = set(filter(is_usual_heading, row[:_JUDGED_COLUMNS]))
        return familiar < max(1, new) or bool(headings.difference(*below))
    # Numbers can be names too: pandas writes 0, 1, 2, and spectra are headed by wavelengths.
    digits = [cell for cell in row if cell.isdigit()]
    counting = len(digits) > 2 and digits == [str(at) for at in range(len(digits))]
    if counting and len(digits) >= len(row) - 2 and not familiar and row not in below:
        return True
    named = words or new or any(map(names_the_target, (row[0], row[-1])))
    return bool(named) and not familiar and _in_order(numbers)


def _compare(row: Row, below: list[Row]) -> tuple[int, list[str], int, int]:
    """Words atop number columns; numbers atop them; and new and familiar words atop category columns."""
    words, new, familiar, numbers = 0, 0, 0, []
    below = [other for other in below if other != row]  # pasted files repeat their header
    for at, cell in enumerate(row):
        if cell in NOT_MEASURED or _JUDGED_COLUMNS <= at < len(row) - _JUDGED_COLUMNS:
            continue
        column = [other[at] for other in below if at < len(other) and other[at] not in NOT_MEASURED]
        sample = column[-20:]
        if sum(map(looks_measured, sample)) > 0.7 * len(sample):
            if looks_measured(cell):
                numbers.append(cell)
            else:
                words += 1
        elif cell in column:
            familiar += 1
        elif len(set(column)) <= len(column) / 5:
            new += 1
    return words, numbers, new, familiar


def _table_start(rows: dict[int, Row], body: list[Row], width: int) -> int:
    usual = median(sum(map(bool, row)) for row in body)
    places = list(rows)
    start = next((at for at in places if not _is_title(rows[at], usual, width, at + 1 in rows)), places[0])
    # Export details or group names can be as full as a header. The real one is fuller, or fits better.
    for at in [at for at in places if at > start][:30]:
        row, above = rows[at], rows[start]
        if len(row) != width:
            continue
        words, numbers, new, familiar = _compare(row, [rows[later] for later in places if later > at])
        if numbers or familiar:
            break
        fuller = len(set(row) - {""}) > len(set(above) - {""})
        if (words or new) and (fuller or len(above) > width):
            start = at
    return start


def _is_title(row: Row, usual: float, width: int, followed: bool) -> bool:
    filled = [cell for cell in row if cell]
    measures = any(map(looks_measured, filled[:_JUDGED_COLUMNS]))
    if len(row) == width:
        gappy_data = bool(row[-1]) and (measures or width < 3)
        return len(filled) <= usual / 2 and not gappy_data
    if COMMENT.match(row[0]):
        return len(filled) != width + (row[0] == "#")  # numpy writes its header as a comment
    return len(filled) <= usual / 2 or (len(row) < width - 1 and (measures or not followed))


def _expected_header(rows: dict[int, Row], expected: Sequence[str]) -> int | None:
    wanted = set(map(fold, expected))
    for at, row in list(rows.items())[: 30 if wanted else 0]:
        if len(wanted.intersection(map(fold, row))) > min(len(wanted), len(row)) / 2:
            return at
    return None


def _aligned(names: Row, below: list[Row], width: int) -> Row:
    """The header, with one name above each column."""
    if names[0] == "#" and len(names) == width + 1:
        return names[1:]
    if len(names) == width - 1 and any(len(row) == width and row[-1] for row in below):
        firsts = [row[0] for row in below if row != names]
        row_names = len(set(firsts)) > len(set(map(tuple, below))) * 0.9 - 1  # R writes no name above them
        if row_names or (not looks_measured(below[0][0]) and all(map(looks_measured, below[0][1:]))):
            return ["", *names]
    return [names[0].removeprefix("# "), *names[1:]] + [""] * (width - len(names))


def _in_order(numbers: list[str]) -> bool:
    try:
        steps = [float(b.replace(",", ".")) - float(a.replace(",", ".")) for a, b in pairwise(numbers)]
    except ValueError:
        return len(set(numbers)) == len(numbers)
    return all(step > 0 for step in steps) or all(step < 0 for step in steps)


def _is_empty(column: pa.Array) -> bool:
    return bool(is_blank(column[:20]).all() and is_blank(column).all())


def _height(columns: list[pa.Array]) -> int:
    """The number of rows, without the blank ones at the bottom."""
    height = 0
    if any(column[-1].as_py() and column[-1].as_py().strip() for column in columns if len(column)):
        return len(columns[0])
    for column in columns:
        if height < len(column) and len(filled := np.flatnonzero(~is_blank(column[height:]))):
            height += int(filled[-1]) + 1
    return height
