"""Which row sets an experiment needs. Every special case of splitting lives here and nowhere else.

Fits are named by their training rows, so the model without folds i and j serves outer folds i and j alike.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stackviz.arrays import Bools, Ints, digest, thinned
from stackviz.data import Dataset
from stackviz.engine import splits
from stackviz.engine.design import MAX_FOLDS, Design
from stackviz.errors import DataError, SettingError

TEST, UNSCORED = -1, -2
MAX_LEFT_OUT = 300  # training rows, for leave one out
LEFT_OUT_FOLDS = 5
MAX_REPLAYED = 5000  # training rows behind the training score

Split = tuple[Bools, Bools]  # rows to train on, rows to predict


def packed(mask: Bools) -> bytes:
    """A set of rows at one bit a row, which is how it is hashed, sent and stored."""
    return np.packbits(mask).tobytes()


def unpacked(bits: bytes) -> Ints:
    return np.flatnonzero(np.unpackbits(np.frombuffer(bits, dtype=np.uint8)).view(bool))


class RowSet(NamedTuple):
    """The rows of one fit, packed."""

    train: bytes
    predict: bytes

    @property
    def size(self) -> int:
        return int(np.bitwise_count(np.frombuffer(self.train, dtype=np.uint8)).sum())


@dataclass(frozen=True, eq=False)
class OuterFold:
    """One whole stack: an outer fold's, or the final one. Numbers are places in `Plan.fits`.

    `inner` pairs fits with the rows that they predict for the meta learner to train on. `whole` is the fit
    on all of this level's training rows, and `scored` are the rows that nothing in this stack has seen.
    """

    inner: tuple[tuple[int, Ints], ...]
    whole: int
    scored: Ints

    @cached_property
    def inner_rows(self) -> Ints:
        return np.sort(np.concatenate([rows for _, rows in self.inner]))


@dataclass(frozen=True, eq=False)
class Plan:
    fits: tuple[RowSet, ...]
    outer: tuple[OuterFold, ...]
    final: OuterFold
    replayed: Ints  # training rows that the final stack also predicts, for the training score
    fold_ids: Ints
    units: Ints
    notes: tuple[str, ...] = ()

    @property
    def all_folds(self) -> tuple[OuterFold, ...]:
        return (*self.outer, self.final)

    @cached_property
    def key(self) -> str:
        """Equal for two plans of one table just when they score the same rows in the same folds."""
        return digest(self.fold_ids.astype(np.int8).tobytes())

    @cached_property
    def fit_keys(self) -> list[str]:
        return [digest(*rows) for rows in self.fits]

    @cached_property
    def predicted(self) -> list[Ints]:
        return [unpacked(rows.predict).astype(np.int32) for rows in self.fits]

    def positions(self, place: int, rows: Ints) -> Ints:
        """Where these rows are among the predictions of the fit at this place."""
        return np.searchsorted(self.predicted[place], rows.astype(np.int32))


def make_plan(data: Dataset, design: Design) -> Plan:
    cutter = _Cutter(data, design)
    ids, test = cutter.ids, cutter.ids == TEST
    asked: dict[bytes, Bools] = {}  # training rows -> all that this model has to predict
    places: dict[bytes, int] = {}

    def need(train: Bools, predict: Bools) -> int:
        key = packed(train)
        asked[key] = asked.get(key, False) | predict
        return places.setdefault(key, len(places))

    def outer_fold(train: Bools, scored: Bools) -> OuterFold:
        # Inner models predict the scored rows too, so that final="average" needs no new fit.
        inner = tuple((need(part, held | scored), np.flatnonzero(held)) for part, held in cutter.inner(train))
        return OuterFold(inner, need(train, scored), np.flatnonzero(scored))

    outer = tuple(outer_fold(train, held) for train, held in cutter.outer())
    final = outer_fold(~test, test)
    replayed = thinned(np.flatnonzero(~test), MAX_REPLAYED)
    asked[packed(~test)][replayed] = True
    fits = tuple(RowSet(train, packed(predict)) for train, predict in asked.items())
    return Plan(fits, outer, final, replayed, ids, cutter.units, tuple(cutter.notes))


def inner_splits(data: Dataset, design: Design, with_test: bool) -> list[tuple[Ints, Ints]]:
    """The splits that train one stack for use: on the training rows, or on the test rows as well."""
    if with_test and (isinstance(design.folds, tuple) or (design.folds == "loo" and len(data) > MAX_LEFT_OUT)):
        design = design.but(folds=LEFT_OUT_FOLDS if design.folds == "loo" else int(np.max(design.folds)) + 1)
    cutter = _Cutter(data, design.but(test_size=0) if with_test else design)
    return [(np.flatnonzero(train), np.flatnonzero(held)) for train, held in cutter.inner(cutter.ids != TEST)]


class _Cutter:
    """Gives each row its fold, then cuts the rows of any level into inner splits."""

    def __init__(self, data: Dataset, design: Design) -> None:
        if data.times is not None and data.groups is not None:
            raise SettingError("Rows can be split by group or in time order, not both. Choose one of the two.")
        if design.folds == "loo" and (design.blend or data.times is not None):
            raise SettingError("Leave one out goes with neither blending nor time order. Give a number of folds.")
        self.strata = data.task.strata(data.y)
        self.times = data.times
        self.design = design
        self.units, self.notes = splits.units_of(data, design.copies)
        self.ids = self._given(data, design.folds) if isinstance(design.folds, tuple) else self._drawn(design.folds)
        self.count = int(self.ids.max()) + 1
        if self.times is not None:
            self.notes = ["Rows are split in time order: each model predicts only rows later than its own."]
            self.blocks = self.ids + 2
            early = self.ids == UNSCORED
            self.blocks[early] = splits.time_blocks(self.times[early], [1, 1])
        if design.folds == "loo" and (rows := int((self.ids != TEST).sum())) > MAX_LEFT_OUT:
            raise SettingError(
                f"Leave one out takes up to {MAX_LEFT_OUT} training rows, and there are {rows:,}. Use 10 folds."
            )
        self._note_shortages(data)

    def outer(self) -> list[Split]:
        training, held = self.ids != TEST, [self.ids == fold for fold in range(self.count)]
        if self.times is not None:
            return [(training & (self.ids < fold), held[fold]) for fold in range(self.count)]
        return [(training & ~rows, rows) for rows in held]

    def inner(self, train: Bools) -> list[Split]:
        if self.times is not None:
            later = range(1, self.blocks[train].max() + 1)
            found = [(train & (self.blocks < block), train & (self.blocks == block)) for block in later]
            return found[-1:] if self.design.blend else found
        parts = self._inner_parts(train)
        return [(train & ~held, held) for held in (parts[:1] if self.design.blend else parts)]

    def _inner_parts(self, train: Bools) -> list[Bools]:
        if self.design.folds == "loo" and len(units := np.unique(self.units[train])) > 1:
            return [train & (self.units == unit) for unit in units]
        present = np.unique(self.ids[train & (self.ids >= 0)])
        if len(present) > 1:
            # Starting after the held-out fold gives each outer fold its own holdout for blending.
            start = next((fold for fold in range(self.count) if fold not in present), 0)
            return [self.ids == fold for fold in np.roll(present, -start)]
        halves = np.full(len(train), -1)
        halves[train] = splits.fold(self.units[train], self.strata[train], 2, np.random.default_rng(self.design.seed))
        return [halves == 0, halves == 1]

    def _drawn(self, folds: int | str) -> Ints:
        count, share = folds if isinstance(folds, int) else LEFT_OUT_FOLDS, self.design.test_size
        if self.times is not None:
            shares = [(1 - share) / (count + 2)] * (count + 2) + [share] * (share > 0)
            return np.array([UNSCORED, UNSCORED, *range(count), TEST])[splits.time_blocks(self.times, shares)]
        rng = np.random.default_rng(self.design.seed)
        ids, train = np.full(len(self.strata), TEST), ~splits.hold_out(self.units, self.strata, share, rng)
        ids[train] = splits.fold(self.units[train], self.strata[train], count, rng)
        return ids

    def _given(self, data: Dataset, folds: tuple[int, ...]) -> Ints:
        ids = np.array(folds)
        if len(ids) != len(self.strata):
            raise SettingError(f"folds has {len(ids):,} entries, and the data has {len(self.strata):,} rows.")
        found = np.unique(ids[ids >= 0])
        if ids.min() < UNSCORED or not 2 <= len(found) <= MAX_FOLDS or found[-1] >= len(found):
            raise SettingError(
                f"folds must number 2 to {MAX_FOLDS} folds from 0 with no gap, with -1 for a test row "
                "and -2 for a row that is never scored."
            )
        if data.groups is not None and len(np.unique(data.groups * 32 + ids + 2)) > len(np.unique(data.groups)):
            raise SettingError("The given folds put rows of one group on both sides of a split.")
        if self.times is not None:
            steps = np.where(ids == TEST, len(found), ids)
            order = np.lexsort((-steps, self.times))
            if (np.diff(steps[order]) < 0).any() or ids.min() != UNSCORED:
                raise DataError("In time order the given folds must run -2, 0, 1 and so on, then -1, as time does.")
        self.notes = []
        return ids

    def _note_shortages(self, data: Dataset) -> None:
        counts = np.bincount(self.strata[self.ids != TEST], minlength=len(data.classes))
        if data.task == "classification" and len(rare := np.flatnonzero(counts < self.count)):
            named = ", ".join(f"{data.classes[code]} ({counts[code]})" for code in rare[:8])
            self.notes.append(
                f"Some classes have fewer training rows than there are folds, so their scores say little: "
                f"{named}{f' and {len(rare) - 8} more' if len(rare) > 8 else ''}."
            )
        if self.design.test_size and not isinstance(self.design.folds, tuple) and TEST not in self.ids:
            self.notes.append("There is no test set: too few rows or groups could be spared for one.")
