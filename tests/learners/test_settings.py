"""Settings beyond those that the catalogue lists first."""

import json

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

import stackviz as sv
from stackviz.learners.catalogue import catalogue_for, installed
from stackviz.learners.estimator_settings import estimator_settings
from stackviz.learners.resolved import resolve_learner
from stackviz.task import Classification, Regression
from tests.engine.tables import blobs, study_of
from tests.learners.test_models import arrays
from tests.learners.test_regressors import numbers, predicted

TWO_CLASSES = Classification((0, 1))
EVERY_LEARNER = [(task, key) for task in ("classification", "regression") for key in installed(task)]


def trained(learner, **table):
    return resolve_learner(learner, 0, TWO_CLASSES).fit(*arrays(**table), None)


def test_lightgbm_takes_its_own_settings():
    pytest.importorskip("lightgbm")
    booster = trained(sv.Learner("lightgbm", num_leaves=3, n_estimators=5)).booster_
    assert {tree["num_leaves"] for tree in booster.dump_model()["tree_info"]} == {3}


def test_a_further_setting_overrules_the_one_sized_to_the_table():
    assert trained(sv.Learner("boosting")).min_samples_leaf == 10
    assert trained(sv.Learner("boosting", min_samples_leaf=33)).min_samples_leaf == 33


def test_a_further_setting_makes_another_fit_and_survives_json():
    stack = sv.Stack([sv.Learner("mlp", hidden_layer_sizes=(4, 3), activation="tanh"), "mlp"])
    assert sv.Stack.from_dict(json.loads(json.dumps(stack.to_dict()))) == stack
    assert len({resolve_learner(learner, 0, TWO_CLASSES).identity for learner in stack.learners}) == 2
    assert [weights.shape[1] for weights in trained(stack.learners[0]).coefs_] == [4, 3, 1]


def test_class_weights_speak_of_labels():
    study = study_of(blobs().assign(y=lambda frame: frame.y.map({0: "yes", 1: "no"})))
    result = study.run(sv.Stack([sv.Learner("logistic", class_weight={"yes": 50, "no": 1}), "logistic"]))
    assert result.probabilities("logistic").yes.mean() > result.probabilities("logistic_2").yes.mean() + 0.1


def test_a_loss_for_positive_targets_sees_the_target_itself():
    table = numbers()
    peer = HistGradientBoostingRegressor(loss="poisson", max_iter=20, max_depth=4, min_samples_leaf=5)
    expected = peer.fit(table.X[:300], table.y[:300]).predict(table.X[300:])
    learner = sv.Learner("boosting", loss="poisson", max_iter=20, max_features=1.0, min_samples_leaf=5)
    np.testing.assert_allclose(predicted(learner.but(learning_rate=0.1, max_bins=255), table), expected, rtol=1e-3)


@pytest.mark.parametrize(("given", "n_tried"), [(1, 1), (1.0, 6), (2, 2), (0.5, 3)])
def test_max_features_counts_columns_or_gives_their_share(given, n_tried):
    assert trained(sv.Learner("tree", max_features=given), columns=6).max_features_ == n_tried
    share = trained(sv.Learner("boosting", max_features=given, max_iter=2), columns=6).max_features
    assert np.ceil(share * 6) == n_tried


def test_one_column_and_all_columns_are_different_learners():
    assert len({sv.Learner("tree", max_features=given) for given in (1, 1.0, np.int64(1))}) == 2


@pytest.mark.parametrize(("task", "key"), EVERY_LEARNER)
def test_every_listed_setting_is_taken_at_its_default(task, key):
    defaults = estimator_settings(catalogue_for(task)[key])
    given = {name: value for name, value in defaults.items() if value is not None}
    resolve_learner(sv.Learner(key, **given), 0, Regression() if task == "regression" else TWO_CLASSES)


@pytest.mark.parametrize(
    ("key", "settings", "message"),
    [
        ("forest", {"criterion": "best"}, "refuses criterion='best'"),
        ("forest", {"n_jobs": 8}, "no setting 'n_jobs'"),
        ("logistic", {"l1_ratio": 1}, "refuses l1_ratio=1.*lbfgs"),
        ("knn", {"metric": len}, "must be a number"),
        ("knn", {"p": float("nan")}, "must be a number"),
        ("mlp", {"hidden_layer_sizes": [10**6, 10**6]}, "at most 2048"),
        ("bagging", {"estimator": None}, "no setting 'estimator'"),
        ("lightgbm", {"num_threads": 8}, "no setting 'num_threads'"),
        ("lightgbm", {"forcedsplits_filename": "splits"}, "no setting"),
        ("lightgbm", {"boosting_type": "gbdt num_threads=8"}, "one word"),
        ("xgboost", {"nthread": 8}, "no setting"),
        ("catboost", {"train_dir": "logs"}, "no setting"),
    ],
)
def test_a_wrong_or_unsafe_setting_is_refused_at_once(key, settings, message):
    with pytest.raises(sv.SettingError, match=message):
        sv.Learner(key, **settings)


@pytest.mark.parametrize(
    ("key", "settings"), [("lightgbm", {"num_leaves": 1}), ("xgboost", {"subsample": 7}), ("catboost", {"rsm": 7})]
)
def test_a_booster_checks_its_values_before_the_run(key, settings):
    pytest.importorskip(key)
    with pytest.raises(sv.SettingError, match=f"refuses {next(iter(settings))}"):
        sv.Learner(key, **settings)
