"""Numbers as people write them: 1,234.5 or 1.234,5, 12%, $5, (3.20), 1.2K, 7 kg."""

import re
from collections import Counter
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stackviz.arrays import Bools, Floats
from stackviz.data.options import Decimal
from stackviz.data.parsing.cells import NOT_MEASURED, encode, matches, parsed_as, to_numpy, without
from stackviz.data.parsing.notation import Notation, Style

LARGEST = float(np.finfo(np.float32).max)  # trees in scikit-learn work in float32

_SIGNS = "$€£¥₹₩₽₺₪฿"
_CURRENCY = rf"(?:US|[ACR]|NZ|HK)?[{_SIGNS}]|(?:USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|Rs\.?) "
_SAME_CURRENCY = {"us$": "$", "usd": "$", "eur": "€", "gbp": "£", "jpy": "¥", "inr": "₹", "rs": "₹"}
_LETTERS = "A-Za-zÀ-ſµΆ-џぁ-ー一-鿿가-힣"  # \pL would take milliseconds to compile, for every column
_WORD = rf"[{_LETTERS}°º{_SIGNS}][{_LETTERS}{_SIGNS}°/²³.]{{0,9}}"
_PARTS = (
    rf"^(?P<open>\()?(?P<sign>[-+])? ?(?P<currency>{_CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?:[eE](?P<exponent>[-+]?\d{1,4}))?"
    rf" ?(?P<suffix>%|{_WORD}(?: {_WORD})?)?(?P<close>[-)])?$"
)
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


def leaves_mark_open(text: pa.Array) -> bool:
    """Whether cells have a point or comma, and each could as well separate thousands, as in 1.250."""
    marked = [cell for cell in text.to_pylist() if cell and ("." in cell or "," in cell)]
    return bool(marked) and all(map(_EITHER_WAY.fullmatch, marked))


def other_mark_among(values: Floats) -> Literal["decimal", "either"]:
    """What a mark that the column never uses would mean in 1,234: beside values like 1.234, the decimal mark."""
    small = values[:1000][np.abs(values[:1000]) < 1000]
    return "decimal" if (small.round(2) != small).any() else "either"


class WrittenNumbers:
    """Tidy cells, each taken apart into its sign, currency, digits and suffix."""

    def __init__(self, text: pa.Array) -> None:
        self._text = _ascii_digits(text)
        parts = pc.extract_regex(self._text, _PARTS)
        self._part = {field.name: pc.struct_field(parts, field.name).cast(pa.string()) for field in parts.type}
        self._digits = self._part["digits"]
        self._fits = {mark: matches(self._digits, pattern) for mark, pattern in _DIGITS.items()}
        self._is_number = self._fits["."] | self._fits[","]
        affixes, self._affix_codes = encode(self._joined("currency", "suffix", link="|").fill_null("|"))
        self._affixes = [affix.split("|") for affix in affixes.to_pylist()]

    def infer(self, style: Style) -> tuple[Notation, str | None]:
        """The notation that these cells show, and a cell whose decimal mark they leave in doubt."""
        decimal, doubt = (style.decimal, None) if style.decimal else self._infer_decimal(style.separator)
        abbreviated = any(_power_and_unit(*affix, abbreviated=False)[0] == 3 for affix in self._affixes)
        units = self._powers_and_units(abbreviated)[1]
        counts = Counter(units[self._is_number].tolist())
        n_bare = counts.pop("", 0)
        unit = max(counts, key=counts.__getitem__, default="")
        if counts[unit] < n_bare and unit not in ("%", *_SIGNS):
            unit = ""  # a word after a few of the numbers is not the column's unit

        notation = Notation(decimal=decimal, unit=unit, abbreviated=abbreviated)
        face_values = self.values(notation)
        grouped = (self._fits[decimal] & self._has(_OTHER[decimal])).any()
        found = {
            "other_mark": "thousands" if grouped or style.decimal else other_mark_among(face_values),
            "max_fraction": _max_fraction(face_values, units == "%") if unit == "%" else None,
        }
        return notation.model_copy(update=found), doubt

    def units(self) -> list[str]:
        """The different currencies and units after the numbers."""
        return sorted(set(self._powers_and_units(abbreviated=False)[1][self._is_number]) - {""})

    def values(self, notation: Notation) -> Floats:
        """Each cell's number, or NaN where it does not fit the notation."""
        powers, units = self._powers_and_units(notation.abbreviated)
        if notation.unit is None:
            powers = np.where(units == "%", -2, 0)
        elif notation.max_fraction is not None:
            powers = np.where(units == "%", -2, powers)
        valid, digits = self._plain_digits(notation)
        if notation.unit is not None:
            valid &= (units == "") | (units == notation.unit)

        # Shifting the exponent is exact, where multiplying would round twice.
        written = pc.replace_substring_regex(self._part["exponent"].fill_null(""), r"^\+|^$", "0")
        exponents = pa.array(to_numpy(written.cast(pa.int64())) + powers).cast(pa.string())
        values = to_numpy(pc.if_else(valid, pc.binary_join_element_wise(digits, exponents, "e"), None).cast("float64"))
        signs = self._joined("open", "sign", "inner", "close")
        values = np.where(matches(signs, r"^(?:-|\(\))$"), -values, values)
        values[~matches(signs, r"^(?:[-+]?|\(\))$")] = np.nan
        if notation.max_fraction is not None:
            values[(units == "") & (np.abs(values) > notation.max_fraction)] = np.nan
        values[matches(self._text, r"(?i)^[-+]?(?:inf|infinity|∞)$")] = np.inf
        return values

    def _infer_decimal(self, separator: str | None) -> tuple[Decimal, str | None]:
        lead = int(self._fits["."].sum()) - int(self._fits[","].sum())
        if lead:
            return ("." if lead > 0 else ","), None
        marked = self._is_number & (self._has(".") | self._has(","))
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
        return ".", None if matches(self._part["currency"], "[$£¥₹]").any() else example

    def _plain_digits(self, notation: Notation) -> tuple[Bools, pa.Array]:
        """Which cells have digits that fit, and those digits as Arrow reads them."""
        own, other = notation.decimal, _OTHER[notation.decimal]
        swapped = self._fits[other] & ~self._fits[own]
        if notation.other_mark == "decimal":
            swapped |= self._fits[other] & self._has(other)
        elif notation.other_mark == "thousands":
            swapped[:] = False
        by_point = pc.replace_substring_regex(self._digits, "[,' ]", "")
        by_comma = pc.replace_substring(pc.replace_substring_regex(self._digits, "[.' ]", ""), ",", ".")
        return self._fits[own] | swapped, pc.if_else(swapped == (own == "."), by_comma, by_point)

    def _powers_and_units(self, abbreviated: bool) -> tuple[np.ndarray, np.ndarray]:
        powers, units = zip(*(_power_and_unit(*affix, abbreviated=abbreviated) for affix in self._affixes), strict=True)
        return np.array(powers)[self._affix_codes], np.array(units, dtype=object)[self._affix_codes]

    def _has(self, mark: Decimal) -> Bools:
        return matches(self._digits, f"[{mark}]")

    def _joined(self, *names: str, link: str = "") -> pa.Array:
        return pc.binary_join_element_wise(*(self._part[name] for name in names), link)


def _power_and_unit(currency: str, suffix: str, *, abbreviated: bool) -> tuple[int, str]:
    """The power of ten that a suffix such as K stands for, and the unit that is left, in one spelling."""
    power = 0
    if found := _MAGNITUDE.fullmatch(suffix):
        word, rest = found.groups()
        is_money = bool(currency) or any(sign in rest for sign in _SIGNS)
        if word not in ("m", "b") or abbreviated or is_money:  # else they may be metres and bits
            power, suffix = _POWERS[word.lower()], rest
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
    odd = matches(text, r"[−–’\x{ff01}-\x{ff5e}]")
    if not odd.any():
        return text
    plain = pc.replace_substring(pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[−–]", "-"), "’", "'")
    return pc.if_else(odd, plain, text)
