"""One row's way through the stack, with arithmetic that can be checked by hand."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stackviz.analysis.predictions import Predictions, Rows
from stackviz.arrays import Floats
from stackviz.engine.design import TEST
from stackviz.engine.meta import scored_table
from stackviz.engine.plan import OuterFold
from stackviz.errors import SettingError
from stackviz.learners.combiners import LinearPool, Median, MultiResponse, Pool, Vote, combiners_for
from stackviz.learners.stack import STACK

BIAS = "bias"
SUM_RULE = "Each term is a learner's prediction times its weight. Their sum is the stack's prediction."
BIAS_RULE = "Each term is a learner's prediction times its weight. Their sum plus the bias is the stack's prediction."
VOTE_RULE = "Each learner gives its weight to its likeliest class. The sums are the stack's probabilities."
CLASS_RULE = (
    "Each term is a learner's probability times its weight for that class. "
    "The sums, scaled to add up to 1, are the stack's probabilities."
)
POOL_RULE = (
    f"Each term is a learner's weight times the natural log of its probability, raised to {Pool.FLOOR} if lower "
    "(less for a rare class). The softmax of the sums plus the bias gives the stack's probabilities."
)


@dataclass(frozen=True, eq=False)
class Trace:
    """One row as it was predicted while held out. Tables have a column for each class, or one for the number.

    Attributes:
        predictions: A row for each learner and the stack.
        weights: The weights of the meta learner that predicted this row, if it has any. For `mlr` on classes they
            are those of the class decided on.
        true: The row's class or number.
        decision: The stack's class or number.
        terms: What each learner adds to the sum. None where the meta learner is not a weighted sum.
        bias: What is added besides; 0 for a combiner that has none, and None where `terms` is.
        rule: How the terms and the bias become the stack's prediction, in words.
        inputs: What the meta learner weighs: the predictions after any averaging, turning into labels or raising
            to the pool's floor. None where `terms` is.
    """

    predictions: pd.DataFrame
    weights: pd.Series | None
    true: Any
    decision: Any
    terms: pd.DataFrame | None = None
    bias: pd.Series | None = None
    rule: str = ""
    inputs: pd.DataFrame | None = None

    def __repr__(self) -> str:
        table = self.predictions
        if self.weights is not None:
            table = pd.concat([table, self.weights.rename("weight")], axis=1)
        sentence = f"The truth is {self.true}, and the stack predicts {self.decision}. {self.rule}".rstrip()
        return f"{sentence}\n\n{table.round(4).to_string(na_rep='')}"


def locate(result: Predictions, row: Hashable) -> tuple[int, int]:
    """The position of the row with this index label, and its fold: from 0, or `TEST`."""
    found = np.flatnonzero(result.data.frame.index == row)
    if not len(found) or result.plan.fold_ids[found[0]] < TEST:
        raise SettingError(f"Row {row!r} is not among the scored rows.")
    return int(found[0]), int(result.plan.fold_ids[found[0]])


def trace(result: Predictions, row: Hashable) -> Trace:
    """Follow the row that has this index label."""
    position, fold = locate(result, row)
    rows: Rows = "test" if fold == TEST else "cv"
    place = int(np.flatnonzero(result.scorer(rows).rows == position)[0])
    columns = pd.Index([result.data.target]) if result.is_regression else result.classes
    predictions = pd.DataFrame([result.outputs(name, rows)[place] for name in result.names], result.names, columns)
    decision = result.guesses(STACK, rows)[place]
    weights = result.meta_fits[fold].weights
    shown = None if weights is None else pd.Series(weights[decision] if weights.ndim == 2 else weights, result.learners)
    traced = Trace(predictions, shown, result.labelled(result.data.y[position]), result.labelled(decision))
    if weights is None or not isinstance(result.stack.meta, str):
        return traced
    outer_fold = replace(result.plan.all_folds[fold], scored=np.array([position]))
    return _with_arithmetic(result, traced, outer_fold, weights)


def _with_arithmetic(result: Predictions, traced: Trace, outer_fold: OuterFold, weights: Floats) -> Trace:
    """A pool's bias is the same for all rows of a fold, so it can be read off the stack's stored prediction."""
    task = result.data.task
    stack = result.stack
    combiner = combiners_for(task)[stack.meta_name]
    if combiner is Median:
        return replace(traced, weights=None, rule="The stack's prediction is the median of the learners'.")
    inputs = np.vstack(scored_table(result.plan, result.base_fits, outer_fold, stack.features, stack.final))
    output = traced.predictions.loc[STACK].to_numpy()
    by_learner = np.atleast_2d(weights).T
    terms: Floats = by_learner * inputs
    bias: Floats = np.zeros(len(output))
    rule = SUM_RULE
    if combiner is Pool:
        inputs, terms, bias = _pooled(result, outer_fold, by_learner, inputs, output)
        rule = POOL_RULE
    elif combiner is LinearPool:
        bias = output - terms.sum(axis=0)
        rule = BIAS_RULE
    elif combiner is Vote:
        inputs = task.as_matrix(task.decide(inputs))
        terms = by_learner * inputs
        rule = VOTE_RULE
    elif combiner is MultiResponse:
        rule = CLASS_RULE
    if stack.features == "labels" and not result.is_regression:
        rule += " On labels, a learner's probability is 1 for its likeliest class and 0 for the others."
    if stack.final == "average":
        rule += " The terms use the average of each learner's fold models."
    columns = traced.predictions.columns
    return replace(
        traced,
        terms=pd.DataFrame(terms, result.learners, columns),
        bias=pd.Series(bias, columns, name=BIAS),
        rule=rule,
        inputs=pd.DataFrame(inputs, result.learners, columns),
    )


def _pooled(
    result: Predictions, outer_fold: OuterFold, weights: Floats, inputs: Floats, output: Floats
) -> tuple[Floats, Floats, Floats]:
    """The floored inputs, the terms and the bias of `Pool`. A class that it never saw has a bias of minus infinity."""
    rows = outer_fold.inner_rows
    class_totals = np.bincount(result.data.y[rows], result.table.row_weights(rows), len(output)).astype(float)
    seen = class_totals > 0
    terms = np.zeros(inputs.shape)
    floored = inputs.copy()
    floored[:, seen] = np.maximum(inputs[:, seen], Pool.floors_for(class_totals[seen]))
    terms[:, seen] = weights * np.log(floored[:, seen])
    bias = np.full(len(output), -np.inf)
    bias[seen] = np.log(output[seen]) - terms[:, seen].sum(axis=0)
    bias[seen] -= bias[seen].mean()  # the softmax ignores a common shift, and the pool's own biases sum to 0
    return floored, terms, bias
