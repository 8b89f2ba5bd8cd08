"""Numbers as people write them: 1,234.5 or 1.234,5, 12%, $5, (3.20), 1.2K, 7 kg."""

import re
from collections import Counter
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stackviz.arrays import Bools, Floats, Ints
from stackviz.data.options import Decimal
from stackviz.data.parsing.cells import NOT_MEASURED, encode, is_ascii, matches, parsed_as, to_numpy, without
from stackviz.data.parsing.notation import Notation, Style
from stackviz.data.parsing.spellings import tally

LARGEST = float(np.finfo(np.float32).max)  # trees in scikit-learn work in float32

_SIGNS = "$€£¥₹₩₽₺₪฿"
_CURRENCY = rf"(?:US|[ACR]|NZ|HK)?[{_SIGNS}]|(?:USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|Rs\.?) "
_SAME_CURRENCY = {"us$": "$", "usd": "$", "eur": "€", "gbp": "£", "jpy": "¥", "inr": "₹", "rs": "₹"}
_LETTERS = "A-Za-zÀ-ſµΆ-џぁ-ー一-鿿가-힣"
_WORD = rf"[{_LETTERS}°º{_SIGNS}][{_LETTERS}{_SIGNS}°/²³.]{{0,9}}"
_PARTS = (
    r"^(?P<before>[^0-9]*?)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?:[eE]\+?(?P<exponent>-?\d{1,4}))?(?P<after>[^0-9]*)$"
)
_AROUND = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<currency>{_CURRENCY})? ?(?P<inner>[-(])?0"
    rf" ?(?P<suffix>%|{_WORD}(?: {_WORD})?)?(?P<close>[-)])?"
)
_NUMBER_WORDS = {"true": 1.0, "false": 0.0} | {
    sign + word: np.inf for sign in ("", "-", "+") for word in ("inf", "infinity", "∞")
}
_SIGN_OF = {"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}
_DIGITS = {  # plain, in threes (1,234,567) or in the Indian way (12,34,567); then the fraction
    ".": r"^(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?$",
    ",": r"^(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?$",
}
_OTHER: dict[Decimal, Decimal] = {".": ",", ",": "."}
_EITHER_WAY = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")
_NUMBER = re.compile(rf"[-+−(]?\s?(?:{_CURRENCY})?\s?-?[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?\s?[%€$£)-]?")
_POWERS = {"k": 3, "thousand": 3, "tsd": 3, "m": 6, "mn": 6, "mio": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
_MAGNITUDE = re.compile(rf"(?i)({'|'.join(_POWERS)})\.?(?: |$|(?=[{_SIGNS}]))(.*)")


def looks_like_number(cell: str) -> bool:
    """Whether the text is a number, perhaps with a currency or a percent sign."""
    return _NUMBER.fullmatch(cell) is not None


def plain_numbers(text: pa.Array, decimal: Decimal = ".") -> Floats | None:
    """The quick way, for a column of nothing but machine-written numbers and gaps; else None."""
    if decimal == ",":
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    if (values := parsed_as(text, pa.float64())) is not None:
        return values
    return parsed_as(without(pc.ascii_trim_whitespace(text), NOT_MEASURED), pa.float64())


def leaves_mark_open(text: pa.Array, mark: Decimal) -> bool:
    """Whether cells have this mark, and in the first of them it could as well separate thousands, as in 1.250."""
    marked = text.filter(pc.match_substring(text, mark))[:30].to_pylist()
    return bool(marked) and all(map(_EITHER_WAY.fullmatch, marked))


def other_mark_among(values: Floats) -> Literal["decimal", "either"]:
    """What a mark that the column never uses would mean in 1,234: beside values like 1.234, the decimal mark."""
    small = values[:200][np.abs(values[:200]) < 1000]
    return "decimal" if (small.round(2) != small).any() else "either"


class WrittenNumbers:
    """Tidy cells, each taken apart into its digits and what stands around them, such as "-$0" or "0 kg".

    A column has few different surroundings, so each is read once.
    """

    def __init__(self, text: pa.Array) -> None:
        self._text = _ascii_digits(text)
        parts = pc.extract_regex(self._text, _PARTS)
        part = {field.name: pc.struct_field(parts, field.name).cast(pa.string()) for field in parts.type}
        self._digits = part["digits"]
        self._exponents = part["exponent"]
        surroundings, self._codes = encode(pc.binary_join_element_wise(part["before"], part["after"], "0"))
        self._surroundings = [_AROUND.fullmatch(around or "") for around in surroundings.to_pylist()]
        self._signs = np.array([_sign(around) for around in self._surroundings])[self._codes]
        self._fits = {
            mark: matches(self._digits, pattern) & ~np.isnan(self._signs) for mark, pattern in _DIGITS.items()
        }
        self._has = {mark: to_numpy(pc.match_substring(self._digits, mark).fill_null(False)) for mark in _DIGITS}
        self._is_number = self._fits["."] | self._fits[","]

    def infer(self, style: Style) -> tuple[Notation, str | None]:
        """The notation that these cells show, and a cell whose decimal mark they leave in doubt."""
        decimal, doubt = (style.decimal, None) if style.decimal else self._infer_decimal(style.separator)
        abbreviated = bool((self._powers_and_units(abbreviated=False)[0] == _POWERS["k"]).any())
        counts = self._unit_counts(abbreviated)
        n_bare = counts.pop("", 0)
        unit = max(counts, key=counts.__getitem__, default="")
        if counts[unit] < n_bare and unit not in ("%", *_SIGNS):
            unit = ""  # a word after a few of the numbers is not the column's unit

        notation = Notation(decimal=decimal, unit=unit, abbreviated=abbreviated)
        found: dict[str, object] = {}
        if style.decimal or (self._fits[decimal] & self._has[_OTHER[decimal]]).any():
            found["other_mark"] = "thousands"
        else:
            found["other_mark"] = other_mark_among(self.values(notation))
        if unit == "%":
            has_sign = (self._powers_and_units(abbreviated)[1] == "%")[self._codes]
            found["max_fraction"] = _max_fraction(self.values(notation), has_sign)
        return notation.model_copy(update=found), doubt

    def units(self) -> list[str]:
        """The different currencies and units around the numbers."""
        return sorted(self._unit_counts(abbreviated=False).keys() - {""})

    def values(self, notation: Notation) -> Floats:
        """Each cell's number, or NaN where it does not fit the notation."""
        powers, units = self._powers_and_units(notation.abbreviated)
        valid, digits = self._plain_digits(notation)
        if notation.unit in ("m", "b"):  # among metres, 2M is more likely a slip than two million
            valid &= (powers == 0)[self._codes]
        if notation.unit is None:
            powers = np.where(units == "%", -2, 0)
        else:
            valid &= ((units == "") | (units == notation.unit))[self._codes]
        if notation.max_fraction is not None:
            powers = np.where(units == "%", -2, powers)

        has_exponent = pc.not_equal(self._exponents, "").fill_null(False)
        if powers.any() or pc.any(has_exponent).as_py():  # shifting the exponent is exact; multiplying rounds twice
            exponents = to_numpy(pc.if_else(has_exponent, self._exponents, "0").cast("int64")) + powers[self._codes]
            digits = pc.binary_join_element_wise(digits, pa.array(exponents).cast("string"), "e")
        values: Floats = to_numpy(pc.if_else(valid, digits, None).cast("float64")) * self._signs
        if notation.max_fraction is not None:
            values[(units == "")[self._codes] & (np.abs(values) > notation.max_fraction)] = np.nan
        if len(rest := np.flatnonzero(~self._is_number)):
            words = pc.utf8_lower(self._text.take(rest)).to_pylist()
            values[rest] = [_NUMBER_WORDS.get(word, np.nan) for word in words]
        return values

    def _infer_decimal(self, separator: str | None) -> tuple[Decimal, str | None]:
        lead = int(self._fits["."].sum()) - int(self._fits[","].sum())
        if lead:
            return ("." if lead > 0 else ","), None
        marked = self._is_number & (self._has["."] | self._has[","])
        if not marked.any():
            return ".", None
        example = self._text.filter(marked)[0].as_py()
        mark: Decimal = "," if "," in self._digits.filter(marked)[0].as_py() else "."
        # Whoever writes 1.200 for a fraction writes 950.000 too, not 950.
        if matches(self._digits, r"[.,]\d\d0$").any() and matches(self._digits, r"^[1-9]\d{0,2}$").any():
            return _OTHER[mark], None
        if mark == ".":
            return ".", example if separator == ";" else None
        if separator == ";":
            return ",", example
        return ".", None if any(sign in example for sign in "$£¥₹") else example

    def _plain_digits(self, notation: Notation) -> tuple[Bools, pa.Array]:
        """Which cells have digits that fit, and those digits as Arrow reads them."""
        own, other = notation.decimal, _OTHER[notation.decimal]
        swapped = self._fits[other] & ~self._fits[own]
        if notation.other_mark == "decimal":
            swapped |= self._fits[other] & self._has[other]
        elif notation.other_mark == "thousands":
            swapped[:] = False
        by_comma = swapped if own == "." else ~swapped
        digits = _without(self._digits, ",' ")
        if by_comma.any():
            digits = pc.if_else(by_comma, pc.replace_substring(_without(self._digits, ".' "), ",", "."), digits)
        return self._fits[own] | swapped, digits

    def _powers_and_units(self, abbreviated: bool) -> tuple[Ints, NDArray[np.str_]]:
        """One of each for every surrounding."""
        powers, units = zip(*(_power_and_unit(around, abbreviated) for around in self._surroundings), strict=True)
        return np.array(powers), np.array(units)

    def _unit_counts(self, abbreviated: bool) -> Counter[str]:
        units = self._powers_and_units(abbreviated)[1].tolist()
        return +tally(units, np.bincount(self._codes[self._is_number], minlength=len(units)).tolist())


def _without(text: pa.Array, marks: str) -> pa.Array:
    for mark in marks:
        text = pc.replace_substring(text, mark, "")
    return text


def _sign(around: re.Match[str] | None) -> float:
    """1, -1, or NaN where the cell is no number."""
    marks = around and "".join(filter(None, around.group("open", "sign", "inner", "close")))
    return np.nan if marks is None else _SIGN_OF.get(marks, np.nan)


def _power_and_unit(around: re.Match[str] | None, abbreviated: bool) -> tuple[int, str]:
    """The power of ten that a suffix such as K stands for, and the unit that is left, in one spelling."""
    if around is None:
        return 0, ""
    currency = around["currency"] or ""
    suffix = around["suffix"] or ""
    power = 0
    if found := _MAGNITUDE.fullmatch(suffix):
        word, rest = found.groups()
        is_money = bool(currency) or any(sign in rest for sign in _SIGNS)
        if word not in ("m", "b") or abbreviated or is_money:  # else they may be metres and bits
            power = _POWERS[word.lower()]
            suffix = rest
    return power, " ".join(map(_unit_name, f"{currency} {suffix}".split()))


def _unit_name(word: str) -> str:
    name = word.lower().removesuffix(".")
    if len(name) > 2:
        name = name.removesuffix("s") if name.isalpha() else name
    elif word.startswith("M"):
        name = name.capitalize()  # mega, not milli
    return _SAME_CURRENCY.get(name, name)


def _max_fraction(face_values: Floats, has_sign: Bools) -> float | None:
    """None where numbers without the sign are plainly percentages too, as in 12%, 15, 30: all keep their face value."""
    sizes = pd.Series(np.abs(face_values)).fillna(0)
    largest = max(1.0, float(sizes[has_sign].max()) / 100)
    return None if (sizes[~has_sign] > largest).any() else 2 * largest if largest > 1 else largest


def _ascii_digits(text: pa.Array) -> pa.Array:
    """Full-width digits, typographic minus signs and apostrophes as their plain equivalents."""
    if is_ascii(text) or not (odd := matches(text, r"[−–’\x{ff01}-\x{ff5e}]")).any():
        return text
    plain = pc.replace_substring(pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[−–]", "-"), "’", "'")
    return pc.if_else(odd, plain, text)
