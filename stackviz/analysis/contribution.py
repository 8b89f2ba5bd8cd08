"""Who contributes: the meta learner's weights, and what the stack loses without each learner."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stackviz.analysis.predictions import Predictions, remembered
from stackviz.analysis.scores import times
from stackviz.analysis.verdict import verdict
from stackviz.arrays import Floats, thinned
from stackviz.engine.meta import fit_meta, inner_table, scored_table
from stackviz.engine.meta_learners import POOL, MetaLearner
from stackviz.engine.threads import one_thread
from stackviz.learners.entry import Shape
from stackviz.learners.stack import Stack

KINDS = ("boosting", "extra_trees", "logistic", "mlp", "knn", "svm")  # to suggest, in this order
MAX_CELLS = 150_000  # of a meta learner's table, when it is trained once for every learner left out
PATIENCE = 3.0  # seconds for all those fits; a slower meta learner is stood in for


def weights(result: Predictions) -> pd.DataFrame:
    """The meta learner's weight on each learner, a row for each outer fold (and class, for `mlr`).

    The table is empty for a meta learner that has no weights.
    """
    found = {fold: fit.weights for fold, fit in enumerate(result.meta_fits[:-1]) if fit.weights is not None}
    if result.stack.meta == "mlr" and result.data.task == "classification":
        tables = {fold: pd.DataFrame(own, result.classes, result.learners) for fold, own in found.items()}
        return pd.concat(tables, names=["fold", "class"])
    return pd.DataFrame([own.ravel() for own in found.values()], pd.Index(found, name="fold"), result.learners)


def _rows_for_dropping(result: Predictions) -> int:
    return max(2000, MAX_CELLS // (len(result.learners) * result.data.task.n_outputs))


def dropping_meta(result: Predictions) -> MetaLearner:
    """The meta learner behind `drop_one`: the stack's own, or `pool` if that would take too long."""
    if result.meta.is_combiner:
        return result.meta
    n_learners = len(result.learners)
    n_rows = min(len(result.plan.final.inner_rows), _rows_for_dropping(result))
    shape = Shape(n_rows, result.data.features.shape[1], result.data.task.n_outputs)
    n_fits = (n_learners + 1) * len(result.plan.outer)
    return POOL if n_fits * result.meta.seconds(n_learners, shape) > PATIENCE else result.meta


@remembered
@one_thread()
def drop_one(result: Predictions) -> pd.DataFrame:
    """How much worse the nested score gets without each learner, with its interval. Negative: it does harm."""
    plan, stack, fits, meta = result.plan, result.stack, list(result.fits.values()), dropping_meta(result)
    if len(fits) < 2:
        return pd.DataFrame(columns=["loss", "low", "high"], dtype=float)
    scorer, _ = result.sample()
    everyone = list(range(len(fits)))
    teams = [everyone, *([i for i in everyone if i != out] for out in everyone)]
    answers: list[list[Floats]] = [[] for _ in teams]
    for part in scorer.parts:
        outer_fold, asked = plan.outer[scorer.folds[part.start]], scorer.rows[part]
        at = thinned(np.arange(len(outer_fold.inner_rows)), _rows_for_dropping(result))
        inner = [predictions[at] for predictions in inner_table(plan, fits, outer_fold, stack.features)]
        places = outer_fold.scored.searchsorted(asked)
        scored = [
            predictions[places] for predictions in scored_table(plan, fits, outer_fold, stack.features, stack.final)
        ]
        for team, own in zip(teams, answers, strict=True):
            known, new = [inner[i] for i in team], [scored[i] for i in team]
            own.append(fit_meta(meta, result.table, outer_fold.inner_rows[at], known, asked, new).predictions)
    whole, *without = map(np.vstack, answers)
    losses = [(-gain + 0.0, -high, -low) for gain, low, high in scorer.gains(without, whole)]
    return pd.DataFrame(losses, index=result.learners, columns=["loss", "low", "high"])


@dataclass(frozen=True)
class Step:
    """A suggestion, and the stack that follows it."""

    action: str
    reason: str
    stack: Stack

    def __str__(self) -> str:
        return f"{self.action}: {self.reason}"


@remembered
def next_step(result: Predictions) -> Step | None:
    """The one most useful change. It follows measured loss, since a poor learner often looks the most diverse."""
    table, metric, seconds = drop_one(result).dropna(), result.metric, times(result)["fit_seconds"]
    if table.empty:
        return None

    def drop(name: str, reason: str) -> Step:
        return Step(f"Drop {name}", reason, result.stack.only(set(result.learners) - {name}))

    if table.high.min() < 0:
        name = table.loss[table.high < 0].idxmin()
        return drop(name, f"the stack is better without it, by {metric.amount(-table.loss[name])}.")
    idle = table.index[(table.loss <= verdict(result).margin / 2) & (table.low <= 0)]
    idle = idle.drop(verdict(result).best, errors="ignore")  # nobody should be told both to keep it and to drop it
    # Trimming is no use where the verdict already offers one learner in place of them all.
    if verdict(result).outcome in ("equal", "worse") or (len(idle) and len(result.learners) == 2):
        reason = "these learners add little to each other, so try another kind."
    elif len(idle):
        name = seconds[idle].idxmax()
        share = seconds[name] / seconds[result.learners].sum()
        return drop(name, f"it takes {share:.0%} of the training time, and the others cover for it.")
    else:
        name = table.loss.idxmax()
        reason = f"none is worth dropping, and {name} matters most ({metric.amount(table.loss[name])})."
    present = {learner.key for learner in result.stack.learners}
    fresh = next((key for key in KINDS if key not in present), None)
    return Step(f"Add {fresh}", reason, result.stack.but(learners=[*result.stack.learners, fresh])) if fresh else None
