"""One column's cells to typed values. Training rows and new rows both come through here."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stackviz.data.notes import count, listed, quoted
from stackviz.data.options import Decimal, Kind
from stackviz.data.parsing import cells as cell
from stackviz.data.parsing.cells import DASHES, MISSING, Floats, Ints, Mask
from stackviz.data.parsing.dates import looks_like_date, numbers_as_dates, parse_dates, plain_dates
from stackviz.data.parsing.numbers import LARGEST, parse_numbers, plain_numbers
from stackviz.data.parsing.spellings import match, sort_out, tally

HUGE = "Infinite or huge values count as missing in {}."
_TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Style:
    """How to read what the cells leave open. What the user chose is `fixed`, and overrules the cells."""

    decimal: Decimal = "."
    decimal_known: bool = False
    decimal_fixed: bool = False
    dayfirst: bool | None = None
    dayfirst_fixed: bool = False


@dataclass(frozen=True)
class Typed:
    """A column's values, how they were read, and remarks for `Findings`."""

    kind: Kind
    values: Any
    remarks: dict[str, str] = field(default_factory=dict)
    decimal: Decimal = "."
    dayfirst: bool | None = None
    doubt: str | None = None
    unread: Mask | None = None
    """The cells that hold something, but not of this kind."""

    def take(self, rows: Ints) -> "Typed":
        unread = None if self.unread is None else self.unread[rows]
        return replace(self, values=self.values[rows], unread=unread)


def as_numbers(cells: pa.Array, style: Style) -> Typed:
    if cell.is_date(cells):
        cells = cell.tidy(cells)
    if not cell.is_text(cells):
        return _bounded(Typed("number", cell.to_numpy(cells.cast(pa.float64(), safe=False))))
    quick = style.decimal == "." or style.decimal_known
    if quick and (plain := plain_numbers(cells, style.decimal)) is not None:
        return _bounded(Typed("number", plain, decimal=style.decimal))

    distinct, codes = cell.encode(cells)
    text = cell.measures(distinct)
    numbers = parse_numbers(text, style.decimal, style.decimal_fixed)
    values: Floats = numbers.values
    for word, value in _TRUTH.items():
        values[cell.matches(text, f"(?i)^{word}$")] = value
    unread = np.isnan(values) & cell.to_numpy(text.is_valid())
    remarks = _unread("numbers", text, unread, codes)
    if numbers.unit == "%":
        remarks["Percentages were read as fractions (50% as 0.5) in {}."] = ""
    elif numbers.unit:
        remarks["The unit after each number was dropped in {}."] = quoted(numbers.unit)
    if numbers.doubt and not style.decimal_known:
        mark, other = ("comma", ".") if numbers.decimal == "," else ("point", ",")
        sentence = f"The {mark} was taken as the decimal mark in {{}}. If it is not, set decimal to '{other}'."
        remarks[sentence] = quoted(numbers.doubt)
    return _bounded(Typed("number", values, remarks, numbers.decimal, unread=unread).take(codes))


def as_dates(cells: pa.Array, style: Style) -> Typed:
    if (plain := plain_dates(cells)) is not None:
        return Typed("date", plain)
    distinct, codes = cell.encode(cells)
    text = cell.measures(distinct)
    numbers = plain_numbers(text)
    dates = parse_dates(text, style.dayfirst, style.dayfirst_fixed)
    values = dates.values if numbers is None else numbers_as_dates(numbers)
    unread = np.isnat(values) & cell.to_numpy(text.is_valid())
    remarks = _unread("dates", text, unread, codes)
    if dates.doubt:
        sentence = "Is the day or the month first in {}? The month was taken; set dayfirst to settle it."
        remarks[sentence] = quoted(dates.doubt)
    return Typed("date", values, remarks, dayfirst=dates.dayfirst, doubt=dates.doubt, unread=unread).take(codes)


def as_text(cells: pa.Array) -> Typed:
    return Typed("text", pd.array(words(cells), dtype="str"))


def as_categories(cells: pa.Array, known: tuple[str, ...] | None = None) -> Typed:
    """Categories in sorted order. Given the `known` ones of a training table, unseen ones follow them."""
    distinct, codes = cell.encode(cells)
    spellings: list[str | None] = words(distinct).to_pylist()
    remarks = {}
    if known is None:
        counts = {text: rows for text, rows in tally(spellings, np.bincount(codes).tolist()).items() if text}
        same, _ = sort_out(counts)
        known = tuple(sorted(counts.keys() - {text for variants in same for text in variants[1:]}))
        if same:
            remarks["Values that differ only by case or spacing were merged in {}."] = listed(same[0])

    places = np.array(match_values(spellings, known), dtype=np.int64)
    strangers = {at: text for at, text in enumerate(spellings) if text is not None and places[at] < 0}
    unseen = sorted(set(strangers.values()))
    if unseen:
        places[list(strangers)] = len(known) + np.array(match(strangers.values(), unseen))
        remarks["Categories that were not in the training table appear in {}. They count as missing."] = listed(unseen)
    categories = pd.Index([*known, *unseen], dtype="str")
    return Typed("category", pd.Categorical.from_codes(places[codes], categories), remarks)


def match_values(spellings: list[str | None], known: tuple[str, ...]) -> list[int]:
    """Like `match`, and a number also finds itself in another spelling: 7, 7.0 and 007."""
    places = match(spellings, known)
    if all(place >= 0 or text is None for place, text in zip(places, spellings, strict=True)):
        return places
    by_value = {number: place for place, text in enumerate(known) if (number := _number(text)) is not None}
    return [
        by_value.get(_number(text), -1) if place < 0 else place  # type: ignore[arg-type]
        for place, text in zip(places, spellings, strict=True)
    ]


def words(cells: pa.Array) -> pa.Array:
    """Tidy text, null where it marks a gap. A dash is a value in a column that also has a plus."""
    text = cell.tidy(cells)
    signs = pc.any(pc.equal(text, "+")).as_py()
    return cell.without(text, MISSING if signs else MISSING | DASHES)


def mostly_dates(cells: pa.Array) -> bool:
    sample = cell.measures(cell.top(cells, 200)).drop_null()[:50].to_pylist()
    return sum(map(looks_like_date, sample)) > len(sample) / 2


def _number(text: str | None) -> float | None:
    try:
        value = float(text or "")
    except ValueError:
        return None
    return value if abs(value) < 2**53 else None


def _bounded(numbers: Typed) -> Typed:
    huge = np.abs(numbers.values) > LARGEST
    if not huge.any():
        return numbers
    detail = f"{count(int(huge.sum()), 'cell')}: {listed(np.unique(numbers.values[huge]).tolist(), 3)}"
    values = np.where(huge, np.nan, numbers.values)
    return replace(numbers, values=values, remarks={**numbers.remarks, HUGE: detail})


def _unread(what: str, text: pa.Array, unread: Mask, codes: Ints) -> dict[str, str]:
    if not unread.any():
        return {}
    detail = f"{count(int(unread[codes].sum()), 'cell')}: {listed(text.filter(unread).to_pylist(), 3)}"
    return {f"Cells that are not {what} count as missing in {{}}.": detail}
