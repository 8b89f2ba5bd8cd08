"""Every sentence that concludes something, on a case whose answer is known."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import stackviz as sv
from stackviz.analysis.intervals import Interval
from stackviz.analysis.next_step import _drop_harmful
from stackviz.analysis.verdict import TitledScore, outcome_of
from stackviz.engine.train import Fit
from tests.engine.tables import blobs, numbers, study_of

TASKS = ["classification", "regression"]


def views(task):
    """Two learners that each see half of the signal, and one that sees none of it."""
    key = "linear" if task == "regression" else "lda"
    return [sv.Learner(key, name, [column]) for name, column in (("left", "x0"), ("right", "x1"), ("idle", "x2"))]


def halves(task, slopes=(2, 2, 0), rows=1200, **design):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    if task == "regression":
        return study_of(numbers(X, 100 + X @ slopes + rng.normal(size=rows)), **design)
    return study_of(numbers(X, (rng.random(rows) < expit(X @ slopes)).astype(int)), **design)


def figures(sentence):
    return [float(figure) for figure in re.findall(r"[+-]?\d+\.\d+", sentence)]


@pytest.fixture(scope="module", params=TASKS)
def task(request):
    return request.param


@pytest.fixture(scope="module")
def verdict():
    found = halves("classification").run(sv.Stack(views("classification"))).verdict
    return replace(found, alone=sv.Stack(["boosting"], "mean"), slowdown=6.0)


def test_a_stack_that_joins_two_halves_of_the_signal_is_advised_and_proven(task):
    result = halves(task).run(sv.Stack(views(task)))
    verdict = result.verdict
    assert (verdict.advice, verdict.headline) == ("stack", "Use the stack")
    assert verdict.chance > 0.9
    assert f"chance of scoring better than {verdict.best} on" in verdict.chance_text
    assert "ahead of" in verdict.gain_text
    assert verdict.proof_text.startswith("That gain is proven")
    assert verdict.caution == verdict.hindsight == ""
    scores = result.score_table(rival=True)[f"cv_{result.metric.key}"]
    gain, low, high = figures(verdict.gain_text)
    expected = abs(scores["stack"] - scores["best single learner"]) * (1 if task == "regression" else 100)
    assert gain == pytest.approx(expected, rel=0.01)
    assert 0 < low < gain < high


def test_a_vote_that_drowns_the_one_good_learner_is_advised_against(task):
    verdict = halves(task, slopes=(3, 0, 0)).run(sv.Stack(views(task), "vote")).verdict
    assert (verdict.advice, verdict.headline) == ("single", "Use left alone")
    assert verdict.chance < 0.1
    assert "95% chance of scoring at least as well as the stack" in verdict.chance_text
    assert "behind" in verdict.gain_text
    assert verdict.proof_text.startswith("That loss is proven")
    loss, low, high = figures(verdict.gain_text)
    assert low < -loss < high < 0


def test_a_stack_of_twins_is_equal_within_the_documented_margin(task):
    left = views(task)[0]
    twins = sv.Stack([left, left.but(name="twin")], "mean")
    verdict = halves(task).run(twins).verdict
    assert (verdict.outcome, verdict.advice) == ("equal", "single")
    assert verdict.margin == pytest.approx(0.01 * verdict.rival_score if task == "regression" else 0.005)
    assert "ties with" in verdict.gain_text
    assert "too small to matter" in verdict.proof_text
    assert figures(verdict.proof_text) == pytest.approx([verdict.margin if task == "regression" else 0.5], abs=1e-3)
    assert halves(task, margin=1e-5).run(twins).verdict.outcome == "unclear"


@pytest.mark.parametrize(
    ("gain", "outcome"),
    [
        ((0.003, 0.001, 0.005), "equal"),
        ((0.003, 0.001, 0.0051), "better"),
        ((-0.003, -0.0051, -0.001), "worse"),
        ((0.01, -0.0001, 0.02), "unclear"),
        ((-0.01, -0.02, 0.0001), "unclear"),
    ],
)
def test_outcomes(gain, outcome):
    assert outcome_of(Interval(*gain), 0.005) == outcome


@pytest.mark.parametrize(
    ("chance", "headline", "chance_text", "explains"),
    [
        (0.81, "Use the stack", "about an 80% chance of scoring better than Gradient boosting", False),
        (0.29, "Use Gradient boosting alone", "about a 70% chance of scoring at least as well as the stack", True),
    ],
)
def test_without_proof_the_chance_decides(verdict, chance, headline, chance_text, explains):
    unclear = replace(verdict, outcome="unclear", gain=Interval(0.01, -0.01, 0.03), chance=chance)
    assert unclear.headline == headline
    assert chance_text in unclear.chance_text
    assert "ahead of the best single learner by 1.0 points of accuracy (gain -1.0 to +3.0)" in unclear.gain_text
    assert unclear.proof_text.startswith("That is not proven")
    assert ("other tables" in unclear.proof_text) is explains
    assert str(unclear).startswith(f"{headline}. It has {chance_text}")


def test_the_cost_counts_every_fit_of_the_stack_against_one():
    result = halves("classification").run(sv.Stack(views("classification")))

    def taking(seconds, fits):
        return [Fit(fit.predictions, seconds, 0.0, fit.weights) for fit in fits]

    fits = {name: taking(1.0, own) for name, own in result.fits.items()}
    verdict = replace(result, fits=fits, meta_fits=taking(2.0, result.meta_fits)).verdict
    assert verdict.cost_text == f"The stack takes {3 * (5 + 1) + 2} times as long to train as {verdict.best}."


def test_on_noise_the_verdict_says_that_nothing_beats_guessing(task):
    verdict = halves(task, slopes=(0, 0, 0)).run(sv.Stack(views(task))).verdict
    assert verdict.caution.startswith("Neither is clearly better than always guessing")
    assert verdict.caution in str(verdict)


def test_a_learner_that_tops_the_stack_only_in_hindsight_is_explained():
    trees = sv.Stack([sv.Learner("tree", max_depth=depth) for depth in (1, 2, 4, 8)])
    explained = []
    for seed in range(6):
        result = study_of(blobs(90, seed=seed, apart=0), folds=3).run(trees)
        scores = result.score_table(["accuracy"], rival=True).cv_accuracy
        top = scores[result.learners].max()
        explained.append(top > max(scores["stack"], scores["best single learner"]))
        assert bool(result.verdict.hindsight) == explained[-1]
        if explained[-1]:
            expected = [100 * top, 100 * scores["best single learner"]]
            assert figures(result.verdict.hindsight) == pytest.approx(expected, abs=0.06)
    assert any(explained)


def test_a_learner_with_a_higher_loss_is_no_hindsight():
    verdict = halves("regression").run(sv.Stack(views("regression"))).verdict
    assert replace(verdict, top=TitledScore("Other", 2 * verdict.rival_score)).hindsight == ""
    assert replace(verdict, top=TitledScore("Other", verdict.score / 2)).hindsight.startswith("Other scores")


def test_a_learner_on_labels_is_not_called_alone():
    assert "alone" not in str(sv.Stack(["lda"], "mean", features="labels"))


def test_the_next_step_from_labels_is_probabilities_at_no_new_fit():
    study = halves("classification")
    result = study.run(sv.Stack(views("classification"), features="labels"))
    step = result.next_step
    n_fits = study.fit_count
    followed = study.run(step.stack)
    assert (step.action, study.fit_count) == ("Use probabilities", n_fits)
    assert figures(step.reason)[0] == pytest.approx(100 * (followed.verdict.score - result.verdict.score), abs=0.06)


def test_the_next_step_from_a_bad_meta_learner_is_the_pool(task):
    step = halves(task).run(sv.Stack(views(task), "vote")).next_step
    assert (step.action, step.stack.meta) == ("Combine by Weighted pool", "pool")
    assert ", proven)" in step.reason


def test_on_noise_another_meta_learner_is_seldom_suggested():
    stack = sv.Stack(["lda", "naive_bayes", "tree"])
    steps = [study_of(blobs(120, seed=seed, apart=0), folds=3).run(stack).next_step for seed in range(15)]
    assert sum(step.action.startswith("Combine") for step in steps) <= 1


def test_the_next_step_drops_the_idle_learner_and_then_says_that_all_are_needed(task):
    study = halves(task, metric="auto" if task == "regression" else "log_loss")
    step = study.run(sv.Stack(views(task))).next_step
    assert (step.action, step.stack.names) == ("Drop idle", ["left", "right"])
    trimmed = study.run(step.stack)
    assert (trimmed.drop_one().low > 0).all()
    assert str(trimmed.next_step).startswith("Add Gradient boosting: every learner is needed")


def test_the_next_step_names_the_harm_that_a_learner_does():
    study = halves("regression", slopes=(2, 0, 0))
    good = [sv.Learner("linear", name) for name in ("first", "second")]
    result = study.run(sv.Stack([*good, views("regression")[2]], "mean"))
    step = _drop_harmful(result, result.drop_one())
    assert step.action == "Drop idle"
    assert figures(step.reason) == pytest.approx([result.verdict.score - study.run(step.stack).verdict.score], abs=1e-3)


def test_a_stack_of_boosters_is_not_told_to_add_boosting():
    boosters = [sv.Learner("adaboost", name, [column], n_estimators=10) for name, column in (("a", "x0"), ("b", "x1"))]
    assert halves("classification", rows=300, folds=3).run(sv.Stack(boosters)).next_step.action == "Add Extra trees"


def test_comparisons_name_the_winner(task):
    study = halves(task)
    left, right, _ = views(task)
    stacks = {"both": [left, right], "one": [left], "again": [right, left]}
    results = {name: study.run(sv.Stack(learners)) for name, learners in stacks.items()}
    gap = abs(results["both"].verdict.score - results["one"].verdict.score) * (1 if task == "regression" else 100)
    beats = sv.compare(results, "one").sentence("both")
    trails = sv.compare(results, "both").sentence("one")
    assert beats.startswith("“both” beats “one” by")
    assert trails.startswith("“one” trails “both” by")
    assert figures(beats)[0] == figures(trails)[0] == pytest.approx(gap, rel=0.01)
    assert sv.compare(results, "both").outcome("again") == "equal"
    assert "same predictions" in sv.compare(results, "both").sentence("both")


def test_comparisons_tell_equal_from_unknown():
    study = halves("regression")
    left, right, idle = views("regression")
    results = {
        "a": study.run(sv.Stack([left])),
        "b": study.run(sv.Stack([left, idle])),
        "c": study.run(sv.Stack([right])),
    }
    assert "are equal in practice" in sv.compare(results).sentence("b")
    assert "cannot tell" in sv.compare(results).sentence("c")


def test_a_threshold_for_costly_misses_finds_more_and_costs_less():
    decision = halves("classification").run(sv.Stack(views("classification"))).threshold(sv.Threshold(miss=9))
    pattern = r"finds (\d+)% of that class, against (\d+)% at 0.5; .* from ([\d,]+) to ([\d,]+)\."
    found, usually_found, usual_cost, cost = (
        int(figure.replace(",", "")) for figure in re.search(pattern, decision.sentence("yes")).groups()
    )
    assert decision.value == pytest.approx(1 / (9 + 1), abs=0.1)
    assert found > usually_found + 10
    assert cost < usual_cost / 1.5
