"""Rows that repeat but for a little noise, and test tables that repeat training rows."""

import numpy as np
import pandas as pd
import pytest

import stackviz as sv


def study_of(X, y, **design):
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    return sv.Study(sv.load(frame, "y", group=False), n_jobs=1, **design)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("n_copied", "n_copies", "jitter"), [(25, 12, 1e-3), (300, 3, 0.01), (10, 8, 0.02)])
def test_jittered_copies_stay_together(n_copied, n_copies, jitter, seed):
    rng = np.random.default_rng(seed)
    original = np.concatenate([np.arange(300), np.repeat(np.arange(n_copied), n_copies)])
    X = rng.normal(size=(300, 5))[original] + jitter * rng.normal(size=(len(original), 5))
    study = study_of(X, rng.normal(size=300)[original])
    assert (study.fold_ids.groupby(original).nunique() == 1).mean() > 0.98
    assert len(set(study.plan.units)) > 280
    assert "near copies" in study.plan.notes[0]
    assert len(set(study.but(copies="apart").plan.units)) == len(X)


def test_copies_with_a_number_of_their_own_stay_together():
    rng = np.random.default_rng(0)
    original = np.concatenate([np.arange(500), np.repeat(np.arange(10), 10)])
    X = np.column_stack([rng.normal(size=(500, 4))[original], 1000 + rng.permutation(600)])
    assert study_of(X, original < 10).fold_ids.groupby(original).nunique().max() == 1


SHAPES = {
    "normal": lambda rng: rng.normal(size=(400, 3)),
    "heavy tails": lambda rng: rng.standard_cauchy(size=(400, 3)),
    "skewed": lambda rng: rng.lognormal(sigma=3, size=(400, 4)),
    "a curve": lambda rng: rng.random((400, 1)) ** np.arange(1, 5),
    "a walk": lambda rng: rng.normal(size=(400, 4)).cumsum(axis=0),
    "tight clusters": lambda rng: rng.normal(size=(4, 5)).repeat(100, axis=0) + rng.normal(0, 0.01, (400, 5)),
    "places": lambda rng: rng.normal(size=(40, 2)).repeat(10, axis=0) + rng.normal(0, 0.001, (400, 2)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_independent_rows_are_no_near_copies(shape):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        assert len(set(study_of(SHAPES[shape](rng), rng.normal(size=400)).plan.units)) == 400


@pytest.mark.parametrize("first", [150, 0])
def test_test_rows_that_were_trained_on_are_not_scored(first):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 3))).add_prefix("x").assign(y=rng.integers(2, size=300))
    stack = sv.Stack(["lda", "tree"])
    overlapping = sv.Study(sv.load(frame[:200], "y", test=frame[first:]), folds=3, n_jobs=1)
    clean = sv.Study(sv.load(frame[:200], "y", test=frame[200:]), folds=3, n_jobs=1)
    assert np.allclose(overlapping.run(stack).scores.test_accuracy, clean.run(stack).scores.test_accuracy)
    assert overlapping.fold_ids.tolist()[200:] == [-2] * (200 - first) + [-1] * 100
    assert len(overlapping.fit(stack).predict(frame)) == 300
    assert f"The test score leaves out {200 - first} rows that the training table has too." in overlapping.plan.notes


def test_the_training_table_as_its_own_test_table_gives_no_test_score():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(100, 3))).add_prefix("x").assign(y=rng.integers(2, size=100))
    result = sv.Study(sv.load(frame, "y", test=frame), folds=3, n_jobs=1).run(sv.Stack(["lda", "tree"]))
    assert result.scores.filter(like="test_").isna().all(axis=None)
    assert np.isfinite(result.verdict.score)
