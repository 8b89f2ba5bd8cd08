"""The target: which column it is, which rows have a label, and what the classes are."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from stackviz.data import cells as cell
from stackviz.data import limits
from stackviz.data.cells import DASHES, MISSING, NEVER_A_VALUE, Ints
from stackviz.data.names import target_rank, words_of
from stackviz.data.notes import count, joined, listed, quoted
from stackviz.data.numbers import looks_like_number, parse_numbers
from stackviz.data.options import Label, Options
from stackviz.data.spellings import sort_out
from stackviz.data.values import Style, match_values, mostly_dates
from stackviz.errors import DataError, SettingError

_YES = {"1", "true", "t", "yes", "y", "positive", "pos", "+", "malignant", "spam", "fraud", "ja", "oui", "si"}
_NO = {"0", "-1", "false", "no", "n", "not", "non", "negative", "neg", "benign", "normal", "healthy", "none"}
_FEW_CLASSES = 30


@dataclass(frozen=True)
class Labels:
    """`codes` is each row's place among the sorted `classes`, or -1 if it has no label."""

    classes: tuple[Label, ...]
    codes: Ints
    notes: list[str]


def guess_target(columns: Mapping[str, pa.Array]) -> tuple[str, str]:
    """The likeliest target among these columns, and why."""
    backwards = list(columns)[::-1]
    ranks = {name: rank for name in backwards if (rank := target_rank(name)) is not None}
    for name in sorted(ranks, key=ranks.__getitem__):
        # A column called "target" that holds no classes deserves an error, not a quiet substitute.
        if ranks[name] == 0 or _could_be_classes(columns[name], limits.MAX_CLASSES):
            return name, "its name suggests it"
    for name in backwards:
        if _could_be_classes(columns[name], limits.MAX_CLASSES if name == backwards[0] else _FEW_CLASSES):
            return name, "it is the last column that looks like classes"
    return backwards[0], "it is the last column"


def read_labels(name: str, cells: pa.Array, typed: bool, options: Options, style: Style) -> Labels:
    """`typed` says that the source has types of its own, so that its labels stay exactly as they are."""
    distinct, codes = cell.encode(cells)
    sizes = np.bincount(codes).tolist()
    text = ["" if spelling is None else spelling for spelling in cell.tidy(distinct).to_pylist()]
    no_label = _no_label(text, options)
    kept = [at for at, spelling in enumerate(text) if spelling not in no_label]
    notes = []

    values: list[Label]
    if cell.is_date(distinct):
        values = [text[at].removesuffix(".000000").removesuffix(" 00:00:00") for at in kept]
    elif typed:
        values = distinct.take(pa.array(kept, pa.int64())).to_pylist()
    else:
        values = _typed([text[at] for at in kept], style)

    counts: Counter[Label] = Counter()
    for at, value in zip(kept, values, strict=True):
        counts[value] += sizes[at]
    same, different = sort_out({label: rows for label, rows in counts.items() if isinstance(label, str)})
    merged: dict[Label, Label] = {spelling: variants[0] for variants in same for spelling in variants}
    classes = tuple(sorted({merged.get(value, value) for value in counts}))
    place = {label: code for code, label in enumerate(classes)}
    recode = np.full(len(text), -1)
    recode[kept] = [place[merged.get(value, value)] for value in values]

    if not typed and (padded := _padded(text, kept)):
        notes.append(f"Labels that differ only by spacing were merged: {listed(padded)}.")
    if same:
        notes.append(f"Labels that differ only by case or spacing were merged: {_sets(same, ' = ')}.")
    if different:
        notes.append(f"Labels that differ only by case were kept as separate classes: {_sets(different, ' / ')}.")
    if options.no_label is None and (doubtful := [label for label in classes if label in MISSING | DASHES]):
        notes.append(f"Kept {listed(doubtful)} as a class. If it marks a gap instead, list it in no_label.")
    if unlabelled := int((recode[codes] < 0).sum()):
        marks = joined([quoted(mark) if mark else "blank" for mark in sorted(no_label.intersection(text))])
        notes.append(f"Left out {count(unlabelled, 'row')} with no label in {quoted(name)} ({marks}).")
    return Labels(classes, recode[codes], notes)


def check_classes(name: str, classes: Sequence[Label], rows: int) -> list[str]:
    """Refuse a target that cannot be classified. Returns notes on one that is only doubtful."""
    target, number = f"The target {quoted(name)}", len(classes)
    numeric = all(isinstance(label, int | float) for label in classes)
    fractions = any(isinstance(label, float) and not label.is_integer() for label in classes)
    if number == 0:
        raise DataError(f"{target} has no labels. Choose another column as the target.")
    if rows < limits.MIN_ROWS:
        raise DataError(
            f"Too few rows: only {count(rows, 'row')} with a label in {quoted(name)}, and "
            f"cross-validation needs at least {limits.MIN_ROWS}. Add rows, or choose another target."
        )
    if number == 1:
        raise DataError(
            f"{target} has only one class, {quoted(classes[0])}, and at least two are needed. "
            "Choose another target, or add rows of another class."
        )
    scattered = number > rows / 2 and (number > 20 or fractions or number == rows)
    if numeric and (scattered or number > (20 if fractions else limits.MAX_CLASSES)):
        raise DataError(
            f"{target} looks continuous: {number:,} different numbers in {rows:,} rows (the limit is "
            f"{limits.MAX_CLASSES} classes). stackviz does classification, not regression: "
            "choose a column of classes, or cut this one into ranges."
        )
    if scattered or number > limits.MAX_CLASSES:
        raise DataError(
            f"{target} has {number:,} different values in {rows:,} rows. There can be at most "
            f"{limits.MAX_CLASSES} classes, each of several rows: choose another target, or merge some."
        )
    if numeric and number > _FEW_CLASSES:
        return [f"{target} holds {number} different numbers. Each is a class, and their order is not used."]
    return []


def choose_positive(classes: Sequence[Label], codes: Ints, wanted: Label | None) -> int:
    """The user's choice; else, of two classes, the one that says yes; else the rarest."""
    if wanted is not None:
        if (place := match_labels([str(wanted)], classes)[0]) < 0:
            raise SettingError(f"There is no class {quoted(wanted)}. The classes are {listed(classes, 20)}.")
        return place
    if len(classes) == 2:
        first, second = map(_says_yes, classes)
        if first != second:
            return int(second > first)
    sizes = np.bincount(codes, minlength=len(classes))
    return int(np.flatnonzero(sizes == sizes.min())[-1])


def match_labels(spellings: list[str | None], classes: Sequence[Label]) -> list[int]:
    """The class that each spelling stands for, or -1."""
    places = match_values(spellings, tuple(map(str, classes)))
    if isinstance(classes[0], bool):
        as_digits = match_values(spellings, ("0", "1"))
        return [max(pair) for pair in zip(places, as_digits, strict=True)]
    return places


def _could_be_classes(cells: pa.Array, most: int) -> bool:
    sample = cells.take(cell.spread(len(cells), 2000)) if len(cells) > 2000 else cells
    if len(distinct := sample.unique()) > most + len(MISSING) or cell.is_date(cells):
        return False
    if len(distinct) < 3:  # a rare class can hide from the sample
        distinct = cells.unique()
    values = set(cell.tidy(distinct).to_pylist()) - NEVER_A_VALUE - {None}
    fractions = any(re.fullmatch(r"[-+]?\d*[.,]\d*[1-9]\d*(e.*)?", value) for value in values)
    few = 2 <= len(values) <= min(most, max(2, len(sample) / 3))
    mostly_filled = cell.is_blank(sample).mean() < 0.8
    return bool(few and mostly_filled and not fractions and not mostly_dates(sample))


def _no_label(text: list[str], options: Options) -> frozenset[str]:
    """'None' or 'NA' may be a class among words, but among numbers it marks a gap."""
    if options.no_label is not None:
        return frozenset(("", *map(str.strip, options.no_label)))
    gaps = MISSING | DASHES | {"inf", "-inf"}
    others = [spelling for spelling in text if spelling not in gaps]
    return gaps if len(others) > 1 and all(map(looks_like_number, others)) else NEVER_A_VALUE


def _typed(text: list[str], style: Style) -> list[Label]:
    """Labels from a file: numbers or booleans where that loses nothing, else the text."""
    if set(text) == {"True", "False"}:
        return [spelling == "True" for spelling in text]
    spellings = pa.array(text, pa.string())
    if not cell.matches(spellings, r"^[-+]?(?:0|[1-9]\d{0,14})?(?:[.,]\d*)*(?:[eE][-+]?\d+)?$").all():
        return list(text)
    numbers = parse_numbers(spellings, style.decimal, style.decimal_fixed).values
    whole = bool((numbers == numbers.round()).all())
    if not np.isfinite(numbers).all() or (not whole and len(set(numbers)) < len(set(text)) <= _FEW_CLASSES):
        return list(text)  # 1.1 and 1.10 are section numbers
    return [int(number) if whole else number for number in numbers.tolist()]


def _padded(text: list[str], kept: list[int]) -> list[str]:
    """Labels of a file that tidying alone has merged."""
    return [label for label, spellings in Counter(text[at] for at in kept).items() if spellings > 1]


def _sets(sets: list[list[str]], link: str) -> str:
    return joined([link.join(map(quoted, spellings)) for spellings in sets])


def _says_yes(label: Label) -> int:
    """1 for a yes, -1 for a no, else 0. A 1 is a yes only beside 0 or -1, which count as a no."""
    text = str(label).strip().lower().removesuffix(".0")
    if text in _NO or (isinstance(label, str) and words_of(text)[:1] in (["no"], ["not"], ["non"])):
        return -1
    return int(text in _YES and text != "1")
