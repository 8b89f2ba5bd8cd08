"""Guessing which column is the target."""

import re
from collections.abc import Mapping

import pyarrow as pa

from stackviz.data import limits
from stackviz.data.meaning.labels import FEW_CLASSES
from stackviz.data.names import is_placeholder, names_the_target, target_rank
from stackviz.data.notes import Note, listed, quoted
from stackviz.data.parsing import cells as cell
from stackviz.data.parsing.cells import MISSING, NEVER_A_VALUE
from stackviz.data.parsing.numbers import looks_like_number
from stackviz.data.parsing.values import mostly_dates

Columns = Mapping[str, pa.Array]
MAX_IN_A_RIVAL = 40  # values; a column of ages is not worth a mention


def guess_target(columns: Columns) -> tuple[str, str, str]:
    """The likeliest target among these columns, the reason, and a note that also names its rivals."""
    ranks = {name: rank for name in reversed(list(columns)) if (rank := target_rank(name)) is not None}
    if "x" in map(str.lower, columns):  # then y may be a coordinate
        ranks = {name: rank for name, rank in ranks.items() if name.lower() != "y" or _classes(columns[name])}
    telling = sorted(ranks, key=ranks.__getitem__)
    # A column called "churn" that holds no classes deserves an error, not a quiet substitute.
    named = next((name for name in telling if names_the_target(name) or _classes(columns[name])), None)
    target, why = (named, "its name suggests it") if named else _by_place(columns)

    note = f"Took {quoted(target)} as the target, because {why}."
    if named is None and (passed := [name for name in telling if name != target]):
        note += f" Passed over {listed(passed)}, where the values do not look like classes."
    first, last = next(iter(columns)), list(columns)[-1]
    others = telling[:5] if named else [first, last] if is_placeholder(first) else []
    if rivals := [name for name in others if name != target and 0 < len(_classes(columns[name])) <= MAX_IN_A_RIVAL]:
        note += f" Classes are also in {listed(rivals)}: choose the target if the guess is wrong."
    if named is None:
        rivals = [name for name in reversed(list(columns)) if name != target and _classes(columns[name])][:4]
    return target, why, Note(note, "target" if rivals else "remark", columns=[target], choices=rivals)


def _by_place(columns: Columns) -> tuple[str, str]:
    names = list(columns)
    if len(names) > 3 and _stands_out(columns[names[0]], [columns[name] for name in (names[1], *names[-2:])]):
        return names[0], "it looks like classes, while the other columns are all alike"
    for name in reversed(names):
        if 0 < len(_classes(columns[name])) <= (limits.MAX_CLASSES if name == names[-1] else FEW_CLASSES):
            return name, "it is the last column that looks like classes"
    return names[-1], "it is the last column"


def _stands_out(first: pa.Array, others: list[pa.Array]) -> bool:
    """Whether the first column has classes in words of its own, while the others share their values."""
    classes = _classes(first)
    if not classes or any(map(looks_like_number, classes)):
        return False
    values = [_classes(cells) for cells in others]
    shared, seen = set.intersection(*values), set.union(*values)
    # Flags of 0 and 1 often end in a target of 0 and 1.
    return len(shared) > 0.7 * len(seen) and seen != {"0", "1"} and classes.isdisjoint(seen)


def _classes(cells: pa.Array) -> set[str]:
    """The column's values if they could be classes, else nothing."""
    sample = cell.spread(cells, 2000)
    if len(distinct := sample.unique()) > limits.MAX_CLASSES + len(MISSING) or cell.is_date(cells):
        return set()
    if len(distinct) < 3:  # a rare class can hide from the sample
        distinct = cells.unique()
    values: set[str] = set(cell.tidy(distinct).drop_null().to_pylist()) - NEVER_A_VALUE
    fractions = any(re.fullmatch(r"[-+]?\d*[.,]\d*[1-9]\d*(e.*)?", value) for value in values)
    few = 2 <= len(values) <= min(limits.MAX_CLASSES, max(2, len(sample) / 3))
    mostly_filled = cell.is_blank(sample).mean() < 0.8
    return values if few and mostly_filled and not fractions and not mostly_dates(sample) else set()
