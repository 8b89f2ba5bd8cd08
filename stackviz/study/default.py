"""The stack to start from, sized to the table. It looks at the table's shape alone, never at its target.

Four kinds of learner err in different ways: a straight line, a smooth kernel, a forest and boosting. Their sizes
were chosen on the tuning half of the tables in benchmarks/default_stack.py.
"""

import numpy as np

from stackviz.data import Dataset
from stackviz.learners.prepare import prepared_width
from stackviz.learners.stack import Learner, Stack

SHORT_ROWS = 1000  # up to which boosting has too few rows to stop early on
LONG_ROWS = 6000  # beyond which boosting grows deep trees
MAX_FOREST_ROWS = 25_000
WIDE_COLUMNS = 500  # after preparation
MANY_CLASSES = 8  # boosting grows a tree for each in every round


def default_stack(data: Dataset) -> tuple[Stack, str]:
    """The stack, and a sentence on why.

    >>> import stackviz as sv
    >>> default_stack(sv.load("iris"))[0].names
    ['logistic', 'lda', 'naive_bayes', 'kernel_ridge', 'extra_trees', 'boosting']
    """
    n_rows = len(data)
    n_columns = prepared_width(data.features)
    n_classes = len(data.task.classes)
    is_regression = data.task == "regression"
    is_wide = n_columns > WIDE_COLUMNS
    has_many_classes = n_classes > (MANY_CLASSES if n_rows <= MAX_FOREST_ROWS else 3 * MANY_CLASSES)

    learners = [*_simple_learners(is_regression, is_wide), Learner("kernel_ridge")]
    if n_rows <= MAX_FOREST_ROWS:
        learners.append(_forest(n_rows))
    why = f"{n_rows:,} rows"
    if is_wide:
        why += f" and {n_columns:,} columns, where boosting is slow"
    elif has_many_classes:
        why += f"; with {n_classes} classes, boosting is left out as too slow"
    else:
        learners.append(_boosting(n_rows, is_regression))
    stack = Stack(learners)
    return stack, f"The default stack is {stack}, chosen for {why}."


def _simple_learners(is_regression: bool, is_wide: bool) -> list[Learner]:
    if is_regression:
        return [Learner("linear")]
    if is_wide:
        return [Learner("logistic", C=0.1), Learner("naive_bayes")]
    return [Learner("logistic"), Learner("lda"), Learner("naive_bayes")]


def _forest(n_rows: int) -> Learner:
    """Fewer trees as rows grow: each costs more, and varies less."""
    n_trees = int(np.clip(1300 / np.sqrt(n_rows), 15, 50))
    return Learner("extra_trees", n_estimators=n_trees, max_features="sqrt")


def _boosting(n_rows: int, is_regression: bool) -> Learner:
    quick = Learner("boosting", learning_rate=0.2)
    if n_rows > LONG_ROWS:
        return quick.but(max_iter=150, max_depth=None)
    if is_regression:
        quick = quick.but(max_depth=5, max_features=0.3)
    return quick.but(max_iter=25 if n_rows <= SHORT_ROWS else 100)
