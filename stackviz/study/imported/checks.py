"""Signs that a model's predictions are not what they should be: out of fold, in order, and of the right class."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stackviz.analysis.result import Result
from stackviz.arrays import Bools, Floats, Ints, thinned
from stackviz.data import Dataset, Note
from stackviz.data.notes import listed

N_JUDGED_ROWS = 20_000
MIN_ROWS = 50
GAP = 3.0  # times less squared error than the next model, or than on the test rows
PERFECT = 1e-6  # squared error, as a share of the truth's variance
CLEARLY = 4.0  # standard errors


def correlation_z(values: Floats, truth: Floats) -> float:
    """How clearly some values follow the truth: their correlation, in standard errors. 0 if either is constant."""
    if not (np.ptp(values) and np.ptp(truth)):
        return 0.0
    return float(np.corrcoef(values, truth)[0, 1] * np.sqrt(len(truth)))


def doubts(data: Dataset, predictions: Mapping[str, Floats], is_test: Bools) -> list[Note]:
    """Notes on the models that look in-sample, reversed, or out of order."""
    rows = thinned(np.flatnonzero(~is_test), N_JUDGED_ROWS)
    if len(rows) < MIN_ROWS:
        return []
    notes = []
    if in_sample := _in_sample(data, predictions, rows, thinned(np.flatnonzero(is_test), N_JUDGED_ROWS)):
        text = (
            f"The predictions of {listed(in_sample)} look in-sample: too good to come from rows that the model had "
            "not seen. If so, the blend trusts them too much and its scores are optimistic. Use out-of-fold "
            "predictions, or drop them. A search leaves them out."
        )
        notes.append(Note(text, "leak", in_sample))

    truth = data.task.as_matrix(data.y[rows])
    z_scores = pd.Series(
        {
            name: np.mean([correlation_z(*pair) for pair in zip(own[rows].T, truth.T, strict=True)])
            for name, own in predictions.items()
        }
    )
    if len(backwards := z_scores.index[z_scores < -CLEARLY]):
        cause = " They may be the probabilities of another class." if data.classes else ""
        notes.append(Note(f"The predictions of {listed(backwards)} run against the truth.{cause}", columns=backwards))
    if len(unrelated := z_scores.index[z_scores.abs() < CLEARLY / 1.5]) and z_scores.max() > 2 * CLEARLY:
        text = (
            f"The predictions of {listed(unrelated)} are no better than chance, unlike the others. "
            "Check that their rows are in the same order as the truth."
        )
        notes.append(Note(text, columns=unrelated))
    return notes


def doubts_of(result: Result) -> list[Note]:
    """The notes that `doubts` made when a result was imported."""
    notes = result.data.notes_of("leak", "remark")
    return [note for note in notes if note.kind == "leak" or not set(note.columns).isdisjoint(result.learners)]


def _in_sample(data: Dataset, predictions: Mapping[str, Floats], rows: Ints, test_rows: Ints) -> list[str]:
    """Test rows settle it. Without them, the sign is a model that is perfect or far ahead of all the rest."""
    errors = _squared_errors(data, predictions, rows)
    if len(test_rows) >= MIN_ROWS:
        on_test = _squared_errors(data, predictions, test_rows)
        noise = np.sqrt(errors.sem() ** 2 + on_test.sem() ** 2)
        rise = on_test.mean() - errors.mean()
        usual = max((on_test.mean() / errors.mean()).min(), 1) if len(predictions) > 1 else 1  # test rows may be harder
        is_suspect = (on_test.mean() > GAP / 2 * min(usual, GAP) * errors.mean()) & (rise > CLEARLY / 1.5 * noise)
        return list(is_suspect.index[is_suspect])
    variance = data.task.as_matrix(data.y[rows]).var(axis=0).sum()
    means = errors.mean().sort_values()
    useful = means[means < 0.9 * variance]  # to be far ahead of a useless model means nothing
    is_ahead = (GAP * useful < useful.shift(-1)) & (np.arange(1, len(useful) + 1) <= len(useful) / 2)
    limit = max([PERFECT * variance, *useful[is_ahead]])
    return [name for name in predictions if means[name] <= limit]


def _squared_errors(data: Dataset, predictions: Mapping[str, Floats], rows: Ints) -> pd.DataFrame:
    truth = data.task.as_matrix(data.y[rows])
    return pd.DataFrame({name: np.square(own[rows] - truth).sum(axis=1) for name, own in predictions.items()})
