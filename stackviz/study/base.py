"""One table, split one way, that runs stacks. It remembers its fits, so each further stack costs only what is new."""

from copy import copy
from time import perf_counter
from typing import Any, Self

import pandas as pd

from stackviz.analysis.metrics import metric_named
from stackviz.analysis.result import Result
from stackviz.data import Dataset
from stackviz.engine.cache import FitCache
from stackviz.engine.design import Copies, Design
from stackviz.engine.estimate import estimate
from stackviz.engine.fitter import Fitter
from stackviz.engine.given_folds import plain_folds
from stackviz.engine.meta_learners import ResolvedStack, resolve_stack
from stackviz.engine.plan import make_plan
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.engine.scheduler import Scheduler
from stackviz.engine.table import Table
from stackviz.errors import LearnerError, SettingError
from stackviz.learners.resolved import seeded
from stackviz.learners.stack import Stack
from stackviz.study.default import default_stack


class BaseStudy:
    """The part of a `Study` that runs one stack. Sweeps, searches and lessons need no more than this."""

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
        copies: Copies = "auto",
        margin: float | None = None,
        scheduler: str | Scheduler | None = None,
        cache: FitCache | None = None,
    ) -> None:
        if not isinstance(data, Dataset):
            raise SettingError(f"A study takes what stackviz.load returns; got {type(data).__name__}.")
        if not data.schema.features:
            raise SettingError("This data came with imported predictions and has no features. Use StoredStudy(result).")
        self.data = data
        self.design = Design(
            folds=plain_folds(folds, data),
            test_size=test_size,
            seed=seed,
            blend=blend,
            balanced=balanced,
            copies=copies,
            metric=metric,
            margin=margin,
        )
        self.metric = metric_named(metric, data.task, data.y)
        self.runner = Runner(n_jobs, scheduler)
        self.cache = cache or FitCache()
        self.plan = make_plan(data, self.design)
        self.table = Table.of(data, balanced)
        self._fitter = Fitter(self.table, self.plan, self.cache)

    def __repr__(self) -> str:
        n_test_rows = len(self.plan.final.scored)
        splits = f"{len(self.plan.outer)} folds and {n_test_rows:,} test rows"
        return f"<Study of {self.data.name!r}: {self.data.task}, {splits}, judged by {self.metric.key}>"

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
        """The stack that suits this table's shape."""
        stack, _ = default_stack(self.data)
        return stack

    def but(self, data: Dataset | None = None, **changes: Any) -> Self:
        """A study with other splits or other data, which shares this one's workers and cache.

        Args:
            data: Another dataset; by default this one.
            changes: Any argument of `Study` that decides the numbers, such as `folds` or `seed`.

        >>> import stackviz as sv
        >>> sorted(set(sv.Study(sv.load("iris")).but(folds=2, test_size=0).fold_ids))
        [0, 1]
        """
        if data is None and self.design.but(**changes) == self.design:
            return self
        return type(self)(
            data or self.data,
            **dict(self.design) | changes,
            n_jobs=self.runner.n_jobs,
            scheduler=self.runner.scheduler,
            cache=self.cache,
        )

    def on(self, runner: Runner) -> Self:
        """This same study, its fits run elsewhere."""
        twin = copy(self)
        twin.runner = runner
        return twin

    def run(self, stack: Stack | None = None, progress: Progress | None = None, skip_failed: bool = False) -> Result:
        """Score a stack, by default `default_stack`.

        Args:
            stack: The learners and how they are combined.
            progress: To watch or cancel the run from another thread.
            skip_failed: Leave out a learner that fails, with a note, where it would raise `LearnerError`.

        >>> import stackviz as sv
        >>> study = sv.Study(sv.load("iris"), folds=3)
        >>> list(study.run(sv.Stack(["lda", "knn"])).scores.index)
        ['lda', 'knn', 'stack']
        """
        start = perf_counter()
        progress = progress or Progress()
        remarks = []
        if stack is None:
            stack, why = default_stack(self.data)
            remarks.append(why)
        resolved = self.resolve(stack)
        stack = seeded(stack, self.design.seed)
        fits, failures = self._fitter.base_fits(resolved.learners, self.runner, progress)
        if failures and not (skip_failed and fits):
            raise LearnerError(failures)
        if failures:
            stack = stack.only(fits)
        meta_fits = self._fitter.meta_fits(resolved, list(fits.values()), self.runner, progress)
        return Result(
            data=self.data,
            design=self.design,
            stack=stack,
            plan=self.plan,
            fits=fits,
            meta_fits=meta_fits,
            positive=self.data.positive,
            elapsed=perf_counter() - start,
            remarks=tuple(remarks),
            failures=failures,
        )

    def estimate(self, stack: Stack | None = None, measured: bool = True, progress: Progress | None = None) -> float:
        """Seconds that `run` would take now.

        Args:
            stack: By default `default_stack`.
            measured: Whether costly learners are first timed on a sample, for a few seconds at most.
            progress: To cancel that from another thread.

        >>> import stackviz as sv
        >>> study = sv.Study(sv.load("iris"))
        >>> study.estimate(sv.Stack(["lda"])) < study.estimate(sv.Stack(["lda", "forest"]), measured=False)
        True
        """
        resolved = self.resolve(stack or self.default_stack)
        return estimate(self._fitter, resolved, self.runner, measured, progress or Progress())

    def resolve(self, stack: Stack) -> ResolvedStack:
        """The stack, checked against this table and made ready to train."""
        if not isinstance(stack, Stack):
            raise SettingError(f"Expected a Stack, such as Stack(['svm', 'forest']); got {stack!r}.")
        features = self.data.features.columns
        for learner in stack.learners:
            if unknown := [name for name in learner.columns or () if name not in features]:
                raise SettingError(f"{learner.label} is given {unknown[0]!r}, which is not a feature column.")
            if learner.columns == ():
                raise SettingError(f"{learner.label} is given no columns.")
        return resolve_stack(stack, self.design.seed, self.data.task)
