"""The stack to start from, sized to the table. It looks at the table's shape alone, never at its labels."""

from typing import Any

from stackviz.data import Dataset
from stackviz.learners.prepare import prepared_width
from stackviz.learners.stack import Learner, Stack

SMALL, MEDIUM = 6000, 25_000  # rows
WIDE = 500  # columns, after preparation
MANY = 8  # classes; boosting grows a tree for each in every round


def default_stack(data: Dataset) -> tuple[Stack, str]:
    """The stack, and a sentence on why."""
    if data.task == "regression":
        learners = ["linear", "kernel_ridge", Learner("extra_trees", n_estimators=50), "boosting"]
        why = f"{len(data):,} rows"
    else:
        learners, why = _chosen(len(data), prepared_width(data.features), len(data.classes))
    stack = Stack(learners)
    return stack, f"The default stack is {stack}, chosen for {why}."


def _chosen(rows: int, columns: int, classes: int) -> tuple[list[Any], str]:
    if columns > WIDE:
        curved = ["svm", "extra_trees"] if rows <= SMALL else ["mlp"]
        return [Learner("logistic", C=0.1), "naive_bayes", *curved], f"{columns:,} columns, where boosting is slow"
    learners, boosting, why = _by_length(rows)
    if classes > (MANY if rows <= MEDIUM else 3 * MANY):
        return learners, f"{why}; with {classes} classes, boosting is left out as too slow"
    return [*learners, boosting], why


def _by_length(rows: int) -> tuple[list[Any], Learner, str]:
    neighbours, deep = Learner("knn", n_neighbors=30), Learner("boosting", max_depth=None)
    if rows <= SMALL:
        rough = Learner("svm", "svm_exponential", kernel="exponential", C=10)
        learners = ["logistic", "lda", "naive_bayes", neighbours, "svm", rough, "extra_trees"]
        return learners, Learner("boosting"), f"{rows:,} rows, few enough for learners of every kind"
    if rows <= MEDIUM:
        trees = Learner("extra_trees", n_estimators=50, max_features=0.5)
        return ["logistic", neighbours, "mlp", trees], deep, f"{rows:,} rows, where support vector machines are slow"
    quick = deep.but(learning_rate=0.2, max_iter=150)
    return ["logistic", "mlp"], quick, f"{rows:,} rows, which call for learners whose time grows in step with the table"
