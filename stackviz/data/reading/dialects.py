"""How a text file separates and quotes its cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice

from stackviz.data import limits
from stackviz.data.options import SEPARATORS, Options
from stackviz.data.parsing.numbers import looks_like_number
from stackviz.data.reading.layout import COMMENT, Row
from stackviz.errors import DataError

_SNIFFED_LINES, _SNIFFED_CHARACTERS = 80, 12_000
_ONE_COMMA_NUMBER = re.compile(r"[-+]?\d[\d.]*,[\d.]*\d")
_MARKUP = re.compile(r"\s*(?:[\[{]\s*[\[{]|\{\s*\"|<(?:\?xml|!doctype|html|table))", re.IGNORECASE)

csv.field_size_limit(limits.MAX_BYTES)  # the default refuses a cell of 128 KB


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str
    escape: str

    def rows(self, content: bytes) -> Iterator[tuple[int, Row]]:
        """Each row of UTF-8 text, with the number of lines up to its end."""
        reader = csv.reader(
            map(bytes.decode, io.BytesIO(content)),
            delimiter=self.separator,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape or None,
            skipinitialspace=True,
        )
        return ((reader.line_num, row) for row in reader)


def single_spaced(content: bytes) -> bytes:
    """Text whose columns were lined up with spaces and tabs, with one space between them and none around."""
    content = content.replace(b"\t", b" ")
    while len(shorter := content.replace(b"  ", b" ")) < len(content):
        content = shorter
    return content.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def find_dialect(content: bytes, options: Options) -> Dialect:
    """CleverCSV's verdict on the top of UTF-8 text, within what the options leave open."""
    import clevercsv

    lines = _sample(content, options.skip_rows)
    candidates = [options.separator] if options.separator else _candidates(lines)
    sample = re.sub(r"[ \t]+" if candidates == [" "] else " +", " ", "\n".join(lines))
    if _MARKUP.match(sample):
        raise DataError("The file holds JSON, HTML or XML, not a table of rows. Save it as CSV.")

    found = clevercsv.Detector().detect(sample, delimiters=candidates) if sample else None
    separator = options.separator or (found and found.delimiter) or ","
    # Quotes may first appear below the sample, so the usual one holds unless another was seen.
    quote = "'" if found and found.quotechar == "'" else '"'
    escape = "\\" if found and found.escapechar == "\\" else ""
    return Dialect(separator, quote if options.quote is None else options.quote, escape)


def _sample(content: bytes, skipped: int | None) -> list[str]:
    text = (line.decode().strip(" \n").replace("\0", "") for line in islice(io.BytesIO(content), skipped, None))
    lines: list[str] = []
    for line in islice(dropwhile(COMMENT.match, filter(str.strip, text)), _SNIFFED_LINES):
        if sum(len(kept) > 100_000 for kept in lines) > 1:
            break  # CleverCSV is slow on very wide lines, and two of them tell enough
        if len(lines) > 3 and sum(map(len, lines)) > _SNIFFED_CHARACTERS:
            break
        if '"' not in line:
            limits.check_shape(0, max(map(line.count, ";\t|" if ";" in line or "\t" in line else ",|")))
        lines.append(line)
    return lines


def _candidates(lines: list[str]) -> list[str]:
    """Spaces also part the words of a sentence, so they need evidence to compete with another separator."""
    marks = [mark for mark in SEPARATORS.values() if mark != " "]
    rows = [re.sub(r'"[^"]*"', "x", line)[:2000] for line in lines[len(lines) // 2 :]]
    if rows and all(len(re.findall(r"\d\.?  +(?=[-.\d])", row)) > 1 for row in rows):
        return [" "]  # lined up with spaces, and perhaps a tab
    usual = any(sum(mark in row for row in rows) >= 0.9 * len(rows) for mark in marks)
    words = [word for row in rows for word in row.split(" ") if word]
    numeric = sum(word[-1].isdigit() and looks_like_number(word) for word in words) > len(words) / 2
    steady = {mark for mark in SEPARATORS.values() if _is_steady(mark, rows)}
    unexplained = "".join(word for word in words if not _ONE_COMMA_NUMBER.fullmatch(word))
    if " " in steady and len(words) > 2 * len(rows) and set(marks).isdisjoint(unexplained):
        return [" "]
    return marks if usual and not numeric and steady != {" "} else [*marks, " "]


def _is_steady(mark: str, rows: list[str]) -> bool:
    """Whether every row has the mark equally often."""
    counts = {row.count(mark) for row in rows}
    return len(counts) == 1 and 0 not in counts
