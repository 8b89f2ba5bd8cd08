"""Was stacking worth it? The stack against the best single learner, chosen without sight of the scored rows."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from stackviz.analysis.metrics import Metric
from stackviz.analysis.predictions import Predictions, remembered
from stackviz.analysis.scorer import Interval
from stackviz.analysis.scores import times
from stackviz.arrays import Floats
from stackviz.engine.meta import inner_table, scored_table
from stackviz.engine.meta_learners import POOL
from stackviz.engine.plan import OuterFold
from stackviz.engine.threads import one_thread
from stackviz.learners.stack import AVERAGE, STACK, VOTE, Stack

Outcome = Literal["better", "worse", "equal", "unclear"]


class Rival(NamedTuple):
    name: str  # the pick from all training rows: the learner to use alone
    picks: tuple[str, ...]  # the pick inside each outer fold
    outputs: Floats  # what those picks said of their folds


@dataclass(frozen=True, repr=False)
class Verdict:
    outcome: Outcome
    best: str
    gain: Interval  # positive where the stack is better, also for a loss
    margin: float
    metric: Metric
    score: float
    rival_score: float
    slowdown: float
    picks: tuple[str, ...]
    alone: Stack  # the best learner, ready to run or export
    stacked: bool = True

    @property
    def headline(self) -> str:
        if not self.stacked:
            return f"{self.best} on its own"
        return {"better": "Stacking helps", "unclear": "Too close to call"}.get(self.outcome, f"Use {self.best} alone")

    @property
    def reason(self) -> str:
        metric, (gain, low, high) = self.metric, self.gain
        if not self.stacked:
            return f"it scores {metric.show(self.score)} {metric.name} on held-out rows, with nothing stacked on it."
        if np.isnan(low):
            return f"{metric.name} is undefined on these predictions. Try another metric."
        adds, loses = ("saves", "adds") if metric.lower_is_better else ("adds", "loses")
        cost, rival = f"takes {float(f'{self.slowdown:.2g}'):,g} times as long to train", self._rival
        match self.outcome:
            case "better":
                span = f"{metric.number(low)} to {metric.number(high)}"
                return f"it {adds} {metric.amount(gain)} ({span}) over {rival}, and {cost}."
            case "worse":
                span = f"{metric.number(-high)} to {metric.number(-low)}"
                return f"stacking {loses} {metric.amount(-gain)} ({span}) and {cost}."
            case "equal":
                most = f"at most {metric.amount(high)}" if high > 0 else "nothing"
                return f"stacking {adds} {most} and {cost}."
        change = f"{adds if gain > 0 else loses} {metric.amount(abs(gain))} against" if gain else "ties with"
        span = f"{metric.number(low, signed=True)} to {metric.number(high, signed=True)}"
        return f"the stack {change} {rival}, but its true gain could be {span}. It {cost}."

    @property
    def explanation(self) -> str:
        """The reason as a sentence of its own, to stand under the headline."""
        return self.reason[0].upper() + self.reason[1:]

    @property
    def _rival(self) -> str:
        """The learners that were really measured against, which need not be the one recommended."""
        picks = [name for name, _ in Counter(self.picks).most_common()]
        if len(picks) == 1:
            return f"the best single learner, {picks[0]}"
        named = " or ".join(picks) if len(picks) == 2 else f"{picks[0]}, {picks[1]} or another"
        return f"each fold's best single learner ({named})"

    def __str__(self) -> str:
        return f"{self.headline}: {self.reason}"

    __repr__ = __str__


def outcome_of(gain: Interval, margin: float) -> Outcome:
    if -margin <= gain.low and gain.high <= margin:
        return "equal"
    return "better" if gain.low > 0 else "worse" if gain.high < 0 else "unclear"


def margin_of(result: Predictions, reference: float) -> float:
    """A difference too small to matter: half a point, or 1% of a loss."""
    if result.metric.relative_margin:
        return reference * (0.01 if result.design.margin is None else result.design.margin)
    return 0.005 if result.design.margin is None else result.design.margin


@remembered
@one_thread()
def rival(result: Predictions) -> Rival:
    *outer, (best, _) = [_pick(result, outer_fold) for outer_fold in result.plan.all_folds]
    return Rival(best, tuple(name for name, _ in outer), np.vstack([predictions for _, predictions in outer]))


def _pick(result: Predictions, outer_fold: OuterFold) -> tuple[str, Floats]:
    fits = list(result.fits.values())
    scorer, at = result.scorer_of(outer_fold.inner_rows).sample(max(5000, 200_000 // result.data.task.n_outputs))
    inner = [predictions[at] for predictions in inner_table(result.plan, fits, outer_fold)]
    if not result.metric.rewards_calibration:
        best = result.metric.best([scorer.score(predictions) for predictions in inner])
        return result.learners[best], scored_table(result.plan, [fits[best]], outer_fold)[0]
    # A stack recalibrates its learners. Without the same help for the rival, that alone would win.
    pools = [POOL.train(result.table, scorer.rows, [predictions]) for predictions in inner]
    best = result.metric.best(
        [scorer.score(pool.predict([predictions])) for pool, predictions in zip(pools, inner, strict=True)]
    )
    scored = scored_table(result.plan, [fits[best]], outer_fold)
    return result.learners[best], pools[best].predict(scored) if len(outer_fold.scored) else scored[0]


@remembered
def verdict(result: Predictions) -> Verdict:
    scorer, best, seconds = result.scorer(), rival(result), times(result)["fit_seconds"]
    (gain,), rival_score = scorer.gains([result.outputs(STACK)], best.outputs), scorer.score(best.outputs)
    margin, stacked = margin_of(result, rival_score), len(result.learners) > 1 or result.stack.passthrough
    learner = result.stack.only([best.name]).learners
    return Verdict(
        outcome=outcome_of(gain, margin),
        best=best.name,
        gain=gain,
        margin=margin,
        metric=result.metric,
        score=scorer.score(result.outputs(STACK)),
        rival_score=rival_score,
        slowdown=seconds[STACK] / seconds[best.name],
        picks=best.picks,
        alone=Stack(learner, meta="pool" if result.metric.rewards_calibration else "mean"),
        stacked=stacked,
    )


@remembered
def differences(result: Predictions) -> pd.DataFrame:
    """Each learner, both baselines and the stack as a paired gain over the best single learner."""
    baselines = [AVERAGE, VOTE] if result.data.task == "classification" else [AVERAGE]
    names = [*result.learners, *(baselines if len(result.learners) > 1 else []), STACK]
    gains = result.scorer().gains([result.outputs(name) for name in names], rival(result).outputs)
    return pd.DataFrame(gains, index=names, columns=["gain", "low", "high"])
