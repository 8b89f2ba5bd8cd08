"""Every example in the docs runs, and every link between them leads somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from stackviz.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"stackviz (run|inspect|predict|blend|learners)\b")


def examples(page):
    """A page's Python blocks, and the shell lines that end by themselves, in order."""
    for language, text in re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M):
        if language == "python":
            yield text
        else:
            yield from (
                shlex.split(line, comments=True)
                for line in text.replace("\\\n", "").splitlines()
                if COMMAND.match(line)
            )


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, namespace)
        else:
            assert main(example[1:]) == 0, example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
