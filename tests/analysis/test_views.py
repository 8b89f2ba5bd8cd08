"""A result's tables, each worked out again from its public probabilities."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

import stackviz as sv
from stackviz.analysis.diversity import clustered
from stackviz.analysis.held_out import parse_output_column
from tests.engine.tables import QUICK, blobs, study_of

LABELS = ["ant", "bee", "cat"]


def labelled(classes):
    frame = blobs(280, classes, apart=1.5)
    return frame.assign(y=np.array(LABELS)[frame.y]).set_axis([f"row {number}" for number in frame.index])


@pytest.fixture(scope="module")
def study():
    return study_of(labelled(3))


@pytest.fixture(scope="module")
def result(study):
    return study.run(QUICK)


@pytest.fixture(scope="module")
def binary():
    return study_of(labelled(2)).run(QUICK).judged_by(positive="ant")


def held_out(result, name="stack", rows="cv"):
    """The true labels, and a learner's probabilities."""
    chosen = result.plan.fold_ids >= 0 if rows == "cv" else result.plan.fold_ids == -1
    return result.data.frame.y[chosen].astype(str), result.probabilities(name)[chosen]


def guesses(result):
    return pd.DataFrame({name: held_out(result, name)[1].idxmax(axis=1) for name in result.names})


def errors(result):
    return guesses(result).ne(held_out(result)[0], axis=0)


@pytest.mark.parametrize("rows", ["cv", "test"])
@pytest.mark.parametrize("name", ["tree", "stack"])
def test_scores_confusion_and_class_report(result, name, rows):
    y, predictions = held_out(result, name, rows)
    guess = predictions.idxmax(axis=1)
    assert result.scores.loc[name, f"{rows}_accuracy"] == pytest.approx(sk.accuracy_score(y, guess))
    assert result.scores.loc[name, f"{rows}_brier"] == pytest.approx(sk.brier_score_loss(y, predictions))
    assert list(result.confusion(name, rows)) == LABELS
    np.testing.assert_equal(result.confusion(name, rows).to_numpy(), sk.confusion_matrix(y, guess))
    np.testing.assert_allclose(result.confusion(name, rows, True), sk.confusion_matrix(y, guess, normalize="true"))
    np.testing.assert_allclose(result.class_report(name, rows).T, sk.precision_recall_fscore_support(y, guess))


def test_the_baseline_is_the_majority_class(result):
    assert result.baseline() == pytest.approx(held_out(result)[0].value_counts(normalize=True).max())


def test_editing_a_table_leaves_the_result_as_it_was(result):
    table = result.fold_scores()
    expected = table.copy()
    table.iloc[:] = 0
    pd.testing.assert_frame_equal(result.fold_scores(), expected)


def test_diversity_measures(result):
    wrong = errors(result)[result.learners]
    pd.testing.assert_frame_equal(result.error_correlation(), wrong.corr())
    truth = pd.get_dummies(held_out(result)[0])
    for a, b in combinations(result.learners, 2):
        (both, first), (second, neither) = counts = pd.crosstab(wrong[a], wrong[b]).to_numpy()
        np.testing.assert_equal(result.agreement(a, b).to_numpy(), counts)
        odds = both * neither / (first * second)
        one, other = ((gap := truth - held_out(result, name)[1]) - gap.mean() for name in (a, b))
        expected = {
            "disagreement": (wrong[a] != wrong[b]).mean(),
            "double_fault": (wrong[a] & wrong[b]).mean(),
            "q": (odds - 1) / (odds + 1),
            "residual": one.stack().corr(other.stack()),
        }
        assert {key: result.diversity(key).loc[a, b] for key in expected} == pytest.approx(expected)


def test_the_gain_of_a_pair_is_that_of_its_average_over_its_better_half(result):
    y, accuracy = held_out(result)[0], 1 - errors(result).mean()
    for pair in result.pair_gains().itertuples():
        together = (held_out(result, pair.first)[1] + held_out(result, pair.second)[1]).idxmax(axis=1)
        assert pair.gain == pytest.approx((together == y).mean() - accuracy[[pair.first, pair.second]].max())


def test_a_learner_without_errors_has_no_correlation_and_like_learners_cluster():
    frame = blobs().assign(x3=lambda frame: frame.x3 + 50 * frame.y)
    views = [("lda", "x0"), ("tree", "x3"), ("tree", "x2"), ("logistic", "x0")]
    result = study_of(frame).run(sv.Stack([sv.Learner(key, columns=column) for key, column in views]))
    assert result.error_correlation().tree.isna().all()
    order = clustered(result)
    assert abs(order.index("lda") - order.index("logistic")) == 1


def test_the_rows_behind_mistakes(result):
    y, guess, wrong = held_out(result)[0], guesses(result), errors(result)
    cell = result.cell_rows("ant", "bee", "tree")
    assert set(cell.index) == set(y.index[(y == "ant") & (guess.tree == "bee")])
    assert cell.confidence.is_monotonic_decreasing
    assert cell.x0.equals(result.data.frame.x0[cell.index])

    mapped = result.mistake_map()
    pd.testing.assert_frame_equal(mapped.sort_index(), wrong[wrong.any(axis=1)].sort_index())
    assert mapped[result.learners].sum(axis=1).is_monotonic_decreasing

    picks = np.array(result.verdict.picks)[result.plan.fold_ids[result.plan.fold_ids >= 0]]
    rival_wrong = pd.Series([wrong.loc[row, pick] for row, pick in zip(y.index, picks, strict=True)], y.index)
    expected = rival_wrong[rival_wrong != wrong["stack"]].map({True: "rescued", False: "broken"})
    assert result.changed_rows().change.to_dict() == expected.to_dict()


def test_planted_wrong_labels_are_the_suspects():
    frame = blobs(200, apart=8)
    frame.loc[[3, 77], "y"] = 1 - frame.y
    assert sorted(study_of(frame, test_size=0).run(QUICK).suspect_rows().index) == [3, 77]


@pytest.mark.parametrize("fold", [-1, 3])
def test_a_rows_trace_adds_up_to_its_decision(study, fold):
    row = study.fold_ids.index[study.fold_ids == fold][0]
    result = study.run(QUICK.but(meta="greedy"))
    traced = result.trace(row)
    predictions, weights, true, decision = traced.predictions, traced.weights, traced.true, traced.decision
    np.testing.assert_allclose(weights @ predictions.loc[result.learners], result.probabilities().loc[row])
    assert (true, decision) == (study.data.frame.y[row], predictions.loc["stack"].idxmax())


@pytest.mark.parametrize("features", ["probabilities", "labels"])
@pytest.mark.parametrize("meta", ["pool", "mlr", "vote"])
def test_a_rows_arithmetic_adds_up_with_the_bias_of_its_fold(study, meta, features):
    result = study.run(QUICK.but(meta=meta, features=features))
    first, *others = (result.trace(row) for row in study.fold_ids.index[study.fold_ids == 1][:6])
    for traced in others:
        sums = (traced.terms.sum() + first.bias).to_numpy()
        np.testing.assert_allclose(
            softmax(sums) if meta == "pool" else sums / sums.sum(), traced.predictions.loc["stack"]
        )


def test_the_out_of_fold_table_names_each_model_and_class(study, result):
    table = result.out_of_fold()
    *columns, fold, truth = table
    assert table[fold].equals(study.fold_ids)
    assert table[truth].tolist() == study.data.frame.y.tolist()
    parsed = [parse_output_column(column, LABELS) for column in columns]
    assert parsed == [(name, label) for name in result.names for label in LABELS]
    for column, (name, label) in zip(columns, parsed, strict=True):
        assert table[column].equals(result.probabilities(name)[label])
    assert result.predictions("tree").tolist() == result.probabilities("tree").idxmax(axis=1).tolist()


def test_rows_that_are_never_scored_have_no_prediction():
    study = study_of(blobs().assign(day=range(120)), time="day")
    assert study.run(QUICK).predictions().isna().equals(study.fold_ids == -2)


def test_the_ambiguity_of_classes_is_in_brier_scores(result, binary):
    for one in (result, binary):
        found = one.ambiguity()
        np.testing.assert_allclose(found.table.error, one.scores.cv_brier[one.learners])
        assert found.learners_error - found.ambiguity == pytest.approx(found.average_error)


def test_a_used_result_can_be_pickled(binary):
    binary.threshold(sv.Threshold())
    expected = (str(binary.verdict), str(binary.next_step), binary.scores.to_string())
    copy = pickle.loads(pickle.dumps(binary))
    assert (str(copy.verdict), str(copy.next_step), copy.scores.to_string()) == expected
    assert str(pickle.loads(pickle.dumps(binary.verdict))) == expected[0]


@pytest.mark.parametrize("rule", [{"miss": 5}, {}, {"rule": "top", "share": 0.1}, {"rule": "fixed", "value": 0.2}])
def test_the_threshold_curve_passes_through_the_figures_beside_it(binary, rule):
    decision = binary.threshold(sv.Threshold(**rule))
    curve = decision.curve.set_index("threshold")
    for which, threshold in {"usual": 0.5, "chosen": decision.value}.items():
        for column in ("cost", "recall"):
            assert curve.loc[threshold, column] == pytest.approx(decision.table.loc[("cv", which), column])


@pytest.mark.parametrize("name", ["tree", "stack"])
def test_curves(binary, name):
    y, predictions = held_out(binary, name)
    inside, scores = y == "ant", predictions.ant

    def points(kind):
        return binary.curve(kind).set_index("learner").loc[name].to_numpy().T

    false, true, _ = sk.roc_curve(inside, scores, drop_intermediate=False)
    np.testing.assert_allclose(points("roc"), [false, true])
    np.testing.assert_allclose(points("gains"), [true * inside.mean() + false * (~inside).mean(), true])
    precision, recall, _ = sk.precision_recall_curve(inside, scores)
    np.testing.assert_allclose(points("precision_recall"), [recall[-2::-1], precision[-2::-1]])
    observed, predicted = calibration_curve(inside, scores, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(points("calibration"), [predicted, observed])


def test_each_threshold_rule_does_as_well_as_trying_every_cut(binary):
    y, predictions = held_out(binary)
    inside, scores = (y == "ant").to_numpy(), predictions.ant.to_numpy()

    def flagged(**rule):
        return scores >= binary.threshold(sv.Threshold(**rule)).value

    def cost(flags):
        return 5 * (inside & ~flags).sum() + (flags & ~inside).sum()

    def balanced(flags):
        return (flags[inside].mean() + (~flags[~inside]).mean()) / 2

    cuts = [scores >= cut for cut in scores]
    assert cost(flagged(miss=5)) == min(map(cost, cuts))
    assert balanced(flagged(rule="metric", metric="balanced_accuracy")) == pytest.approx(max(map(balanced, cuts)))
    best_f1 = max(2 * (cut & inside).sum() / (cut.sum() + inside.sum()) for cut in cuts)
    assert sk.f1_score(inside, flagged(rule="metric", metric="f1")) == pytest.approx(best_f1)
    assert flagged(rule="recall", share=0.9).sum() == min(cut.sum() for cut in cuts if cut[inside].mean() >= 0.9)
    assert flagged(rule="top", share=0.1).sum() == 21

    decision, (y, predictions) = binary.threshold(sv.Threshold(miss=5)), held_out(binary, rows="test")
    (_, false_alarms), (misses, _) = sk.confusion_matrix(y == "ant", predictions.ant >= decision.value)
    assert decision.table.cost["test", "chosen"] == 5 * misses + false_alarms
    assert decision.table.cost["cv", "chosen"] < decision.table.cost["cv", "usual"]


def test_a_threshold_chosen_on_noise_earns_nothing():
    rule, rights = sv.Threshold(rule="metric", metric="accuracy"), []
    for seed in range(20):
        result = study_of(blobs(60, seed=seed, apart=0), folds=3, test_size=0).run(sv.Stack(["lda"], "mean"))
        rights.append(1 - result.threshold(rule).table.cost["cv", "chosen"] / 60)
    assert np.mean(rights) == pytest.approx(0.5, abs=3 * 0.5 / np.sqrt(20 * 60))


def test_only_results_on_the_same_rows_are_paired(study, result):
    other, reseeded = study.run(QUICK.but(meta="vote")), study.but(seed=1).run(QUICK)
    found = sv.compare({"pool": result, "vote": other, "reseeded": reseeded})
    gaps = errors(result)["stack"].astype(int) - errors(other)["stack"]
    assert found.table.gain["vote"] == pytest.approx(gaps.mean())
    assert found.table.gain_high["vote"] == pytest.approx(gaps.mean() + 2.5 * gaps.sem(), rel=1e-3)
    assert set(found.disagreements("vote").index) == set(
        gaps.index[guesses(result)["stack"] != guesses(other)["stack"]]
    )
    assert np.trace(found.confusion_difference("vote")) == gaps.sum()
    assert list(found.settings().index) == ["meta learner", "seed"]
    assert np.isnan(found.table.gain["reseeded"])
    with pytest.raises(sv.SettingError, match="not paired"):
        found.fold_scores("reseeded")
