"""Imported predictions as a result. Expected values come from scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score, log_loss, root_mean_squared_error

import stackviz as sv
from tests.imported.models import IDLE, NEEDED, five_models

MODELS = NEEDED + IDLE
TASKS = ["classification", "regression"]


def imported(task="classification", with_test_truth=False, **options):
    table, truth = five_models(task)
    y = truth if with_test_truth else table.target
    return sv.from_predictions({name: table[name] for name in MODELS}, y, table.fold, **options), table, truth


def test_learners_score_what_scikit_learn_says():
    result, table, truth = imported(with_test_truth=True)
    for rows, chosen in (("cv", table.fold >= 0), ("test", table.fold < 0)):
        said = table.net[chosen]
        assert result.scores.loc["net", f"{rows}_log_loss"] == pytest.approx(log_loss(truth[chosen], said))
        assert result.scores.loc["net", f"{rows}_accuracy"] == accuracy_score(truth[chosen] == "yes", said > 0.5)


def test_each_folds_combiner_trains_on_the_other_folds_alone():
    result, table, truth = imported("regression", with_test_truth=True, meta="mlr")
    expected = np.empty(len(table))
    for fold in range(-1, 5):
        known = (table.fold != fold) & (table.fold >= 0)
        expected[table.fold == fold] = (
            table.loc[table.fold == fold, MODELS] @ nnls(table.loc[known, MODELS], truth[known])[0]
        )
    assert result.predictions().to_numpy() == pytest.approx(expected)
    is_test = table.fold < 0
    assert result.verdict.score == pytest.approx(root_mean_squared_error(truth[is_test], expected[is_test]))


@pytest.mark.parametrize("task", TASKS)
def test_the_verdict_leads_with_test_rows_and_otherwise_says_not_nested(task):
    with_test = imported(task, with_test_truth=True)[0]
    assert "On the test rows" in str(with_test.verdict)
    assert with_test.verdict.score == with_test.interval(rows="test").value
    without = imported(task)[0]
    assert "not nested" in str(without.verdict)
    assert without.verdict.score == without.interval().value
    assert all("not nested" in text for result in (with_test, without) for text in (repr(result), sv.report(result)))


def test_no_training_score_or_time_is_made_up():
    result = imported()[0]
    assert result.scores.filter(regex="^train_|seconds").isna().all(axis=None)
    assert result.verdict.cost_text == ""
    with pytest.raises(sv.SettingError, match="no training scores"):
        result.confusion(rows="train")


@pytest.mark.parametrize("task", TASKS)
def test_the_search_names_the_two_models_that_add_nothing(task):
    found = sv.StoredStudy(imported(task)[0]).search()
    assert found.smallest.names == NEEDED
    assert found.advice.startswith("Drop old_forest and guess:")
    assert "not nested" in repr(found)
    assert set(found.metas.index) <= {"pool", "mlr", "greedy", "mean"}
    sv.plot.search(found)


@pytest.mark.parametrize("task", TASKS)
def test_every_view_works_without_an_estimator(task):
    table, truth = five_models(task, n_rows=300)
    region = pd.DataFrame({"region": np.resize(["north", "south"], len(table))})
    result = sv.from_predictions(table[MODELS], truth, table.fold, features=region, groups=np.arange(len(table)))
    study = sv.StoredStudy(result)
    assert list(result.segments("region").rows) == [150, 150]
    assert result.drop_one().loss[NEEDED].min() > result.drop_one().loss[IDLE].max()
    fewer = study.run(study.stack(NEEDED, meta="greedy"))
    on_test = result.metric.sign * (fewer.interval(rows="test").value - result.interval(rows="test").value)
    sentence = sv.compare({"all": result, "fewer": fewer}).sentence("fewer")
    assert sentence.startswith(f"On the test rows “fewer” gains {result.metric.number(on_test, signed=True)} (")
    swept = study.sweep(meta=["pool", "mean", "vote"])
    assert swept.table.score[1] == study.run(study.stack(meta="mean")).interval().value
    sv.plot.sweep(swept)
    for chart in ("stack", "fold_scores", "differences", "error_correlation", "weights", "drop_one", "mistake_map"):
        getattr(sv.plot, chart)(result)
    if task == "classification":
        assert result.threshold(sv.Threshold(miss=5)).value < 0.5
        assert set(result.curve().learner) >= set(MODELS)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda study: study.run(study.stack(meta="logistic")), "Choose a combiner"),
        (lambda study: study.sweep(meta=["pool", "tree"]), "Choose a combiner"),
        (lambda study: study.run(sv.Stack(["lda"])), "no predictions of 'lda'"),
        (lambda study: study.run(study.stack(final="average")), "no fold models"),
        (lambda study: study.sweep(folds=[3, 5]), "folds and the seed cannot change"),
        (lambda study: study.importance(), "needs trained learners"),
        (lambda study: study.find(5), "needs trained learners"),
        (lambda study: study.lesson("features"), "needs trained learners"),
        (lambda study: sv.Study(study.data), "StoredStudy"),
    ],
)
def test_what_needs_a_trained_learner_says_so(ask, message):
    with pytest.raises(sv.SettingError, match=message):
        ask(sv.StoredStudy(imported()[0]))


def test_a_saved_combiner_blends_the_rows_without_a_truth(tmp_path):
    result, table, truth = imported("regression", meta="mlr")
    sv.save_model(sv.StoredStudy(result).fit(), tmp_path / "blend")
    known = table.fold >= 0
    expected = table.loc[~known, MODELS] @ nnls(table.loc[known, MODELS], truth[known])[0]
    assert sv.load_model(tmp_path / "blend").predict(result.data.unlabelled) == pytest.approx(expected.to_numpy())


def test_probabilities_of_the_first_class_are_read_and_blended_as_such():
    table, _ = five_models()
    result = sv.from_predictions(1 - table[MODELS], table.target, table.fold, meta="mean")
    assert any("as the probability of 'no'" in note for note in result.notes)
    blended = sv.StoredStudy(result).fit().predict_proba(result.data.unlabelled)
    assert blended[:, 1] == pytest.approx(table.loc[table.fold < 0, MODELS].mean(axis=1).to_numpy())


def test_tables_go_by_their_index_and_columns_by_their_class():
    rng = np.random.default_rng(0)
    y = pd.Series(rng.choice(["a", "b", "c"], 90), index=[f"r{number}" for number in range(90)])
    table = pd.DataFrame(rng.dirichlet([1, 1, 1], 90), y.index, ["a", "b", "c"])
    result = sv.from_predictions({"array": table.to_numpy(), "mixed": table.iloc[::-1, [2, 0, 1]], "stack": table}, y)
    assert len(result.learners) == 3
    for name in result.learners:
        pd.testing.assert_frame_equal(result.probabilities(name), table, check_column_type=False)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda own: own[:-1], "'net' has 1,799 rows, and the truth has 1,800"),
        (lambda own: own.set_axis(own.index + 5), "does not line up"),
        (lambda own: own.mask(own.index == 1007), r"'net' has no prediction in 1 row \(row 1007\)"),
        (lambda own: own * 100, "outside 0 to 1"),
        (lambda own: np.column_stack([own, own]), "do not sum to 1"),
        (lambda own: np.column_stack([own] * 3), "3 columns, and the truth has 2 classes"),
    ],
)
def test_bad_predictions_are_refused_by_name(spoil, message):
    table, _ = five_models()
    table.index += 1000
    with pytest.raises(sv.DataError, match=message):
        sv.from_predictions({"forest": table.forest, "net": spoil(table.net)}, table.target, table.fold)


def test_an_index_that_could_line_up_in_two_ways_is_refused():
    table, truth = five_models()
    with pytest.raises(sv.DataError, match="by index or by position"):
        sv.from_predictions(table[MODELS], pd.Series(truth).sample(frac=1, random_state=0))


@pytest.mark.parametrize("with_test_truth", [False, True])
def test_in_sample_predictions_raise_an_alarm(with_test_truth):
    table, truth = five_models()
    known = table.fold >= 0
    forest = RandomForestClassifier(30, random_state=0).fit(table.loc[known, ["forest"]], truth[known])
    table["seen"] = forest.predict_proba(table[["forest"]])[:, 1]
    y = truth if with_test_truth else table.target
    with pytest.warns(UserWarning, match="of 'seen' look in-sample"):
        result = sv.from_predictions(table[[*MODELS, "seen"]], y, table.fold)
    assert "in-sample" in str(result.verdict)
    assert result.next_step.action == "Drop seen"
    study = sv.StoredStudy(result)
    found = study.search()
    assert found.smallest.names == NEEDED
    assert "in-sample" not in str(study.run(found.smallest).verdict)
    assert "seen" in study.search(result.learners).smallest.names
    assert not sv.from_predictions(table[MODELS], y, table.fold).data.alarms


def test_shuffled_and_reversed_models_get_a_note():
    table, truth = five_models()
    spoiled = {"forest": table.forest, "svm": table.svm, "back": 1 - table.net, "mixed": table.net.to_numpy()[::-1]}
    notes = " ".join(sv.from_predictions(spoiled, truth).notes)
    assert "'back' run against the truth" in notes
    assert "'mixed' are no better than chance" in notes


def test_drawn_folds_keep_groups_together():
    table, truth = five_models()
    groups = np.arange(len(table)) // 9
    result = sv.from_predictions(table[MODELS], truth, groups=groups)
    assert pd.Series(result.plan.fold_ids).groupby(groups).nunique().max() == 1
