"""The stack to start from, sized to the table. It looks at the table's shape alone, never at its target.

Its learners err in different ways: straight lines, a smooth curve, neighbours, a forest and boosting. They
were chosen on the tuning half of the tables in benchmarks/default_stack.py.
"""

import numpy as np

from stackviz.data import Dataset
from stackviz.learners.prepare import prepared_width
from stackviz.learners.stack import Learner, Stack

SHORT_ROWS = 1000  # up to which boosting has too few rows to stop early on
LONG_ROWS = 6000
MAX_FOREST_ROWS = 25_000
WIDE_COLUMNS = 500  # after preparation
MANY_CLASSES = 8  # boosting grows a tree for each in every round


def default_stack(data: Dataset) -> tuple[Stack, str]:
    """The stack, and a sentence on why.

    >>> import stackviz as sv
    >>> default_stack(sv.load("iris"))[0].names
    ['logistic', 'lda', 'naive_bayes', 'kernel_ridge', 'knn', 'extra_trees', 'boosting']
    """
    n_rows = len(data)
    n_columns = prepared_width(data.features)
    n_classes = len(data.task.classes)
    is_regression = data.task == "regression"
    is_wide = n_columns > WIDE_COLUMNS

    learners = [Learner("linear")] if is_regression else _simple_classifiers(n_rows, n_classes, is_wide)
    learners.append(_smooth_learner(n_rows, is_regression))
    if not (is_regression or is_wide) and n_rows <= LONG_ROWS:  # its time grows with the square of the rows
        learners.append(Learner("knn", n_neighbors=30))
    if n_rows <= MAX_FOREST_ROWS:
        learners.append(_forest(n_rows, n_columns))
    why = f"{n_rows:,} rows"
    if is_wide:
        why += f" and {n_columns:,} columns, where boosting is slow"
    elif n_classes > (MANY_CLASSES if n_rows <= MAX_FOREST_ROWS else 3 * MANY_CLASSES):
        why += f"; with {n_classes} classes, boosting is left out as too slow"
    else:
        learners.append(_boosting_regressor(n_rows) if is_regression else _boosting_classifier(n_rows))
    stack = Stack(learners)
    return stack, f"The default stack is {stack.describe(data.task)}, chosen for {why}."


def _simple_classifiers(n_rows: int, n_classes: int, is_wide: bool) -> list[Learner]:
    if is_wide:
        return [Learner("logistic", C=0.1), Learner("naive_bayes")]
    if n_rows > LONG_ROWS and n_classes > 2:  # logistic regression is slow there, and adds little to these
        return [Learner("lda"), Learner("naive_bayes")]
    return [Learner("logistic"), Learner("lda"), Learner("naive_bayes")]


def _smooth_learner(n_rows: int, is_regression: bool) -> Learner:
    if n_rows <= LONG_ROWS:
        return Learner("kernel_ridge")
    return Learner("mlp") if is_regression else Learner("kernel_ridge", n_centres=400)


def _forest(n_rows: int, n_columns: int) -> Learner:
    """As rows grow, fewer trees with better splits beat many random ones."""
    forest = Learner("extra_trees", n_estimators=int(np.clip(1200 / np.sqrt(n_rows), 15, 50)))
    if n_rows <= LONG_ROWS / 2 or n_columns > WIDE_COLUMNS:
        return forest.but(max_features="sqrt")
    return forest.but(max_features=0.5 if n_columns <= 60 else 30, min_samples_leaf=2)


def _boosting_classifier(n_rows: int) -> Learner:
    if n_rows <= SHORT_ROWS:
        return Learner("boosting", learning_rate=0.2, max_iter=25)
    if n_rows <= LONG_ROWS:
        return Learner("boosting", learning_rate=0.2, max_iter=100)
    return Learner("boosting", learning_rate=0.2, max_iter=150, max_depth=None)


def _boosting_regressor(n_rows: int) -> Learner:
    if n_rows <= SHORT_ROWS:
        return Learner("boosting", learning_rate=0.15, max_iter=40, max_depth=5, max_features=0.3)
    if n_rows <= LONG_ROWS:
        return Learner("boosting", learning_rate=0.15, max_iter=150, max_depth=5, max_features=0.3)
    return Learner("boosting", learning_rate=0.15, max_iter=200, max_depth=None)
