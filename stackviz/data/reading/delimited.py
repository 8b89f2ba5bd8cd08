"""CSV and its relatives. chardet finds the encoding, CleverCSV the dialect, and Arrow does the reading."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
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
from stackviz.data.reading.arff import as_delimited
from stackviz.data.reading.dialects import Dialect, find_dialect, single_spaced
from stackviz.data.reading.layout import COMMENT, HEAD_ROWS, Layout, Row, build_frame, closed_up, find_layout
from stackviz.data.reading.raw import RawTable, Reading
from stackviz.errors import DataError, SettingError

_HEAD_CELLS = 200_000
_EXAMINED = 50_000  # bytes


def read_delimited(name: str, content: bytes, options: Options, expected: Sequence[str]) -> RawTable:
    import chardet

    # chardet reads only the start unless told otherwise, and the first accent may come late.
    late = content[: _EXAMINED // 2].isascii() and not content.isascii()
    era = chardet.EncodingEra.MODERN_WEB  # among all code pages, a few accents often suggest an exotic one
    examined = len(content) if late else _EXAMINED
    encoding = options.encoding or chardet.detect(content, encoding_era=era, max_bytes=examined)["encoding"]
    if encoding is None:
        raise DataError(f"{name!r} is not text, Excel or Parquet. Save it as CSV, or give its encoding.")
    try:
        content = _to_utf8(content, encoding)
        raw = _read_text(name, as_delimited(content), options, expected)
    except UnicodeError as error:
        raise DataError(f"{name!r} is not {encoding} text ({error}). Choose another encoding.") from None
    notes = raw.notes
    if not options.encoding and not encoding.lower().startswith(("ascii", "utf")):
        word = re.search(r"\w{0,20}[^\0-~]\w{0,20}", content[:_EXAMINED].decode(errors="ignore"))
        example = f", as in {quoted(word[0])}" if word else ""
        notes += (f"The text was read as {encoding}{example}. If its letters look wrong, choose another encoding.",)
    return replace(raw, reading=raw.reading.model_copy(update={"encoding": encoding}), notes=notes)


def _to_utf8(content: bytes, encoding: str) -> bytes:
    """The text in UTF-8, with plain line ends. What is UTF-8 already is checked as it is read."""
    try:
        if encoding != "utf-8" and not (encoding == "ascii" and content.isascii()):
            content = content.decode(encoding).encode()
    except LookupError:
        raise SettingError(f"There is no encoding {encoding!r}. Try 'utf-8', 'cp1252' or 'utf-16'.") from None
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content.removeprefix(codecs.BOM_UTF8)


def _read_text(name: str, content: bytes, options: Options, expected: Sequence[str]) -> RawTable:
    dialect = find_dialect(content, options)
    if dialect.separator == " ":
        content = single_spaced(content)
    head = _head(dialect.rows(content), options.skip_rows or 0)
    if _is_wrapped(content, [row for _, row in head]):
        lines = (",".join(row) for _, row in dialect.rows(content))
        return _read_text(name, "\n".join(lines).encode(), options, expected)
    layout = find_layout([row for _, row in head], options, expected)
    lines_above = head[layout.first_data_row - 1][0] if layout.first_data_row else 0
    start = sum(map(len, islice(io.BytesIO(content), lines_above)))

    quoting = dialect if content.find(dialect.quote.encode(), start) >= 0 else replace(dialect, quote="")
    table, notes = None, list[str]()
    with suppress(pa.ArrowInvalid):  # rows of uneven width
        table = _read_columns(pa.py_buffer(content).slice(start), quoting, layout.width)
    if table is None or (quoting.quote and _has_padded_quotes(table, dialect)):
        table, notes = _read_irregular(content, dialect, layout)
    if quoting.quote and table.num_rows < (lines_below := content.count(b"\n", start) + (content[-1:] != b"\n")):
        swallowing = _unclosed_quote(table, dialect)
        # Tab-separated text is mostly written without any quoting, and its few quotes belong to the sentences.
        if swallowing and options.quote is None and dialect.separator == "\t" and content.count(b'"') < lines_below:
            return _read_text(name, content, options.model_copy(update={"quote": ""}), expected)
        if swallowing:
            raise DataError(f"{swallowing} Close or remove it, or set quote to '' to read quotes as plain text.")
    frame, layout_notes = build_frame(table.columns, layout)
    reading = Reading(
        format="text",
        separator=dialect.separator,
        quote=dialect.quote,
        header=layout.names is not None,
        skip_rows=layout.skip_rows,
    )
    return RawTable(name, frame, reading, (*layout_notes, *notes))


def _is_wrapped(content: bytes, head: list[Row]) -> bool:
    """A spreadsheet that opened a file with the wrong separator saves each whole row as one quoted cell."""
    whole = all(len(row) == 1 and re.search("[,;\t]", row[0]) for row in head if row)
    return whole and b'""' in content[:_EXAMINED] and content.startswith(b'"')


def _has_padded_quotes(table: pa.Table, dialect: Dialect) -> bool:
    """Arrow does not see a quote that comes after a space."""
    padded = (column for column in table.columns if pc.any(pc.starts_with(column, " ")).as_py())
    return any(matches(column, f"^ +{dialect.quote}").any() for column in padded)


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
    short, doubled, rows = [], [], 0
    needed = len(layout.names) - (layout.names[-1] == "") if layout.names else layout.width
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
        limits.check_shape(rows := rows + 1, layout.width)

    notes = [
        f"{what} {count(len(lines), 'line')}: {joined([str(line) for line in lines])}."
        for what, lines in [
            ("Too few fields, so the last columns count as missing, on", short),
            ("Doubled tabs were read as one on", doubled),
        ]
        if lines
    ]
    rewritten = pa.py_buffer(even.getvalue().encode() or b"\n")
    return _read_columns(rewritten, Dialect(",", '"', ""), layout.width, len(rewritten)), notes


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
    if _count_lines(content) * max(1, width * limits.MAX_ROWS / limits.MAX_CELLS) >= limits.MAX_ROWS:
        # Cells may span lines, so count the rows, keeping none.
        for rows in accumulate(batch.num_rows for batch in arrow_csv.open_csv(content, *settings)):
            limits.check_shape(rows, width)
    return arrow_csv.read_csv(content, *settings)


def _count_lines(content: pa.Buffer) -> int:
    text = np.frombuffer(content, np.uint8)
    return sum(int(np.count_nonzero(text[at : at + 2**18] == ord("\n"))) for at in range(0, len(text), 2**18))


def _unclosed_quote(table: pa.Table, dialect: Dialect) -> str | None:
    """A quote that is never closed swallows the rows after it, which must not pass for one long cell."""
    fields = table.num_columns
    for column in table.columns:
        for text in column.filter(pc.match_substring(column, "\n")).to_pylist():
            first, *rest = text.rstrip("\n").split("\n")
            full = sum(line.count(dialect.separator) == fields - 1 for line in rest)
            # One comma a line, or a few spaces, is what ordinary prose looks like.
            telling = dialect.separator != " " and (fields > 2 or dialect.separator != ",")
            if telling and full >= max(1 if fields > 4 or dialect.separator == "\t" else 2, len(rest) * 0.6):
                return f"A quote opens before {quoted(first)} and swallows the next {count(len(rest), 'line')}."
    return None
