"""What `study.fit` trains, reuses and keeps."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_regressor
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

import stackviz as sv
from stackviz.cli import main
from stackviz.export.model_file import model_bytes
from stackviz.study.training_rows import rows_warning

FITS = []


class Counted(GaussianNB):
    def fit(self, X, y):
        FITS.append(len(X))
        return super().fit(X, y)


class Backwards(Counted):
    """Always wrong, so that a combiner gives it no weight."""

    def predict_proba(self, X):
        return super().predict_proba(X)[:, ::-1]


@pytest.fixture(scope="module")
def frame():
    X, y = make_classification(200, 5, random_state=0)
    return pd.DataFrame(X, columns=list("abcde")).assign(y=y)


@pytest.fixture
def study(frame):
    return sv.Study(sv.load(frame, "y"), folds=3, n_jobs=1)


def test_the_meta_learner_trains_on_the_given_folds_and_the_test_rows(frame):
    folds = np.arange(200) % 4 - 1
    study = sv.Study(sv.load(frame, "y"), folds=folds, n_jobs=1)
    model = study.fit(sv.Stack([("bayes", GaussianNB())], meta=LogisticRegression()))
    X, y = frame.drop(columns="y"), frame.y
    held_out = np.empty((200, 1))
    for fold in range(-1, 3):
        known = (folds != fold) & (folds >= 0)
        held_out[folds == fold] = GaussianNB().fit(X[known], y[known]).predict_proba(X[folds == fold])[:, 1:]
    refitted = GaussianNB().fit(X, y).predict_proba(X)[:, 1:]
    np.testing.assert_allclose(model.predict_proba(X), LogisticRegression().fit(held_out, y).predict_proba(refitted))


def test_after_a_run_only_learners_with_a_weight_are_trained_and_once(frame):
    frame = frame.assign(a=frame.a + 8 * frame.y)  # so plain that no share of a wrong learner can help
    study = sv.Study(sv.load(frame, "y"), folds=3, n_jobs=1)
    stack = sv.Stack([("good", Counted()), ("bad", Backwards())], meta="greedy")
    study.run(stack)
    FITS.clear()
    model = study.fit(stack)
    predictions = model.score_rows(frame).table
    assert FITS == [200]

    with_learners = model.score_rows(frame, learners=True).table
    assert FITS == [200, 200]
    pd.testing.assert_frame_equal(with_learners[predictions.columns], predictions)
    np.testing.assert_allclose(with_learners.bad_probability_0, with_learners.good_probability_1)


@pytest.mark.parametrize(
    ("target", "design"),
    [("y", {}), ("y", {"blend": True}), ("y", {"test_size": 0}), ("y", {"test_size": 0.7}), ("a", {})],
)
@pytest.mark.parametrize("final", ["refit", "average"])
def test_the_model_is_the_same_with_or_without_a_run(target, design, final, frame):
    stack = sv.Stack(["knn", "tree"], final=final)
    first, second = (sv.Study(sv.load(frame, target), folds=3, n_jobs=1, **design) for _ in range(2))
    first.run(stack)
    assert model_bytes(first.fit(stack)) == model_bytes(second.fit(stack))


def test_it_says_which_learners_hold_rows_and_what_leaving_them_out_costs(study):
    stack = sv.Stack(["lda", "knn", "svm", "tree", ("mine", SVC()), ("bayes", GaussianNB())])
    scores = study.run(stack).scores.cv_accuracy
    model = study.fit(stack)
    assert model.learners_holding_rows() == ["knn", "svm", "mine"]
    assert "Nearest neighbours, Support vector machine and mine" in rows_warning(model)

    n_fits = study.fit_count
    without = study.without_rows(model)
    assert study.fit_count == n_fits
    assert without.stack.names == ["lda", "tree", "bayes"]
    after = study.run(without.stack).scores.cv_accuracy["stack"]
    assert without.cost == pytest.approx(scores["stack"] - after)
    assert f"from {scores['stack']:.1%} to {after:.1%}" in without.sentence
    assert rows_warning(study.fit(without.stack)) is None


def test_a_meta_learner_holds_rows_only_if_it_sees_the_columns(study):
    assert study.fit(sv.Stack(["lda"], meta="knn")).learners_holding_rows() == []
    model = study.fit(sv.Stack(["lda"], meta="knn", passthrough=True))
    assert model.learners_holding_rows() == ["meta learner"]
    assert study.without_rows(model).stack == sv.Stack(["lda"])
    with pytest.raises(sv.SettingError, match="Every learner"):
        study.without_rows(study.fit(sv.Stack(["knn"])))


def test_a_regression_model_is_a_scikit_learn_regressor(frame):
    X, y = frame[["b", "c"]], frame.a
    model = sv.Study(sv.load(X.assign(a=y), "a"), folds=2, n_jobs=1).fit(sv.Stack([LinearRegression()], "mean"))
    assert is_regressor(clone(model))
    assert not hasattr(model, "predict_proba")
    np.testing.assert_allclose(cross_val_score(model, X, y, cv=2), cross_val_score(LinearRegression(), X, y, cv=2))


def test_the_command_line_warns_of_rows_and_can_leave_them_out(tmp_path, capsys):
    command = ["run", "iris", "--learners", "lda,knn", "--folds", "2", "--save", str(tmp_path / "model")]
    assert main(command) == 0
    assert "holds training rows, in Nearest neighbours" in capsys.readouterr().err
    assert main([*command, "--without-rows"]) == 0
    assert "holds training rows" not in capsys.readouterr().err
    assert sv.load_model(tmp_path / "model").stack.names == ["lda"]
