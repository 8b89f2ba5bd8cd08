"""Spellings of numbers, dates and gaps, and the role that each kind of column gets."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from stackviz.data import load
from stackviz.errors import DataError
from tests.data.tables import load_text, noted, roles, text, with_column

NAN = float("nan")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1\u00a0234,5", "0,25"], [1234.5, 0.25]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["12.3%", "7 %"], [0.123, 0.07]),
        (["$1,200.50", "-$3", "($4.00)"], [1200.5, -3, -4]),
        (["3,5 €", "12 €"], [3.5, 12]),
        (["\u22125", "6-", "\uff11\uff12", "1e3"], [-5, -6, 12, 1000]),
        (["5 kg", "7.5kg"], [5, 7.5]),
        (["950", "1.2K", "3.5k", "2M", "1m"], [950, 1200, 3500, 2e6, 1e6]),
        (["$1.5m", "USD 20", "$2bn"], [1.5e6, 20, 2e9]),
        (["1,5 Mio €", "20 €"], [1.5e6, 20]),
        (["5 m", "7m"], [5, 7]),
        (["1 year", "3 Years"], [1, 3]),
        (["12%", "15", "30"], [12, 15, 30]),
        (["12%", "0.15"], [0.12, 0.15]),
        (["3:45", "59:01", "1:02:03"], [225, 3541, 3723]),
        (["08:30", "23:05"], [30600, 83100]),
        (["1h 30m", "45 min", "2 hours", "PT5M"], [5400, 2700, 7200, 300]),
        (["1 days 02:00:00", "-1 days +23:00:00"], [93600, -3600]),
        (["TRUE", "false"], [1, 0]),
        (["1", "?", "NA", " ", "n/a", "#DIV/0!", "-", "2"], [1, NAN, NAN, NAN, NAN, NAN, NAN, 2]),
        (["1", "inf", "-Infinity", "1e39", "3e38"], [1, NAN, NAN, NAN, 3e38]),
    ],
)
def test_numbers(cells, expected):
    np.testing.assert_array_equal(with_column(cells).features["value"][: len(cells)], expected)


@pytest.mark.parametrize("cells", [["$100", "¥100"], ["5 kg", "5 lb"], ["5 mW", "5 MW"], ["3m", "3w"]])
def test_different_amounts_do_not_become_equal(cells):
    assert with_column(cells).features["value"][:2].tolist() == cells


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["None", "Mild", "", "Severe"], ("Mild", "None", "Severe")),
        (["EU", "NA", "APAC"], ("APAC", "EU", "NA")),
        (["Good", "Poor", "NA"], ("Good", "Poor")),
        (["Good", "Poor", "-", ""], ("-", "Good", "Poor")),
        (["Good", "Poor", "NA", "?", ""], ("Good", "Poor")),
        (["YES", "NO", "NA", "None"], ("NO", "YES")),
    ],
)
def test_a_mark_is_a_level_where_the_column_shows_it(cells, levels):
    assert with_column(cells).schema.column("value").categories == levels


def test_postcodes_stay_codes():
    assert roles(with_column(["90210", "10115"], "Zip Code"))["Zip Code"] == "category"
    assert with_column(["01234", "90210"] * 5 + ["02134-5678"]).features["value"][0] == "01234"


def test_two_digit_years():
    year = datetime.now().year
    born = with_column(["15/03/55", "16-Apr-62", "17/05/99"]).features["value"].dt.year
    assert born[:3].tolist() == [1955, 1962, 1999]
    due = with_column([f"15/03/{(year + ahead) % 100:02}" for ahead in (-1, 0, 3)]).features["value"].dt.year
    assert due[:3].tolist() == [year - 1, year, year + 3]


def test_an_open_end_is_no_date():
    data = with_column(["2024-03-04", "9999-12-31", "2023-01-01"])
    assert data.schema.column("value").missing == 8
    assert noted(data.notes, "9999-12-31", "'value'")


def test_what_is_lost_is_noted():
    assert noted(with_column(["1", "2", "inf"]).notes, "Infinite", "'value'", "8 cells")
    data = with_column([*(f"{at}.5" for at in range(23)), "about 5"])
    assert data.schema.column("value").missing == 1
    assert noted(data.notes, "not numbers", "'about 5'")


def test_thousands_far_down_a_column():
    lines = [f"{at * 3},{at % 2}" for at in range(300)]
    assert load_text(text("value,y", *lines, '"1,234",1')).features["value"].iloc[-1] == 1234


def test_doubtful_decimal_mark_is_noted_and_can_be_set():
    content = text("value,y", *['"1,234",a', '"5,678",b'] * 6)
    guessed, told = load_text(content), load_text(content, decimal=",")
    assert (guessed.features["value"][0], told.features["value"][0]) == (1234, 1.234)
    assert noted(guessed.notes, "'1,234'", "decimal")
    assert not noted(told.notes, "decimal")


@pytest.mark.parametrize("neighbour", ["{},25", "{}.25", "{}"])
def test_a_column_settles_its_own_decimal_mark(neighbour):
    lines = (f"{at + 1}.125;{['950', '1.200'][at % 2]};{neighbour.format(at * at)};{at % 2}" for at in range(12))
    data = load_text(text("open;settled;other;y", *lines))
    assert data.features.iloc[1, :2].tolist() == [2.125, 1200]
    assert [note.columns for note in data.notes_of("decimal")] == [("open",)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2024-03-04", "2024-01-31"], datetime(2024, 3, 4)),
        (["2024/3/4 17:05", "2024/1/31"], datetime(2024, 3, 4, 17, 5)),
        (["04/03/2024", "31/01/2024"], datetime(2024, 3, 4)),
        (["3/4/24 5:05 PM", "1/31/24 1:00 AM"], datetime(2024, 3, 4, 17, 5)),
        (["04.03.2024", "05.03.2024"], datetime(2024, 3, 4)),
        (["4 Mar 2024", "January 31, 2024", "02-Feb-24"], datetime(2024, 3, 4)),
        (["2024-03-04T10:00:00+02:00", "2024-01-31T00:00:00Z"], datetime(2024, 3, 4, 8)),
        (["2024年3月4日", "2024年1月31日"], datetime(2024, 3, 4)),
        (["20240304", "20240131"], datetime(2024, 3, 4)),
    ],
)
def test_dates(cells, expected):
    data = with_column(cells, "date")
    column = data.schema.column("date")
    assert (data.features["date"][0], column.missing, column.ambiguous) == (expected, 0, False)
    assert data.features["date"].dtype == "datetime64[us]"


def test_ambiguous_dates_are_asked_about():
    cells = ["01/02/2024", "03/04/2024"]
    guessed = with_column(cells)
    assert guessed.schema.column("value").ambiguous
    assert noted(guessed.notes_of("dayfirst"), "'01/02/2024'")
    assert with_column(cells, dayfirst=True).features["value"][0] == datetime(2024, 2, 1)
    assert with_column(cells, dayfirst=False).features["value"][0] == datetime(2024, 1, 2)
    with pytest.raises(DataError, match="choose the date order"):
        with_column(cells, time="value")


def test_roles_can_be_chosen():
    assert with_column(["45355", "45356"], roles={"value": "date"}).features["value"][0] == datetime(2024, 3, 4)
    assert with_column(["2", "10"], roles={"value": "category"}).features["value"][:2].tolist() == ["2", "10"]
    assert with_column(["a", "b"], roles={"value": "text"}).features["value"].dtype == "str"
    assert "value" in with_column([str(at) for at in range(24)], roles={"value": "number"}).features
    with pytest.raises(DataError, match="No cell of 'value'"):
        with_column(["a", "b"], roles={"value": "number"})


def test_category_spellings():
    data = with_column(["Male", "male ", "Male", "Cafe\u0301", "Café", "?", "none", "None"])
    assert data.features["value"][:8].tolist() == pytest.approx(
        ["Male", "Male", "Male", "Café", "Café", NAN, "None", "None"], nan_ok=True
    )
    assert with_column(["AA", "Aa", "aa"]).schema.column("value").categories == ("AA", "Aa", "aa")
    assert with_column(["+", "-"]).schema.column("value").missing == 0


def mixed_table():
    random = np.random.default_rng(0)
    order = random.permutation(60)
    columns = {
        "counter": (np.arange(1, 61), "ignored"),
        "customerID": (order * 13 + 5000, "ignored"),
        "code": ([f"K{at}" for at in order], "ignored"),
        "constant": ([7] * 60, "ignored"),
        "empty": ([None] * 60, "ignored"),
        "sorted": (np.sort(random.normal(size=60)), "number"),
        "area": (np.sort(random.choice(90_000, 60, replace=False)), "number"),
        "rank": (order, "number"),
        "year": (np.arange(1960, 2020), "number"),
        "paid": (order * 3, "number"),
        "ticked": (["x", None] * 30, "category"),
        "postcode": (["01234", "90210", "00501"] * 20, "category"),
        "children": (["0", "1", "2", "3+"] * 15, "category"),
        "place": (["1st", "2nd", "3rd"] * 20, "category"),
        "remark": ([f"the parcel came {at} days late" for at in order], "text"),
        "label": (random.integers(2, size=60), "target"),
    }
    frame = pd.DataFrame({name: values for name, (values, _) in columns.items()})
    return frame, {name: role for name, (_, role) in columns.items()}


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("as_file", [False, True])
def test_roles_survive_saving_and_pasting(copies, as_file):
    frame, expected = mixed_table()
    pasted = pd.concat([frame] * copies)
    data = load_text(pasted.to_csv(index=False)) if as_file else load(pasted)
    assert roles(data) == expected
    assert noted(data.notes, "'counter' (a row number)", "'constant' (constant)")


def test_unnamed_first_column_of_long_numbers_is_an_identifier():
    lines = [f"{842302 + at * at * 977},{at % 7}.5,{'MB'[at % 2]}" for at in range(20)]
    assert roles(load_text(text(*lines)))["column_1"] == "ignored"


@pytest.mark.parametrize("index", [[at * at for at in range(30)], [*range(10)] * 3], ids=["filtered", "joined"])
def test_a_saved_index_is_no_feature(index):
    frame = pd.DataFrame({"x": np.sin(np.arange(30)), "label": ["a", "b"] * 15}, index=index)
    assert list(load_text(frame.to_csv()).features) == ["x"]
    assert list(load(frame.reset_index()).features) == ["x"]


@pytest.mark.parametrize("name", ["NO", "SNR", "key", "%", "id_02", "Unnamed: 5", "column_1"])
def test_whole_measurements_are_not_identifiers(name):
    values = np.random.default_rng(0).choice(5000, 40, replace=False)
    assert name in load(pd.DataFrame({name: values, "x": values / 7, "label": [0, 1] * 20})).features


def test_text_that_spilled_into_unnamed_columns_is_ignored():
    lines = [f"{'ab'[at % 2]},see you at {at} then,{'or later' * (at == 5)}," for at in range(40)]
    assert roles(load_text(text("v1,v2,,", *lines))) == {"v1": "target", "v2": "text", "column_3": "ignored"}


def test_give_away_is_pointed_out_but_kept():
    random = np.random.default_rng(0)
    y = np.sort(random.integers(2, size=200))
    frame = pd.DataFrame(
        {
            "refund": y * 10 + random.random(200),
            "letter": np.where(y, random.choice(["a", "c"], 200), random.choice(["b", "d"], 200)),
            "useful": y + random.normal(size=200),
            "coarse": random.integers(2, size=200),
            "y": y,
        }
    )
    for table in (frame, pd.concat([frame] * 3)):
        data = load(table)
        assert noted(data.notes, "given away by 'refund' and 'letter'.")
        assert list(data.features) == ["refund", "letter", "useful", "coarse"]


def test_long_tables_are_read_like_short_ones():
    rows = np.arange(60_000)
    frame = pd.DataFrame({"x": rows % 977 / 8, "shop": [f"s{at % 5000}" for at in rows], "y": rows % 7 % 2})
    frame.loc[59_000, "x"] = np.nan
    data = load_text(frame.to_csv(index=False, na_rep="?"))
    np.testing.assert_array_equal(data.features["x"], frame["x"])
    assert data.features["shop"].tolist() == frame["shop"].tolist()
