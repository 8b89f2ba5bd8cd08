"""Settings for every test."""

import os

# Tests run side by side, and idle BLAS or OpenMP threads would spin against each other.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
