"""The two ways in: predictions in memory, and predictions in files."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stackviz.analysis.result import Result
from stackviz.data import Label, RawTable, Upload, read
from stackviz.engine.design import Design
from stackviz.errors import DataError, SettingError
from stackviz.study.imported.arrays import as_table
from stackviz.study.imported.building import build
from stackviz.study.imported.joining import joined
from stackviz.study.imported.layout import Corrections, Layout
from stackviz.study.imported.recognising import recognise
from stackviz.task import TaskName


@dataclass(frozen=True, eq=False)
class Import:
    """A table of predictions, with its layout."""

    table: RawTable
    layout: Layout
    positive: Label | None = None

    def result(self, meta: str = "pool", metric: Any = "auto", seed: int = 0) -> Result:
        """All its models under one combiner."""
        return build(self.table, self.layout, self.positive, meta, Design(metric=metric, seed=seed))


def from_files(files: Sequence[RawTable], corrections: Corrections) -> Import:
    """Join the tables of one or more files, and recognise the layout.

    Raises:
        DataError: If their rows do not line up, or they hold no truth or no predictions.
    """
    if not files:
        raise DataError("There are no predictions. Give at least one file.")
    table, corrections = joined(files, corrections)
    return Import(table, recognise(table, corrections), corrections.positive)


def from_predictions(
    predictions: Any,
    y: Any = None,
    folds: Any = None,
    *,
    features: Any = None,
    groups: Any = None,
    weights: Any = None,
    task: TaskName | None = None,
    positive: Label | None = None,
    meta: str = "pool",
    metric: Any = "auto",
    seed: int = 0,
) -> Result:
    """A result from the out-of-fold predictions of models that were trained elsewhere.

    Its cross-validated scores are not nested, so its verdict rests on the test rows if they have a truth.
    `StoredStudy(result)` tries other subsets and combiners, and gives the model that blends new predictions.

    Args:
        predictions: For each model's name, its numbers or probabilities: one column (of two classes, the second's),
            or one for each class. Or a table with those columns, a file, or a list of files.
        y: The truth, where a gap marks a row to blend. For a table or files that hold it: its name, or None.
        folds: Each row's fold, with -1 for a test row; or the name of that column. Without any, five are drawn.
        features: A table of the rows' own columns, by which to break down errors.
        groups: Equal for rows that depend on each other; or the name of that column.
        weights: A weight for each row; or the name of that column.
        task: "classification" or "regression", where the truth could be either.
        positive: The class of interest.
        meta: A combiner: "pool", "mlr", "greedy", "mean" or "vote".
        metric: The key of a metric, or a scikit-learn scorer.
        seed: For drawing folds.

    Raises:
        DataError: If rows do not line up, or predictions are missing or no probabilities.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> y = rng.normal(size=500)
    >>> result = from_predictions({name: y + rng.normal(size=500) for name in ("net", "trees")}, y)
    >>> result.learners, result.verdict.advice
    (['net', 'trees'], 'stack')
    """
    corrections = Corrections(task=task, positive=positive)
    others = {"fold": folds, "group": groups, "weight": weights}
    if y is None or isinstance(y, str):
        if features is not None or not all(value is None or isinstance(value, str) for value in others.values()):
            raise SettingError("Give the truth, folds, groups and weights all as values, or all as names of columns.")
        if isinstance(predictions, Mapping) and y is None:
            raise SettingError("Give the truth too, as in from_predictions(predictions, y).")
        found = from_files([read(source) for source in _sources(predictions)], corrections.but(target=y, **others))
    else:
        if isinstance(predictions, str | os.PathLike | Upload):
            raise SettingError("With a file, the truth is a column of it. Give that column's name.")
        table, corrections = as_table(predictions, y, corrections, others, features)
        found = from_files([table], corrections)
    result = found.result(meta, metric, seed)
    for alarm in result.data.alarms:
        warnings.warn(str(alarm), stacklevel=2)
    return result


def _sources(given: Any) -> list[Any]:
    is_list_of_files = isinstance(given, list | tuple) and all(
        isinstance(one, str | os.PathLike | Upload) for one in given
    )
    return list(given) if is_list_of_files else [given]
