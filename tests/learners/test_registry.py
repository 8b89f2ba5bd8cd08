"""Users' own estimators under keys, and the raw columns."""

import json
import sys

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import stackviz as sv
from stackviz.cli import main
from stackviz.export.script import script
from stackviz.learners.catalogue import catalogue_for, installed
from stackviz.learners.estimator_settings import estimator_settings
from stackviz.learners.registry import load_plugin, unregister
from stackviz.study.spec import Spec
from tests.engine.tables import blobs, study_of

PLUGIN = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

import stackviz as sv


class Fixed(ClassifierMixin, BaseEstimator):
    def __init__(self, share=0.25):
        self.share = share

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.tile([1 - self.share, self.share], (len(X), 1))


sv.register("fixed", Fixed(), description="Always says the same.")
"""


@pytest.fixture(autouse=True)
def _forget_the_plugin(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("my_learners", None)


@pytest.fixture
def plugin(tmp_path):
    path = tmp_path / "my_learners.py"
    path.write_text(PLUGIN)
    return path


def test_a_registered_pipeline_is_edited_by_key_and_matches_scikit_learn():
    sv.register("mine", make_pipeline(StandardScaler(), LogisticRegression()))
    study = study_of(blobs())
    X, y, test = study.data.features, study.data.y, study.fold_ids == -1
    result = study.run(sv.Stack([sv.Learner("mine", logisticregression__C=0.01)]))
    peer = make_pipeline(StandardScaler(), LogisticRegression(C=0.01)).fit(X[~test], y[~test])
    np.testing.assert_allclose(result.probabilities("mine")[test], peer.predict_proba(X[test]), atol=1e-6)


def test_it_is_listed_for_its_own_task_alone():
    sv.register("mine", Ridge())
    assert "mine" in installed("regression")
    assert "mine" not in installed("classification")
    with pytest.raises(sv.SettingError, match="cannot do classification"):
        study_of(blobs()).run(sv.Stack(["mine"]))


def test_only_plain_and_safe_settings_are_offered_and_they_are_checked():
    sv.register("mine", make_pipeline(CountVectorizer(), LogisticRegression()))
    entry = catalogue_for("classification")["mine"]
    offered = entry.defaults.keys() | estimator_settings(entry).keys()
    assert {"logisticregression__C", "countvectorizer__analyzer"} <= offered
    assert not {"memory", "countvectorizer__input", "logisticregression__n_jobs", "logisticregression"} & offered
    with pytest.raises(sv.SettingError, match="'C' parameter"):
        sv.Learner("mine", logisticregression__C=-1)


def test_a_plugins_class_trains_in_worker_processes(plugin):
    load_plugin(plugin)
    study = sv.Study(sv.load(blobs(), "y"), folds=2, n_jobs=2)
    result = study.run(sv.Stack([sv.Learner("fixed", share=0.4), "forest"]))
    np.testing.assert_allclose(result.probabilities("fixed").iloc[:, 1], 0.4)


def test_settings_that_name_a_learner_open_without_it_and_say_why_they_cannot_run(plugin):
    load_plugin(plugin)
    text = Spec(stack=sv.Stack([sv.Learner("fixed", share=0.4), "lda"], meta="fixed")).to_json()
    unregister("fixed")
    spec = Spec.from_json(text)
    assert spec.to_json() == text
    with pytest.raises(sv.SettingError, match="'fixed' is not registered now"):
        study_of(blobs()).run(spec.stack)


def test_the_exported_script_runs_once_the_plugin_is_loaded(plugin, capsys):
    load_plugin(plugin)
    text = script(Spec(data="moons", stack=sv.Stack([sv.Learner("fixed", share=0.4), "lda"])))
    assert f"import {plugin.stem}  #" in text
    exec(text, {})
    assert "fixed" in capsys.readouterr().out


def test_the_command_line_takes_a_plugin(plugin, tmp_path, capsys):
    assert main(["learners", "--plugin", str(plugin)]) == 0
    assert "share=0.25" in capsys.readouterr().out
    unregister("fixed")
    blobs().to_csv(tmp_path / "blobs.csv", index=False)
    run = ["run", str(tmp_path / "blobs.csv"), "--learners", "fixed,lda", "--jobs", "1", "--json"]
    assert main([*run, "--plugin", str(plugin), "--set", "fixed.share=0.5"]) == 0
    assert "fixed" in json.dumps(json.loads(capsys.readouterr().out)["scores"])


def test_a_plugin_that_fails_names_its_line(plugin):
    plugin.write_text("x = 1\nx / 0\n")
    with pytest.raises(sv.SettingError, match=r"failed at line 2\. ZeroDivisionError"):
        load_plugin(plugin)
    with pytest.raises(sv.SettingError, match="not a Python file"):
        load_plugin(plugin.with_name("missing.py"))


@pytest.mark.parametrize(
    ("key", "estimator", "message"),
    [("forest", Ridge(), "belongs to stackviz"), ("a.b", Ridge(), "A key is"), ("mine", Ridge, "estimator object")],
)
def test_a_wrong_registration_is_refused(key, estimator, message):
    with pytest.raises(sv.SettingError, match=message):
        sv.register(key, estimator)


def test_a_pipeline_gets_the_raw_columns_on_request_and_is_told_to_ask():
    study = study_of(blobs().assign(colour=lambda frame: frame.y.map({0: "red", 1: "blue"}).where(frame.x1 < 2, "red")))
    pipeline = make_pipeline(FunctionTransformer(lambda X: X[["colour"]]), OneHotEncoder(), LogisticRegression())
    with pytest.raises(sv.LearnerError, match="raw=True"):
        study.run(sv.Stack([("own", pipeline)]))
    sv.register("mine", pipeline, raw=True)
    result = study.run(sv.Stack([sv.Learner(pipeline, "own", raw=True), "mine"]))
    X, y, test = study.data.features, study.data.y, study.fold_ids == -1
    expected = pipeline.fit(X[~test], y[~test]).predict_proba(X[test])
    for name in ("own", "mine"):
        np.testing.assert_allclose(result.probabilities(name)[test], expected, atol=1e-6)


def test_a_model_with_a_plugins_class_is_saved_and_predicts_under_that_plugin(plugin, tmp_path, capsys):
    rows, model = str(tmp_path / "blobs.csv"), str(tmp_path / "model.stackviz")
    blobs().to_csv(rows, index=False)
    run = ["run", rows, "--learners", "fixed", "--meta", "mean", "--jobs", "1", "--save", model]
    assert main([*run, "--plugin", str(plugin)]) == 0
    unregister("fixed")
    assert main(["predict", model, rows]) == 2
    assert "my_learners.Fixed" in capsys.readouterr().err
    assert main(["predict", model, rows, "--plugin", str(plugin)]) == 0
    assert "0.25" in capsys.readouterr().out
