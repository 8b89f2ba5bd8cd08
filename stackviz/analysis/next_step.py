"""The one most useful change to a stack. It follows what is measured, since a poor learner often looks diverse."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from stackviz.analysis.contribution import drop_one, is_quick, restacked, restacking_sample
from stackviz.analysis.predictions import Predictions, remembered
from stackviz.analysis.scores import times
from stackviz.analysis.verdict import in_sample, outcome_of, verdict
from stackviz.engine.meta_learners import resolve_meta
from stackviz.learners.catalogue import linear_key
from stackviz.learners.stack import STACK, Learner, Stack
from stackviz.learners.stored import is_stored

MAX_KERNEL_ROWS = 10_000


class Kind(NamedTuple):
    """Learners that tend to make the same mistakes.

    Attributes:
        words: What the kind is called inside a sentence.
        key: The one to suggest.
        marks: Parts of the keys, or of the estimators' class names, by which its members are known.
    """

    words: str
    key: str
    marks: tuple[str, ...]


@dataclass(frozen=True)
class Step:
    """A suggestion: the `action` for a button, the `reason` for it, and the `stack` that follows it."""

    action: str
    reason: str
    stack: Stack

    def __str__(self) -> str:
        return f"{self.action}: {self.reason}"

    def __repr__(self) -> str:
        return str(self)


class Change(NamedTuple):
    """Another way to combine the same learners. One that is `usually_better` need not be proven to be suggested."""

    action: str
    stack: Stack
    usually_better: bool


@remembered
def next_step(result: Predictions) -> Step | None:
    """The first that applies: combine the learners better, drop a harmful or an idle one, or add another kind."""
    if (suspects := in_sample(result)) and len(result.learners) > 1:
        return _drop(result, suspects[0], "its predictions look in-sample, which misleads the meta learner.")
    losses = drop_one(result).dropna()
    if losses.empty:
        return None
    return _recombine(result) or _drop_harmful(result, losses) or _drop_idle(result, losses) or _add(result, losses)


def _recombine(result: Predictions) -> Step | None:
    """The changes are tried in a fixed order. Taking the one with the best score would flatter it."""
    metric = result.metric
    scorer, places = restacking_sample(result)
    everyone = list(range(len(result.learners)))
    for change in _changes(result):
        meta = resolve_meta(change.stack, result.design.seed, result.data.task)
        if not is_quick(result, meta, n_stacks=10):
            continue
        predictions = restacked(result, meta, change.stack.features, [everyone])
        (gain,) = scorer.gains(predictions, result.outputs(STACK)[places])
        margin = verdict(result).margin
        proven = outcome_of(gain, margin) == "better"
        if proven or (change.usually_better and gain.value > margin / 2):
            span = f"{metric.number(gain.low, signed=True)} to {metric.number(gain.high, signed=True)}"
            standing = "proven" if proven else "not proven"
            reason = f"that gains {metric.amount(gain.value)} here ({span}, {standing}), and trains no learner again."
            return Step(change.action, reason, change.stack)
    return None


def _changes(result: Predictions) -> Iterator[Change]:
    stack = result.stack
    if stack.features == "labels" and not result.is_regression:
        stack = stack.but(features="probabilities")
        yield Change("Use probabilities", stack, usually_better=True)
    for key in ("pool", "mlr") if result.is_imported else ("pool", "mlr", linear_key(result.data.task)):
        if key != stack.meta_name:
            other = stack.but(meta=key, passthrough=False)
            yield Change(f"Combine by {other.meta_title(result.data.task)}", other, usually_better=key == "pool")


def _drop_harmful(result: Predictions, losses: pd.DataFrame) -> Step | None:
    harmful = losses.loss[losses.high < 0].drop(verdict(result).best, errors="ignore")
    if harmful.empty:
        return None
    name = str(harmful.idxmin())
    return _drop(result, name, f"the stack is better without it, by {result.metric.amount(-harmful[name])}.")


def _drop_idle(result: Predictions, losses: pd.DataFrame) -> Step | None:
    # Trimming is no use where the advice already offers one learner in place of them all.
    if verdict(result).advice == "single" or len(result.learners) == 2:
        return None
    idle = losses.index[(losses.loss <= verdict(result).margin / 2) & (losses.low <= 0)]
    idle = idle.drop(verdict(result).best, errors="ignore")
    if idle.empty:
        return None
    seconds = times(result)["fit_seconds"][result.learners]
    name = str(losses.loss[idle].idxmin() if result.is_imported else seconds[idle].idxmax())
    reason = "the others cover for it"
    if seconds[name] > 0.01 * seconds.sum():
        reason += f", and it takes {seconds[name] / seconds.sum():.0%} of the training time"
    return _drop(result, name, f"{reason}.")


def _drop(result: Predictions, name: str, reason: str) -> Step:
    return Step(f"Drop {result.titles[name]}", reason, result.stack.only(set(result.learners) - {name}))


def _add(result: Predictions, losses: pd.DataFrame) -> Step | None:
    if any(map(is_stored, result.stack.learners)):  # nothing can be trained beside them
        return None
    present = [(learner.key or repr(learner.kind)).lower() for learner in result.stack.learners]
    missing = [kind for kind in _kinds(result) if not any(mark in one for mark in kind.marks for one in present)]
    if not missing:
        return None
    needed = [result.titles[name] for name in losses.index[losses.low > 0]]
    if len(needed) == len(result.learners):
        finding = "every learner is needed"
    elif len(needed) > 1:
        finding = f"{', '.join(needed[:-1])} and {needed[-1]} are needed"
    elif needed:
        finding = f"only {needed[0]} is clearly needed"
    else:
        finding = "no one learner is clearly needed"
    learner = Learner(missing[0].key)
    reason = f"{finding}, and the stack has no {missing[0].words} yet, which may make other mistakes."
    return Step(f"Add {learner.title}", reason, result.stack.but(learners=[*result.stack.learners, learner]))


def _kinds(result: Predictions) -> list[Kind]:
    """In the order in which they are suggested."""
    kinds = [
        Kind("boosting", "boosting", ("boost", "gbm", "xgb")),
        Kind("forest", "extra_trees", ("forest", "extra_trees", "extratrees", "bagging")),
        Kind(
            "linear model",
            linear_key(result.data.task),
            ("logistic", "linear", "lda", "lasso", "elastic", "sgd", "ridge("),
        ),
        Kind("neural network", "mlp", ("mlp",)),
        Kind("nearest neighbours", "knn", ("knn", "neighbors")),
    ]
    if len(result.data) <= MAX_KERNEL_ROWS:
        kinds.append(Kind("kernel method", "svm", ("svm", "svc", "svr", "kernel")))
    return kinds
