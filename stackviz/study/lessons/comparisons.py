"""The lessons that set a few stacks side by side."""

from dataclasses import replace

import numpy as np

from stackviz.analysis.compare import Comparison
from stackviz.analysis.picking import marked, pick_nested
from stackviz.learners.stack import Learner, Stack
from stackviz.study.lessons.setup import Conclusion, Setup

N_SEEDS = 5


def diversity(setup: Setup) -> Conclusion:
    """Five trees against one of their own kind, for similar trees and for diverse ones.

    The one tree goes through the same meta learner, so that mere recalibration does not count as a gain.
    """
    trees = {"similar": Learner("tree"), "diverse": Learner("tree", max_features="sqrt")}
    stacks = {}
    for kind, tree in trees.items():
        stacks[f"one {kind} tree"] = Stack([tree])
        stacks[f"five {kind} trees"] = Stack([tree] * 5)
    found = setup.run(stacks)
    metric = found.metric
    scores = found.table.score

    def gain(kind: str) -> float:
        return float(metric.sign * (scores[f"five {kind} trees"] - scores[f"one {kind} tree"]))

    def describe(kind: str) -> str:
        one = metric.show(scores[f"one {kind} tree"])
        five = metric.show(scores[f"five {kind} trees"])
        correlation = found.results[f"five {kind} trees"].error_correlation().to_numpy()[np.triu_indices(5, 1)].mean()
        errors = "one makes no errors" if np.isnan(correlation) else f"their errors correlate at {correlation:.2f}"
        return f"one scores {one} and a stack of five {five}, a gain of {metric.number(gain(kind), True)}; {errors}"

    if gain("diverse") > max(gain("similar"), 0):
        verdict = "Here diversity pays: the diverse trees gain more from stacking."
    else:
        verdict = "On this table the diverse trees gain no more from stacking than the similar ones."
    sentence = (
        f"{verdict} A stack can mend a mistake only if some learner avoids it. In {metric.name}, of trees that are "
        f"grown the same way {describe('similar')}. Of trees that split on random columns {describe('diverse')}."
    )
    return Conclusion(sentence, found.table, found.results)


def rotation(setup: Setup) -> Conclusion:
    """Each learner as the meta learner over the others."""
    stack = setup.stack_of_several()
    stacks = {}
    for learner in stack.learners:
        others = stack.only(set(stack.names) - {learner.label})
        stacks[f"{learner.title} on top"] = others.but(meta=learner.but(columns=None))
    return _name_the_best(setup, stacks)


def families(setup: Setup) -> Conclusion:
    """The three ways to build an ensemble, beside one tree."""
    keys = {"one tree": "tree", "bagging": "bagging", "boosting": "boosting"}
    alone = {name: Stack([key], "mean") for name, key in keys.items()}
    return _name_the_best(setup, alone | {"stacking": setup.stack})


def features(setup: Setup) -> Conclusion:
    """The meta learner on labels, and on probabilities."""
    return _name_the_best(setup, {kind: setup.stack.but(features=kind) for kind in ("labels", "probabilities")})


def size(setup: Setup) -> Conclusion:
    """The learners join one by one, in the stack's own order: ranking them by score would be optimistic."""
    stack = setup.stack_of_several()
    titles = list(stack.titles.values())
    stacks = {f"1: {titles[0]}": stack.only(stack.names[:1])}
    for count in range(2, len(titles) + 1):
        stacks[f"{count}: + {titles[count - 1]}"] = stack.only(stack.names[:count])
    found = replace(setup.run(stacks), reference=list(stacks)[-1])

    is_enough = ~(found.table.gain_high < 0)
    count = int(np.argmax(is_enough)) + 1
    score = found.metric.show(found.table.score.iloc[count - 1])
    full_score = found.metric.show(found.table.score.iloc[-1])
    if count == len(stacks):
        sentence = (
            f"It takes all {count} learners, added in order, to reach {full_score} {found.metric.name}: "
            "each shorter stack is worse by more than noise."
        )
    else:
        enough = "first learner" if count == 1 else f"first {count} learners"
        sentence = (
            f"With just the {enough} ({', '.join(titles[:count])}) the stack scores {score} "
            f"{found.metric.name}, which is not clearly worse than the {full_score} of all {len(stacks)}."
        )
    return Conclusion(sentence, found.table, found.results)


def seeds(setup: Setup) -> Conclusion:
    """The same stack on other shuffles of the rows."""
    tried = [setup.study.design.seed + step for step in range(N_SEEDS)]
    found = setup.run({f"seed {seed}": setup.stack for seed in tried}, [setup.study.but(seed=seed) for seed in tried])
    scores = found.table.score
    metric = found.metric
    n_ahead = sum(result.verdict.gain.value > 0 for result in found.results.values())
    sentence = (
        f"The seed alone moves the stack from {metric.show(scores.min())} to {metric.show(scores.max())}, a range of "
        f"{metric.amount(np.ptp(scores))}. It is ahead of the best single learner under {n_ahead} of {N_SEEDS} seeds."
    )
    return Conclusion(sentence, found.table, found.results)


def _name_the_best(setup: Setup, stacks: dict[str, Stack]) -> Conclusion:
    found = setup.run(stacks)
    metric = found.metric
    scores = found.table.score
    best, second, *_ = scores.mul(-metric.sign).sort_values(kind="stable").index
    sentence = (
        f"The best {metric.name} is {metric.show(scores[best])}, with {best}; "
        f"next is {metric.show(scores[second])}, with {second}. {_closeness(found, best, second)}"
    )
    picked = pick_nested(list(found.results.values()), f"{len(stacks)} stacks of a study", setup.progress)
    return Conclusion(sentence, found.table, {name: marked(result, picked) for name, result in found.results.items()})


def _closeness(found: Comparison, name: str, other: str) -> str:
    """Whether the gap between two is more than noise."""
    low, high = replace(found, reference=other).table.loc[name, ["gain_low", "gain_high"]]
    if np.isnan(low):
        return f"The gap cannot be measured in {found.metric.name}."
    span = f"{found.metric.number(low, signed=True)} to {found.metric.number(high, signed=True)}"
    return f"That gap is {'within' if low <= 0 <= high else 'more than'} noise: the true gain could be {span}."
