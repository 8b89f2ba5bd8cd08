"""For two classes: the probability from which a row is flagged as positive."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd
from pydantic import Field

from stackviz.analysis.curves import BinaryScores, Cuts, binary_scores
from stackviz.analysis.metrics import METRICS
from stackviz.analysis.predictions import Predictions, Rows, remembered
from stackviz.arrays import Bools, Floats
from stackviz.data import Dataset
from stackviz.engine.meta import cross_predicted, inner_table
from stackviz.engine.threads import one_thread
from stackviz.errors import SettingError
from stackviz.learners.stack import STACK
from stackviz.settings import Choices

CountMetric = Literal["f1_macro", "balanced_accuracy", "mcc", "accuracy", "f1"]
COUNT_METRICS: tuple[str, ...] = get_args(CountMetric)
USUAL = 0.5


class Threshold(Choices):
    """A rule that chooses a threshold.

    `cost`: least cost, given that of a `miss` and of a `false_alarm`. `recall`: find this `share` of the
    positive class. `top`: flag this `share` of all rows. `metric`: the best `metric`. `fixed`: use `value`.

    >>> Threshold(rule="cost", miss=5, false_alarm=1).miss
    5.0
    """

    rule: Literal["cost", "recall", "top", "metric", "fixed"] = Field(
        default="cost", description="'cost', 'recall', 'top', 'metric' or 'fixed'"
    )
    miss: float = Field(default=1.0, ge=0, description="a cost from 0")
    false_alarm: float = Field(default=1.0, ge=0, description="a cost from 0")
    share: float = Field(default=0.5, gt=0, le=1, description="a share above 0, up to 1")
    metric: CountMetric = Field(default="f1_macro", description=f"one of {', '.join(COUNT_METRICS)}")
    value: float = Field(default=USUAL, ge=0, le=1, description="a probability from 0 to 1")

    def cost(self, misses: Floats | float, false_alarms: Floats | float) -> Floats:
        """What these mistakes cost in all."""
        return np.asarray(self.miss * misses + self.false_alarm * false_alarms)

    def choose(self, cuts: Cuts) -> float:
        """The threshold that this rule prefers among the cuts."""
        match self.rule:
            case "fixed":
                return self.value
            case "cost":
                best = int(self.cost(cuts.hits[-1] - cuts.hits, cuts.false_alarms).argmin())
            case "recall":
                best = int(np.argmax(cuts.recall >= self.share))
            case "top":
                best = int(np.abs(cuts.flagged - self.share * cuts.flagged[-1]).argmin())
            case "metric":
                best = METRICS[self.metric].best(_scores_by_cut(self.metric, cuts))
        return float(cuts.thresholds[best])


@dataclass(frozen=True, eq=False, repr=False)
class Decision:
    """A threshold, and what choosing it by its rule achieves. With row weights, every count is a sum of weights.

    Attributes:
        rule: How it was chosen.
        value: The threshold for new rows.
        table: Counts, recall, precision and cost, for the "usual" 0.5 and the "chosen" threshold, on the "cv" and
            the "test" rows. The cross-validated rows are flagged by thresholds chosen inside each fold, never by
            `value`, which has seen them.
        curve: Cost, recall, precision and the share flagged along the thresholds. At `value` each fold uses its own
            threshold, so the curve passes through both cross-validated rows of `table`.
    """

    rule: Threshold
    value: float
    table: pd.DataFrame
    curve: pd.DataFrame

    def sentence(self, positive: object) -> str:
        """The decision in a sentence, with the positive class called by this name."""
        usual = self.table.loc["cv", "usual"]
        chosen = self.table.loc["cv", "chosen"]
        sentence = (
            f"Predicting {positive} from a probability of {self.value:.3f} finds {chosen.recall:.0%} of that class, "
            f"against {usual.recall:.0%} at {USUAL}"
        )
        if self.rule.rule == "cost":
            sentence += (
                f"; where a miss costs {self.rule.miss:g} and a false alarm {self.rule.false_alarm:g}, "
                f"the cost goes from {usual.cost:,.10g} to {chosen.cost:,.10g}"
            )
        return f"{sentence}."

    def __repr__(self) -> str:
        return f"{self.sentence('the positive class')}\n\n{self.table.round(3).to_string()}"


def require_two_classes(data: Dataset) -> None:
    """Refuse a threshold for any other target."""
    if not data.task.is_binary:
        raise SettingError(f"A threshold needs two classes, and {data.target!r} has {len(data.classes)}.")


def threshold_value(result: Predictions, rule: Threshold) -> float:
    """The threshold for new rows, chosen on all cross-validated rows."""
    return rule.choose(_held_out_cuts(result))


def threshold(result: Predictions, rule: Threshold) -> Decision:
    """Choose the stack's threshold by a rule, and measure what that rule achieves."""
    value = threshold_value(result, rule)
    by_fold = np.array([rule.choose(cuts) for cuts in _inner_cuts(result)])
    cut_at: dict[Rows, Floats | float] = {"cv": by_fold[result.scorer().folds]}
    if result.has_test:
        cut_at["test"] = value
    counts = {}
    for rows, cut in cut_at.items():
        scored = binary_scores(result, STACK, rows)
        counts[rows, "usual"] = _counts(rule, scored, result.guesses(STACK, rows) == result.positive)
        counts[rows, "chosen"] = _counts(rule, scored, scored.scores >= cut)
    table = pd.DataFrame(counts.values(), pd.MultiIndex.from_tuples(counts, names=["rows", "threshold"]))
    return Decision(rule, value, table, _curve(result, rule, value, by_fold))


@remembered
def _held_out_cuts(result: Predictions) -> Cuts:
    result.require("classification", "A threshold")
    require_two_classes(result.data)
    return Cuts.of(binary_scores(result, STACK))


@remembered
@one_thread()
def _inner_cuts(result: Predictions) -> list[Cuts]:
    """For each outer fold, the stack's ranking of that fold's own training rows."""
    found = []
    for outer_fold in result.plan.outer:
        scorer = result.scorer_of(outer_fold.inner_rows)
        inner = inner_table(result.plan, result.base_fits, outer_fold, result.stack.features)
        if result.meta.is_combiner:  # a few weights cannot learn rows by heart
            predictions = result.meta.train(result.table, scorer.rows, inner).predict(inner)
        else:
            predictions = cross_predicted(result.meta, result.table, scorer.rows, inner, scorer.units)
        scores = BinaryScores(scorer.y == result.positive, predictions[:, result.positive], scorer.weights)
        found.append(Cuts.of(scores))
    return found


def _scores_by_cut(key: str, cuts: Cuts) -> Floats:
    """A metric of counts at every cut. Its tally lists the other class, then the positive one."""
    n_positive = np.full_like(cuts.hits, cuts.hits[-1])
    n_negative = np.full_like(cuts.hits, cuts.false_alarms[-1])
    right = [n_negative - cuts.false_alarms, cuts.hits]
    given = [n_positive + n_negative - cuts.flagged, cuts.flagged]
    tallies = np.column_stack([*right, n_negative, n_positive, *given])
    if key == "f1":
        tallies[:, ::2] = 0
    return np.asarray(METRICS[key].finish(tallies))


def _counts(rule: Threshold, scored: BinaryScores, flagged: Bools) -> dict[str, float]:
    passed, false_alarms, misses, hits = np.bincount(2 * scored.is_positive + flagged, scored.weights, 4).tolist()
    return {
        "hits": hits,
        "misses": misses,
        "false_alarms": false_alarms,
        "rightly_passed": passed,
        "recall": hits / (hits + misses) if hits + misses else np.nan,
        "precision": hits / (hits + false_alarms) if hits + false_alarms else np.nan,
        "cost": rule.cost(misses, false_alarms).item(),
    }


def _curve(result: Predictions, rule: Threshold, value: float, by_fold: Floats) -> pd.DataFrame:
    """One threshold for all folds would dip to a cost at `value` that new rows cannot have, since they chose it.

    So each fold's threshold is its own at `value`, the common one at 0, 0.5 and 1, and moves evenly in between.
    """
    scorer = result.scorer()
    scored = binary_scores(result, STACK)
    weights = np.ones(len(scorer.y)) if scored.weights is None else scored.weights
    thresholds = np.unique([*_held_out_cuts(result).thinned().thresholds, USUAL, value])[::-1]
    usual = np.nextafter(USUAL, 1) if result.positive == 1 else USUAL  # a tie goes to the first class
    hits = np.zeros(len(thresholds))
    false_alarms = np.zeros(len(thresholds))
    for part, own in zip(scorer.parts, by_fold, strict=True):
        anchors = {0.0: 0.0, USUAL: usual, thresholds[0]: thresholds[0]} | {value: own}
        fold_thresholds = np.interp(thresholds, sorted(anchors), [anchors[at] for at in sorted(anchors)])
        order = np.argsort(-scored.scores[part])
        n_flagged = np.searchsorted(-scored.scores[part][order], -fold_thresholds, "right")
        is_positive = scored.is_positive[part][order]
        hits += np.append(0, np.cumsum(weights[part][order] * is_positive))[n_flagged]
        false_alarms += np.append(0, np.cumsum(weights[part][order] * ~is_positive))[n_flagged]
    n_positive = weights @ scored.is_positive
    with np.errstate(invalid="ignore"):
        columns = {
            "threshold": thresholds,
            "cost": rule.cost(n_positive - hits, false_alarms),
            "recall": hits / n_positive,
            "precision": hits / (hits + false_alarms),
            "flagged": (hits + false_alarms) / weights.sum(),
        }
    return pd.DataFrame(columns)
