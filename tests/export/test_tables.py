import csv
import io

import numpy as np
import pandas as pd
import pytest

from stackviz import SettingError
from stackviz.export.files import write
from stackviz.export.tables import to_csv

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "\r=A1", "\uff1dA1", "-1+cmd|' /C calc'!A0"]


def cells(frame, **options):
    return list(csv.reader(io.StringIO(to_csv(frame, **options).decode(), newline="")))


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_text_cannot_start_a_formula(dtype):
    found = [cell for (cell,) in cells(pd.DataFrame({"a": pd.Series(FORMULAS, dtype=dtype)}))[1:]]
    assert all(cell.startswith("'") for cell in found)
    assert [cell.replace("'", "") for cell in found] == [text.replace("'", "") for text in FORMULAS]


def test_headers_and_index_are_defused_too():
    frame = pd.DataFrame({"=a": [1]}, pd.Index(["@b"], name="+c"))
    assert cells(frame, index=True) == [["'+c", "'=a"], ["'@b", "1"]]
    nested = pd.DataFrame({"a": [1]}, pd.MultiIndex.from_tuples([("=x", -1)], names=["=n", "m"]))
    assert cells(nested, index=True) == [["'=n", "m", "a"], ["'=x", "-1", "1"]]


def test_text_cannot_break_out_of_its_cell():
    assert cells(pd.DataFrame({"a": ["x\r=A1", "x;=A1", "a;-1"]})) == [["a"], ["x\r=A1"], ["x;'=A1"], ["a;-1"]]


def test_numbers_stay_as_they_are_even_as_text():
    texts = ["-3", "-0.5", "+1e-3", "-1.234,5", "-12%", "-$4.00", "-", "+", "<=50K", "a-b"]
    assert cells(pd.DataFrame({"a": texts}))[1:] == [[text] for text in texts]
    frame = pd.DataFrame({"f": [-1.5, np.nan], "i": [-1, 2], "mixed": [-1, "=A1"]}, index=[7, 7])
    assert cells(frame)[1:] == [["-1.5", "-1", "-1"], ["", "2", "'=A1"]]
    assert frame["mixed"].tolist() == [-1, "=A1"]


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (path := tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(type(path), "write_bytes", fill_the_disk)
    with pytest.raises(SettingError, match="No space left"):
        write(path, b"new")
    assert [one.read_text() for one in tmp_path.iterdir()] == ["old"]
