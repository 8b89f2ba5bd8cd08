"""Carries out a plan: finds each fit in the cache or runs it, then trains the meta learners on the lot."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from stackviz.arrays import digest
from stackviz.engine.cache import FitCache, FitName
from stackviz.engine.costs import Costs
from stackviz.engine.meta import Fits, fit_meta, inner_table, scored_table, stored_predictions
from stackviz.engine.meta_learners import ResolvedStack
from stackviz.engine.plan import OuterFold, Plan
from stackviz.engine.progress import Progress
from stackviz.engine.runner import TRIVIAL_SECONDS, Runner
from stackviz.engine.scheduler import WorkItem
from stackviz.engine.table import Table
from stackviz.engine.train import Fit, fit
from stackviz.errors import cause_of
from stackviz.learners.resolved import ResolvedLearner
from stackviz.model.stack import as_features

PROGRESS_METRICS = {"classification": "accuracy", "regression": "rmse"}

Found = dict[FitName, Fit | None]  # a run holds its own fits, since the cache may drop any at any time


class Fitter:
    """Makes the fits of one plan on one table. `count` is how many base fits it has really run."""

    def __init__(self, table: Table, plan: Plan, cache: FitCache) -> None:
        self.table = table
        self.plan = plan
        self.cache = cache
        self.costs = Costs(table, plan)
        self.count = 0

    def name(self, learner: ResolvedLearner, rows: str) -> FitName:
        """The name of a learner's fit. `rows` is the digest of a row set."""
        return FitName(self.table.key, digest(learner.identity, rows, self.table.balanced), learner.from_catalogue)

    def names(self, learner: ResolvedLearner) -> list[FitName]:
        """The names of all of a learner's fits, in the plan's order."""
        return [self.name(learner, rows) for rows in self.plan.fit_keys]

    def missing(
        self, learners: Sequence[ResolvedLearner], runner: Runner, found: Found | None = None
    ) -> list[WorkItem]:
        """The fits still to run: the plain fold fits first, so that learners' scores show early, then longest first.

        Raises:
            SettingError: If they would not fit in memory.
        """
        known = self.cache.get if found is None else found.get
        work_items = {
            name: WorkItem(name, fit, learner, (rows,), self.costs.seconds(learner, rows.size))
            for learner in learners
            for name, rows in zip(self.names(learner), self.plan.fits, strict=True)
            if known(name) is None
        }
        if work_items:
            n_local_workers = runner.width if runner.pool.backend.is_local else 0
            self.costs.check_memory(learners, n_local_workers, runner.pool.allowance.memory_bytes)
        plain = {self.plan.fits[outer_fold.whole] for outer_fold in self.plan.outer}
        return sorted(work_items.values(), key=lambda item: (item.arguments[0] not in plain, -item.seconds))

    def base_fits(
        self, learners: Sequence[ResolvedLearner], runner: Runner, progress: Progress
    ) -> tuple[dict[str, tuple[Fit, ...]], dict[str, str]]:
        """Each learner's fits in the plan's order, and the cause of each failure, by the learner's name."""
        names = {learner.name: self.names(learner) for learner in learners}
        found: Found = {name: self.cache.get(name) for own in names.values() for name in own}
        causes: dict[str, str] = {}  # by identity, since equal learners share their fits

        def needed(work_item: WorkItem) -> bool:
            found[work_item.key] = self.cache.get(work_item.key, from_disk=False)  # another run may have made it
            return found[work_item.key] is None and work_item.learner.identity not in causes

        if missing := self.missing(learners, runner, found):
            work_items = [replace(work_item, needed=partial(needed, work_item)) for work_item in missing]
            total_seconds = sum(work_item.seconds for work_item in work_items)
            reporter = _Reporter(self.table, self.plan, names, progress)
            for name, known in found.items():
                reporter.add(name, known)
            with closing(runner.run(work_items, self.table, progress)) as outcomes:
                for work_item, outcome in outcomes:
                    if isinstance(outcome, Exception):
                        causes.setdefault(work_item.learner.identity, cause_of(outcome))
                    elif outcome is not None:
                        found[work_item.key] = outcome
                        self.cache.put(work_item.key, outcome)
                        self.count += 1
                    progress.share += work_item.seconds / total_seconds
                    reporter.add(work_item.key, found[work_item.key])
        failures = {learner.name: causes[learner.identity] for learner in learners if learner.identity in causes}
        succeeded = [label for label in names if label not in failures]
        fits = {label: tuple(filter(None, map(found.get, names[label]))) for label in succeeded}
        return fits, failures

    def meta_fits(self, resolved: ResolvedStack, fits: Fits, runner: Runner, progress: Progress) -> tuple[Fit, ...]:
        """A meta learner's fit for each outer fold. The final one predicts the test rows, then the replayed ones."""
        seconds = self.costs.meta_seconds(resolved)
        work_items = (
            self._meta_work_item(resolved, fits, outer_fold, seconds / len(self.plan.all_folds))
            for outer_fold in self.plan.all_folds
        )
        if resolved.meta.is_combiner or seconds < TRIVIAL_SECONDS:  # here, with one fold's tables in memory at a time
            return tuple(runner.gather([work_item], self.table, progress, here=True)[0] for work_item in work_items)
        return tuple(runner.gather(list(work_items), self.table, progress))

    def _meta_work_item(self, resolved: ResolvedStack, fits: Fits, outer_fold: OuterFold, seconds: float) -> WorkItem:
        plan = self.plan
        features = resolved.features
        rows = outer_fold.scored
        predictions = scored_table(plan, fits, outer_fold, features, resolved.final)
        if outer_fold is plan.final:
            replayed = stored_predictions(plan, fits, outer_fold.whole, plan.replayed)
            predictions = [
                np.vstack([new, as_features(seen, features)]) for new, seen in zip(predictions, replayed, strict=True)
            ]
            rows = np.concatenate([rows, plan.replayed])
        arguments = (outer_fold.inner_rows, inner_table(plan, fits, outer_fold, features), rows, predictions)
        return WorkItem(None, fit_meta, resolved.meta, arguments, seconds)


class _Reporter:
    """Counts one run's finished fits into its `Progress`, and scores each outer fold as its fit arrives."""

    def __init__(self, table: Table, plan: Plan, names: dict[str, list[FitName]], progress: Progress) -> None:
        self._table = table
        self._plan = plan
        self._progress = progress
        self._users: dict[FitName, list[tuple[str, int]]] = defaultdict(list)  # (learner, place in the plan)
        for learner, own in names.items():
            for place, name in enumerate(own):
                self._users[name].append((learner, place))
        needs = [{outer_fold.whole, *(place for place, _ in outer_fold.inner)} for outer_fold in plan.outer]
        self._folds: dict[int, list[int]] = defaultdict(list)  # the outer folds that need the fit at each place
        for fold, places in enumerate(needs):
            for place in places:
                self._folds[place].append(fold)
        progress.share = 0.0
        progress.fold_scores = {}
        progress.fold_metric = PROGRESS_METRICS[table.task.name]
        progress.fold_fits = {
            (learner, fold): (0, len(places)) for learner in names for fold, places in enumerate(needs)
        }
        progress.fits = dict.fromkeys(names, (0, len(plan.fits)))

    def add(self, name: FitName, finished: Fit | None) -> None:
        if finished is None:
            return
        progress = self._progress
        for learner, place in self._users[name]:
            progress.fits[learner] = _one_more(*progress.fits[learner])
            for fold in self._folds[place]:
                progress.fold_fits[learner, fold] = _one_more(*progress.fold_fits[learner, fold])
                if place == self._plan.outer[fold].whole:
                    progress.fold_scores[learner, fold] = self._score(self._plan.outer[fold], finished)

    def _score(self, outer_fold: OuterFold, finished: Fit) -> float:
        predictions = finished.predictions[self._plan.positions(outer_fold.whole, outer_fold.scored)]
        errors = self._table.task.errors(self._table.y[outer_fold.scored], predictions)
        if self._progress.fold_metric == "accuracy":
            return float(1 - errors.mean())
        return float(np.sqrt(np.mean(errors**2)))


def _one_more(n_finished: int, n_all: int) -> tuple[int, int]:
    return n_finished + 1, n_all
