"""Numbers as people write them: 1,234.5 or 1.234,5, 12%, $5, (3.20), 7 kg."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stackviz.data.options import Decimal
from stackviz.data.parsing.cells import NOT_MEASURED, Floats, matches, parsed_as, to_numpy, without

LARGEST = float(np.finfo(np.float32).max)  # trees in scikit-learn work in float32

_CURRENCY = r"(?:US|[ACR]|NZ|HK)?[$€£¥₹₩₽₺₪฿]|(?:USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|Rs\.?) "
_LETTERS = "A-Za-zÀ-ſµΆ-џぁ-ー一-鿿가-힣"  # \pL would take milliseconds to compile, for every column
_UNIT = rf"[{_LETTERS}°º$€£¥₹₩₽₺₪฿][{_LETTERS}°/²³.]{{0,9}}"
_PARTS = (
    rf"^(?P<open>\()?(?P<sign>[-+])? ?(?:{_CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>[eE][-+]?\d+)?"
    rf" ?(?P<unit>%|{_UNIT})?(?P<close>[-)])?$"
)
_DIGITS = {  # plain, in threes (1,234,567) or in the Indian way (12,34,567); then the fraction
    ".": r"^(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?$",
    ",": r"^(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?$",
}
_NUMBER = re.compile(rf"[-+−(]?\s?(?:{_CURRENCY})?\s?-?[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?\s?[%€$£)-]?")


@dataclass(frozen=True)
class Numbers:
    """`values` is NaN where the text is no number. `doubt` is a cell that either decimal mark would fit."""

    values: Floats
    decimal: Decimal
    unit: str = ""
    doubt: str | None = None


def looks_like_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def plain_numbers(text: pa.Array, decimal: Decimal = ".") -> Floats | None:
    """The quick way, for a column of nothing but machine-written numbers and gaps."""
    if decimal == ",":
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    if (values := parsed_as(text, pa.float64())) is not None:
        return values
    return parsed_as(without(pc.ascii_trim_whitespace(text), NOT_MEASURED), pa.float64())


def evident_decimal(text: pa.Array) -> Decimal | None:
    """The decimal mark that more of these cells need, or None if they do not tell."""
    return _needed_mark(pc.struct_field(pc.extract_regex(text, _PARTS), "digits"))


def parse_numbers(text: pa.Array, decimal: Decimal, fixed: bool) -> Numbers:
    """Read tidy text. Unless `decimal` is fixed, it only settles what the cells leave open."""
    text = _ascii_digits(text)
    parts = pc.extract_regex(text, _PARTS)
    part = {field.name: pc.struct_field(parts, field.name).cast(pa.string()) for field in parts.type}
    evident = None if fixed else _needed_mark(part["digits"])
    decimal = evident or decimal
    valid = matches(part["digits"], _DIGITS[decimal])

    # One word after the numbers is a unit. Several ("1st", "2nd"; "5 kg", "5 lb") change the meaning.
    units = [unit for unit in pc.unique(part["unit"].filter(valid)).to_pylist() if unit]
    has_unit = matches(part["unit"], ".")
    if len(units) > 1 or (units != ["%"] and has_unit.sum() < valid.sum() / 2):
        valid, units = valid & ~has_unit, []

    digits = pc.replace_substring_regex(part["digits"], r"[,' ]" if decimal == "." else r"[.' ]", "")
    percent = matches(part["unit"], "%") & ~matches(part["exponent"], ".")
    exponent = pc.if_else(percent, "e-2", part["exponent"])  # exact, where dividing by 100 would round twice
    spelled = pc.binary_join_element_wise(pc.replace_substring(digits, ",", "."), exponent, "")
    values = to_numpy(pc.if_else(valid, spelled, None).cast(pa.float64()))
    marks = pc.binary_join_element_wise(part["open"], part["sign"], part["inner"], part["close"], "")
    values = np.where(matches(marks, r"^(?:-|\(\))$"), -values, values)
    values[~matches(marks, r"^(?:[-+]?|\(\))$")] = np.nan
    values[matches(text, r"(?i)^[-+]?(?:inf|infinity|∞)$")] = np.inf

    doubtful = text.filter(valid & matches(part["digits"], "," if decimal == "." else "[.,]"))
    doubt = doubtful[0].as_py() if len(doubtful) and not (fixed or evident) else None
    return Numbers(values, decimal, "".join(units), doubt)


def _needed_mark(digits: pa.Array) -> Decimal | None:
    point, comma = matches(digits, _DIGITS["."]), matches(digits, _DIGITS[","])
    lead = int((point & ~comma).sum()) - int((comma & ~point).sum())
    return None if lead == 0 else "." if lead > 0 else ","


def _ascii_digits(text: pa.Array) -> pa.Array:
    """Full-width digits, typographic minus signs and apostrophes as their plain equivalents."""
    if not matches(text, r"[−–’\x{ff01}-\x{ff5e}]").any():
        return text
    return pc.replace_substring(pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[−–]", "-"), "’", "'")
