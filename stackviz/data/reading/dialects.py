"""How a text file separates and quotes its cells. CleverCSV judges a sample of its lines."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec
from itertools import dropwhile, islice
from typing import Any

from stackviz.data import limits
from stackviz.data.options import Options
from stackviz.data.reading.headers import Row
from stackviz.data.reading.layout import COMMENT, HEAD_ROWS
from stackviz.data.reading.raw import Expected

_MARKS = (",", ";", "\t", "|")
_SAMPLED_LINES = 80
_JUDGED_TOP = 5  # of those lines, which CleverCSV takes half a millisecond each to judge
_JUDGED_BOTTOM = 25
_SAMPLED_CHARACTERS = 12_000
_LINE_END = 300  # characters kept at each end of a long line: CleverCSV's time grows with the square of its length
_QUOTED = re.compile(r'"[^"]*"')
_PLAIN_MARK = re.compile(r"[;|\t]|(?<!\d),|,(?!\d)")  # between digits, a comma may be a decimal mark
_PROSE_COMMA = re.compile(r"(?<=[^\W\d]),(?= )")
_LINED_UP = re.compile(r"\d\.?  +[-.\d]")


def _own_csv_module() -> Any:
    """A second instance of the csv parser, whose limit of 128 KB a cell can be lifted for us alone."""
    spec: Any = find_spec("_csv")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(limits.MAX_BYTES)
    return module


_CSV = _own_csv_module()


@dataclass(frozen=True)
class Dialect:
    """The characters that give a text its cells. An empty `quote` or `escape` means that there is none."""

    separator: str
    quote: str = '"'
    escape: str = ""

    def rows(self, content: bytes) -> Iterator[tuple[int, Row]]:
        """Each row of UTF-8 text, with the number of lines up to its end."""
        reader = _CSV.reader(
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


def find_dialect(content: bytes, options: Options, expected: Expected) -> Dialect:
    """CleverCSV's verdict on the top of UTF-8 text, within what the options and the model leave open."""
    import clevercsv

    lines = _top_lines(content, options.skip_rows)
    sample = _sample(lines)
    given = options.separator or _expected_separator(lines, content, expected)
    candidates = [given] if given else _candidates(sample, expected)
    judged = sample[:_JUDGED_TOP] + sample[_JUDGED_TOP:][-_JUDGED_BOTTOM:]
    text = re.sub(r"[ \t]+" if candidates == [" "] else " +", " ", "\n".join(judged))
    found = clevercsv.Detector().detect(text, delimiters=candidates) if text else None

    # Quotes may first appear below the sample, so the usual one holds unless another was seen.
    quote = "'" if found and found.quotechar == "'" else '"'
    return Dialect(
        separator=given or (found and found.delimiter) or ",",
        quote=quote if options.quote is None else options.quote,
        escape="\\" if found and found.escapechar == "\\" else "",
    )


def _top_lines(content: bytes, skipped: int | None) -> list[str]:
    """The first lines below any comments, without the blank ones."""
    text = (line.decode().strip(" \n").replace("\0", "") for line in islice(io.BytesIO(content), skipped, None))
    lines = []
    size = 0
    for line in islice(dropwhile(COMMENT.match, filter(str.strip, text)), HEAD_ROWS):
        lines.append(line)
        size += len(line)
        if size > 200_000 and len(lines) > 3:
            break
    return lines


def _sample(lines: list[str]) -> list[str]:
    """The lines to judge, with the long ones cut down to their ends."""
    sample: list[str] = []
    for line in lines[:_SAMPLED_LINES]:
        if len(line) > 2 * _LINE_END:
            line = _QUOTED.sub('"x"', line)
        if len(line) > 2 * _LINE_END:
            line = _PROSE_COMMA.sub("", line.replace('"x"', "x"))
            line = line[:_LINE_END] + line[_LINE_END:][-_LINE_END:]
        sample.append(line)
        if sum(map(len, sample)) > _SAMPLED_CHARACTERS:
            break
    return sample


def _candidates(sample: list[str], expected: Expected) -> list[str]:
    """Spaces also part the words of a sentence, so they compete only where the rows have no plainer separator."""
    rows = [_QUOTED.sub("x", line) for line in sample[len(sample) // 2 :]]
    if rows and all(len(_LINED_UP.findall(row)) > 1 for row in rows):
        return [" "]  # lined up with spaces, and perhaps a tab
    marked = [row for row in rows if _PLAIN_MARK.search(row)]
    too_many_words = expected.names and rows and len(rows[-1].split()) > len(expected.names)
    return [*_MARKS] if len(marked) >= 0.9 * len(rows) or too_many_words else [*_MARKS, " "]


def _expected_separator(lines: list[str], content: bytes, expected: Expected) -> str | None:
    """The separator that reveals the model's column names or, without them, its number of columns."""
    if not expected.names or not lines:
        return None
    marks = [mark for mark in (*_MARKS, " ") if any(mark in line for line in lines)]
    found = {mark: max(expected.count_names(line.split(mark)) for line in lines) for mark in marks}
    best = max(found, key=found.__getitem__, default=None)
    if best and found[best] > 1:
        return best
    if expected.count_names(line for line in lines if not any(mark in line for mark in _MARKS)):
        # One column, whose cells are whole lines.
        return next((mark for mark in _MARKS if mark.encode() not in content), ",")
    if expected.reading and (trained := expected.reading.separator):
        last = _QUOTED.sub("x", lines[-1])
        width = len(last.split(None if trained == " " else trained))
        if width > 1 and expected.fits_width(width):
            return trained
    return None
