import csv
import io
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest

from stackviz import SettingError
from stackviz.data import Upload, read
from stackviz.data.reading.guards import guard, unguard
from stackviz.export.files import write
from stackviz.export.tables import table_file, table_format

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "\r=A1", "\uff1dA1", "-1+cmd|' /C calc'!A0"]


def cells(frame, **options):
    return list(csv.reader(io.StringIO(table_file(frame, **options).content.decode("utf-8-sig"), newline="")))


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


def test_a_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    path.chmod(0o640)
    mode = path.stat().st_mode
    write(path, b"new")
    assert (path.read_text(), path.stat().st_mode) == ("new", mode)


def test_taking_the_guard_off_restores_any_text():
    chance = random.Random(0)
    for _ in range(20_000):
        text = "".join(chance.choices("'';\t =-@(a1", k=chance.randint(0, 7)))
        assert unguard(guard(text)) == text


@pytest.mark.parametrize("name", ["out.csv", "out.XLSX", "parquet"])
def test_a_download_reads_back(name):
    texts = ["-ve", "@alice", "+1-555-0100", "=1+1", "'=A1", "'tis", "007", "Sète", "x;=A1", "<r>a&b</r>", "_x0041_"]
    numbers = [0.1 + 0.2, 1e-300, *np.random.default_rng(0).normal(size=len(texts) - 2).tolist()]
    frame = pd.DataFrame({"@text": texts, "number": numbers, "id": 2**60 + np.arange(len(texts))})
    file = table_file(frame, name)
    back = read(Upload("download", file.content)).frame
    assert back["@text"].tolist() == texts
    assert list(map(float, back["number"])) == numbers
    assert list(map(int, back["id"])) == frame["id"].tolist()
    assert file.n_guarded == (7 if name == "out.csv" else 0)
    assert ["7 cells" in note for note in file.notes] == ([True] if name == "out.csv" else [])


def test_only_a_csv_with_accents_has_the_mark_that_excel_needs():
    assert table_file(pd.DataFrame({"a": ["é"]})).content == "a\né\n".encode("utf-8-sig")
    assert table_file(pd.DataFrame({"a": ["e"]})).content == b"a\ne\n"


def test_excel_cells_have_their_types_and_no_formulas():
    noon = pd.Timestamp("2024-02-29 12:00")
    values = ["=1+1", "12", 12, True, noon, noon.tz_localize("UTC"), pd.Timestamp("1850-01-01"), np.inf]
    sheet = openpyxl.load_workbook(io.BytesIO(table_file(pd.DataFrame({"=a": values}), "excel").content)).active
    assert "".join(cell.data_type for cell in sheet["A"]) == "sssnbdsss"
    assert [cell.value for cell in sheet["A"]][:6] == ["=a", *values[:5]]


def test_parquet_takes_mixed_columns_repeated_names_and_an_index():
    frame = pd.DataFrame([[1, 2.5], ["x", None]], ["r", "s"], ["a", "a"]).rename_axis("row")
    back = pd.read_parquet(io.BytesIO(table_file(frame, "parquet", index=True).content))
    assert back.iloc[0].to_dict() == {"row": "r", "a": "1", "a_2": 2.5}


def test_what_a_format_cannot_hold_is_refused():
    with pytest.raises(SettingError, match="32,767 characters"):
        table_file(pd.DataFrame({"a": ["x" * 40_000]}), "excel")
    with pytest.raises(SettingError, match="1,048,575 rows"):
        table_file(pd.DataFrame({"a": np.zeros(2**20)}), "excel")
    with pytest.raises(SettingError, match=r"does not write \.xls "):
        table_format("out.xls")
