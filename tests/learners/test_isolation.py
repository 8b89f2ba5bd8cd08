"""A learner's troubles stay its own: a library that will not load, and warnings."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import numpy as np
import pytest

import stackviz as sv
from stackviz.learners.catalogue import catalogue_for, installed
from stackviz.learners.quiet import quietly
from stackviz.learners.resolved import resolve_learner
from stackviz.task import Classification
from tests.learners.test_models import arrays


def test_a_booster_that_will_not_import_is_left_out_and_explained(tmp_path, monkeypatch):
    (tmp_path / "needs_openmp.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    catalogue = catalogue_for("classification")
    monkeypatch.setitem(catalogue, "lightgbm", replace(catalogue["lightgbm"], package="needs_openmp"))
    assert "lightgbm" not in installed("classification")
    with pytest.raises(sv.SettingError, match=r"LightGBM is installed but cannot be loaded.*libomp"):
        resolve_learner(sv.Learner("lightgbm"), 0, Classification((0, 1)))


def test_fits_that_overlap_in_threads_silence_no_warning_but_their_own():
    def fit(entered, may_leave):
        with quietly():
            warnings.warn("from a learner", stacklevel=1)
            entered.set()
            may_leave.wait(10)

    with warnings.catch_warnings(record=True) as seen, ThreadPoolExecutor(2) as pool:
        warnings.simplefilter("always")
        leavings = []
        for _ in range(2):
            entered, may_leave = Event(), Event()
            leavings.append((may_leave, pool.submit(fit, entered, may_leave)))
            entered.wait(10)
        warnings.warn("meanwhile", stacklevel=1)
        for may_leave, running in leavings:  # the first in is the first out
            may_leave.set()
            running.result()
        warnings.warn("afterwards", stacklevel=1)
    assert [str(warning.message) for warning in seen] == ["meanwhile", "afterwards"]


@pytest.mark.parametrize("key", installed("classification"))
def test_fitting_changes_none_of_an_estimators_settings(key):
    entry = catalogue_for("classification")[key]
    estimator = entry.make({name: 3 for name in ("n_estimators", "max_iter") if name in entry.defaults})
    before = repr(estimator.get_params())
    with quietly():
        entry.fit(estimator, *arrays(60))
    assert repr(estimator.get_params()) == before


def test_the_network_stops_early_on_log_loss():
    """This rests on a private method of scikit-learn's. Accuracy, which it would watch otherwise, is positive."""
    with quietly():
        network = resolve_learner(sv.Learner("mlp", units=4), 0, Classification((0, 1))).fit(*arrays(2000), None)
    assert np.max(network.validation_scores_) < 0
