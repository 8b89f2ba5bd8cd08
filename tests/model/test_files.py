"""Saving a model and loading it again."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import LinearSVC

import stackviz as sv
from stackviz.engine.train import train
from stackviz.export.model_file import model_bytes
from stackviz.learners.catalogue import catalogue_for, installed
from stackviz.learners.combiners import COMBINERS
from stackviz.model import Pooled
from stackviz.study.blend import blend_model
from stackviz.task import Classification
from tests.model.archives import entries_of, with_json

SAMPLES = Path(__file__).parents[2] / "sample_data"
NEW_ROWS = SAMPLES / "generated_churn_new.csv"
TARGETS = {"species": "classification", "sex": "classification", "body_mass_g": "regression"}
EVERY_LEARNER = [(target, key) for target, task in TARGETS.items() for key in installed(task)]


@pytest.fixture(scope="module")
def studies():
    return {target: sv.Study(sv.load("penguins", target=target), folds=2, n_jobs=1) for target in TARGETS}


@pytest.fixture(scope="module")
def study(studies):
    return studies["species"]


def small(key, task):
    sizes = catalogue_for(task)[key].defaults.keys() & {"n_estimators", "max_iter", "units"}
    return sv.Learner(key, **dict.fromkeys(sizes, 3))


def assert_survives(model, study, tmp_path, **options):
    sv.save_model(model, tmp_path / "model", **options)
    loaded = sv.load_model(tmp_path / "model", **options)
    assert repr(loaded) == repr(model)
    assert loaded.design == model.design
    pd.testing.assert_frame_equal(*(one.score_rows(study.data.frame, learners=True).table for one in (model, loaded)))
    return loaded


def manifest_of(content):
    return entries_of(content)["stackviz.json"].decode()


@pytest.mark.parametrize(("target", "key"), EVERY_LEARNER)
def test_every_learner_is_plain_data_and_predicts_as_its_estimator_does(target, key, studies, tmp_path):
    study = studies[target]
    learner = small(key, study.data.task)
    stack = sv.Stack([learner], meta=learner, passthrough=True)
    loaded = assert_survives(study.fit(stack), study, tmp_path)
    manifest = manifest_of((tmp_path / "model").read_bytes())
    assert '"estimator"' not in manifest
    assert "sklearn" not in manifest

    live = train(study.resolve(stack).learners[0], study.table, np.arange(len(study.data)))
    rows = study.data.features
    rows = rows.assign(bill_length_mm=rows.bill_length_mm + 0.25)
    for some in (rows, rows.head(3)):  # trees are walked in one way for many rows, and in another for few
        np.testing.assert_allclose(loaded.predictions_of_each(some)[1], live.predict(some), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("target", ["species", "body_mass_g"])
@pytest.mark.parametrize("key", COMBINERS)
def test_every_combiner_survives(key, target, studies, tmp_path):
    narrow = sv.Learner("knn", columns=["bill_depth_mm"])  # so few columns get a search tree
    stack = sv.Stack(["tree", narrow], meta=key, features="labels")
    assert_survives(studies[target].fit(stack), studies[target], tmp_path)


@pytest.mark.parametrize("target", ["species", "body_mass_g"])
def test_a_second_layer_survives(target, studies, tmp_path):
    stack = sv.Stack(["tree", "knn"], meta=sv.Stack(["tree", "knn"], final="average"), passthrough=True)
    assert assert_survives(studies[target].fit(stack), studies[target], tmp_path).stack == stack


def test_another_process_predicts_the_same_without_the_heavy_libraries(tmp_path):
    data = sv.load(SAMPLES / "generated_churn.csv", roles={"customer_id": "category"})  # every kind of column
    model = sv.Study(data, folds=2, n_jobs=1).fit(sv.Stack(["logistic", "tree"], final="average"), threshold=0.2)
    sv.save_model(model, tmp_path / "model.skops")
    program = (
        "import sys; from stackviz.cli import main; main(sys.argv[1:]);"
        "assert {'streamlit', 'plotly', 'skops'}.isdisjoint(sys.modules)"
    )
    command = [sys.executable, "-c", program, "predict", "model.skops", NEW_ROWS, "-o", "out.csv"]
    subprocess.run(command, cwd=tmp_path, check=True)
    found = pd.read_csv(tmp_path / "out.csv")
    np.testing.assert_allclose(found[["probability_no", "probability_yes"]], model.predict_proba(NEW_ROWS))
    assert found.prediction.tolist() == np.where(found.probability_yes >= 0.2, "yes", "no").tolist()


def test_scikit_learns_own_estimators_need_no_vouching(study, tmp_path):
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), ["island"])), LogisticRegression())
    model = study.fit(sv.Stack([("islands", pipeline), ("linear", LinearSVC())], meta=Perceptron()))
    loaded = assert_survives(model, study, tmp_path)
    frame = study.data.frame
    np.testing.assert_allclose(clone(loaded).fit(frame, frame.species).predict_proba(frame), model.predict_proba(frame))
    with pytest.raises(sv.DataError, match="unknown categories"):
        model.predict(frame.assign(island="Atlantis"))


def test_a_users_own_forest_is_stored_as_arrays(study, tmp_path):
    own = [("forest", RandomForestClassifier(3)), ("boosting", HistGradientBoostingClassifier(max_iter=2))]
    assert_survives(study.fit(sv.Stack(own)), study, tmp_path)
    assert '"kind": "estimator"' not in manifest_of((tmp_path / "model").read_bytes())


def test_other_types_must_be_vouched_for_both_ways(study, tmp_path):
    model = study.fit(sv.Stack([("own", make_pipeline(FunctionTransformer(np.nan_to_num), LinearSVC()))]))
    with pytest.raises(sv.StackvizError, match=r"^The model holds .* does not know: numpy\.nan_to_num"):
        sv.save_model(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())
    assert_survives(model, study, tmp_path, trusted=[np.nan_to_num])
    with pytest.raises(sv.DataError, match=r"does not know: numpy\.nan_to_num"):
        sv.load_model(tmp_path / "model")


def test_under_another_version_it_predicts_the_same_or_names_that_version(study, tmp_path):
    def older(manifest):
        manifest["versions"] |= {"scikit-learn": "1.0.2", "stranger": "1.0"}

    def different(manifest):
        manifest["check_answers"][0][0][0] += 0.001

    content = with_json(model_bytes(study.fit(sv.Stack(["lda"]))), older)
    (tmp_path / "model").write_bytes(content)
    assert len(sv.load_model(tmp_path / "model").predict(study.data.frame)) == len(study.data)
    (tmp_path / "model").write_bytes(with_json(content, different))
    with pytest.raises(sv.DataError, match=r"check rows.*pip install scikit-learn==1\.0\.2$"):
        sv.load_model(tmp_path / "model")


def test_the_manifest_has_versions_and_none_of_the_users_rows(study):
    manifest = json.loads(manifest_of(model_bytes(study.fit(sv.Stack(["lda"])))))
    assert (manifest["format"], manifest["versions"]["scikit-learn"]) == (2, sklearn.__version__)
    made_up = set(manifest["check_rows"]["bill_length_mm"]) - {None}
    assert len(made_up) > 10
    assert made_up.isdisjoint(study.data.frame.bill_length_mm)


def test_a_model_can_be_pickled_after_it_has_predicted(study):
    model = study.fit(sv.Stack(["tree", "knn"]))
    expected = model.predict_proba(study.data.frame)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(study.data.frame), expected)


def test_a_combiner_alone_blends_named_columns(tmp_path):
    pool = Pooled(weights=[1, 2], bias=[0, 0], present=[0, 1], floors=[0.001, 0.001])
    model = blend_model({"a": ["a"], "b": ["b no", "b yes"]}, pool, Classification(("no", "yes"), 1), "churn")
    sv.save_model(model, tmp_path / "blend")
    loaded = sv.load_model(tmp_path / "blend")
    rows = pd.DataFrame({"id": ["x"], "b yes": [0.4], "b no": [0.6], "a": [0.9]})
    expected = 0.9 * 0.4**2 / (0.9 * 0.4**2 + 0.1 * 0.6**2)
    assert loaded.submission(rows, probability=True).table.to_dict("list") == {
        "id": ["x"],
        "churn": [pytest.approx(expected)],
    }
    assert repr(loaded) == "<Model of 'churn' (2 classes) from 3 columns: a combiner over a, b>"
    with pytest.raises(sv.DataError, match="'a' has gaps"):
        loaded.predict(rows.assign(a=np.nan))
    with pytest.raises(sv.SettingError, match="do not fit"):
        blend_model({"a": ["a"]}, pool, Classification(("no", "yes")), "churn")
