"""A classification's target: which rows have a label, and what the classes are."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stackviz.arrays import Ints
from stackviz.data import limits
from stackviz.data.names import words_of
from stackviz.data.notes import Note, count, joined, listed, quoted
from stackviz.data.options import Options
from stackviz.data.parsing import cells as cell
from stackviz.data.parsing.cells import DASHES, MISSING, NEVER_A_VALUE
from stackviz.data.parsing.notation import Style
from stackviz.data.parsing.numbers import looks_like_number
from stackviz.data.parsing.spellings import match_values, sort_out, tally
from stackviz.data.parsing.values import as_numbers
from stackviz.errors import DataError, SettingError
from stackviz.task import Label

_YES = {"1", "true", "t", "yes", "y", "positive", "pos", "+", "malignant", "spam", "fraud", "ja", "oui", "si"}
_NO = {"0", "-1", "false", "no", "n", "not", "non", "negative", "neg", "benign", "normal", "healthy", "none"}

_FEW_CLASSES = 30


@dataclass(frozen=True)
class Labels:
    """`codes` is each row's place among the sorted `classes`, or -1 if it has no label."""

    classes: tuple[Label, ...]
    codes: Ints
    notes: list[str]


def read_labels(name: str, columns: Mapping[str, pa.Array], typed: bool, options: Options, style: Style) -> Labels:
    """`typed` says that the source has types of its own, so that its labels stay exactly as they are."""
    distinct, codes = cell.encode(columns[name])
    sizes = np.bincount(codes).tolist()
    text = cell.tidy(distinct).fill_null("").to_pylist()
    if options.no_label is None:
        no_label = _no_label(tally(text, sizes), (cells for other, cells in columns.items() if other != name))
    else:
        no_label = frozenset(("", *map(str.strip, options.no_label)))
    kept = [at for at, spelling in enumerate(text) if spelling not in no_label]
    notes: list[str] = []

    values: list[Label]
    if cell.is_date(distinct):
        values = [text[at].removesuffix(".000000").removesuffix(" 00:00:00") for at in kept]
    elif typed:
        values = distinct.take(pa.array(kept, pa.int64())).to_pylist()
    else:
        values = _typed([text[at] for at in kept], style)

    counts = tally(values, [sizes[at] for at in kept])
    same, different = sort_out({label: rows for label, rows in counts.items() if isinstance(label, str)})
    merged: dict[Label, Label] = {spelling: variants[0] for variants in same for spelling in variants}
    classes = tuple(sorted({merged.get(value, value) for value in counts}))
    place = {label: code for code, label in enumerate(classes)}
    recode = np.full(len(text), -1)
    recode[kept] = [place[merged.get(value, value)] for value in values]

    padded = [label for label, spellings in Counter(text[at] for at in kept).items() if spellings > 1]
    if padded and not typed:
        notes.append(f"Labels that differ only by spacing were merged: {listed(padded)}.")
    if same:
        notes.append(f"Labels that differ only by case or spacing were merged: {_sets(same, ' = ')}.")
    if different:
        notes.append(f"Labels that differ only by case were kept as separate classes: {_sets(different, ' / ')}.")
    doubtful = [label for label in classes if label in MISSING or (label in DASHES and "+" not in classes)]
    if doubtful and options.no_label is None:
        kept_as_class = (
            f"Kept {listed(doubtful)} as a class. If it marks a gap instead, list it among the marks for no label."
        )
        notes.append(Note(kept_as_class, "no_label", [name], map(str, doubtful)))
    if unlabelled := int((recode[codes] < 0).sum()):
        marks = joined([quoted(mark) if mark else "blank" for mark in sorted(no_label.intersection(text))])
        notes.append(f"Left out {count(unlabelled, 'row')} with no label in {quoted(name)} ({marks}).")
    return Labels(classes, recode[codes], notes)


def check_classes(name: str, classes: Sequence[Label], rows: int) -> None:
    """Refuse a target that cannot be classified."""
    target = f"The target {quoted(name)}"
    number = len(classes)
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
    if numeric and (scattered or number > limits.MAX_CLASSES):
        raise DataError(
            f"{target} looks continuous: {number:,} different numbers in {rows:,} rows (the limit is "
            f"{limits.MAX_CLASSES} classes). Choose regression as the task, or cut it into ranges."
        )
    if scattered or number > limits.MAX_CLASSES:
        raise DataError(
            f"{target} has {number:,} different values in {rows:,} rows. There can be at most "
            f"{limits.MAX_CLASSES} classes, each of several rows: choose another target, or merge some."
        )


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


def _no_label(sizes: Counter[str], others: Iterable[pa.Array]) -> frozenset[str]:
    """'None' or 'NA' may be a class among words, but among numbers it marks a gap."""
    gaps = MISSING | DASHES | {"inf", "-inf"}
    labels = [spelling for spelling in sizes if spelling not in gaps]
    if len(labels) > 1 and all(map(looks_like_number, labels)):
        return gaps
    # R and databases write one mark for every gap, so a rare one that other columns have too is no class.
    rare = {mark for mark in MISSING - NEVER_A_VALUE - {"None"} if 0 < sizes[mark] < sizes.total() / 10}
    if len(labels) < 2 or not rare:
        return NEVER_A_VALUE
    if sorted(map(_says_yes, labels)) == [-1, 1]:
        return NEVER_A_VALUE | rare
    texts = list(filter(cell.is_text, others))
    return NEVER_A_VALUE | {mark for mark in rare if any(pc.index(text, mark).as_py() >= 0 for text in texts)}


def _typed(text: list[str], style: Style) -> list[Label]:
    """Labels from a file: numbers or booleans where that loses nothing, else the text."""
    if set(text) == {"True", "False"}:
        return [spelling == "True" for spelling in text]
    spellings = pa.array(text, pa.string())
    if not cell.matches(spellings, r"^[-+]?(?:0|[1-9]\d{0,14})?(?:[.,]\d*)*(?:[eE][-+]?\d+)?$").all():
        return list(text)
    numbers = as_numbers(spellings, style).values
    whole = bool((numbers == numbers.round()).all())
    if not np.isfinite(numbers).all() or (not whole and len(set(numbers)) < len(set(text)) <= _FEW_CLASSES):
        return list(text)  # 1.1 and 1.10 are section numbers
    return [int(number) if whole else number for number in numbers.tolist()]


def _sets(sets: list[list[str]], link: str) -> str:
    return joined([link.join(map(quoted, spellings)) for spellings in sets])


def _says_yes(label: Label) -> int:
    """1 for a yes, -1 for a no, else 0. A 1 is a yes only beside 0 or -1, which count as a no."""
    text = str(label).strip().lower().removesuffix(".0")
    if text in _NO or (isinstance(label, str) and words_of(text)[:1] in (["no"], ["not"], ["non"])):
        return -1
    return int(text in _YES and text != "1")
