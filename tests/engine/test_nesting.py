"""The nested score: the same as scikit-learn's, free of leaks, and no dearer than it must be."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import stackviz as sv
from tests.engine.tables import QUICK, blobs, mixed, study_of

ESTIMATORS = [
    ("bayes", GaussianNB()),
    ("knn", KNeighborsClassifier()),
    ("forest", RandomForestClassifier(5, random_state=0)),
]


@pytest.mark.parametrize(("classes", "passthrough"), [(2, False), (3, False), (3, True)])
def test_every_fold_and_the_test_rows_match_scikit_learn(classes, passthrough):
    study = study_of(blobs(150, classes), folds=4)
    result = study.run(sv.Stack(ESTIMATORS, LogisticRegression(tol=1e-8), passthrough=passthrough))
    X, y, ids = study.data.features.to_numpy(), study.data.y, study.fold_ids.to_numpy()
    for fold in range(-1, 4):
        known = (ids >= 0) & (ids != fold)
        peer = StackingClassifier(
            ESTIMATORS, LogisticRegression(tol=1e-8), cv=PredefinedSplit(ids[known]), passthrough=passthrough
        )
        expected = peer.fit(X[known], y[known]).predict_proba(X[ids == fold])
        np.testing.assert_allclose(result.probabilities("stack")[ids == fold], expected, atol=1e-3)
    for name, estimator in ESTIMATORS:
        expected = cross_val_score(estimator, X[ids >= 0], y[ids >= 0], cv=PredefinedSplit(ids[ids >= 0]))
        np.testing.assert_allclose(result.fold_scores("accuracy")[name], expected)


def test_held_out_rows_come_back_on_the_datas_index_with_their_labels():
    frame = blobs(90, 3)
    frame = frame.assign(y=frame.y.map({0: 30, 1: 4, 2: 100})).set_axis(np.arange(90)[::-1] * 7)
    study = study_of(frame, test_size=0)
    predictions = study.run(sv.Stack([("bayes", GaussianNB())])).probabilities("bayes")
    split = PredefinedSplit(study.fold_ids)
    expected = cross_val_predict(GaussianNB(), frame.drop(columns="y"), frame.y, cv=split, method="predict_proba")
    pd.testing.assert_frame_equal(
        predictions, pd.DataFrame(expected, frame.index, [4, 30, 100]), check_index_type=False
    )


@pytest.mark.parametrize("features", ["labels", "probabilities"])
def test_fold_models_are_averaged_as_one_hot_columns_or_probabilities(features):
    study, tree = study_of(blobs(150, 3)), DecisionTreeClassifier(min_samples_leaf=4, random_state=0)
    result = study.run(sv.Stack([tree], "mean", features=features, final="average"))
    X, y, ids = study.data.features.to_numpy(), study.data.y, study.fold_ids.to_numpy()
    known = [(ids >= 0) & (ids != fold) for fold in range(5)]
    predictions = np.array([tree.fit(X[rows], y[rows]).predict_proba(X[ids == -1]) for rows in known])
    expected = np.eye(3)[predictions.argmax(axis=2)] if features == "labels" else predictions
    np.testing.assert_allclose(result.probabilities()[ids == -1], expected.mean(axis=0))


@pytest.mark.parametrize("fold", [1, -1])
@pytest.mark.parametrize(
    ("design", "stack"),
    [
        ({}, QUICK),
        ({"folds": 2}, sv.Stack(["svm", "knn"], "mlr", final="average")),
        ({"balanced": True}, sv.Stack(["logistic", "knn"], "logistic", passthrough=True)),
        ({"blend": True}, QUICK.but(meta="tree", features="labels")),
    ],
    ids=["plain", "two folds", "balanced", "blend"],
)
def test_a_rows_prediction_never_depends_on_the_labels_of_its_own_fold(design, stack, fold):
    data = mixed(180)  # its many towns are encoded from the labels
    frame = data.frame.drop(columns=["remark", "day"])
    design = {"folds": 3, "n_jobs": 1} | design
    honest = sv.Study(sv.load(frame, "y", roles={"town": "category"}), **design)
    held = honest.fold_ids == fold
    changed = sv.load(frame.assign(y=frame.y.where(~held, "ant")), "y", roles={"town": "category"})
    before, after = honest.run(stack), honest.but(changed, folds=tuple(honest.fold_ids)).run(stack)
    for name in before.names:
        pd.testing.assert_frame_equal(before.probabilities(name)[held], after.probabilities(name)[held])
    if fold >= 0:  # the change is real: other folds train on these rows
        assert not before.probabilities()[~held].equals(after.probabilities()[~held])
        assert before.verdict.picks[fold] == after.verdict.picks[fold]


def test_scaling_and_imputing_never_see_held_out_rows():
    frame = blobs(100)
    frame.loc[::4, "x0"] = np.nan
    study, stack = study_of(frame), sv.Stack(["logistic", "knn"])
    held = frame.index[study.fold_ids == 0]
    frame.loc[held[5:], "x0"] = 1e6
    moved = study_of(frame, folds=study.fold_ids)
    before, after = (one.run(stack).probabilities().loc[held[:5]] for one in (study, moved))
    pd.testing.assert_frame_equal(before, after)


@pytest.mark.parametrize(
    ("rows", "folds", "meta", "seeds"), [(100, 5, "logistic", 20), (20, "loo", DecisionTreeClassifier(), 12)]
)
def test_noise_scores_chance(rows, folds, meta, seeds):
    stack = sv.Stack(["naive_bayes", sv.Learner("tree", max_depth=2)], meta)
    studies = (study_of(blobs(rows, seed=seed, apart=0), folds=folds, test_size=0) for seed in range(seeds))
    scores = [study.run(stack).fold_scores("accuracy")["stack"].mean() for study in studies]
    assert np.mean(scores) == pytest.approx(0.5, abs=3 * 0.5 / np.sqrt(rows * seeds))


def test_only_a_new_learner_costs_new_fits():
    study = study_of(blobs())
    study.run(QUICK)
    assert study.fit_count == 3 * (5 + 10 + 1)
    renamed = sv.Stack([sv.Learner("tree", name="oak"), "lda"])
    for stack in (QUICK.but(meta="knn"), QUICK.but(features="labels"), QUICK.but(final="average"), renamed):
        study.run(stack)
    assert study.fit_count == 48
    study.run(sv.Stack([*QUICK.learners, "knn"]))
    assert study.fit_count == 64


def test_whatever_can_change_an_answer_is_fitted_anew():
    frame = blobs(60)
    study, stack = study_of(frame, folds=3), sv.Stack(["tree"])
    study.run(stack)
    same = {"folds": tuple(study.fold_ids)}
    twin = study.but(**same)
    twin.run(stack)
    assert twin.fit_count == 0
    others = [
        (study.but(seed=1, **same), stack),
        (study.but(balanced=True), stack),
        (study.but(sv.load(frame.assign(x0=frame.x0 + 1), "y")), stack),
        (study.but(**same), sv.Stack([sv.Learner("tree", max_depth=2)])),
        (study.but(**same), sv.Stack([sv.Learner("tree", columns=["x1"])])),
    ]
    for other, changed in others:
        other.run(changed)
        assert other.fit_count == 7


def test_one_estimator_object_may_serve_twice_and_is_left_untouched():
    shared, progress = DecisionTreeClassifier(), sv.Progress()
    learners = [("a", shared), ("b", shared), sv.Learner(shared, "narrow", columns=["x3"])]
    result = study_of(blobs()).run(sv.Stack(learners), progress)
    assert result.probabilities("a").equals(result.probabilities("b"))
    assert not result.probabilities("a").equals(result.probabilities("narrow"))
    assert vars(shared) == vars(DecisionTreeClassifier())
    assert progress.fits == dict.fromkeys(["a", "b", "narrow"], (16, 16))
    assert progress.fold_scores["a", 2] == pytest.approx(result.fold_scores("accuracy").a[2])


def test_probability_columns_stay_put_when_a_fit_lacks_a_class():
    frame = blobs(90, 3, apart=12)
    frame = frame.drop(frame.index[frame.y == 0][1:])
    predictions = study_of(frame).run(QUICK).probabilities("lda")
    assert predictions.loc[frame.y == 0, 0].item() == 0
    assert (predictions.idxmax(axis=1) == frame.y)[frame.y > 0].all()
