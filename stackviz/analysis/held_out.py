"""Each row as it was predicted while held out, on the data's index. A row that is never scored is missing."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from stackviz.analysis.predictions import Predictions, Rows
from stackviz.arrays import Floats
from stackviz.learners.stack import STACK
from stackviz.task import Label

CLASS_SEPARATOR = ":"
FOLD = "fold"
WEIGHT = "row weight"


def probabilities(result: Predictions, name: str = STACK) -> pd.DataFrame:
    """A column for each class."""
    result.require("classification", "A table of probabilities")
    return pd.DataFrame(_in_table_order(result, name), index=result.data.frame.index, columns=result.classes)


def predictions(result: Predictions, name: str = STACK) -> pd.Series:
    """The likeliest class, or the predicted number."""
    outputs = _in_table_order(result, name)
    decided = result.labelled(result.data.task.decide(outputs))
    return pd.Series(decided, index=result.data.frame.index, name=name).mask(np.isnan(outputs[:, 0]))


def out_of_fold(result: Predictions) -> pd.DataFrame:
    """Every learner's and the stack's predictions, then any row weights, the fold, and the truth."""
    index = result.data.frame.index
    tables = []
    for name in result.names:
        columns = [output_column(name, label) for label in result.data.classes] or [name]
        tables.append(pd.DataFrame(_in_table_order(result, name), index, columns))
    table = pd.concat(tables, axis=1)
    target = result.data.target
    if result.data.weights is not None:
        table[_free_name(WEIGHT, [*table, target])] = result.data.weights
    table[_free_name(FOLD, [*table, target])] = result.plan.fold_ids
    table[_free_name(target, table)] = result.labelled(result.data.y)
    return table


def output_column(name: str, label: Label) -> str:
    """The name of the column that holds one model's probability for one class.

    >>> output_column("forest", "yes")
    'forest:yes'
    """
    return f"{name}{CLASS_SEPARATOR}{label}"


def parse_output_column(column: str, classes: Iterable[Label]) -> tuple[str, Label] | None:
    """The model and the class behind `output_column`, or None. Either may hold the separator itself.

    >>> parse_output_column("forest:12:30", ["12:30", "30"])
    ('forest', '12:30')
    """
    for label in sorted(classes, key=lambda label: -len(str(label))):
        suffix = output_column("", label)
        if column.endswith(suffix) and column != suffix:
            return column.removesuffix(suffix), label
    return None


def _in_table_order(result: Predictions, name: str) -> Floats:
    outputs = np.full((len(result.data), result.data.task.n_outputs), np.nan)
    held_out: list[Rows] = ["cv", "test"] if result.has_test else ["cv"]
    for rows in held_out:
        outputs[result.scorer(rows).rows] = result.outputs(name, rows)
    return outputs


def _free_name(name: str, taken: Iterable[object]) -> str:
    while name in taken:
        name += "_"
    return name
