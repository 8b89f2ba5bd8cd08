"""A new row's features depend on that row and the schema, and on nothing else in its file."""

import io
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import stackviz as sv
from stackviz.data import Column, Schema, Upload, conform, load
from stackviz.errors import DataError
from tests.data.tables import CLEAN, HEADER, load_text, noted, text, upload, with_column

NAN = float("nan")
WRITERS = {
    "plain": lambda n: f"{n / 8}",
    "grouped": lambda n: f"{n * 37:,}",
    "german": lambda n: f"{n * 37:,}".replace(",", ".") + ",5",
    "percent": lambda n: f"{n % 100}%",
    "money": lambda n: f"${n / 10}K",
    "weight": lambda n: f"{n} kg",
    "lap": lambda n: f"{n // 60}:{n % 60:02}",
    "british": lambda n: f"{n % 28 + 1:02}/{n % 12 + 1:02}/{n % 20:02}",
    "iso": lambda n: f"2020-{n % 12 + 1:02}-{n % 28 + 1:02}",
    "zoned": lambda n: f"2020-01-{n % 28 + 1:02}T10:00:00+02:00",
    "level": lambda n: ["None", "Mild", "", "Severe"][n % 4],
    "sign": lambda n: "+-"[n % 2],
    "remark": lambda n: f"the parcel came {n} days late",
}
ODD_CELLS = [
    "",
    "NA",
    "None",
    "-",
    "+",
    "1.5",
    "1,5",
    "1,234",
    "1.234",
    "01/25/2023",
    "03/04/05",
    "45355",
    "7 lb",
    "1e99",
]


def as_csv(frame, separator=","):
    return upload(frame.to_csv(index=False, sep=separator))


def read_back(trained, *cells, **reading):
    rows = pd.DataFrame({"size": 1, "value": cells})
    return conform(trained.schema, as_csv(rows), **reading).features["value"].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_a_prediction_is_the_same_alone_in_any_batch_order_and_company(seed):
    random = np.random.default_rng(seed)
    numbers = pd.DataFrame(random.integers(1, 2000, (80, len(WRITERS))), columns=list(WRITERS))
    table = numbers.apply(lambda column: column.map(WRITERS[column.name]))
    table["label"] = numbers["plain"] + numbers["weight"] > 2000
    data = load(as_csv(table), group=False, time=False)
    assert list(data.features) == list(WRITERS)
    pd.testing.assert_frame_equal(conform(data.schema, as_csv(table)).features, data.features)
    model = sv.Study(data, folds=2, n_jobs=1).fit(sv.Stack(["logistic", "tree"]))

    new = table[:10].drop(columns="label")
    strangers = random.choice([*ODD_CELLS, *table.iloc[0]], new.shape)
    new = new.mask(random.random(new.shape) < 0.3, strangers)
    alone = np.vstack([model.predict_proba(as_csv(new[at : at + 1])) for at in range(len(new))])
    assert len(np.unique(alone[:, 0])) == len(new)
    for separator in ",;\t":
        rows = random.permutation(len(new))[: random.integers(4, len(new) + 1)]
        batch = new.iloc[rows].assign(extra=random.choice(ODD_CELLS, len(rows)))
        batch = batch[random.permutation(batch.columns)]
        np.testing.assert_allclose(model.predict_proba(as_csv(batch, separator)), alone[rows], atol=1e-6)


@pytest.mark.parametrize(
    ("trained", "new", "expected"),
    [
        (["5 kg", "7 kg"], ["6kg", "6", "6 lb"], [6, 6, NAN]),
        (["$5", "$7"], ["USD 6", "¥6", "$1.2K"], [6, NAN, 1200]),
        (["5", "7"], ["6%", "6 kg", "1,200", "6,5"], [NAN, NAN, 1200, 6.5]),
        (["5%", "7%"], ["6%", "0.06", "6"], [0.06, 0.06, NAN]),
        (["1.234", "0.5"], ["2,125", "2,5"], [2.125, 2.5]),
        (["1.234,5", "2.000"], ["85.250", "85.25"], [85250, NAN]),
        (["08:30", "23:05"], ["8:30", "08:30:00"], [30600, 30600]),
    ],
)
def test_numbers_keep_the_training_notation(trained, new, expected):
    np.testing.assert_array_equal(read_back(with_column(trained), *new), expected)


def test_dates_keep_their_order_century_and_zone():
    british = with_column(["31/01/1955", "01/02/1962"])
    assert read_back(british, "03/04/60", "01/25/1960") == [datetime(1960, 4, 3), pd.NaT]
    assert read_back(british, "45355", "5") == [datetime(2024, 3, 4), pd.NaT]
    zoned = with_column(["2024-03-04T10:00:00+02:00", "2024-03-05T10:00:00+02:00"])
    assert read_back(zoned, "2024-03-04 10:00", "2024-03-04 08:00Z") == [datetime(2024, 3, 4, 8)] * 2
    pd.testing.assert_frame_equal(conform(zoned.schema, zoned.frame).features, zoned.features)
    local = with_column(["2024-03-04 10:00", "2024-03-05 10:00"])
    assert read_back(local, "2024-03-04T10:00:00+02:00") == [datetime(2024, 3, 4, 10)]


def test_dates_centuries_away_stop_no_run():
    data = with_column(["1500-01-01", "2999-01-01", "2020-01-01"], time=False)
    model = sv.Study(data, folds=2, n_jobs=1).fit(sv.Stack(["logistic", "tree"]))
    assert np.isfinite(model.predict_proba(data.frame)).all()


def test_an_order_that_training_never_showed_is_asked_for():
    iso = with_column(["2024-01-31", "2024-02-01"])
    assert read_back(iso, "25/03/2024", "03/04/2024") == [datetime(2024, 3, 25), pd.NaT]
    assert read_back(iso, "03/04/2024", dayfirst=True) == [datetime(2024, 4, 3)]
    notes = conform(iso.schema, upload("size,value\n1,03/04/2024\n")).notes
    assert noted(notes, "day or the month", "'value'")
    assert noted(notes, "'03/04/2024' in row 1")


def test_a_number_held_as_one_ignores_the_training_files_marks():
    trained = with_column(["1.234,5", "2.000"])
    rows = pd.DataFrame({"size": 1, "value": [1.125, "2.500,5"]})
    rows.to_excel(book := io.BytesIO(), index=False)
    for source in (rows, Upload("new.xlsx", book.getvalue())):
        assert conform(trained.schema, source).features["value"].tolist() == [1.125, 2500.5]


def test_a_schema_of_0_1_0_reads_as_it_did():
    columns = (
        Column(name="w", role="number"),
        Column(name="day", role="date", kind="date"),
        Column(name="level", role="category", kind="category", categories=("Mild",)),
    )
    schema = Schema(columns=columns, target="y", classes=(0, 1), positive=1)
    new = conform(schema, upload("w,day,level\n5 kg,03/04/55,None\n12%,25/04/99,Mild\n")).features
    assert new["w"].tolist() == [5, 0.12]
    assert new["day"].tolist() == [datetime(2055, 4, 3), datetime(1999, 4, 25)]
    assert new["level"].isna().tolist() == [True, False]


def test_blanks_headers_and_totals_get_no_prediction():
    lines = ["1,red,", ",,", HEADER, "Subtotal,,1", "2,blue,", "Total,,3", "Source: our own records,,"]
    new = conform(load_text(CLEAN).schema, upload(text(HEADER, *lines)))
    assert new.features["size"].tolist() == [1, 2]
    for count in ("1 row with nothing", "1 row repeating", "2 rows of totals", "1 row of remarks"):
        assert noted(new.notes, count)


def test_a_row_of_units_gets_no_prediction():
    new = conform(with_column(["1", "2"]).schema, upload("size,value\ncm,-\n3,big\n"))
    assert new.features["size"].tolist() == [3]
    assert noted(new.notes, "1 row of units")


def test_a_value_that_reads_like_a_total_is_predicted():
    trained = with_column(["Total", "Partial"])
    assert len(conform(trained.schema, upload("value,size\nPartial,1\nTotal,2\n"))) == 2
    assert len(conform(trained.schema, upload("film,size,value\nJaws,1,\nTotal Recall,2,\n"))) == 2


def test_names_match_without_their_punctuation_unless_two_do():
    schema = with_column(["1", "2"], "monthly_fee").schema
    assert conform(schema, upload("Size,Monthly Fee\n1,8\n")).features["monthly_fee"][0] == 8
    with pytest.raises(DataError, match="'Monthly Fee' and 'monthly-fee'"):
        conform(schema, upload("size,Monthly Fee,monthly-fee\n1,8,9\n"))


def test_rows_that_could_line_up_in_two_ways_are_refused():
    schema = load_text(text("id,a,b,y", *(f"{at + 1},{at * 7 % 5},{at % 3},{at % 2}" for at in range(12)))).schema
    with pytest.raises(DataError, match="two ways: without the target 'y', or without 'id'"):
        conform(schema, upload("13,4,1\n14,3,0\n"))
    assert conform(schema, upload("13,4,2\n14,3,2\n")).features.to_numpy().tolist() == [[4, 2], [3, 2]]


def test_a_guarded_label_is_known_again():
    data = load(pd.DataFrame({"who": ["@al", "@bo"] * 6, "y": ["+ve", "-ve", "-ve"] * 4}))
    new = conform(data.schema, pd.DataFrame({"who": ["'@bo"], "y": ["'-ve"]}))
    assert (new.features["who"][0], new.y.tolist()) == ("@bo", [1])
