"""`mlr` over thousands of subsets of learners at once. A subset is an integer with a bit for each learner.

One QR factorisation for each class shrinks the out-of-fold table to a few numbers, after which a subset's
weights cost the same however many rows there were.
"""

from typing import Any

import numpy as np
from scipy.optimize import nnls

from stackviz.analysis.scorer import Scorer
from stackviz.arrays import Floats, Ints, normalised

MAX_EXHAUSTIVE = 12
MAX_LEARNERS = 62


def members(subset: int, learners: int) -> list[int]:
    return [i for i in range(learners) if subset >> i & 1]


class Regressions:
    """The least-squares problems of one level's meta learner."""

    def __init__(self, predictions: list[Floats], y: Ints, row_weights: Floats | None) -> None:
        self.learners, classes = len(predictions), predictions[0].shape[1]
        root = 1.0 if row_weights is None else np.sqrt(row_weights)[:, None]
        self.factors: list[Any] = [
            np.linalg.qr(np.column_stack([*(one[:, c] for one in predictions), y == c]) * root, mode="r")
            for c in range(classes)
        ]
        self.bits = 1 << np.arange(self.learners)

    def solve(self, subsets: Ints) -> tuple[Floats, Floats]:
        """Each subset's (classes, learners) weights, and its squared error."""
        weights, errors = np.zeros((len(subsets), len(self.factors), self.learners)), np.zeros(len(subsets))
        largest_first = np.argsort(-np.bitwise_count(subsets).astype(int), kind="stable").tolist()
        for c, factor in enumerate(self.factors):
            solved = np.zeros(len(subsets), dtype=bool)
            for place in largest_first:
                if solved[place]:
                    continue
                columns = np.flatnonzero(subsets[place] & self.bits)
                found = np.zeros(self.learners)
                found[columns], distance = nnls(factor[:, columns], factor[:, -1])
                # Leaving out learners that got no weight changes nothing, which settles most subsets unseen.
                used = self.bits[found > 0].sum()
                alike = np.flatnonzero((subsets & (~subsets[place] | used) == used) & ~solved)
                weights[alike, c], solved[alike] = found, True
                errors[alike] += distance**2
        return weights, errors

    def candidates(self) -> Ints:
        """Every subset or, of many learners, those that forward selection meets."""
        if self.learners <= MAX_EXHAUSTIVE:
            return np.arange(1, 2**self.learners)
        met, chosen = [], 0
        for _ in range(self.learners):
            met.append(chosen | self.bits[self.bits & chosen == 0])
            chosen = met[-1][self.solve(met[-1])[1].argmin()]
        return np.concatenate(met)


def best_of_each_size(subsets: Ints, errors: Floats) -> list[int]:
    """By squared error, and only while another learner still lowers it."""
    sizes, found, least = np.bitwise_count(subsets), [], np.inf
    for size in np.unique(sizes):
        best = np.where(sizes == size, errors, np.inf).argmin()
        if errors[best] < least * (1 - 1e-9):
            least = errors[best]
            found.append(int(subsets[best]))
    return found


def tallies(scorer: Scorer, part: slice, weights: Floats, predictions: Floats) -> Floats:
    """The metric's tally of one fold for each subset's weights. `predictions` is (learners, rows, classes)."""
    by_class = np.ascontiguousarray(predictions.transpose(2, 0, 1))
    known: dict[bytes, Floats] = {}
    for own in weights:
        if (key := own.tobytes()) not in known:
            combined = normalised((own[:, None] @ by_class)[:, 0].T)
            known[key] = scorer.metric.tally(scorer.y[part], combined, scorer.positive)
    return np.array([known[own.tobytes()] for own in weights])
