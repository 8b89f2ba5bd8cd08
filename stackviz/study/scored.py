"""New rows with their predictions: the columns that are added, and the scores against any target that they hold."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stackviz.analysis.metrics import FromCounts, metrics_for
from stackviz.arrays import Bools, Floats
from stackviz.data import NewRows, Schema
from stackviz.data.names import names_an_identifier
from stackviz.data.notes import count, listed
from stackviz.errors import DataError
from stackviz.model.seen_rows import SeenRows


class Scored(NamedTuple):
    """What `score_rows` returns.

    Args:
        table: The input's columns, then `prediction` and `probability_<class>`, or `prediction_low` and
            `prediction_high`.
        notes: On odd values, and on rows that were not scored.
        scores: By metric, if the input holds the target for any row that the model was not trained on.
    """

    table: pd.DataFrame
    notes: tuple[str, ...]
    scores: pd.Series | None

    def __repr__(self) -> str:
        scores = [] if self.scores is None else [self.scores.round(4).to_string()]
        return "\n\n".join([repr(self.table), *scores, *self.notes])


def decided(schema: Schema, predictions: Floats, threshold: float | None = None) -> Any:
    """Each row's class code or number, from (n_rows, n_outputs) predictions."""
    if threshold is None:
        return schema.task.decide(predictions)
    return np.where(predictions[:, schema.positive] >= threshold, schema.positive, 1 - schema.positive)


def class_labels(schema: Schema) -> Any:
    """The classes as an array of their own type."""
    return pd.Index(schema.classes, tupleize_cols=False).to_numpy()


def output_columns(schema: Schema, predictions: Floats, threshold: float | None = None) -> dict[str, Any]:
    """`prediction` and, for classes, `probability_<class>`."""
    decisions = decided(schema, predictions, threshold)
    if schema.task == "regression":
        return {"prediction": decisions}
    probabilities = {f"probability_{label}": predictions[:, code] for code, label in enumerate(schema.classes)}
    return {"prediction": class_labels(schema)[decisions], **probabilities}


def probability_columns(schema: Schema, predictions: Floats) -> dict[str, Any]:
    """For a submission: the positive class's probability under the target's name, or one column for each class."""
    if schema.task.is_binary:
        return {schema.target: predictions[:, schema.positive]}
    return {str(label): predictions[:, code] for code, label in enumerate(schema.classes)}


def ranking(schema: Schema, predictions: Floats) -> Any:
    """The rows' positions, from the likeliest to be positive, the surest, or the highest number."""
    keys = predictions[:, schema.positive] if schema.task.is_binary else predictions.max(axis=1)
    return np.argsort(-keys, kind="stable")


def with_outputs(frame: pd.DataFrame, outputs: dict[str, Any]) -> pd.DataFrame:
    """The input's columns, then the outputs. An input column with an output's name gets "(input)" after it."""
    kept = frame.rename(columns={name: _free_name(name, frame) for name in outputs})
    return pd.concat([kept, pd.DataFrame(outputs, index=kept.index)], axis=1)


def _free_name(name: str, frame: pd.DataFrame) -> str:
    while name in frame:
        name = f"{name} (input)"
    return name


def identifier_of(schema: Schema, frame: pd.DataFrame, given: str | None) -> str:
    """The column that names each row: the one `given`, or else the first by its name, or by its distinct values."""
    if given is not None:
        if given not in frame:
            raise DataError(f"The new rows have no column {given!r}. They have {listed(frame.columns, 10)}.")
        return given
    features = {column.name for column in schema.features}
    others = [name for name in frame if name != schema.target]
    distinct = [name for name in others if frame[name].is_unique and frame[name].notna().all()]
    named = [name for name in others if names_an_identifier(str(name))]
    candidates = [
        *(name for name in named if name in distinct and name not in features),
        *(name for name in named if name in distinct),
        *(name for name in distinct if name not in features),
        *(name for name in named if name not in features),
    ]
    if not candidates:
        raise DataError(f"No column of the new rows looks like an identifier. Name one of {listed(others, 10)}.")
    return candidates[0]  # type: ignore[no-any-return]


def scores_on_new_rows(
    schema: Schema, seen_rows: SeenRows | None, rows: NewRows, predictions: Floats, threshold: float | None
) -> tuple[pd.Series | None, list[str]]:
    """Every metric on the rows that hold the target and were not trained on, and notes on those that were."""
    if rows.y is None:
        return None, []
    scored = np.flatnonzero(~np.isnan(rows.y) if schema.task == "regression" else rows.y >= 0)
    if not len(scored):
        return None, []
    is_trained_on, notes = _trained_on(seen_rows, rows.features.take(scored))
    scored = scored[~is_trained_on]
    if not len(scored):
        return None, notes
    y = rows.y[scored]
    predictions = predictions[scored]
    decisions = schema.task.as_matrix(decided(schema, predictions, threshold))
    scores = {}
    for key, metric in metrics_for(schema.task, y).items():
        tally = metric.tally(y, decisions if isinstance(metric, FromCounts) else predictions, schema.positive)
        scores[key] = float(metric.finish(tally))
    return pd.Series(scores), notes


def _trained_on(seen_rows: SeenRows | None, features: pd.DataFrame) -> tuple[Bools, list[str]]:
    none = np.zeros(len(features), dtype=bool)
    if seen_rows is None:
        return none, [
            "This model has no record of its training rows. If any of these are among them, the scores are optimistic."
        ]
    matches, may_be_chance = seen_rows.matches(features)
    n_matches = int(matches.sum())
    if not n_matches:
        return none, []
    if may_be_chance:
        return none, [
            f"All rows are scored, though the training table has the same values as {count(n_matches, 'row')} here: "
            "with columns this coarse, that many can be equal by chance."
        ]
    if matches.all():
        return matches, [
            "There are no scores: the model was trained on every one of these rows, so any would be optimistic."
        ]
    return matches, [
        f"The scores leave out {count(n_matches, 'row')} that the model was trained on, and rest on "
        f"{count(len(matches) - n_matches, 'row')} that it never saw."
    ]
