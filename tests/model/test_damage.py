"""A damaged file is refused with a `DataError`, and never crashes, hangs or calls what it names."""

import json
import pickle
import random
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import stackviz as sv
from stackviz.export.model_file import model_bytes
from stackviz.model import archive, own_estimators
from tests.model.archives import array_bytes, array_in, entries_of, packed, with_json

FORMAT_1 = (Path(__file__).parents[1] / "export" / "saved" / "format_1.skops").read_bytes()
RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"
ODD_VALUES = [None, -1, 0, 1, 3, 2**31, 2**70, 1e308, float("nan"), "", "linear", "stackviz.json", [], [[]], {}, True]


@pytest.fixture(scope="module")
def frame():
    return sv.load("penguins").frame


@pytest.fixture(scope="module")
def saved(frame):
    trees = [sv.Learner("forest", n_estimators=2, max_depth=3), sv.Learner("boosting", max_iter=2)]
    stacks = {
        "species": sv.Stack([*trees, "svm", "knn", "naive_bayes", "lda"]),
        "body_mass_g": sv.Stack([sv.Learner("adaboost", n_estimators=2), "svm"], meta=sv.Stack(["linear"], "mlr")),
    }
    studies = {target: sv.Study(sv.load(frame[::4], target), folds=2, n_jobs=1) for target in stacks}
    return {target: model_bytes(studies[target].fit(stack)) for target, stack in stacks.items()}


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "model").write_bytes(content)
        return sv.load_model(tmp_path / "model")

    return load


def places_in(value):
    """Every (container, key) of parsed JSON, but for the long lists of check rows."""
    keys = value.keys() if isinstance(value, dict) else range(min(len(value), 3)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places_in(value[key])


def with_odd_json(content, rng, entry):
    def edit(parsed):
        places = list(places_in(parsed))
        container, key = rng.choice(places)
        other_container, other_key = rng.choice(places)
        if rng.random() < 0.2:
            del container[key]
        else:
            container[key] = rng.choice([rng.choice(ODD_VALUES), json.loads(json.dumps(other_container[other_key]))])

    return with_json(content, edit, entry)


def with_odd_array(content, rng):
    entries = entries_of(content)
    name = rng.choice([name for name in entries if name.endswith(".npy")])
    array = array_in(entries, name)
    change = rng.randrange(4)
    if change == 0 and array.size and array.dtype.kind in "if":
        array.flat[rng.randrange(array.size)] = rng.choice([-2, -1, 0, 1, 2, 1000, 2**31 - 1])
    elif change == 1:
        array = np.atleast_1d(array)[:-1]
    elif change == 2:
        array = np.zeros(array.shape, rng.choice(["f4", "i1", "u8", "U1", "c16", "O"]))
    else:
        array = array_in(entries, rng.choice([name for name in entries if name.endswith(".npy")]))
    return packed(entries | {name: array_bytes(array)})


def with_odd_bytes(content, rng):
    at = rng.randrange(len(content))
    return content[:at] if rng.random() < 0.2 else content[:at] + rng.randbytes(3) + content[at + 3 :]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("which", ["species", "body_mass_g", "format 1"])
def test_random_damage_is_refused_or_harmless(which, saved, load, frame):
    is_old = which == "format 1"
    content = (RELEASED / "greedy.skops").read_bytes() if is_old else saved[which]
    rows = RELEASED / "new_orders.csv" if is_old else frame.head(40)
    rng = random.Random(0)
    n_trials = 60 if is_old else 150
    n_refused = 0
    for trial in range(n_trials):
        if trial % 5 < 2:
            damaged = with_odd_json(content, rng, "schema.json" if is_old else "stackviz.json")
        else:
            damaged = with_odd_array(content, rng) if trial % 5 < 4 else with_odd_bytes(content, rng)
        try:
            assert len(load(damaged).score_rows(rows, learners=True).table) in (12, 40)
        except sv.DataError:
            n_refused += 1
    assert n_refused > n_trials / 3


def forest_of(manifest):
    return manifest["trained"]["learners"]["forest"][0]["steps"][0]


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("left", 0, "cycle"),
        ("right", 10**6, "leads out"),
        ("right", -1, "leads out"),
        ("feature", 10**6, "out of bounds"),
        ("feature", -1, "out of bounds"),
        ("sizes", 10**6, "sizes"),
        ("outputs", 1, "out of bounds"),
        ("threshold", np.nan, "not numbers"),
    ],
)
def test_an_unsound_tree_is_refused_by_name(field, value, cause, saved, load):
    entries = entries_of(saved["species"])
    array = array_in(entries, forest_of(json.loads(entries["stackviz.json"]))[field])
    array[0] = value
    content = packed(entries | {"changed.npy": array_bytes(array)})
    with pytest.raises(sv.DataError, match=cause):
        load(with_json(content, lambda manifest: forest_of(manifest).update({field: "changed.npy"})))


def test_parts_that_do_not_fit_together_are_refused(saved, load):
    with pytest.raises(sv.DataError, match="takes 999 columns"):
        load(with_json(saved["species"], lambda manifest: forest_of(manifest).update(n_inputs=999)))
    with pytest.raises(sv.DataError, match="weights and learners do not match"):
        load(with_json(saved["species"], lambda manifest: manifest["trained"]["learners"].pop("lda")))


def test_an_archive_that_swells_is_refused_and_never_written(saved, load, monkeypatch):
    monkeypatch.setattr(archive, "FREE_BYTES", 0)
    entries = entries_of(saved["species"]) | {"zeros": bytes(20_000_000)}
    with pytest.raises(sv.DataError, match="unpacks to far more"):
        load(packed(entries))
    assert load(archive.zipped(entries)).stack.names[0] == "forest"


@pytest.mark.parametrize("content", [b"", pickle.dumps(LogisticRegression()), FORMAT_1[:9000]], ids=len)
def test_other_files_are_refused(content, load):
    with pytest.raises(sv.DataError, match="not a model saved by stackviz"):
        load(content)


def test_a_later_format_asks_for_an_upgrade(saved, load):
    with pytest.raises(sv.DataError, match=r"format 3.*Upgrade"):
        load(with_json(saved["species"], lambda manifest: manifest.update(format=3, table=None)))


def first_model(schema, name):
    return schema["content"]["trained"]["content"]["content"]["models"]["content"][name]["content"][0]["content"][
        "content"
    ]


@pytest.mark.parametrize(("file", "learner"), [("mean", "lda"), ("own_estimators", "bayes")])
def test_an_unknown_type_in_format_1_is_refused_before_it_is_imported(file, learner, load, tmp_path, monkeypatch):
    (tmp_path / "stranger.py").write_text("class Thing: ...")
    monkeypatch.syspath_prepend(tmp_path)

    def edit(schema):
        first_model(schema, learner)["estimator"].update({"__module__": "stranger", "__class__": "Thing"})

    with pytest.raises(sv.DataError, match=r"stranger\.Thing"):
        load(with_json((RELEASED / f"{file}.skops").read_bytes(), edit, "schema.json"))
    assert "stranger" not in sys.modules


def test_format_1_may_not_name_a_method(load):
    def edit(schema):
        first_model(schema, "bayes")["method"]["content"] = '"get_params"'

    with pytest.raises(sv.DataError, match="names a method"):
        load(with_json((RELEASED / "own_estimators.skops").read_bytes(), edit, "schema.json"))


def test_a_users_estimator_may_not_name_or_replace_a_method():
    X, y = np.arange(20.0)[:, None], np.arange(20) % 2
    stacked = StackingClassifier([("bayes", GaussianNB())]).fit(X, y)

    def reloaded():
        return own_estimators.load_estimator(
            own_estimators.estimator_bytes(stacked), ["sklearn.utils._bunch.Bunch"], "It"
        )

    np.testing.assert_array_equal(reloaded().predict_proba(X), stacked.predict_proba(X))
    stacked.stack_method_ = ["get_params"]
    with pytest.raises(ValueError, match="names a method"):
        reloaded()
    stacked.stack_method_ = ["predict_proba"]
    stacked.estimators_[0].predict_proba = np.exp
    with pytest.raises(ValueError, match="replaces a method"):
        reloaded()
