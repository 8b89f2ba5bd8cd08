"""A Dataset's arrays, its fingerprint, its options, and the data that comes with the package."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stackviz.data import BUILTINS, Dataset, Options, Schema, conform, load
from stackviz.errors import DataError, SettingError
from tests.data.tables import noted

SAMPLES = Path(__file__).parents[2] / "sample_data"


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "x": np.random.default_rng(0).normal(size=12),
            "gaps": pd.array([1, None, 3] * 4, dtype="Int64"),
            "code": pd.Categorical([10, 2, None] * 4),
            "when": pd.date_range("2024-01-01", periods=12, tz="Europe/Paris"),
            "remark": [f"a few words on case {at}" for at in range(12)],
            "site": ["b", "a", None, "b"] * 3,
            "step": [30, 10, 10, 20] * 3,
            "y": ["no", "yes"] * 6,
        },
        index=list("lkjihgfedcba"),
    )


def test_features_groups_and_times(frame):
    before = frame.copy()
    data = load(frame, "y", group="site", time="step")
    assert [str(dtype) for dtype in data.features.dtypes] == ["float64", "float64", "category", "datetime64[us]", "str"]
    assert data.features["x"].to_numpy().tobytes() == frame["x"].to_numpy().tobytes()
    assert data.features["when"].iloc[0] == pd.Timestamp("2023-12-31 23:00")
    assert data.features.index.equals(frame.index)
    assert data.groups.tolist() == [0, 1, 2, 0, 0, 1, 3, 0, 0, 1, 4, 0]
    assert data.times.tolist() == [2, 0, 0, 1] * 3
    pd.testing.assert_frame_equal(frame, before)


def test_rows_without_a_time_are_left_out(frame):
    data = load(frame.assign(step=[np.nan, *range(11)]), "y", time="step")
    assert len(data) == 11
    assert noted(data.notes, "1 row with no time")
    with pytest.raises(DataError, match="dates or numbers"):
        load(frame, "y", time="site")


def test_rebuilt_from_what_a_workspace_stores(frame):
    data = load(frame, "y", group="site", time="step", positive="no", roles={"gaps": "category"})
    rebuilt = Dataset(
        name=data.name,
        frame=pd.read_parquet(io.BytesIO(data.frame.to_parquet())),
        schema=Schema.model_validate_json(data.schema.model_dump_json()),
        notes=data.notes,
        options=Options.model_validate_json(data.options.model_dump_json()),
    )
    pd.testing.assert_frame_equal(rebuilt.features, data.features)
    assert (rebuilt.fingerprint, rebuilt.schema, rebuilt.options) == (data.fingerprint, data.schema, data.options)


def test_fingerprint_follows_what_can_change_an_answer(frame):
    different = [
        load(frame),
        load(frame.assign(x=np.nextafter(frame["x"], 9))),
        load(frame.assign(y=["yes", "no"] * 6)),
        load(frame.assign(site=["a", "b", None, "b"] * 3)),
        load(frame.assign(remark=frame["remark"] + "!")),
        load(frame.assign(when=frame["when"] + pd.Timedelta("1s"))),
        load(frame.rename(columns={"x": "z"})),
        load(frame, roles={"step": "category"}),
        load(frame, ignore="step"),
        load(frame, group="step"),
        load(frame, time="step"),
    ]
    assert len({data.fingerprint for data in different}) == len(different)
    assert load(frame.reset_index(drop=True).assign(constant=1)).fingerprint == different[0].fingerprint


def test_another_process_has_the_same_fingerprint_and_imports_little():
    script = (
        "import sys, stackviz.data as data\n"
        "assert not {'sklearn', 'clevercsv', 'chardet', 'python_calamine'} & set(sys.modules)\n"
        "print(data.load('penguins').fingerprint)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == load("penguins").fingerprint


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "remrak"}, "Did you mean 'remark'"),
        ({"target": "y", "group": "y"}, "two roles"),
        ({"target": "y", "roles": {"site": "target"}}, "Only one column"),
        ({"roles": {"x": "float"}}, "roles.*got 'float'"),
        ({"separator": "::"}, "one ASCII character"),
        ({"skip_rows": -1}, "skip_rows"),
        ({"sep": ";"}, "no option 'sep'"),
        ({"knobs": {"rows": 100}}, "Only generated"),
    ],
)
def test_wrong_options(frame, options, cause):
    with pytest.raises(SettingError, match=cause):
        load(frame, **options)


def test_no_feature_left(frame):
    with pytest.raises(DataError, match="No column is left"):
        load(frame[["x", "y"]], ignore=["x"])


SHAPES = {
    "iris": (150, 4, 3),
    "wine": (178, 13, 3),
    "breast_cancer": (569, 30, 2),
    "digits": (1797, 61, 10),
    "penguins": (344, 7, 3),
    "diabetes": (442, 10, 0),
    "friedman": (1000, 10, 0),
    "synthetic": (1000, 20, 2),
    "moons": (500, 2, 2),
    "led24": (1000, 24, 10),
    "waveform": (1000, 21, 3),
}


@pytest.mark.parametrize("name", BUILTINS)
def test_builtins(name):
    data = load(name)
    assert (*data.features.shape, len(data.classes)) == SHAPES[name]
    assert data.fingerprint == load(name).fingerprint


def test_knobs():
    data = load("synthetic", knobs={"rows": 500, "columns": 5, "imbalance": 4, "noise": 0})
    assert (data.features.shape, np.bincount(data.y).tolist()) == ((500, 5), [400, 100])
    assert len(load("synthetic", knobs={"columns": 5, "classes": 26}).classes) == 26
    for knobs in ({"rows": 1}, {"rows": 100.5}, {"colour": 1}):
        with pytest.raises(SettingError, match=next(iter(knobs))):
            load("moons", knobs=knobs)


def test_led24_lights_the_right_number_of_segments():
    data = load("led24", knobs={"noise": 0})
    lit = data.features.iloc[:, :7].sum(axis=1).groupby(data.y).mean()
    assert lit.tolist() == [6, 2, 5, 5, 4, 5, 6, 3, 7, 6]


def test_sample_files():
    churn = load(SAMPLES / "generated_churn.csv")
    assert {column.role for column in churn.schema.features} == {"number", "category", "date", "text"}
    assert len(conform(churn.schema, SAMPLES / "generated_churn_new.csv")) == 20
    machines = load(SAMPLES / "generated_machines.csv", group="machine")
    assert (machines.target, len(set(machines.groups)), machines.features.shape) == ("status", 20, (300, 4))
    assert load(SAMPLES / "penguins.csv").fingerprint == load("penguins").fingerprint
