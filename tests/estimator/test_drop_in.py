"""Whatever scikit-learn's StackingClassifier can do, with that as the reference."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context, ensemble
from sklearn.base import clone
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import stackviz as sv

BOTH = (sv.StackingClassifier, ensemble.StackingClassifier)
FOLDS = KFold(3, shuffle=True, random_state=1)


def rows(classes=3):
    X, y = make_classification(90, 5, n_informative=3, n_classes=classes, random_state=0)
    return pd.DataFrame(X, columns=list("abcde")), np.array(["x", "y", "z"])[y]


def learners():
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    return [("lr", LogisticRegression()), ("gone", "drop"), ("tree", tree), ("ridge", RidgeClassifier())]


def assert_alike(X, y, estimators, fit=None, **settings):
    ours, theirs = (kind(estimators, **{"cv": FOLDS} | settings).fit(X, y, **fit or {}) for kind in BOTH)
    for method in ("transform", "predict_proba", "decision_function"):
        assert hasattr(ours, method) == hasattr(theirs, method)
        if hasattr(theirs, method):
            found, expected = (getattr(one, method)(X) for one in (ours, theirs))
            assert sparse.issparse(found) == sparse.issparse(expected)
            np.testing.assert_allclose(*(sparse.coo_array(one).toarray() for one in (found, expected)), atol=1e-6)
    assert ours.predict(X).tolist() == theirs.predict(X).tolist()
    assert ours.stack_method_ == theirs.stack_method_
    return ours, theirs


@parametrize_with_checks(
    [sv.StackingClassifier([("a", RidgeClassifier()), ("b", DecisionTreeClassifier(random_state=0))], cv=2)]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("passthrough", [False, True])
def test_answers_names_and_attributes(classes, passthrough):
    ours, theirs = assert_alike(*rows(classes), learners(), passthrough=passthrough)
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()
    assert {name for name in vars(theirs) if name.endswith("_")} <= vars(ours).keys()
    assert (ours.n_features_in_, ours.feature_names_in_.tolist()) == (5, list("abcde"))
    assert ours.named_estimators_.gone == "drop"
    np.testing.assert_allclose(ours.named_estimators_.lr.coef_, theirs.estimators_[0].coef_)
    shown = ours.set_output(transform="pandas").transform(rows(classes)[0])
    assert shown.columns.tolist() == theirs.get_feature_names_out().tolist()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", ["predict_proba", "decision_function", "predict"])
def test_stack_method(classes, method):
    estimators = [("a", LogisticRegression()), ("b", LogisticRegression(C=0.01))]
    assert_alike(*rows(classes), estimators, stack_method=method, cv=3)


@pytest.mark.parametrize("final", [RidgeClassifier(), DecisionTreeClassifier(max_depth=2, random_state=0)])
def test_it_has_the_methods_of_its_final_estimator(final):
    assert_alike(*rows(), learners(), final_estimator=final)


def test_sparse_input_and_weights():
    X, y = rows()
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    assert_alike(sparse.csr_matrix(X.clip(0)), y, learners(), {"sample_weight": weights}, passthrough=True)


def test_weights_are_routed_to_the_learners_that_ask():
    X, y = rows()
    with config_context(enable_metadata_routing=True):
        asks = {"a": True, "b": False, "c": True}
        estimators = [(name, LogisticRegression().set_fit_request(sample_weight=ask)) for name, ask in asks.items()]
        assert_alike(X, y, estimators, {"sample_weight": np.linspace(0.1, 3, len(y))})


def test_prefit_estimators_are_used_as_they_are():
    X, y = rows()
    fitted = [(name, one if one == "drop" else one.fit(X[:45], y[:45])) for name, one in learners()]
    ours, _ = assert_alike(X[45:], y[45:], fitted, cv="prefit")
    assert ours.estimators_[0] is fitted[0][1]


def test_a_list_of_texts():
    texts = [f"{word} thing {n}{n}" for n in range(9) for word in ("good", "bad")]
    assert_alike(texts, [1, 0] * 9, [("words", make_pipeline(CountVectorizer(), MultinomialNB()))])


def test_nested_parameters_in_a_searched_pipeline():
    grid = {"stackingclassifier__tree__max_depth": [1, 4], "stackingclassifier__ridge": ["drop"]}
    pipelines = [make_pipeline(StandardScaler(), kind(learners(), cv=2)) for kind in BOTH]
    ours, theirs = (GridSearchCV(one, grid, cv=2, scoring="neg_log_loss").fit(*rows()) for one in pipelines)
    np.testing.assert_allclose(*(one.cv_results_["mean_test_score"] for one in (ours, theirs)), atol=1e-6)


def test_a_learners_own_error_comes_through_with_its_name():
    stack = sv.StackingClassifier([("counts", MultinomialNB())])
    with pytest.raises(ValueError, match=r"(?s)Negative values.*'counts'"):
        stack.fit(*rows())
    with pytest.raises(ValueError, match="does not implement"):
        clone(stack).set_params(stack_method="decision_function").fit(*rows())


@pytest.mark.parametrize("passthrough", [False, True])
def test_multilabel_targets(passthrough):
    X, y = make_multilabel_classification(90, n_classes=3, random_state=0)
    estimators = [("knn", KNeighborsClassifier()), ("ridge", RidgeClassifier())]
    assert_alike(X, y, estimators, final_estimator=KNeighborsClassifier(), passthrough=passthrough)


def test_a_precomputed_kernel():
    X, y = rows()
    assert_alike(X.to_numpy() @ X.to_numpy().T, y, [("svm", SVC(kernel="precomputed"))])


def test_several_workers():
    assert_alike(*rows(), learners(), n_jobs=2)
