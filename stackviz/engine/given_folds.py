"""Folds that the user gives: turning them into fold ids, and checking them against groups and time."""

import warnings
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from stackviz.arrays import Bools, Ints
from stackviz.data import Dataset
from stackviz.data.notes import quoted
from stackviz.engine.design import MAX_FOLDS, TEST, UNSCORED
from stackviz.errors import DataError, SettingError


def plain_folds(folds: Any, data: Dataset) -> Any:
    """`folds` as a `Design` stores it: a count, "loo", or a tuple of fold ids.

    Args:
        folds: One of those, any array or Series of fold ids, or a scikit-learn splitter.
    """
    if isinstance(folds, str):
        return folds
    if not isinstance(folds, pd.Series) and hasattr(folds, "split"):
        folds = _ids_from_splitter(folds, data)
    if isinstance(folds, pd.Series) and not folds.index.equals(data.frame.index):
        if folds.index.has_duplicates or not data.frame.index.isin(folds.index).all():
            raise SettingError("A Series of folds must be on the data's index. Pass an array to go by position.")
        folds = folds.loc[data.frame.index]
    values = np.asarray(folds, dtype=object)
    return tuple(values.tolist()) if values.ndim else np.asarray(folds).item()


def _ids_from_splitter(splitter: Any, data: Dataset) -> Ints:
    """The splitter sees every row but those of a test table, and for regression the target's own values."""
    name = type(splitter).__name__
    rows = np.arange(len(data)) if data.is_test is None else np.flatnonzero(~data.is_test)
    groups = None if data.groups is None else data.groups[rows]
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            splits = list(islice(splitter.split(data.features.iloc[rows], data.y[rows], groups), MAX_FOLDS + 1))
    except (TypeError, ValueError) as error:
        advice = " Name the group column when loading." if groups is None and "groups" in str(error) else ""
        raise SettingError(f"{name} cannot split these rows: {str(error).rstrip('.')}.{advice}") from error
    if len(splits) > MAX_FOLDS:
        raise SettingError(f"{name} makes more than {MAX_FOLDS} folds. Use fewer, or folds='loo' for leave one out.")

    ids = np.full(len(data), TEST)
    ids[rows] = UNSCORED
    for fold, (train, held) in enumerate(splits):
        is_new = (ids[rows[held]] == UNSCORED).all()
        if not is_new or len(np.union1d(train, held)) != len(rows) or len(train) + len(held) != len(rows):
            raise SettingError(
                f"{name} must hold out each row at most once and train on all the others, as KFold does. "
                "For time order, name the time column when loading."
            )
        ids[rows[held]] = fold
    return ids


def checked_ids(given: tuple[int, ...], n_rows: int, is_test: Bools | None) -> Ints:
    """Given fold ids as an array. Beside a test table they may leave out its rows."""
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


def keeps_together(ids: Ints, units: Ints) -> bool:
    """Whether all rows of each unit have one fold id."""
    n_ids = MAX_FOLDS - UNSCORED
    return len(np.unique(units * n_ids + ids - UNSCORED)) == len(np.unique(units))


def follows_time(ids: Ints, times: Ints, grouped: bool) -> bool:
    """Whether the ids run -2, 0, 1 and so on, then -1. With groups, later rows may be unscored too."""
    if grouped:
        in_order = (ids != UNSCORED) | (times < times[ids == 0].min())
        ids = ids[in_order]
        times = times[in_order]
    steps = np.where(ids == TEST, ids.max() + 1, ids)
    order = np.lexsort((-steps, times))
    return bool(UNSCORED in ids and (np.diff(steps[order]) >= 0).all())


def overruled(data: Dataset, role: str) -> str:
    """A note that given folds overrule the guessed "group" or "time". Against a chosen one they are refused."""
    if getattr(data.options, role) or role in data.options.roles.values():
        if role == "group":
            raise SettingError("The given folds put rows of one group on both sides of a split.")
        raise DataError("In time order the given folds must run -2, 0, 1 and so on, then -1, as time does.")
    column = quoted(getattr(data.schema, role))
    return f"The given folds are used as they are. They do not follow {column}, so the scores may be optimistic."
