"""Should you stack? The advice, and the evidence behind it, as figures and as sentences."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from stackviz.analysis import scores
from stackviz.analysis.chance import chance_of
from stackviz.analysis.intervals import Interval
from stackviz.analysis.metrics import METRICS, Metric
from stackviz.analysis.predictions import Predictions, Rows, remembered
from stackviz.learners.stack import RIVAL, STACK, Stack

Outcome = Literal["better", "worse", "equal", "unclear"]
Advice = Literal["stack", "single"]

MARGIN = 0.005  # of a score
RELATIVE_MARGIN = 0.01  # of a loss
SIMILAR_TIME = 1.5  # a factor


class TitledScore(NamedTuple):
    """Something that the stack is compared with, as it is named on screen."""

    title: str
    score: float


@dataclass(frozen=True, repr=False)
class Verdict:
    """What to use, how sure that is, and what it costs. `str()` gives all of it in words.

    A page lays out `headline`, then `chance_text`, `gain_text`, `proof_text` and `cost_text`, with `caution`,
    `picked_text` and `hindsight` where they belong. Each is empty where it has nothing to say.

    Attributes:
        outcome: What the interval proves of the stack: "better", "worse", "equal" or "unclear".
        chance: The probability that the stack outscores `best` on new rows.
        best: The name of the learner to use alone, picked from all training rows.
        gain: The stack's gain over its rival, with its interval. Positive is better, also for a loss.
        margin: A gain too small to matter.
        metric: What all of this is measured by.
        interval: The stack's cross-validated score with its interval. If the stack was picked by its score, this and
            `gain` are those of picking like that, as measured on rows that the pick never saw.
        rival_score: The score of the rival: in each fold, the learner picked without sight of that fold.
        slowdown: How many times as long the stack takes to train as `best`; NaN if that is unknown.
        picks: The rival's learner in each fold.
        alone: `best` as a stack of one, ready to run or export.
        top: The learner with the best cross-validated score, which only hindsight could have picked.
        unbeaten_baseline: The guess that ignores the columns, if neither side clearly beats it.
        picked_text: For a stack that was picked by its score, the sentence that says so.
        stacked: Whether there is anything to compare: several learners, or one with passthrough.
        rows: The rows that all these figures are from: "cv", or for imported predictions any "test" rows.
        is_nested: False for imported predictions, whose cross-validated scores cannot be nested.
        alarm: For imported predictions, the warning on models that look in-sample.
    """

    outcome: Outcome
    chance: float
    best: str
    gain: Interval
    margin: float
    metric: Metric
    interval: Interval
    rival_score: float
    slowdown: float
    picks: tuple[str, ...]
    alone: Stack
    top: TitledScore
    unbeaten_baseline: TitledScore | None = None
    picked_text: str = ""
    stacked: bool = True
    rows: Rows = "cv"
    is_nested: bool = True
    alarm: str = ""

    @property
    def score(self) -> float:
        """The stack's score on `rows`."""
        return self.interval.value

    @property
    def advice(self) -> Advice:
        """What to use: the "stack", or the "single" learner `best`."""
        return advice_of(self.outcome, self.chance) if self.stacked else "single"

    @property
    def best_title(self) -> str:
        """What `best` is called on screen."""
        return self.alone.learners[0].title

    @property
    def headline(self) -> str:
        """What to use."""
        if not self.stacked:
            return f"{self.best_title} on its own"
        return "Use the stack" if self.advice == "stack" else f"Use {self.best_title} alone"

    @property
    def chance_text(self) -> str:
        """How likely the advice is to be right."""
        if not self.stacked:
            return ""
        if self.outcome == "equal":
            return "It is simpler than the stack, and the two should score about the same on new rows."
        if self.advice == "stack":
            return f"It has {_in_words(self.chance)} chance of scoring better than {self.best_title} on new rows."
        return f"It has {_in_words(1 - self.chance)} chance of scoring at least as well as the stack on new rows."

    @property
    def gain_text(self) -> str:
        """What was measured, with its interval."""
        metric = self.metric
        gain, low, high = self.gain
        if np.isnan(self.score) or (self.stacked and np.isnan(gain)):
            return f"{metric.title} is undefined on these predictions. Try another metric."
        if not self.stacked:
            return f"It scores {metric.show(self.score)} {metric.name} on held-out rows, with nothing stacked on it."
        if gain == 0:
            measured = "ties with the best single learner"
        else:
            measured = (
                f"is {'ahead of' if gain > 0 else 'behind'} the best single learner by {metric.amount(abs(gain))}"
            )
        span = f"{metric.number(low, signed=True)} to {metric.number(high, signed=True)}"
        where = "In cross-validation" if self.is_nested else "In cross-validation, which is not nested,"
        if self.rows == "test":
            where = "On the test rows"
        return f"{where} the stack {measured} (gain {span})."

    @property
    def proof_text(self) -> str:
        """Whether these rows prove it."""
        if not self.stacked or np.isnan(self.gain.value):
            return ""
        if self.outcome == "better":
            return "That gain is proven: the whole interval is above 0."
        if self.outcome == "worse":
            return "That loss is proven: the whole interval is below 0."
        if self.outcome == "equal":
            return f"Any difference is within {self.metric.amount(self.margin)}, which is too small to matter."
        unproven = "That is not proven, since the interval includes 0."
        if (self.advice == "stack") != (self.gain.value > 0):
            return f"{unproven} The advice also weighs how similar stacks did on other tables."
        return unproven

    @property
    def cost_text(self) -> str:
        """What the stack costs."""
        if not self.stacked or np.isnan(self.slowdown):
            return ""
        if self.slowdown < SIMILAR_TIME:
            return f"The stack takes about as long to train as {self.best_title}."
        rounded = float(f"{self.slowdown:.2g}")
        return f"The stack takes {rounded:,.10g} times as long to train as {self.best_title}."

    @property
    def caution(self) -> str:
        """A warning for when the scores are in doubt, or neither choice is of any proven use."""
        if self.alarm or self.unbeaten_baseline is None:
            return self.alarm
        title, score = self.unbeaten_baseline
        subject = "Neither is" if self.stacked else "It is not"
        return f"{subject} clearly better than {title}, which scores {self.metric.show(score)}."

    @property
    def hindsight(self) -> str:
        """For a chart in which one learner tops both the stack and its rival: why that learner is no fair match."""
        sign = self.metric.sign
        show = self.metric.show
        tops_both = sign * self.top.score > max(sign * self.score, sign * self.rival_score) + 1e-12
        if self.picked_text or not (self.stacked and tops_both):
            return ""
        return (
            f"{self.top.title} scores {show(self.top.score)}, better than the stack, but picking it by these same rows "
            f"is hindsight: the learner picked without seeing each fold scores {show(self.rival_score)}."
        )

    @property
    def explanation(self) -> str:
        """All that stands under the headline, as one paragraph."""
        pieces = (self.chance_text, self.gain_text, self.proof_text, self.cost_text, self.picked_text, self.caution)
        return " ".join(piece for piece in pieces if piece)

    def __str__(self) -> str:
        return f"{self.headline}. {self.explanation}"

    def __repr__(self) -> str:
        return str(self)


def outcome_of(gain: Interval, margin: float) -> Outcome:
    """What an interval proves, where a difference within the margin counts as none."""
    if -margin <= gain.low and gain.high <= margin:
        return "equal"
    if gain.low > 0:
        return "better"
    return "worse" if gain.high < 0 else "unclear"


def advice_of(outcome: Outcome, chance: float) -> Advice:
    """What is proven decides, and otherwise the chance. Where the two are equal, one learner is simpler."""
    if outcome == "unclear":
        return "stack" if chance > 0.5 else "single"
    return "stack" if outcome == "better" else "single"


def in_sample(result: Predictions) -> list[str]:
    """Those of a result's imported models whose predictions look in-sample."""
    named = {name for alarm in result.data.alarms for name in alarm.columns} if result.is_imported else set()
    return [name for name in result.learners if name in named]


def margin_of(result: Predictions, reference: float) -> float:
    """A difference from the reference score that is too small to matter: half a point, or 1% of a loss."""
    chosen = result.design.margin
    if result.metric.relative_margin:
        return abs(reference) * (RELATIVE_MARGIN if chosen is None else chosen)
    return MARGIN if chosen is None else chosen


@remembered
def verdict(result: Predictions) -> Verdict:
    """Set the stack against the best single learner."""
    metric = result.metric
    best = result.rival.final.name
    rows = result.lead_rows
    picked = result.picked if rows == "cv" else None  # no pick has seen the test rows
    score = {name: scores.score(result, name, metric.key, rows) for name in [*result.learners, RIVAL]}
    if picked and picked.metric == metric.key:
        interval = Interval(*picked.score)
        gain = Interval(*picked.gain)
        score[RIVAL] = interval.value - metric.sign * gain.value
    else:
        interval = scores.interval(result, STACK, rows)
        (gain,) = result.scorer(rows).gains([result.outputs(STACK, rows)], result.outputs(RIVAL, rows))
    margin = margin_of(result, score[RIVAL])
    leader = scores.interval(result, RIVAL, rows) if gain.value < 0 and not picked else interval
    top = result.learners[metric.best([score[name] for name in result.learners])]
    seconds = scores.times(result)["fit_seconds"]
    outcome = outcome_of(gain, margin)
    return Verdict(
        outcome=outcome,
        chance=_agreeing(chance_of(result), outcome),
        best=best,
        gain=gain,
        margin=margin,
        metric=metric,
        interval=interval,
        rival_score=score[RIVAL],
        slowdown=seconds[STACK] / seconds[best] if seconds[best] > 0 else np.nan,
        picks=tuple(pick.name for pick in result.rival.picks),
        alone=Stack(result.stack.only([best]).learners, meta="pool" if metric.rewards_calibration else "mean"),
        top=TitledScore(result.titles[top], score[top]),
        unbeaten_baseline=_unbeaten_baseline(result, leader),
        picked_text=_picked_text(result) if picked else "",
        stacked=len(result.learners) > 1 or result.stack.passthrough,
        rows=rows,
        is_nested=not result.is_imported,
        alarm=" ".join(result.data.alarms) if in_sample(result) else "",
    )


def _agreeing(chance: float, outcome: Outcome) -> float:
    """Experience from other tables may cast doubt on what these rows prove, but never reverses it."""
    if outcome == "better":
        return max(chance, 0.5)
    return min(chance, 0.5) if outcome == "worse" else chance


def _picked_text(result: Predictions) -> str:
    picked = result.picked
    if picked is None:
        return ""
    sentence = f"It was picked from {picked.among} by its score, so "
    if picked.metric == result.metric.key:
        sentence += f"its own {result.metric.show(scores.score(result, STACK, picked.metric, 'cv'))} is optimistic"
    elif picked.metric in METRICS:
        sentence += "these figures are optimistic"
    else:
        return f"{sentence}these figures are optimistic."
    metric = result.metric_named(picked.metric)
    return f"{sentence}; picking like this scores {metric.show(picked.score[0])} {metric.name}."


def _unbeaten_baseline(result: Predictions, score: Interval) -> TitledScore | None:
    """The baseline, unless the whole interval of the score is better than it."""
    baseline = scores.baseline(result, rows=result.lead_rows)
    unbeaten = score.high >= baseline if result.metric.lower_is_better else score.low <= baseline
    return TitledScore(scores.baseline_title(result), baseline) if unbeaten else None


def _in_words(chance: float) -> str:
    """A chance with its article, to the nearest 5%, which is as exact as it is known."""
    percent = 5 * round(20 * chance)
    if percent == 100:
        return "more than a 95%"
    return f"about {'an' if percent in (80, 85) else 'a'} {percent}%"
