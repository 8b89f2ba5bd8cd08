"""Cost models: seconds on one ordinary core to train and predict once, and bytes beyond the input.

They need only be right about growth, since a long run's estimate is corrected by a trial fit.
"""

from math import ceil, log2, sqrt
from typing import Any

from stackviz.learners.entry import Settings, Shape
from stackviz.learners.estimators import fitting, kernel_ridge, svm


def logistic_seconds(shape: Shape, _: Settings) -> float:
    return 0.002 + shape.cells * (1e-8 + 5e-9 * shape.outputs) + shape.rows * shape.outputs * 5e-7


def svm_seconds(shape: Shape, settings: Settings) -> float:
    whole = svm.holds_gram(shape.rows, settings["kernel"])
    return 0.006 + shape.rows**2 * (3e-8 + shape.columns * 4e-11 if whole else 1.4e-8 + shape.columns * 2.2e-10)


def svm_bytes(shape: Shape, settings: Settings) -> float:
    return 16 * (shape.rows if svm.holds_gram(shape.rows, settings["kernel"]) else svm.MAX_GRAM_ROWS) ** 2


def _centres(shape: Shape, settings: Settings) -> int:
    given = settings["n_centres"]
    return int(min(shape.rows, kernel_ridge.usual_centres(shape.rows) if given == "auto" else given))


def kernel_ridge_seconds(shape: Shape, settings: Settings) -> float:
    centres = _centres(shape, settings)
    return float(0.003 + shape.rows * centres * (1e-8 + 6e-11 * (centres + shape.columns)) + 3e-10 * centres**3)


def kernel_ridge_bytes(shape: Shape, settings: Settings) -> float:
    return float(24 * shape.rows * _centres(shape, settings))


def neighbours_seconds(shape: Shape, _: Settings) -> float:
    return 0.003 + shape.rows**2 * (1e-9 + shape.columns * 3e-11)


def bayes_seconds(shape: Shape, _: Settings) -> float:
    return 0.002 + shape.cells * 3e-9 * shape.classes


def discriminant_seconds(shape: Shape, _: Settings) -> float:
    return 0.001 + shape.cells * 2e-10 * min(shape.rows, shape.columns)


def discriminant_bytes(shape: Shape, _: Settings) -> float:
    return 32 * min(shape.rows, shape.columns) ** 2


def tree_seconds(shape: Shape, settings: Settings) -> float:
    share: Any = settings.get("max_features")
    named: dict[Any, float] = {"sqrt": sqrt(shape.columns), "log2": log2(shape.columns + 1), None: shape.columns}
    columns = named[share] if share in named else share if isinstance(share, int) else share * shape.columns
    depth = min(log2(shape.rows + 1) * 1.3, settings.get("max_depth") or 99)
    return float(5e-4 + shape.rows * depth * (columns * 4.5e-8 + shape.classes * 2e-9))


def forest_seconds(share: float, shape: Shape, settings: Settings) -> float:
    """`share` is what each tree costs beside a lone one."""
    return float(settings["n_estimators"] * (4e-4 + share * tree_seconds(shape, settings)))


def forest_bytes(shape: Shape, settings: Settings) -> float:
    nodes = min(shape.rows / settings["min_samples_leaf"], 2 ** ((settings.get("max_depth") or 40) + 1))
    return float(settings["n_estimators"] * nodes * (64 + 8 * shape.classes) / 2)


def extra_trees_bytes(shape: Shape, settings: Settings) -> float:
    return 2 * forest_bytes(shape, settings)


def boosting_seconds(shape: Shape, settings: Settings) -> float:
    rounds = min(settings.get("max_iter") or settings["n_estimators"], 40 + 1.2 * sqrt(shape.rows))
    depth = min(settings["max_depth"] or 6, 6)
    leaves = min(0.8 * 2**depth, 31, shape.rows / 30)
    tree = leaves * (4e-5 + 1e-6 * shape.columns) + shape.cells * depth * 5e-10 + shape.rows * 3e-8
    return float(rounds * shape.outputs * tree + shape.cells * 1e-7)


def network_seconds(shape: Shape, settings: Settings) -> float:
    epochs = min(fitting.max_epochs(shape.rows), 22 if shape.rows >= fitting.MIN_ROWS_TO_STOP_NETWORK else 100)
    weights = settings["units"] * (shape.columns + settings["units"] * (settings["layers"] - 1) + shape.outputs)
    batches = ceil(shape.rows / fitting.batch_size(shape.rows))
    return float(epochs * (batches * (1.2e-4 + 4e-9 * weights) + shape.rows * (5e-7 + 1e-10 * weights)))
