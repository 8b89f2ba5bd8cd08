"""`mlr` over thousands of subsets of learners at once. Subsets are a (n_subsets, n_learners) array of booleans.

The products of the out-of-fold columns shrink that table to a few numbers for each output, after which a subset's
weights cost the same however many rows there were.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from stackviz.analysis.scorer import Scorer
from stackviz.arrays import Bools, Floats
from stackviz.task import Task

MAX_EXHAUSTIVE = 12  # learners, all of whose subsets are tried
MAX_GREEDY_STEPS = 24


class LeastSquares:
    """The least-squares problems of one outer fold's meta learner, one for each output.

    Args:
        predictions: Each learner's (n_rows, n_outputs) out-of-fold predictions.
        truth: The perfect prediction of the same rows.
        row_weights: The rows' weights, or None where all count alike.
    """

    def __init__(self, predictions: Sequence[Floats], truth: Floats, row_weights: Floats | None) -> None:
        self.n_learners = len(predictions)
        self._factors = []
        for output in range(truth.shape[1]):
            columns = np.array([one[:, output] for one in (*predictions, truth)], dtype=float)
            if row_weights is not None:
                columns *= np.sqrt(row_weights)
            self._factors.append(_square_root(columns @ columns.T))

    def solve(self, subsets: Bools) -> tuple[Floats, Floats]:
        """Each subset's (n_outputs, n_learners) non-negative weights, and its squared error."""
        weights = np.zeros((len(subsets), len(self._factors), self.n_learners))
        errors = np.zeros(len(subsets))
        largest_first = np.argsort(-subsets.sum(axis=1), kind="stable").tolist()
        by_learner = np.ascontiguousarray(subsets.T)
        for output, factor in enumerate(self._factors):
            is_solved = np.zeros(len(subsets), dtype=bool)
            for place in largest_first:
                if is_solved[place]:
                    continue
                subset = subsets[place]
                solution = np.zeros(self.n_learners)
                solution[subset], distance = nnls(factor[:, :-1][:, subset], factor[:, -1])
                # Leaving out learners that got no weight changes nothing, which settles most subsets unseen.
                alike = by_learner[solution > 0].all(axis=0) & ~by_learner[~subset].any(axis=0) & ~is_solved
                weights[alike, output] = solution
                errors[alike] += distance**2
                is_solved |= alike
        return weights, errors

    def candidates(self) -> Bools:
        """Every subset or, of many learners, each one alone and those that forward selection goes through."""
        if self.n_learners <= MAX_EXHAUSTIVE:
            numbers = np.arange(1, 2**self.n_learners)
            return np.asarray(numbers[:, None] >> np.arange(self.n_learners) & 1, dtype=bool)
        singles = np.eye(self.n_learners, dtype=bool)
        path = [np.zeros(self.n_learners, dtype=bool)]
        for _ in range(min(self.n_learners, MAX_GREEDY_STEPS)):
            larger = path[-1] | singles[~path[-1]]
            path.append(larger[self.solve(larger)[1].argmin()])
        return np.vstack([singles, *path[2:]])


def best_of_each_size(subsets: Bools, errors: Floats) -> list[list[int]]:
    """The learners of the subsets with the least error, smallest first, while another learner still lowers it."""
    sizes = subsets.sum(axis=1)
    teams = []
    least_error = np.inf
    for size in np.unique(sizes):
        best = np.where(sizes == size, errors, np.inf).argmin()
        if errors[best] < least_error * (1 - 1e-9):
            least_error = errors[best]
            teams.append(np.flatnonzero(subsets[best]).tolist())
    return teams


def tallies(task: Task, scorer: Scorer, part: slice, weights: Floats, predictions: Sequence[Floats]) -> Floats:
    """The metric's tally of one fold for each subset's weights. `predictions` are the learners' for that fold."""
    by_output = np.array([[one[:, output] for one in predictions] for output in range(task.n_outputs)])
    known: dict[bytes, Floats] = {}
    for own in weights:
        if (key := own.tobytes()) not in known:
            used = np.flatnonzero(own.any(axis=0))
            columns = slice(None) if 4 * len(used) > len(predictions) else used  # a copy pays only for a few
            combination = (own[:, None, columns] @ by_output[:, columns])[:, 0].T
            known[key] = scorer.tally(part, task.normalise(combination))
    return np.array([known[own.tobytes()] for own in weights])


def _square_root(products: Floats) -> Floats:
    """A small matrix whose columns have these products, so that least squares on it has the same answers."""
    values, vectors = np.linalg.eigh(products)
    return np.asarray(np.sqrt(values.clip(0))[:, None] * vectors.T)
