"""The plan of imported predictions: one fit for each model, whose other folds train each fold's combiner."""

import numpy as np
import pandas as pd

from stackviz.arrays import Bools, Ints, thinned
from stackviz.data import Dataset
from stackviz.engine.design import MAX_FOLDS, TEST, UNSCORED
from stackviz.engine.given_folds import keeps_together
from stackviz.engine.plan import OuterFold, Plan, RowSet, packed
from stackviz.engine.splits import renumbered, stratified_folds
from stackviz.errors import DataError

N_FOLDS = 5
MAX_INNER_CELLS = 8_000_000  # of the table that a fold's combiner trains on
MIN_INNER_ROWS = 20_000
NOT_NESTED = (
    "The cross-validated scores of the stack are not nested: the models behind the other folds' predictions have seen "
    "each fold's rows. So only combiners with non-negative weights are offered, which can make little use of that."
)


def marks_in(values: pd.Series) -> pd.Series:
    """Fold labels or test marks as plain lower-case text, in which 1.0 is "1" and a gap is ""."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    spelled = pd.Series(distinct).astype("str").fillna("").str.strip().str.lower().str.removesuffix(".0")
    return pd.Series(spelled.replace(["na", "nan", "none", "null"], "").to_numpy()[codes])


def is_test_fold(folds: pd.Series) -> Bools:
    """Which of `marks_in` a fold column are test rows."""
    return np.asarray(folds.isin([str(TEST), "test", "holdout"]))


def is_unscored(folds: pd.Series) -> Bools:
    """Which of them are rows that no model predicted, as at the start of a split in time."""
    return np.asarray(folds == str(UNSCORED))


def imported_plan(data: Dataset, folds: pd.Series | None, is_test: Bools, n_models: int, seed: int) -> Plan:
    """The plan. Its one fit predicts every row and lists no training rows, since those are not known.

    Args:
        folds: `marks_in` the fold column, for the rows of `data`; None to draw folds.
    """
    n_rows = len(data)
    units = np.arange(n_rows) if data.groups is None else renumbered(data.groups)
    fold_ids, notes = _fold_ids(data, folds, is_test, units, seed)
    n_inner_rows = max(MIN_INNER_ROWS, MAX_INNER_CELLS // (n_models * data.task.n_outputs))
    if (~is_test).sum() > n_inner_rows:
        notes.append(f"Each fold's combiner trains on a sample of at most {n_inner_rows:,} rows.")

    def outer_fold(scored: Bools) -> OuterFold:
        inner_rows = thinned(np.flatnonzero(~is_test & ~scored), n_inner_rows)
        return OuterFold(((0, inner_rows),), whole=0, scored=np.flatnonzero(scored))

    return Plan(
        fits=(RowSet(train=packed(np.zeros(n_rows, dtype=bool)), predict=packed(np.ones(n_rows, dtype=bool))),),
        outer=tuple(outer_fold(fold_ids == fold) for fold in range(fold_ids.max() + 1)),
        final=outer_fold(is_test),
        replayed=np.empty(0, dtype=int),
        fold_ids=fold_ids,
        units=units,
        notes=(NOT_NESTED, *notes),
    )


def _fold_ids(data: Dataset, folds: pd.Series | None, is_test: Bools, units: Ints, seed: int) -> tuple[Ints, list[str]]:
    fold_ids = np.full(len(data), TEST)
    training = ~is_test
    if training.sum() < 2 * N_FOLDS:
        raise DataError(f"Only {training.sum()} rows with a truth are not test rows. A blend needs {2 * N_FOLDS}.")
    labels = [] if folds is None else sorted(folds[training].unique(), key=lambda label: (len(label), label))
    if "" in labels and len(labels) > 1:
        raise DataError("Some rows have a truth and no fold. Give each its fold, or -1 if it is a test row.")
    if folds is None or len(labels) < 2:
        strata = data.task.strata(data.y[training])
        fold_ids[training] = stratified_folds(units[training], strata, N_FOLDS, np.random.default_rng(seed))
        return fold_ids, [f"No folds were given, so {N_FOLDS} were drawn for the combiner. The models' own are better."]
    notes = []
    fold_ids[training] = pd.Index(labels).get_indexer(pd.Index(folds[training]))
    if len(labels) > MAX_FOLDS:
        fold_ids[training] %= N_FOLDS
        notes.append(f"The {len(labels):,} given folds were merged into {N_FOLDS}.")
    if data.groups is not None and not keeps_together(fold_ids, units):
        notes.append("The given folds put rows of one group on both sides of a split, so the scores may be optimistic.")
    return fold_ids, notes
