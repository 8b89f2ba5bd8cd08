"""For two classes: the probability from which a row is flagged as positive."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from stackviz.analysis.curves import Cuts
from stackviz.analysis.metrics import METRICS
from stackviz.analysis.predictions import Predictions, Rows, remembered
from stackviz.arrays import Bools, Floats
from stackviz.engine.design import Choices
from stackviz.engine.meta import cross_predicted, inner_table
from stackviz.engine.threads import one_thread
from stackviz.errors import SettingError
from stackviz.learners.stack import STACK

COUNT_METRICS = ("f1_macro", "balanced_accuracy", "mcc", "accuracy")


class Threshold(Choices):
    """A rule that chooses a threshold.

    `cost`: least cost, given that of a `miss` and of a `false_alarm`. `recall`: find this `share` of the
    positive class. `top`: flag this `share` of all rows. `metric`: the best `metric`. `fixed`: use `value`.
    """

    rule: Literal["cost", "recall", "top", "metric", "fixed"] = Field(
        default="cost", description="'cost', 'recall', 'top', 'metric' or 'fixed'"
    )
    miss: float = Field(default=1.0, ge=0, description="a cost from 0")
    false_alarm: float = Field(default=1.0, ge=0, description="a cost from 0")
    share: float = Field(default=0.5, gt=0, le=1, description="a share above 0, up to 1")
    metric: Literal["f1_macro", "balanced_accuracy", "mcc", "accuracy"] = Field(
        default="f1_macro", description=f"one of {', '.join(COUNT_METRICS)}"
    )
    value: float = Field(default=0.5, ge=0, le=1, description="a probability from 0 to 1")

    def cost(self, cuts: Cuts) -> Floats:
        return np.asarray(self.miss * (cuts.hits[-1] - cuts.hits) + self.false_alarm * cuts.false_alarms)

    def choose(self, cuts: Cuts) -> float:
        match self.rule:
            case "fixed":
                return self.value
            case "cost":
                best = self.cost(cuts).argmin()
            case "recall":
                best = np.argmax(cuts.recall >= self.share)
            case "top":
                best = np.abs(cuts.flagged - self.share * cuts.flagged[-1]).argmin()
            case "metric":
                inside, outside, metric = cuts.hits[-1], cuts.false_alarms[-1], METRICS[self.metric]
                right, given = (
                    (outside - cuts.false_alarms, cuts.hits),
                    (inside + outside - cuts.flagged, cuts.flagged),
                )
                tallies = np.column_stack(np.broadcast_arrays(*right, outside, inside, *given))
                best = np.intp(metric.best(metric.finish(tallies)))
        return float(cuts.thresholds[best])


@dataclass(frozen=True, eq=False)
class Decision:
    """`value` is the threshold for new rows, and `table` what the rule achieves against the usual 0.5.

    Its cross-validated rows are flagged by thresholds chosen inside each fold, never by `value`.
    """

    rule: Threshold
    value: float
    table: pd.DataFrame
    curve: pd.DataFrame  # cost, recall, precision and the share flagged, at each threshold

    def told(self, positive: object) -> str:
        rule, (usual, chosen) = self.rule, (self.table.loc["cv", which] for which in ("usual", "chosen"))
        costs = f"where a miss costs {rule.miss:g} and a false alarm {rule.false_alarm:g}"
        return (
            f"Predicting {positive} from a probability of {self.value:.3f} finds {chosen.recall:.0%} of that class, "
            f"against {usual.recall:.0%} at 0.5"
            + f"; {costs}, the cost goes from {usual.cost:,.10g} to {chosen.cost:,.10g}" * (rule.rule == "cost")
            + "."
        )


@remembered
@one_thread()
def _inner_cuts(result: Predictions) -> list[Cuts]:
    """For each outer fold, the stack's ranking of that fold's own training rows."""
    found = []
    for outer_fold in result.plan.outer:
        rows = outer_fold.inner_rows
        inner = inner_table(result.plan, list(result.fits.values()), outer_fold, result.stack.features)
        if result.meta.is_combiner:  # a few weights cannot learn rows by heart
            predictions = result.meta.train(result.table, rows, inner).predict(inner)
        else:
            predictions = cross_predicted(result.meta, result.table, rows, inner, result.plan.units[rows])
        found.append(Cuts.of(result.data.y[rows] == result.positive, predictions[:, result.positive]))
    return found


def threshold_value(result: Predictions, rule: Threshold) -> float:
    return rule.choose(_held_out_cuts(result))


@remembered
def _held_out_cuts(result: Predictions) -> Cuts:
    if len(result.classes) != 2:
        raise SettingError(f"A threshold needs two classes, and {result.data.target!r} has {len(result.classes)}.")
    return Cuts.of(result.scorer().y == result.positive, result.outputs(STACK)[:, result.positive])


def threshold(result: Predictions, rule: Threshold) -> Decision:
    """Choose the stack's threshold by a rule, and measure what that rule achieves."""
    value, scorer, positive = threshold_value(result, rule), result.scorer(), result.positive
    by_fold = np.array([rule.choose(cuts) for cuts in _inner_cuts(result)])
    flags: dict[tuple[Rows, str], Bools] = {
        ("cv", "usual"): result.guesses(STACK) == positive,
        ("cv", "chosen"): result.outputs(STACK)[:, positive] >= by_fold[scorer.folds],
    }
    if result.has_test:
        flags["test", "usual"] = result.guesses(STACK, "test") == positive
        flags["test", "chosen"] = result.outputs(STACK, "test")[:, positive] >= value
    table = pd.DataFrame(
        [_counts(rule, result.scorer(rows).y == positive, flagged) for (rows, _), flagged in flags.items()],
        pd.MultiIndex.from_tuples(flags, names=["rows", "threshold"]),
    )
    cuts = _held_out_cuts(result).thinned()
    with np.errstate(invalid="ignore"):
        shares = {
            "recall": cuts.recall,
            "precision": cuts.hits / cuts.flagged,
            "flagged": cuts.flagged / len(scorer.y),
        }
    return Decision(rule, value, table, pd.DataFrame({"threshold": cuts.thresholds, "cost": rule.cost(cuts), **shares}))


def _counts(rule: Threshold, inside: Bools, flagged: Bools) -> dict[str, float]:
    passed, false_alarms, misses, hits = np.bincount(2 * inside + flagged, minlength=4).tolist()
    return {
        "hits": hits,
        "misses": misses,
        "false_alarms": false_alarms,
        "rightly_passed": passed,
        "recall": hits / (hits + misses) if inside.any() else np.nan,
        "precision": hits / (hits + false_alarms) if flagged.any() else np.nan,
        "cost": rule.miss * misses + rule.false_alarm * false_alarms,
    }
