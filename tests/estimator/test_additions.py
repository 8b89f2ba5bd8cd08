"""What scikit-learn's StackingClassifier cannot do, against the same steps taken by hand."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import stackviz as sv

FOLDS = KFold(3, shuffle=True, random_state=0)
BAYES = [("nb", GaussianNB())]
NEAREST = [("nn", KNeighborsClassifier(1))]


@pytest.fixture(scope="module")
def iris():
    X, y = load_iris(return_X_y=True, as_frame=True)
    X = X.sample(frac=1, random_state=0)
    return X.iloc[:, :2], y[X.index].to_numpy()


@pytest.fixture(scope="module")
def twins():
    """Random labels that a nearest neighbour gets right only by seeing a row of the same group."""
    random, groups = np.random.default_rng(0), np.tile(np.arange(60), 3)
    return random.normal(size=(60, 2))[groups], random.integers(2, size=60)[groups], groups


def remembered(stack, y):
    table = stack.out_of_fold_
    return np.mean(table.iloc[:, 0] == y[table.index])


def test_the_out_of_fold_table(iris):
    X, y = iris
    table = sv.StackingClassifier(BAYES, cv=FOLDS).fit(X, y).out_of_fold_
    np.testing.assert_allclose(table, cross_val_predict(GaussianNB(), X, y, cv=FOLDS, method="predict_proba"))
    assert table.index.equals(X.index)


def test_labels_as_features(iris):
    stack = sv.StackingClassifier(BAYES, cv=FOLDS, features="labels").fit(*iris)
    np.testing.assert_array_equal(stack.out_of_fold_, np.eye(3)[cross_val_predict(GaussianNB(), *iris, cv=FOLDS)])


@pytest.mark.parametrize("method", ["predict_proba", "predict"])
def test_fold_averaging_never_averages_class_codes(iris, method):
    X, y = iris
    models = [GaussianNB().fit(X.iloc[known], y[known]) for known, _ in FOLDS.split(X)]
    said = [np.eye(3)[one.predict(X)] if method == "predict" else one.predict_proba(X) for one in models]
    stack = sv.StackingClassifier(BAYES, cv=FOLDS, final="average", stack_method=method).fit(X, y)
    np.testing.assert_allclose(stack.transform(X), np.mean(said, axis=0))
    assert len(stack.estimators_[0]) == 3


@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_groups_stay_on_one_side(twins, cv):
    X, y, groups = twins
    assert remembered(sv.StackingClassifier(NEAREST, cv=3).fit(X, y), y) > 0.95
    assert remembered(sv.StackingClassifier(NEAREST, cv=cv).fit(X, y, groups=groups), y) < 0.7


@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_groups_are_routed_through_a_grid_search(twins, cv):
    X, y, groups = twins
    with config_context(enable_metadata_routing=True):
        stack = sv.StackingClassifier(NEAREST, cv=cv)
        search = GridSearchCV(stack, {"nn__p": [2]}, cv=GroupKFold(2), error_score="raise").fit(X, y, groups=groups)
    assert remembered(search.best_estimator_, y) < 0.7


def test_time_order_leaves_out_the_rows_that_nothing_precedes(iris):
    (X, y), splitter = iris, TimeSeriesSplit(4)
    said = np.vstack([GaussianNB().fit(X.iloc[a], y[a]).predict_proba(X.iloc[b]) for a, b in splitter.split(X)])
    expected = LogisticRegression().fit(said, y[30:]).predict_proba(GaussianNB().fit(X, y).predict_proba(X))
    stack = sv.StackingClassifier(BAYES, cv=splitter).fit(X, y)
    np.testing.assert_allclose(stack.predict_proba(X), expected, atol=1e-6)
    assert stack.out_of_fold_.index.equals(X.index[30:])


def test_a_class_that_is_never_held_out_keeps_its_column(iris):
    X, y = iris
    y = np.concatenate([[-1, -1], y[2:]])
    stack = sv.StackingClassifier(BAYES, cv=TimeSeriesSplit(3)).fit(X, y)
    said = stack.predict_proba(X)
    assert said.shape == (150, 4)
    assert not said[:, 0].any()
    assert stack.predict(X).tolist() == stack.classes_[said.argmax(axis=1)].tolist()


def test_passthrough_on_mixed_columns():
    random = np.random.default_rng(0)
    X = pd.DataFrame({name: random.choice(["p", "q"], 80) for name in ("noise", "signal")})
    X["gappy"] = np.where(random.random(80) < 0.2, np.nan, random.random(80))
    blind = make_column_transformer((OneHotEncoder(), make_column_selector("noise", dtype_include="str")))
    stack = sv.StackingClassifier([("blind", make_pipeline(blind, LogisticRegression()))], passthrough=True)
    assert stack.fit(X, X.signal).score(X, X.signal) == 1
    new = X.head(2).assign(signal=["unseen", None])
    assert stack.transform(new).shape == (2, len(stack.get_feature_names_out()))
    assert np.isfinite(stack.predict_proba(new.assign(signal=np.nan))).all()


@pytest.mark.parametrize(
    "settings", [{"features": "votes"}, {"final": "best"}, {"final": "average", "cv": "prefit"}], ids=str
)
def test_wrong_settings_are_named(iris, settings):
    with pytest.raises(sv.SettingError, match=next(iter(settings))):
        sv.StackingClassifier(BAYES, **settings).fit(*iris)


def test_an_early_fold_of_one_class_predicts_that_class():
    X = np.random.default_rng(0).normal(size=(80, 2))
    y = np.concatenate([np.ones(20, dtype=int), np.arange(60) % 2])
    stack = sv.StackingClassifier([("lr", LogisticRegression())], cv=TimeSeriesSplit(3)).fit(X, y)
    assert stack.out_of_fold_.iloc[:20, 0].tolist() == [1.0] * 20


def test_weights_reach_the_last_step_of_a_pipeline(iris):
    X, y = iris
    weights = np.linspace(0.1, 3, len(y))
    stack = sv.StackingClassifier([("nb", make_pipeline(GaussianNB()))]).fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(stack.transform(X), GaussianNB().fit(X, y, weights).predict_proba(X))
