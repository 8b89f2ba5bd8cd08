"""Reading the target: as classes, as numbers to regress on, or as numbers cut into ranges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from stackviz.arrays import Bools, Floats, Ints
from stackviz.data import limits
from stackviz.data.meaning.labels import check_classes, read_labels
from stackviz.data.meaning.roles import read_measure
from stackviz.data.names import names_classes
from stackviz.data.notes import Note, count, listed, quoted
from stackviz.data.options import Kind, Options
from stackviz.data.parsing import cells as cell
from stackviz.data.parsing.notation import Style
from stackviz.data.parsing.values import Typed, as_numbers
from stackviz.errors import DataError, SettingError
from stackviz.task import Label

MAX_NUMBERS_AS_CLASSES = 20


@dataclass(frozen=True)
class Target:
    """The target of the rows that have one.

    Attributes:
        name: Of the column.
        is_known: Marks those rows among all.
        y: Their class codes or numbers.
        typed: Their labels or numbers, and how they were read.
        notes: What was done.
        classes: Empty for a regression.
        edges: Where a number was cut into ranges.
    """

    name: str
    is_known: Bools
    y: NDArray[Any]
    typed: Typed
    notes: list[str]
    classes: tuple[Label, ...] = ()
    edges: tuple[float, ...] = ()


def read_target(
    name: str, columns: Mapping[str, pa.Array], typed: bool, declared: Kind | None, options: Options, style: Style
) -> Target:
    """Read the column for the task that `options` name, else for the task that its values suggest.

    `typed` says that the source has types of its own, and `declared` what it says that this column holds.
    """
    cells = without_marks(columns[name], options.no_label or ())
    if options.ranges and options.task == "regression":
        raise SettingError("A target that is cut into ranges has classes. Choose either ranges or regression.")
    if options.ranges:
        return _cut(_as_amounts(name, cells, as_numbers(cells, style)), options.ranges)
    if options.task == "regression":
        return _as_amounts(name, cells, as_numbers(cells, style))
    notes: list[str] = []
    if options.task is None and declared in (None, "number"):
        numbers = read_measure(name, cells, style)
        if numbers is not None and numbers.kind == "number":
            sizes = pd.Series(numbers.values).value_counts()
            held = f"The target {quoted(name)} holds {len(sizes):,} different numbers"
            if _is_continuous(name, sizes, may_be_classes=options.positive is not None):
                amounts = _as_amounts(name, cells, numbers)
                note = f"{held}, so the task is regression."
                if len(sizes) <= min(limits.MAX_CLASSES, sizes.sum() / 10):
                    note = Note(note, "task", [name], ["classification"])
                return replace(amounts, notes=[note, *amounts.notes])
            if len(sizes) > 4:
                text = f"{held}. Each is a class, and their order is not used; regression would use it."
                notes.append(Note(text, "task", [name], ["regression"]))

    labels = read_labels(name, columns, typed, options, style)
    y = labels.codes[labels.codes >= 0]
    check_classes(name, labels.classes, len(y))
    values = Typed("category", pd.Index(labels.classes).take(y))
    return Target(name, labels.codes >= 0, y, values, [*notes, *labels.notes], labels.classes)


def without_marks(cells: pa.Array, marks: Sequence[str]) -> pa.Array:
    """The cells, null where they hold one of the user's marks for "no label", such as -999."""
    return cell.without(cell.tidy(cells), frozenset(map(str.strip, marks))) if marks else cells


def range_codes(numbers: Floats, edges: Sequence[float]) -> Ints:
    """The range that each number lies in, or -1 for NaN. A number on an edge belongs to the range above it."""
    return np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers, side="right"))


def _is_continuous(name: str, sizes: pd.Series, may_be_classes: bool) -> bool:
    """`sizes` counts the rows of each number."""
    n_numbers = len(sizes)
    is_whole = not (sizes.index.to_numpy() % 1).any()
    if n_numbers > limits.MAX_CLASSES:
        return True
    if n_numbers > sizes.sum() / 2 and n_numbers > 2:
        return n_numbers > MAX_NUMBERS_AS_CLASSES or not is_whole or n_numbers > 0.8 * sizes.sum()
    if n_numbers <= MAX_NUMBERS_AS_CLASSES:
        return False
    is_numbering = np.ptp(sizes.index.to_numpy()) == n_numbers - 1 and sizes.max() <= 1.5 * sizes.min()
    return not (is_whole and (is_numbering or may_be_classes or names_classes(name)))


def _as_amounts(name: str, cells: pa.Array, numbers: Typed) -> Target:
    is_known = ~np.isnan(numbers.values)
    y = numbers.values[is_known]
    unread = np.zeros(len(cells), dtype=bool) if numbers.unread is None else numbers.unread
    examples = listed(cells.filter(unread).unique().to_pylist(), 3)
    if unread.sum() > len(y) / 4:
        raise DataError(
            f"Regression and ranges need numbers in one unit, but the target {quoted(name)} holds {examples}. "
            "Choose another target, or classification."
        )
    if len(y) < limits.MIN_ROWS:
        raise DataError(
            f"Too few rows: only {count(len(y), 'row')} with a number in {quoted(name)}, and "
            f"cross-validation needs at least {limits.MIN_ROWS}. Add rows, or choose another target."
        )
    if y.min() == y.max():
        raise DataError(f"The target {quoted(name)} is {y[0]:g} in every row. Choose another target.")
    notes = []
    if n_gaps := len(cells) - len(y):
        detail = f" ({examples})" if examples else ""
        notes.append(f"Left out {count(n_gaps, 'row')} with no number in {quoted(name)}{detail}.")
    return Target(name, is_known, y, replace(numbers, values=y, unread=None), notes)


def _cut(amounts: Target, ranges: int | tuple[float, ...]) -> Target:
    """Classes from numbers: so many ranges of about equal rows, or the ranges between the given edges."""
    edges = _even_edges(amounts.y, ranges) if isinstance(ranges, int) else tuple(sorted(set(ranges)))
    shown = [f"{edge:.12g}" for edge in edges]
    spans = [f"under {shown[0]}", *(f"{low} to under {high}" for low, high in pairwise(shown)), f"{shown[-1]} or more"]
    width = len(str(len(spans)))
    classes = tuple(f"{number:0{width}}: {span}" for number, span in enumerate(spans, start=1))  # sorted, as all are
    y = range_codes(amounts.y, edges)
    if empty := [span for span, size in zip(spans, np.bincount(y, minlength=len(spans)), strict=True) if not size]:
        raise DataError(
            f"No row has {quoted(amounts.name)} in the range {listed(empty)}: its numbers run from "
            f"{amounts.y.min():.12g} to {amounts.y.max():.12g}. Choose other ranges."
        )
    labels = replace(amounts.typed, kind="category", values=pd.Index(classes).take(y))
    note = f"Cut {quoted(amounts.name)} into {len(classes)} ranges, at {listed(map(float, shown), 10)}."
    return Target(amounts.name, amounts.is_known, y, labels, [*amounts.notes, note], classes, edges)


def _even_edges(y: Floats, n_ranges: int) -> tuple[float, ...]:
    """Each edge is one of the numbers, so that no range is empty. Ties can leave fewer ranges than were asked for."""
    quantiles = np.quantile(y, np.arange(1, n_ranges) / n_ranges, method="higher")
    edges = np.unique(np.maximum(quantiles, y[y > y.min()].min()))
    rounded = np.array([float(f"{edge:.3g}") for edge in edges])
    moved = np.abs(np.searchsorted(np.sort(y), rounded) - np.searchsorted(np.sort(y), edges))
    keeps_ranges = len(np.unique(range_codes(y, rounded.tolist()))) == len(edges) + 1
    return tuple((rounded if keeps_ranges and moved.max() <= len(y) / n_ranges / 10 else edges).tolist())
