"""Dates and times in the usual spellings, as naive microseconds (UTC where a zone is given)."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stackviz.data.parsing.cells import Floats, encode, is_date, is_text, matches, parsed_as, to_numpy
from stackviz.data.parsing.numbers import looks_like_number

Moments = NDArray[np.datetime64]
UNIT = "datetime64[us]"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:\d{4}|\d{2})"
_YEAR_FIRST = r"\d{4}[-/.年]\d{1,2}[-/.月]\d{1,2}日?|(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])"
_YEAR_LAST = rf"\d{{1,2}}[-/]\d{{1,2}}[-/]{_YEAR}|\d{{1,2}}\. ?\d{{1,2}}\. ?\d{{4}}|\d\d\.\d\d\.\d\d"
_NAMED = (
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:{_DAY}\.?[- /]?{_MONTH},?[- /]?{_YEAR}|{_MONTH}[- ]{_DAY},?[- ]{_YEAR}|{_MONTH}[- ]\d{{4}})"
)
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?))?"
_PARTS = rf"(?i)^(?P<day>{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED})?(?:(?:^|,? |t)(?P<clock>{_CLOCK}))?$"
_DATE = re.compile(_PARTS)


@dataclass(frozen=True)
class Dates:
    """`values` is NaT where the text is no date. `doubt` is a cell whose day and month could be swapped."""

    values: Moments
    dayfirst: bool | None = None
    doubt: str | None = None


def looks_like_date(cell: str) -> bool:
    return bool(cell) and _DATE.fullmatch(cell) is not None


def looks_measured(cell: str) -> bool:
    return looks_like_number(cell) or looks_like_date(cell)


def parse_dates(text: pa.Array, dayfirst: bool | None, fixed: bool) -> Dates:
    """Read tidy text. Unless `dayfirst` is fixed, it only settles what the cells leave open."""
    parts = pc.extract_regex(text, _PARTS)
    # A million timestamps hold few distinct days and clock times, so each is parsed once.
    days, day_codes = encode(pc.struct_field(parts, "day"))
    clocks, clock_codes = encode(pc.struct_field(parts, "clock"))
    dates = _parse_days(days, dayfirst, fixed)
    offsets = _moments([f"1970-01-01 {clock or '00:00'}" for clock in clocks.to_pylist()]) - np.datetime64(0, "us")
    return Dates(dates.values[day_codes] + offsets[clock_codes], dates.dayfirst, dates.doubt)


def plain_dates(cells: pa.Array) -> Moments | None:
    """The quick way, for a column that has a date type or nothing but ISO dates without a zone."""
    if is_date(cells):
        return to_numpy(cells.cast(pa.timestamp("us"), safe=False))
    return parsed_as(cells, pa.timestamp("us")) if is_text(cells) else None


def numbers_as_dates(values: Floats) -> Moments:
    """Dates stored as numbers: a year, a spreadsheet's day count, 20240131, or Unix time."""
    known = values[np.isfinite(values)]
    typical = np.median(known) if len(known) else 0
    if 1000 <= typical < 3000 or 1e7 <= typical < 3e7:
        return _moments([f"{value:.0f}" for value in values], "%Y" if typical < 3000 else "%Y%m%d")
    days = typical < 1e5
    micros = (values - 25569) * 86400e6 if days else values * (1e6 if typical < 1e11 else 1e3)
    return np.where(np.abs(micros) < 2e17, micros.round(-3), np.nan).astype(UNIT)


def _parse_days(days: pa.Array, dayfirst: bool | None, fixed: bool) -> Dates:
    year_last = matches(days, rf"^(?:{_YEAR_LAST})$")
    others = pc.replace_substring_regex(pc.if_else(year_last, None, days), r"[年月](\d+)日?", r"-\1")
    values = _moments(["1970-01-01" if day == "" else day for day in others.to_pylist()])
    if not year_last.any():
        return Dates(values)

    written = days.filter(year_last).to_pylist()
    by_day, by_month = _year_last(written, "%d/%m"), _year_last(written, "%m/%d")
    lead = int(np.isnat(by_month).sum() - np.isnat(by_day).sum())
    doubt = None
    if lead and not fixed:
        dayfirst = lead > 0
    elif dayfirst is None and "." in written[0]:
        dayfirst = True  # no country writes month.day.year
    elif dayfirst is None:
        differing = np.flatnonzero((by_day != by_month) & ~np.isnat(by_day))
        doubt = written[differing[0]] if len(differing) else None
    values[year_last] = by_day if dayfirst else by_month
    return Dates(values, dayfirst, doubt)


def _year_last(written: list[str], order: str) -> Moments:
    slashed = [re.sub(r"\D+", "/", day) for day in written]
    long, short = _moments(slashed, order + "/%Y"), _moments(slashed, order + "/%y")
    return np.where(np.isnat(short), long, short)


def _moments(text: list[str], layout: str = "mixed") -> Moments:
    parsed = pd.to_datetime(text, format=layout, errors="coerce", utc=True)
    return np.array(parsed.tz_localize(None), dtype=UNIT)
