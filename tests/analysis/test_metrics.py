"""Scores against scikit-learn, and their standard errors against a jackknife."""

from functools import partial

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics as sk

from stackviz.analysis.metrics import METRICS, metric_named
from stackviz.analysis.scorer import Scorer
from stackviz.task import Classification


def of_guesses(score):
    return lambda y, predictions: score(y, predictions.argmax(axis=1))


def of_ranks(score):
    def averaged(y, predictions):
        return np.mean(
            [
                score(y == c, predictions[:, c])
                for c in ([1] if predictions.shape[1] == 2 else range(predictions.shape[1]))
            ]
        )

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
}


def opinion(classes, seed, rows=300):
    """The same skewed labels for every seed, and probabilities with many ties."""
    y = np.random.default_rng(0).choice(classes, rows, p=softmax(-0.5 * np.arange(classes)))
    noise = np.random.default_rng(seed).normal(size=(rows, classes))
    return y, softmax((noise + np.eye(classes)[y]).round(1), axis=1)


def scorer_of(key, y, folds=1, units=None):
    rows = np.arange(len(y))
    return Scorer(METRICS[key], rows, np.array(y), rows * folds // len(y), rows if units is None else units, 1)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("key", PEERS)
def test_scores_equal_scikit_learns(key, classes):
    y, predictions = opinion(classes, seed=1)
    scorer = scorer_of(key, y, folds=3)
    by_fold = [PEERS[key](*part) for part in zip(np.split(y, 3), np.split(predictions, 3), strict=True)]
    np.testing.assert_allclose(scorer.fold_scores(predictions), by_fold)
    expected = np.mean(by_fold) if key in ("roc_auc", "average_precision") else PEERS[key](y, predictions)
    assert scorer.score(predictions) == pytest.approx(expected)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("key", PEERS)
def test_influences_and_paired_intervals_agree_with_a_jackknife(key, classes):
    (y, predictions), (_, other) = (opinion(classes, seed) for seed in (1, 2))
    kept = ~np.eye(len(y), dtype=bool)
    judges = [scorer_of(key, y[rows]) for rows in kept]
    own, reference = (
        np.array([scorer.score(one[rows]) for scorer, rows in zip(judges, kept, strict=True)])
        for one in (predictions, other)
    )
    scorer = scorer_of(key, y)
    assert np.corrcoef(scorer.measure(predictions)[1], -own)[0, 1] > 0.99
    (gain,) = scorer.gains([predictions], other)
    assert gain.value == pytest.approx(METRICS[key].sign * (PEERS[key](y, predictions) - PEERS[key](y, other)))
    assert gain.high - gain.value == pytest.approx(2.5 * np.sqrt(len(y) - 1) * np.std(own - reference), rel=0.06)


def test_agreeing_on_all_of_a_rare_class_does_not_make_a_gain_certain():
    y = np.repeat([0, 1], [180, 20])
    constant, jumpy = np.tile([1.0, 0.0], (2, 200, 1))
    jumpy[:9] = [0.0, 1.0]  # one lucky hit among the 20 would have tied them
    scorer = scorer_of("balanced_accuracy", y)
    gain, same = scorer.gains([constant, jumpy], jumpy)
    assert gain.value == pytest.approx(9 / 180 / 2)
    assert gain.low < 0
    assert same.low < same.value == 0 < same.high


def test_copies_of_a_row_do_not_narrow_an_interval():
    y, predictions = opinion(2, seed=1)
    copied = np.repeat(np.arange(len(y)), 4)
    interval = scorer_of("accuracy", y[copied], units=copied).interval(predictions[copied])
    assert interval == pytest.approx(scorer_of("accuracy", y).interval(predictions))


def test_an_undefined_score_is_missing_and_left_out_of_the_mean():
    predictions = np.array([[0.9, 0.1], [0.8, 0.2], [0.7, 0.3], [0.6, 0.4]])
    scorer = scorer_of("roc_auc", [0, 0, 0, 1], folds=2)
    np.testing.assert_equal(scorer.fold_scores(predictions), [np.nan, 1])
    assert scorer.score(predictions) == 1
    assert np.isnan(scorer.by(METRICS["mcc"]).score(predictions))


def test_log_loss_is_clipped():
    assert scorer_of("log_loss", [1]).score(np.array([[1.0, 0.0]])) == pytest.approx(6 * np.log(10))


def test_the_automatic_metric_is_one_that_a_constant_guess_cannot_win():
    assert metric_named("auto", Classification((0, 1)), np.repeat([0, 1], [70, 30])).key == "accuracy"
    assert metric_named("auto", Classification((0, 1)), np.repeat([0, 1], [71, 29])).key == "roc_auc"
