"""`stackviz blend`, `run --out-of-fold`, and `predict` with a saved combiner."""

import json

import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from stackviz.cli import main
from tests.imported.models import NEEDED, file_for_each, five_models


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(table, folder):
    for file in file_for_each(table):
        (folder / file.name).write_bytes(file.content)
    return [file.name for file in file_for_each(table)]


def test_blend_says_what_to_drop_and_writes_a_submission_and_a_combiner(tmp_path, capsys):
    table, truth = five_models("regression")
    assert main(["blend", *written(table, tmp_path), "--smallest", "-o", "blend.csv", "--save", "combiner"]) == 0
    printed = capsys.readouterr().out
    assert "Drop old_forest and guess" in printed
    assert "cross-validated (not nested)" in printed
    assert "training" not in printed
    test_rows = table[table.fold < 0]
    unpulled = LinearRegression().fit(table.loc[table.fold >= 0, NEEDED], truth[table.fold >= 0])
    blend = pd.read_csv("blend.csv", dtype={"id": str})
    assert list(blend.id) == list(test_rows.id)
    assert blend.target.to_numpy() == pytest.approx(
        unpulled.predict(test_rows[NEEDED]), abs=0.05
    )  # the pool's pull is slight

    test_rows[["svm", "id", "net", "forest"]].to_csv("later.csv", index=False)
    assert main(["predict", "combiner", "later.csv", "--submission", "-o", "again.csv"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv("again.csv", dtype={"id": str}), blend)


def test_the_table_of_a_run_blends_again_with_the_same_learner_scores(capsys):
    assert main(["run", "wine", "--learners", "lda,knn", "--jobs", "1", "--json", "--out-of-fold", "oof.csv"]) == 0
    ran = json.loads(capsys.readouterr().out)
    assert main(["blend", "oof.csv", "--meta", "pool", "--json"]) == 0
    blended = json.loads(capsys.readouterr().out)
    assert (blended["nested"], blended["verdict_rows"]) == (False, "test")
    for name in ("lda", "knn"):
        for score in ("cv_log_loss", "cv_roc_auc", "test_accuracy"):
            assert blended["scores"][name][score] == pytest.approx(ran["scores"][name][score], rel=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--meta", "logistic"], "Choose a combiner"),
        (["--keep", "net,nett"], "no predictions of 'nett'"),
        (["-o", "oof.csv"], "would overwrite the input"),
        (["-o", "out.csv"], "hold none"),
    ],
)
def test_a_mistake_is_named(options, message, capsys):
    five_models(n_test_rows=0)[0].to_csv("oof.csv", index=False)
    assert main(["blend", "oof.csv", *options]) == 2
    assert message in capsys.readouterr().err
