"""Workspaces written by this and earlier versions. `make_fixture.py` adds one for a new format."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import stackviz as sv
from stackviz.workspace import FORMAT, Workspace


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


def test_what_is_saved_is_sqlite_parquet_and_the_upload_itself(bench):
    bench.save()
    assert (bench.workspace.folder / "workspace.sqlite").read_bytes().startswith(b"SQLite format 3")
    *tables, upload = bench.files()
    assert upload.read_bytes() == bench.upload.content
    assert [len(pd.read_parquet(path)) > 0 for path in tables] == [True] * 5
