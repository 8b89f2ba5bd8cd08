"""Users' scorers and row weights."""

import numpy as np
import pytest
from sklearn import metrics as sk

import stackviz as sv
from tests.engine.tables import QUICK, blobs, numbers, study_of


def answers(rows=200):
    frame = blobs(rows, apart=1.5)
    return frame.assign(y=np.array(["yes", "no"])[frame.y])


def held_out(result):
    scored = result.plan.fold_ids >= 0
    return result.data.frame[scored], result.predictions()[scored]


@pytest.mark.parametrize("named", [{"pos_label": "yes"}, {}], ids=["named", "implied"])
def test_a_scorer_of_classes(named):
    result = study_of(answers(), metric=sk.make_scorer(sk.fbeta_score, beta=2, **named)).run(QUICK)
    result = result.judged_by(positive="yes")
    frame, predicted = held_out(result)
    expected = sk.fbeta_score(frame.y.astype(str), predicted, beta=2, pos_label="yes")
    assert result.verdict.score == result.scores.loc["stack", "cv_fbeta_score"] == pytest.approx(expected)
    assert result.judged_by("accuracy").metric.key == "accuracy"
    assert sv.compare({"a": result, "b": result.judged_by("brier")}).results["b"].metric.key == "fbeta_score"


def test_a_scorer_of_probabilities_keeps_its_direction_and_scale():
    result = study_of(answers(), metric=sk.get_scorer("neg_log_loss")).run(QUICK)
    assert result.metric.lower_is_better
    assert result.verdict.score == pytest.approx(result.judged_by("brier").scores.cv_log_loss["stack"])


@pytest.mark.parametrize(("rows", "group"), [(400, None), (400, "unit"), (12_000, None)])
def test_a_resampled_interval_agrees_with_the_formula(rows, group):
    rng = np.random.default_rng(0)
    units = np.arange(rows) // (8 if group else 1)
    X = rng.normal(size=(rows, 2))
    frame = numbers(X, X @ [1, 1] + rng.normal(size=rows)[units], **({"unit": units} if group else {}))
    scorer = sk.make_scorer(sk.mean_absolute_error, greater_is_better=False)
    stack = sv.Stack([sv.Learner("linear", columns=[column]) for column in ("x0", "x1")])
    result = study_of(frame, group=group, metric=scorer).run(stack)
    own, known = result.verdict, result.judged_by("mae").verdict
    assert (own.score, own.gain.value) == pytest.approx((known.score, known.gain.value))
    assert own.gain.high - own.gain.low == pytest.approx(known.gain.high - known.gain.low, rel=0.2)
    assert own.interval.high - own.interval.low == pytest.approx(known.interval.high - known.interval.low, rel=0.2)


@pytest.mark.parametrize("metric", [sk.accuracy_score, sk.make_scorer(sk.mean_absolute_error), 3])
def test_a_scorer_that_cannot_work_is_refused_before_training(metric):
    frame = blobs(classes=3)
    with pytest.raises(sv.SettingError, match="metric"):
        study_of(frame.assign(y=np.array(list("abc"))[frame.y]), metric=metric)


def test_weights_count_in_scores_baselines_curves_and_thresholds():
    frame = answers()
    frame["w"] = np.random.default_rng(0).uniform(0.5, 2, len(frame)) * np.where(frame.y == "yes", 3, 1)
    result = sv.Study(sv.load(frame, "y", weight="w", positive="yes"), n_jobs=1, metric="accuracy").run(QUICK)
    frame, predicted = held_out(result)
    inside = frame.y == "yes"
    scores = result.probabilities().yes[frame.index]
    assert result.verdict.score == pytest.approx(sk.accuracy_score(inside, predicted == "yes", sample_weight=frame.w))
    assert result.baseline() == pytest.approx(np.average(inside, weights=frame.w))
    assert result.class_report().f1["yes"] == pytest.approx(sk.f1_score(inside, scores > 0.5, sample_weight=frame.w))
    roc = result.curve().query("learner == 'stack'")
    assert sk.auc(roc.x, roc.y) == pytest.approx(sk.roc_auc_score(inside, scores, sample_weight=frame.w), abs=1e-3)

    def cost(cut):
        return frame.w[inside != (scores >= cut)].sum()

    decision = result.threshold(sv.Threshold())
    assert cost(decision.value) == pytest.approx(min(map(cost, scores)))
    assert decision.table.cost["cv", "usual"] == pytest.approx(cost(0.5))
