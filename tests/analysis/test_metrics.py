"""Scores against scikit-learn, their standard errors against a jackknife, and intervals at the bounds."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import binomtest, norm
from sklearn import metrics as sk

from stackviz.analysis.intervals import time_blocks
from stackviz.analysis.metrics import METRICS, metric_named, metrics_for
from stackviz.analysis.metrics.probabilities import chance_precisions
from stackviz.analysis.scorer import Scorer
from stackviz.errors import SettingError
from stackviz.task import Classification, Regression


def of_guesses(score):
    return lambda y, predictions, **more: score(y, predictions.argmax(axis=1), **more)


def of_positive(score):
    def averaged(y, predictions, **more):
        average = "binary" if predictions.shape[1] == 2 else "macro"
        return score(y, predictions.argmax(axis=1), average=average, **more)

    return averaged


def of_ranks(score):
    def averaged(y, predictions, **more):
        codes = [1] if predictions.shape[1] == 2 else range(predictions.shape[1])
        return np.mean([score(y == code, predictions[:, code], **more) for code in codes])

    return averaged


PEERS = {
    "accuracy": of_guesses(sk.accuracy_score),
    "balanced_accuracy": of_guesses(sk.balanced_accuracy_score),
    "f1_macro": of_guesses(partial(sk.f1_score, average="macro")),
    "mcc": of_guesses(sk.matthews_corrcoef),
    "roc_auc": of_ranks(sk.roc_auc_score),
    "average_precision": of_ranks(sk.average_precision_score),
    "log_loss": sk.log_loss,
    "brier": sk.brier_score_loss,
    "f1": of_positive(sk.f1_score),
    "precision": of_positive(sk.precision_score),
    "recall": of_positive(sk.recall_score),
    "rmse": sk.root_mean_squared_error,
    "mae": sk.mean_absolute_error,
    "r2": sk.r2_score,
    "rmsle": sk.root_mean_squared_log_error,
}
LOSSES = ("log_loss", "brier", "rmse", "mae", "rmsle")
CASES = [(key, n_outputs) for key in metrics_for("classification") for n_outputs in (2, 4)]
CASES += [(key, 1) for key in metrics_for("regression")]
WEIGHTS = np.random.default_rng(5).uniform(0.0002, 0.002, 300)


def opinion(n_outputs, seed, rows=300):
    """The same skewed target for every seed, and predictions of it; probabilities have many ties."""
    noise = np.random.default_rng(seed).normal(size=(rows, n_outputs))
    if n_outputs == 1:
        y = np.random.default_rng(0).gamma(5, 10, rows)
        return y, y[:, None] * np.exp(noise / 5)
    y = np.random.default_rng(0).choice(n_outputs, rows, p=softmax(-0.5 * np.arange(n_outputs)))
    return y, softmax((noise + np.eye(n_outputs)[y]).round(1), axis=1)


def scorer_of(key, y, folds=1, units=None, **more):
    rows = np.arange(len(y))
    return Scorer(METRICS[key], rows, np.array(y), rows * folds // len(y), rows if units is None else units, 1, **more)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(("key", "n_outputs"), CASES)
def test_scores_equal_scikit_learns(key, n_outputs, weights):
    y, predictions = opinion(n_outputs, seed=1)
    scorer = scorer_of(key, y, folds=3, weights=weights)

    def peer(rows):
        return PEERS[key](y[rows], predictions[rows], sample_weight=None if weights is None else weights[rows])

    by_fold = [peer(rows) for rows in np.split(np.arange(300), 3)]
    np.testing.assert_allclose(scorer.fold_scores(predictions), by_fold)
    expected = np.mean(by_fold) if key in ("roc_auc", "average_precision") else peer(np.arange(300))
    assert scorer.score(predictions) == pytest.approx(expected)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(("key", "n_outputs"), CASES)
def test_influences_and_paired_intervals_agree_with_a_jackknife(key, n_outputs, weights):
    (y, predictions), (_, other) = (opinion(n_outputs, seed) for seed in (1, 2))
    scorer = scorer_of(key, y, weights=weights)
    kept = [np.delete(np.arange(len(y)), row) for row in range(len(y))]
    own, reference = (np.array([scorer.only(rows).score(one[rows]) for rows in kept]) for one in (predictions, other))
    assert np.corrcoef(scorer.measure(predictions).variation, -own)[0, 1] > 0.99
    (gain,) = scorer.gains([predictions], other)
    rise = PEERS[key](y, predictions, sample_weight=weights) - PEERS[key](y, other, sample_weight=weights)
    assert gain.value == pytest.approx(-rise if key in LOSSES else rise)
    assert gain.high - gain.value == pytest.approx(2.5 * np.sqrt(len(y) - 1) * np.std(own - reference), rel=0.08)


def test_agreeing_on_all_of_a_rare_class_does_not_make_a_gain_certain():
    y = np.repeat([0, 1], [180, 20])
    constant, jumpy = np.tile([1.0, 0.0], (2, 200, 1))
    jumpy[:9] = [0.0, 1.0]  # one lucky hit among the 20 would have tied them
    (gain,) = scorer_of("balanced_accuracy", y).gains([constant], jumpy)
    assert gain.value == pytest.approx(9 / 180 / 2)
    assert gain.low < 0


@pytest.mark.parametrize("n_wrong", [0, 1, 20, 45])
def test_the_interval_of_accuracy_is_wilsons(n_wrong):
    y = np.arange(45) % 2
    guesses = np.where(np.arange(45) < n_wrong, 1 - y, y)
    expected = binomtest(45 - n_wrong, 45).proportion_ci(1 - 2 * norm.sf(2.5), "wilson")
    assert scorer_of("accuracy", y).interval(np.eye(2)[guesses])[1:] == pytest.approx(tuple(expected), abs=0.003)


@pytest.mark.parametrize(("key", "n_outputs"), CASES)
def test_no_interval_lacks_width_or_passes_a_bound(key, n_outputs):
    least, most = METRICS[key].bounds
    for seed in range(10):
        y, predictions = opinion(n_outputs, seed, rows=25)
        scorer = scorer_of(key, y)
        perfect = y[:, None] if n_outputs == 1 else np.eye(n_outputs)[y]
        nearly = np.where(np.arange(25)[:, None] < 3, predictions, perfect)
        for one in (predictions, perfect, nearly):
            value, low, high = scorer.interval(one)
            assert least <= low <= value <= high <= most
            assert low < high
            (gain,) = scorer.gains([one], one)
            assert gain.low < gain.value == 0 < gain.high


def test_copies_of_a_row_do_not_narrow_an_interval():
    y, predictions = opinion(2, seed=1)
    copied = np.repeat(np.arange(len(y)), 4)
    interval = scorer_of("accuracy", y[copied], units=copied).interval(predictions[copied])
    assert interval == pytest.approx(scorer_of("accuracy", y).interval(predictions))


def test_in_time_order_intervals_cover_although_errors_come_in_spells():
    y = np.arange(1000) % 2
    plain = scorer_of("accuracy", y, folds=5)
    timed = replace(plain, times=np.arange(1000))
    covered = []
    for seed in range(200):
        is_wrong = np.repeat(np.random.default_rng(seed).integers(2, size=25), 40)
        intervals = [scorer.interval(np.eye(2)[y ^ is_wrong]) for scorer in (plain, timed)]
        covered.append([low < 0.5 < high for _, low, high in intervals])
    by_rows, by_blocks = np.mean(covered, axis=0)
    assert by_rows < 0.5
    assert by_blocks > 0.95


def test_a_block_of_time_never_parts_a_moment():
    times = np.random.default_rng(0).integers(30, size=500)
    blocks = time_blocks(times, 5)
    assert len(set(zip(times, blocks, strict=True))) == 30
    assert (np.diff(blocks[times.argsort()]) >= 0).all()
    assert np.bincount(blocks) == pytest.approx([100] * 5, abs=25)


def test_chance_average_precision_is_that_of_random_rankings():
    y = np.repeat([1, 0], [3, 97])
    scorer = scorer_of("average_precision", y)
    rankings = np.random.default_rng(0).random((4000, 100, 2))
    assert chance_precisions(y, 2, 1, None) == pytest.approx([np.mean(list(map(scorer.score, rankings)))], rel=0.05)


def test_an_undefined_score_is_missing_and_left_out_of_the_mean():
    predictions = np.array([[0.9, 0.1], [0.8, 0.2], [0.7, 0.3], [0.6, 0.4]])
    scorer = scorer_of("roc_auc", [0, 0, 0, 1], folds=2)
    np.testing.assert_equal(scorer.fold_scores(predictions), [np.nan, 1])
    assert scorer.score(predictions) == 1
    assert np.isnan(scorer.by(METRICS["mcc"]).score(predictions))


def test_log_loss_is_clipped():
    assert scorer_of("log_loss", [1]).score(np.array([[1.0, 0.0]])) == pytest.approx(6 * np.log(10))


def test_r2_survives_a_target_far_from_zero():
    y, predictions = opinion(1, seed=1)
    far = scorer_of("r2", y + 1e12).by(metric_named("r2", Regression(), y + 1e12))
    assert far.score(predictions + 1e12) == pytest.approx(sk.r2_score(y, predictions), rel=1e-5)


def test_the_automatic_metric_is_one_that_a_constant_guess_cannot_win():
    assert metric_named("auto", Classification((0, 1)), np.repeat([0, 1], [70, 30])).key == "accuracy"
    assert metric_named("auto", Classification((0, 1)), np.repeat([0, 1], [71, 29])).key == "roc_auc"


@pytest.mark.parametrize(
    ("key", "cause"), [("accuracy", "not a metric for regression"), ("rmsle", "never negative"), ("x", "no metric")]
)
def test_a_metric_that_does_not_suit_the_target_is_refused(key, cause):
    with pytest.raises(SettingError, match=cause):
        metric_named(key, Regression(), np.array([-1.0, 2.0]))


@pytest.mark.parametrize(
    ("scale", "score", "gain"),
    [(80_000, "27,654", "+988"), (8, "2.765", "+0.099"), (0.0008, "0.0002765", "+0.0000099")],
)
def test_errors_are_written_to_suit_the_targets_scale(scale, score, gain):
    metric = metric_named("rmse", Regression(), np.array([-scale, scale]))
    assert metric.show(0.345678 * scale) == score
    assert metric.number(0.0123456 * scale, signed=True) == gain
