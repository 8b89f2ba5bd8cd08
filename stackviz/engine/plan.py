"""Which row sets an experiment needs.

Fits are named by their training rows, so the model without folds i and j serves outer folds i and j alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stackviz.arrays import Bools, Ints, digest, thinned
from stackviz.data import Dataset
from stackviz.data.notes import count
from stackviz.engine.design import TEST, UNSCORED, Design
from stackviz.engine.folds import LEFT_OUT_FOLDS, MAX_LEFT_OUT, Folds, TimeFolds, make_folds

MAX_REPLAYED = 5000  # training rows behind the training score
MAX_TEST_FOLD = 0.5  # the largest share of the rows that serves as one more fold


def packed(mask: Bools) -> bytes:
    """A set of rows at one bit a row, which is how it is hashed, sent and stored."""
    return np.packbits(mask).tobytes()


def unpacked(bits: bytes) -> Ints:
    """The row numbers in a packed set."""
    return np.flatnonzero(np.unpackbits(np.frombuffer(bits, dtype=np.uint8)).view(bool))


class RowSet(NamedTuple):
    """The rows of one fit, packed."""

    train: bytes
    predict: bytes

    @property
    def size(self) -> int:
        """How many rows it trains on."""
        return int(np.bitwise_count(np.frombuffer(self.train, dtype=np.uint8)).sum())


@dataclass(frozen=True, eq=False)
class OuterFold:
    """One whole stack: an outer fold's, or the final one. Numbers are places in `Plan.fits`.

    `inner` pairs fits with the rows that they predict for the meta learner to train on. `whole` is the fit
    on all of this stack's training rows, and `scored` are the rows that nothing in this stack has seen.
    """

    inner: tuple[tuple[int, Ints], ...]
    whole: int
    scored: Ints

    @cached_property
    def inner_rows(self) -> Ints:
        """The rows that the meta learner trains on, in table order."""
        return np.sort(np.concatenate([rows for _, rows in self.inner]))


@dataclass(frozen=True, eq=False)
class Plan:
    """Every fit that one learner needs, and how the fits make up the stacks.

    Args:
        fits: The rows of each fit.
        outer: The stack of each outer fold.
        final: The stack that is trained on all training rows and scored on the test rows.
        replayed: Training rows that the final stack also predicts, for the training score.
        fold_ids: Each row's outer fold from 0, `TEST` or `UNSCORED`.
        units: Each row's group or set of copies, from 0.
        notes: What the user should know about the splits.
    """

    fits: tuple[RowSet, ...]
    outer: tuple[OuterFold, ...]
    final: OuterFold
    replayed: Ints
    fold_ids: Ints
    units: Ints
    notes: tuple[str, ...] = ()

    @property
    def all_folds(self) -> tuple[OuterFold, ...]:
        """The outer folds' stacks, then the final one."""
        return (*self.outer, self.final)

    @cached_property
    def key(self) -> str:
        """Equal for two plans of one table just when they score the same rows in the same folds."""
        return digest(self.fold_ids.astype(np.int8).tobytes())

    @cached_property
    def fit_keys(self) -> list[str]:
        """A name for each fit's rows."""
        return [digest(*rows) for rows in self.fits]

    @cached_property
    def predicted(self) -> list[Ints]:
        """The rows that each fit predicts."""
        return [unpacked(rows.predict).astype(np.int32) for rows in self.fits]

    def positions(self, place: int, rows: Ints) -> Ints:
        """Where these rows are among the predictions of the fit at this place."""
        return np.searchsorted(self.predicted[place], rows.astype(np.int32))

    def fits_predicting(self, splits: Sequence[tuple[Ints, Ints]]) -> list[int] | None:
        """For each of a model's splits, the place of a fit that predicts its held-out rows without seeing them.

        Such a fit trained on the split's own training rows, less the test rows. None if any split has no such fit.
        """
        stored = {rows.tobytes(): place for place, rows in (*self.final.inner, (self.final.whole, self.final.scored))}
        places = []
        for train, held in splits:
            place = stored.get(held.tobytes())
            if place is None or not np.isin(unpacked(self.fits[place].train), train).all():
                return None
            places.append(place)
        return places


def make_plan(data: Dataset, design: Design) -> Plan:
    """Split the rows as the design says, and list the fits that nested cross-validation needs."""
    folds, notes = make_folds(data, design, data.is_test)
    train, test = folds.final()
    if data.is_test is not None:
        notes += _overlaps(folds)
        if data.groups is None:
            test = test & ~np.isin(folds.units, folds.units[train])  # copies of training rows
    to_predict: dict[bytes, Bools] = {}  # by training rows
    places: dict[bytes, int] = {}

    def place_of(train: Bools, predict: Bools) -> int:
        key = packed(train)
        to_predict[key] = to_predict.get(key, False) | predict
        return places.setdefault(key, len(places))

    def outer_fold(train: Bools, scored: Bools) -> OuterFold:
        # Inner models predict the scored rows too, so that final="average" needs no new fit.
        inner = tuple((place_of(known, held | scored), np.flatnonzero(held)) for known, held in folds.inner(train))
        return OuterFold(inner, place_of(train, scored), np.flatnonzero(scored))

    outer = tuple(outer_fold(train, held) for train, held in folds.outer())
    final = outer_fold(train, test)
    replayed = thinned(np.flatnonzero(train), MAX_REPLAYED)
    to_predict[packed(train)][replayed] = True
    fits = tuple(RowSet(train, packed(predict)) for train, predict in to_predict.items())
    fold_ids = np.where((folds.ids == TEST) & ~test, UNSCORED, folds.ids)
    return Plan(fits, outer, final, replayed, fold_ids, folds.units, tuple(notes))


def inner_splits(data: Dataset, design: Design, with_test: bool) -> list[tuple[Ints, Ints]]:
    """The splits that train one stack for use, as pairs of rows to train on and rows to predict.

    Args:
        with_test: Whether to use the test rows too. They are then one more fold, the last.
    """
    folds, _ = make_folds(data, design, data.is_test)
    if with_test:
        folds = _with_test_rows(data, folds)
    train, _ = folds.final()
    return [(np.flatnonzero(known), np.flatnonzero(held)) for known, held in folds.inner(train)]


def _with_test_rows(data: Dataset, folds: Folds) -> Folds:
    """Folds over all rows. They are drawn anew only where the test rows would make a bad fold."""
    design = folds.design
    is_test = folds.ids == TEST
    if design.folds == "loo" and len(data) > MAX_LEFT_OUT:
        design = design.but(folds=LEFT_OUT_FOLDS)
    is_given = isinstance(design.folds, tuple)
    if is_given or (is_test.mean() <= MAX_TEST_FOLD and not _overlaps(folds)):
        return replace(folds, ids=np.where(is_test, folds.n_folds, folds.ids), design=design)
    return make_folds(data, design.but(test_size=0), is_test=None)[0]


def _overlaps(folds: Folds) -> list[str]:
    """Notes on test rows that are not new to the training rows. Only a separate test table can have any."""
    train, test = folds.final()
    notes = []
    if isinstance(folds, TimeFolds) and (n_early := int((folds.times[test] <= folds.times[train].max()).sum())):
        notes.append(
            f"The test table is not all later than the training rows ({count(n_early, 'row')}), "
            "so the test score can be optimistic. The cross-validated score is not affected."
        )
    n_known = int(np.isin(folds.units[test], folds.units[train]).sum())
    if n_known and folds.data.groups is None:
        notes.append(f"The test score leaves out {count(n_known, 'row')} that the training table has too.")
    elif n_known:
        notes.append(
            f"The test table shares groups or copies with the training rows ({count(n_known, 'row')}), "
            "so the test score can be optimistic. The cross-validated score is not affected."
        )
    return notes
