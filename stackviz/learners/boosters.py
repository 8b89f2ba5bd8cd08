"""The three gradient boosting libraries. Each is optional, imported when first used, and held to one thread."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from stackviz.learners import cost_models
from stackviz.learners.entry import Entry, Setting

_STARTING_SETTINGS: dict[str, dict[str, Any]] = {
    "lightgbm": {"n_jobs": 1, "verbose": -1, "reg_lambda": 1.0, "colsample_bytree": 0.7},
    "xgboost": {"n_jobs": 1, "subsample": 0.8, "colsample_bytree": 0.7},
    "catboost": {"thread_count": 1, "verbose": False, "allow_writing_files": False},
}


def booster_builder(package: str, class_name: str) -> Callable[..., Any]:
    """A function from settings to an estimator of this class."""
    return partial(_build, package, class_name)


def _build(package: str, class_name: str, **settings: Any) -> Any:
    return getattr(import_module(package), class_name)(**_STARTING_SETTINGS[package] | settings)


def _classifier(package: str, title: str, description: str, class_name: str) -> Entry:
    return Entry(
        package,
        title,
        description,
        "plain",
        booster_builder(package, class_name),
        (
            Setting("n_estimators", "Trees", 200, 1, 5000),
            Setting("learning_rate", "Learning rate", 0.05, 0.001, 1.0),
            Setting("max_depth", "Greatest depth", 5, 1, 16),
        ),
        cost_models.boosting_seconds,
        variants={"shallow trees": {"max_depth": 3}, "deep trees": {"max_depth": 8}},
        package=package,
    )


LIGHTGBM = _classifier("lightgbm", "LightGBM", "Leaf-wise gradient boosting.", "LGBMClassifier")
XGBOOST = _classifier("xgboost", "XGBoost", "Regularised gradient boosting.", "XGBClassifier")
CATBOOST = _classifier("catboost", "CatBoost", "Gradient boosting on symmetric trees.", "CatBoostClassifier")
