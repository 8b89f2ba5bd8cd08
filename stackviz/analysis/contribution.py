"""Who contributes: the meta learner's weights, and what the stack loses without each learner."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stackviz.analysis.predictions import Predictions, remembered
from stackviz.analysis.rival import narrowed
from stackviz.analysis.scorer import Scorer
from stackviz.arrays import Floats, Ints
from stackviz.engine.meta import fit_meta, inner_table, scored_table
from stackviz.engine.meta_learners import POOL, MetaLearner
from stackviz.engine.threads import one_thread
from stackviz.learners.entry import Shape
from stackviz.learners.stack import Features

MAX_CELLS = 150_000  # of a meta learner's table, when it is trained again and again
MIN_ROWS = 2000
MAX_SECONDS = 3.0  # for all those fits


def weights(result: Predictions) -> pd.DataFrame:
    """The meta learner's weight on each learner, a row for each outer fold (and class, for `mlr`).

    The table is empty for a meta learner that has no weights.
    """
    found = {fold: fit.weights for fold, fit in enumerate(result.meta_fits[:-1]) if fit.weights is not None}
    if any(own.ndim == 2 for own in found.values()):
        tables = {fold: pd.DataFrame(own, result.classes, result.learners) for fold, own in found.items()}
        return pd.concat(tables, names=["fold", "class"])
    return pd.DataFrame(list(found.values()), pd.Index(found, name="fold"), result.learners)


def is_quick(result: Predictions, meta: MetaLearner, n_stacks: int) -> bool:
    """Whether `restacked` can try this many stacks under a meta learner while someone waits."""
    if meta.is_combiner:
        return True
    n_rows = min(len(result.plan.final.inner_rows), _n_training_rows(result))
    shape = Shape(n_rows, result.data.features.shape[1], result.data.task.n_outputs)
    return n_stacks * len(result.plan.outer) * meta.seconds(len(result.learners), shape) <= MAX_SECONDS


def dropping_meta(result: Predictions) -> MetaLearner:
    """The meta learner behind `drop_one`: the stack's own, or `pool` if that would take too long."""
    return result.meta if is_quick(result, result.meta, len(result.learners) + 1) else POOL


def restacking_sample(result: Predictions) -> tuple[Scorer, Ints]:
    """The rows that `restacked` predicts, and their places among the cross-validated rows."""
    return result.sample(MAX_CELLS)


@one_thread()
def restacked(result: Predictions, meta: MetaLearner, features: Features, teams: Sequence[list[int]]) -> list[Floats]:
    """Nested predictions of other stacks over the same base fits, for the rows of `restacking_sample`.

    Args:
        result: Holds the base fits.
        meta: The meta learner of every stack.
        features: What it is shown.
        teams: For each stack, the places of its learners in `result.learners`.
    """
    plan = result.plan
    scorer, _ = restacking_sample(result)
    by_team: list[list[Floats]] = [[] for _ in teams]
    for part in scorer.parts:
        outer_fold = narrowed(plan.outer[scorer.folds[part.start]], _n_training_rows(result), scorer.rows[part])
        inner = inner_table(plan, result.base_fits, outer_fold, features)
        scored = scored_table(plan, result.base_fits, outer_fold, features, result.stack.final)
        for team, by_fold in zip(teams, by_team, strict=True):
            known = [inner[place] for place in team]
            new = [scored[place] for place in team]
            fit = fit_meta(meta, result.table, outer_fold.inner_rows, known, outer_fold.scored, new)
            by_fold.append(fit.predictions)
    return [np.vstack(by_fold) for by_fold in by_team]


@remembered
def drop_one(result: Predictions) -> pd.DataFrame:
    """How much worse the nested score gets without each learner, with its interval. Negative: it does harm."""
    columns = ["loss", "low", "high"]
    if len(result.learners) < 2:
        return pd.DataFrame(columns=columns, dtype=float)
    everyone = list(range(len(result.learners)))
    teams = [[place for place in everyone if place != dropped] for dropped in everyone]
    whole, *without = restacked(result, dropping_meta(result), result.stack.features, [everyone, *teams])
    scorer, _ = restacking_sample(result)
    losses = [(0.0 - gain, -high, -low) for gain, low, high in scorer.gains(without, whole)]
    return pd.DataFrame(losses, index=result.learners, columns=columns)


def _n_training_rows(result: Predictions) -> int:
    return max(MIN_ROWS, MAX_CELLS // (len(result.learners) * result.data.task.n_outputs))
