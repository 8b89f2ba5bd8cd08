"""What users bring beside a table: target values, weights, a test table, and corrections."""

from html import unescape

import numpy as np
import pandas as pd
import pytest

import stackviz as sv
from stackviz.data import Options, interpret, load, read
from stackviz.errors import DataError, SettingError
from stackviz.workspace.parquet import read_dataset, write_dataset
from tests.data.tables import clean_frame, noted, upload


def orders(n_rows, seed=0):
    random = np.random.default_rng(seed)
    size = random.normal(size=n_rows).round(3)
    return pd.DataFrame(
        {
            "order_id": [f"K{seed}-{at}" for at in range(n_rows)],
            "size": size,
            "colour": random.choice(["red", "blue"], n_rows),
            "w": random.integers(1, 4, n_rows),
            "label": np.where(size + random.normal(size=n_rows) > 0, "yes", "no"),
        }
    )


def as_csv(frame):
    return upload(frame.to_csv(index=False))


@pytest.mark.parametrize("shape", [pd.Series, list, np.asarray, pd.DataFrame])
def test_x_and_y(shape):
    frame = orders(30).set_axis(range(100, 130))
    assert load(frame.drop(columns="label"), shape(frame["label"])).fingerprint == load(frame).fingerprint


def test_arrays_with_a_test_pair():
    X = np.random.default_rng(0).normal(size=(40, 3))
    y = X.sum(axis=1)
    data = load(X[:30], y[:30], test=(X[30:], y[30:]))
    np.testing.assert_array_equal(data.features, X)
    assert (data.y.tolist(), data.n_test_rows) == (y.tolist(), 10)


def test_a_target_that_does_not_line_up_is_refused():
    X = orders(30)
    y = X.pop("label")
    with pytest.raises(DataError, match="each of the 30 rows"):
        load(X, y[:20])
    with pytest.raises(DataError, match="different orders"):
        load(X, y[::-1])


def test_weights():
    frame = orders(30).assign(w=[0, None, *range(1, 29)])
    data = load(frame, weight="w")
    assert (data.weights.tolist(), list(data.features)) == (list(range(1, 29)), ["size", "colour"])
    assert noted(data.notes, "2 rows with no weight")
    assert data.fingerprint != load(frame.assign(w=frame["w"] * 2), weight="w").fingerprint
    with pytest.raises(DataError, match="negative"):
        load(frame.assign(w=-1), weight="w")
    with pytest.raises(DataError, match="no number above 0"):
        load(frame, weight="colour")


def test_weights_and_test_rows_reach_the_scores():
    from sklearn.tree import DecisionTreeClassifier

    training, test = orders(80), orders(40, seed=1)
    data = load(training, weight="w", ignore="colour", test=test)
    stump = DecisionTreeClassifier(max_depth=1)
    result = sv.Study(data, folds=2, n_jobs=1, metric="accuracy").run(sv.Stack([("stump", stump), "logistic"]))
    stump.fit(training[["size"]], training["label"], sample_weight=training["w"])
    expected = stump.score(test[["size"]], test["label"], sample_weight=test["w"])
    assert result.scores.loc["stump", "test_accuracy"] == pytest.approx(expected)


def test_nothing_is_learned_from_the_test_table():
    training = orders(40)
    test = orders(10, seed=1).assign(colour="pink", label=["yes", "no"] * 4 + ["maybe", None])
    data = load(as_csv(training), test=as_csv(test.drop(columns="order_id").iloc[:, ::-1]))
    alone = load(as_csv(training))
    assert data.schema == alone.schema
    assert (alone.is_test, data.is_test.tolist()) == (None, [False] * 40 + [True] * 8)
    assert data.frame.index.tolist() == list(range(48))
    pd.testing.assert_frame_equal(data.features[:40], alone.features)
    assert data.features["size"][40:].tolist() == test["size"][:8].tolist()
    assert data.features["colour"][40:].isna().all()
    assert noted(data.notes, "2 test rows")


def test_the_two_parts_of_a_split_keep_their_index():
    frame = orders(40).sample(frac=1, random_state=0)
    data = load(frame[:30], test=frame[30:])
    assert data.frame.index.equals(frame.index)
    assert data.fingerprint != load(frame).fingerprint


@pytest.mark.parametrize("seed", range(1, 6))
def test_drift_is_pointed_out_only_where_there_is_some(seed):
    training, test = orders(300), orders(150, seed)
    assert not load(training, test=test).notes_of("drift")
    (note,) = load(training, test=test.assign(size=test["size"] + 1, colour="red")).notes_of("drift")
    assert set(note.columns) == {"size", "colour"}


@pytest.mark.parametrize("label", [{}, {"label": "?"}])
def test_a_test_table_without_a_target_is_kept_to_predict(label):
    test = orders(10, seed=1).drop(columns="label").assign(**label)
    data = load(orders(40), test=as_csv(test))
    assert (len(data), data.is_test) == (40, None)
    assert data.unlabelled["order_id"].tolist() == test["order_id"].tolist()
    assert noted(data.notes, "10 rows can be predicted")


@pytest.mark.parametrize("dropped", [[], ["label"], ["order_id", "w"]])
def test_it_all_survives_the_workspace(dropped):
    training = orders(40).assign(day=np.arange(40) // 2, shop=list("abcde") * 8)
    test = orders(60, seed=1).assign(day=30, shop="z").drop(columns=dropped)
    data = load(training, "label", weight="w", group="shop", time="day", test=test)
    back = read_dataset(write_dataset(data))
    assert (back.fingerprint, back.n_test_rows, back.schema) == (data.fingerprint, data.n_test_rows, data.schema)
    assert [note.columns for note in back.notes_of("drift")] == [note.columns for note in data.notes_of("drift")]
    if "label" in dropped:
        pd.testing.assert_frame_equal(back.unlabelled, test)


def test_a_role_on_a_column_that_is_gone():
    options = Options(target="gone", positive="x", ignore=["old", "colour"], roles={"lost": "text"})
    with pytest.raises(SettingError, match="'gone'"):
        interpret(read(clean_frame()), options)
    data = interpret(read(clean_frame()), options, strict=False)
    assert (data.target, data.options) == ("kind", Options(ignore=["colour"]))
    assert noted(data.notes, "'gone', 'old' and 'lost'")


def test_the_report_lists_the_corrections():
    result = sv.Study(load(orders(40), ignore="w"), folds=2, n_jobs=1).run(sv.Stack(["logistic", "tree"]))
    assert "Ignored 'w'." in unescape(sv.report(result))


def test_corrections_in_words():
    assert load(clean_frame()).corrections == []
    assert load(clean_frame(), positive="cat", time=False, roles={"size": "category"}).corrections == [
        "The positive class is 'cat'.",
        "The rows are not split in time order.",
        "The role of 'size' is category.",
    ]
