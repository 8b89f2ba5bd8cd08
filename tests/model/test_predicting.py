"""The trained model on new rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

import stackviz as sv
from stackviz.cli import main


@pytest.fixture(scope="module")
def frame():
    return sv.load("penguins").frame.dropna().astype({"island": str, "sex": str, "species": str})


@pytest.fixture(scope="module")
def model(frame):
    data = sv.load(frame, "sex", roles={"year": "category"}, ignore="island", positive="female")
    return sv.Study(data, folds=3, n_jobs=1).fit(sv.Stack(["logistic", "lda"]), threshold=0.3)


def test_a_single_learner_is_that_learner_trained_on_all_rows(frame):
    X, tree = frame[["bill_length_mm", "body_mass_g"]], DecisionTreeClassifier(max_depth=3, random_state=0)
    model = sv.Study(sv.load(X.assign(sex=frame.sex), "sex"), n_jobs=1).fit(sv.Stack([("tree", tree)], meta="mean"))
    np.testing.assert_allclose(model.predict_proba(X), tree.fit(X, frame.sex).predict_proba(X))


def test_columns_match_by_name_and_rows_keep_their_order_and_index(model, frame):
    new = frame.sample(30, random_state=0).drop(columns="sex").iloc[:, ::-1].assign(note="keep me")
    table, _, scores = model.score_rows(new)
    pd.testing.assert_frame_equal(table.iloc[:, :-3], new)
    assert list(table.columns[-3:]) == ["prediction", "probability_female", "probability_male"]
    np.testing.assert_allclose(table.iloc[:, -2:], model.predict_proba(frame)[frame.index.get_indexer(new.index)])
    assert scores is None


def test_a_missing_column_is_named(model, frame):
    with pytest.raises(sv.DataError, match=r"lack 1 column.*body_mass_g"):
        model.predict(frame.drop(columns="body_mass_g"))


def test_odd_values_predict_and_are_named(model, frame):
    new = frame.head(20).assign(body_mass_g=frame.body_mass_g / 1000)
    new.loc[0, ["species", "bill_depth_mm", "bill_length_mm"]] = "Emperor", np.nan, 1e300
    table, notes, _ = model.score_rows(new)
    np.testing.assert_allclose(table.probability_female + table.probability_male, 1)
    for named in ("Emperor", "bill_depth_mm", "bill_length_mm", "body_mass_g"):
        assert named in " ".join(notes)


def test_case_and_spacing_do_not_change_a_category(model, frame):
    shouted = frame.assign(species=" " + frame.species.str.upper())
    np.testing.assert_array_equal(model.predict_proba(shouted), model.predict_proba(frame))


def test_threshold_ranking_scores_and_each_learner(model, frame):
    table, _, scores = model.score_rows(frame.assign(body_mass_g=frame.body_mass_g + 1), learners=True, ranked=True)
    assert table.probability_female.is_monotonic_decreasing
    assert table.prediction.tolist() == np.where(table.probability_female >= 0.3, "female", "male").tolist()
    assert scores["accuracy"] == pytest.approx(accuracy_score(table.sex, table.prediction))
    assert scores["log_loss"] == pytest.approx(log_loss(table.sex, table.probability_male), abs=1e-5)
    assert (table.lda_prediction == "male").equals(table.lda_probability_male > 0.5)


def test_earlier_predictions_in_the_input_are_kept(model, frame):
    table = frame.head(5).assign(prediction="mine")
    for _ in range(2):
        table = model.score_rows(table).table
    assert table.columns.is_unique
    assert table["prediction (input)"].tolist() == ["mine"] * 5


def test_a_clone_trains_with_the_same_roles(model, frame):
    again = clone(model).fit(frame, frame.sex)  # the target among the columns must not become a feature
    np.testing.assert_allclose(again.predict_proba(frame), model.predict_proba(frame))
    assert again.predict(frame).tolist() == model.predict(frame).tolist()


def test_it_works_in_cross_val_score(model, frame):
    assert cross_val_score(model, frame.drop(columns="sex"), frame.sex, cv=2, error_score="raise").mean() > 0.6


def test_only_rows_that_it_was_not_trained_on_are_scored(model, frame, tmp_path):
    new = frame.head(40).assign(bill_length_mm=lambda rows: rows.bill_length_mm + 0.05)
    pd.concat([frame.tail(100), new]).iloc[:, ::-1].to_csv(tmp_path / "mixed.csv", index=False)
    table, notes, scores = model.score_rows(tmp_path / "mixed.csv")
    assert len(table) == 140
    assert scores["log_loss"] == pytest.approx(log_loss(new.sex, model.predict_proba(new)))
    assert (
        "The scores leave out 100 rows that the model was trained on, and rest on 40 rows that it never saw." in notes
    )

    _, notes, scores = model.score_rows(frame)
    assert scores is None
    assert "trained on every one" in notes[-1]


def test_trained_rows_are_known_after_a_cast_to_float32(model, frame):
    assert model.score_rows(frame.astype({"bill_length_mm": "float32", "bill_depth_mm": "float32"})).scores is None


def test_trained_rows_of_every_kind_of_column_are_known_in_a_saved_model(tmp_path):
    path = Path(__file__).parents[2] / "sample_data" / "generated_churn.csv"
    sv.save_model(sv.Study(sv.load(path), folds=2, n_jobs=1).fit(sv.Stack(["lda"])), tmp_path / "model")
    assert sv.load_model(tmp_path / "model").score_rows(path).scores is None


def coarse_rows(n_rows, n_values, seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.integers(n_values, size=(n_rows, 3)), columns=list("abc"))
    return rows.assign(y=np.where(rows.a + rng.normal(0, n_values / 2, n_rows) > n_values / 2, "yes", "no"))


@pytest.mark.parametrize("n_values", [3, 9])
def test_new_rows_that_equal_trained_ones_by_chance_are_all_scored(n_values):
    model = sv.Study(sv.load(coarse_rows(600, n_values, 0), "y"), folds=2, n_jobs=1).fit(sv.Stack(["lda"]))
    new = coarse_rows(5000, n_values, 1)
    table, notes, scores = model.score_rows(new)
    assert scores["accuracy"] == pytest.approx(accuracy_score(new.y, table.prediction))
    assert "equal by chance" in notes[-1]


@pytest.mark.parametrize(("n_values", "n_rows"), [(3, 600), (9, 200)])
def test_a_coarse_training_table_is_known_whole_or_where_chance_cannot_explain_it(n_values, n_rows):
    rows = coarse_rows(600, n_values, 0)
    model = sv.Study(sv.load(rows, "y"), folds=2, n_jobs=1).fit(sv.Stack(["lda"]))
    assert model.score_rows(rows.sample(n_rows, random_state=0)).scores is None


@pytest.fixture
def test_file(frame, tmp_path):
    rows = frame.head(7).drop(columns="sex")
    rows.insert(2, "bird_id", ["007", "1.50", "12345678901234567890", "1e3", "@ann", "Zoë", "NA"])
    rows.to_csv(tmp_path / "test.csv", index=False)
    return tmp_path / "test.csv"


def test_a_submission_has_the_identifier_as_written(model, test_file, tmp_path, capsys):
    sv.save_model(model, tmp_path / "model")
    main(["predict", str(tmp_path / "model"), str(test_file), "--submission", "-o", str(tmp_path / "out.csv")])
    lines = [
        f"{name},{sex}"
        for name, sex in zip(
            pd.read_csv(test_file, dtype=str, na_filter=False).bird_id, model.predict(test_file), strict=True
        )
    ]
    assert (tmp_path / "out.csv").read_text("utf-8").splitlines() == ["bird_id,sex", *lines]
    assert "could run 1 cell" in capsys.readouterr().err


def test_a_submission_of_probabilities_and_a_named_identifier(model, test_file, frame):
    table = model.submission(test_file, "island", probability=True).table
    assert list(table) == ["island", "sex"]
    np.testing.assert_allclose(table.sex, model.predict_proba(test_file)[:, 0])  # female is the positive class
    with pytest.raises(sv.DataError, match="looks like an identifier"):
        model.submission(frame)
