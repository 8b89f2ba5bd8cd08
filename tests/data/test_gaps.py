"""The user's own marks for a gap, and the list of cells that do not fit."""

import numpy as np
import pandas as pd
import pytest

import stackviz as sv
from stackviz.data import Options, Upload, conform, interpret, read
from stackviz.errors import SettingError

TABLE = pd.DataFrame({"age": [31, -999, 45, 52] * 5, "plan": ["a", "b", "refused", "a"] * 5, "label": [0, 1] * 10})
GAPS = {"Age": -999, "plan": ["refused"]}


@pytest.mark.parametrize("source", [TABLE, Upload("t.csv", TABLE.to_csv(index=False).encode())])
def test_a_mark_is_a_gap_in_training_and_in_new_rows(source):
    data = sv.load(source, gaps=GAPS)
    np.testing.assert_array_equal(data.features.age[:4], [31, np.nan, 45, 52])
    assert data.schema.column("plan").categories == ("a", "b")
    assert "In 'plan', a gap is marked by 'refused'." in data.corrections
    for new in (
        pd.DataFrame({"age": [-999.0, 7], "plan": ["refused", "a"]}),
        pd.DataFrame({"age": [-999, "7"], "plan": ["refused", "a"]}),
        Upload("new.csv", b"age,plan\n-999.0,refused\n7,a\n"),
    ):
        rows = conform(data.schema, new)
        assert rows.features.isna().to_numpy().tolist() == [[True, True], [False, False]]
        assert rows.misfits.empty


def test_marks_for_a_column_that_is_gone():
    with pytest.raises(SettingError, match="no column 'height'"):
        sv.load(TABLE, gaps={"height": 0})
    assert interpret(read(TABLE), Options(gaps={"height": 0}), strict=False).options.gaps == {}


def test_every_cell_that_does_not_fit_is_listed_by_row_and_column():
    new = Upload("new.csv", b"Plan,AGE\na,1\nz,2\nb,old\n,\ny,young\n")
    assert conform(sv.load(TABLE).schema, new).misfits.to_numpy().tolist() == [
        [2, "Plan", "z"],
        [3, "AGE", "old"],
        [5, "AGE", "young"],
        [5, "Plan", "y"],
    ]
