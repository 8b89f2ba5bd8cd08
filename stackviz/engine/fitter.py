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
from stackviz.engine.plan import Level, Plan
from stackviz.engine.progress import Progress
from stackviz.engine.runner import TRIVIAL, Runner, cause_of
from stackviz.engine.scheduler import Task
from stackviz.engine.train import Fit, Table, fit
from stackviz.learners.recipe import Member, Recipe

Found = dict[FitName, Fit | None]  # a run holds its own fits, since the cache may drop any at any time


class Fitter:
    def __init__(self, table: Table, plan: Plan, cache: FitCache) -> None:
        self.table, self.plan, self.cache = table, plan, cache
        self.costs = Costs(table, plan)
        self.count = 0  # base fits really run

    def name(self, member: Member, rows: str) -> FitName:
        """`rows` is the digest of a row set."""
        return FitName(self.table.key, digest(member.identity, rows, self.table.balanced), member.from_catalogue)

    def names(self, member: Member) -> list[FitName]:
        return [self.name(member, rows) for rows in self.plan.fit_keys]

    def missing(self, members: Sequence[Member], runner: Runner, found: Found | None = None) -> list[Task]:
        """The fits still to run: the plain fold fits first, so that learners' scores show early, then longest first."""
        known = self.cache.get if found is None else found.get
        tasks = {
            name: Task(name, fit, member, (rows,), self.costs.seconds(member, rows.size))
            for member in members
            for name, rows in zip(self.names(member), self.plan.fits, strict=True)
            if known(name) is None
        }
        if tasks:
            self.costs.check_memory(members, 0 if isinstance(runner.scheduler, str) else runner.width)
        plain = {self.plan.fits[level.whole] for level in self.plan.outer}
        return sorted(tasks.values(), key=lambda task: (task.arguments[0] not in plain, -task.seconds))

    def base_fits(
        self, members: Sequence[Member], runner: Runner, progress: Progress
    ) -> tuple[dict[str, tuple[Fit, ...]], dict[str, str]]:
        """Each learner's fits in the plan's order, and the cause of each failure, by name."""
        names = {member: self.names(member) for member in members}
        found: Found = {name: self.cache.get(name) for own in names.values() for name in own}
        broken: dict[str, str] = {}  # identity -> cause

        def needed(task: Task) -> bool:
            found[task.key] = self.cache.get(task.key)  # another run may have got there first
            return found[task.key] is None and task.member.identity not in broken

        tasks = [replace(task, needed=partial(needed, task)) for task in self.missing(members, runner, found)]
        if tasks:
            progress.fits, progress.fold_scores, progress.share = {}, {}, 0.0
            for member in members:
                self._report(member, [found[name] for name in names[member]], progress)
        total = sum(task.seconds for task in tasks)
        with closing(runner.run(tasks, self.table, progress)) as outcomes:
            for task, outcome in outcomes:
                if isinstance(outcome, Exception):
                    broken.setdefault(task.member.identity, cause_of(outcome))
                elif outcome is not None:
                    found[task.key] = outcome
                    self.cache.put(task.key, outcome)
                    self.count += 1
                progress.share += task.seconds / total
                for member in members:
                    if member.identity == task.member.identity:  # equal learners share their fits
                        self._report(member, [found[name] for name in names[member]], progress)
        failures = {member.name: broken[member.identity] for member in members if member.identity in broken}
        whole = [member for member in members if member.name not in failures]
        return {member.name: tuple(filter(None, map(found.get, names[member]))) for member in whole}, failures

    def _report(self, member: Member, fits: list[Fit | None], progress: Progress) -> None:
        progress.fits[member.name] = (len(fits) - fits.count(None), len(fits))
        for fold, level in enumerate(self.plan.outer):
            if (done := fits[level.whole]) and (member.name, fold) not in progress.fold_scores:
                guesses = done.probabilities[self.plan.positions(level.whole, level.scored)].argmax(axis=1)
                progress.fold_scores[member.name, fold] = float(np.mean(guesses == self.table.y[level.scored]))

    def meta_fits(self, recipe: Recipe, fits: Fits, runner: Runner, progress: Progress) -> tuple[Fit, ...]:
        """A meta learner for each level. The final one answers for the test rows, then the replayed ones."""
        seconds = self.costs.meta_seconds(recipe)
        tasks = (self._meta_task(recipe, fits, level, seconds / len(self.plan.levels)) for level in self.plan.levels)
        if isinstance(recipe.meta, str) or seconds < TRIVIAL:  # here, with one level's tables in memory at a time
            return tuple(runner.gather([task], self.table, progress, here=True)[0] for task in tasks)
        return tuple(runner.gather(list(tasks), self.table, progress))

    def _meta_task(self, recipe: Recipe, fits: Fits, level: Level, seconds: float) -> Task:
        plan, features = self.plan, recipe.features
        rows, said = level.scored, scored_table(plan, fits, level, features, recipe.final)
        if level is plan.final:
            replayed = looked_up(plan, fits, level.whole, plan.replayed)
            said = [np.vstack([new, as_features(seen, features)]) for new, seen in zip(said, replayed, strict=True)]
            rows = np.concatenate([rows, plan.replayed])
        arguments = (level.inner_rows, inner_table(plan, fits, level, features), rows, said)
        return Task(None, fit_meta, recipe.meta, arguments, seconds)
