"""Experiments with a registered learner."""

import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import stackviz as sv
from stackviz.learners.registry import unregister


@pytest.mark.parametrize("meta", ["pool", "mine"])
def test_an_experiment_opens_whole_when_its_learner_is_no_longer_registered(bench, meta):
    sv.register("mine", LinearDiscriminantAnalysis())
    try:
        result, spec, source = bench.run([sv.Learner("mine", tol=0.01), "lda"], meta=meta)
        saved = bench.workspace.save(result, spec, source)
        verdict = str(result.verdict)
    finally:
        unregister("mine")
    opened = bench.restarted().workspace.open(saved.id)
    assert opened.stack == result.stack
    assert str(opened.verdict) == verdict
    pd.testing.assert_frame_equal(opened.scores, result.scores)
