"""Extremely randomised trees, grown by scikit-learn without its forests' overhead.

A forest clones, seeds and checks every tree, which on a short table takes several times as long as growing it.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor
from sklearn.utils import compute_sample_weight

from stackviz.arrays import Floats, Ints
from stackviz.model import Link, Step, Tree, Trees


class _ExtraTrees(BaseEstimator):
    """The settings are those of scikit-learn's extra trees. `estimators_` holds the trees once they are grown."""

    def __init__(
        self,
        n_estimators: int = 100,
        criterion: str | None = None,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: Any = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        bootstrap: bool = False,
        class_weight: Any = None,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.ccp_alpha = ccp_alpha
        self.bootstrap = bootstrap
        self.class_weight = class_weight
        self.random_state = random_state

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share in the fall of impurity, averaged over the trees."""
        return np.asarray(np.mean([tree.feature_importances_ for tree in self.estimators_], axis=0))

    def _grow(self, tree_class: type, X: Floats, y: Any, sample_weight: Floats | None) -> None:
        settings = self.get_params()
        for name in ("n_estimators", "bootstrap", "class_weight"):
            del settings[name]
        if self.criterion is None:
            del settings["criterion"]
        generator = np.random.RandomState(self.random_state)
        settings["random_state"] = generator
        columns = np.asfortranarray(X, dtype=np.float32)  # a split reads one column at a time
        self.estimators_: list[Any] = []
        for _ in range(self.n_estimators):
            weights = sample_weight
            if self.bootstrap:
                draws = np.bincount(generator.randint(len(y), size=len(y)), minlength=len(y)).astype(float)
                weights = draws if weights is None else draws * weights
            self.estimators_.append(tree_class(**settings).fit(columns, y, weights, check_input=False))

    def _mean_of_leaves(self, X: Floats) -> Floats:
        X = np.ascontiguousarray(X, dtype=np.float32)
        total = sum(tree.tree_.value[:, 0].take(tree.tree_.apply(X), axis=0) for tree in self.estimators_)
        return np.asarray(total / len(self.estimators_))

    def _frozen(self) -> Trees:
        grown = [estimator.tree_ for estimator in self.estimators_]
        trees = [
            Tree(one.children_left, one.children_right, one.feature, one.threshold, one.value[:, 0] / len(grown))
            for one in grown
        ]
        return Trees.of(trees, grown[0].n_features, np.zeros(trees[0].values.shape[1]))


class QuickExtraTreesClassifier(ClassifierMixin, _ExtraTrees):
    """Extra trees for classes."""

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        """Grow the trees."""
        self.classes_ = np.unique(y)
        if self.class_weight is not None:
            by_class = compute_sample_weight(self.class_weight, y)
            sample_weight = by_class if sample_weight is None else by_class * sample_weight
        # On two classes, squared error splits as Gini's impurity does, and a regressor skips the checks of labels.
        is_plain_binary = len(self.classes_) == 2 and self.criterion is None
        if is_plain_binary and not (self.min_impurity_decrease or self.ccp_alpha):
            self._grow(ExtraTreeRegressor, X, y.astype(float), sample_weight)
        else:
            self._grow(ExtraTreeClassifier, X, y, sample_weight)
        return self

    @property
    def steps_(self) -> tuple[Step, ...]:
        """The trees as arrays."""
        return self._frozen(), Link(name="complement")

    def predict_proba(self, X: Floats) -> Floats:
        """The (n_rows, n_classes) probabilities."""
        return Link(name="complement").apply(self._mean_of_leaves(X))


class QuickExtraTreesRegressor(RegressorMixin, _ExtraTrees):
    """Extra trees for numbers."""

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        """Grow the trees."""
        self._grow(ExtraTreeRegressor, X, y, sample_weight)
        return self

    @property
    def steps_(self) -> tuple[Step, ...]:
        """The trees as arrays."""
        return (self._frozen(),)

    def predict(self, X: Floats) -> Floats:
        """The (n_rows,) predictions."""
        return self._mean_of_leaves(X)[:, 0]
