"""CSV and its relatives. chardet finds the encoding, CleverCSV the dialect, and Arrow does the reading."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from stackviz.data import limits
from stackviz.data.dialects import Dialect, find_dialect
from stackviz.data.layout import COMMENT, HEAD_ROWS, Layout, Row, build_frame, find_layout
from stackviz.data.notes import count, joined, quoted
from stackviz.data.options import Options
from stackviz.data.raw import RawTable, Reading
from stackviz.errors import DataError, SettingError

_HEAD_CELLS = 200_000


def read_delimited(name: str, content: bytes, options: Options, expected: Sequence[str]) -> RawTable:
    content, encoding = _to_utf8(name, content, options.encoding)
    dialect = find_dialect(content, options)
    head = _head(dialect.rows(content), options.skip_rows or 0)
    layout = find_layout([row for _, row in head], options, expected)
    lines_above = head[layout.first_data_row - 1][0] if layout.first_data_row else 0

    body = pa.py_buffer(content).slice(sum(map(len, islice(io.BytesIO(content), lines_above))))
    lines = content.count(b"\n") + (not content.endswith(b"\n")) - lines_above
    has_quotes = bool(dialect.quote) and dialect.quote.encode() in content
    table, notes = None, list[str]()
    if not dialect.is_padded(content):
        with suppress(pa.ArrowInvalid):  # rows of uneven width
            table = _read_columns(body, dialect if has_quotes else replace(dialect, quote=""), layout.width, lines)
    if table is None:
        table, notes = _read_irregular(content, dialect, layout)
    if has_quotes and table.num_rows < lines:
        _check_quotes(table, dialect)
    frame, layout_notes = build_frame(table.columns, layout)
    if not options.encoding and not encoding.lower().startswith(("ascii", "utf")):
        notes.append(f"The text was read as {encoding}. If its letters look wrong, choose another encoding.")
    reading = Reading(
        format="text",
        encoding=encoding,
        separator=dialect.separator,
        quote=dialect.quote,
        header=layout.names is not None,
        skip_rows=layout.skip_rows,
    )
    return RawTable(name, frame, reading, (*layout_notes, *notes))


def _to_utf8(name: str, content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8 with plain line ends, and the encoding that it had."""
    import chardet

    # chardet reads only the start unless told otherwise, and the first accent may come late.
    examined = 10_000 if content.isascii() else len(content)
    era = chardet.EncodingEra.MODERN_WEB  # among all code pages, a few accents often suggest an exotic one
    encoding = encoding or chardet.detect(content, encoding_era=era, max_bytes=examined)["encoding"]
    if encoding is None:
        raise DataError(f"{name!r} is not text, Excel or Parquet. Save it as CSV, or give its encoding.")
    if encoding == "ascii" and content.isascii() and b"\r" not in content:
        return content, encoding  # spares two copies of a large file
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except LookupError:
        raise SettingError(f"There is no encoding {encoding!r}. Try 'utf-8', 'cp1252' or 'utf-16'.") from None
    except UnicodeError as error:
        raise DataError(f"{name!r} is not {encoding} text ({error}). Choose another encoding.") from None
    return text.removeprefix("\ufeff").encode(), encoding


def _head(rows: Iterator[tuple[int, Row]], skipped: int) -> list[tuple[int, Row]]:
    """The rows to find the layout in: those to skip, any comments, and the top of the table."""
    head, cells, counted = list(islice(rows, skipped)), 0, 0
    for line, row in rows:
        limits.check_shape(0, len(row) - 1)  # one more may be a trailing separator
        head.append((line, row))
        cells += len(row) + 1
        counted += bool(row) and not COMMENT.match(row[0])
        if counted == HEAD_ROWS or cells > _HEAD_CELLS:
            break
    return head


def _read_irregular(content: bytes, dialect: Dialect, layout: Layout) -> tuple[pa.Table, list[str]]:
    """Write the rows again at one width, and read that."""
    even = io.StringIO()
    writer = csv.writer(even, lineterminator="\n")
    short, closed_up, rows = [], [], 0
    needed = len(layout.names) - (layout.names[-1] == "") if layout.names else layout.width
    for line, row in islice(dialect.rows(content), layout.first_data_row, None):
        if len(row) < 2 and not "".join(row).strip():
            continue
        if any(map(str.strip, row[layout.width :])):
            # Tabs typed to line columns up leave empty fields between the real ones.
            if dialect.separator != "\t" or sum(map(bool, row)) != layout.width:
                raise DataError(
                    f"Line {line:,} has {len(row)} fields where the table has {layout.width}: "
                    f"{quoted(dialect.separator.join(row))}. Put quotes around cells that contain "
                    f"{dialect.separator!r}, or choose another separator."
                )
            row = list(filter(None, row))
            closed_up.append(line)
        elif len(row) < needed:
            short.append(line)
        writer.writerow(row[: layout.width] + [""] * (layout.width - len(row)))
        limits.check_shape(rows := rows + 1, layout.width)

    notes = [
        f"{what} {count(len(lines), 'line')}: {joined([str(line) for line in lines])}."
        for what, lines in [
            ("Too few fields, so the last columns count as missing, on", short),
            ("Doubled tabs were read as one on", closed_up),
        ]
        if lines
    ]
    rewritten = pa.py_buffer(even.getvalue().encode() or b"\n")
    return _read_columns(rewritten, Dialect(",", '"', ""), layout.width, rows, len(rewritten)), notes


def _read_columns(content: pa.Buffer, dialect: Dialect, width: int, lines: int, block: int = 0) -> pa.Table:
    """Every cell as text. `lines` is an upper bound on the number of rows."""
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
            check_utf8=False,
        ),
    )
    if lines > limits.MAX_ROWS:  # cells may span lines, so count the rows, keeping none
        for rows in accumulate(batch.num_rows for batch in arrow_csv.open_csv(content, *settings)):
            limits.check_shape(rows, width)
    return arrow_csv.read_csv(content, *settings)


def _check_quotes(table: pa.Table, dialect: Dialect) -> None:
    """A quote that is never closed swallows the rows after it, which must not pass for one long cell."""
    fields = table.num_columns
    for column in table.columns:
        for text in column.filter(pc.match_substring(column, "\n")).to_pylist():
            first, *rest = text.rstrip("\n").split("\n")
            full = sum(line.count(dialect.separator) == fields - 1 for line in rest)
            # One comma a line, or a few spaces, is what ordinary prose looks like.
            telling = dialect.separator != " " and (fields > 2 or dialect.separator != ",")
            if telling and full >= max(1 if fields > 4 else 2, len(rest) * 0.6):
                raise DataError(
                    f"A quote opens before {quoted(first)} and swallows the next {count(len(rest), 'line')}. "
                    "Close or remove it, or set quote to '' to read quotes as plain text."
                )
