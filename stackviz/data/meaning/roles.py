"""Guessing what a column is from its name and its own cells. The target plays no part in it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stackviz.data.names import is_placeholder, names_a_counter, names_a_date, names_an_identifier
from stackviz.data.options import Kind
from stackviz.data.parsing import cells as cell
from stackviz.data.parsing.cells import Floats, Ints
from stackviz.data.parsing.values import Style, Typed, as_categories, as_dates, as_numbers, as_text, mostly_dates, words

REASONS: dict[Kind, str] = {
    "number": "holds numbers",
    "category": "holds repeated values",
    "date": "holds dates",
    "text": "holds free text",
}
_TRIAL_ROWS = 5000
_ENOUGH = 8  # with fewer values than this, being all different is no sign of anything


@dataclass(frozen=True)
class Context:
    """What a guess needs to know about the table around a column."""

    style: Style
    distinct: Ints
    """The rows to judge by: no copies, so that a table pasted twice over is judged like the original."""
    left_out: int
    from_file: bool
    headed: bool
    """Whether a file names its columns, so that one without a name is the odd one out."""


def read_as(kind: Kind, cells: pa.Array, style: Style) -> Typed:
    if kind == "number":
        return as_numbers(cells, style)
    if kind == "date":
        return as_dates(cells, style)
    return as_categories(cells) if kind == "category" else as_text(cells)


def read_measure(name: str, cells: pa.Array, style: Style) -> Typed | None:
    """The column as numbers or dates, if that is what it holds."""
    if cell.is_date(cells):
        return as_dates(cells, style)
    if not cell.is_text(cells):
        return as_numbers(cells, style)
    if _may_be_numbers(cells, style):
        numbers = as_numbers(cells, style)
        if _fits(numbers, cells) and not _zero_padded(numbers.values, cells):
            compact = names_a_date(name) and not ((numbers.values < 19000101) | (numbers.values > 21001231)).any()
            return as_dates(cells, style) if compact else numbers
    if mostly_dates(cells) and _fits(dates := as_dates(cells, style), cells):
        return dates
    return None


def guess(name: str, position: int, cells: pa.Array, context: Context) -> tuple[Typed, str | None]:
    """The column's values, and the reason to ignore it if there is one."""
    typed = read_measure(name, cells, context.style)
    if typed is None:
        return _guess_words(name, cells, context)
    if reason := says_nothing(typed):
        return typed, reason
    if typed.kind == "number":
        counted = context.from_file or pa.types.is_integer(cells.type)
        return typed, _numbered(name, position, typed.values, counted, context)
    return typed, None


def says_nothing(typed: Typed) -> str | None:
    """One value with gaps is not constant: it is a ticked box."""
    values = typed.values
    if typed.kind == "number" and values[0] < values[-1]:
        return None
    missing = pd.isna(values)
    if missing.all():
        return "empty"
    return "constant" if not missing.any() and (values == values[0]).all() else None


def _guess_words(name: str, cells: pa.Array, context: Context) -> tuple[Typed, str | None]:
    once = cells[: context.distinct[-1] + 1].take(context.distinct)
    distinct, codes = cell.encode(once)
    text = words(distinct)
    filled = int(cell.to_numpy(text.is_valid())[codes].sum())
    values = text.drop_null().unique()
    share = len(values) / max(filled, 1)
    if context.headed and is_placeholder(name) and 0 < filled < len(once) / 20:
        return as_text(cells), "no name, and nearly empty"
    if len(values) >= _ENOUGH:
        if names_an_identifier(name) and share > 0.3:
            return as_text(cells), "an identifier, by its name"
        if _is_prose(values, share):
            return as_text(cells), None
        if share > 0.9 and filled > len(once) / 10:
            return as_text(cells), "an identifier: nearly every row has its own value"
    categories = as_categories(cells)
    return categories, says_nothing(categories)


def _is_prose(values: pa.Array, share: float) -> bool:
    sample = values[:1000]
    length = 1 + pc.mean(pc.count_substring_regex(sample, r" \PL?\pL")).as_py()
    unspaced = pc.mean(pc.count_substring_regex(sample, r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")).as_py()
    length = max(length, unspaced / 2)
    return bool(length >= 5 or (length >= 2.5 and (share > 0.5 or len(values) > 300)))


def _numbered(name: str, position: int, values: Floats, counted: bool, context: Context) -> str | None:
    """Whole numbers are measurements unless they count the rows, or name or place says otherwise."""
    if values[0] % 1 > 0 or values[-1] % 1 > 0:
        return None
    unnamed = position == 0 and counted and (is_placeholder(name) or names_a_counter(name))
    named = names_an_identifier(name)
    from_start = counted and 0 <= values[0] <= 1 + context.left_out
    if not (unnamed or named or from_start):
        return None
    values = values[context.distinct]
    values = values[~np.isnan(values)]
    if len(values) < _ENOUGH or (values % 1).any():
        return None
    steps = np.diff(values)
    if (steps > 0).all() and (steps == 1).mean() > 0.8:
        return "a row number"
    if not (named or unnamed):
        return None
    share = len(pd.unique(values)) / len(values)
    if named:
        return "an identifier, by its name" if share > 0.3 and share * len(values) >= _ENOUGH else None
    exported = name == "index" or (context.headed and is_placeholder(name))
    if exported and (share == 1 or (steps == 1).mean() > 0.5):
        return "a row number"  # the index of a DataFrame that was filtered, shuffled or joined
    if share == 1 and np.ptp(values) < 1.5 * len(values) and values.min() < len(values) / 4:
        return "a row number"
    if share > 0.8 and context.from_file and np.median(values) >= 1e5:
        return "an identifier: a first column of long numbers that hardly repeat"
    return None


def _may_be_numbers(cells: pa.Array, style: Style) -> bool:
    """A trial on the top of a long column spares most text the full attempt."""
    if len(cells) <= _TRIAL_ROWS:
        return True
    trial = as_numbers(cell.top(cells, 500), style)
    return trial.unread is None or bool(trial.unread.mean() < 0.9)


def _fits(typed: Typed, cells: pa.Array) -> bool:
    """A few stray words do not spoil a measurement, but 0, 1, 2 and '3+' are categories."""
    if typed.unread is None or not typed.unread.any():
        return True
    read = typed.values[~pd.isna(typed.values)]
    share = typed.unread.sum() / (typed.unread.sum() + len(read))
    values, strays = len(pd.unique(read)), len(cells.filter(typed.unread).unique())
    return bool(share <= 0.02 or (share <= 0.2 and values >= 5 * strays) or (values > 20 and strays <= 2))


def _zero_padded(values: Floats, cells: pa.Array) -> bool:
    """Postcodes and product codes keep their leading zeros; quantities do not."""
    if values[0] % 1 > 0 or (not np.isnan(values[0]) and len(cells[0].as_py()) < 4):
        return False
    text = cell.measures(cells[:_TRIAL_ROWS]).drop_null()
    return bool(cell.matches(text, r"^0\d{3}").any() and cell.matches(text, r"^\d{4,}$").all())
