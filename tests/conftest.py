"""Settings for every test."""

import os

import pytest

# Tests run side by side, and idle BLAS or OpenMP threads would spin against each other.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


@pytest.fixture(autouse=True)
def _forget_registered_learners():
    yield
    from stackviz.learners.catalogue import BUILT_IN, CATALOGUE
    from stackviz.learners.registry import unregister

    for key in CATALOGUE.keys() - BUILT_IN.keys():
        unregister(key)
