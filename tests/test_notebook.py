"""The example notebook runs, and what a notebook shows of our objects reads well."""

import json
import re
import webbrowser
from pathlib import Path

import pytest

import stackviz as sv
from stackviz.ui import showing

NOTEBOOK = Path(__file__).parents[1] / "docs" / "example.ipynb"
RAW = re.compile(r"object at 0x|array\(|\w+\(\w+=|np\.float")


def test_the_example_runs(tmp_path, monkeypatch, request):
    request.addfinalizer(showing.stop)
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    monkeypatch.setenv("STACKVIZ_WORKSPACE", str(tmp_path))
    namespace = {}
    for cell in json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            assert cell["outputs"] == []
            *statements, shown = cell["source"]
            exec("".join(statements), namespace)
            value = eval(shown, namespace)
            assert hasattr(value, "to_plotly_json") or not RAW.search(repr(value))
    assert opened == [value]
    assert value.startswith("http://127.0.0.1:")


@pytest.fixture(scope="module")
def study():
    return sv.Study(sv.load("moons"), folds=2, n_jobs=1)


STACK = sv.Stack(["lda", "knn"], meta="vote", features="labels")
SHOWN = {
    "trace": lambda study: study.run(STACK).trace(0),
    "next step": lambda study: study.run(STACK).next_step,
    "finding": lambda study: study.lesson("features", STACK),
    "regions": lambda study: study.regions(*study.data.features.columns[:2], STACK),
    "fitted curves": lambda study: study.fitted_curves(study.data.features.columns[0], STACK),
    "without rows": lambda study: study.without_rows(study.fit(STACK)),
    "scored rows": lambda study: study.fit(STACK).score_rows(study.data.frame),
}


@pytest.mark.parametrize("name", SHOWN)
def test_nothing_shows_raw(study, name):
    value = SHOWN[name](study)
    assert value is not None
    assert not RAW.search(repr(value))
    assert len(repr(value).splitlines()) < 25
