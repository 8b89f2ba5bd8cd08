"""One stack under every combination of a few settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import pandas as pd

from stackviz.analysis.compare import compare
from stackviz.analysis.metrics import Metric
from stackviz.analysis.result import Result
from stackviz.engine.design import Design
from stackviz.engine.progress import Progress
from stackviz.errors import SettingError
from stackviz.learners.stack import STACK, Stack
from stackviz.study.base import BaseStudy

STACK_AXES = ("meta", "features", "final", "passthrough")
DESIGN_AXES = tuple(name for name in Design.model_fields if name not in ("metric", "margin"))


@dataclass(frozen=True, eq=False)
class Sweep:
    axes: Mapping[str, Sequence[Any]]
    results: Sequence[Result]  # in the order of `table`
    metric: Metric

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each combination: the stack's nested score with its interval, and its time to train."""
        cells = pd.DataFrame(list(product(*self.axes.values())), columns=list(self.axes), dtype=object)
        judged = [result.judged_by(self.metric.key) for result in self.results]
        scores = pd.DataFrame(
            [one.scorer().interval(one.outputs(STACK)) for one in judged], columns=["score", "low", "high"]
        )
        return cells.join(scores).assign(fit_seconds=[result.times().fit_seconds[STACK] for result in judged])

    @property
    def labels(self) -> list[str]:
        """Each combination in words."""
        return _in_words(self.table[list(self.axes)])

    def __str__(self) -> str:
        table, metric, others = self.table, self.metric, [name for name in self.axes if name != "seed"]
        table = table.assign(setting=_in_words(table[others]), seed=table.get("seed", 0))
        by_seed = table.pivot_table("score", "setting", "seed", sort=False)
        if len(by_seed) < 2:
            return f"{metric.title} runs from {metric.show(table.score.min())} to {metric.show(table.score.max())}."
        best, second = by_seed.mean(axis=1).mul(-metric.sign).sort_values(kind="stable").index[:2]
        if by_seed.shape[1] == 1:
            results = dict(zip(table.setting, self.results, strict=True))
            gap = compare({name: results[name] for name in (second, best)}, metric=metric.key).sentence(best)
            return f"The best {metric.name} is {metric.show(by_seed.loc[best].mean())}, with “{best}”. {gap}"
        gains = metric.sign * (by_seed.loc[best] - by_seed.loc[second])
        return (
            f"Over {len(gains)} seeds “{best}” averages {metric.show(by_seed.loc[best].mean())} {metric.name}, and "
            f"“{second}”, the next best, {metric.show(by_seed.loc[second].mean())}. It is ahead under "
            f"{(gains > 0).sum()} of them, with gains from {metric.number(gains.min(), signed=True)} to "
            f"{metric.number(gains.max(), signed=True)}."
        )


def _in_words(cells: pd.DataFrame) -> list[str]:
    return [", ".join(f"{name} {value}" for name, value in row.items()) for _, row in cells.iterrows()]


def sweep(study: BaseStudy, stack: Stack, progress: Progress, axes: Mapping[str, Sequence[Any]]) -> Sweep:
    """Run every combination of the axes' values."""
    axes = {name: list(values) for name, values in axes.items()}
    if not axes or not all(axes.values()):
        raise SettingError("A sweep needs at least one setting with values to try, such as folds=[3, 5, 10].")
    cells = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    stacks = [varied(stack, cell) for cell in cells]  # so that a wrong value is refused before anything runs
    designs = [study.design.but(**{name: cell[name] for name in cell if name in DESIGN_AXES}) for cell in cells]
    studies = {design: study.but(**dict(design)) for design in set(designs)}
    results = []
    for step, (own, design) in enumerate(zip(stacks, designs, strict=True)):
        progress.step, progress.share = (step, len(cells)), 0.0
        results.append(studies[design].run(own, progress))
    return Sweep(axes, results, study.metric)


def varied(stack: Stack, cell: Mapping[str, Any]) -> Stack:
    learners = dict(zip(stack.names, stack.learners, strict=True))
    for axis in cell.keys() - {*STACK_AXES, *DESIGN_AXES}:
        name, _, setting = axis.rpartition("__")
        if name not in learners:
            known = ", ".join((*STACK_AXES, *DESIGN_AXES))
            raise SettingError(f"Cannot sweep {axis!r}. Choose from {known}, or <learner>__<setting>.")
        learners[name] = learners[name].but(**{setting: cell[axis]})
    return stack.but(learners=learners.values(), **{axis: cell[axis] for axis in STACK_AXES if axis in cell})
