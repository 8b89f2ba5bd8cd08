import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from stackviz.cli import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, in a folder that holds the sample files."""
    shutil.copytree(Path(__file__).parents[2] / "sample_data", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        words = [*line.split(), *more]
        status = main([*words, "--jobs", "1"] if words[:1] == ["run"] else words)
        return Ran(status, *capsys.readouterr())

    return run
