"""Dates and times in the usual spellings, as microseconds with no zone attached."""

import re
from datetime import date
from string import ascii_letters

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stackviz.arrays import Floats
from stackviz.data.parsing.cells import encode, is_date, is_text, matches, parsed_as, to_numpy
from stackviz.data.parsing.notation import Epoch, Notation
from stackviz.data.parsing.numbers import looks_like_number

Moments = NDArray[np.datetime64]
UNIT = "datetime64[us]"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:\d{4}|\d{2})"
_YEAR_FIRST = r"\d{4}[-/.年]\d{1,2}[-/.月]\d{1,2}日?|(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])|\d{4}-W[0-5]\d"
_YEAR_LAST = rf"\d{{1,2}}[-/]\d{{1,2}}[-/]{_YEAR}|\d{{1,2}}\. ?\d{{1,2}}\. ?\d{{4}}|\d\d\.\d\d\.\d\d"
_NAMED = (
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:{_DAY}\.?[- /]?{_MONTH},?[- /]?{_YEAR}|{_MONTH}[- ]{_DAY},?[- ]{_YEAR}|{_MONTH}[- ]\d{{4}})"
)
# Hours ahead of UTC. Names with several meanings, such as IST and BST, are left out; CST is the American one.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONE = rf"(?:utc|gmt)?[-+]\d\d(?::?\d\d)?|{'|'.join(_ZONES)}"
_CLOCK = rf"(?P<clock>\d{{1,2}}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?)(?: ?(?P<zone>{_ZONE}))?"
_PARTS = rf"(?i)^(?P<day>{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED})?(?:(?:^|,? |t){_CLOCK})?$"
_DATE = re.compile(_PARTS)
_ISO_WEEK = r"(?i)^\d{4}-W"
_SHORT_YEAR = re.compile(r"(?!\d{4}).*\D(\d\d)")
_SPREADSHEET_EPOCH = 25_569  # the day count of 1970-01-01
_LIKELY_DAY_COUNTS = (10_000, 73_000)  # 1927 to 2099
_EPOCH_RANGES: dict[Epoch, tuple[float, float]] = {
    "year": (1000, 3000),
    "yyyymmdd": (1e7, 3e7),
    "days": (-np.inf, 1e5),
    "seconds": (-1e11, 1e11),
    "milliseconds": (-2e14, 2e14),
}
_YEARS_AHEAD = 10  # how far past the training dates a two-digit year may lie


def looks_like_date(cell: str) -> bool:
    """Whether the text is a date, a time of day, or both."""
    return bool(cell) and _DATE.fullmatch(cell) is not None


def looks_measured(cell: str) -> bool:
    """Whether the text is a number or a date."""
    return looks_like_number(cell) or looks_like_date(cell)


def plain_dates(cells: pa.Array) -> Moments | None:
    """The quick way, for a date type or nothing but ISO dates without a zone; else None. A zoned type gives UTC."""
    if is_date(cells):
        return to_numpy(cells.cast(pa.timestamp("us"), safe=False))
    return parsed_as(cells, pa.timestamp("us")) if is_text(cells) else None


def to_utc(local: Moments, zone: str) -> Moments:
    """Local times in a zone, such as "+02:00" or "Europe/Paris", as UTC. "" leaves them as they are."""
    if zone in ("", "UTC"):
        return local
    zoned = pd.DatetimeIndex(local).tz_localize(zone, ambiguous=False, nonexistent="shift_forward")
    return np.array(zoned.tz_convert(None), dtype=UNIT)


def last_year_for(values: Moments) -> int:
    """The latest year that two digits should stand for in new rows, given the training dates."""
    known = values[~np.isnat(values)]
    if not len(known):
        return date.today().year
    first, last = np.array([known.min(), known.max()]).astype("datetime64[Y]").astype(int) + 1970
    wanted = max(date.today().year, last + _YEARS_AHEAD)
    return int(min(wanted, first + 99) if last - first < 100 else date.today().year)


def infer_epoch(numbers: Floats) -> Epoch:
    """How numbers stand for dates: as years, as 20240131, as a spreadsheet's day count, or as Unix time."""
    known = numbers[np.isfinite(numbers)]
    typical = np.median(known) if len(known) else 0
    return next((epoch for epoch, (low, high) in _EPOCH_RANGES.items() if low <= typical < high), "milliseconds")


def numbers_as_dates(numbers: Floats, epoch: Epoch | None) -> Moments:
    """NaT where a number is not of this epoch. With none, only 20240131 and a spreadsheet's day counts are dates."""
    if epoch is None:
        is_day_count = (numbers >= _LIKELY_DAY_COUNTS[0]) & (numbers <= _LIKELY_DAY_COUNTS[1])
        return np.where(is_day_count, numbers_as_dates(numbers, "days"), numbers_as_dates(numbers, "yyyymmdd"))
    low, high = _EPOCH_RANGES[epoch]
    numbers = np.where((low <= numbers) & (numbers < high), numbers, np.nan)
    if epoch in ("year", "yyyymmdd"):
        return _moments([f"{number:.0f}" for number in numbers], "%Y" if epoch == "year" else "%Y%m%d")
    if epoch == "days":
        micros = (numbers - _SPREADSHEET_EPOCH) * 86400e6
    else:
        micros = numbers * (1e6 if epoch == "seconds" else 1e3)
    return np.where(np.abs(micros) < 2e17, micros.round(-3), np.nan).astype(UNIT)


class WrittenDates:
    """Tidy cells, each taken apart into its day, clock and zone.

    A million timestamps hold few distinct days and clock times, so each of those is parsed once.
    """

    def __init__(self, text: pa.Array) -> None:
        parts = pc.extract_regex(text, _PARTS)
        self._days, self._day_codes = encode(pc.struct_field(parts, "day"))
        self._clocks, self._clock_codes = encode(pc.struct_field(parts, "clock"))
        self._zones, self._zone_codes = encode(pc.struct_field(parts, "zone"))
        self._year_is_last = matches(self._days, rf"^(?:{_YEAR_LAST})$")
        self._numeric_days: list[str] = self._days.filter(self._year_is_last).to_pylist()

    def infer(self, dayfirst: bool | None) -> Notation:
        """The notation that these cells show. A `dayfirst` that is given overrules them."""
        last_year = self._infer_last_year()
        if dayfirst is None and self._numeric_days:
            by_day, by_month = self._both_ways(last_year)
            if lead := int(np.isnat(by_month).sum() - np.isnat(by_day).sum()):
                dayfirst = lead > 0
            elif "." in self._numeric_days[0]:
                dayfirst = True
        zones = [_zone_name(zone) for zone in self._zones.to_pylist()]
        cells_in_zone = np.bincount(self._zone_codes) * np.array([zone != "" for zone in zones])
        ambiguous = dayfirst is None and self.undecided() is not None
        return Notation(dayfirst=dayfirst, ambiguous=ambiguous, last_year=last_year, zone=zones[cells_in_zone.argmax()])

    def undecided(self) -> str | None:
        """A day that is another with its day and month swapped, if there is one."""
        by_day, by_month = self._both_ways(date.today().year)
        differing = np.flatnonzero((by_day != by_month) & ~np.isnat(by_day) & ~np.isnat(by_month))
        return next((self._numeric_days[at] for at in differing if "." not in self._numeric_days[at]), None)

    def values(self, notation: Notation) -> Moments:
        """Each cell's moment, or NaT where it does not fit the notation."""
        clocks = _moments([f"1970-01-01 {clock or '00:00'}" for clock in self._clocks.to_pylist()])
        local = self._day_values(notation)[self._day_codes] + (clocks - np.datetime64(0, "us"))[self._clock_codes]
        if notation.zone:
            for code, zone in enumerate(self._zones.to_pylist()):
                rows = self._zone_codes == code
                local[rows] = to_utc(local[rows], _zone_name(zone) or notation.zone)
        return local

    def _day_values(self, notation: Notation) -> Moments:
        last_year = notation.last_year or date.today().year
        others = pc.if_else(self._year_is_last, None, self._days)
        others = pc.replace_substring_regex(others, r"[年月](\d+)日?", r"-\1").to_pylist()
        values = _moments(["1970-01-01" if day == "" else _with_century(day or "", last_year) for day in others])
        if (is_week := matches(self._days, _ISO_WEEK)).any():
            values[is_week] = _moments([f"{week}-1" for week in self._days.filter(is_week).to_pylist()], "%G-W%V-%u")
        by_day, by_month = self._both_ways(last_year)
        if notation.dayfirst is not None or notation.ambiguous:
            values[self._year_is_last] = by_day if notation.dayfirst else by_month
            return values
        # With no order known, only a cell that settles it alone is read. No country writes month.day.year.
        dotted = np.array(["." in day for day in self._numeric_days], dtype=bool)
        surely_by_day = dotted | np.isnat(by_month) | (by_day == by_month)
        by_month[~np.isnat(by_day)] = np.datetime64("NaT", "us")
        values[self._year_is_last] = np.where(surely_by_day, by_day, by_month)
        return values

    def _both_ways(self, last_year: int) -> tuple[Moments, Moments]:
        slashed = [re.sub(r"\D+", "/", _with_century(day, last_year)) for day in self._numeric_days]
        return _moments(slashed, "%d/%m/%Y"), _moments(slashed, "%m/%d/%Y")

    def _infer_last_year(self) -> int:
        """This year, unless two-digit years run from the last few through it, as those of due dates do."""
        now = date.today().year
        found = filter(None, map(_SHORT_YEAR.fullmatch, self._days.drop_null().to_pylist()))
        ahead = {(int(match[1]) - now) % 100 for match in found}
        if ahead.isdisjoint((99, 0)) or not ahead.isdisjoint(range(40, 60)):
            return now
        return now + max((years for years in ahead if years < 40), default=0)


def _with_century(day: str, last_year: int) -> str:
    if match := _SHORT_YEAR.fullmatch(day):
        return f"{day[:-2]}{last_year - (last_year - int(match[1])) % 100}"
    return day


def _zone_name(written: str | None) -> str:
    """Gives "UTC", an offset such as "+02:00", or "" for no zone or an impossible one."""
    if not written:
        return ""
    if written.isalpha():
        ahead = _ZONES[written.lower()]
        return f"{ahead:+03}:00" if ahead else "UTC"
    written = written.lstrip(ascii_letters)
    hours, minutes = written[:3], written[3:].lstrip(":") or "00"
    return f"{hours}:{minutes}" if abs(int(hours)) < 24 and int(minutes) < 60 else ""


def _moments(text: list[str], layout: str = "mixed") -> Moments:
    return np.array(pd.to_datetime(text, format=layout, errors="coerce"), dtype=UNIT)
