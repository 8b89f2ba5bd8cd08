"""Sweeps, lessons, probes, the default stack and the classic write-ups."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import stackviz as sv
from stackviz.engine import estimate
from stackviz.learners.catalogue import CATALOGUE
from stackviz.study.default import default_stack
from tests.engine.tables import QUICK, Troubled, blobs, numbers, study_of


@pytest.fixture(scope="module")
def study():
    return study_of(blobs(160, apart=1.5), folds=2, blend=True)


def cv_accuracy(result):
    return np.trace(result.confusion()) / result.confusion().to_numpy().sum()


def test_the_iris_stack_is_accurate_with_each_learner_on_top():
    learners = [sv.Learner("svm"), sv.Learner("logistic"), sv.Learner("knn"), sv.Learner("forest", n_estimators=10)]
    data, scores = sv.load("iris"), []
    for seed in range(20):
        study = sv.Study(data, folds=3, test_size=0.3, seed=seed, n_jobs=1)
        stacks = [sv.Stack([one for one in learners if one != top], top, "labels", "average") for top in learners]
        scores.append([np.trace(study.run(stack).confusion(rows="test")) / 45 for stack in stacks])
    assert np.mean(scores, axis=0).min() >= 0.93


@pytest.mark.parametrize("kind", ["tree", DecisionTreeClassifier()], ids=["catalogue", "unpruned"])
def test_three_trees_under_a_logistic_meta_learner_beat_the_best_of_them(kind):
    study = sv.Study(sv.load("synthetic", knobs={"rows": 10_000, "columns": 20}), n_jobs=1)
    trees = [sv.Learner(kind, max_features="sqrt", random_state=seed) for seed in range(3)]
    scores = study.run(sv.Stack(trees, "logistic")).score_table(["accuracy"]).cv_accuracy
    assert scores["stack"] >= scores.drop("stack").max() + 0.02


def test_each_cell_of_a_sweep_is_the_run_that_it_names(study):
    swept = study.sweep(QUICK, meta=["pool", "vote"], folds=[2, 3], tree__max_depth=[1, 3])
    assert len(swept.table) == 8
    for cell in swept.table.itertuples():
        stack = sv.Stack(["lda", "naive_bayes", sv.Learner("tree", max_depth=cell.tree__max_depth)], cell.meta)
        assert swept.results[cell.Index].stack == stack
        assert cell.score == pytest.approx(cv_accuracy(study.but(folds=cell.folds).run(stack)))


@pytest.mark.parametrize("axes", [{}, {"folds": [2, 99]}, {"oak__depth": [1]}, {"tree__max_depth": [1, 0]}])
def test_a_wrong_sweep_is_refused_before_any_fit(axes):
    study = study_of(blobs())
    with pytest.raises(sv.SettingError):
        study.sweep(QUICK, **axes)
    assert study.fit_count == 0


@pytest.mark.parametrize("design", [{}, {"test_size": 0, "metric": "log_loss"}])
def test_importance_is_large_for_just_the_columns_that_carry_the_class(design):
    loss = study_of(blobs(800, apart=2), folds=2, **design).importance(QUICK).loss
    assert loss[["x0", "x1"]].min() > 0.1
    assert loss[["x2", "x3"]].abs().max() < 0.03


def test_decision_regions_follow_the_true_boundary():
    X = np.random.default_rng(0).uniform([0, 0, 0], [1, 2, 1], size=(400, 3))
    regions = study_of(numbers(X, (X[:, 1] > 2 * X[:, 0] ** 2).astype(int)), folds=2).regions(
        "x0", "x1", sv.Stack(["knn", "svm"])
    )
    truth = np.greater.outer(regions.y.to_numpy(), 2 * regions.x.to_numpy() ** 2)
    assert list(regions.decided) == ["knn", "svm", "stack"]
    assert all((grid == truth).mean() > 0.93 for grid in regions.decided.values())


def test_a_trial_fit_corrects_the_estimate_and_stored_fits_cost_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(estimate, "SECONDS_WORTH_A_TRIAL", 0)
    study, slow = study_of(blobs(), folds=3), Troubled(tmp_path, pause=0.5)
    assert study.estimate(sv.Stack([slow]), measured=False) < 7 * 0.5 / 2 < study.estimate(sv.Stack([slow]))
    study.estimate(sv.Stack([slow]))
    assert (len(slow.started()), study.fit_count) == (1, 0)
    before = study.estimate(QUICK, measured=False)
    study.run(QUICK)
    assert study.estimate(QUICK) < before / 20


def test_the_default_stack_says_what_it_chose_and_ignores_what_the_labels_say():
    frame = blobs(40)
    result = study_of(frame, folds=2, blend=True).run()
    assert f"The default stack is Weighted pool over {len(result.learners)} learners" in " ".join(result.notes)
    assert study_of(frame.assign(y=frame.y[::-1].to_numpy())).default_stack == result.stack


@pytest.mark.parametrize(("rows", "columns", "classes"), [(30_000, 5, 2), (8000, 600, 2), (30_000, 5, 100)])
def test_a_large_table_gets_no_learner_whose_time_grows_with_its_square(rows, columns, classes):
    stack, why = default_stack(sv.load(blobs(rows, classes, columns=columns), "y"))
    assert {learner.key for learner in stack.learners} <= CATALOGUE.keys() - {"svm", "knn"}
    assert f"{rows:,} rows" in why or f"{columns} columns" in why


def test_folds_given_as_a_series_go_by_the_index(study):
    shuffled = study.fold_ids.sample(frac=1, random_state=0)
    pd.testing.assert_series_equal(sv.Study(study.data, folds=shuffled).fold_ids, study.fold_ids)


def test_a_sweep_over_seeds_ends_in_the_mean_of_each_setting():
    study, stack = sv.Study(sv.load("moons"), folds=3, n_jobs=1), sv.Stack(["logistic", "knn"])
    scores = {
        k: [
            study.but(seed=seed).run(stack.but(learners=["logistic", sv.Learner("knn", n_neighbors=k)]))
            for seed in (0, 1)
        ]
        for k in (1, 25)
    }
    low, high = (np.mean([result.scores.cv_accuracy["stack"] for result in scores[k]]) for k in (1, 25))
    told = str(study.sweep(stack, seed=[0, 1], knn__n_neighbors=[1, 25]))
    assert f"neighbours: 25” averages {high:.1%} accuracy" in told
    assert f"neighbours: 1”, the next best, {low:.1%}. It is ahead under 2 of them" in told
    assert "with “Neighbours of Nearest neighbours: 25”" in str(study.sweep(stack, knn__n_neighbors=[1, 25]))
    assert "runs from" in str(study.sweep(stack, seed=[0, 1]))
