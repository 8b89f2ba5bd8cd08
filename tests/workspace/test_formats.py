"""Workspaces written by this and earlier versions. `make_fixture.py` adds one for a new format."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import stackviz as sv
from stackviz.session import Resources, Session
from stackviz.study.base import BaseStudy
from stackviz.workspace import FORMAT, Workspace, store

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0" / "workspace"


def copy_of(folder, tmp_path):
    """A copy in which nothing that is deleted has run out of time."""
    folder = shutil.copytree(folder, tmp_path / "workspace")
    with closing(sqlite3.connect(folder / "workspace.sqlite")) as index, index:
        index.execute("UPDATE experiments SET deleted = strftime('%s') WHERE deleted IS NOT NULL")
    return folder


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_workspace_of_every_format_opens(number, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name(f"format_{number}"), tmp_path / "workspace")
    workspace = Workspace(folder)
    for saved, expected in zip(
        workspace.experiments(), json.loads((folder / "expected.json").read_text()), strict=True
    ):
        result = workspace.open(saved.id)
        assert {name: getattr(saved, name) for name in expected["listed"]} == expected["listed"]
        assert saved.spec.stack == result.stack == sv.Stack.from_dict(expected["stack"])
        assert list(result.data.frame.shape) == expected["shape"]
        assert result.scores.loc["stack", f"cv_{saved.metric}"] == pytest.approx(saved.score)
        for name, sums in expected["probabilities"].items():
            assert result.probabilities(name).sum().to_dict() == pytest.approx(sums)
    assert workspace.upload(workspace.sources()[0].id).content.startswith(b"price,shop,day")


def test_format_2_keeps_what_was_done_in_the_dashboard(tmp_path, monkeypatch):
    folder = copy_of(Path(__file__).with_name("format_2"), tmp_path)
    monkeypatch.delattr(BaseStudy, "run")  # nothing may be trained
    session = Session.resumed(Resources(Workspace(folder)))
    assert (session.data.schema.column("day").role, session.data.schema.group) == ("ignored", "customer")
    assert (session.rule.draft.miss, session.rule.used.miss) == (7, 3)
    assert (session.shown.spec.data, session.is_current) == ("orders.csv", False)
    assert (len(session.new_rows.frame), session.setup.new_rows.options.decimal) == (1, ",")
    assert [one.number for one in (*session.experiments(deleted=True), *session.experiments())] == [3, 2, 1]
    job = session.answer(session.explorations("sweep")[0])
    assert job.wait(60)
    assert job.answer.table.score.tolist() == pytest.approx(
        json.loads((folder / "dashboard.json").read_text())["sweep"]
    )


def test_migrated_experiments_keep_their_numbers_and_splits_and_match_their_controls(tmp_path):
    workspace = Workspace(copy_of(RELEASED, tmp_path))
    assert [(one.number, one.name) for one in workspace.experiments()] == [(n + 1, f"Try {n}") for n in (4, 3, 2, 1, 0)]
    assert [one.number for one in workspace.experiments(deleted=True)] == [6]
    session = Session.resumed(Resources(workspace))
    for saved in workspace.experiments():
        session.open(saved.id)
        then = session.shown.result.data
        assert session.is_current
        assert None not in (saved.spec.options.group, saved.spec.options.time, then.options.group, then.options.time)
        assert (session.data.schema.group, session.data.schema.time) == (then.schema.group, then.schema.time)
        assert session.spec.threshold == saved.spec.threshold
        session.choose_metric("brier")
    assert [one.metric for one in workspace.experiments()] == ["brier"] * 5


def test_a_migration_that_fails_leaves_the_old_format_whole(tmp_path, monkeypatch):
    folder = copy_of(RELEASED, tmp_path)
    before = (folder / "workspace.sqlite").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(store, "FORMAT", FORMAT + 1)  # its last step is missing
        with pytest.raises(sv.StackvizError):
            Workspace(folder)
    assert (folder / "workspace.sqlite").read_bytes() == before
    assert len(Workspace(folder).experiments()) == 5


def test_what_is_saved_is_sqlite_parquet_and_the_upload_itself(bench):
    bench.save()
    assert (bench.workspace.folder / "workspace.sqlite").read_bytes().startswith(b"SQLite format 3")
    *tables, upload = bench.files()
    assert upload.read_bytes() == bench.upload.content
    assert [len(pd.read_parquet(path)) > 0 for path in tables] == [True] * 5
