"""A dashboard with no browser: a session on a workspace that can be restarted."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stackviz as sv
from stackviz.data import Upload
from stackviz.session import Resources, Session
from stackviz.workspace import Workspace

QUICK = sv.Stack(["lda", "naive_bayes"], meta="mean")


def shop(seed=0, rows=90):
    """A table with two targets of two classes, one of three, and a number."""
    rng = np.random.default_rng(seed)
    size = rng.normal(size=rows).round(3)
    table = {
        "size": size,
        "price": (50 + 9 * size + rng.normal(size=rows)).round(2),
        "branch": rng.permutation(rows) % 15,
        "tier": rng.choice(["low", "mid", "top"], rows),
        "member": rng.choice(["in", "out"], rows),
        "churn": np.where(size + rng.normal(size=rows) > 0, "yes", "no"),
    }
    return Upload(f"shop{seed}.csv", pd.DataFrame(table).to_csv(index=False).encode())


def finish(job):
    assert job.wait(120)
    assert not job.error
    return job.answer


@dataclass
class User:
    folder: Path
    session: Session = None

    def restart(self):
        if self.session:
            self.session.resources.close()
        self.session = Session.resumed(Resources(Workspace(self.folder)))
        self.session.set_workers(1)
        self.session.refresh()
        return self.session

    def run(self):
        finish(self.session.start_run())
        self.session.refresh()
        return self.session.shown


@pytest.fixture
def user(tmp_path):
    """Someone who has uploaded `shop()` and chosen a quick stack, and has run nothing."""
    user = User(tmp_path / "workspace")
    session = user.restart()
    session.upload(shop())
    session.use(QUICK)
    session.edit_design(folds=2)
    yield user
    user.session.resources.close()
