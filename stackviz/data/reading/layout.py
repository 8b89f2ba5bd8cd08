"""Where a table sits in a grid of text: title rows, the header, empty margins."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import median

import numpy as np
import pyarrow as pa

from stackviz.data import limits
from stackviz.data.names import placeholder, unique_names
from stackviz.data.notes import count, quoted
from stackviz.data.options import Options
from stackviz.data.parsing.cells import is_blank, tidy
from stackviz.data.parsing.dates import looks_measured
from stackviz.data.reading.declarations import Declared, orange_columns, orange_prefixed_columns
from stackviz.data.reading.headers import JUDGED_COLUMNS, Row, contrast, is_header, starts_with_row_names
from stackviz.data.reading.raw import Expected, RawTable, Reading
from stackviz.errors import DataError

HEAD_ROWS = 200
COMMENT = re.compile(r"(?i)(?:#+|%+|//)[-=*]*(?:\s|$)|sep=")


@dataclass(frozen=True)
class Layout:
    """`skip_rows`, then `header_rows`, then the data. `columns` is empty if nothing names them."""

    skip_rows: int
    header_rows: int
    columns: list[Declared]
    width: int
    notes: tuple[str, ...] = ()

    @property
    def first_data_row(self) -> int:
        """The number of rows above the data."""
        return self.skip_rows + self.header_rows


def find_layout(head: list[Row], options: Options, expected: Expected, quoted_numbers: bool = False) -> Layout:
    """Judge the first rows of a grid. `quoted_numbers` tells that they start with numbers that were in quotes."""
    first = options.skip_rows or 0
    rows = {at: [cell.strip() for cell in row] for at, row in enumerate(head) if at >= first}
    rows = {at: row for at, row in rows.items() if any(row)}
    if not rows:
        raise DataError(f"Nothing is left after skipping {count(first, 'row')}." if first else "The file is empty.")
    if options.header is not False and (columns := orange_columns(head[first:])):
        return Layout(first, 3, columns, len(columns))

    named_at = _expected_header(rows, expected)
    start = named_at if named_at is not None else _expected_start(rows, expected)
    if options.skip_rows is not None:
        start = min(rows)
    body = _body([row for at, row in rows.items() if at >= (start or 0)], expected)
    width = Counter(map(len, body)).most_common(1)[0][0]
    limits.check_shape(0, width)
    rows = {at: closed_up(row, width) for at, row in rows.items()}
    if start is None:
        start = _table_start(rows, body, width)

    notes = []
    if titles := [row for at, row in rows.items() if at < start]:
        title = quoted(" ".join(filter(None, titles[0])))
        notes.append(f"Skipped {count(len(titles), 'row')} above the table, starting with {title}.")
    below = [row for at, row in rows.items() if at > start]
    names = _uncommented(rows[start], width)
    is_one_short = len(names) == width - 1 and any(len(row) == width and row[-1] for row in below)
    has_row_names = is_one_short and starts_with_row_names(names, below, expected, quoted_numbers)
    if has_row_names:
        names = ["", *names]
    names = names + [""] * (width - len(names))

    header = options.header
    if header is None:
        header = start == named_at or is_header(names, below, expected)
        if not header:
            notes.append("The first row looks like data, so the columns are called column_1, column_2 and so on.")
    if not header:
        return Layout(start, 0, [], max(width, len(rows[start])), tuple(notes))
    if is_one_short:
        unnamed = "first column was taken for row names" if has_row_names else "last column was left unnamed"
        notes.append(f"The header is one name short, so the {unnamed}. If that is wrong, add the name to the file.")
    names = tidy(pa.array(names)).to_pylist()
    columns = orange_prefixed_columns(names) or [Declared(name) for name in names]
    return Layout(start, 1, columns, len(columns), tuple(notes))


def build_table(name: str, cells: list[pa.Array], layout: Layout, reading: Reading) -> RawTable:
    """Name the columns of cells below the header, and trim the empty margins around them."""
    columns = layout.columns or [Declared("")] * len(cells)
    used = [at for at, column in enumerate(columns) if column.name or not _is_empty(cells[at])]
    if not layout.columns and used:  # positions are all that names these columns
        used = list(range(used[-1] + 1))
        columns = [Declared(placeholder(at)) for at in used]
    cells = [cells[at] for at in used]
    names, notes = unique_names([columns[at].name for at in used])
    declared = {name: columns[at] for name, at in zip(names, used, strict=True)}

    height = _height(cells)
    if not height:
        raise DataError("The file has a header but no rows of data.")
    if blank := len(cells[0]) - height:
        notes.append(f"Left out {count(blank, 'blank row')} below the table.")
    limits.check_shape(height, len(cells))
    return RawTable(
        name,
        pa.table(cells, names=names).slice(0, height).to_pandas(use_threads=False),
        reading.model_copy(update={"header": bool(layout.columns), "skip_rows": layout.skip_rows}),
        notes=(*layout.notes, *notes),
        target=next((name for name, column in declared.items() if column.is_target), None),
        kinds={name: column.kind for name, column in declared.items() if column.kind},
        roles={name: "ignored" for name, column in declared.items() if column.is_ignored},
    )


def closed_up(row: Row, width: int) -> Row:
    """The row without the empty fields that come of typing several tabs to line columns up."""
    filled = list(filter(None, row))
    return filled if len(filled) == width and any(row[width:]) else row


def _expected_header(rows: dict[int, Row], expected: Expected) -> int | None:
    """The first row with the most of the model's names, if they are over half of it or of them."""
    found = {at: expected.count_names(row) for at, row in rows.items()}
    best = max(found, key=found.__getitem__)
    n_filled = sum(map(bool, rows[best]))
    return best if found[best] > min(len(expected.names) - 1, n_filled) / 2 and found[best] else None


def _expected_start(rows: dict[int, Row], expected: Expected) -> int | None:
    """Where the training file's rows began, if rows without a header begin there too."""
    start = expected.reading.skip_rows if expected.reading else None
    if not start or start not in rows or not expected.fits_width(len(rows[start])):
        return None
    table = [row for at, row in rows.items() if at >= start]
    above = [row for at, row in rows.items() if at < start]
    could_be_data = [row for row in above if len(row) == len(table[0]) and not contrast(row, table).words]
    return None if could_be_data else start


def _body(rows: list[Row], expected: Expected) -> list[Row]:
    """Rows that are most likely data: the lower half, of those as wide as the model's if the last one is."""
    body = [row for row in rows if not COMMENT.match(row[0])] or rows
    if len(body[-1]) > 1 and expected.fits_width(len(body[-1])):
        body = [row for row in body if len(row) >= len(body[-1])]
    return body[len(body) // 2 :]


def _table_start(rows: dict[int, Row], body: list[Row], width: int) -> int:
    usual = median(sum(map(bool, row)) for row in body)
    places = list(rows)
    start = next((at for at in places if not _is_title(rows[at], usual, width, at + 1 in rows)), places[0])
    # Export details or group names can be as full as a header. The real one is fuller, or fits better.
    for at in [at for at in places if at > start][:30]:
        row = rows[at]
        above = rows[start]
        if len(row) != width:
            continue
        found = contrast(row, [rows[later] for later in places if later > at])
        if found.numbers or found.familiar:
            break
        fuller = len(set(row) - {""}) > len(set(above) - {""})
        if (found.words or found.new) and (fuller or len(above) > width):
            start = at
    return start


def _is_title(row: Row, usual: float, width: int, followed: bool) -> bool:
    filled = [cell for cell in row if cell]
    measures = any(map(looks_measured, filled[:JUDGED_COLUMNS]))
    if len(row) == width:
        gappy_data = bool(row[-1]) and (measures or width < 3)
        return len(filled) <= usual / 2 and not gappy_data
    if COMMENT.match(row[0]):
        return len(filled) != (width + 1 if row[0] == "#" else width)  # it may be the header
    return len(filled) <= usual / 2 or (len(row) < width - 1 and (measures or not followed))


def _uncommented(names: Row, width: int) -> Row:
    """numpy writes its header as a comment."""
    if names[0] == "#" and len(names) == width + 1:
        return names[1:]
    return [names[0].removeprefix("# "), *names[1:]]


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
