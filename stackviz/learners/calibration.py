"""Turning a classifier's decision scores into probabilities, by their softmax at one temperature."""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from stackviz.arrays import Floats, Ints, one_hot


def decision_scores(estimator: Any, matrix: Any) -> Floats:
    """A trained classifier's (n_rows, n_classes) scores. Where it gives one column, the first class scores 0."""
    scores = np.asarray(estimator.decision_function(matrix), dtype=float)
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores


def best_temperature(scores: Floats, y: Ints, weights: Floats | None = None) -> float:
    """The temperature with the least log loss on held-out (n_rows, n_classes) scores."""
    n_rows, n_classes = scores.shape
    scores = scores.T.copy()  # with rows last, sums over classes run at full speed
    doubt = 1 / (n_rows + 2)  # as in Platt scaling: without it, separable rows ask for temperature 0
    truth = one_hot(y, n_classes).T * (1 - doubt) + doubt / n_classes
    if weights is not None:
        truth *= weights
    unit = scores.std() or 1.0
    best = minimize_scalar(
        lambda power: -(truth * log_softmax(scores / (unit * np.exp(power)), axis=0)).sum(),
        bounds=(-6, 6),
        options={"xatol": 0.01},
    )
    return float(unit * np.exp(best.x))
