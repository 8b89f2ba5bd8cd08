"""One saved model of each format, in tests/export/saved, still gives the predictions stored beside it."""

from pathlib import Path

import pandas as pd
import pytest

import stackviz as sv

SAVED = Path(__file__).parents[1] / "export" / "saved"
SAMPLES = Path(__file__).parents[2] / "sample_data"


def test_the_first_format_still_loads():
    found = sv.load_model(SAVED / "format_1.skops").score_rows(SAMPLES / "generated_churn_new.csv").table
    then = pd.read_csv(SAVED / "format_1.csv")
    assert found.probability_yes.tolist() == pytest.approx(then.probability_yes.tolist(), abs=1e-6)
    assert found.prediction.tolist() == then.prediction.tolist()
