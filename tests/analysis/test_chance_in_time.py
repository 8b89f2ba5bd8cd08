"""In time order the advice rests on the evidence alone."""

import numpy as np

import stackviz as sv
from tests.engine.tables import blobs, study_of


def test_a_stack_that_trails_in_time_order_is_not_advised():
    n_trailing = 0
    for seed in range(12):
        frame = blobs(280, seed=seed, apart=1.5).assign(day=np.arange(280))
        verdict = study_of(frame, time="day", folds=3).run(sv.Stack(["lda", "naive_bayes", "tree"])).verdict
        if verdict.gain.value < -0.01:
            n_trailing += 1
            assert verdict.advice == "single"
    assert n_trailing >= 2
