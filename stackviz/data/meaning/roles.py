"""Guessing what a column is from its name and its own cells. The target plays no part in it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stackviz.arrays import Floats, Ints
from stackviz.data.names import is_placeholder, names_a_counter, names_a_date, names_a_postcode, names_an_identifier
from stackviz.data.notes import listed
from stackviz.data.parsing import cells as cell
from stackviz.data.parsing.notation import Style
from stackviz.data.parsing.numbers import WrittenNumbers, looks_like_number
from stackviz.data.parsing.values import Typed, as_categories, as_dates, as_numbers, as_text, mostly_dates

_TRIAL_ROWS = 5000
_NEAR_A_NUMBER = r"(?i)^.{0,6}[0-9\x{ff10}-\x{ff19}]|^(?:true|false|.?inf|.?∞)"
_WHOLE_DATE = r"^\d+[-/]\d+[-/]\d"
_ENOUGH = 8  # with fewer values than this, being all different is no sign of anything


@dataclass(frozen=True)
class Context:
    """What a guess needs to know about the table around a column.

    Attributes:
        style: What the user and the container say about numbers and dates.
        distinct: The rows to judge by: no copies, so that a table pasted twice over is judged like the original.
        n_left_out: How many rows were left out, which a row number may therefore skip.
        from_file: Whether the cells were written as text.
        headed: Whether a file names its columns, so that one without a name is the odd one out.
    """

    style: Style
    distinct: Ints
    n_left_out: int
    from_file: bool
    headed: bool


def guess(name: str, position: int, cells: pa.Array, context: Context) -> tuple[Typed, str | None]:
    """The column's values, and the reason to ignore it if there is one."""
    typed = read_measure(name, cells, context.style)
    if typed is None:
        return guess_words(name, cells, context)
    if reason := says_nothing(typed):
        return typed, reason
    if typed.kind != "number":
        return typed, None
    if names_a_postcode(name) and not (typed.values % 1 > 0).any():
        return as_categories(cells), None
    can_count = context.from_file or pa.types.is_integer(cells.type)
    return typed, _why_not_a_measure(name, position, typed.values, can_count, context)


def read_measure(name: str, cells: pa.Array, style: Style) -> Typed | None:
    """The column as numbers or dates, if that is what it holds."""
    if cell.is_date(cells):
        return as_dates(cells, style)
    if not cell.is_text(cells):
        return as_numbers(cells, style)
    if _may_be_numbers(cells, style):
        numbers = as_numbers(cells, style)
        if _fits(numbers, cells) and not _is_zero_padded(numbers.values, cells):
            compact = names_a_date(name) and not ((numbers.values < 19000101) | (numbers.values > 99991231)).any()
            if compact and _fits(dates := as_dates(cells, style), cells):
                return dates
            return numbers
    if mostly_dates(cells) and _fits(dates := as_dates(cells, style), cells):
        return dates
    return None


def guess_words(name: str, cells: pa.Array, context: Context) -> tuple[Typed, str | None]:
    """Like `guess`, for a column that holds neither numbers nor dates."""
    once = cells[: context.distinct[-1] + 1].take(context.distinct)
    distinct, codes = cell.encode(once)
    text = cell.words(distinct)
    n_filled = int(cell.to_numpy(text.is_valid())[codes].sum())
    values = text.drop_null().unique()
    share = len(values) / max(n_filled, 1)
    if context.headed and is_placeholder(name) and 0 < n_filled < len(once) / 20:
        return as_text(cells), "no name, and nearly empty"
    if len(values) >= _ENOUGH and not names_a_postcode(name):
        if names_an_identifier(name) and share > 0.3:
            return as_text(cells), "an identifier, by its name"
        if _is_prose(values, share):
            return as_text(cells), None
        if share > 0.9 and n_filled > len(once) / 10:
            units = WrittenNumbers(values[:200]).units()
            if 1 < len(units) < _ENOUGH:
                return as_text(cells), f"amounts in different units: {listed(units)}"
            return as_text(cells), "an identifier: nearly every row has its own value"
    categories = as_categories(cells)
    return categories, says_nothing(categories)


def says_nothing(typed: Typed) -> str | None:
    """Gives "empty", "constant" or None. One value with gaps is not constant: it is a ticked box."""
    values = typed.values
    if typed.kind == "number" and values[0] < values[-1]:
        return None
    missing = pd.isna(values)
    if missing.all():
        return "empty"
    return "constant" if not missing.any() and (values == values[0]).all() else None


def _is_prose(values: pa.Array, share: float) -> bool:
    sample = values[:1000]
    n_words = 1 + pc.mean(pc.count_substring_regex(sample, r" \PL?\pL")).as_py()
    n_unspaced = pc.mean(pc.count_substring_regex(sample, r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")).as_py()
    n_words = max(n_words, n_unspaced / 2)
    return bool(n_words >= 5 or (n_words >= 2.5 and (share > 0.5 or len(values) > 300)))


def _why_not_a_measure(name: str, position: int, values: Floats, can_count: bool, context: Context) -> str | None:
    """Whole numbers are measurements unless they count the rows, or name or place says otherwise."""
    if values[0] % 1 > 0 or values[-1] % 1 > 0:
        return None
    unnamed = position == 0 and can_count and (is_placeholder(name) or names_a_counter(name))
    named = names_an_identifier(name)
    from_start = can_count and 0 <= values[0] <= 1 + context.n_left_out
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
    """A look at the first cells spares most words and dates the full attempt."""
    if looks_like_number((cells[0].as_py() or "").strip()):
        return True
    first = cell.measures(cell.top(cells, 500)).drop_null()
    if len(first) and (not cell.matches(first, _NEAR_A_NUMBER).any() or cell.matches(first, _WHOLE_DATE).all()):
        return False
    if len(cells) <= _TRIAL_ROWS or not len(first):
        return True
    trial = as_numbers(first, style)
    return trial.unread is None or bool(trial.unread.mean() < 0.9)


def _fits(typed: Typed, cells: pa.Array) -> bool:
    """A few stray words do not spoil a measurement, but 0, 1, 2 and '3+' are categories."""
    if typed.unread is None or not typed.unread.any():
        return True
    read = typed.values[~pd.isna(typed.values)]
    share = typed.unread.sum() / (typed.unread.sum() + len(read))
    n_values = len(pd.unique(read))
    n_strays = len(cells.filter(typed.unread).unique())
    return bool(share <= 0.02 or (share <= 0.2 and n_values >= 5 * n_strays) or (n_values > 20 and n_strays <= 2))


def _is_zero_padded(values: Floats, cells: pa.Array) -> bool:
    """Postcodes and product codes keep their leading zeros; quantities do not."""
    if values[0] % 1 > 0 or (not np.isnan(values[0]) and len(cells[0].as_py()) < 4):
        return False
    text = cell.measures(cell.spread(cells, _TRIAL_ROWS)).drop_null()
    return bool(cell.matches(text, r"^0\d{3}").any() and cell.matches(text, r"^\d{4,}$").mean() > 0.8)
