"""Times the default stack of whichever stackviz is on the path. Takes pairs of a file and its target."""

import json
import sys
from time import process_time

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss

import stackviz as sv


def measured(path: str, target: str) -> dict[str, float]:
    """The folds are given, so that every release is scored on the same ones: five, and a quarter for the test."""
    data = sv.load(pd.read_csv(path), target)
    order = np.lexsort((np.random.default_rng(0).random(len(data)), data.y))
    folds = np.empty(len(data), dtype=int)
    folds[order] = np.resize(np.tile([0, 1, 2, 3, 4], 3).tolist() + [-1] * 5, len(data))
    started = process_time()
    result = sv.Study(data, folds=folds, n_jobs=1).run()
    str(result.verdict)
    seconds = process_time() - started
    return {"seconds": seconds, "log_loss": log_loss(data.y, result.probabilities("stack"))}


if __name__ == "__main__":
    str(sv.Study(sv.load("iris"), folds=2, n_jobs=1).run().verdict)  # so that no import is timed
    for file, column in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        print(json.dumps(measured(file, column)), flush=True)
