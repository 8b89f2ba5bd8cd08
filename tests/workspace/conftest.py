"""A small upload with every kind of column, and a way to run and save stacks on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import stackviz as sv
from stackviz.data import Upload
from stackviz.study import Spec
from stackviz.workspace import Workspace


def patients(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    size = rng.normal(size=rows).round(3)
    table = {
        "size": np.where(rng.random(rows) < 0.1, np.nan, size),
        "ward": rng.choice(["north", "south", "süd"], rows),
        "seen": pd.date_range("2024-01-13", periods=rows, freq="3D"),
        "family": rng.integers(0, rows // 3, rows),
        "outcome": np.where(size + rng.normal(size=rows) > 0, "ill", "well"),
    }
    return Upload("patients.csv", pd.DataFrame(table).to_csv(index=False).encode())


@dataclass
class Bench:
    workspace: Workspace
    upload: Upload

    def study(self, options=None, **design):
        data = sv.load(self.upload, "outcome", **options or {})
        return sv.Study(data, **{"folds": 3} | design, n_jobs=1, cache=self.workspace.cache)

    def run(self, learners=("lda", "tree"), study=None, **stack):
        """The arguments of `Workspace.save`."""
        study, stack = study or self.study(), sv.Stack(learners, **stack)
        spec = Spec(data=self.upload.name, options=study.data.options, design=study.design, stack=stack)
        return study.run(stack), spec, self.workspace.add_upload(self.upload)

    def save(self, *learners, **stack):
        return self.workspace.save(*self.run(*learners, **stack))

    def restarted(self):
        return Bench(Workspace(self.workspace.folder), self.upload)

    def files(self, kind=""):
        return sorted((self.workspace.folder / "stackviz-files").glob(f"{kind}*"))


@pytest.fixture
def bench(tmp_path):
    return Bench(Workspace(tmp_path / "workspace"), patients())


@pytest.fixture
def other_bench(bench):
    """Other data in the same workspace."""
    return Bench(bench.workspace, patients(seed=1))
