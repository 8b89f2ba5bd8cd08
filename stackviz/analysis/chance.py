"""How likely the stack is to outscore the best single learner on new rows.

A significance test rarely settles that on an ordinary table, and its z-score read as a probability is far too timid
about good stacks. So the chance comes from a small logistic model, which `benchmarks/advice.py` fits to trials on
real tables where the answer is known.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from stackviz.analysis.intervals import N_STANDARD_ERRORS
from stackviz.analysis.metrics import FromCounts
from stackviz.analysis.predictions import Predictions
from stackviz.learners.stack import RIVAL, STACK

MAX_Z = 4.0  # beyond it, more standard errors say little more
WEIGHING = ("pool", "mlr", "greedy")


class Evidence(NamedTuple):
    """What the chance is worked out from. All of it comes from the rows that the verdict rests on."""

    gain_z: float  # the stack's gain over its rival, in standard errors
    loss_z: float  # the same under log loss or MAE, which are steadier than most metrics
    best_z: float  # the stack's gain over the very learner that would be used alone
    weighs: float  # 1 if the meta learner only learns non-negative weights, which seldom does harm
    weighs_z: float  # `weighs` times `gain_z`: when such a stack is a little behind, that is mostly luck
    coarse: float  # 1 if labels, a vote or a tree on top throw away detail that the metric looks at


# The intercept, then a slope for each field of `Evidence`.
COEFFICIENTS = {
    "classification": (0.08, 0.31, 0.13, 0.29, 0.69, -0.32, -2.68),
    "regression": (-0.07, 0.78, 0.12, 0.15, 0.79, -0.58, 0.32),
}


def evidence_of(result: Predictions) -> Evidence:
    """Measure the stack against the best single learner in the ways that foretell new rows."""
    gain_z, loss_z, best_z = np.clip(_z_scores(result), -MAX_Z, MAX_Z).tolist()
    meta = result.stack.meta
    on_labels = result.stack.features == "labels" and not result.is_regression
    # The trials shuffle their rows. In time order the weights go out of date, so they get no benefit of the doubt.
    is_like_the_trials = not result.picked and result.data.times is None
    weighs = float(meta in WEIGHING and not on_labels and is_like_the_trials)
    coarse = on_labels or meta == "vote" or getattr(meta, "key", None) == "tree"
    needs_detail = not isinstance(result.metric, FromCounts)
    return Evidence(gain_z, loss_z, best_z, weighs, weighs * gain_z, float(coarse and needs_detail))


def chance_of(result: Predictions) -> float:
    """The probability that the stack outscores the learner that would be used alone."""
    if np.array_equal(result.outputs(STACK), result.outputs(result.rival.final.name)):
        return 0.0
    intercept, *slopes = COEFFICIENTS[result.data.task.name]
    return float(expit(intercept + np.dot(slopes, evidence_of(result))))


def _z_scores(result: Predictions) -> list[float]:
    rows = result.lead_rows
    if result.picked and rows == "cv":
        # Its own predictions flatter it, and all that is known is the nested gain of picking.
        gain, low, high = result.picked.gain
        return [2 * N_STANDARD_ERRORS * gain / (high - low) if high > low else 0.0] * 3
    scorer = result.scorer(rows)
    by_loss = scorer.by(result.metric_named("mae" if result.is_regression else "log_loss"))
    stack = result.outputs(STACK, rows)
    rival = result.outputs(RIVAL, rows)
    best = result.outputs(result.rival.final.name, rows)
    return [scorer.z_score(stack, rival), by_loss.z_score(stack, rival), scorer.z_score(stack, best)]
