"""Scores by segment, and the search for weak ones."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, root_mean_squared_error

import stackviz as sv
from stackviz.analysis.segments import cut
from tests.engine.tables import blobs, numbers

PAIR = sv.Stack(["lda", "naive_bayes"])


def run(frame, stack=PAIR, **options):
    return sv.Study(sv.load(frame, "y", **options), folds=3, test_size=0, n_jobs=1).run(stack)


def test_each_segment_of_an_ignored_column_has_its_own_score():
    rng = np.random.default_rng(0)
    frame = blobs(600, apart=2).assign(shop=rng.choice(["north", "south", None], 600))
    result = run(frame, ignore="shop")
    table = result.segments("shop")
    predicted = result.probabilities().idxmax(axis=1)
    for name, rows in frame.groupby(frame.shop.fillna("(missing)")):
        assert table.rows[name] == len(rows)
        assert table["stack"][name] == pytest.approx(accuracy_score(rows.y, predicted[rows.index]))
        assert table.found[name] == ((rows.y == 1) & (predicted[rows.index] == 1)).sum()
    np.testing.assert_allclose(table.gain, table["stack"] - table.best, atol=1e-12)
    assert ((table.low < table.gain) & (table.gain < table.high)).all()


def test_numbers_and_dates_are_cut_into_ranges_that_hold_their_rows():
    codes, names = cut(pd.Series([*np.arange(100.0), np.nan]))
    assert names == ["0 to 19", "20 to 39", "40 to 59", "60 to 79", "80 to 99", "(missing)"]
    assert np.bincount(codes).tolist() == [20] * 5 + [1]
    assert cut(pd.Series(pd.date_range("2024-01-01", periods=50)))[1][0] == "2024-01-01 to 2024-01-10"
    assert cut(pd.Series([0.0] * 900 + list(range(1, 20))))[0].min() == 0


def test_it_names_the_contracts_on_which_no_leaver_is_caught():
    rng = np.random.default_rng(0)
    x, contract = rng.normal(size=2000), rng.choice(["monthly", "one year"], 2000)
    leaves = np.where(contract == "monthly", x + rng.normal(size=2000) / 2 > 0.3, rng.random(2000) < 0.05)
    frame = pd.DataFrame({"x": x, "contract": contract, "y": np.where(leaves, "yes", "no")})
    weak = run(frame, sv.Stack([sv.Learner("tree", max_depth=2), "lda"])).weak_segments().set_index("column")
    n_leavers = (leaves & (contract == "one year")).sum()
    assert weak.sentence["contract"].startswith(f"Where contract is “one year”, the stack finds 0 of the {n_leavers} ")


def test_it_names_where_a_regressions_errors_are_large():
    rng = np.random.default_rng(0)
    X, is_flat = rng.normal(size=(900, 2)), rng.random(900) < 0.2
    frame = numbers(
        X, X[:, 0] + rng.normal(size=900) * np.where(is_flat, 2, 0.3), kind=np.where(is_flat, "flat", "house")
    )
    result = run(frame, sv.Stack(["linear", "knn"]))
    assert result.weak_segments().sentence[0].startswith("Where kind is “flat”, the stack makes a large error")
    expected = root_mean_squared_error(frame.y[is_flat], result.predictions("stack")[is_flat])
    assert result.segments("kind")["stack"]["flat"] == pytest.approx(expected)


@pytest.mark.parametrize("rows_per_person", [1, 10])
def test_noise_rarely_yields_a_weak_segment(rows_per_person):
    n_alarms = 0
    for seed in range(20):
        people = blobs(600 // rows_per_person, seed=seed, apart=0, columns=12)
        frame = people.loc[people.index.repeat(rows_per_person)].reset_index(names="person")
        options = {"group": "person"} if rows_per_person > 1 else {"ignore": "person"}
        n_alarms += not run(frame, **options).weak_segments().empty
    assert n_alarms <= 2


def test_in_a_wide_table_a_column_of_words_is_scanned_wherever_it_stands():
    rng = np.random.default_rng(0)
    frame = blobs(600, apart=4, columns=250).assign(shop=rng.choice(["north", "south"], 600))
    frame["y"] = frame.y.mask(frame.shop == "south", rng.integers(2, size=600))
    stack = sv.Stack([sv.Learner("lda", columns=["x0", "x1"])])
    assert run(frame, stack).weak_segments().segment[0] == "south"
