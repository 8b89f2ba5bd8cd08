"""CSV and its relatives. chardet finds the encoding, CleverCSV the dialect, and Arrow does the reading."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from stackviz.data import limits
from stackviz.data.layout import HEAD_ROWS, Layout, Row, build_frame, find_layout
from stackviz.data.notes import count, joined, quoted
from stackviz.data.options import SEPARATORS, Options
from stackviz.data.raw import RawTable, Reading
from stackviz.errors import DataError, SettingError

_SNIFFED_LINES, _SNIFFED_CHARACTERS = 80, 12_000
_HEAD_CELLS = 200_000

csv.field_size_limit(limits.MAX_BYTES)  # the default refuses a cell of 128 KB


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str
    escape: str

    def rows(self, content: bytes) -> Iterator[tuple[int, Row]]:
        """Each row of UTF-8 text, with the number of lines up to its end."""
        lines: Iterator[str] = map(bytes.decode, io.BytesIO(content))
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape or None,
            skipinitialspace=True,
        )
        return ((reader.line_num, row) for row in reader)


def read_delimited(name: str, content: bytes, options: Options, expected: Sequence[str]) -> RawTable:
    content, encoding = _to_utf8(name, content, options.encoding)
    dialect = _find_dialect(content, options)
    head = _head(dialect.rows(content), options.skip_rows or 0)
    layout = find_layout([row for _, row in head], options, expected)
    lines_above = head[layout.first_data_row - 1][0] if layout.first_data_row else 0

    table, notes = _read_regular(content, dialect, layout, lines_above), list[str]()
    if table is None:
        table, notes = _read_irregular(content, dialect, layout)
    if (
        dialect.quote
        and dialect.quote.encode() in content
        and table.num_rows + lines_above < content.count(b"\n")
    ):
        _check_quotes(table, dialect)
    frame, layout_notes = build_frame(table.columns, layout)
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

    encoding = encoding or chardet.detect(content, max_bytes=len(content))["encoding"]
    if encoding is None:
        raise DataError(f"{name!r} is not text, Excel or Parquet. Save it as CSV, or give its encoding.")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except LookupError:
        raise SettingError(f"There is no encoding {encoding!r}. Try 'utf-8', 'cp1252' or 'utf-16'.") from None
    except UnicodeError as error:
        raise DataError(f"{name!r} is not {encoding} text ({error}). Choose another encoding.") from None
    return text.removeprefix("\ufeff").encode(), encoding


def _find_dialect(content: bytes, options: Options) -> Dialect:
    import clevercsv

    lines: list[str] = []
    for line in islice(io.BytesIO(content), options.skip_rows, None):
        if len(lines) >= _SNIFFED_LINES or (len(lines) > 3 and sum(map(len, lines)) > _SNIFFED_CHARACTERS):
            break
        if line.strip():
            lines.append(re.sub(" +", " ", line.decode().strip(" \n")).replace("\0", ""))
    sample = "\n".join(lines)
    if re.match(r"\s*(?:[\[{]\s*[\[{]|\{\s*\"|<[?!a-zA-Z][^,;\t]*>)", sample):
        raise DataError("The file holds JSON, HTML or XML, not a table of rows. Save it as CSV.")

    candidates = [options.separator] if options.separator else list(SEPARATORS.values())
    found = clevercsv.Detector().detect(sample, delimiters=candidates) if sample else None
    separator = options.separator or (found and found.delimiter) or ","
    # Quotes may first appear below the sample, so the usual one holds unless another was seen.
    quote = "'" if found and found.quotechar == "'" else '"'
    escape = "\\" if found and found.escapechar == "\\" else ""
    return Dialect(separator, quote if options.quote is None else options.quote, escape)


def _head(rows: Iterator[tuple[int, Row]], skipped: int) -> list[tuple[int, Row]]:
    head, cells = list(islice(rows, skipped)), 0
    for line, row in islice(rows, HEAD_ROWS):
        limits.check_shape(0, len(row) - 1)  # one more may be a trailing separator
        head.append((line, row))
        if (cells := cells + len(row)) > _HEAD_CELLS:
            break
    return head


def _read_regular(content: bytes, dialect: Dialect, layout: Layout, lines_above: int) -> pa.Table | None:
    """The table, or None if its rows are uneven or padded in a way that Arrow does not read."""
    padded_quotes = dialect.quote.encode() in content and f" {dialect.quote}".encode() in content
    if dialect.separator == " " or (
        dialect.quote
        and padded_quotes
        and re.search(f"{re.escape(dialect.separator)} +{dialect.quote}".encode(), content)
    ):
        return None
    start = sum(map(len, islice(io.BytesIO(content), lines_above)))
    try:
        return _read_columns(pa.py_buffer(content).slice(start), dialect, layout.width)
    except pa.ArrowInvalid:
        return None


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
    return _read_columns(rewritten, Dialect(",", '"', ""), layout.width, len(rewritten)), notes


def _read_columns(content: pa.Buffer, dialect: Dialect, width: int, block: int = 0) -> pa.Table:
    names = [str(at) for at in range(width)]
    reader = arrow_csv.open_csv(
        content,
        # Blocks grow with the width, since each costs something for every column.
        arrow_csv.ReadOptions(column_names=names, block_size=max(2**23, width * 2**13, block)),
        arrow_csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote or False,
            escape_char=dialect.escape or False,
            newlines_in_values=True,
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    batches, rows = [], 0
    for batch in reader:
        limits.check_shape(rows := rows + batch.num_rows, width)
        batches.append(batch)
    return pa.Table.from_batches(batches, reader.schema)


def _check_quotes(table: pa.Table, dialect: Dialect) -> None:
    """A quote that is never closed swallows the rows after it, which must not pass for one long cell."""
    fields = table.num_columns
    for column in table.columns:
        for text in column.filter(pc.match_substring(column, "\n")).to_pylist():
            first, *rest = text.rstrip("\n").split("\n")
            full = sum(line.count(dialect.separator) == fields - 1 for line in rest)
            if fields > 2 and full >= max(2, len(rest) * 0.8) and dialect.separator != " ":
                raise DataError(
                    f"A quote opens before {quoted(first)} and swallows the next {count(len(rest), 'line')}. "
                    "Close or remove it, or set quote to '' to read quotes as plain text."
                )
