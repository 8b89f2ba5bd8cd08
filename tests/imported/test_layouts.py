"""Tables and files as people save them give the same result as arrays."""

import numpy as np
import pandas as pd
import pytest

import stackviz as sv
from stackviz.data import Upload, read
from stackviz.export.tables import table_file
from stackviz.study.imported import Corrections, from_files
from tests.imported.models import IDLE, NEEDED, file_for_each, five_models, upload

MODELS = NEEDED + IDLE


def layout_of(*files, **corrections):
    return from_files([read(file) for file in files], Corrections(**corrections)).layout


def training(table):
    return table[table.fold >= 0]


def with_everything(table):
    """Each model's file also holds the truth and the fold."""
    for name in MODELS:
        own = table[["id", "target", name, "fold"]].rename(columns={name: "y_pred"})
        yield upload(f"{name}_oof.csv", training(own))
        yield upload(f"submission-{name}.csv", own.loc[own.fold < 0, ["id", "y_pred"]])


def named_like_the_truth(table):
    """As in a competition, where every file has the columns of a submission."""
    yield upload("train.csv", training(table)[["id", "fold", "target"]].rename(columns={"target": "claim"}))
    for name in MODELS:
        own = table[["id", name]].rename(columns={name: "claim"})
        yield upload(f"oof_{name}.csv", own[table.fold >= 0])
        yield upload(f"sub_{name}.csv", own[table.fold < 0])


WAYS = {
    "one table": lambda table: [upload("oof.csv", table)],
    "decimal commas": lambda table: [upload("oof.csv", table, sep=";", decimal=",")],
    "parquet": lambda table: [Upload("oof.parquet", table.to_parquet())],
    "folds from 1": lambda table: [upload("a.csv", table.assign(fold=(table.fold + 1).replace(0, "test")))],
    "marked test rows": lambda table: [
        upload("a.csv", table.assign(fold=training(table).fold, is_test=table.fold < 0))
    ],
    "two tables": lambda table: [upload("oof.csv", training(table)), upload("new.csv", table.iloc[1500:, :6])],
    "a file for each": file_for_each,
    "named like the truth": lambda table: list(named_like_the_truth(table)),
    "truth in each file": lambda table: list(with_everything(table)),
}


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("way", WAYS)
def test_every_layout_gives_the_result_of_the_arrays(way, task):
    table, _ = five_models(task)
    expected = sv.from_predictions(table[MODELS], table.target, table.fold)
    result = sv.from_predictions(WAYS[way](table))
    pd.testing.assert_frame_equal(result.fold_scores(), expected.fold_scores())
    to_blend = result.data.unlabelled
    assert list(to_blend.id) == list(table.id[1500:])
    assert to_blend[MODELS].to_numpy() == pytest.approx(table[MODELS][1500:].to_numpy())


@pytest.mark.parametrize("format_", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("source", "options", "learners"),
    [
        ("iris", {}, ["lda", "knn"]),
        ("breast_cancer", {}, ["naive_bayes", "tree"]),
        ("diabetes", {}, ["linear", "knn"]),
        ("diabetes", {"ranges": 3}, ["lda", "knn"]),
        ("diabetes", {"weight": "age"}, ["linear", "knn"]),
        ("led24", {}, ["lda", "knn"]),
        ("diabetes", {"time": "age", "group": False}, ["linear", "knn"]),
    ],
)
def test_an_exported_table_imports_to_the_same_learner_scores(source, options, learners, format_):
    result = sv.Study(sv.load(source, **options), folds=3, n_jobs=1).run(sv.Stack(learners))
    again = sv.from_predictions(Upload(f"oof.{format_}", table_file(result.out_of_fold(), format_).content))
    assert again.learners == learners
    scores = [one.scores.filter(regex="^cv_|^test_").loc[learners] for one in (result, again)]
    pd.testing.assert_frame_equal(*scores, rtol=1e-12)


def test_a_file_of_class_columns_for_each_model():
    rng = np.random.default_rng(0)
    truth = pd.DataFrame({"id": range(60), "animal": rng.choice(["cat", "dog", "eel"], 60)})
    tables = {name: pd.DataFrame(rng.dirichlet([1, 1, 1], 60), columns=["eel", "cat", "dog"]) for name in "ab"}
    files = [upload(f"{name}.csv", table.reset_index(names="id")) for name, table in tables.items()]
    result = sv.from_predictions([upload("labels.csv", truth), *files])
    assert result.probabilities("b").eel.to_numpy() == pytest.approx(tables["b"].eel.to_numpy())


def test_features_and_an_unnamed_truth_are_told_from_the_models():
    table = training(five_models("regression")[0]).rename(columns={"target": "depth"})
    table = table.assign(city=np.resize(["Rome", "Oslo"], len(table)), age=np.arange(len(table)) % 70)
    layout = layout_of(upload("a.csv", table[["city", "depth", "age", *MODELS]]))
    assert (layout.target, list(layout.models), layout.features) == ("depth", MODELS, ("city", "age"))


def test_ratings_with_one_column_for_each_model_are_regression():
    table = training(five_models("regression")[0])
    assert layout_of(upload("a.csv", table.assign(target=table.target.round().clip(48, 52)))).task == "regression"


def test_corrections_overrule_what_is_recognised():
    file = upload("a.csv", five_models()[0])
    layout = layout_of(file, models=["net", "svm"], fold=False, group="fold")
    assert (list(layout.models), layout.fold, layout.group) == (["net", "svm"], None, "fold")
    assert layout.features == ("forest", *IDLE)
    with pytest.raises(sv.DataError, match="no column 'nett'"):
        layout_of(file, models=["nett"])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda own: own[2:], "'net.csv' lacks 2 rows of 'forest.csv'"),
        (lambda own: pd.concat([own, own[:1]]), "In 'net.csv', 'id' repeats"),
        (lambda own: own.drop(columns="id"), "share no identifier"),
        (lambda own: own.assign(target=own.target.to_numpy()[::-1]), "disagree about 'target'"),
        (lambda own: own.assign(id="x" + own.id), "do not line up"),
    ],
)
def test_files_that_do_not_line_up_are_refused(spoil, message):
    table = training(five_models()[0])
    files = [
        upload("forest.csv", table[["id", "target", "forest"]]),
        upload("net.csv", spoil(table[["id", "target", "net"]])),
    ]
    with pytest.raises(sv.DataError, match=message):
        sv.from_predictions(files)


def test_a_model_without_test_predictions_is_named():
    files = [file for file in file_for_each(five_models()[0]) if file.name != "svm_test.csv"]
    with pytest.raises(sv.DataError, match="'svm' has no prediction in 300 rows"):
        sv.from_predictions(files)


def test_what_cannot_be_predictions_with_a_truth_is_not_guessed_at():
    table = training(five_models()[0])
    with pytest.raises(sv.DataError, match="No column looks like the truth"):
        sv.from_predictions(table[MODELS])
    with pytest.raises(sv.DataError, match="seem to predict the classes"):
        sv.from_predictions({"votes": (table.fold + 1) % 5}, table.fold)


def test_the_truth_and_folds_are_no_models_of_the_table_that_they_come_from():
    table = five_models()[0].drop(columns="id")
    assert sv.from_predictions(table, table.target, table.fold).learners == MODELS


def test_a_file_of_logits_is_refused_and_not_taken_for_a_feature():
    table, _ = five_models()
    with pytest.raises(sv.DataError, match="'svm' has numbers outside 0 to 1"):
        sv.from_predictions(file_for_each(table.assign(svm=np.log(table.svm / (1 - table.svm)))))
