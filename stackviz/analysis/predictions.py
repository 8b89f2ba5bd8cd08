"""The stored arrays of one run, and look-ups into them. Every table of a result is built on these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from stackviz.analysis.metrics import Metric, metric_named
from stackviz.analysis.scorer import Scorer
from stackviz.arrays import Floats, Ints
from stackviz.data import Dataset
from stackviz.engine.design import Design
from stackviz.engine.meta import looked_up
from stackviz.engine.meta_learners import MetaLearner, resolve_meta
from stackviz.engine.plan import Plan
from stackviz.engine.train import Fit, Table
from stackviz.errors import SettingError
from stackviz.learners.combiners import combiners_for
from stackviz.learners.resolved import library_versions
from stackviz.learners.stack import AVERAGE, STACK, VOTE, Stack

Rows = Literal["cv", "test", "train"]
Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def remembered(
    function: Callable[Concatenate[Any, Arguments], Answer],
) -> Callable[Concatenate[Any, Arguments], Answer]:
    """Keep an answer with its result, which never changes. Tables come out as copies, free to edit."""

    @wraps(function)
    def ask(result: "Predictions", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        key = (function, args, tuple(kwargs.items()))
        if key not in result.answers:
            result.answers[key] = function(result, *args, **kwargs)
        kept = result.answers[key]
        answer: Answer = kept.copy(deep=False) if isinstance(kept, pd.DataFrame) else kept
        return answer

    return ask


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    data: Dataset
    design: Design
    stack: Stack
    plan: Plan
    fits: Mapping[str, Sequence[Fit]]  # for each learner, in the order of `plan.fits`
    meta_fits: Sequence[Fit]  # in the order of `plan.all_folds`
    positive: int  # the class that curves and thresholds are about
    elapsed: float = 0.0
    remarks: tuple[str, ...] = ()
    failures: Mapping[str, str] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=library_versions)
    answers: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def learners(self) -> list[str]:
        return list(self.fits)

    @property
    def names(self) -> list[str]:
        return [*self.fits, STACK]

    @property
    def classes(self) -> pd.Index:
        return pd.Index(self.data.classes, tupleize_cols=False)

    @cached_property
    def metric(self) -> Metric:
        return metric_named(self.design.metric, self.data.task, self.data.y)

    @property
    def has_test(self) -> bool:
        return len(self.plan.final.scored) > 0

    @property
    def notes(self) -> list[str]:
        left_out = [f"Learner {name!r} failed and is not in this stack: {why}" for name, why in self.failures.items()]
        return [*self.data.notes, *self.plan.notes, *self.remarks, *left_out]

    @cached_property
    def table(self) -> Table:
        return Table.of(self.data, self.design.balanced)

    @cached_property
    def meta(self) -> MetaLearner:
        return resolve_meta(self.stack, self.design.seed, self.data.task)

    @remembered
    def scorer(self, rows: Rows = "cv") -> Scorer:
        if rows not in ("cv", "test", "train"):
            raise SettingError(f"rows must be 'cv', 'test' or 'train'; got {rows!r}.")
        if rows == "test" and not self.has_test:
            raise SettingError("This study has no test rows. Give it a test_size above 0.")
        parts = [part for _, part in self._sources(rows)]
        return self.scorer_of(np.concatenate(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts]))

    def scorer_of(self, rows: Ints, folds: Ints | None = None) -> Scorer:
        folds = np.zeros_like(rows) if folds is None else folds
        weights = None if self.table.weights is None else self.table.weights[rows]
        times = None if self.data.times is None else self.data.times[rows]
        return Scorer(self.metric, rows, self.data.y[rows], folds, self.plan.units[rows], self.positive, weights, times)

    def metric_named(self, key: str | None) -> Metric:
        """The metric with this key, made ready for the target; by default the result's own."""
        if key is None or key == self.metric.key:
            return self.metric
        return metric_named(key, self.data.task, self.data.y)

    @remembered
    def outputs(self, name: str, rows: Rows = "cv") -> Floats:
        """(rows, classes) probabilities of a learner, the stack or a baseline, in the order of `scorer(rows)`."""
        if name == STACK:
            test, own = np.split(self.meta_fits[-1].predictions, [len(self.plan.final.scored)])
            outer = [fit.predictions for fit in self.meta_fits[:-1]]
            return np.vstack(outer) if rows == "cv" else test if rows == "test" else own
        if name in (AVERAGE, VOTE):
            combiner = combiners_for(self.data.task)["mean" if name == AVERAGE else "vote"](self.data.task)
            return combiner.untrained(np.stack([self.outputs(one, rows) for one in self.fits]))
        if name not in self.fits:
            raise SettingError(f"This result has no learner {name!r}. It has: {', '.join(self.names)}.")
        return np.vstack([looked_up(self.plan, [self.fits[name]], *source)[0] for source in self._sources(rows)])

    @remembered
    def guesses(self, name: str, rows: Rows = "cv") -> Ints:
        return np.asarray(self.data.task.decide(self.outputs(name, rows)))

    def sample(self, cells: int = 300_000) -> tuple[Scorer, Ints]:
        """The cross-validated rows, thinned if need be, for views that score dozens of candidates."""
        return self.scorer().sample(max(5000, cells // self.data.task.n_outputs))

    def class_code(self, label: Any) -> int:
        for code, known in enumerate(self.data.classes):
            if known == label or str(known) == label:
                return code
        raise SettingError(f"{label!r} is not a class of {self.data.target!r}.")

    def _sources(self, rows: Rows) -> list[tuple[int, Ints]]:
        if rows == "cv":
            return [(outer_fold.whole, outer_fold.scored) for outer_fold in self.plan.outer]
        return [(self.plan.final.whole, self.plan.final.scored if rows == "test" else self.plan.replayed)]
