"""The trained model on new rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

import stackviz as sv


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
    table, _, scores = model.score_rows(frame, learners=True, ranked=True)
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
