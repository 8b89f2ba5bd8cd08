"""What users stored with stackviz 0.1.0 opens whole. `make_0_1_0.py` wrote these files with that release."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

import stackviz as sv
from stackviz.study import Spec
from stackviz.workspace import Workspace

FOLDER = Path(__file__).with_name("0.1.0")
PREDICTIONS = json.loads((FOLDER / "predictions.json").read_text())
EXPERIMENTS = json.loads((FOLDER / "experiments.json").read_text())


@pytest.mark.parametrize("name", PREDICTIONS)
def test_a_model_predicts_as_it_did(name):
    if name.startswith("boosters"):
        for package in ("lightgbm", "xgboost", "catboost"):
            pytest.importorskip(package)
    table = sv.load_model(FOLDER / f"{name}.skops").score_rows(FOLDER / "new_orders.csv", learners=True).table
    for column, expected in PREDICTIONS[name].items():
        assert table[column].tolist() == pytest.approx(expected, abs=1e-5), column


@pytest.fixture
def workspace(tmp_path):
    """A copy whose last experiment was deleted just now, so that it can still be restored."""
    folder = shutil.copytree(FOLDER / "workspace", tmp_path / "workspace")
    with closing(sqlite3.connect(folder / "workspace.sqlite")) as index, index:
        index.execute("UPDATE experiments SET deleted = ? WHERE deleted IS NOT NULL", [time.time()])
    return Workspace(folder)


def test_the_workspace_lists_what_it_held(workspace):
    assert [saved.name for saved in workspace.experiments()] == [f"Try {number}" for number in (4, 3, 2, 1, 0)]
    assert {source.name for source in workspace.sources()} == {"orders.csv", "never_run.csv"}


@pytest.mark.parametrize("expected", EXPERIMENTS, ids=lambda expected: expected["listed"]["name"])
def test_an_experiment_opens_with_its_own_numbers(workspace, expected):
    workspace.restore(EXPERIMENTS[-1]["listed"]["id"])
    saved = workspace.experiment(expected["listed"]["id"])
    result = workspace.open(saved.id)
    assert {name: getattr(saved, name) for name in expected["listed"]} == expected["listed"]
    assert saved.spec.stack == Spec(**expected["spec"]).stack
    assert saved.spec.threshold == Spec(**expected["spec"]).threshold
    assert list(result.data.frame.shape) == expected["shape"]
    assert result.data.fingerprint == expected["fingerprint"]
    assert result.plan.fold_ids.tolist() == expected["fold_ids"]
    assert result.scores.cv_log_loss[list(expected["log_loss"])].to_dict() == pytest.approx(expected["log_loss"])
    assert str(result.verdict)
