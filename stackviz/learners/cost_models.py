"""Cost models: seconds on one ordinary core to train and predict once, and bytes beyond the input.

They need only be right about growth, since a long run's estimate is corrected by a trial fit.
"""

from math import ceil, log2, sqrt

from stackviz.learners.entry import Settings, Shape
from stackviz.learners.estimators import fitting, kernel_ridge, svm


def text_seconds(n_characters: float) -> float:
    """One learner's share in preparing a text column for one fit. A few learners share that work, as a rule."""
    return 0.003 + 8e-8 * n_characters


def logistic_seconds(shape: Shape, _: Settings) -> float:
    """Some dozens of passes over the matrix."""
    return 0.002 + shape.n_cells * (1e-8 + 5e-9 * shape.n_functions) + shape.n_rows * shape.n_functions * 5e-7


def svm_seconds(shape: Shape, settings: Settings) -> float:
    """In step with the pairs of rows."""
    if svm.holds_gram(shape.n_rows, settings["kernel"]):
        return 0.006 + shape.n_rows**2 * (3e-8 + shape.n_columns * 4e-11)
    return 0.006 + shape.n_rows**2 * (1.4e-8 + shape.n_columns * 2.2e-10)


def svm_bytes(shape: Shape, settings: Settings) -> float:
    """The kernel matrix, or libsvm's cache of it."""
    n_rows = shape.n_rows if svm.holds_gram(shape.n_rows, settings["kernel"]) else svm.MAX_GRAM_ROWS
    return 16 * n_rows**2


def kernel_ridge_seconds(shape: Shape, settings: Settings) -> float:
    """The pilot fits, every row against the centres, and the centres' eigenvectors."""
    n_centres = _n_centres(shape, settings)
    n_pilot_rows = min(shape.n_rows, kernel_ridge.MAX_PILOT_ROWS)
    pilot = 0.002 + n_pilot_rows * (2e-6 + shape.n_columns * (1e-8 + 5e-9 * shape.n_functions))
    rows = shape.n_rows * n_centres * (6e-9 + 2e-11 * (n_centres + 2 * shape.n_columns))
    return float(settings["metric_rounds"] * pilot + rows + 3e-10 * n_centres**3)


def kernel_ridge_bytes(shape: Shape, settings: Settings) -> float:
    """A few square matrices of the centres, and one batch of rows against them."""
    n_centres = _n_centres(shape, settings)
    return 8 * n_centres * (6 * n_centres + 2 * kernel_ridge.BATCH_ROWS) + 16 * shape.n_cells


def _n_centres(shape: Shape, settings: Settings) -> int:
    given = settings["n_centres"]
    return int(min(shape.n_rows, kernel_ridge.usual_centres(shape.n_rows) if given == "auto" else given))


def neighbours_seconds(shape: Shape, _: Settings) -> float:
    """In step with the pairs of rows."""
    return 0.003 + shape.n_rows**2 * (1e-9 + shape.n_columns * 3e-11)


def bayes_seconds(shape: Shape, _: Settings) -> float:
    """One pass over the matrix for each class."""
    return 0.001 + shape.n_cells * 3e-9 * shape.n_outputs


def discriminant_seconds(shape: Shape, _: Settings) -> float:
    """The products of the columns, or of the rows if they are fewer."""
    return 0.001 + shape.n_cells * 2e-10 * min(shape.n_rows, shape.n_columns)


def discriminant_bytes(shape: Shape, _: Settings) -> float:
    """A few copies of those products."""
    return 32 * min(shape.n_rows, shape.n_columns) ** 2


def tree_seconds(shape: Shape, settings: Settings) -> float:
    """Each level of the tree sorts the columns that it tries."""
    depth = min(log2(shape.n_rows + 1) * 1.3, settings.get("max_depth") or 99)
    return 5e-4 + shape.n_rows * depth * (_n_tried(shape, settings) * 4.5e-8 + shape.n_outputs * 2e-9)


def _n_tried(shape: Shape, settings: Settings) -> float:
    """The columns tried at a split."""
    match settings.get("max_features"):
        case "sqrt":
            return sqrt(shape.n_columns)
        case "log2":
            return log2(shape.n_columns + 1)
        case int(count):
            return min(count, shape.n_columns)
        case float(share):
            return share * shape.n_columns
    return shape.n_columns


def forest_seconds(share: float, shape: Shape, settings: Settings) -> float:
    """`share` is what each tree costs beside a lone one."""
    return float(settings["n_estimators"] * (4e-4 + share * tree_seconds(shape, settings)))


def forest_bytes(shape: Shape, settings: Settings) -> float:
    """The nodes of all trees."""
    n_nodes = min(shape.n_rows / settings["min_samples_leaf"], 2 ** ((settings.get("max_depth") or 40) + 1))
    return float(settings["n_estimators"] * n_nodes * (64 + 8 * shape.n_outputs) / 2)


def extra_trees_seconds(shape: Shape, settings: Settings) -> float:
    """These trees sort nothing, and have next to no overhead."""
    return float(settings["n_estimators"] * 0.25 * tree_seconds(shape, settings))


def extra_trees_bytes(shape: Shape, settings: Settings) -> float:
    """These trees have twice the nodes of a forest's."""
    return 2 * forest_bytes(shape, settings)


def boosting_seconds(shape: Shape, settings: Settings) -> float:
    """Binning, then a tree for each output in each round until it stops."""
    usual_rounds = (40 + 1.2 * sqrt(shape.n_rows)) * min(1, 0.1 / settings["learning_rate"])
    n_rounds = min(settings.get("max_iter") or settings["n_estimators"], usual_rounds)
    depth = min(settings["max_depth"] or 6, 6)
    n_leaves = min(0.8 * 2**depth, 31, shape.n_rows / 30)
    tree = n_leaves * (4e-5 + 1e-6 * shape.n_columns) + shape.n_cells * depth * 5e-10 + shape.n_rows * 3e-8
    return float(n_rounds * shape.n_functions * tree + shape.n_cells * 1e-7)


def network_seconds(shape: Shape, settings: Settings) -> float:
    """In step with the weights, the rows and the epochs until it stops."""
    usual_epochs = 22 if shape.n_rows >= fitting.MIN_ROWS_TO_STOP_NETWORK else 100
    n_epochs = min(fitting.max_epochs(shape.n_rows), usual_epochs)
    n_weights = settings["units"] * (shape.n_columns + settings["units"] * (settings["layers"] - 1) + shape.n_functions)
    n_batches = ceil(shape.n_rows / fitting.batch_size(shape.n_rows))
    return float(n_epochs * (n_batches * (1.2e-4 + 4e-9 * n_weights) + shape.n_rows * (5e-7 + 1e-10 * n_weights)))
