"""Things worth telling the user about a dataset. None of them changes it."""

import numpy as np
import pandas as pd

from stackviz.arrays import Bools, Floats, Ints, thinned
from stackviz.data.dataset import Dataset
from stackviz.data.meaning.rows import JUDGED_ROWS
from stackviz.data.notes import Note, listed

_SAMPLED_CELLS = 2_000_000
_CLASS_TOLERANCE = 0.05  # of the label changes that a useless column would show
_RANK_TOLERANCE = 0.005  # of the squared steps in the target's rank that a useless column would show
_DRIFT_LEVEL = 0.01  # the chance of a false alarm over all columns
_MIN_DRIFT = 0.15  # the share of rows that would have to move for the two tables to agree


def leak_notes(data: Dataset, distinct: Ints) -> list[str]:
    """Point out features along which, once sorted, the target hardly changes. `distinct` rows are no copies."""
    numbers = [column.name for column in data.schema.features if column.role == "number"]
    others = [column.name for column in data.schema.features if column.role == "category"]
    size = min(3000, max(100, _SAMPLED_CELLS // len(data.schema.features)))
    # Shuffled, or the ties in a table sorted by its target would look like perfect order.
    rows = np.concatenate([distinct, np.arange(JUDGED_ROWS, len(data))])
    rows = np.random.default_rng(0).choice(rows, min(size, len(rows)), replace=False)
    sample = data.frame[numbers + others].iloc[rows]
    codes = [pd.factorize(sample[name])[0] for name in others]
    values = np.vstack([sample[numbers].to_numpy(dtype=np.float64).T, *codes])
    is_ordered = np.arange(len(values)) < len(numbers)
    check = _fixes_the_class if data.classes else _fixes_the_number
    found = np.array(numbers + others, dtype=object)[check(values, data.y[rows], is_ordered)].tolist()
    if not found:
        return []
    advice = "If it would not be known when predicting, exclude it."
    return [Note(f"Possible leak: the target is all but given away by {listed(found)}. {advice}", "leak", found)]


def drift_notes(data: Dataset, test_features: pd.DataFrame) -> list[str]:
    """Point out the numbers and categories whose distribution in the test table is surely and markedly different."""
    from scipy import stats

    columns = [column for column in data.schema.features if column.role in ("number", "category")]
    training = data.features.iloc[thinned(np.arange(len(data)), 3000)]
    test = test_features.iloc[thinned(np.arange(len(test_features)), 3000)]
    distances = {}
    for column in columns:
        pair = training[column.name], test[column.name]
        if column.role == "number":
            distance, p_value = stats.ks_2samp(*(values.fillna(np.inf) for values in pair), method="asymp")
        else:
            counts = _pooled_counts(*pair)
            distance = np.ptp(counts / counts.sum(axis=1, keepdims=True), axis=0).sum() / 2
            p_value = stats.chi2_contingency(counts).pvalue
        if distance > _MIN_DRIFT and p_value < _DRIFT_LEVEL / len(columns):
            distances[column.name] = distance
    if not distances:
        return []
    found = sorted(distances, key=distances.__getitem__, reverse=True)
    text = f"The test table has drifted from the training table in {listed(found)}, so its scores may differ."
    return [Note(text, "drift", found)]


def _pooled_counts(training: pd.Series, test: pd.Series) -> Ints:
    """Shape (2, n_levels). Levels too rare for a chi-squared test count as one."""
    codes = pd.factorize(pd.concat([training.astype(object), test.astype(object)]), use_na_sentinel=False)[0]
    counts = np.array([np.bincount(part, minlength=codes.max() + 1) for part in np.split(codes, [len(training)])])
    is_rare = counts.sum(axis=0) * min(len(training), len(test)) / len(codes) < 5
    counts = np.column_stack([counts[:, ~is_rare], counts[:, is_rare].sum(axis=1)])
    return counts[:, counts.any(axis=0)]


def _fixes_the_class(values: Floats, y: Ints, is_ordered: Bools) -> Bools:
    """For `values` of shape (n_columns, n_rows): whether each column nearly fixes the label."""
    shares = np.bincount(y) / len(y)
    by_chance = 1 - (shares**2).sum()
    order, tied = _sorted_neighbours(values)
    changes = np.diff(y[order], axis=1) != 0
    n_pairs = tied.sum(axis=1)
    by_value = (n_pairs >= len(y) / 2) & ((changes & tied).sum(axis=1) <= _CLASS_TOLERANCE * by_chance * n_pairs)
    by_range = changes.sum(axis=1) <= np.count_nonzero(shares) - 1 + _CLASS_TOLERANCE * by_chance * len(y)
    return np.asarray((by_value | (by_range & is_ordered)) & (by_chance * len(y) >= 12))


def _fixes_the_number(values: Floats, y: Floats, is_ordered: Bools) -> Bools:
    """Likewise for a regression. Ranks see a target's logarithm as they see the target, and shrug off outliers."""
    ranks = pd.Series(y).rank().to_numpy()
    allowed = _RANK_TOLERANCE * 2 * ranks.var()
    order, tied = _sorted_neighbours(values)
    steps = np.diff(ranks[order], axis=1) ** 2
    n_pairs = tied.sum(axis=1)
    by_value = (n_pairs >= len(y) / 2) & ((steps * tied).sum(axis=1) <= allowed * n_pairs)
    return np.asarray((by_value | (is_ordered & (steps.mean(axis=1) <= allowed))) & (allowed > 0))


def _sorted_neighbours(values: Floats) -> tuple[Ints, Bools]:
    """The order that sorts each column, and whether each two neighbours in it are equal."""
    order = np.argsort(values, axis=1, kind="stable")
    return order, np.diff(np.take_along_axis(values, order, axis=1), axis=1) == 0
