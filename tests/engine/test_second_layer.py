"""A stack as the meta learner, and the combiners of regression."""

import numpy as np
import pytest
from scipy.optimize import lsq_linear
from sklearn.ensemble import StackingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import PredefinedSplit
from sklearn.neighbors import KNeighborsRegressor

import stackviz as sv
from stackviz.engine.meta import inner_table, scored_table
from stackviz.learners.combiners import LinearPool, Median, StackedRegression
from stackviz.task import Regression
from tests.engine.tables import QUICK, blobs, study_of

SECOND = sv.Stack(["logistic", "knn"], meta="pool")


def test_a_second_layer_is_scikit_learns_stack_on_the_out_of_fold_table():
    layer = [("ridge", Ridge()), ("near", KNeighborsRegressor())]
    study = sv.Study(sv.load("friedman", knobs={"rows": 200}), folds=3, n_jobs=1)
    result = study.run(sv.Stack(["linear", "knn"], sv.Stack(layer, LinearRegression())))
    fits = list(result.fits.values())
    for outer_fold, fit in zip(result.plan.outer, result.meta_fits, strict=False):
        y = study.data.y[outer_fold.inner_rows]
        peer = StackingRegressor(layer, LinearRegression(), cv=PredefinedSplit(y.argsort().argsort() % 5))
        peer.fit(np.hstack(inner_table(result.plan, fits, outer_fold)), y)
        expected = peer.predict(np.hstack(scored_table(result.plan, fits, outer_fold)))
        np.testing.assert_allclose(fit.predictions[:, 0], expected, atol=1e-6)


def test_a_second_layer_adds_no_base_fit_and_never_sees_its_fold():
    frame = blobs(150)
    study = study_of(frame, folds=3)
    study.run(QUICK)
    before = study.fit_count
    result = study.run(QUICK.but(meta=SECOND))
    assert study.fit_count == before

    in_fold = study.fold_ids == 0
    changed = study_of(frame.assign(y=frame.y.mask(in_fold, 1 - frame.y)), folds=study.fold_ids)
    other = changed.run(QUICK.but(meta=SECOND))
    np.testing.assert_allclose(other.probabilities()[in_fold], result.probabilities()[in_fold])


def test_a_second_layer_is_written_as_settings():
    stack = QUICK.but(meta=SECOND)
    assert sv.Stack.from_dict(stack.to_dict()) == stack


@pytest.fixture
def noisy_guesses():
    rng = np.random.default_rng(0)
    y = rng.normal(50, 10, 200)
    predictions = y + rng.normal(size=(3, 200)) * [[2], [5], [20]] + [[3], [0], [-1]]
    return predictions[:, :, None], y, rng.uniform(0.5, 1.5, 200)


def test_mlr_is_non_negative_least_squares(noisy_guesses):
    predictions, y, weights = noisy_guesses
    root = np.sqrt(weights)
    expected = lsq_linear(predictions[:, :, 0].T * root[:, None], y * root, bounds=(0, np.inf), tol=1e-12).x
    np.testing.assert_allclose(StackedRegression(Regression()).fit(*noisy_guesses).weights, expected, atol=1e-6)


def test_the_pool_trusts_the_best_learner_removes_its_bias_and_ignores_the_unit(noisy_guesses):
    predictions, y, weights = noisy_guesses
    pool = LinearPool(Regression()).fit(*noisy_guesses)
    by_precision = np.array([1 / 4, 1 / 25, 1 / 400]) / (1 / 4 + 1 / 25 + 1 / 400 + 1 / 100)
    np.testing.assert_allclose(pool.weights, by_precision, atol=0.07)
    assert np.average(y - pool.predict(predictions)[:, 0], weights=weights) == pytest.approx(0, abs=1e-9)
    np.testing.assert_allclose(LinearPool(Regression()).fit(1e6 * predictions, 1e6 * y, weights).weights, pool.weights)


def test_the_vote_of_regression_is_the_median():
    assert Median(Regression()).untrained(np.array([[[1.0]], [[2.0]], [[90.0]]])).tolist() == [[2.0]]
