"""Trees as arrays, against scikit-learn's own predictions."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from stackviz.model import Live, apply, trees
from stackviz.model.converting import CONVERTERS, as_data


def test_this_scikit_learn_runs_trees_built_from_arrays():
    """`Trees` fills scikit-learn's private layout. If that fails, models still predict, but more slowly."""
    assert trees.can_compile()


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    "estimator",
    [ExtraTreesRegressor(5), HistGradientBoostingRegressor(max_iter=5), HistGradientBoostingClassifier(max_iter=5)],
    ids=lambda estimator: type(estimator).__name__,
)
def test_both_walks_agree_with_it_where_32_bits_cannot_tell_rows_apart(estimator, compiled, monkeypatch):
    monkeypatch.setattr(trees, "can_compile", lambda: compiled)
    X = np.random.default_rng(0).normal(size=(300, 3)) + np.array([1e9, 0, 0])
    y = np.digitize(X[:, 0] - 1e9 + X[:, 1], [-0.5, 0.5])
    classifies = hasattr(estimator, "predict_proba")
    live = Live(estimator=estimator.fit(X, y), output="probabilities" if classifies else "values")
    steps = as_data(live, from_catalogue=True)
    assert steps[0].kind == "trees"
    np.testing.assert_allclose(apply(steps, X), live.apply(X))


def test_an_estimator_that_its_converter_gets_wrong_stays_as_it_is(monkeypatch):
    X = np.random.default_rng(0).normal(size=(100, 4))
    y = (X[:, 0] > 0).astype(int)
    plain = Live(estimator=LogisticRegression().fit(X, y), output="probabilities")
    other_metric = Live(estimator=KNeighborsClassifier(weights="distance", p=1).fit(X, y), output="probabilities")
    assert [step.kind for step in as_data(plain, from_catalogue=True)] == ["linear", "link"]
    assert as_data(other_metric, from_catalogue=True) == (other_metric,)

    other_steps = CONVERTERS["LogisticRegression"](LogisticRegression(C=0.5).fit(X, y))
    monkeypatch.setitem(CONVERTERS, "LogisticRegression", lambda estimator: other_steps)
    assert as_data(plain, from_catalogue=True) == (plain,)
