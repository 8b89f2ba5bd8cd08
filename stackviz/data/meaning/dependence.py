"""Guessing that rows depend on one another: visits of one patient, or neighbouring days.

A column is a candidate by its name or its shape. It changes the split only if `inflation` finds that shuffling across
it would flatter the scores. docs/splits.md gives the rules.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stackviz.arrays import Floats, Ints, one_hot, thinned
from stackviz.data.dataset import Dataset
from stackviz.data.meaning import inflation, split_names
from stackviz.data.meaning.inflation import MIN_RECOGNISED, MIN_TRAITS, ONE_TARGET
from stackviz.data.names import names_an_identifier
from stackviz.data.notes import Note, quoted
from stackviz.data.options import FEATURE_ROLES
from stackviz.data.schema import Column, Schema

MIN_ROWS = 40
MIN_GROUPS = 8  # enough for five folds and a test set
MIN_ENTITIES = 5  # will do, with fewer folds, where name and shape both say that they are entities
MANY_GROUPS = 20  # enough to split by time as well, or to trust a name alone
MIN_DATES = 10
MIN_TICKS = 20  # different times, where they are plain numbers
MAX_GROUP_SHARE = 0.25
MAX_MISSING = 0.2
MAX_NAMED_SHARE = 0.5  # in place of both, for a column named like an entity
UNIX_TIMES = (6e8, 2.2e9)  # in seconds: 1989 to 2039
NEAR_COPIES = 0.7  # the likeness of features from which even a measurement marks a group
MAX_NAMES = 500  # columns whose names are read
MAX_GLIMPSED = 40  # columns whose shape is looked at
MAX_CHECKED = 3  # candidates of each kind


def with_guessed_splits(data: Dataset) -> Dataset:
    """The dataset, split by a group and in time order where its options leave that open and shuffling would leak."""
    table = _Table(data)
    if len(table.rows) < MIN_ROWS:
        return data
    guesses_group = data.schema.group is None and data.options.group is None
    if guesses_group and (group := _guess_group(table)):
        table = _Table(_split_by_group(data, group))
    return _split_by_time(table.data, table.guessed_time) if table.guessed_time else table.data


class _Table:
    """The rows that a guess may look at: never those of a test table."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.rows = np.arange(len(data) - data.n_test_rows)
        measured = [column.name for column in data.schema.features if column.role in ("number", "category")]
        self.features = [measured[at] for at in thinned(np.arange(len(measured)), inflation.MAX_COLUMNS)]

    def values(self, column: Column) -> pd.Series:
        return self.data.frame[column.name].iloc[: len(self.rows)]

    def sample(self, rows: Ints, column: Column) -> tuple[inflation.Sample, Ints]:
        """These rows, by position in `self.rows`, without copies; and the positions that are left."""
        names = [name for name in self.features if name != column.name]
        features = self.data.frame[[*names, column.name]].iloc[self.rows[rows]]
        is_first = ~pd.util.hash_pandas_object(features, index=False).duplicated().to_numpy()
        rows = rows[is_first]
        X, _ = inflation.embed(features.loc[is_first, names])
        return inflation.Sample(X, self._target(self.rows[rows])), rows

    @cached_property
    def guessed_time(self) -> Column | None:
        is_open = self.data.schema.time is None and self.data.options.time is None
        return _guess_time(self) if is_open else None

    @cached_property
    def glimpsed_rows(self) -> Ints:
        """Random rows, enough to hold a hundred pairs even where each group has two rows."""
        size = max(2000, int(15 * np.sqrt(len(self.rows))))
        return np.random.default_rng(0).permutation(thinned(self.rows, size))

    @cached_property
    def glimpse(self) -> inflation.Glimpse:
        rows = self.glimpsed_rows
        return inflation.Glimpse(self.data.frame[self.features].iloc[rows], self._target(rows))

    def rules_out_recognition(self, column: Column, groups: Ints, traits: frozenset[str]) -> bool:
        """Whether the glimpse holds ample rows of each group, and even so few have their nearest neighbour in it."""
        glimpsed = groups[self.glimpsed_rows]
        is_ample = len(glimpsed) >= min(len(groups), inflation.MAX_GROUP_ROWS * _count_groups(groups))
        # A lone trait is the same thing under another name, as a town's code is.
        without = [column.name, *traits] if len(traits) == 1 and len(self.features) > 3 else [column.name]
        return bool(is_ample and self.glimpse.recognised(glimpsed, without) < 0.8 * MIN_RECOGNISED)

    def _target(self, rows: Ints) -> Floats:
        return inflation.target_matrix(self.data.y[rows], is_number=self.data.task == "regression")


def _guess_group(table: _Table) -> Column | None:
    data = table.data
    columns = [column for column in _worth_a_look(data) if _may_be_group(data, column)]
    named = [column for column in columns if _is_named(column)]
    others = [column for column in columns if column not in named and not _is_chosen(data, column)]
    return _group_by_name(table, named) or _group_by_shape(table, others[:MAX_GLIMPSED])


def _worth_a_look(data: Dataset) -> list[Column]:
    """Likeliest first: in a wide table of numbers, an identifier stands near an edge."""
    columns = data.schema.columns
    places = sorted(range(len(columns)), key=lambda at: (columns[at].role == "number", min(at, len(columns) - at)))
    return [columns[at] for at in places[:MAX_NAMES]]


def _group_by_name(table: _Table, columns: list[Column]) -> Column | None:
    """Of several the coarsest wins: a patient before a session."""
    candidates = {column: groups for column in columns if (groups := _group_codes(table, column)) is not None}
    for column in sorted(candidates, key=lambda column: candidates[column].max())[:MAX_CHECKED]:
        groups = candidates[column]
        gain, recognised = _check_group(table, column, groups)
        is_numbered_entity = _names_an_entity(column) and _is_coded(table, column)
        signs = (recognised >= MIN_RECOGNISED, is_numbered_entity)
        n_groups = _count_groups(groups)
        if gain and (n_groups >= MANY_GROUPS or all(signs) or (n_groups >= MIN_GROUPS and any(signs))):
            return column
    return None


def _group_by_shape(table: _Table, columns: list[Column]) -> Column | None:
    """Unlike a town, an entity can be recognised from its other columns, or has one target in all its rows."""
    likenesses = {column: _likeness(table, column) for column in columns}
    promising = [column for column in columns if likenesses[column].is_promising]
    gains = {}
    for column in sorted(promising, key=lambda column: -likenesses[column].strength)[:MAX_CHECKED]:
        is_label = _is_label(table.data, column)
        # A slow sensor repeats its readings too, so time is the likelier cause of groups that share a measurement.
        if not is_label and (table.data.schema.time or table.guessed_time or _describes_an_attribute(table, column)):
            continue
        if (groups := _group_codes(table, column, min_repeated=0.5)) is None:
            continue
        likeness = likenesses[column]
        has_traits = len(likeness.traits) >= MIN_TRAITS and (is_label or likeness.features >= NEAR_COPIES)
        has_one_target = likeness.target >= ONE_TARGET
        is_entity = _count_groups(groups) >= MANY_GROUPS and (has_traits or has_one_target)
        if not is_entity and table.rules_out_recognition(column, groups, likeness.traits):
            continue
        gain, recognised = _check_group(table, column, groups)
        if gain and (is_entity or recognised >= MIN_RECOGNISED):
            gains[column] = gain
    # An identifier and a constant of the entity, such as a height, do equally well. The identifier reads better.
    best = [column for column in gains if gains[column] > 0.8 * max(gains.values())]
    return max(best, key=lambda column: _is_label(table.data, column), default=None)


def _describes_an_attribute(table: _Table, column: Column) -> bool:
    """Whether a town or the like fixes the column's value, as it does its latitude."""
    frame = table.data.frame
    values = frame[column.name].iloc[table.glimpsed_rows].reset_index(drop=True)
    for name in filter(split_names.names_an_attribute, frame.columns):
        attribute = pd.factorize(frame[name].iloc[table.glimpsed_rows])[0]
        if attribute.max() < len(values) / 2 and values.groupby(attribute).nunique().max() == 1:
            return True
    return False


def _is_chosen(data: Dataset, column: Column) -> bool:
    return column.name in data.options.roles or column.name in data.options.ignore


def _may_be_group(data: Dataset, column: Column) -> bool:
    if column.role not in ("number", "category", "ignored") or column.name == data.schema.time:
        return False
    max_missing = MAX_NAMED_SHARE if _names_an_entity(column) else MAX_MISSING
    if column.kind == "date" or column.missing > max_missing * len(data):
        return False
    is_chosen_feature = data.options.roles.get(column.name) in FEATURE_ROLES
    return not is_chosen_feature and not split_names.names_an_attribute(column.name)


def _names_an_entity(column: Column) -> bool:
    return split_names.names_an_entity(column.name, holds_numbers=column.kind == "number")


def _is_named(column: Column) -> bool:
    return _names_an_entity(column) or names_an_identifier(column.name)


def _is_coded(table: _Table, column: Column) -> bool:
    """Whether the values are numbers or codes such as 'P07', as opposed to words such as 'tablet'."""
    return bool(table.values(column).head(100).dropna().astype(str).str.contains(r"\d").all())


def _is_label(data: Dataset, column: Column) -> bool:
    """Whether the column only names its groups, and measures nothing."""
    if column.kind != "number" or _is_named(column):
        return True
    values = data.frame[column.name].dropna().unique()
    return not (values % 1).any() and values.min() <= 1 and np.ptp(values) < 2 * len(values)


def _group_codes(table: _Table, column: Column, min_repeated: float = 0.2) -> Ints | None:
    """Codes from 0, or None if the values repeat too little or too much to be groups, or stand for classes."""
    codes, values = pd.factorize(table.values(column))
    is_missing = codes < 0
    sizes = np.bincount(codes[~is_missing])
    is_entity = _names_an_entity(column)
    min_groups = MIN_ENTITIES if is_entity else MIN_GROUPS
    max_share = MAX_NAMED_SHARE if is_entity else MAX_GROUP_SHARE
    if len(values) < (MANY_GROUPS if table.data.schema.time else min_groups) or sizes.max() > max_share * len(codes):
        return None
    if sizes[sizes > 1].sum() < min_repeated * len(codes):
        return None
    codes[is_missing] = len(values) + np.arange(is_missing.sum())
    return None if _holds_whole_classes(table, codes) else np.asarray(codes)


def _count_groups(groups: Ints) -> int:
    """Those of several rows, since every gap is a group of its own."""
    return int(np.count_nonzero(np.bincount(groups) > 1))


def _holds_whole_classes(table: _Table, groups: Ints) -> bool:
    """Whether most classes lie within one group each, so that holding out a group would leave its class unlearned."""
    if table.data.task == "regression":
        return False
    y = table.data.y[: len(groups)]
    some_group = np.zeros(len(table.data.classes), dtype=groups.dtype)
    some_group[y] = groups
    is_whole = np.bincount(y, groups != some_group[y]) == 0
    return bool(is_whole[y].mean() > 0.5)


def _likeness(table: _Table, column: Column) -> inflation.Likeness:
    if column.role == "category" and len(column.categories) < MIN_GROUPS:
        return inflation.Likeness()
    values = table.data.frame[column.name].array.take(table.glimpsed_rows)
    n_values = len(values.unique())
    is_sampled = len(values) < len(table.rows)
    min_repeats = MANY_GROUPS if is_sampled else len(values) / 4
    if n_values < MIN_GROUPS or np.count_nonzero(~values.isna()) - n_values < min_repeats:
        return inflation.Likeness()
    codes, _ = pd.Series(values).factorize(sort=True)
    if np.bincount(codes[codes >= 0]).max() > MAX_GROUP_SHARE * len(values):
        return inflation.Likeness()
    return table.glimpse.likeness(codes, column.name)


def _check_group(table: _Table, column: Column, groups: Ints) -> tuple[float, float]:
    sample, rows = table.sample(inflation.whole_groups(groups, np.random.default_rng(0)), column)
    measure = table.values(column).to_numpy(dtype=float)[rows] if column.kind == "number" else None
    return inflation.group_gain(sample, pd.factorize(groups[rows])[0], measure)


def _guess_time(table: _Table) -> Column | None:
    """The column of times along which the target comes in spells, if any."""
    data = table.data
    candidates = [column for column in data.schema.columns if _may_be_time(data, column)]
    if not candidates:
        return None
    groups = None if data.groups is None else data.groups[table.rows]
    candidates.sort(key=lambda column: column.kind != "date")
    gains = {column: _check_time(table, column, groups) for column in candidates[:MAX_CHECKED]}
    return max((column for column in gains if gains[column]), key=gains.__getitem__, default=None)


def _may_be_time(data: Dataset, column: Column) -> bool:
    if column.role not in ("date", "number", "ignored") or column.name == data.schema.group:
        return False
    if column.missing > MAX_MISSING * len(data):
        return False
    if column.kind == "date":
        return not split_names.names_a_birth_date(column.name)
    return column.kind == "number" and (split_names.names_a_clock(column.name) or _holds_unix_times(column))


def _holds_unix_times(column: Column) -> bool:
    """In seconds or a thousandth, millionth or billionth of one."""
    if column.usual is None or split_names.names_a_birth_date(column.name):
        return False
    low, high = column.usual
    return any(UNIX_TIMES[0] < low / ticks and high / ticks < UNIX_TIMES[1] for ticks in (1, 1e3, 1e6, 1e9))


def _check_time(table: _Table, column: Column, groups: Ints | None) -> float:
    values = table.values(column)
    is_date = column.kind == "date"
    times = ((values - values.min()).dt.total_seconds() if is_date else values).to_numpy(dtype=float)
    sizes = values.value_counts()
    if len(sizes) < (MIN_DATES if is_date else MIN_TICKS) or sizes.max() > MAX_GROUP_SHARE * len(values):
        return 0.0
    if groups is not None and not _can_split_both_ways(groups, times):
        return 0.0
    known = values.dropna()
    is_log = known.is_monotonic_increasing or known.is_monotonic_decreasing
    sample, rows = table.sample(inflation.windows(times, np.random.default_rng(0)), column)
    explained = _calendar(values.iloc[rows]) if is_date else np.zeros((len(rows), 0))
    if not (is_log and is_date):  # a date out of order, or a number, may be an age or a duration
        explained = np.column_stack([explained, inflation.trend_columns(sample.Y, times[rows])])
    return inflation.time_gain(sample, explained, None if groups is None else groups[rows])


def _can_split_both_ways(groups: Ints, times: Floats) -> bool:
    """Each block of time needs a group of its own to score, so a few groups will do only if they last."""
    by_group = pd.Series(times).rank(pct=True).groupby(groups)
    n_lasting = (by_group.max() - by_group.min() > 0.8).sum()
    return bool(by_group.ngroups >= MANY_GROUPS or n_lasting >= MIN_GROUPS)


def _calendar(dates: pd.Series) -> Floats:
    """The hour, weekday and month, one-hot, each only if the dates go round its cycle often enough to learn it."""
    days = (dates.max() - dates.min()).days
    columns: list[Floats] = [np.zeros((len(dates), 0))]
    if days >= 14:
        columns.append(one_hot(dates.dt.hour.to_numpy(), 24))
    if days >= 8 * 7:
        columns.append(one_hot(dates.dt.day_of_week.to_numpy(), 7))
    if days >= 2 * 365:
        columns.append(one_hot(dates.dt.month.to_numpy() - 1, 12))
    return np.hstack(columns)


def _split_by_group(data: Dataset, group: Column) -> Dataset:
    columns = data.schema.columns
    if _is_label(data, group) and data.schema.features != (group,):
        changes = {"role": "group", "reason": "its rows belong together", "categories": (), "usual": None}
        columns = tuple(column.model_copy(update=changes) if column == group else column for column in columns)
    text = (
        f"Split by {quoted(group.name)}: rows that share it are alike, so shuffling them would inflate the scores. "
        "The scores are for groups that the model has not seen. To undo this, turn the split by group off."
    )
    return _with(data, Note(text, "group", columns=[group.name]), group=group.name, columns=columns)


def _split_by_time(data: Dataset, time: Column) -> Dataset:
    text = (
        f"Split in order of {quoted(time.name)}: rows close in time are alike, so shuffling them would inflate the "
        "scores. The scores are for rows later than the model has seen. To undo this, turn the split by time off."
    )
    return _with(data, Note(text, "time", columns=[time.name]), time=time.name)


def _with(data: Dataset, note: Note, **changes: Any) -> Dataset:
    fields = {name: getattr(data.schema, name) for name in Schema.model_fields}  # a copy would keep cached features
    return replace(data, schema=Schema(**fields | changes), notes=(note, *data.notes))
