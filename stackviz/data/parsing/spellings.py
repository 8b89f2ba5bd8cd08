"""Names and values that differ only by case or spacing."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from stackviz.data.notes import listed, quoted
from stackviz.errors import SettingError

_Value = TypeVar("_Value")
_INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"})
_SHORT_WORDS = {"no", "ok", "on", "up", "ja", "si"}


def squeeze(text: str) -> str:
    """The text without spaces, full-width forms or a final full stop."""
    return "".join(unicodedata.normalize("NFKC", text).split()).removesuffix(".")


def fold(text: str) -> str:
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


def _plainly_same(spellings: list[str], counts: Mapping[str, int]) -> bool:
    """Case carries meaning in short codes (Aa and AA, hid and hId), but not in words or rare slips."""
    word = fold(spellings[0])
    ordinary = all(text in (text.lower(), text.upper(), text.title()) for text in spellings)
    rare = sum(counts[text] for text in spellings[1:]) <= counts[spellings[0]] / 10
    if ordinary:
        return len(word) > 2 or word in _SHORT_WORDS or rare
    return len(word) > 6 or (len(word) > 2 and rare)
