"""Each row's fold, and the splits that follow from the folds. Every special case of splitting lives here.

A fold id is a fold's number from 0, `TEST` or `UNSCORED`. A split is two masks over all rows: those to train on
and those to predict.
"""

from dataclasses import dataclass

import numpy as np

from stackviz.arrays import Bools, Ints
from stackviz.data import Dataset
from stackviz.data.notes import count, joined
from stackviz.engine import given_folds, splits
from stackviz.engine.copies import find_units
from stackviz.engine.design import TEST, UNSCORED, Design
from stackviz.errors import DataError, SettingError

MAX_LEFT_OUT = 300  # training rows, for leave one out
LEFT_OUT_FOLDS = 5  # the outer folds around leave one out

_TOO_FEW_GROUPS = (
    "There are too few groups to split both by group and in time order. Use fewer folds, or only one of the two."
)

Split = tuple[Bools, Bools]


@dataclass(frozen=True, eq=False)
class Folds:
    """Folds in no order: each is predicted from all the others.

    Args:
        ids: Each row's fold id.
        units: Each row's unit. Rows of one unit stay together.
    """

    ids: Ints
    units: Ints
    data: Dataset
    design: Design

    @property
    def n_folds(self) -> int:
        """How many outer folds there are."""
        return int(self.ids.max()) + 1

    def final(self) -> Split:
        """The training rows and the test rows."""
        return self.ids != TEST, self.ids == TEST

    def outer(self) -> list[Split]:
        """One split for each outer fold."""
        train, _ = self.final()
        return [self._predicting(self.ids == fold, train) for fold in range(self.n_folds)]

    def inner(self, train: Bools) -> list[Split]:
        """The splits of these rows whose predictions train a meta learner."""
        parts = self._inner_parts(train)
        if self.design.blend:
            parts = parts[:1]
        return [self._predicting(held, train) for held in parts]

    def _predicting(self, held: Bools, available: Bools) -> Split:
        return available & ~held, held

    def _inner_parts(self, train: Bools) -> list[Bools]:
        if self.design.folds == "loo" and len(units := np.unique(self.units[train])) > 1:
            return [train & (self.units == unit) for unit in units]
        present = np.unique(self.ids[train & (self.ids >= 0)])
        if len(present) > 1:
            # Starting after the held-out fold gives each outer fold its own holdout for blending.
            start = next((fold for fold in range(self.n_folds) if fold not in present), 0)
            return [self.ids == fold for fold in np.roll(present, -start)]
        rng = np.random.default_rng(self.design.seed)
        halves = np.full(len(train), -1)
        halves[train] = splits.stratified_folds(self.units[train], _strata(self.data, train), 2, rng)
        return [halves == 0, halves == 1]


@dataclass(frozen=True, eq=False)
class TimeFolds(Folds):
    """Folds in time order: each is predicted from earlier rows and, if there are groups, from other groups.

    Args:
        test_is_given: Whether the test rows came as a table of their own, so that all others are trained on.
    """

    times: Ints
    groups: Ints | None
    test_is_given: bool

    def final(self) -> Split:
        """The training rows and the test rows."""
        train, test = super().final()
        if self.test_is_given or not test.any():
            return train, test
        return self._predicting(test, train)

    def inner(self, train: Bools) -> list[Split]:
        """The splits of these rows whose predictions train a meta learner."""
        parts = [self._warm_up(), *(self.ids == fold for fold in range(self.n_folds))]
        candidates = [self._predicting(held & train, train) for held in parts if (held & train).any()]
        found = [(known, held) for known, held in candidates if known.any()]
        if not found:
            raise DataError(_TOO_FEW_GROUPS)
        return found[-1:] if self.design.blend else found

    def _predicting(self, held: Bools, available: Bools) -> Split:
        train = available & (self.times < self.times[held].min())
        if self.groups is not None:
            train &= ~np.isin(self.groups, self.groups[held])
        return train, held

    def _warm_up(self) -> Bools:
        """The later half of the rows before fold 0, on which that fold's meta learner trains."""
        early = (self.ids == UNSCORED) & (self.times < self.times[self.ids == 0].min())
        later = np.zeros(len(early), dtype=bool)
        later[early] = splits.time_blocks(self.times[early], [1, 1]) == 1
        if self.groups is not None:  # of the groups in both halves, every other one is left to train on
            in_both = np.intersect1d(self.groups[later], self.groups[early & ~later])
            later &= ~np.isin(self.groups, in_both[::2])
        return later


def make_folds(data: Dataset, design: Design, is_test: Bools | None) -> tuple[Folds, list[str]]:
    """The folds of this design, and notes on them.

    Args:
        is_test: The rows of a separate test table, which take the place of a drawn test set.
    """
    design, changes = _suited_to_guessed_time(data, design)
    if design.folds == "loo" and (design.blend or data.times is not None):
        raise SettingError(
            "Leave one out goes with neither blending nor time order. Give a number of folds, or turn those off."
        )
    units, notes = find_units(data, design.copies)
    if isinstance(design.folds, tuple):
        ids = given_folds.checked_ids(design.folds, len(data), is_test)
        times, groups, notes = _followed(data, ids, units, is_test)
    else:
        n_folds = design.folds if isinstance(design.folds, int) else LEFT_OUT_FOLDS
        times = data.times
        groups = data.groups
        if times is None:
            ids = _drawn(data, units, n_folds, design, is_test)
            if (n_drawn := int(ids.max()) + 1) < n_folds:
                changes.append(f"There are {n_drawn} folds, not {n_folds}: one for each group outside the test set.")
        else:
            ids = _drawn_in_time_order(times, groups, n_folds, design, is_test)
            notes = []

    if times is None:
        folds = Folds(ids, units, data, design)
    else:
        folds = TimeFolds(ids, units, data, design, times, groups, test_is_given=is_test is not None)
        notes.append(_time_note(ids, grouped=groups is not None))
    return folds, [*changes, *notes, *_shortages(data, folds)]


def _suited_to_guessed_time(data: Dataset, design: Design) -> tuple[Design, list[str]]:
    """A guess is no reason to refuse a run, and leaving one out would train on each row's neighbours in time."""
    if design.folds != "loo" or not data.notes_of("time"):
        return design, []
    note = (
        f"Leave one out cannot keep time order, so there are {LEFT_OUT_FOLDS} folds. "
        "To leave one out all the same, turn the split by time off."
    )
    return design.but(folds=LEFT_OUT_FOLDS), [note]


def _followed(
    data: Dataset, ids: Ints, units: Ints, is_test: Bools | None
) -> tuple[Ints | None, Ints | None, list[str]]:
    """The times and the groups if the given fold ids follow them, and notes on what they do not follow."""
    rows = np.ones(len(data), dtype=bool) if is_test is None else ~is_test
    times = data.times
    groups = data.groups
    notes = []
    if times is not None and not given_folds.follows_time(ids[rows], times[rows], grouped=groups is not None):
        notes.append(given_folds.overruled(data, "time"))
        times = None
    if times is not None:
        rows = rows & (ids != UNSCORED)  # `TimeFolds` keeps a scored group's other rows out of training
    if groups is not None and not given_folds.keeps_together(ids[rows], groups[rows]):
        notes.append(given_folds.overruled(data, "group"))
        groups = None
    if data.times is None and data.groups is None and not given_folds.keeps_together(ids[rows], units[rows]):
        notes.append("The given folds put copies of a row on both sides of a split, so the scores may be optimistic.")
    return times, groups, notes


def _strata(data: Dataset, rows: Bools) -> Ints:
    """From these rows alone, or held-out targets would move the edges of the quantile bins."""
    return data.task.strata(data.y[rows])


def _drawn(data: Dataset, units: Ints, n_folds: int, design: Design, is_test: Bools | None) -> Ints:
    rng = np.random.default_rng(design.seed)
    if is_test is None:
        is_test = splits.hold_out(units, data.task.strata(data.y), design.test_size, rng)
    train = ~is_test
    if design.folds == "loo" and train.sum() > MAX_LEFT_OUT:
        raise SettingError(
            f"Leave one out takes up to {MAX_LEFT_OUT} training rows, and there are {train.sum():,}. Use 10 folds."
        )
    if data.notes_of("group"):  # a guess is no reason to refuse a run
        n_folds = min(n_folds, max(2, len(np.unique(units[train]))))
    ids = np.full(len(units), TEST)
    ids[train] = splits.stratified_folds(units[train], _strata(data, train), n_folds, rng)
    return ids


def _drawn_in_time_order(times: Ints, groups: Ints | None, n_folds: int, design: Design, is_test: Bools | None) -> Ints:
    test_size = design.test_size if is_test is None else 0
    block_ids = [UNSCORED, UNSCORED, *range(n_folds)]
    shares = [(1 - test_size) / len(block_ids)] * len(block_ids)
    if test_size:
        block_ids.append(TEST)
        shares.append(test_size)
    rows = np.arange(len(times)) if is_test is None else np.flatnonzero(~is_test)
    blocks = splits.time_blocks(times[rows], shares)
    ids = np.full(len(times), TEST)
    ids[rows] = np.array(block_ids)[blocks]
    if groups is not None:
        late = ids[rows] != UNSCORED
        is_scored = splits.one_block_per_group(groups[rows[late]], blocks[late], np.random.default_rng(design.seed))
        ids[rows[late][~is_scored]] = UNSCORED
        if not np.isin(block_ids, ids).all():
            raise DataError(_TOO_FEW_GROUPS)
    return ids


def _time_note(ids: Ints, grouped: bool) -> str:
    note = "Rows are split in time order: each model predicts only rows later than its own"
    if not grouped:
        return f"{note}."
    n_scored = int((ids != UNSCORED).sum())
    return f"{note}, of groups that it has not seen. That leaves {count(n_scored, 'row')} to score."


def _shortages(data: Dataset, folds: Folds) -> list[str]:
    """Notes on what the table is too small for."""
    notes = []
    if data.task == "classification":
        counts = np.bincount(data.y[folds.ids != TEST], minlength=len(data.classes))
        rare = [f"{data.classes[code]} ({counts[code]})" for code in np.flatnonzero(counts < folds.n_folds)]
        if rare:
            notes.append(
                "Some classes have fewer training rows than there are folds, so their scores say little: "
                f"{joined(rare, shown=8)}."
            )
    if folds.design.test_size and not isinstance(folds.design.folds, tuple) and TEST not in folds.ids:
        notes.append("There is no test set: too few rows or groups could be spared for one.")
    return notes
