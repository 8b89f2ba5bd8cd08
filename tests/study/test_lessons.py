"""Each lesson's conclusion, on a table where the answer is known."""

import re

import numpy as np
import pytest

import stackviz as sv
from stackviz.study.lessons import LESSONS, lessons_for
from tests.engine.tables import QUICK, blobs, numbers, study_of

USEFUL = [sv.Learner("lda", f"view {number}", [f"x{number}"]) for number in (0, 1)]
USELESS = sv.Learner("lda", "noise", ["x3"])


def cv_accuracy(result):
    return np.trace(result.confusion()) / result.confusion().to_numpy().sum()


@pytest.mark.parametrize("key", LESSONS)
def test_a_lesson_quotes_the_scores_of_its_own_experiments(key):
    found = study_of(blobs(160, apart=1.5), folds=2, blend=True).lesson(key, QUICK)
    scores = {name: cv_accuracy(result) for name, result in found.results.items()}
    assert found.table.score[list(scores)].to_dict() == pytest.approx(scores)
    assert any(f"{score:.1%}" in found.sentence for score in scores.values())
    assert found.sentence[0].isupper()
    assert not re.search(r"\bnan\b", found.sentence)


def test_every_lesson_of_regression_quotes_its_own_errors():
    data = sv.load("friedman", knobs={"rows": 120})
    study = sv.Study(data, folds=2, n_jobs=1, blend=True)
    for key in lessons_for(data.task):
        found = study.lesson(key, sv.Stack(["linear", "tree"]))
        errors = [
            np.sqrt(np.mean((one.scorer().y - one.outputs("stack")[:, 0]) ** 2)) for one in found.results.values()
        ]
        assert any(study.metric.show(error) in found.sentence for error in errors), key
    with pytest.raises(sv.SettingError, match="for regression"):
        study.lesson("features")


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
def test_the_leak_lesson_shows_a_leak_on_iris(metric):
    study = sv.Study(sv.load("iris"), metric=metric, n_jobs=1)
    found = study.lesson("leak", sv.Stack(["logistic", "lda"]))
    in_sample, nested = (found.table.loc[f"shuffled labels, {way}"] for way in ("in-sample", "nested"))
    chance = 1 / 3 if metric == "accuracy" else np.log(3)
    assert in_sample.score > 0.95 if metric == "accuracy" else in_sample.score < 0.2
    assert nested.score == pytest.approx(chance, abs=0.12)
    assert f"in-sample, it scores {study.metric.show(in_sample.score)}, a clear leak" in found.sentence
    assert "no leak that shows here" in found.sentence


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
def test_diverse_trees_gain_more_where_many_columns_carry_the_class(metric):
    found = sv.Study(sv.load("synthetic", knobs={"rows": 1500}), folds=3, metric=metric, n_jobs=1).lesson("diversity")
    scores = found.table.score * found.metric.sign
    similar, diverse = (scores[f"five {kind} trees"] - scores[f"one {kind} tree"] for kind in ("similar", "diverse"))
    assert diverse > similar + 0.02
    assert found.sentence.startswith("Here diversity pays")


def test_diversity_does_not_pay_where_there_is_one_column():
    found = study_of(blobs(200, columns=1), folds=3).lesson("diversity", QUICK)
    assert "gain no more" in found.sentence


def test_the_best_is_named_and_a_large_gap_is_more_than_noise():
    X = np.random.default_rng(0).normal(size=(900, 2))
    study = study_of(numbers(X, (X.sum(axis=1) > 0).astype(int)), folds=3)
    sentence = study.lesson("features", sv.Stack(USEFUL)).sentence
    assert "with probabilities; next is" in sentence
    assert "more than noise" in sentence


def test_the_best_of_a_loss_is_the_lowest():
    study = study_of(blobs(600, apart=2), folds=3, metric="log_loss")
    assert "with probabilities; next is" in study.lesson("features", sv.Stack(USEFUL)).sentence


def test_a_gap_on_noise_is_within_noise():
    assert "within noise" in study_of(blobs(300, apart=0), folds=3).lesson("features", sv.Stack(USEFUL)).sentence


def test_the_size_lesson_counts_the_learners_that_matter():
    study = study_of(blobs(1500, apart=2), folds=3)
    assert study.lesson("size", sv.Stack([*USEFUL, USELESS])).sentence.startswith("With just the first 2 learners")
    assert study.lesson("size", sv.Stack([USELESS, *USEFUL])).sentence.startswith("It takes all 3 learners")


def test_the_seed_lesson_counts_the_stacks_wins():
    study = study_of(blobs(900, apart=2), folds=2)
    assert "under 5 of 5 seeds" in study.lesson("seeds", sv.Stack(USEFUL)).sentence
    outvoted = sv.Stack([USEFUL[0], USELESS, USELESS.but(name="more noise")], "vote")
    assert "under 0 of 5 seeds" in study.lesson("seeds", outvoted).sentence
