"""Trained scikit-learn estimators and boosters as steps.

The steps give what `predict_proba` gives or, for a regressor, `predict`. A converter only reads attributes, so it
serves a live estimator and the record of one in a format 1 file alike.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from stackviz.arrays import Floats, one_hot
from stackviz.model.boosters import Booster
from stackviz.model.kernels import Neighbours
from stackviz.model.live import Live
from stackviz.model.parts import Step, apply, require
from stackviz.model.steps import Linear, Link, Scale, WeightedMedian
from stackviz.model.trees import LEAF, Tree, Trees

Steps = tuple[Step, ...]

N_PROBE_ROWS = 24


def _classifies(estimator: Any) -> bool:
    return hasattr(estimator, "classes_")


def _to_probabilities(estimator: Any) -> Steps:
    return (Link(name="softmax"),) if _classifies(estimator) else ()


def _linear(estimator: Any) -> Steps:
    linear = Linear(slopes=np.atleast_2d(estimator.coef_).T, offsets=np.atleast_1d(estimator.intercept_))
    return linear, *_to_probabilities(estimator)


def _network(estimator: Any) -> Steps:
    steps: list[Step] = []
    for slopes, offsets in zip(estimator.coefs_, estimator.intercepts_, strict=True):
        if steps and estimator.activation != "identity":
            steps.append(Link(name=estimator.activation))
        steps.append(Linear(slopes=slopes, offsets=offsets))
    return *steps, *_to_probabilities(estimator)


def _neighbours(estimator: Any) -> Steps:
    require(estimator.effective_metric_ == "euclidean", "neighbours are found by another distance")
    targets = one_hot(estimator._y, len(estimator.classes_)) if _classifies(estimator) else estimator._y[:, None]
    by_distance = estimator.weights == "distance"
    return (
        Neighbours(rows=estimator._fit_X, targets=targets, n_neighbours=estimator.n_neighbors, by_distance=by_distance),
    )


def tree_of(grown: Any) -> Tree:
    """The arrays of a `tree_` of scikit-learn."""
    values = grown.value.reshape(len(grown.value), -1)
    return Tree(grown.children_left, grown.children_right, grown.feature, grown.threshold, values)


def _summed(trees: list[Tree], estimator: Any) -> Trees:
    return Trees.of(trees, estimator.n_features_in_, np.zeros(trees[0].values.shape[1]))


def _tree(estimator: Any) -> Steps:
    return (_summed([tree_of(estimator.tree_)], estimator),)


def _averaged(trees: list[Tree], estimator: Any) -> Steps:
    # Scaling the sum, and not each leaf, keeps tied votes tied.
    return _summed(trees, estimator), Scale(factor=1 / len(trees))


def _forest(estimator: Any) -> Steps:
    return _averaged([tree_of(member.tree_) for member in estimator.estimators_], estimator)


def _bagging(estimator: Any) -> Steps:
    trees = []
    for member, columns in zip(estimator.estimators_, estimator.estimators_features_, strict=True):
        tree = tree_of(member.tree_)
        trees.append(tree._replace(feature=columns[np.maximum(tree.feature, 0)]))
    return _averaged(trees, estimator)


def _adaboost(estimator: Any) -> Steps:
    trees = [tree_of(member.tree_) for member in estimator.estimators_]
    weights = estimator.estimator_weights_[: len(trees)]
    if not _classifies(estimator):
        apart = [tree._replace(output=place) for place, tree in enumerate(trees)]
        return Trees.of(apart, estimator.n_features_in_, np.zeros(len(trees))), WeightedMedian(weights=weights)
    # SAMME: a tree gives its weight to the class that it picks, and takes as much from the others together.
    n_others = len(estimator.classes_) - 1
    voters = []
    for tree, weight in zip(trees, weights / weights.sum(), strict=True):
        picked = one_hot(tree.values.argmax(axis=1), n_others + 1)
        voters.append(tree._replace(values=np.where(picked, weight, -weight / n_others) / n_others))
    return _summed(voters, estimator), Link(name="softmax")


def _histogram_tree(nodes: Any, output: int) -> Tree:
    require(not nodes["is_categorical"].any(), "a tree splits on categories")
    left = np.where(nodes["is_leaf"], LEAF, nodes["left"].astype(int))
    right = np.where(nodes["is_leaf"], LEAF, nodes["right"].astype(int))
    return Tree(left, right, nodes["feature_idx"], nodes["num_threshold"], nodes["value"][:, None], output)


def _histogram_boosting(estimator: Any) -> Steps:
    trees = [
        _histogram_tree(predictor.nodes, output)
        for one_round in estimator._predictors
        for output, predictor in enumerate(one_round)
    ]
    offsets = estimator._baseline_prediction.ravel()
    summed = Trees.of(trees, estimator.n_features_in_, offsets, single_precision=False)
    if estimator.loss in ("poisson", "gamma"):
        return summed, Link(name="exp")
    return summed, *_to_probabilities(estimator)


def booster_steps(library: Any, content: bytes, classifies: bool) -> Steps:
    """A booster's saved `content` as steps."""
    booster = Booster(library=library, content=content, classifies=classifies)
    return (booster, Link(name="complement")) if classifies else (booster,)


def _lightgbm(estimator: Any) -> Steps:
    content = estimator.booster_.model_to_string().encode()
    return booster_steps("lightgbm", content, _classifies(estimator))


def _xgboost(estimator: Any) -> Steps:
    content = estimator.get_booster().save_raw("ubj")
    return booster_steps("xgboost", content, _classifies(estimator))


def _catboost(estimator: Any) -> Steps:
    with TemporaryDirectory() as folder:  # it saves to nothing but a file
        path = Path(folder) / "model.cbm"
        estimator.save_model(str(path))
        content = path.read_bytes()
    return booster_steps("catboost", content, hasattr(estimator, "predict_proba"))


Converter = Callable[[Any], Steps]


def _both_tasks(converters: dict[str, Converter]) -> dict[str, Converter]:
    return {family + task: convert for family, convert in converters.items() for task in ("Classifier", "Regressor")}


# These are converted even when a user brings them, since a saved tree does not outlive its scikit-learn.
TREE_CONVERTERS = _both_tasks(
    {"DecisionTree": _tree, "RandomForest": _forest, "ExtraTrees": _forest, "HistGradientBoosting": _histogram_boosting}
)
CONVERTERS = {
    **TREE_CONVERTERS,
    **dict.fromkeys(("LogisticRegression", "Ridge", "RidgeCV", "Lasso", "LassoCV", "ElasticNet"), _linear),
    **_both_tasks({"KNeighbors": _neighbours, "MLP": _network, "Bagging": _bagging, "AdaBoost": _adaboost}),
    **_both_tasks({"LGBM": _lightgbm, "XGB": _xgboost, "CatBoost": _catboost}),
}


def as_data(live: Live, from_catalogue: bool) -> Steps:
    """Steps of plain data that answer as `live` does; or `live` itself, if there are none.

    A setting can take an estimator beyond what its converter knows, so the two are compared on made-up rows.
    """
    estimator = live.estimator
    if not from_catalogue:
        is_library_class = type(estimator).__module__.startswith("sklearn.")
        convert = TREE_CONVERTERS.get(type(estimator).__name__) if is_library_class else None
    elif hasattr(estimator, "steps_"):
        return tuple(estimator.steps_)
    else:
        convert = next(
            (CONVERTERS[kind.__name__] for kind in type(estimator).__mro__ if kind.__name__ in CONVERTERS), None
        )
    if convert is None:
        return (live,)
    try:
        steps = convert(estimator)
    except (AttributeError, ValueError):
        return (live,)
    probe = np.random.default_rng(0).normal(size=(N_PROBE_ROWS, estimator.n_features_in_))
    return steps if _agree(apply(steps, probe), live.apply(_as_trained_on(probe, estimator))) else (live,)


def _as_trained_on(matrix: Floats, estimator: Any) -> Any:
    names = vars(estimator).get("feature_names_in_")
    return matrix if names is None else pd.DataFrame(matrix, columns=names)


def _agree(found: Floats, expected: Floats) -> bool:
    return found.shape == expected.shape and np.allclose(found, expected, rtol=1e-5, atol=1e-6)
