"""The nested score of a regression: the same as scikit-learn's, and free of leaks under every kind of split."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor, StackingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit
from sklearn.neighbors import KNeighborsRegressor

import stackviz as sv
from tests.engine.tables import numbers

QUICK = sv.Stack(["linear", "knn", "tree"])
ESTIMATORS = [("ridge", Ridge()), ("knn", KNeighborsRegressor()), ("forest", RandomForestRegressor(5, random_state=0))]


def friedman(n_rows=160):
    return numbers(*make_friedman1(n_rows, 5, noise=1, random_state=0))


def study_of(frame, group=False, time=False, **design):
    return sv.Study(sv.load(frame, "y", task="regression", group=group, time=time), n_jobs=1, **design)


def held_out_r2(study, stack=QUICK):
    predictions = study.run(stack).predictions("stack")
    scored = predictions.notna()
    return r2_score(study.data.y[scored], predictions[scored])


@pytest.mark.parametrize("passthrough", [False, True])
def test_every_fold_and_the_test_rows_match_scikit_learn(passthrough):
    frame = friedman()
    study = study_of(frame, folds=4)
    predictions = study.run(sv.Stack(ESTIMATORS, LinearRegression(), passthrough=passthrough)).predictions("stack")
    X = frame.drop(columns="y").to_numpy()
    ids = study.fold_ids.to_numpy()
    for fold in range(-1, 4):
        known = (ids >= 0) & (ids != fold)
        peer = StackingRegressor(
            ESTIMATORS, LinearRegression(), cv=PredefinedSplit(ids[known]), passthrough=passthrough
        )
        expected = peer.fit(X[known], frame.y[known]).predict(X[ids == fold])
        np.testing.assert_allclose(predictions[ids == fold], expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("fold", [1, -1])
@pytest.mark.parametrize(
    ("design", "stack"),
    [
        ({}, QUICK),
        ({"folds": 2}, sv.Stack(["svm", "knn"], "mlr", final="average")),
        ({"blend": True}, QUICK.but(meta="linear", passthrough=True)),
        ({"group": "g"}, QUICK),
        ({"time": "t"}, QUICK),
        ({"group": "g", "time": "t"}, QUICK),
    ],
    ids=["plain", "two folds", "blend", "groups", "time", "both"],
)
def test_a_rows_prediction_never_depends_on_the_targets_of_its_own_fold(design, stack, fold):
    rng = np.random.default_rng(0)
    towns = [f"town {number}" for number in rng.integers(50, size=240)]  # so many are encoded from the targets
    frame = friedman(240).assign(town=towns, g=rng.integers(60, size=240), t=rng.normal(size=240))
    design = {"folds": 3} | design
    honest = study_of(frame, **design)
    held = honest.fold_ids == fold
    changed = study_of(frame.assign(y=frame.y.where(~held, -100 * frame.y)), **design | {"folds": honest.fold_ids})
    before = honest.run(stack)
    after = changed.run(stack)
    for name in before.names:
        pd.testing.assert_series_equal(before.predictions(name)[held], after.predictions(name)[held])
    if fold >= 0:  # the change is real: other folds train on these rows
        assert not before.predictions("stack").equals(after.predictions("stack"))


def test_noise_explains_nothing():
    rngs = map(np.random.default_rng, range(12))
    tables = [numbers(rng.normal(size=(120, 4)), rng.normal(size=120)) for rng in rngs]
    assert np.mean([held_out_r2(study_of(frame, folds=3)) for frame in tables]) <= 0


def test_a_target_in_millions_gives_predictions_in_millions():
    frame = friedman(120)
    plain = study_of(frame, folds=3).run().predictions("stack")
    scaled = study_of(frame.assign(y=frame.y * 1e6), folds=3).run().predictions("stack")
    np.testing.assert_allclose(scaled, plain * 1e6, rtol=1e-6)


def test_folds_share_out_the_targets_quantiles():
    frame = friedman(400).assign(y=lambda frame: np.exp(frame.y))
    counts = pd.crosstab(pd.qcut(frame.y, 10), study_of(frame, test_size=0).fold_ids)
    assert np.ptp(counts, axis=1).max() <= 1


def test_copies_groups_and_time_each_stop_their_leak():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(60), 8)
    copied = numbers(rng.normal(size=(60, 4))[who], rng.normal(size=60)[who])
    assert held_out_r2(study_of(copied, copies="apart")) > 0.5
    assert held_out_r2(study_of(copied)) < 0.1
    alike = copied.assign(x0=copied.x0 + rng.normal(scale=0.01, size=len(who)), who=who)
    assert held_out_r2(study_of(alike)) > 0.5
    assert held_out_r2(study_of(alike, group="who")) < 0.1
    assert held_out_r2(study_of(alike, group="who", blend=True)) < 0.1
    assert held_out_r2(study_of(alike, time="who")) < 0.1
