"""New rows whose names or cells could be taken for others."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import stackviz as sv
from stackviz.data import Upload, conform

HEADER = "age,fee,plan\n"


def upload(text):
    return Upload("rows.csv", text.encode())


def schema_of(**columns):
    table = pd.DataFrame({name: np.resize(cells, 120) for name, cells in columns.items()})
    return sv.load(upload(table.assign(label=["no", "no", "yes"] * 40).to_csv(index=False))).schema


@pytest.fixture(scope="module")
def schema():
    return schema_of(age=range(18, 70), fee=np.arange(100, 140) + 0.5, plan=["gold", "basic"])


@pytest.mark.parametrize(
    "rows",
    [
        "20,110.5,gold,yes\n30,120.5,basic,no\n",
        "20,110.5,gold,a remark\n30,120.5,basic,another\n",
        "17,20,110.5,gold\n5,30,120.5,basic\n",
        "20,110.5,gold\n30,120.5,basic\n50,231,Total\n",
        "-,-,\n20,110.5,gold\n30,120.5,basic\n",
    ],
)
def test_the_training_values_say_which_cells_are_data(schema, rows):
    features = conform(schema, upload(HEADER + rows)).features
    assert features.to_numpy().tolist() == [[20, 110.5, "gold"], [30, 120.5, "basic"]]


def test_headerless_rows_behind_a_row_number_are_refused(schema):
    with pytest.raises(sv.DataError, match="an extra column first"):
        conform(schema, upload("7,20,110.5,gold\n"))
    assert conform(schema, upload("20,110.5,gold,maybe\n")).features.age[0] == 20


def test_a_capital_m_among_metres_is_no_million():
    lengths = conform(schema_of(length=[f"{at} m" for at in range(2, 60)]), upload("length\n2M\n3m\n")).features.length
    assert np.array_equal(lengths, [np.nan, 3], equal_nan=True)


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        ("2020-03-15 10:00 EST", "2020-03-15 15:00"),
        ("2020-07-15 10:00 CEST", "2020-07-15 08:00"),
        ("2020-07-15 10:00 UTC+05:30", "2020-07-15 04:30"),
        ("2020-W01", "2019-12-30"),
    ],
)
def test_named_zones_and_weeks(written, moment):
    schema = schema_of(sent=["2021-01-01 10:00 UTC", "2021-01-02 10:00 GMT"])
    assert conform(schema, pd.DataFrame({"sent": [written]})).features.sent[0] == pd.Timestamp(moment)


def test_an_ods_file_that_swells_is_refused():
    cell = '<table:table-cell office:value-type="string" table:number-columns-repeated="1000"><text:p>{}</text:p>'
    row = f'<table:table-row table:number-rows-repeated="1000">{cell.format("word " * 1000)}</table:table-cell>'
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as book:
        book.writestr("content.xml", f"{row}</table:table-row>")
    with pytest.raises(sv.DataError, match="unpacks to"):
        sv.load(Upload("small.ods", packed.getvalue()))
