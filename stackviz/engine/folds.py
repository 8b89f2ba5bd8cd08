"""Each row's fold, and the splits that follow from the folds. Every special case of splitting lives here.

A fold id is a fold's number from 0, `TEST` or `UNSCORED`. A split is two masks over all rows: those to train on
and those to predict.
"""

from dataclasses import dataclass

import numpy as np

from stackviz.arrays import Bools, Ints
from stackviz.data import Dataset
from stackviz.data.notes import count, joined, quoted
from stackviz.engine import splits
from stackviz.engine.copies import find_units
from stackviz.engine.design import MAX_FOLDS, Design
from stackviz.errors import DataError, SettingError

TEST = -1
UNSCORED = -2
MAX_LEFT_OUT = 300  # training rows, for leave one out
LEFT_OUT_FOLDS = 5  # the outer folds around leave one out

Split = tuple[Bools, Bools]


@dataclass(frozen=True, eq=False)
class Folds:
    """Folds in no order: each is predicted from all the others.

    Args:
        ids: Each row's fold id.
        units: Each row's unit. Rows of one unit stay together.
        strata: What is shared out evenly.
    """

    ids: Ints
    units: Ints
    strata: Ints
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
        halves[train] = splits.stratified_folds(self.units[train], self.strata[train], 2, rng)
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


_TOO_FEW_GROUPS = (
    "There are too few groups to split both by group and in time order. Use fewer folds, or only one of the two."
)


def make_folds(data: Dataset, design: Design, is_test: Bools | None) -> tuple[Folds, list[str]]:
    """The folds of this design, and notes on them.

    Args:
        is_test: The rows of a separate test table, which take the place of a drawn test set.
    """
    if design.folds == "loo" and design.blend:
        raise SettingError("Leave one out goes with neither blending nor time order. Give a number of folds.")
    units, notes = find_units(data, design.copies)
    strata = data.task.strata(data.y)
    times = data.times
    groups = data.groups
    if isinstance(design.folds, tuple):
        ids = _checked_ids(design.folds, len(data), is_test)
        among = np.ones(len(data), dtype=bool) if is_test is None else ~is_test
        notes = []
        if groups is not None and not _keeps_groups(ids, groups, among, in_time_order=times is not None):
            notes.append(_overruled(data, "group"))
            groups = None
        if times is not None and not _follows_time(ids[among], times[among], grouped=groups is not None):
            notes.append(_overruled(data, "time"))
            times = None
    elif times is not None:
        ids = _drawn_in_time_order(times, groups, design, is_test)
    else:
        ids = _drawn(units, strata, design, is_test)

    if times is None:
        folds = Folds(ids, units, strata, design)
    else:
        folds = TimeFolds(ids, units, strata, design, times, groups, test_is_given=is_test is not None)
        notes = [_time_note(ids, grouped=groups is not None)]
    return folds, [*notes, *_shortages(data, folds)]


def _drawn(units: Ints, strata: Ints, design: Design, is_test: Bools | None) -> Ints:
    rng = np.random.default_rng(design.seed)
    if is_test is None:
        is_test = splits.hold_out(units, strata, design.test_size, rng)
    train = ~is_test
    if design.folds == "loo" and train.sum() > MAX_LEFT_OUT:
        raise SettingError(
            f"Leave one out takes up to {MAX_LEFT_OUT} training rows, and there are {train.sum():,}. Use 10 folds."
        )
    n_folds = design.folds if isinstance(design.folds, int) else LEFT_OUT_FOLDS
    ids = np.full(len(units), TEST)
    ids[train] = splits.stratified_folds(units[train], strata[train], n_folds, rng)
    return ids


def _drawn_in_time_order(times: Ints, groups: Ints | None, design: Design, is_test: Bools | None) -> Ints:
    if not isinstance(design.folds, int):
        raise SettingError("Leave one out goes with neither blending nor time order. Give a number of folds.")
    test_size = design.test_size if is_test is None else 0
    block_ids = [UNSCORED, UNSCORED, *range(design.folds)]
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


def _checked_ids(given: tuple[int, ...], n_rows: int, is_test: Bools | None) -> Ints:
    """Given folds as an array. Beside a separate test table they may leave out its rows."""
    ids = np.array(given)
    if is_test is not None and len(ids) == (~is_test).sum():
        ids = np.full(n_rows, TEST)
        ids[~is_test] = given
    if len(ids) != n_rows:
        raise SettingError(f"folds has {len(ids):,} entries, and the data has {n_rows:,} rows.")
    if is_test is not None and ((ids == TEST) != is_test).any():
        raise SettingError("With a test table, folds must be -1 for its rows and for no others.")
    found = np.unique(ids[ids >= 0])
    if ids.min() < UNSCORED or not 2 <= len(found) <= MAX_FOLDS or found[-1] >= len(found):
        raise SettingError(
            f"folds must number 2 to {MAX_FOLDS} folds from 0 with no gap, with -1 for a test row "
            "and -2 for a row that is never scored."
        )
    return ids


def _keeps_groups(ids: Ints, groups: Ints, among: Bools, in_time_order: bool) -> bool:
    """Whether each group has one fold id. In time order it may have unscored rows besides."""
    if in_time_order and _has_unscored_rows(ids):
        among = among & (ids != UNSCORED)
    pairs = np.unique(groups[among] * (MAX_FOLDS - UNSCORED) + ids[among] - UNSCORED)
    return len(pairs) == len(np.unique(groups[among]))


def _has_unscored_rows(ids: Ints) -> bool:
    return bool((ids == UNSCORED).any())


def _follows_time(ids: Ints, times: Ints, grouped: bool) -> bool:
    """Whether the ids run -2, 0, 1 and so on, then -1. With groups, later rows may be unscored too."""
    if grouped:
        in_order = (ids != UNSCORED) | (times < times[ids == 0].min())
        ids = ids[in_order]
        times = times[in_order]
    steps = np.where(ids == TEST, ids.max() + 1, ids)
    order = np.lexsort((-steps, times))
    return _has_unscored_rows(ids) and bool((np.diff(steps[order]) >= 0).all())


def _overruled(data: Dataset, role: str) -> str:
    """A note that given folds overrule a guessed split. Against a split that was asked for, they are refused."""
    if getattr(data.options, role) or role in data.options.roles.values():
        if role == "group":
            raise SettingError("The given folds put rows of one group on both sides of a split.")
        raise DataError("In time order the given folds must run -2, 0, 1 and so on, then -1, as time does.")
    column = quoted(getattr(data.schema, role))
    return f"The given folds are used as they are. They do not follow {column}, which can flatter the scores."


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
        counts = np.bincount(folds.strata[folds.ids != TEST], minlength=len(data.classes))
        rare = [f"{data.classes[code]} ({counts[code]})" for code in np.flatnonzero(counts < folds.n_folds)]
        if rare:
            notes.append(
                "Some classes have fewer training rows than there are folds, so their scores say little: "
                f"{joined(rare, shown=8)}."
            )
    if folds.design.test_size and not isinstance(folds.design.folds, tuple) and TEST not in folds.ids:
        notes.append("There is no test set: too few rows or groups could be spared for one.")
    return notes
