"""Carries out a plan: finds each fit in the cache or runs it, then trains the meta learners on the lot."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from stackviz.arrays import digest
from stackviz.engine.cache import FitCache, FitName
from stackviz.engine.costs import Costs
from stackviz.engine.meta import Fits, as_features, fit_meta, inner_table, looked_up, scored_table
from stackviz.engine.meta_learners import ResolvedStack
from stackviz.engine.plan import OuterFold, Plan
from stackviz.engine.progress import Progress
from stackviz.engine.runner import TRIVIAL, Runner, cause_of
from stackviz.engine.scheduler import WorkItem
from stackviz.engine.train import Fit, Table, fit
from stackviz.learners.resolved import ResolvedLearner

Found = dict[FitName, Fit | None]  # a run holds its own fits, since the cache may drop any at any time


class Fitter:
    def __init__(self, table: Table, plan: Plan, cache: FitCache) -> None:
        self.table, self.plan, self.cache = table, plan, cache
        self.costs = Costs(table, plan)
        self.count = 0  # base fits really run

    def name(self, member: ResolvedLearner, rows: str) -> FitName:
        """`rows` is the digest of a row set."""
        return FitName(self.table.key, digest(member.identity, rows, self.table.balanced), member.from_catalogue)

    def names(self, member: ResolvedLearner) -> list[FitName]:
        return [self.name(member, rows) for rows in self.plan.fit_keys]

    def missing(self, members: Sequence[ResolvedLearner], runner: Runner, found: Found | None = None) -> list[WorkItem]:
        """The fits still to run: the plain fold fits first, so that learners' scores show early, then longest first."""
        known = self.cache.get if found is None else found.get
        work_items = {
            name: WorkItem(name, fit, member, (rows,), self.costs.seconds(member, rows.size))
            for member in members
            for name, rows in zip(self.names(member), self.plan.fits, strict=True)
            if known(name) is None
        }
        if work_items:
            self.costs.check_memory(members, 0 if isinstance(runner.scheduler, str) else runner.width)
        plain = {self.plan.fits[outer_fold.whole] for outer_fold in self.plan.outer}
        return sorted(
            work_items.values(), key=lambda work_item: (work_item.arguments[0] not in plain, -work_item.seconds)
        )

    def base_fits(
        self, members: Sequence[ResolvedLearner], runner: Runner, progress: Progress
    ) -> tuple[dict[str, tuple[Fit, ...]], dict[str, str]]:
        """Each learner's fits in the plan's order, and the cause of each failure, by name."""
        names = {member: self.names(member) for member in members}
        found: Found = {name: self.cache.get(name) for own in names.values() for name in own}
        broken: dict[str, str] = {}  # identity -> cause

        def needed(work_item: WorkItem) -> bool:
            found[work_item.key] = self.cache.get(work_item.key)  # another run may have got there first
            return found[work_item.key] is None and work_item.member.identity not in broken

        work_items = [
            replace(work_item, needed=partial(needed, work_item)) for work_item in self.missing(members, runner, found)
        ]
        if work_items:
            progress.fits, progress.fold_scores, progress.share = {}, {}, 0.0
            for member in members:
                self._report(member, [found[name] for name in names[member]], progress)
        total = sum(work_item.seconds for work_item in work_items)
        with closing(runner.run(work_items, self.table, progress)) as outcomes:
            for work_item, outcome in outcomes:
                if isinstance(outcome, Exception):
                    broken.setdefault(work_item.member.identity, cause_of(outcome))
                elif outcome is not None:
                    found[work_item.key] = outcome
                    self.cache.put(work_item.key, outcome)
                    self.count += 1
                progress.share += work_item.seconds / total
                for member in members:
                    if member.identity == work_item.member.identity:  # equal learners share their fits
                        self._report(member, [found[name] for name in names[member]], progress)
        failures = {member.name: broken[member.identity] for member in members if member.identity in broken}
        whole = [member for member in members if member.name not in failures]
        return {member.name: tuple(filter(None, map(found.get, names[member]))) for member in whole}, failures

    def _report(self, member: ResolvedLearner, fits: list[Fit | None], progress: Progress) -> None:
        progress.fits[member.name] = (len(fits) - fits.count(None), len(fits))
        for fold, outer_fold in enumerate(self.plan.outer):
            if (done := fits[outer_fold.whole]) and (member.name, fold) not in progress.fold_scores:
                guesses = done.predictions[self.plan.positions(outer_fold.whole, outer_fold.scored)].argmax(axis=1)
                progress.fold_scores[member.name, fold] = float(np.mean(guesses == self.table.y[outer_fold.scored]))

    def meta_fits(self, resolved: ResolvedStack, fits: Fits, runner: Runner, progress: Progress) -> tuple[Fit, ...]:
        """A meta learner for each level. The final one answers for the test rows, then the replayed ones."""
        seconds = self.costs.meta_seconds(resolved)
        work_items = (
            self._meta_work_item(resolved, fits, outer_fold, seconds / len(self.plan.all_folds))
            for outer_fold in self.plan.all_folds
        )
        if resolved.meta.is_combiner or seconds < TRIVIAL:  # here, with one level's tables in memory at a time
            return tuple(runner.gather([work_item], self.table, progress, here=True)[0] for work_item in work_items)
        return tuple(runner.gather(list(work_items), self.table, progress))

    def _meta_work_item(self, resolved: ResolvedStack, fits: Fits, outer_fold: OuterFold, seconds: float) -> WorkItem:
        plan, features = self.plan, resolved.features
        rows, predictions = outer_fold.scored, scored_table(plan, fits, outer_fold, features, resolved.final)
        if outer_fold is plan.final:
            replayed = looked_up(plan, fits, outer_fold.whole, plan.replayed)
            predictions = [
                np.vstack([new, as_features(seen, features)]) for new, seen in zip(predictions, replayed, strict=True)
            ]
            rows = np.concatenate([rows, plan.replayed])
        arguments = (outer_fold.inner_rows, inner_table(plan, fits, outer_fold, features), rows, predictions)
        return WorkItem(None, fit_meta, resolved.meta, arguments, seconds)
