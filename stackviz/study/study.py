"""A study: one table, split one way. It remembers its fits, so each further stack costs only what is new."""

from collections.abc import Iterable
from copy import copy
from time import perf_counter
from typing import Any, Literal

import numpy as np
import pandas as pd

from stackviz.analysis.metrics import metric_named
from stackviz.analysis.result import Result
from stackviz.analysis.search import Search
from stackviz.analysis.threshold import Threshold, threshold_value
from stackviz.data import Dataset
from stackviz.engine.cache import FitCache
from stackviz.engine.design import Design
from stackviz.engine.estimate import estimate
from stackviz.engine.fitter import Fitter
from stackviz.engine.meta_learners import ResolvedStack, resolve_stack
from stackviz.engine.plan import make_plan
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.engine.scheduler import Scheduler
from stackviz.engine.train import Table
from stackviz.errors import LearnerError, SettingError
from stackviz.learners.resolved import seeded
from stackviz.learners.stack import Stack
from stackviz.study import budget_search, inspection, lessons, sweep
from stackviz.study.default import default_stack
from stackviz.study.model import StackModel


class Study:
    """Data and its splits.

    `folds` is a count, "loo", or an array like `fold_ids`. `blend` trains the meta learner on one holdout.
    `balanced` weights every class equally, at both levels. `copies` says whether equal rows stay on one side
    of each split. `margin` is the difference that the verdict treats as nothing. `scheduler` is the address
    of a Dask cluster.
    """

    def __init__(
        self,
        data: Dataset,
        folds: Any = 5,
        test_size: float = 0.25,
        seed: int = 0,
        n_jobs: int = -1,
        metric: str = "auto",
        *,
        blend: bool = False,
        balanced: bool = False,
        copies: Literal["auto", "together", "apart"] = "auto",
        margin: float | None = None,
        scheduler: str | Scheduler | None = None,
        cache: FitCache | None = None,
    ) -> None:
        if not isinstance(data, Dataset):
            raise SettingError(f"A study takes what stackviz.load returns; got {type(data).__name__}.")
        self.data = data
        self.design = Design(
            folds=_plain_folds(folds, data),
            test_size=test_size,
            seed=seed,
            blend=blend,
            balanced=balanced,
            copies=copies,
            metric=metric,
            margin=margin,
        )
        self.metric = metric_named(metric, data.y)
        self.runner, self.cache = Runner(n_jobs, scheduler), cache or FitCache()
        self.plan = make_plan(data, self.design)
        self.table = Table.of(data, balanced)
        self._fitter = Fitter(self.table, self.plan, self.cache)

    @property
    def fold_ids(self) -> pd.Series:
        """Each row's outer fold from 0; -1 for a test row; -2 for a row that is never scored."""
        return pd.Series(self.plan.fold_ids, index=self.data.frame.index, name="fold", copy=True)

    @property
    def fit_count(self) -> int:
        """How many base fits this study has really run."""
        return self._fitter.count

    @property
    def default_stack(self) -> Stack:
        return default_stack(self.data)[0]

    def but(self, data: Dataset | None = None, **changes: Any) -> "Study":
        """A study with other splits or other data, which shares this one's workers and cache."""
        if data is None and self.design.but(**changes) == self.design:
            return self
        return Study(
            data or self.data,
            **dict(self.design) | changes,
            n_jobs=self.runner.n_jobs,
            scheduler=self.runner.scheduler,
            cache=self.cache,
        )

    def on(self, runner: Runner) -> "Study":
        """This same study, its fits run elsewhere."""
        twin = copy(self)
        twin.runner = runner
        return twin

    def run(self, stack: Stack | None = None, progress: Progress | None = None, skip_failed: bool = False) -> Result:
        """Score a stack. A learner that fails raises `LearnerError`, or with `skip_failed` is left out and noted."""
        start, progress = perf_counter(), progress or Progress()
        stack, *remarks = default_stack(self.data) if stack is None else (stack,)
        resolved, stack = self.resolve(stack), seeded(stack, self.design.seed)
        fits, failures = self._fitter.base_fits(resolved.members, self.runner, progress)
        if failures and not (skip_failed and fits):
            raise LearnerError(failures)
        if failures:
            stack = stack.only(fits)
        meta_fits = self._fitter.meta_fits(resolved, list(fits.values()), self.runner, progress)
        return Result(
            self.data,
            self.design,
            stack,
            self.plan,
            fits,
            meta_fits,
            self.data.positive,
            perf_counter() - start,
            tuple(remarks),
            failures,
        )

    def estimate(self, stack: Stack | None = None, measured: bool = True) -> float:
        """Seconds that `run` would take now. If `measured`, costly learners are timed on a sample first."""
        return estimate(self._fitter, self.resolve(stack or self.default_stack), self.runner, measured)

    def resolve(self, stack: Stack) -> ResolvedStack:
        if not isinstance(stack, Stack):
            raise SettingError(f"Expected a Stack, such as Stack(['svm', 'forest']); got {stack!r}.")
        known = self.data.features.columns
        for learner in stack.learners:
            if unknown := [name for name in learner.columns or () if name not in known]:
                raise SettingError(f"{learner.label} is given {unknown[0]!r}, which is not a feature column.")
            if learner.columns == ():
                raise SettingError(f"{learner.label} is given no columns.")
        return resolve_stack(stack, self.design.seed, self.data.task)

    def fit(
        self,
        stack: Stack | None = None,
        threshold: float | Threshold | None = None,
        progress: Progress | None = None,
    ) -> StackModel:
        """The stack trained on all rows, test rows included, as a scikit-learn classifier of raw tables."""
        stack = stack or self.default_stack
        self.resolve(stack)
        if isinstance(threshold, Threshold):
            threshold = threshold_value(self.run(stack, progress), threshold)
        return StackModel(stack, self.design, threshold).train(self.data, self.runner, progress or Progress())

    def search(self, learners: Iterable[Any] | None = None, progress: Progress | None = None) -> Search:
        """Score every subset of these learners (greedily beyond 12), and choose a subset and a meta learner."""
        return budget_search.search(self, learners, progress or Progress())

    find = budget_search.find
    sweep = sweep.sweep
    lesson = lessons.lesson
    importance = inspection.importance
    regions = inspection.regions


def _plain_folds(folds: Any, data: Dataset) -> Any:
    if isinstance(folds, pd.Series) and not folds.index.equals(data.frame.index):
        if folds.index.has_duplicates or not data.frame.index.isin(folds.index).all():
            raise SettingError("A Series of folds must be on the data's index. Pass an array to go by position.")
        folds = folds.loc[data.frame.index]
    if isinstance(folds, str):
        return folds
    return tuple(np.asarray(folds).tolist()) if np.ndim(folds) else np.asarray(folds).item()
