"""The stack's rival: the best single learner, picked inside each outer fold without sight of that fold's rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stackviz.analysis.scorer import Scorer
from stackviz.arrays import Floats, Ints, thinned
from stackviz.engine.meta import inner_table
from stackviz.engine.meta_learners import POOL, TrainedMeta
from stackviz.engine.plan import OuterFold, Plan
from stackviz.engine.table import Table
from stackviz.engine.threads import one_thread
from stackviz.engine.train import Fit

MIN_ROWS = 5000  # behind a pick, where there are that many
MAX_CELLS = 100_000  # of one learner's predictions behind a pick


class Pick(NamedTuple):
    """One fold's best learner.

    A stack recalibrates its learners, and under some metrics that alone would win. There the pick is recalibrated too.
    """

    name: str
    calibration: TrainedMeta | None = None

    def predict(self, predictions: Floats) -> Floats:
        """The learner's (n_rows, n_outputs) predictions, recalibrated if need be."""
        return predictions if self.calibration is None else self.calibration.predict([predictions])


class Rival(NamedTuple):
    """The pick of each outer fold, and the `final` one from all training rows: the learner to use alone."""

    picks: tuple[Pick, ...]
    final: Pick


@one_thread()
def pick_rival(plan: Plan, fits: Mapping[str, Sequence[Fit]], table: Table, scorer: Scorer) -> Rival:
    """Pick by the inner predictions of each fold. `scorer` knows every row of the table, in order."""
    *picks, final = [_pick(plan, outer_fold, fits, table, scorer) for outer_fold in plan.all_folds]
    return Rival(tuple(picks), final)


def narrowed(outer_fold: OuterFold, n_inner_rows: int, scored: Ints | None = None) -> OuterFold:
    """A fold with a fixed sample of its inner rows, and some of its scored rows. It is quick to look up."""
    inner = outer_fold.inner
    if len(outer_fold.inner_rows) > n_inner_rows:
        kept = thinned(outer_fold.inner_rows, n_inner_rows)
        inner = tuple((place, rows[np.isin(rows, kept)]) for place, rows in inner)
    return replace(outer_fold, inner=inner, scored=outer_fold.scored if scored is None else scored)


def _pick(plan: Plan, outer_fold: OuterFold, fits: Mapping[str, Sequence[Fit]], table: Table, scorer: Scorer) -> Pick:
    outer_fold = narrowed(outer_fold, max(MIN_ROWS, MAX_CELLS // table.n_outputs))
    rows = outer_fold.inner_rows
    scorer = scorer.only(rows)
    candidates = []
    scores = []
    for name, predictions in zip(fits, inner_table(plan, list(fits.values()), outer_fold), strict=True):
        calibration = POOL.train(table, rows, [predictions]) if scorer.metric.rewards_calibration else None
        candidates.append(Pick(name, calibration))
        scores.append(scorer.score(candidates[-1].predict(predictions)))
    return candidates[scorer.metric.best(scores)]
