"""The regressor, with scikit-learn's as the reference, and by hand where that has no answer."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.datasets import make_friedman1
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import BayesianRidge, LinearRegression, Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import stackviz as sv

X, y = make_friedman1(120, 5, noise=1, random_state=0)
LEARNERS = [("ridge", Ridge()), ("gone", "drop"), ("tree", DecisionTreeRegressor(max_depth=3, random_state=0))]


@parametrize_with_checks([sv.StackingRegressor([("a", Ridge()), ("b", DecisionTreeRegressor(random_state=0))], cv=2)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("weights", [None, np.linspace(0.1, 3, 120)], ids=["plain", "weighted"])
@pytest.mark.parametrize("passthrough", [False, True])
def test_it_answers_as_scikit_learns(passthrough, weights):
    ours = sv.StackingRegressor(LEARNERS, passthrough=passthrough).fit(X, y, sample_weight=weights)
    theirs = ensemble.StackingRegressor(LEARNERS, passthrough=passthrough).fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-9)
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-9)
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()


def test_arguments_reach_the_final_estimators_predict():
    values, spreads = sv.StackingRegressor(LEARNERS, BayesianRidge()).fit(X, y).predict(X, return_std=True)
    assert values.shape == spreads.shape == (120,)


def test_fold_averaging():
    stack = sv.StackingRegressor(LEARNERS[:1], cv=3, final="average").fit(X, y)
    expected = np.mean([Ridge().fit(X[train], y[train]).predict(X) for train, _ in KFold(3).split(X)], axis=0)
    np.testing.assert_allclose(stack.transform(X)[:, 0], expected)


def test_groups_stay_on_one_side():
    groups = np.tile(np.arange(40), 3)
    stack = sv.StackingRegressor([("nearest", KNeighborsRegressor(1))], cv=3)
    assert (stack.fit(X[groups], y[groups]).out_of_fold_.iloc[:, 0] == y[groups]).all()
    assert not (stack.fit(X[groups], y[groups], groups=groups).out_of_fold_.iloc[:, 0] == y[groups]).any()


def test_time_order():
    splitter = TimeSeriesSplit(3)
    expected = np.concatenate([Ridge().fit(X[train], y[train]).predict(X[held]) for train, held in splitter.split(X)])
    table = sv.StackingRegressor(LEARNERS[:1], cv=splitter).fit(X, y).out_of_fold_
    np.testing.assert_allclose(table.iloc[:, 0], expected)
    assert table.index.tolist() == list(range(30, 120))


def test_passthrough_on_mixed_columns():
    frame = pd.DataFrame({"kind": np.where(y > 14, "dear", "cheap"), "gappy": np.where(X[:, 0] < 0.2, np.nan, X[:, 1])})
    price = np.where(y > 14, 100.0, 10.0)
    stack = sv.StackingRegressor([("mean", DummyRegressor())], LinearRegression(), passthrough=True).fit(frame, price)
    np.testing.assert_allclose(stack.predict(frame), price, atol=1e-3)
