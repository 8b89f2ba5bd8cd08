"""Guessing which column is the target: by its name, else by its place."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from itertools import islice

import numpy as np
import pyarrow as pa

from stackviz.data import limits
from stackviz.data.meaning.roles import read_measure
from stackviz.data.names import (
    TargetHint,
    is_placeholder,
    names_a_feature,
    names_an_identifier,
    names_the_target,
    target_hint,
)
from stackviz.data.notes import Note, listed, quoted
from stackviz.data.parsing import cells as cell
from stackviz.data.parsing.notation import Style
from stackviz.data.parsing.numbers import looks_like_number
from stackviz.data.parsing.values import mostly_dates
from stackviz.task import TaskName

MAX_RIVALS = 4
_FEW_CLASSES = 30
_SAMPLED_ROWS = 2000
_MIN_SERIES = 5
_EDGE_COLUMNS = 40  # at each end of a wide table, where a target without a telling name is looked for


def guess_target(columns: Mapping[str, pa.Array], task: TaskName | None) -> tuple[str, str, Note]:
    """The likeliest target among these columns, the reason, and a note whose choices are its rivals."""
    candidates = _Candidates(columns, task)
    named = candidates.by_name()
    target, reason = (named[0], "its name suggests it") if named else candidates.by_place()
    text = f"Took {quoted(target)} as the target, because {reason}."
    if not named:
        others = candidates.rivals()
    elif names_the_target(target):
        others = list(filter(names_the_target, named))
    else:
        others = [*named, candidates.last]
    rivals = [name for name in dict.fromkeys(others) if name != target][:MAX_RIVALS]
    if not rivals:
        return target, reason, Note(text, columns=[target])
    return target, reason, Note(f"{text} Other candidates: {listed(rivals)}.", "target", [target], rivals)


class _Candidates:
    """A table's columns, each judged only when a rule asks for it."""

    def __init__(self, columns: Mapping[str, pa.Array], task: TaskName | None) -> None:
        self.task = task
        self.hints = {name: hint for name in columns if (hint := target_hint(name)) is not None}
        self.classes = cache(lambda name: _classes(columns[name]))
        self.is_amount = cache(lambda name: _is_amount(name, columns[name]))
        self.all_names = list(columns)
        self.edge = list(dict.fromkeys(self.all_names[:_EDGE_COLUMNS] + self.all_names[-_EDGE_COLUMNS:]))
        self.stems = Counter(map(_stem, self.edge))
        self.first = next(filter(self.is_usable, self.edge), self.edge[0])
        self.last = next(filter(self.is_usable, reversed(self.edge)), self.edge[-1])

    def is_feature_like(self, name: str) -> bool:
        """Whether the name is that of a usual feature, or one of a numbered series such as pixel1 to pixel784."""
        return names_a_feature(name) or (not is_placeholder(name) and self.stems[_stem(name)] >= _MIN_SERIES)

    def is_usable(self, name: str) -> bool:
        """Whether the column's values suit the task, or either task if none is chosen."""
        if names_an_identifier(name):
            return False
        classes = self.classes(name)
        if self.task == "regression":
            return self.is_amount(name) or (len(classes) > 2 and all(map(looks_like_number, classes)))
        if 0 < len(classes) <= (limits.MAX_CLASSES if name == self.all_names[-1] else _FEW_CLASSES):
            return True
        return self.task is None and self.is_amount(name)

    def by_name(self) -> list[str]:
        """The columns whose names make them the target, surest first."""
        has_x = "x" in map(str.lower, self.all_names)
        ranks: dict[str, TargetHint] = {}
        for name, hint in reversed(self.hints.items()):
            if name.lower() == "y" and has_x and not self.classes(name):
                if name == self.last and "z" not in map(str.lower, self.all_names):
                    ranks[name] = TargetHint.PART  # else it is a coordinate
            elif hint == TargetHint.AMOUNT:
                if self.task != "classification" and self.is_amount(name):
                    ranks |= self._rank_of_amount(name)
            elif hint <= TargetHint.CLASS and self.task != "regression":
                ranks[name] = hint  # one that cannot be used deserves an error, not a quiet substitute
            elif self.is_usable(name) and (hint <= TargetHint.CLASS or self.classes(name) or name == self.last):
                ranks[name] = hint
        return sorted(ranks, key=ranks.__getitem__)

    def _rank_of_amount(self, name: str) -> dict[str, TargetHint]:
        """A price is as often a feature, so it counts at either end, or where no classes end the table."""
        if name == self.last:
            return {name: TargetHint.FINAL_AMOUNT}
        if name == self.first or not self.classes(self.last) or self.is_feature_like(self.last):
            return {name: TargetHint.AMOUNT}
        return {}

    def by_place(self) -> tuple[str, str]:
        """The first or the last usable column, and the reason."""
        first = self.first
        last = self.last
        if self.task != "regression" and self._stands_out(first):
            return first, "it looks like classes, while the other columns are all alike"
        if self.is_feature_like(last) and self.is_usable(first) and not self.is_feature_like(first):
            return first, f"it is the first column, and the last, {quoted(last)}, looks like a feature"
        return last, "it is the last column" if last == self.all_names[-1] else "it is the last column that can be one"

    def rivals(self) -> list[str]:
        """Other columns that a user may well have meant, likeliest first."""
        hinted = sorted(self.hints, key=self.hints.__getitem__)[: 3 * MAX_RIVALS]
        inward = [name for name in reversed(self.edge) if not self.is_feature_like(name)]
        in_words = (name for name in inward if not all(map(looks_like_number, self.classes(name))))
        binary = (name for name in inward if len(self.classes(name)) == 2)
        likely = [
            *hinted,
            self.last,
            self.first,
            *islice(binary, 1),
            *islice(in_words, 1),
            *inward,
            *reversed(self.edge),
        ]
        return list(islice(filter(self.is_usable, dict.fromkeys(likely)), MAX_RIVALS + 1))

    def _stands_out(self, first: str) -> bool:
        """Whether the first column has classes, while the others are all measurements or all share their values."""
        classes = self.classes(first)
        others = [name for name in self.edge[self.edge.index(first) + 1 :] if not names_an_identifier(name)]
        if not classes or len(others) < 3 or names_a_feature(first):
            return False
        if is_placeholder(first) and len(others) >= 8 and all(map(self.is_amount, others)):
            return True
        if any(map(looks_like_number, classes)):
            return False
        values = [self.classes(name) for name in (others[0], *others[-2:])]
        shared, seen = set.intersection(*values), set.union(*values)
        # Flags of 0 and 1 often end in a target of 0 and 1.
        return len(shared) > 0.7 * len(seen) and seen != {"0", "1"} and classes.isdisjoint(seen)


def _stem(name: str) -> str:
    return name.rstrip("0123456789")


def _classes(cells: pa.Array) -> set[str]:
    """The column's values if they could be classes, else nothing."""
    sample = cell.spread(cells, _SAMPLED_ROWS)
    if len(distinct := sample.unique()) > limits.MAX_CLASSES + len(cell.MISSING) or cell.is_date(cells):
        return set()
    if len(distinct) < 3:  # a rare class can hide from the sample
        distinct = cells.unique()
    values: set[str] = set(cell.tidy(distinct).drop_null().to_pylist()) - cell.NEVER_A_VALUE
    fractions = any(re.fullmatch(r"[-+]?\d*[.,]\d*[1-9]\d*(e.*)?", value) for value in values)
    few = 2 <= len(values) <= min(limits.MAX_CLASSES, max(2, len(sample) / 3))
    mostly_filled = cell.is_blank(sample).mean() < 0.8
    return values if few and mostly_filled and not fractions and not mostly_dates(sample) else set()


def _is_amount(name: str, cells: pa.Array) -> bool:
    """Whether the column holds many different numbers that are no row numbers."""
    sample = cells[:_SAMPLED_ROWS]
    typed = read_measure(name, sample, Style())
    if typed is None or typed.kind != "number":
        return False
    values = typed.values[~np.isnan(typed.values)]
    n_distinct = len(np.unique(values))
    if n_distinct < 3 or len(values) < len(sample) / 5 or (np.diff(values) == 1).mean() > 0.8:
        return False
    if (values % 1).any():
        return True
    is_serial = is_placeholder(name) and n_distinct > 0.8 * len(values) and np.median(values) >= 1e5
    return n_distinct > min(20, len(values) / 3) and not (is_serial and name == "column_1")
