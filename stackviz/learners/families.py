"""Every family of learners, with its classifier and its regressor. To add a learner, add it here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from sklearn import ensemble
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, RidgeCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from stackviz.learners import cost_models
from stackviz.learners.boosters import CATBOOST, LIGHTGBM, XGBOOST, booster_builder
from stackviz.learners.entry import LOG_TARGET, Entry
from stackviz.learners.estimators import fitting
from stackviz.learners.estimators.extra_trees import QuickExtraTreesClassifier, QuickExtraTreesRegressor
from stackviz.learners.estimators.generative import MixedNaiveBayes, ShrunkDiscriminant
from stackviz.learners.estimators.kernel_ridge import KernelRidgeClassifier, KernelRidgeRegressor
from stackviz.learners.estimators.svm import KernelSVM, KernelSVR
from stackviz.settings import Setting

RIDGE_PENALTIES = tuple(10.0 ** (power / 2) for power in range(-6, 9))

DEPTH = Setting("max_depth", "Greatest depth", None, 1, 100, unlimited=True)
GAMMA = Setting("gamma_factor", "Gamma, as a multiple of the usual", 1.0, 1e-3, 1e3)
PENALTY = Setting("alpha", "Penalty", "auto", 1e-6, 1e6, choices=("auto", 0.01, 0.1, 1.0, 10.0, 100.0))
_trees = partial(Setting, "n_estimators", "Trees", low=1, high=5000)
_leaf = partial(Setting, "min_samples_leaf", "Fewest rows in a leaf", low=1, high=10_000)
_columns = partial(
    Setting,
    "max_features",
    "Columns tried at a split",
    choices=("sqrt", "log2", 0.3, 0.5, None),
    low=0.01,
    high=1.0,
    counts=True,
)


def _ridge(alpha: float | str) -> Any:
    return RidgeCV(RIDGE_PENALTIES) if alpha == "auto" else Ridge(alpha)


def _adaboost(boosting: type, tree: type, max_depth: int, **settings: Any) -> Any:
    return boosting(tree(max_depth=max_depth), **settings)


def _bagging(bagging: type, tree: type, n_estimators: int, **settings: Any) -> Any:
    return bagging(tree(**settings), n_estimators)


def _boosting(boosting: type, **settings: Any) -> Any:
    return boosting(l2_regularization=1.0, tol=1e-4, categorical_features=None, **settings)


def _network(network: type, units: int, layers: int, alpha: float) -> Any:
    return network(hidden_layer_sizes=(units,) * layers, alpha=alpha, learning_rate_init=0.003, tol=1e-3)


def _regressor(classifier: Entry, build: Callable[..., Any], *settings: Setting, **changes: Any) -> Entry:
    """A family's regressor: its classifier with another builder, and with some settings added or replaced."""
    by_name = {setting.name: setting for setting in (*classifier.settings, *settings, LOG_TARGET)}
    return replace(classifier, build=build, settings=tuple(by_name.values()), **changes)


LOGISTIC = Entry(
    "logistic",
    "Logistic regression",
    "A straight boundary between classes, with well-behaved probabilities.",
    "scaled",
    partial(LogisticRegression, max_iter=1000),
    (Setting("C", "C (lower is simpler)", 1.0, 1e-5, 1e5),),
    cost_models.logistic_seconds,
    variants={"strong penalty": {"C": 0.05}, "weak penalty": {"C": 20.0}},
)
LINEAR = Entry(
    "linear",
    "Linear regression",
    "Ridge regression: a straight line whose slopes are shrunk toward zero.",
    "scaled",
    _ridge,
    (PENALTY, LOG_TARGET),
    cost_models.discriminant_seconds,
    cost_models.discriminant_bytes,
)
LASSO = Entry(
    "lasso",
    "Lasso",
    "A straight line that leaves out the columns that help least.",
    "scaled",
    Lasso,
    (Setting("alpha", "Penalty", 0.01, 1e-6, 10.0), LOG_TARGET),
    cost_models.logistic_seconds,
    variants={"strong penalty": {"alpha": 0.05}, "weak penalty": {"alpha": 0.001}},
)
SVM = Entry(
    "svm",
    "Support vector machine",
    "A smooth, curved fit that rests on the hardest rows. Slow beyond some 20,000 rows.",
    "scaled",
    KernelSVM,
    (
        Setting("C", "C (lower is simpler)", 3.0, 1e-3, 1e4),
        Setting("kernel", "Kernel", "rbf", choices=("rbf", "exponential", "linear", "poly")),
        GAMMA,
    ),
    cost_models.svm_seconds,
    cost_models.svm_bytes,
    variants={
        "exponential": {"C": 10.0, "kernel": "exponential"},
        "wide kernel": {"C": 10.0, "gamma_factor": 0.2},
        "narrow kernel": {"C": 10.0, "gamma_factor": 3.0},
    },
)
KERNEL_RIDGE = Entry(
    "kernel_ridge",
    "Kernel ridge",
    "A smooth, curved fit that learns which columns matter. Quick on long tables too.",
    "scaled",
    KernelRidgeClassifier,
    (
        PENALTY,
        Setting("kernel", "Kernel", "rbf", choices=("rbf", "exponential")),
        replace(GAMMA, default=0.2),
        Setting("n_centres", "Most rows used as centres", "auto", 10, 5000, choices=("auto", 100, 300, 1000, 3000)),
        Setting("metric_rounds", "Rounds of learning which columns matter", 2, 0, 5),
    ),
    cost_models.kernel_ridge_seconds,
    cost_models.kernel_ridge_bytes,
    variants={
        "fine detail": {"gamma_factor": 1.5, "n_centres": 1000, "metric_rounds": 1},
        "exponential": {"kernel": "exponential", "gamma_factor": 1.0, "n_centres": 1000},
        "plain distances": {"metric_rounds": 0},
    },
)
KNN = Entry(
    "knn",
    "Nearest neighbours",
    "Answers as the most similar training rows do.",
    "scaled",
    KNeighborsClassifier,
    (
        Setting("n_neighbors", "Neighbours", 10, 1, 1000),
        Setting("weights", "Neighbours weighted by", "distance", choices=("distance", "uniform")),
    ),
    cost_models.neighbours_seconds,
    variants={"few neighbours": {"n_neighbors": 3}, "many neighbours": {"n_neighbors": 40}},
    size=fitting.size_neighbours,
)
NAIVE_BAYES = Entry(
    "naive_bayes",
    "Naive Bayes",
    "Treats columns as independent: bell curves for numbers, frequencies for flags.",
    "scaled",
    MixedNaiveBayes,
    (Setting("smoothing", "Variance smoothing", 0.01, 1e-9, 10.0),),
    cost_models.bayes_seconds,
)
LDA = Entry(
    "lda",
    "Linear discriminant",
    "A straight boundary from class means and one shared covariance.",
    "scaled",
    ShrunkDiscriminant,
    (Setting("shrinkage", "Shrinkage", 0.05, 0.0, 1.0),),
    cost_models.discriminant_seconds,
    cost_models.discriminant_bytes,
    variants={"strong shrinkage": {"shrinkage": 0.5}},
)
TREE = Entry(
    "tree",
    "Decision tree",
    "One tree of yes-or-no questions: easy to read, quick to overfit.",
    "plain",
    DecisionTreeClassifier,
    (DEPTH, _leaf(5), _columns(None)),
    cost_models.tree_seconds,
    variants={"shallow": {"max_depth": 4}},
)
FOREST = Entry(
    "forest",
    "Random forest",
    "The average of many deep trees, each on resampled rows and random columns.",
    "plain",
    ensemble.RandomForestClassifier,
    (_trees(100), DEPTH, _leaf(1), _columns("sqrt")),
    partial(cost_models.forest_seconds, 0.6),
    cost_models.forest_bytes,
    variants={"larger leaves": {"max_features": 0.5, "min_samples_leaf": 3}},
)
EXTRA_TREES = Entry(
    "extra_trees",
    "Extra trees",
    "A forest that splits at random points: smoother, and quicker to train.",
    "plain",
    QuickExtraTreesClassifier,
    FOREST.settings,
    cost_models.extra_trees_seconds,
    cost_models.extra_trees_bytes,
    variants={"all columns": {"max_features": None, "min_samples_leaf": 2}},
)
BAGGING = Entry(
    "bagging",
    "Bagged trees",
    "The average of trees on resampled rows, each free to use every column.",
    "plain",
    partial(_bagging, ensemble.BaggingClassifier, DecisionTreeClassifier),
    (_trees(30), DEPTH, _leaf(2)),
    partial(cost_models.forest_seconds, 0.6),
    cost_models.forest_bytes,
)
ADABOOST = Entry(
    "adaboost",
    "AdaBoost",
    "Small trees in turn, each stressing the rows that the last ones got wrong.",
    "plain",
    partial(_adaboost, ensemble.AdaBoostClassifier, DecisionTreeClassifier),
    (
        _trees(50),
        Setting("learning_rate", "Learning rate", 0.5, 0.001, 2.0),
        Setting("max_depth", "Greatest depth", 3, 1, 20),
    ),
    partial(cost_models.forest_seconds, 1.3),
)
BOOSTING = Entry(
    "boosting",
    "Gradient boosting",
    "Histogram trees in turn, each mending what is left. Often the best single learner.",
    "plain",
    partial(_boosting, ensemble.HistGradientBoostingClassifier),
    (
        Setting("max_iter", "Most rounds (60 under 500 rows)", 300, 1, 5000),
        Setting("learning_rate", "Learning rate", 0.1, 0.001, 2.0),
        Setting("max_depth", "Greatest depth", 4, 1, 100, unlimited=True),
        Setting("max_features", "Share of columns at a split", 0.5, 0.01, 1.0, counts=True),
    ),
    cost_models.boosting_seconds,
    variants={
        "deep trees": {"max_depth": None},
        "shallow trees": {"max_depth": 2},
        "slow learning": {"learning_rate": 0.04, "max_iter": 800, "max_depth": 6},
    },
    size=fitting.size_boosting,
    fit=fitting.fit_boosting,
)
MLP = Entry(
    "mlp",
    "Neural network",
    "A small multi-layer perceptron.",
    "scaled",
    partial(_network, fitting.LogLossNetwork),
    (
        Setting("units", "Units in a layer", 64, 1, 2048),
        Setting("layers", "Layers", 1, 1, 5),
        Setting("alpha", "Weight penalty", 0.03, 0.0, 100.0),
    ),
    cost_models.network_seconds,
    variants={"two layers": {"units": 128, "layers": 2}},
    size=fitting.size_network,
    fit=fitting.fit_network,
)

CLASSIFIERS = (
    LOGISTIC,
    SVM,
    KNN,
    NAIVE_BAYES,
    LDA,
    TREE,
    FOREST,
    EXTRA_TREES,
    BAGGING,
    ADABOOST,
    BOOSTING,
    MLP,
    KERNEL_RIDGE,
    LIGHTGBM,
    XGBOOST,
    CATBOOST,
)
REGRESSORS = (
    LINEAR,
    LASSO,
    _regressor(SVM, KernelSVR),
    _regressor(KNN, KNeighborsRegressor),
    _regressor(TREE, DecisionTreeRegressor),
    _regressor(FOREST, ensemble.RandomForestRegressor, _columns(0.5)),
    _regressor(EXTRA_TREES, QuickExtraTreesRegressor, _columns(0.5)),
    _regressor(BAGGING, partial(_bagging, ensemble.BaggingRegressor, DecisionTreeRegressor)),
    _regressor(ADABOOST, partial(_adaboost, ensemble.AdaBoostRegressor, DecisionTreeRegressor)),
    _regressor(BOOSTING, partial(_boosting, ensemble.HistGradientBoostingRegressor)),
    _regressor(MLP, partial(_network, MLPRegressor)),
    _regressor(KERNEL_RIDGE, KernelRidgeRegressor),
    _regressor(LIGHTGBM, booster_builder("lightgbm", "LGBMRegressor")),
    _regressor(XGBOOST, booster_builder("xgboost", "XGBRegressor")),
    _regressor(CATBOOST, booster_builder("catboost", "CatBoostRegressor")),
)
