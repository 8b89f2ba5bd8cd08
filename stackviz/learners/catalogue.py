"""Every base learner. To add one, add an entry."""

from functools import partial
from importlib import import_module
from typing import Any

from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from stackviz.learners import cost_models, models
from stackviz.learners.entry import Entry, Setting

DEPTH = Setting("max_depth", "Greatest depth", None, 1, 100, unlimited=True)
RATE = Setting("learning_rate", "Learning rate", 0.1, 0.001, 2.0)
trees = partial(Setting, "n_estimators", "Trees", low=1, high=5000)
leaf = partial(Setting, "min_samples_leaf", "Fewest rows in a leaf", low=1, high=10_000)
tried = partial(
    Setting,
    "max_features",
    "Columns tried at a split",
    choices=("sqrt", "log2", 0.3, 0.5, None),
    low=0.01,
    high=1.0,
)


def _adaboost(max_depth: int, **settings: Any) -> Any:
    return AdaBoostClassifier(DecisionTreeClassifier(max_depth=max_depth), **settings)


def _bagging(n_estimators: int, **settings: Any) -> Any:
    return BaggingClassifier(DecisionTreeClassifier(**settings), n_estimators)


def _network(units: int, layers: int, alpha: float) -> Any:
    return models.StoppedNetwork((units,) * layers, alpha=alpha, learning_rate_init=0.003, tol=1e-3)


def _booster(package: str, title: str, description: str, name: str, **fixed: Any) -> Entry:
    """A gradient boosting library, imported when first used and held to one thread."""
    return Entry(
        package,
        title,
        description,
        "plain",
        lambda **settings: getattr(import_module(package), name)(**fixed, **settings),
        (
            trees(200),
            Setting("learning_rate", "Learning rate", 0.05, 0.001, 1.0),
            Setting("max_depth", "Greatest depth", 5, 1, 16),
        ),
        cost_models.boosting_seconds,
        variants=({"max_depth": 3}, {"max_depth": 8}),
        package=package,
    )


ENTRIES = (
    Entry(
        "logistic",
        "Logistic regression",
        "A straight boundary between classes, with well-behaved probabilities.",
        "scaled",
        partial(LogisticRegression, max_iter=1000),
        (Setting("C", "C (lower is simpler)", 1.0, 1e-5, 1e5),),
        cost_models.logistic_seconds,
        variants=({"C": 0.05}, {"C": 20.0}),
    ),
    Entry(
        "svm",
        "Support vector machine",
        "A smooth, curved boundary with a wide margin. Slow beyond some 20,000 rows.",
        "scaled",
        models.KernelSVM,
        (
            Setting("C", "C (lower is simpler)", 3.0, 1e-3, 1e4),
            Setting("kernel", "Kernel", "rbf", choices=("rbf", "exponential", "linear", "poly")),
            Setting("gamma_factor", "Gamma, as a multiple of the usual", 1.0, 1e-3, 1e3),
        ),
        cost_models.svm_seconds,
        cost_models.svm_bytes,
        variants=(
            {"C": 10.0, "kernel": "exponential"},
            {"C": 10.0, "gamma_factor": 0.2},
            {"C": 10.0, "gamma_factor": 3.0},
        ),
    ),
    Entry(
        "knn",
        "Nearest neighbours",
        "Lets the most similar training rows vote.",
        "scaled",
        models.NearestNeighbours,
        (
            Setting("n_neighbors", "Neighbours", 10, 1, 1000),
            Setting("weights", "Votes weighted by", "distance", choices=("distance", "uniform")),
        ),
        cost_models.neighbours_seconds,
        variants=({"n_neighbors": 3}, {"n_neighbors": 40}),
    ),
    Entry(
        "naive_bayes",
        "Naive Bayes",
        "Treats columns as independent: bell curves for numbers, frequencies for flags.",
        "scaled",
        models.MixedNaiveBayes,
        (Setting("smoothing", "Variance smoothing", 0.01, 1e-9, 10.0),),
        cost_models.bayes_seconds,
    ),
    Entry(
        "lda",
        "Linear discriminant",
        "A straight boundary from class means and one shared covariance.",
        "scaled",
        models.ShrunkDiscriminant,
        (Setting("shrinkage", "Shrinkage", 0.05, 0.0, 1.0),),
        cost_models.discriminant_seconds,
        cost_models.discriminant_bytes,
        variants=({"shrinkage": 0.5},),
    ),
    Entry(
        "tree",
        "Decision tree",
        "One tree of yes-or-no questions: easy to read, quick to overfit.",
        "plain",
        DecisionTreeClassifier,
        (DEPTH, leaf(5), tried(None)),
        cost_models.tree_seconds,
        variants=({"max_depth": 4},),
    ),
    Entry(
        "forest",
        "Random forest",
        "The average of many deep trees, each on resampled rows and random columns.",
        "plain",
        RandomForestClassifier,
        (trees(100), DEPTH, leaf(1), tried("sqrt")),
        partial(cost_models.forest_seconds, 0.6),
        cost_models.forest_bytes,
        variants=({"max_features": 0.5, "min_samples_leaf": 3},),
    ),
    Entry(
        "extra_trees",
        "Extra trees",
        "A forest that splits at random points: smoother, and quicker to train.",
        "plain",
        ExtraTreesClassifier,
        (trees(100), DEPTH, leaf(1), tried("sqrt")),
        partial(cost_models.forest_seconds, 0.2),
        lambda s, settings: 2 * cost_models.forest_bytes(s, settings),
        variants=({"max_features": None, "min_samples_leaf": 2},),
    ),
    Entry(
        "bagging",
        "Bagged trees",
        "The average of trees on resampled rows, each free to use every column.",
        "plain",
        _bagging,
        (trees(30), DEPTH, leaf(2)),
        partial(cost_models.forest_seconds, 0.6),
        cost_models.forest_bytes,
    ),
    Entry(
        "adaboost",
        "AdaBoost",
        "Small trees in turn, each stressing the rows that the last ones got wrong.",
        "plain",
        _adaboost,
        (
            trees(50),
            Setting("learning_rate", "Learning rate", 0.5, 0.001, 2.0),
            Setting("max_depth", "Greatest depth", 3, 1, 20),
        ),
        partial(cost_models.forest_seconds, 1.3),
    ),
    Entry(
        "boosting",
        "Gradient boosting",
        "Histogram trees in turn, each mending what is left. Often the best single learner.",
        "plain",
        partial(models.StoppedBoosting, l2_regularization=1.0, tol=1e-4, categorical_features=None),
        (
            Setting("max_iter", "Most rounds (60 under 500 rows)", 300, 1, 5000),
            RATE,
            Setting("max_depth", "Greatest depth", 4, 1, 100, unlimited=True),
            Setting("max_features", "Share of columns at a split", 0.5, 0.01, 1.0),
        ),
        cost_models.boosting_seconds,
        variants=(
            {"max_depth": None},
            {"max_depth": 2},
            {"learning_rate": 0.04, "max_iter": 800, "max_depth": 6},
        ),
    ),
    Entry(
        "mlp",
        "Neural network",
        "A small multi-layer perceptron.",
        "scaled",
        _network,
        (
            Setting("units", "Units in a layer", 64, 1, 2048),
            Setting("layers", "Layers", 1, 1, 5),
            Setting("alpha", "Weight penalty", 0.03, 0.0, 100.0),
        ),
        cost_models.network_seconds,
        variants=({"units": 128, "layers": 2},),
    ),
    _booster(
        "lightgbm",
        "LightGBM",
        "Leaf-wise gradient boosting.",
        "LGBMClassifier",
        n_jobs=1,
        verbose=-1,
        reg_lambda=1.0,
        colsample_bytree=0.7,
    ),
    _booster(
        "xgboost",
        "XGBoost",
        "Regularised gradient boosting.",
        "XGBClassifier",
        n_jobs=1,
        subsample=0.8,
        colsample_bytree=0.7,
    ),
    _booster(
        "catboost",
        "CatBoost",
        "Gradient boosting on symmetric trees.",
        "CatBoostClassifier",
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    ),
)

CATALOGUE = {entry.key: entry for entry in ENTRIES}


def installed() -> list[str]:
    """The keys of the learners that can run here."""
    return [entry.key for entry in ENTRIES if entry.installed]
