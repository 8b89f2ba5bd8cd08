"""Words that are one value in several spellings, and words that are no value."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from stackviz.data.notes import listed, quoted
from stackviz.data.parsing.cells import GAPS
from stackviz.errors import SettingError

_Value = TypeVar("_Value")
_INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"})
_SHORT_WORDS = {"no", "ok", "on", "up", "ja", "si"}
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f"}
_MAY_BE_LEVELS = {"NA", "N/A", "n/a", "-"}


def squeeze(text: str) -> str:
    """The text without spaces, full-width forms or a final full stop."""
    return "".join(unicodedata.normalize("NFKC", text).split()).removesuffix(".")


def fold(text: str) -> str:
    """The text as `squeeze` gives it, and without case."""
    return squeeze(text).casefold()


def match(values: Iterable[str | None], known: Sequence[str]) -> list[int]:
    """The place of each value among `known`, or -1. An exact match beats one up to spacing, then case."""
    exact = {text: place for place, text in enumerate(known)}
    values = list(values)
    if all(value is None or value in exact for value in values):
        return [-1 if value is None else exact[value] for value in values]
    backwards = list(enumerate(known))[::-1]
    squeezed = {squeeze(text): place for place, text in backwards}
    folded = {fold(text): place for place, text in backwards}
    return [
        -1 if value is None else exact.get(value, squeezed.get(squeeze(value), folded.get(fold(value), -1)))
        for value in values
    ]


def match_values(spellings: list[str | None], known: tuple[str, ...]) -> list[int]:
    """Like `match`. A number also finds itself in another spelling (7, 7.0, 007), and so does '-ve in -ve.

    That apostrophe is what a CSV download puts before a cell that a spreadsheet would take for a formula.
    """
    places = match(spellings, known)
    lost = {at: text for at, text in enumerate(spellings) if text is not None and places[at] < 0}
    if not lost:
        return places
    by_value = {number: place for place, text in enumerate(known) if (number := _number(text)) is not None}
    unguarded = match([re.sub(r"^'(?=[-+=@])", "", text) for text in lost.values()], known)
    for (at, text), place in zip(lost.items(), unguarded, strict=True):
        number = _number(text)
        places[at] = place if number is None else by_value.get(number, -1)
    return places


def gap_marks(spellings: set[str]) -> frozenset[str]:
    """The marks that mean "no value" in a column of categories with these spellings. "" stands for a blank."""
    words = spellings - GAPS
    if all(word.lower() in _ANSWERS or _number(word) is not None for word in words):
        return GAPS
    levels = {"None"}
    if "+" in words:
        levels.add("-")
    if all(word.isupper() for word in words) and any(len(word) == 2 for word in words):
        levels.add("NA")  # beside EU it is North America, and beside ZA it is Namibia
    if "" in spellings and len(marks := spellings & GAPS - {"", "None"}) == 1:
        levels |= marks & _MAY_BE_LEVELS  # whoever leaves gaps blank means something by the mark
    return GAPS - levels


def find(name: str, known: Sequence[str], what: str) -> str:
    """The one of `known` that the user means by `name`."""
    (place,) = match([name], known)
    if place >= 0:
        return known[place]
    close = difflib.get_close_matches(name, known, n=1)
    hint = f" Did you mean {quoted(close[0])}?" if close else ""
    raise SettingError(f"There is no {what} {quoted(name)}.{hint} The choices are {listed(known, 20)}.")


def tally(values: Sequence[_Value], sizes: Sequence[int]) -> Counter[_Value]:
    """The rows of each value, where several spellings may have given the same one."""
    counts: Counter[_Value] = Counter()
    for value, size in zip(values, sizes, strict=True):
        counts[value] += size
    return counts


def sort_out(counts: Mapping[str, int]) -> tuple[list[list[str]], list[list[str]]]:
    """Sets of look-alike spellings, commonest first: those that mean one thing, and those that may not."""
    alike: dict[str, list[str]] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        alike.setdefault(fold(text), []).append(text)
    same, different = [], []
    for spellings in (spellings for spellings in alike.values() if len(spellings) > 1):
        if set(alike) in _INITIALS or _plainly_same(spellings, counts):
            same.append(spellings)
            continue
        spaced: dict[str, list[str]] = {}
        for text in spellings:
            spaced.setdefault(squeeze(text), []).append(text)
        same += [variants for variants in spaced.values() if len(variants) > 1]
        if len(spaced) > 1:
            different.append([variants[0] for variants in spaced.values()])
    return same, different


def _number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if abs(value) < 2**53 else None


def _plainly_same(spellings: list[str], counts: Mapping[str, int]) -> bool:
    """Case carries meaning in short codes (Aa and AA, hid and hId), but not in words or rare slips."""
    word = fold(spellings[0])
    ordinary = all(text in (text.lower(), text.upper(), text.title()) for text in spellings)
    rare = sum(counts[text] for text in spellings[1:]) <= counts[spellings[0]] / 10
    if ordinary:
        return len(word) > 2 or word in _SHORT_WORDS or rare
    return len(word) > 6 or (len(word) > 2 and rare)
