"""Every regressor, and what training does with a numeric target."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import stackviz as sv
from stackviz.engine.table import Table
from stackviz.engine.train import train
from stackviz.learners.catalogue import catalogue_for, installed
from stackviz.learners.resolved import resolve_learner
from stackviz.study.default import default_stack
from stackviz.task import Classification, Regression

KNOWN = np.arange(300)


def prices(n_rows=400):
    """Prices in millions, from two numbers, one with gaps, and a category of 40 levels."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.normal(size=n_rows), "age": rng.integers(5, size=n_rows).astype(float)})
    towns = rng.integers(40, size=n_rows)
    y = 1e6 * (10 + 2 * X["size"] - X.age / 2 + towns / 40 + rng.normal(0, 0.3, n_rows))
    X.loc[::9, "age"] = np.nan
    return Table(X.assign(town=pd.Categorical(towns.astype(str))), y.to_numpy(), Regression())


def numbers():
    table = prices()
    return replace(table, X=table.X[["size", "age"]].fillna(2))


def predicted(learner, table):
    """For the rows after the 300 that it trains on."""
    model = train(resolve_learner(learner, 0, table.task), table, KNOWN)
    return model.predict(table.X[300:])[:, -1]


def small(key, task="regression"):
    return sv.Learner(key, **{"n_estimators": 40} if "n_estimators" in catalogue_for(task)[key].defaults else {})


@pytest.mark.parametrize("key", installed("regression"))
def test_it_learns_prices_in_any_unit(key):
    table = prices()
    millions = predicted(small(key), table)
    assert r2_score(table.y[300:], millions) > 0.6
    np.testing.assert_allclose(predicted(small(key), replace(table, y=table.y / 1e6)) * 1e6, millions, rtol=1e-9)


def test_the_default_stacks_learners_follow_the_targets_unit():
    table = prices()
    stack, _ = default_stack(sv.load(table.X.assign(y=table.y), "y", task="regression"))
    for learner in stack.learners:
        larger = predicted(learner, replace(table, y=table.y * 1e6))
        np.testing.assert_allclose(larger, predicted(learner, table) * 1e6, rtol=1e-9)


@pytest.mark.parametrize("estimator", [Ridge(), SVR(), RandomForestRegressor(5, random_state=0)], ids=repr)
def test_a_users_regressor_sees_the_raw_target(estimator):
    table = numbers()
    expected = estimator.fit(table.X[:300], table.y[:300]).predict(table.X[300:])
    np.testing.assert_allclose(predicted(sv.Learner(estimator), table), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("learner", "peer"), [(sv.Learner("linear", alpha=5), Ridge(5)), (sv.Learner("svm"), SVR(C=3))]
)
def test_it_is_scikit_learns_on_standardised_columns_and_target(learner, peer):
    table = numbers()
    peer = TransformedTargetRegressor(make_pipeline(StandardScaler(), peer), transformer=StandardScaler())
    expected = peer.fit(table.X[:300], table.y[:300]).predict(table.X[300:])
    np.testing.assert_allclose(predicted(learner, table), expected, rtol=1e-3)


@pytest.mark.parametrize("learner", [sv.Learner("linear", alpha=1e-6), sv.Learner(LinearRegression())])
def test_it_trains_on_the_logarithm_and_predicts_on_the_original_scale(learner):
    table = numbers()
    peer = TransformedTargetRegressor(LinearRegression(), func=np.log, inverse_func=np.exp)
    expected = peer.fit(table.X[:300], table.y[:300]).predict(table.X[300:])
    np.testing.assert_allclose(predicted(learner.but(log_target=True), table), expected, rtol=1e-6)


def test_the_logarithm_takes_zeros_and_refuses_negative_values():
    table = numbers()
    counts = np.expm1(table.X.age.to_numpy())
    learner = sv.Learner("tree", log_target=True)
    np.testing.assert_allclose(predicted(learner, replace(table, y=counts)), counts[300:], rtol=1e-5, atol=1e-5)
    with pytest.raises(ValueError, match="negative values"):
        predicted(learner, replace(table, y=counts - 1))


@pytest.mark.parametrize(
    ("task", "key"), [(task, key) for task in ("classification", "regression") for key in installed(task)]
)
def test_every_learner_follows_the_heavier_rows(task, key):
    """Each row comes twice, with opposite targets."""
    x = np.random.default_rng(0).normal(size=200).repeat(2)
    is_heavy = np.arange(400) % 2 == 0
    y = ((x > 0) == is_heavy).astype(float if task == "regression" else int)
    kind = Regression() if task == "regression" else Classification((0, 1))
    table = Table(pd.DataFrame({"x": x}), y, kind, weights=np.where(is_heavy, 20.0, 1.0))
    assert np.mean((predicted(small(key, task), table) > 0.5) == (x[300:] > 0)) > 0.85


def test_a_users_pipeline_takes_row_weights():
    table = replace(numbers(), weights=np.random.default_rng(0).uniform(size=400))
    pipeline = make_pipeline(StandardScaler(), Ridge())
    pipeline.fit(table.X[:300], table.y[:300], ridge__sample_weight=table.weights[:300])
    np.testing.assert_allclose(predicted(sv.Learner(pipeline), table), pipeline.predict(table.X[300:]))


@pytest.mark.parametrize(
    ("learner", "task", "message"),
    [
        (sv.Learner("logistic"), Regression(), r"cannot do regression. Use Linear regression \(linear\)"),
        (sv.Learner("naive_bayes"), Regression(), "cannot do regression. Choose another"),
        (sv.Learner("lasso"), Classification((0, 1)), "cannot do classification"),
        (sv.Learner(LogisticRegression()), Regression(), "is a classifier"),
        (sv.Learner(Ridge()), Classification((0, 1)), "is a regressor"),
        (sv.Learner("knn", log_target=True), Classification((0, 1)), "needs regression"),
    ],
)
def test_a_learner_of_the_wrong_task_is_refused(learner, task, message):
    with pytest.raises(sv.SettingError, match=message):
        resolve_learner(learner, 0, task)
