"""The verdict over seeded trials, and the advice that follows from dropping learners."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import stackviz as sv
from stackviz.analysis.metrics import metrics_for
from tests.engine.tables import blobs, numbers, study_of

METRICS = metrics_for("classification")
TRIALS = 30
VIEWS = [sv.Learner("lda", "left", ["x0"]), sv.Learner("lda", "right", ["x1"])]


def logistic_truth(rows, slopes, seed=0, bias=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, len(slopes)))
    return numbers(X, (rng.random(rows) < expit(X @ slopes + bias)).astype(int))


@pytest.mark.parametrize(
    ("slopes", "bias"), [([0, 0, 0], 0), ([0, 0, 0], -1.5), ([1.5, -1, 0.5], 0)], ids=["noise", "skewed", "logistic"]
)
def test_where_there_is_nothing_to_gain_at_most_a_tenth_of_verdicts_say_better(slopes, bias):
    stack = sv.Stack(["logistic", "naive_bayes", "tree"])
    tables = (logistic_truth(200, slopes, seed, bias) for seed in range(TRIALS))
    results = [study_of(table, folds=3, test_size=0).run(stack) for table in tables]
    # Flagging more rows truly raises F1 and recall, even on noise.
    for metric in METRICS.keys() - {"f1", "recall"}:
        assert sum(result.judged_by(metric).verdict.outcome == "better" for result in results) <= TRIALS / 10, metric


@pytest.fixture(scope="module")
def complementary():
    study = study_of(logistic_truth(1500, [2, 2, 0]))
    return study, study.run(sv.Stack([*VIEWS, sv.Learner("tree", "idle", ["x2"])]))


@pytest.mark.parametrize("metric", METRICS)
def test_it_finds_the_gain_from_complementary_columns(complementary, metric):
    verdict = complementary[1].judged_by(metric).verdict
    assert verdict.outcome == "better"
    assert verdict.best in ("left", "right")
    assert verdict.gain.value == pytest.approx(abs(verdict.score - verdict.rival_score))


def test_the_rival_is_picked_inside_each_fold():
    learners = {"bayes": GaussianNB(), "line": LogisticRegression(), "stump": DecisionTreeClassifier(max_depth=1)}
    study = study_of(blobs(150, apart=0), test_size=0)
    result = study.run(sv.Stack(learners.items()))
    X, y, ids = study.data.features.to_numpy(), study.data.y, study.fold_ids.to_numpy()

    def inner_accuracy(name, known):
        return np.mean(
            cross_val_predict(learners[name], X[known], y[known], cv=PredefinedSplit(ids[known])) == y[known]
        )

    picks = tuple(max(learners, key=lambda name: inner_accuracy(name, ids != fold)) for fold in range(5))
    assert len(set(picks)) > 1
    assert result.verdict.picks == picks
    rival = np.mean([result.fold_scores().loc[fold, name] for fold, name in enumerate(picks)])
    assert result.verdict.rival_score == pytest.approx(rival)
    gains = result.differences().gain
    np.testing.assert_allclose(gains[result.names], result.scores.cv_accuracy - rival, atol=1e-12)


def test_the_best_learner_alone_runs_as_itself(complementary):
    study, result = complementary
    alone = study.run(result.verdict.alone)
    assert alone.probabilities().equals(result.probabilities(result.verdict.best))
    assert "on its own" in str(alone.verdict)


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
@pytest.mark.parametrize("changes", [{}, {"meta": "lda", "features": "labels", "final": "average"}])
def test_the_loss_from_dropping_a_learner_is_that_of_really_running_without_it(complementary, metric, changes):
    study, stack = complementary[0], complementary[1].stack.but(**changes)

    def score(names):
        return METRICS[metric].sign * study.run(stack.only(names)).score_table([metric]).loc["stack", f"cv_{metric}"]

    expected = [score(stack.names) - score(set(stack.names) - {name}) for name in stack.names]
    np.testing.assert_allclose(study.run(stack).judged_by(metric).drop_one().loss, expected, atol=1e-9)


@pytest.mark.parametrize(("meta", "rows"), [("pool", 5), ("greedy", 5), ("logistic", 5), ("mlr", 10), ("knn", 0)])
def test_weights_favour_the_useful_learners(complementary, meta, rows):
    study, result = complementary
    weights = study.run(result.stack.but(meta=meta)).weights()
    assert weights.shape == (rows, 3)
    assert (weights.idle < weights[["left", "right"]].min(axis=1) / 2).all()


def test_the_chance_foretells_which_stacks_win_on_new_rows():
    chances, wins = [], []
    for seed in range(12):
        study = study_of(logistic_truth(2000, [1.5, seed / 8, 0], seed), test_size=0.9, folds=3, metric="roc_auc")
        for meta in ("pool", "mean", "vote"):
            result = study.run(sv.Stack([*VIEWS, sv.Learner("tree", "idle", ["x2"])], meta))
            scores = result.score_table(["roc_auc"]).test_roc_auc
            chances.append(result.verdict.chance)
            wins.append(scores["stack"] > scores[result.verdict.best])
    chances, wins = np.array(chances), np.array(wins)
    assert wins[chances > 0.5].mean() > 0.6
    assert wins[chances < 0.25].mean() < 0.25
