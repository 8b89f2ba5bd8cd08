"""Predictions in memory as one table, with their rows lined up."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from stackviz.analysis.held_out import output_column
from stackviz.data import RawTable, Reading, read
from stackviz.data.names import unique_names
from stackviz.data.notes import count, listed, quoted
from stackviz.errors import DataError
from stackviz.study.imported import names
from stackviz.study.imported.layout import Corrections, read_truth
from stackviz.task import Label


def as_table(
    predictions: Any, y: Any, corrections: Corrections, others: Mapping[str, Any], features: Any
) -> tuple[RawTable, Corrections]:
    """One table on the index of `y`, and the corrections that say what its columns are.

    Args:
        predictions: A name for each model's array or table, or one table of all models.
        others: For "fold", "group" and "weight", a value for each row or None.
    """
    if np.ndim(y) == 2 and np.shape(y)[1] == 1:
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else np.asarray(y)[:, 0]
    if np.ndim(y) != 1:
        raise DataError(f"The truth needs one value for each row; got shape {np.shape(y)}.")
    truth = y if isinstance(y, pd.Series) else pd.Series(y)
    target = truth.name if isinstance(truth.name, str) and truth.name else "target"
    index = truth.index if isinstance(y, pd.Series) else _first_index(predictions, len(truth))
    reading = Reading(format="frame")

    columns: dict[str, Any] = {}
    if isinstance(predictions, Mapping):
        tables = {str(name): _lined_up(own, index, f"The model {quoted(name)}") for name, own in predictions.items()}
        classes: tuple[Label, ...] = ()
        if any(table.shape[1] > 1 for table in tables.values()):
            corrections = corrections.but(task=corrections.task or "classification")
            classes = read_truth(RawTable("", truth.to_frame(target), reading), target, corrections.task).classes
        for name, table in tables.items():
            columns |= _model_columns(name, table, classes)
    else:
        table = _lined_up(predictions, index, "The table of predictions")
        if table.columns.has_duplicates:
            raise DataError(f"Two columns are named {listed(table.columns[table.columns.duplicated()])}. Rename one.")
        given = [getattr(values, "name", None) for values in (y, *others.values())]  # they may be columns of it
        columns = {
            output_column(*name) if isinstance(name, tuple) and len(name) == 2 else str(name): values
            for name, values in table.items()
            if name not in given and not names.names_a_fold(str(name))
        }
    if not columns:
        raise DataError("There are no predictions. Give at least one model.")

    def add(name: str, values: Any) -> str:
        free = unique_names([*columns, name])[0][-1]
        columns[free] = values
        return free

    roles: dict[str, Any] = {"models": tuple(columns), "fold": False, "test": False, "identifier": False}
    roles["target"] = add(target, truth.reset_index(drop=True))
    for role, values in others.items():
        if values is not None:
            if np.ndim(values) != 1:
                raise DataError(f"The {role}s must be a list with each row's {role}; got {values!r:.60}.")
            roles[role] = add(role, _lined_up(values, index, f"The list of {role}s").iloc[:, 0])
    if features is not None:
        table = features if isinstance(features, pd.DataFrame) else read(features).frame
        for name, values in _lined_up(table, index, "The table of features").items():
            if name != target:
                add(str(name), values)
    frame = pd.DataFrame(columns, copy=False).set_axis(index)
    return RawTable("Imported predictions", frame, reading), corrections.but(**roles)


def _first_index(predictions: Any, n_rows: int) -> pd.Index:
    """For a truth without an index: that of the first model that has one."""
    tables = predictions.values() if isinstance(predictions, Mapping) else [predictions]
    indexed = [own.index for own in tables if isinstance(own, pd.Series | pd.DataFrame) and len(own) == n_rows]
    return indexed[0] if indexed else pd.RangeIndex(n_rows)


def _lined_up(values: Any, index: pd.Index, what: str) -> pd.DataFrame:
    """The values as a table in the order of `index`, numbered from 0: by their own index if they have one."""
    has_index = isinstance(values, pd.Series | pd.DataFrame)
    if not has_index and hasattr(values, "columns"):
        values = read(values).frame
    if np.ndim(values) not in (1, 2):
        raise DataError(f"{what} needs a row for each row of the truth; got shape {np.shape(values)}.")
    table = pd.DataFrame(values, copy=False)
    if len(table) != len(index):
        raise DataError(f"{what} has {count(len(table), 'row')}, and the truth has {len(index):,}. They must line up.")
    if not has_index or table.index.equals(index):
        return table.reset_index(drop=True)
    has_same_labels = table.index.is_unique and index.is_unique and bool(table.index.isin(index).all())
    is_only_numbered = table.index.equals(pd.RangeIndex(len(index)))
    if is_only_numbered and has_same_labels:
        raise DataError(
            f"{what} is numbered from 0, and the truth has the same numbers in another order, so the rows may line up "
            "by index or by position. Give both the same index, or pass arrays to go by position."
        )
    if has_same_labels:
        return table.take(table.index.get_indexer(index)).reset_index(drop=True)
    if is_only_numbered or index.equals(pd.RangeIndex(len(index))):
        return table.reset_index(drop=True)
    raise DataError(
        f"{what} does not line up with the truth: their indexes differ "
        f"({listed(table.index.symmetric_difference(index).tolist(), 3) or 'in order, and repeat labels'}). "
        "Give both the same index, or pass arrays to go by position."
    )


def _model_columns(model: str, table: pd.DataFrame, classes: tuple[Label, ...]) -> dict[str, pd.Series]:
    """Columns that are named after the classes go by name; others are in the classes' sorted order."""
    if table.shape[1] == 1:
        return {model: table.iloc[:, 0]}
    if table.shape[1] != len(classes):
        expected = f"the truth has {len(classes)} classes" if classes else "a number needs one"
        raise DataError(f"The model {quoted(model)} has {table.shape[1]} columns, and {expected}.")
    if not isinstance(table.columns, pd.RangeIndex):
        table = table.rename(columns=str)
        for own in names.by_class(table.columns, classes).values():
            if len(own) == len(classes):
                table = table[[own[code] for code in range(len(classes))]]
    return {output_column(model, label): table.iloc[:, code] for code, label in enumerate(classes)}
