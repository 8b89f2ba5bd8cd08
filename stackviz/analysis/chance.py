"""How likely the stack is to outscore the best single learner on new rows.

A significance test rarely settles that on an ordinary table, and its z-score read as a probability is far too timid
about good stacks. So the chance comes from a small logistic model, which `benchmarks/advice.py` fits to trials on
real tables where the answer is known.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from stackviz.analysis.intervals import N_STANDARD_ERRORS
from stackviz.analysis.predictions import Predictions
from stackviz.learners.stack import RIVAL, STACK

MAX_Z = 4.0  # beyond it, more standard errors say little more


class Evidence(NamedTuple):
    """What the chance is worked out from. All of it comes from the rows that the verdict rests on."""

    gain_z: float  # the stack's gain over its rival, in standard errors
    squared_z: float  # the same for the squared error, which is steadier than most metrics
    best_z: float  # the stack's gain over the very learner that would be used alone
    pooled: float  # 1 if the meta learner is `pool` on probabilities or numbers, else 0


# The intercept, then a slope for each field of `Evidence`.
COEFFICIENTS = {
    "classification": (0.0, 0.5, 0.3, 0.3, 1.0),
    "regression": (0.0, 0.5, 0.3, 0.3, 1.0),
}


def evidence_of(result: Predictions) -> Evidence:
    """Measure the stack against the best single learner in the ways that foretell new rows."""
    rows = result.lead_rows
    if (
        result.picked and rows == "cv"
    ):  # its own predictions flatter it, and all that is known is the nested gain of picking
        gain, low, high = result.picked.gain
        z = np.nan_to_num(gain / (high - low) * 2 * N_STANDARD_ERRORS) if high > low else 0.0
        return Evidence(*[float(np.clip(z, -MAX_Z, MAX_Z))] * 3, pooled=0.0)
    scorer = result.scorer(rows)
    squared = scorer.by(result.metric_named("rmse" if result.is_regression else "brier"))
    stack = result.outputs(STACK, rows)
    rival = result.outputs(RIVAL, rows)
    best = result.outputs(result.rival.final.name, rows)
    z_scores = [scorer.z_score(stack, rival), squared.z_score(stack, rival), scorer.z_score(stack, best)]
    on_labels = result.stack.features == "labels" and not result.is_regression
    pooled = result.stack.meta == "pool" and not on_labels
    return Evidence(*np.clip(z_scores, -MAX_Z, MAX_Z).tolist(), float(pooled))


def chance_of(result: Predictions) -> float:
    """The probability that the stack outscores the learner that would be used alone."""
    if np.array_equal(result.outputs(STACK), result.outputs(result.rival.final.name)):
        return 0.0
    intercept, *slopes = COEFFICIENTS[result.data.task.name]
    return float(expit(intercept + np.dot(slopes, evidence_of(result))))
