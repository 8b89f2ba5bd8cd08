"""One stack under every combination of a few settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import pandas as pd

from stackviz.analysis.compare import compare
from stackviz.analysis.metrics import Metric
from stackviz.analysis.picking import marked, pick_nested
from stackviz.analysis.result import Result
from stackviz.engine.design import Design
from stackviz.engine.progress import Progress
from stackviz.errors import SettingError
from stackviz.learners.catalogue import CATALOGUE, catalogue_for
from stackviz.learners.picked import Picked
from stackviz.learners.stack import STACK, Learner, Stack
from stackviz.study.base import BaseStudy
from stackviz.task import Task

STACK_AXES = ("meta", "features", "final", "passthrough")
DESIGN_AXES = tuple(name for name in Design.model_fields if name not in ("metric", "margin"))
_AXIS_TITLES = {
    "meta": "Meta learner",
    "features": "Meta learner input",
    "final": "Final models",
    "test_size": "Test share",
    "blend": "Blending",
    "balanced": "Balanced weights",
    "copies": "Copied rows",
}


@dataclass(frozen=True, eq=False)
class Sweep:
    """What a sweep found. `str()` is a sentence on its best combination.

    Attributes:
        axes: The values tried for each setting.
        results: A result for each combination, in the order of `table`.
        metric: The metric of all its scores.
        picked: The honest figures of picking the best combination, whose own score is optimistic.
    """

    axes: Mapping[str, Sequence[Any]]
    results: Sequence[Result]
    metric: Metric
    picked: Picked

    @property
    def score(self) -> float:
        """What to expect of the best combination: the nested score of picking it."""
        return self.picked.score[0]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each combination: the stack's nested score with its interval, and its time to train."""
        cells = pd.DataFrame(list(product(*self.axes.values())), columns=list(self.axes), dtype=object)
        intervals = [result.scorer().interval(result.outputs(STACK)) for result in self.results]
        scores = pd.DataFrame(intervals, columns=["score", "low", "high"])
        return cells.join(scores).assign(fit_seconds=[result.times().fit_seconds[STACK] for result in self.results])

    @property
    def labels(self) -> list[str]:
        """Each combination in words."""
        return self._in_words(list(self.axes))

    def title(self, axis: str) -> str:
        """What an axis is called on screen."""
        first = self.results[0]
        return axis_title(axis, first.stack, first.data.task)

    def value_title(self, axis: str, value: Any) -> str:
        """What one value of an axis is called on screen."""
        first = self.results[0]
        return value_title(axis, value, first.stack, first.data.task)

    def __repr__(self) -> str:
        return f"{self}\n\n{self.table.dropna(axis='columns', how='all').round(4).to_string()}"

    def __str__(self) -> str:
        show = self.metric.show
        settings = self._in_words([axis for axis in self.axes if axis != "seed"])
        table = self.table.assign(setting=settings, seed=self.table.get("seed", 0))
        by_seed = table.pivot_table("score", "setting", "seed", sort=False)
        if len(by_seed) < 2:
            return f"{self.metric.title} runs from {show(table.score.min())} to {show(table.score.max())}."

        best, second = by_seed.mean(axis=1).mul(-self.metric.sign).sort_values(kind="stable").index[:2]
        if by_seed.shape[1] > 1:
            lead = self._over_seeds(by_seed, best, second)
        else:
            results = dict(zip(settings, self.results, strict=True))
            gap = compare({name: results[name] for name in (second, best)}).sentence(best)
            lead = f"The best {self.metric.name} is {show(by_seed.loc[best].mean())}, with “{best}”. {gap}"
        score, low, high = map(show, self.picked.score)
        return (
            f"Expect {score} {self.metric.name} ({low} to {high}) of the best of these: that is the score of picking "
            f"inside each fold. The scores that follow can be optimistic. {lead}"
        )

    def _over_seeds(self, by_seed: pd.DataFrame, best: str, second: str) -> str:
        metric = self.metric
        gains = metric.sign * (by_seed.loc[best] - by_seed.loc[second])
        return (
            f"Over {len(gains)} seeds “{best}” averages {metric.show(by_seed.loc[best].mean())} {metric.name}, and "
            f"“{second}”, the next best, {metric.show(by_seed.loc[second].mean())}. It is ahead under "
            f"{(gains > 0).sum()} of them, with gains from {metric.number(gains.min(), signed=True)} to "
            f"{metric.number(gains.max(), signed=True)}."
        )

    def _in_words(self, axes: list[str]) -> list[str]:
        return [
            "; ".join(f"{self.title(axis)}: {self.value_title(axis, cell[axis])}" for axis in axes)
            for _, cell in self.table.iterrows()
        ]


def axis_title(axis: str, stack: Stack | None, task: Task | None = None) -> str:
    """What a setting of this stack or of the splits is called on screen."""
    name, _, setting = axis.rpartition("__")
    if not name or stack is None:
        return _AXIS_TITLES.get(axis, axis.capitalize())
    learner = stack.learners[stack.names.index(name)]
    return f"{setting_title(learner, setting, task)} of {learner.title}"


def setting_title(learner: Learner, setting: str, task: Task | None = None) -> str:
    """What one of a learner's settings is called on screen."""
    entry = (CATALOGUE if task is None else catalogue_for(task)).get(learner.key or "")
    labels = {one.name: one.label for one in entry.settings} if entry else {}
    return labels.get(setting, setting)


def value_title(axis: str, value: Any, stack: Stack, task: Task) -> str:
    """What one value of a setting is called on screen."""
    if axis == "meta":
        on_top = Stack(stack.learners, value)
        has_settings = bool(getattr(on_top.meta, "settings", None))
        return repr(value) if has_settings else on_top.meta_title(task)
    if isinstance(value, bool):
        return "on" if value else "off"
    return "no limit" if value is None else str(value)


def sweep(study: BaseStudy, stack: Stack, progress: Progress, axes: Mapping[str, Sequence[Any]]) -> Sweep:
    """Run every combination of the axes' values. A wrong value is refused before anything runs."""
    axes = {name: list(values) for name, values in axes.items()}
    if not axes or not all(axes.values()):
        raise SettingError("A sweep needs at least one setting with values to try, such as folds=[3, 5, 10].")
    cells = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    stacks = [_varied(stack, cell) for cell in cells]
    for own in stacks:
        study.resolve(own)
    designs = [study.design.but(**{name: cell[name] for name in cell if name in DESIGN_AXES}) for cell in cells]
    studies = {design: study.but(**dict(design)) for design in set(designs)}

    results = []
    for step, (own, design) in enumerate(zip(stacks, designs, strict=True)):
        progress.step = (step, len(cells))
        progress.share = 0.0
        results.append(studies[design].run(own, progress))
    picked = pick_nested(results, f"{len(cells)} combinations of a sweep", progress)
    return Sweep(axes, [marked(result, picked) for result in results], study.metric, picked)


def _varied(stack: Stack, cell: Mapping[str, Any]) -> Stack:
    learners = dict(zip(stack.names, stack.learners, strict=True))
    for axis in cell.keys() - {*STACK_AXES, *DESIGN_AXES}:
        name, _, setting = axis.rpartition("__")
        if name not in learners:
            known = ", ".join((*STACK_AXES, *DESIGN_AXES))
            raise SettingError(f"Cannot sweep {axis!r}. Choose from {known}, or <learner>__<setting>.")
        learners[name] = learners[name].but(**{setting: cell[axis]})
    return stack.but(learners=learners.values(), **{axis: cell[axis] for axis in STACK_AXES if axis in cell})
