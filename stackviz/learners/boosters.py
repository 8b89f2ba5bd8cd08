"""The three gradient boosting libraries. Each is optional, imported when first used, and held to one thread."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from stackviz.learners import cost_models
from stackviz.learners.entry import Entry
from stackviz.settings import Setting

_STARTING_SETTINGS: dict[str, dict[str, Any]] = {
    "lightgbm": {"n_jobs": 1, "verbose": -1, "reg_lambda": 1.0, "colsample_bytree": 0.7},
    "xgboost": {"n_jobs": 1, "subsample": 0.8, "colsample_bytree": 0.7},
    "catboost": {"thread_count": 1, "verbose": False, "allow_writing_files": False},
}

# These libraries take hundreds of settings under many aliases, some of which write files, open ports or start
# threads. So those that shape the model are listed here, and no other is passed on.
_FURTHER_SETTINGS = {
    "lightgbm": """
        num_leaves min_child_samples min_child_weight min_split_gain subsample subsample_freq colsample_bytree
        reg_alpha reg_lambda class_weight boosting_type objective subsample_for_bin importance_type max_bin
        min_data_in_leaf min_data_in_bin min_sum_hessian_in_leaf min_gain_to_split feature_fraction
        feature_fraction_bynode bagging_fraction bagging_freq pos_bagging_fraction neg_bagging_fraction lambda_l1
        lambda_l2 extra_trees path_smooth max_delta_step scale_pos_weight is_unbalance boost_from_average
        data_sample_strategy top_rate other_rate drop_rate max_drop skip_drop linear_tree linear_lambda alpha fair_c
        tweedie_variance_power monotone_constraints monotone_constraints_method monotone_penalty
    """,
    "xgboost": """
        max_leaves max_bin grow_policy tree_method objective gamma min_child_weight max_delta_step subsample
        colsample_bytree colsample_bylevel colsample_bynode reg_alpha reg_lambda scale_pos_weight base_score
        importance_type huber_slope quantile_alpha tweedie_variance_power
    """,
    "catboost": """
        l2_leaf_reg random_strength bagging_temperature bootstrap_type subsample rsm colsample_bylevel border_count
        feature_border_type grow_policy min_data_in_leaf max_leaves boosting_type loss_function score_function
        leaf_estimation_method auto_class_weights scale_pos_weight boost_from_average langevin
        diffusion_temperature model_shrink_rate sampling_frequency mvs_reg monotone_constraints
    """,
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
        estimator_settings={name: _STARTING_SETTINGS[package].get(name) for name in _FURTHER_SETTINGS[package].split()},
    )


LIGHTGBM = _classifier("lightgbm", "LightGBM", "Leaf-wise gradient boosting.", "LGBMClassifier")
XGBOOST = _classifier("xgboost", "XGBoost", "Regularised gradient boosting.", "XGBClassifier")
CATBOOST = _classifier("catboost", "CatBoost", "Gradient boosting on symmetric trees.", "CatBoostClassifier")
