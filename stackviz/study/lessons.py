"""Ready-made comparisons, each ending in a sentence worked out from its own numbers. To add one, add a function."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stackviz.analysis.compare import Comparison, compare
from stackviz.analysis.metrics import Metric
from stackviz.analysis.result import Result
from stackviz.analysis.scorer import Interval
from stackviz.engine.meta import inner_table
from stackviz.engine.meta_learners import train_by_fold
from stackviz.engine.progress import Progress
from stackviz.errors import SettingError
from stackviz.learners.stack import STACK, Learner, Stack
from stackviz.study.base import BaseStudy


@dataclass(frozen=True, eq=False)
class Finding:
    title: str
    sentence: str
    table: pd.DataFrame  # a row for each thing compared: `score`, `low`, `high`
    results: Mapping[str, Result]  # for the rows that are experiments
    metric: Metric

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True)
class Bench:
    """What a lesson works with."""

    study: BaseStudy
    stack: Stack
    progress: Progress

    def run(self, stacks: Mapping[str, Stack], studies: Iterable[BaseStudy] | None = None) -> Comparison:
        results = {}
        for step, (name, study) in enumerate(zip(stacks, studies or [self.study] * len(stacks), strict=True)):
            self.progress.step, self.progress.share = (step, len(stacks)), 0.0
            results[name] = study.run(stacks[name], self.progress)
        return compare(results, metric=self.study.metric.key)

    def several(self) -> Stack:
        if len(self.stack.learners) < 2:
            raise SettingError("This study needs a stack of at least two learners.")
        return self.stack


Told = tuple[str, pd.DataFrame, Mapping[str, Result]]


class Lesson(NamedTuple):
    title: str
    teach: Callable[[Bench], Told]


LESSONS: dict[str, Lesson] = {}


def _lesson(title: str) -> Callable[[Callable[[Bench], Told]], None]:
    def register(teach: Callable[[Bench], Told]) -> None:
        LESSONS[teach.__name__] = Lesson(title, teach)

    return register


def lesson(study: BaseStudy, key: str, stack: Stack | None = None, progress: Progress | None = None) -> Finding:
    """Run one of `LESSONS` on this study, starting from a stack."""
    if key not in LESSONS:
        raise SettingError(f"There is no lesson {key!r}. Choose from: {', '.join(LESSONS)}.")
    sentence, table, results = LESSONS[key].teach(Bench(study, stack or study.default_stack, progress or Progress()))
    return Finding(LESSONS[key].title, sentence, table[["score", "low", "high"]], results, study.metric)


def _ranked(found: Comparison) -> list[str]:
    return list(found.table.score.mul(-found.metric.sign).sort_values(kind="stable").index)


def _closeness(found: Comparison, name: str, other: str) -> str:
    """Whether the gap between two is more than noise."""
    low, high = replace(found, reference=other).table.loc[name, ["gain_low", "gain_high"]]
    if np.isnan(low):
        return f"The gap cannot be measured in {found.metric.name}."
    if low == high == 0:
        return "The two tie on every row."
    span = f"{found.metric.number(low, signed=True)} to {found.metric.number(high, signed=True)}"
    return f"That gap is {'within' if low <= 0 <= high else 'more than'} noise: the true gain could be {span}."


def _winner(found: Comparison) -> Told:
    best, second, *_ = _ranked(found)
    top, next_best = (found.metric.show(found.table.score[name]) for name in (best, second))
    lead = f"The best {found.metric.name} is {top}, with {best}; next is {next_best}, with {second}."
    return f"{lead} {_closeness(found, best, second)}", found.table, found.results


@_lesson("Alike against diverse learners")
def diversity(bench: Bench) -> Told:
    """Both teams are trees, and the diverse ones no better, so that any gain comes from diversity alone."""
    teams = {"five alike trees": Learner("tree"), "five diverse trees": Learner("tree", max_features="sqrt")}
    found = bench.run({"one tree": Stack(["tree"], "mean")} | {name: Stack([tree] * 5) for name, tree in teams.items()})
    metric = found.metric

    def told(name: str) -> str:
        result, stacked = found.results[name], found.table.score[name]
        each = result.score_table([metric.key]).loc[result.learners, f"cv_{metric.key}"].mean()
        correlation = result.error_correlation().to_numpy()[np.triu_indices(5, 1)].mean()
        errors = "one makes no errors" if np.isnan(correlation) else f"their errors correlate at {correlation:.2f}"
        gain = metric.number(metric.sign * (stacked - each), signed=True)
        return f"average {metric.show(each)} and stack to {metric.show(stacked)}, a gain of {gain}; {errors}"

    alike, diverse = map(told, teams)
    sentence = (
        f"A stack can mend a mistake only if some learner avoids it. In {metric.name}, five trees grown alike "
        f"{alike}. Five trees made to split on random columns {diverse}."
    )
    return sentence, found.table, found.results


@_lesson("Each learner in turn as the meta learner")
def rotation(bench: Bench) -> Told:
    stack = bench.several()
    turns = {
        f"{one.label} on top": stack.only(set(stack.names) - {one.label}).but(meta=one.but(columns=None))
        for one in stack.learners
    }
    return _winner(bench.run(turns))


@_lesson("Bagging against boosting against stacking")
def families(bench: Bench) -> Told:
    keys = {"one tree": "tree", "bagging": "bagging", "boosting": "boosting"}
    alone = {name: Stack([key], "mean") for name, key in keys.items()}
    return _winner(bench.run(alone | {"stacking": bench.stack}))


@_lesson("Labels against probabilities")
def features(bench: Bench) -> Told:
    return _winner(bench.run({kind: bench.stack.but(features=kind) for kind in ("labels", "probabilities")}))


@_lesson("How many learners are enough")
def size(bench: Bench) -> Told:
    stack = bench.several()  # learners join in the stack's own order: ranking them by score would flatter
    stacks = {
        f"{n + 1}: {'+ ' * bool(n)}{name}": stack.only(stack.names[: n + 1]) for n, name in enumerate(stack.names)
    }
    found = replace(bench.run(stacks), reference=list(stacks)[-1])
    count = int(np.argmax(~(found.table.gain_high < 0))) + 1
    score, full = (found.metric.show(found.table.score.iloc[i]) for i in (count - 1, -1))
    if count == len(stacks):
        sentence = (
            f"It takes all {count} learners, added in order, to reach {full} {found.metric.name}: "
            "each shorter stack is worse by more than noise."
        )
    else:
        enough = "first learner" if count == 1 else f"first {count} learners"
        sentence = (
            f"With just the {enough} ({', '.join(stack.names[:count])}) the stack scores {score} "
            f"{found.metric.name}, which is not clearly worse than the {full} of all {len(stacks)}."
        )
    return sentence, found.table, found.results


@_lesson("How much the seed matters")
def seeds(bench: Bench) -> Told:
    tried = [bench.study.design.seed + step for step in range(5)]
    found = bench.run({f"seed {seed}": bench.stack for seed in tried}, [bench.study.but(seed=seed) for seed in tried])
    scores, metric = found.table.score, found.metric
    ahead = sum(result.verdict.gain.value > 0 for result in found.results.values())
    sentence = (
        f"The seed alone moves the stack from {metric.show(scores.min())} to {metric.show(scores.max())}, a range "
        f"of {metric.amount(np.ptp(scores))}. It is ahead of the best single learner under {ahead} of 5 seeds."
    )
    return sentence, found.table, found.results


@_lesson("The leak: in-sample, shortcut and nested scores")
def leak(bench: Bench) -> Told:
    data, metric = bench.study.data, bench.study.metric
    order = np.random.default_rng(bench.study.design.seed).permutation(len(data))
    noise = replace(data, frame=data.frame.assign(**{data.target: data.frame[data.target].array.take(order)}))
    found = bench.run(dict.fromkeys(("real", "shuffled"), bench.stack), [bench.study, bench.study.but(noise)])
    rows: dict[str, Any] = {}
    for labels, result in found.results.items():
        rows[f"{labels} labels, in-sample"] = result.scorer("train").interval(result.outputs(STACK, "train"))
        rows[f"{labels} labels, shortcut"] = shortcut(result)
        rows[f"{labels} labels, nested"] = result.scorer().interval(result.outputs(STACK))
    real, fake = ([metric.show(row.value) for row in list(rows.values())[i : i + 3]] for i in (0, 3))
    sentence = (
        f"Shuffled labels hold nothing to learn, so any score better than a constant guess's "
        f"{metric.show(found.results['shuffled'].baseline())} {metric.name} is luck or a leak. On them the stack "
        f"scores {fake[0]} on its own training rows, {fake[1]} by the shortcut (cross-validating the meta learner "
        f"alone) and {fake[2]} nested. On the real labels it scores {real[0]}, {real[1]} and {real[2]}. "
        "Only the nested score comes from rows that no part of the stack saw."
    )
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=["score", "low", "high"])
    return sentence, table, {"real labels, nested": found.results["real"]}


def shortcut(result: Result) -> Interval:
    """The score that leaks: the meta learner cross-validated on the one out-of-fold table."""
    plan, outer_fold = result.plan, result.plan.final
    predictions, rows = (
        inner_table(plan, list(result.fits.values()), outer_fold, result.stack.features),
        outer_fold.inner_rows,
    )
    parts = plan.fold_ids[rows] if len(np.unique(plan.fold_ids[rows])) > 1 else np.arange(len(rows)) % 2
    order, answers = (
        np.argsort(parts, kind="stable"),
        train_by_fold(result.meta, result.table, rows, predictions, parts)[1],
    )
    return result.scorer_of(rows[order], parts[order]).interval(answers[order])
