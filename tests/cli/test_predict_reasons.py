"""`stackviz predict --reasons`."""

import io

import pandas as pd
import pytest

import stackviz as sv


def test_the_largest_reasons_are_columns_of_the_predictions(cli):
    assert cli("run generated_houses.csv --learners linear --folds 2 --save model").status == 0
    found = pd.read_csv(io.StringIO(cli("predict model generated_houses_new.csv --reasons 2").out))
    reasons = sv.load_model("model").reasons("generated_houses_new.csv").drop(columns="base")
    assert list(found)[-4:] == ["reason_1", "reason_1_adds", "reason_2", "reason_2_adds"]
    assert found.reason_1.str.split(" = ").str[0].tolist() == reasons.abs().idxmax(axis=1).tolist()
    assert found.reason_1_adds.abs().tolist() == pytest.approx(reasons.abs().max(axis=1).tolist())
    assert (
        "Drop --reasons or --submission" in cli("predict model generated_houses_new.csv --reasons 2 --submission").err
    )
