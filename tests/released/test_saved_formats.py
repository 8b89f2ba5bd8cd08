"""The saved models of each format, in tests/export/saved, still give the predictions stored beside them."""

import json
import re
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest

import stackviz as sv
from stackviz.model.parts import Part

SAVED = Path(__file__).parents[1] / "export" / "saved"
SAMPLES = Path(__file__).parents[2] / "sample_data"
FORMAT_2 = SAVED / "format_2"
PREDICTIONS = json.loads((FORMAT_2 / "predictions.json").read_text())


def test_the_first_format_still_loads():
    found = sv.load_model(SAVED / "format_1.skops").score_rows(SAMPLES / "generated_churn_new.csv").table
    then = pd.read_csv(SAVED / "format_1.csv")
    assert found.probability_yes.tolist() == pytest.approx(then.probability_yes.tolist(), abs=1e-6)
    assert found.prediction.tolist() == then.prediction.tolist()


@pytest.mark.parametrize("name", PREDICTIONS)
def test_the_second_format_still_loads(name):
    if name.startswith("boosters"):
        for package in ("lightgbm", "xgboost", "catboost"):
            pytest.importorskip(package)
    model = sv.load_model(FORMAT_2 / f"{name}.stackviz")
    table, _, scores = model.score_rows(FORMAT_2 / "new_orders.csv", learners=True)
    for column, expected in PREDICTIONS[name].items():
        assert table[column].tolist() == pytest.approx(expected, abs=1e-5), column
    assert scores is not None
    assert model.score_rows(FORMAT_2 / "orders.csv").scores is None  # it still knows its training rows


def kinds_below(part):
    if "kind" in part.model_fields:
        yield part.model_fields["kind"].default
    for subclass in part.__subclasses__():
        yield from kinds_below(subclass)


def test_every_kind_is_in_a_saved_model():
    kinds = set(kinds_below(Part))
    saved = set()
    for path in FORMAT_2.glob("*.stackviz"):
        with ZipFile(path) as archive:
            saved |= set(re.findall(r'"kind": "(\w+)"', archive.read("stackviz.json").decode()))
    assert len(kinds) > 15
    assert kinds - saved == set()
