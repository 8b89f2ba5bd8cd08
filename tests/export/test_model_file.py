import json
import pickle
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import LinearSVC

import stackviz as sv
from stackviz.learners.catalogue import CATALOGUE, installed
from stackviz.learners.combiners import COMBINERS

SAVED = Path(__file__).parent / "saved"
SAMPLES = Path(__file__).parents[2] / "sample_data"
NEW_ROWS = SAMPLES / "generated_churn_new.csv"


@pytest.fixture(scope="module")
def study():
    return sv.Study(sv.load("penguins"), folds=2, n_jobs=1)


def small(key):
    sizes = CATALOGUE[key].defaults.keys() & {"n_estimators", "max_iter", "units"}
    return sv.Learner(key, **dict.fromkeys(sizes, 3))


def assert_survives(model, study, tmp_path, **options):
    sv.save_model(model, tmp_path / "model", **options)
    loaded = sv.load_model(tmp_path / "model", **options)
    assert str(loaded.stack) == str(model.stack)
    pd.testing.assert_frame_equal(*(one.score_rows(study.data.frame, learners=True).table for one in (model, loaded)))


def edited(tmp_path, entry="stackviz.json", edit=lambda content: None):
    """The saved model with one JSON entry changed in place by `edit`."""
    with ZipFile(SAVED / "format_1.skops") as old, ZipFile(path := tmp_path / "edited", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == entry:
                edit(parsed := json.loads(content))
                content = json.dumps(parsed)
            new.writestr(name, content)
    return path


def test_a_model_predicts_the_same_in_another_process(tmp_path):
    data = sv.load(SAMPLES / "generated_churn.csv", roles={"customer_id": "category"})  # every kind of column
    model = sv.Study(data, folds=2, n_jobs=1).fit(sv.Stack(["logistic", "tree"], final="average"), threshold=0.2)
    sv.save_model(model, tmp_path / "model")
    command = [sys.executable, "-m", "stackviz", "predict", "model", NEW_ROWS, "-o", "out.csv"]
    subprocess.run(command, cwd=tmp_path, check=True)
    found = pd.read_csv(tmp_path / "out.csv")
    np.testing.assert_allclose(found[["probability_no", "probability_yes"]], model.predict_proba(NEW_ROWS))
    assert found.prediction.tolist() == np.where(found.probability_yes >= 0.2, "yes", "no").tolist()


def test_the_first_format_still_loads():
    found, then = sv.load_model(SAVED / "format_1.skops").score_rows(NEW_ROWS), pd.read_csv(SAVED / "format_1.csv")
    np.testing.assert_allclose(found.table.probability_yes, then.probability_yes, atol=1e-6)
    assert found.table.prediction.tolist() == then.prediction.tolist()


@pytest.mark.parametrize("key", installed("classification"))
def test_every_learner_survives_at_both_levels(key, study, tmp_path):
    assert_survives(study.fit(sv.Stack([small(key)], meta=small(key), passthrough=True)), study, tmp_path)


@pytest.mark.parametrize("key", COMBINERS)
def test_every_combiner_survives(key, study, tmp_path):
    narrow = sv.Learner("knn", columns=["body_mass_g"])  # so few columns get a search tree
    assert_survives(study.fit(sv.Stack(["lda", narrow], meta=key, features="labels")), study, tmp_path)


def test_scikit_learns_own_estimators_need_no_vouching(study, tmp_path):
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), ["island"])), LogisticRegression())
    model = study.fit(sv.Stack([("islands", pipeline), ("linear", LinearSVC())]))
    assert_survives(model, study, tmp_path)
    with pytest.raises(sv.DataError, match="unknown categories"):
        model.predict(study.data.frame.assign(island="Atlantis"))


def test_other_types_must_be_vouched_for_both_ways(study, tmp_path):
    model = study.fit(sv.Stack([("own", make_pipeline(FunctionTransformer(np.nan_to_num), LinearSVC()))]))
    with pytest.raises(sv.StackvizError, match=r"does not know: numpy\.nan_to_num"):
        sv.save_model(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())
    assert_survives(model, study, tmp_path, trusted=[np.nan_to_num])
    with pytest.raises(sv.DataError, match=r"does not know: numpy\.nan_to_num"):
        sv.load_model(tmp_path / "model")


def test_an_unknown_type_is_refused_before_it_is_imported(tmp_path, monkeypatch):
    (tmp_path / "stranger.py").write_text("class Thing: ...")
    monkeypatch.syspath_prepend(tmp_path)
    change = {"__module__": "stranger", "__class__": "Thing"}
    path = edited(tmp_path, "schema.json", lambda schema: schema["content"]["trained"].update(change))
    with pytest.raises(sv.DataError, match=r"stranger\.Thing"):
        sv.load_model(path)
    assert "stranger" not in sys.modules


@pytest.mark.parametrize(
    "content", [b"", pickle.dumps(LogisticRegression()), (SAVED / "format_1.skops").read_bytes()[:9000]], ids=len
)
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(sv.DataError, match="not a model saved by stackviz"):
        sv.load_model(tmp_path / "model")


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(sv.DataError, match=r"format 2.*Upgrade"):
        sv.load_model(edited(tmp_path, edit=lambda manifest: manifest.update(format=2, table=None)))


def test_under_another_version_it_predicts_the_same_or_names_that_version(tmp_path):
    def older(manifest):
        manifest["versions"]["scikit-learn"] = "1.0.2"

    def older_and_different(manifest):
        older(manifest)
        manifest["check_answers"][0][0][0] += 0.001

    assert len(sv.load_model(edited(tmp_path, edit=older)).predict(NEW_ROWS)) == len(pd.read_csv(NEW_ROWS))
    with pytest.raises(sv.DataError, match=r"check rows.*pip install .*scikit-learn==1\.0\.2"):
        sv.load_model(edited(tmp_path, edit=older_and_different))


def test_the_manifest_has_versions_and_none_of_the_users_rows(study, tmp_path):
    sv.save_model(study.fit(sv.Stack(["lda"])), tmp_path / "model")
    with ZipFile(tmp_path / "model") as archive:
        manifest = json.loads(archive.read("stackviz.json"))
    assert (manifest["format"], manifest["versions"]["scikit-learn"]) == (1, sklearn.__version__)
    made_up = set(manifest["check_rows"]["bill_length_mm"]) - {None}
    assert len(made_up) > 10
    assert made_up.isdisjoint(study.data.frame.bill_length_mm)
