"""What holds for every chart, under both tasks."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import stackviz as sv
from tests.plot.gallery import gallery

LINK = '<a href="/x">b</a>'
REFUSED = {
    "classification": {"predicted_actual", "residuals", "coverage"},
    "regression": {
        "class_balance",
        "confusion",
        "confusion_difference",
        "confusions",
        "curve",
        "segment_finds",
        "threshold",
    },
}


@pytest.fixture(scope="module", params=REFUSED)
def task(request):
    return request.param


@pytest.fixture(scope="module")
def drawn(task):
    """Each chart, or the error with which it refuses."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 3)), columns=[f"{LINK}{number}" for number in range(3)])
    signal = frame.iloc[:, 0] + frame.iloc[:, 1] ** 2 + rng.normal(size=200) / 2
    frame["kind"] = rng.choice([LINK, "plain"], 200)
    frame[LINK] = signal if task == "regression" else np.where(signal > 1, LINK, "2020-01")
    study = sv.Study(sv.load(frame, LINK), folds=3, n_jobs=1)
    stack = sv.Stack(["linear" if task == "regression" else "naive_bayes", (LINK, "tree"), "knn"])
    charts = {}
    for name, draw in gallery(study, stack, LINK).items():
        try:
            charts[name] = draw()
        except sv.SettingError as error:
            charts[name] = error
    return charts


@pytest.fixture(scope="module")
def figures(drawn):
    return {name: chart for name, chart in drawn.items() if isinstance(chart, go.Figure)}


def test_a_chart_is_refused_only_where_its_subject_is_the_other_task_s(drawn, task):
    assert {name.split()[0] for name in drawn} == set(sv.plot.__all__)
    refused = {name.split()[0]: str(error) for name, error in drawn.items() if isinstance(error, Exception)}
    assert set(refused) == REFUSED[task]
    for message in refused.values():
        assert re.search("classification|regression|two classes", message)


def test_every_chart_says_what_it_shows_and_holds_no_live_markup(figures):
    for name, figure in figures.items():
        assert all([figure.layout.title.text, figure.layout.title.subtitle.text, figure.reading]), name
        sent = json.loads(figure.to_json())
        del sent["layout"]["meta"]  # Plotly does not draw it, and pages escape it
        assert "<a " not in json.dumps(sent), name


def test_every_chart_is_valid_plotly(figures):
    for figure in figures.values():
        assert len(go.Figure(figure.to_dict()).data) == len(figure.data)


def test_charts_and_their_tables_name_learners_by_title(figures):
    for name, figure in figures.items():
        words = json.dumps(json.loads(figure.to_json())) + figure.table.to_csv()
        assert not re.search(r"[\"> ,](knn|naive_bayes|mlr)[\"< ,:]", words), name


def test_every_chart_has_a_table_that_is_not_sent(figures):
    for name, figure in figures.items():
        assert len(figure.table), name
        assert set(figure.to_dict()) == {"data", "layout"}
        assert set(figure.layout.meta) == {"reading"}
    copy = pickle.loads(pickle.dumps(figures["fold_scores"]))
    pd.testing.assert_frame_equal(copy.table, figures["fold_scores"].table)


def test_every_chart_has_an_example():
    for name in sv.plot.__all__:
        assert f"sv.plot.{name}(" in getattr(sv.plot, name).__doc__
