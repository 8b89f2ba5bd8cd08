"""Whether a row names the columns below it, and which name belongs to which."""

from dataclasses import dataclass, field
from itertools import pairwise

from stackviz.data.names import is_placeholder, is_usual_heading, names_a_counter, names_the_target
from stackviz.data.parsing.cells import NOT_MEASURED
from stackviz.data.parsing.dates import looks_measured
from stackviz.data.reading.raw import Expected

Row = list[str]

MIN_MEASUREMENTS = 10
JUDGED_ROWS = 10
JUDGED_COLUMNS = 30  # at each end of a wide table


@dataclass
class Contrast:
    """How the cells of a row differ from the columns below them."""

    words: int = 0
    """Words atop columns of numbers."""
    numbers: list[str] = field(default_factory=list)
    """Numbers atop columns of numbers."""
    new: int = 0
    """Words atop columns of categories that are none of those categories."""
    familiar: int = 0
    """Words that their column holds again."""


def contrast(row: Row, below: list[Row]) -> Contrast:
    """Compare a row with those below it, column by column."""
    found = Contrast()
    below = [other for other in below if other != row]  # pasted files repeat their header
    for at, cell in enumerate(row):
        if cell in NOT_MEASURED or JUDGED_COLUMNS <= at < len(row) - JUDGED_COLUMNS:
            continue
        column = [other[at] for other in below if at < len(other) and other[at] not in NOT_MEASURED]
        sample = column[-20:]
        if sum(map(looks_measured, sample)) > 0.7 * len(sample):
            if looks_measured(cell):
                found.numbers.append(cell)
            else:
                found.words += 1
        elif cell in column:
            found.familiar += 1
        elif column and len(set(column)) <= len(column) / 5:
            found.new += 1
    return found


def is_header(row: Row, below: list[Row], expected: Expected) -> bool:
    """Whether the row is unlike those below it. A few rows cannot show that, but a model knows its own values."""
    if not expected.count_names(row) and not expected.levels.isdisjoint(row):
        return False
    if not below:
        return not any(map(looks_measured, row))
    found = contrast(row, below)
    if found.words > found.familiar and found.words >= len(found.numbers):
        return True
    if expected.reading and not expected.reading.header:
        return False
    if not found.numbers:
        headings = set(filter(is_usual_heading, row[:JUDGED_COLUMNS]))
        return found.familiar < max(1, found.new) or bool(headings.difference(*below))
    if found.familiar:
        return False
    # Numbers can be names too: pandas writes 0, 1, 2, and spectra are headed by wavelengths.
    digits = [cell for cell in row if cell.isdigit()]
    counting = len(digits) > 2 and digits == [str(at) for at in range(len(digits))]
    if counting and len(digits) >= len(row) - 2 and row not in below:
        return True
    named = found.words or found.new or any(map(names_the_target, (row[0], row[-1])))
    return bool(named) and _in_order(found.numbers)


def starts_with_row_names(names: Row, below: list[Row], expected: Expected, quoted_numbers: bool) -> bool:
    """Whether a header that is one name short leaves out the first column, as R does, rather than the last."""
    if expected.usual:
        judged = below[:JUDGED_ROWS]
        n_if_shifted = sum(expected.count_usual(names[:JUDGED_COLUMNS], row[1:]) for row in judged)
        n_as_written = sum(expected.count_usual(names[:JUDGED_COLUMNS], row) for row in judged)
        if abs(n_if_shifted - n_as_written) > len(judged) / 2:
            return n_if_shifted > n_as_written
    if expected.names and is_placeholder(expected.names[0]) != is_placeholder(expected.names[-1]):
        return is_placeholder(expected.names[0])
    if is_usual_heading(names[0]) or names_a_counter(names[0]):
        return quoted_numbers and all(row[0].isdigit() for row in below)
    rows = list(dict.fromkeys(tuple(row) for row in below if row != names))
    firsts = [row[0] for row in rows]
    are_distinct = len(set(firsts)) > 0.9 * len(firsts)
    if sum(first.isdecimal() for first in firsts) > 0.9 * len(firsts):
        return are_distinct and (quoted_numbers or _in_order([first for first in firsts if first.isdecimal()]))
    if looks_measured(firsts[0]):
        return False
    if are_distinct or len(names) < MIN_MEASUREMENTS:
        return are_distinct
    # Rows may also be named by their class, in front of a long run of nothing but measurements.
    return all(map(looks_measured, rows[0][1:])) and not all(row[-1].isdecimal() for row in rows)


def _in_order(numbers: list[str]) -> bool:
    try:
        steps = [float(b.replace(",", ".")) - float(a.replace(",", ".")) for a, b in pairwise(numbers)]
    except ValueError:
        return len(set(numbers)) == len(numbers)
    return all(step > 0 for step in steps) or all(step < 0 for step in steps)
