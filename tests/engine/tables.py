"""Small made-up tables, and learners that misbehave on purpose."""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

import stackviz as sv

QUICK = sv.Stack(["lda", "naive_bayes", "tree"])


def numbers(values, y, **more):
    """A frame of columns x0, x1 and so on, with the target `y`."""
    return pd.DataFrame(values).add_prefix("x").assign(y=y, **more)


def blobs(rows=120, classes=2, seed=0, columns=4, apart=1.0):
    """Overlapping Gaussian classes of equal size, in random order. With `apart=0` there is nothing to learn."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % classes)
    return numbers(rng.normal(size=(rows, columns)) + apart * np.eye(classes, columns)[y], y)


def mixed(rows=150, classes=3, seed=0):
    """Every kind of column, each with gaps. The class shows in `size` and in `colour`."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % classes)
    words = np.array(["late", "parcel", "kind", "driver", "broken", "box", "quick", "refund"])
    frame = pd.DataFrame(
        {
            "size": 1e4 * (3 * y + rng.normal(size=rows)),
            "colour": np.array(["red", "green", "blue"])[
                np.where(rng.random(rows) < 0.8, y, rng.integers(3, size=rows))
            ],
            "town": [f"town {number}" for number in rng.integers(50, size=rows)],
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
            "remark": [" ".join(rng.choice(words, 6)) for _ in range(rows)],
        }
    )
    frame = frame.mask(rng.random(frame.shape) < 0.08).assign(y=np.array(["ant", "bee", "cat"])[y])
    return sv.load(frame, "y", roles={"town": "category", "remark": "text", "day": "date"})


def study_of(frame, group=None, time=None, **design):
    """A study whose fits run in this process."""
    return sv.Study(sv.load(frame, "y", group=group, time=time), **{"n_jobs": 1} | design)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return found


class Troubled(ClassifierMixin, BaseEstimator):
    """Predicts the class shares. Each fit leaves a file named after its process in `folder`.

    The first `deaths` fits kill their process, and the others wait until a file `release` exists, if `hang`.
    """

    def __init__(self, folder, deaths=0, hang=False, pause=0.0):
        self.folder, self.deaths, self.hang, self.pause = folder, deaths, hang, pause

    def fit(self, X, y):
        folder = Path(self.folder)
        earlier = len(self.started())
        (folder / f"{os.getpid()}-{time.monotonic_ns()}.fit").touch()
        if earlier < self.deaths:
            os._exit(1)
        if self.hang:
            wait_for((folder / "release").exists)
        time.sleep(self.pause)
        self.classes_, self.shares_ = np.unique(y), np.bincount(y) / len(y)
        return self

    def predict_proba(self, X):
        return np.tile(self.shares_, (len(X), 1))

    def started(self):
        """The process id of every fit begun so far."""
        return [int(path.name.split("-")[0]) for path in Path(self.folder).glob("*.fit")]
