"""CSV and its relatives, read by Arrow with every cell as text."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from stackviz.data import limits
from stackviz.data.notes import count, joined, quoted
from stackviz.data.options import Options
from stackviz.data.parsing.cells import matches
from stackviz.data.reading.declarations import split_arff
from stackviz.data.reading.dialects import Dialect, find_dialect, single_spaced
from stackviz.data.reading.encodings import doubtful_word, find_encoding, to_utf8
from stackviz.data.reading.formats import find_format
from stackviz.data.reading.guards import may_have_guards, unguard, unguard_column
from stackviz.data.reading.headers import Row
from stackviz.data.reading.layout import COMMENT, HEAD_ROWS, Layout, build_table, closed_up, find_layout
from stackviz.data.reading.raw import Expected, RawTable, Reading
from stackviz.errors import DataError

_HEAD_CELLS = 200_000
_HEAD_BYTES = 50_000
_MAX_ADDED_CELLS = 10_000_000  # or as many as the file has bytes


def read_delimited(name: str, content: bytes, options: Options, expected: Expected) -> RawTable:
    """The table in a text file. What `options` leaves open is guessed, guided by `expected`."""
    encoding = options.encoding or find_encoding(name, content, expected)
    try:
        content = to_utf8(content, encoding)
        find_format(name, content)  # JSON and XML come in UTF-16 too
        raw = _read_text(name, content, options, expected)
    except UnicodeError as error:
        raise DataError(f"{name!r} is not {encoding} text ({error}). Choose another encoding.") from None
    if options.encoding or not (word := doubtful_word(content, encoding)):
        return raw.amended(encoding=encoding)
    note = f"The text was read as {encoding}, as in {quoted(word)}. If its letters look wrong, choose another encoding."
    return raw.amended(note, encoding=encoding, doubtful_word=word)


def _read_text(name: str, text: bytes, options: Options, expected: Expected) -> RawTable:
    if text.startswith(b"```"):  # pasted with its Markdown fence
        text = b"\n" + text.partition(b"\n")[2].rstrip().removesuffix(b"```")
    declared, content = split_arff(text)
    dialect = find_dialect(content, options, expected)
    if declared and options.quote is None and re.search(rb"[\n,] *'", content):
        dialect = replace(dialect, quote="'", escape="\\")  # as Weka writes it, however late the first quote
    if dialect.separator == " ":
        content = single_spaced(content)

    start = 0
    if declared:
        layout = Layout(skip_rows=0, header_rows=0, columns=declared, width=len(declared))
    else:
        head = _head(dialect.rows(content), options.skip_rows or 0)
        rows = [row for _, row in head]
        if _is_wrapped(content, rows, expected):
            lines = (",".join(row) for _, row in dialect.rows(content))
            return _read_text(name, "\n".join(lines).encode(), options, expected)
        layout = find_layout(rows, options, expected, _has_quoted_numbers(content))
        if layout.first_data_row:
            lines_above, _ = head[layout.first_data_row - 1]
            start = sum(map(len, islice(io.BytesIO(content), lines_above)))

    has_quotes = bool(dialect.quote) and content.find(dialect.quote.encode(), start) >= 0
    table, notes = _read_rows(content, start, dialect, layout, has_quotes)
    lines_below = content.count(b"\n", start, -1) + 1 if has_quotes else 0
    if table.num_rows < lines_below and (swallowing := _unclosed_quote(table, dialect)):
        # Tab-separated text is mostly written without any quoting, and its few quotes belong to the sentences.
        if options.quote is None and dialect.separator == "\t" and content.count(b'"') < lines_below:
            return _read_text(name, text, options.model_copy(update={"quote": ""}), expected)
        raise DataError(f"{swallowing} Close or remove it, or choose no quote character, to read it as plain text.")

    columns = table.columns
    if may_have_guards(content):
        columns = [unguard_column(column) for column in columns]
        layout = replace(layout, columns=[replace(column, name=unguard(column.name)) for column in layout.columns])
        if not all(map(pa.ChunkedArray.equals, columns, table.columns)):
            notes.append("Apostrophes that kept a spreadsheet from reading cells as formulas were taken off.")
    reading = Reading(format="text", separator=dialect.separator, quote=dialect.quote)
    return build_table(name, columns, layout, reading).amended(*notes)


def _read_rows(
    content: bytes, start: int, dialect: Dialect, layout: Layout, has_quotes: bool
) -> tuple[pa.Table, list[str]]:
    """The rows from the byte `start` on, and notes on the irregular ones."""
    with suppress(pa.ArrowInvalid):  # rows of uneven width
        quickest = dialect if has_quotes else replace(dialect, quote="")
        table = _read_columns(pa.py_buffer(content).slice(start), quickest, layout.width)
        if not (has_quotes and _has_padded_quotes(table, dialect)):
            return table, []
    return _read_irregular(content, dialect, layout)


def _has_quoted_numbers(content: bytes) -> bool:
    """Whether rows start with a whole number in quotes, as R writes row names."""
    return re.search(rb'\n"\d+"', content[:_HEAD_BYTES]) is not None


def _is_wrapped(content: bytes, head: list[Row], expected: Expected) -> bool:
    """A spreadsheet that opened a file with the wrong separator saves each whole row as one quoted cell."""
    whole = all(len(row) == 1 and re.search("[,;\t]", row[0]) for row in head if row)
    if not whole or not content.startswith(b'"'):
        return False
    has_inner_quotes = b'""' in content[:_HEAD_BYTES]
    return has_inner_quotes or expected.count_names(re.split("[,;\t]", head[0][0])) > 1


def _has_padded_quotes(table: pa.Table, dialect: Dialect) -> bool:
    """Arrow does not see a quote that comes after a space."""
    padded = (column for column in table.columns if pc.any(pc.starts_with(column, " ")).as_py())
    return any(matches(column, f"^ +{dialect.quote}").any() for column in padded)


def _head(rows: Iterator[tuple[int, Row]], skipped: int) -> list[tuple[int, Row]]:
    """The rows to find the layout in: those to skip, any comments, and the top of the table."""
    head = list(islice(rows, skipped))
    n_cells = 0
    n_rows = 0
    for line, row in rows:
        limits.check_shape(0, len(row) - 1)  # one more may be a trailing separator
        head.append((line, row))
        n_cells += len(row) + 1
        if row and not COMMENT.match(row[0]):
            n_rows += 1
        if n_rows == HEAD_ROWS or n_cells > _HEAD_CELLS:
            break
    return head


def _read_irregular(content: bytes, dialect: Dialect, layout: Layout) -> tuple[pa.Table, list[str]]:
    """Write the rows again at one width, and read that."""
    even = io.StringIO()
    writer = csv.writer(even, lineterminator="\n")
    short = []
    doubled = []
    n_rows = 0
    n_added = 0
    needed = layout.width
    if layout.columns and not layout.columns[-1].name:
        needed -= 1  # the header ends in a separator
    for line, row in islice(dialect.rows(content), layout.first_data_row, None):
        if len(row) < 2 and not "".join(row).strip():
            continue
        if len(row) == 1 and "\n" not in row[0]:  # perhaps a whole row wrapped in quotes
            _, inner = next(dialect.rows(row[0].encode()))
            row = inner if len(inner) == layout.width else row
        if any(map(str.strip, row[layout.width :])):
            if dialect.separator != "\t" or len(row := closed_up(row, layout.width)) != layout.width:
                raise DataError(
                    f"Line {line:,} has {len(row)} fields where the table has {layout.width}: "
                    f"{quoted(dialect.separator.join(row))}. Put quotes around cells that contain "
                    f"{dialect.separator!r}, or choose another separator."
                )
            doubled.append(line)
        elif len(row) < needed:
            short.append(line)
        writer.writerow(row[: layout.width] + [""] * (layout.width - len(row)))
        n_rows += 1
        n_added += layout.width - len(row)
        limits.check_shape(n_rows, layout.width)
        if n_added > max(_MAX_ADDED_CELLS, len(content)):
            raise DataError(f"Most lines have far fewer than the table's {layout.width:,} fields. Check the separator.")

    notes = []
    if short:
        notes.append(f"Too few fields, so the last columns count as missing, on {_lines(short)}.")
    if doubled:
        notes.append(f"Doubled tabs were read as one on {_lines(doubled)}.")
    rewritten = pa.py_buffer(even.getvalue().encode() or b"\n")
    return _read_columns(rewritten, Dialect(","), layout.width, len(rewritten)), notes


def _lines(numbers: list[int]) -> str:
    return f"{count(len(numbers), 'line')}: {joined([str(number) for number in numbers])}"


def _read_columns(content: pa.Buffer, dialect: Dialect, width: int, block: int = 0) -> pa.Table:
    """Every cell as text."""
    names = [str(at) for at in range(width)]
    settings = (
        # Blocks grow with the width, since each costs something for every column.
        arrow_csv.ReadOptions(column_names=names, block_size=max(2**22, width * 2**13, block)),
        arrow_csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote or False,
            escape_char=dialect.escape or False,
            newlines_in_values=bool(dialect.quote),
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    n_lines = _count_lines(content)
    if n_lines >= limits.MAX_ROWS or n_lines * width >= limits.MAX_CELLS:
        # Cells may span lines, so count the rows, keeping none.
        for rows in accumulate(batch.num_rows for batch in arrow_csv.open_csv(content, *settings)):
            limits.check_shape(rows, width)
    return arrow_csv.read_csv(content, *settings)


def _count_lines(content: pa.Buffer) -> int:
    text = np.frombuffer(content, np.uint8)
    return sum(int(np.count_nonzero(text[at : at + 2**18] == ord("\n"))) for at in range(0, len(text), 2**18))


def _unclosed_quote(table: pa.Table, dialect: Dialect) -> str | None:
    """A quote that is never closed swallows the rows after it, which must not pass for one long cell."""
    n_fields = table.num_columns
    if dialect.separator == " " or (dialect.separator == "," and n_fields <= 2):
        return None  # a few spaces a line, or one comma, is what ordinary prose looks like
    enough = 1 if n_fields > 4 or dialect.separator == "\t" else 2
    for column in table.columns:
        for text in column.filter(pc.match_substring(column, "\n")).to_pylist():
            first, *rest = text.rstrip("\n").split("\n")
            n_like_rows = sum(line.count(dialect.separator) == n_fields - 1 for line in rest)
            if n_like_rows >= max(enough, len(rest) * 0.6):
                return f"A quote opens before {quoted(first)} and swallows the next {count(len(rest), 'line')}."
    return None
