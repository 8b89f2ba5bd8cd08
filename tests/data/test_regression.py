"""A number as the target: guessing the task, reading the numbers, cutting them into ranges, and leaks."""

import numpy as np
import pandas as pd
import pytest

from stackviz.data import conform, load
from stackviz.errors import DataError, SettingError
from tests.data.tables import noted, upload, with_labels

RANDOM = np.random.default_rng(0)


def table(y, name="measured"):
    return pd.DataFrame({"x": np.sin(np.arange(len(y))), name: y})


@pytest.mark.parametrize(
    ("y", "name", "task"),
    [
        (RANDOM.normal(size=12), "measured", "regression"),
        (RANDOM.integers(1000, 9000, 15), "measured", "regression"),
        (RANDOM.poisson(40, 600), "measured", "regression"),
        (RANDOM.poisson(40, 600), "class", "classification"),
        (RANDOM.integers(3, 9, 100), "measured", "classification"),
        (np.arange(260) % 26, "measured", "classification"),
        (pd.Categorical(RANDOM.poisson(40, 600)), "measured", "classification"),
    ],
)
def test_the_task_is_guessed_from_the_values(y, name, task):
    assert str(load(table(y, name), name).task) == task


def test_few_numbers_offer_regression_and_can_be_one():
    grades = table(np.arange(60) % 6)
    assert [note.choices for note in load(grades).notes_of("task")] == [("regression",)]
    data = load(grades, task="regression")
    assert (data.classes, data.y.dtype, data.y.tolist()) == ((), float, grades["measured"].tolist())
    assert data.fingerprint != load(grades).fingerprint


def test_the_task_steers_the_target_guess():
    frame = pd.DataFrame({"x": RANDOM.random(40), "kind": ["a", "b"] * 20, "cost": RANDOM.random(40)})
    assert load(frame).target == "cost"
    assert load(frame, task="classification").target == "kind"
    assert load(frame[["x", "cost", "kind"]], task="regression").target == "cost"


def test_currency_and_gaps_in_the_target():
    data = with_labels([*(f"${at},250.50" for at in range(1, 22)), "", "n/a", "ask"])
    assert data.y.tolist() == [1000 * at + 250.5 for at in range(1, 22)]
    assert noted(data.notes, "3 rows with no number", "'ask'")
    new = conform(data.schema, upload('size,kind,label\n1,cat,"$2,000"\n2,cat,\n3,cat,€5\n'))
    np.testing.assert_array_equal(new.y, [2000, np.nan, np.nan])


def test_a_mark_for_no_label_is_no_number():
    data = load(table([*np.linspace(1, 2, 20), -999]), no_label="-999")
    assert (len(data), data.y.min()) == (20, 1)
    np.testing.assert_array_equal(conform(data.schema, table([-999, 3.0])).y, [np.nan, 3])


@pytest.mark.parametrize(
    ("y", "cause"), [(["a", "b"] * 6, "need numbers"), ([2.5] * 12, "2.5 in every row"), ([1, 2] * 4, "Too few")]
)
def test_unusable_regression_targets(y, cause):
    with pytest.raises(DataError, match=cause):
        load(table(y), "measured", task="regression")


def test_ranges_at_given_edges():
    data = load(table(np.arange(30.0)), "measured", ranges=[20, 5])
    assert data.classes == ("1: under 5", "2: 5 to under 20", "3: 20 or more")
    assert np.bincount(data.y).tolist() == [5, 15, 10]
    assert conform(data.schema, table([4.9, 5, 100, np.nan])).y.tolist() == [0, 1, 2, -1]
    assert conform(data.schema, data.frame).y.tolist() == data.y.tolist()
    with pytest.raises(DataError, match="'50 or more'"):
        load(table(np.arange(30.0)), "measured", ranges=[50])
    with pytest.raises(SettingError, match="ranges"):
        load(table(np.arange(30.0)), "measured", ranges=3, task="regression")


@pytest.mark.parametrize("n_ranges", [2, 5, 12])
def test_ranges_of_about_equal_rows_stay_in_order(n_ranges):
    y = np.random.default_rng(n_ranges).lognormal(12, size=600)
    data = load(table(y), ranges=n_ranges)
    np.testing.assert_allclose(np.bincount(data.y), [600 / n_ranges] * n_ranges, rtol=0.2)
    assert (np.diff(data.y[np.argsort(y)]) >= 0).all()
    assert list(data.classes) == sorted(data.classes)


def test_a_leak_is_pointed_out_and_a_strong_feature_is_not():
    random = np.random.default_rng(0)
    area = random.normal(size=500)
    price = np.exp(area + random.normal(scale=0.3, size=500))
    frame = pd.DataFrame({"area": area, "log_price": np.log(price).round(2), "tax": price / 50, "price": price})
    assert [note.columns for note in load(frame).alarms] == [("log_price", "tax")]
