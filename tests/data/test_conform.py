"""New rows are read with the training table's roles."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from stackviz.data import conform, load, read
from stackviz.errors import DataError, SettingError
from tests.data.tables import CLEAN, HEADER, LINES, SIZES, clean_frame, load_text, noted, text, upload, with_column


@pytest.fixture(scope="module")
def data():
    return load_text(CLEAN)


def test_training_rows_come_back_the_same(data):
    for source in (upload(CLEAN), read(upload(CLEAN)), clean_frame()):
        new = conform(data.schema, source)
        pd.testing.assert_frame_equal(new.features, data.features)
        assert (new.y.tolist(), new.notes) == (data.y.tolist(), ())


def test_columns_match_by_name_and_the_rest_pass_through(data):
    given = pd.DataFrame({7: ["007", "008"], "Colour ": ["blue", "red"], "size": [2, 3]}, index=[9, 9])
    new = conform(data.schema, given)
    assert new.features.to_dict("list") == {"size": [2.0, 3.0], "colour": ["blue", "red"]}
    assert (new.features.index.tolist(), new.y) == ([9, 9], None)
    pd.testing.assert_frame_equal(new.frame, given)


def test_missing_column_is_named(data):
    with pytest.raises(DataError, match="needs: 'colour'"):
        conform(data.schema, upload("size,kind\n1,cat\n"))


def test_oddities_are_named_with_their_rows(data):
    new = conform(data.schema, upload(text(HEADER, "1e99, RED,Cat", ",,", "big,pink,bird", "2,blue,")))
    np.testing.assert_array_equal(new.features["size"], [np.nan, np.nan, 2])
    assert new.features["colour"].dropna().tolist() == ["red", "pink", "blue"]
    assert new.y.tolist() == [0, -1, -1]
    assert new.frame["size"][0] == "1e99"
    for parts in (
        ["huge", "'size'", "1e+99"],
        ["'size'", "'big' in row 3"],
        ["1 row with nothing"],
        ["'colour'", "'pink' in row 3"],
        ["'bird'"],
        ["are missing"],
    ):
        assert noted(new.notes, *parts)


def test_huge_values_leave_the_given_frame_alone(data):
    given = pd.DataFrame({"size": [np.inf, 1.0], "colour": "red"})
    assert np.isnan(conform(data.schema, given).features["size"][0])
    assert given["size"][0] == np.inf


def test_shifted_column_is_pointed_out(data):
    shifted = clean_frame().assign(size=np.array(SIZES) * 100)
    assert noted(conform(data.schema, shifted).notes, "shifted", "'size'")
    assert noted(conform(data.schema, shifted[:1]).notes, "shifted")
    assert not conform(data.schema, pd.DataFrame({"size": [13.0], "colour": ["red"]})).notes


@pytest.mark.parametrize("content", ["size,colour\n7,red", "colour;size\nred;7,0\n", "7,red,cat\n", "7,red\n"])
def test_single_row(data, content):
    assert conform(data.schema, upload(content)).features.to_numpy().tolist() == [[7.0, "red"]]


def test_headerless_files():
    numbered = load_text(text(*(f"{at},{line}" for at, line in enumerate(LINES, 1))))
    for content in ("13,7,red,dog", "13,7,red", "7,red", "13,7,red,"):
        assert conform(numbered.schema, upload(content)).features.to_numpy().tolist() == [[7.0, "red"]]
    words = load_text(text(*(line.split(",", 1)[1] for line in LINES)))
    assert conform(words.schema, upload("red,cat\nblue,dog\n")).y.tolist() == [0, 1]


def test_arrays_match_by_position(data):
    assert conform(data.schema, [[7, "red"]]).features.to_numpy().tolist() == [[7.0, "red"]]
    values = np.random.default_rng(0).normal(size=(12, 3))
    values[:, 1] = 0
    trained = load(pd.DataFrame(values).assign(y=[0, 1] * 6))
    np.testing.assert_array_equal(conform(trained.schema, values).features, values[:, [0, 2]])
    with pytest.raises(DataError, match="1 column and no names"):
        conform(trained.schema, values[:, :1])


def test_training_spellings_settle_what_one_row_cannot():
    def value(trained, cell):
        return conform(trained.schema, upload(f'size,value\n1,"{cell}"\n')).features["value"][0]

    assert value(with_column(["31/01/2024", "01/02/2024"]), "03/04/2024") == datetime(2024, 4, 3)
    assert value(with_column(["1,5", "2,25"]), "1,234") == 1.234
    assert value(with_column(["1,5", "2,25"]), "1.5") == 1.5
    assert value(with_column(["1", "2"], roles={"value": "category"}), "2.0") == "2"
    assert value(with_column(["01234", "90210"]), "1234") == "01234"


def test_roles_cannot_be_changed(data):
    with pytest.raises(SettingError, match="'target'"):
        conform(data.schema, upload(CLEAN), target="size")
