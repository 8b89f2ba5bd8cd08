"""Durations, in seconds: 3:45, 1:02:03, 1h 30m, 2 days 04:00:00, PT90M."""

import re

import numpy as np
import pyarrow as pa

from stackviz.arrays import Floats
from stackviz.data.parsing.cells import matches, top
from stackviz.data.parsing.notation import Duration

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_AMOUNT = r"(\d+(?:\.\d+)?) ?(w(?:ee)?ks?|w|days?|d|h(?:ou)?rs?|h|min(?:ute)?s?|m|sec(?:ond)?s?|s)\.?"
_CLOCK = r"(?P<first>\d+):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?(?P<fraction>[.,]\d+)?"
_DURATION = re.compile(rf"(?P<sign>-)?(?P<words>(?:pt?)?(?:{_AMOUNT}[ ,t]*)+)?(?P<plus>\+)?(?:{_CLOCK})?")


def infer_duration(text: pa.Array) -> Duration | None:
    """How the tidy cells write durations, or None if most are none. One unit alone, as in 90 min, is no duration."""
    sample = [cell.lower() for cell in top(text, 200).to_pylist()]
    found = [match for match in map(_DURATION.fullmatch, sample) if match and (match["words"] or match["first"])]
    if len(found) <= len(sample) / 2:
        return None
    if any(match["first"] for match in found):
        short = matches(text, r"^\d+:\d\d$")
        times_of_day = matches(text, r"^(?:[01]\d|2[0-3]):\d\d$")
        mixed = matches(text, r":\d\d:").any()
        return "h:mm" if short.any() and not mixed and (short == times_of_day).all() else "m:ss"
    units = {unit[0] for match in found for _, unit in re.findall(_AMOUNT, match["words"])}
    has_hours_or_seconds = not units.isdisjoint("hs")  # 3m beside 2w is months
    return "words" if len(units) > 1 and ("m" not in units or has_hours_or_seconds) else None


def parse_durations(text: pa.Array, form: Duration) -> Floats:
    """Each tidy cell's seconds, or NaN where it is no duration."""
    return np.array([_seconds(cell.lower(), form) if cell else np.nan for cell in text.to_pylist()], dtype=float)


def _seconds(cell: str, form: Duration) -> float:
    if cell == "0" or (form == "m:ss" and re.fullmatch(r"\d+(?:\.\d+)?", cell)):
        return float(cell)
    match = _DURATION.fullmatch(cell)
    if not match or not (match["words"] or match["first"]):
        return np.nan
    if re.match(r"p[^t]*m", cell):  # months, which have no fixed length
        return np.nan
    in_words = sum(float(amount) * _SECONDS[unit[0]] for amount, unit in re.findall(_AMOUNT, match["words"] or ""))
    on_clock = 0.0
    if match["first"]:
        on_clock = 60 * float(match["first"]) + float(match["second"])
        if match["third"] or form == "h:mm":
            on_clock = 60 * on_clock + float(match["third"] or 0)
        on_clock += float((match["fraction"] or "0").replace(",", "."))
    if match["sign"]:  # pandas writes an hour less than nothing as -1 days +23:00:00
        return on_clock - in_words if match["plus"] else -(in_words + on_clock)
    return in_words + on_clock
