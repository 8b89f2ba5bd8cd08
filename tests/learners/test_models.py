"""Preparation, adapted classifiers and combiners, each against another way to the same answer."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import lsq_linear, minimize
from scipy.special import log_softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.gaussian_process.kernels import RBF, Matern
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import stackviz as sv
from stackviz.learners.combiners import Greedy, MultiResponse, Pool, Vote
from stackviz.learners.estimators import generative, kernel_ridge, svm
from stackviz.learners.estimators.extra_trees import QuickExtraTreesClassifier
from stackviz.learners.prepare import learn_preparation
from stackviz.learners.resolved import resolve_learner
from stackviz.task import Classification
from tests.engine.tables import blobs, study_of

THREE_CLASSES = Classification((0, 1, 2))


def arrays(rows=200, classes=2, **more):
    frame = blobs(rows, classes, **more)
    return frame.drop(columns="y").to_numpy(copy=True), frame.y.to_numpy()


def test_numbers_are_filled_and_scaled_from_the_training_rows():
    X, y = arrays()
    X[::7, 1] = np.nan
    preparer = learn_preparation(pd.DataFrame(X[:150]), y[:150])[0].model_copy(update={"style": "scaled"})
    filled = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(X[:150]).transform(X[150:])
    expected = np.column_stack([filled, np.isnan(X[150:, 1])])
    np.testing.assert_allclose(preparer.transform(pd.DataFrame(X[150:])), expected)


def test_an_unseen_or_missing_category_raises_no_flag():
    preparer, _ = learn_preparation(pd.DataFrame({"c": pd.Categorical(["b", "a", "b"])}), np.array([0, 1, 0]))
    new = pd.DataFrame({"c": pd.Categorical(["a", "z", None, "b"])})
    assert preparer.transform(new).tolist() == [[0, 1], [0, 0], [0, 0], [1, 0]]


def test_thousands_of_categories_stay_narrow_and_never_show_a_rows_own_label():
    rng = np.random.default_rng(0)
    frame, y = pd.DataFrame({"c": pd.Categorical(rng.integers(2000, size=4000))}), rng.integers(2, size=4000)
    _, matrix = learn_preparation(frame, y)
    assert matrix.shape[1] < 40
    assert np.abs(np.corrcoef(matrix.T, y)[-1, :-1]).max() < 0.1


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("largest_gram", [10, 1000])
def test_the_svm_has_libsvms_margins(kernel, largest_gram, monkeypatch):
    monkeypatch.setattr(svm, "MAX_GRAM_ROWS", largest_gram)
    X, y = arrays(classes=3)
    peer = SVC(kernel=kernel, coef0=1, decision_function_shape="ovo")
    ab, ac, bc = peer.fit(X, y).decision_function(X).T
    closest = np.column_stack([np.minimum(ab, ac), np.minimum(-ab, bc), np.minimum(-ac, -bc)])
    own = svm.KernelSVM(kernel=kernel)
    np.testing.assert_allclose(own.fit(X, y).decision_function(X), closest, atol=0.01)
    expected = peer.fit(X, y // 2).decision_function(X)
    np.testing.assert_allclose(own.fit(X, y // 2).decision_function(X), expected, atol=0.01)


def test_the_exponential_kernel_is_the_roughest_matern_kernel():
    X, y = arrays()
    peer = SVC(kernel=Matern(length_scale=np.sqrt(X.shape[1] * X.var()), nu=0.5)).fit(X[:150], y[:150])
    own = svm.KernelSVM(kernel="exponential").fit(X[:150], y[:150])
    np.testing.assert_allclose(own.decision_function(X[150:]), peer.decision_function(X[150:]), atol=0.01)


def test_naive_bayes_suits_the_kind_of_column():
    X, y = arrays(classes=3)
    for columns, peer in ((X, GaussianNB(var_smoothing=0.01)), ((X > 0.5) * 1.0, BernoulliNB())):
        said = generative.MixedNaiveBayes().fit(columns, y).predict_proba(columns)
        np.testing.assert_allclose(said, peer.fit(columns, y).predict_proba(columns))


def test_the_discriminant_is_scikit_learns():
    X, y = arrays(classes=3)
    peer = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.05).fit(X, y)
    np.testing.assert_allclose(generative.ShrunkDiscriminant().fit(X, y).predict_proba(X), peer.predict_proba(X), 1e-6)


def test_boosting_stops_early_beside_a_class_of_one_row():
    X, y = arrays(1000, apart=0)
    y = np.append(y[:-1], 2)
    model = resolve_learner(sv.Learner("boosting", max_depth=3), 0, THREE_CLASSES).fit(X, y, None)
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.n_iter_ < 100


def test_decision_scores_become_probabilities_as_good_as_calibrated_ones():
    study = study_of(blobs(1200, 3, apart=1.5), folds=2)
    X, y, test = study.data.features, study.data.y, study.fold_ids == -1
    peer = CalibratedClassifierCV(RidgeClassifier()).fit(X[~test], y[~test])
    said = study.run(sv.Stack([("ridge", RidgeClassifier())])).probabilities("ridge")[test]
    assert log_loss(y[test], said) < 1.02 * log_loss(y[test], peer.predict_proba(X[test]))


def test_a_users_class_weights_speak_of_their_own_labels():
    frame = blobs().assign(y=lambda frame: frame.y.map({0: "yes", 1: "no"}))
    estimator, study = LogisticRegression(class_weight={"yes": 9, "no": 1}), study_of(frame)
    X, test = study.data.features, study.fold_ids == -1
    said = study.run(sv.Stack([("own", estimator)])).probabilities("own")[test]
    np.testing.assert_allclose(said, estimator.fit(X[~test], frame.y[~test]).predict_proba(X[test]), atol=1e-6)


@pytest.fixture(scope="module")
def opinions():
    """Three learners on three classes: sharp, blunt and random. Rows have unequal weights."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=300)
    scores = rng.normal(size=(3, 300, 3)) + np.array([2, 1, 0])[:, None, None] * np.eye(3)[y]
    return np.exp(log_softmax(scores, axis=2)), y, rng.uniform(0.5, 2, 300)


def test_the_pool_minimises_its_penalised_log_loss(opinions):
    said, y, weights = opinions

    def pooled(point):
        return log_softmax(np.tensordot(point[:3], np.log(np.maximum(said, 0.005)), 1) + point[3:], axis=1)

    def loss(point):
        return -weights @ pooled(point)[np.arange(300), y] + ((point - np.repeat([1 / 3, 0], 3)) ** 2).sum()

    best = minimize(loss, np.ones(6), method="SLSQP", bounds=[(0, None)] * 3 + [(None, None)] * 3).x
    np.testing.assert_allclose(Pool(THREE_CLASSES).fit(said, y, weights).predict(said), np.exp(pooled(best)), atol=5e-3)


def test_mlr_is_non_negative_least_squares_for_each_class(opinions):
    said, y, weights = opinions
    root = np.sqrt(weights)
    expected = [lsq_linear(said[:, :, c].T * root[:, None], (y == c) * root, (0, np.inf), "bvls").x for c in range(3)]
    np.testing.assert_allclose(MultiResponse(THREE_CLASSES).fit(said, y, weights).weights, expected, atol=1e-8)


def test_greedy_selection_keeps_the_best_average_that_it_meets(opinions):
    said, y, weights = opinions

    def brier(bag):
        return weights @ ((said[bag].mean(axis=0) - np.eye(3)[y]) ** 2).sum(axis=1)

    bags = [[]]
    for _ in range(50):
        bags.append(min(([*bags[-1], learner] for learner in range(3)), key=brier))
    best = min(bags[1:], key=brier)
    np.testing.assert_allclose(
        Greedy(THREE_CLASSES).fit(said, y, weights).weights, np.bincount(best, minlength=3) / len(best)
    )


def test_a_vote_counts_learners_however_sure_they_are():
    said = np.array([[[0.4, 0.6]], [[0.45, 0.55]], [[1.0, 0.0]]])
    np.testing.assert_allclose(Vote(Classification((0, 1))).untrained(said), [[1 / 3, 2 / 3]])


@pytest.mark.parametrize("kernel", ["rbf", "exponential"])
def test_kernel_ridge_with_every_row_as_a_centre_is_scikit_learns(kernel, monkeypatch):
    monkeypatch.setattr(kernel_ridge, "JITTER", 1e-9)
    X, _ = arrays(120)
    y = np.sin(X[:, 0]) + X[:, 1]
    weights = np.random.default_rng(0).uniform(0.5, 2, 80)
    gamma = 1 / X[:80].var(axis=0).sum()
    likeness = RBF(np.sqrt(0.5 / gamma)) if kernel == "rbf" else Matern(np.sqrt(1 / gamma), nu=0.5)
    mean = np.average(y[:80], weights=weights)
    peer = KernelRidge(alpha=0.3, kernel="precomputed").fit(likeness(X[:80]), y[:80] - mean, weights)
    own = kernel_ridge.KernelRidgeRegressor(0.3, kernel, 1.0, metric_rounds=0).fit(X[:80], y[:80], weights)
    np.testing.assert_allclose(own.predict(X[80:]), peer.predict(likeness(X[80:], X[:80])) + mean, atol=1e-4)


def test_kernel_ridge_chooses_the_penalty_that_leaving_rows_out_would(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "JITTER", 1e-9)
    X, _ = arrays(30)
    y = np.sin(X[:, 0]) + np.random.default_rng(0).normal(0, 0.3, 30)
    peer = KernelRidge(kernel="rbf", gamma=1 / X.var(axis=0).sum())
    search = GridSearchCV(peer, {"alpha": kernel_ridge.PENALTIES}, cv=LeaveOneOut(), scoring="neg_mean_squared_error")
    expected = search.fit(X, y - y.mean()).predict(X) + y.mean()
    own = kernel_ridge.KernelRidgeRegressor(gamma_factor=1.0, metric_rounds=0).fit(X, y)
    np.testing.assert_allclose(own.predict(X), expected, atol=1e-4)


@pytest.mark.parametrize("n_rows", [1000, 3000], ids=["one batch", "two batches"])
def test_kernel_ridge_learns_which_columns_matter(n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows + 500, 25))
    y = X[:, 0] * X[:, 1] + X[:, 2] ** 2

    def error(metric_rounds):
        own = kernel_ridge.KernelRidgeRegressor(metric_rounds=metric_rounds, random_state=0).fit(X[500:], y[500:])
        return np.std(own.predict(X[:500]) - y[:500])

    assert error(2) < 0.5 * error(0)


@pytest.mark.parametrize("classes", [2, 3])
def test_extra_trees_are_scikit_learns_but_for_chance(classes):
    X, y = arrays(classes=classes, apart=1.5)
    weights = np.where(y == 0, 3.0, 1.0)
    settings = {"n_estimators": 300, "min_samples_leaf": 5, "random_state": 0}
    own = QuickExtraTreesClassifier(**settings).fit(X, y, weights).predict_proba(X)
    assert np.abs(own - ExtraTreesClassifier(**settings).fit(X, y, weights).predict_proba(X)).mean() < 0.015
