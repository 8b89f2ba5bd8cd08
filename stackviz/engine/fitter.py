"""Carries out a plan: finds each fit in the cache or runs it, then trains the meta learners on the lot."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import psutil

from stackviz.arrays import digest, thinned
from stackviz.engine.cache import FitCache, FitName
from stackviz.engine.meta import Fits, as_features, fit_meta, inner_table, looked_up, scored_table
from stackviz.engine.plan import Plan, RowSet, packed, unpacked
from stackviz.engine.progress import Progress
from stackviz.engine.runner import TRIVIAL, Runner, cause_of
from stackviz.engine.scheduler import Task
from stackviz.engine.train import Fit, Table, fit
from stackviz.errors import SettingError
from stackviz.learners.entry import Shape
from stackviz.learners.prepare import prepared_width
from stackviz.learners.recipe import Member, Recipe

TRIAL_SECONDS = 0.25  # the length of a trial fit that corrects an estimate
WORTH_A_TRIAL = 6.0  # seconds of one learner's fits


class Fitter:
    def __init__(self, table: Table, plan: Plan, cache: FitCache) -> None:
        self.table, self.plan, self.cache = table, plan, cache
        self.count = 0  # base fits really run

    def base_fits(
        self, members: Sequence[Member], runner: Runner, progress: Progress
    ) -> tuple[dict[str, tuple[Fit, ...]], dict[str, str]]:
        """Each learner's fits in the plan's order, and the cause of each failure, by name."""
        names = {member.name: self.names(member) for member in members}
        found = {name: self.cache.get(name) for own in names.values() for name in own}
        broken: dict[str, str] = {}  # identity -> cause

        def needed(member: Member, name: FitName) -> bool:
            found[name] = self.cache.get(name)  # another run may have got there first
            return found[name] is None and member.identity not in broken

        def report(member: Member) -> None:
            own = [found[name] for name in names[member.name]]
            progress.fits[member.name] = (len(own) - own.count(None), len(own))
            for fold, level in enumerate(self.plan.outer):
                if (done := own[level.whole]) and (member.name, fold) not in progress.fold_scores:
                    (said,) = looked_up(self.plan, [{level.whole: done}], level.whole, level.scored)  # type: ignore[list-item]
                    progress.fold_scores[member.name, fold] = np.mean(said.argmax(axis=1) == self.table.y[level.scored])

        if tasks := self._tasks(members, lambda name: found[name] is None, needed):
            self._check_memory(members, runner)
            progress.fits, progress.fold_scores, progress.share = {}, {}, 0.0
            for member in members:
                report(member)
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
                report(task.member)
        failures = {member.name: broken[member.identity] for member in members if member.identity in broken}
        fits = {name: tuple(filter(None, map(found.get, own))) for name, own in names.items() if name not in failures}
        return fits, failures

    def meta_fits(self, recipe: Recipe, fits: Fits, runner: Runner, progress: Progress) -> tuple[Fit, ...]:
        """A meta learner for each level. The final one answers for the test rows, then the replayed ones."""
        plan, seconds = self.plan, self.meta_seconds(recipe)
        here = isinstance(recipe.meta, str) or seconds < TRIVIAL
        tasks, done = [], []
        for level in plan.levels:
            rows, said = level.scored, scored_table(plan, fits, level, recipe.features, recipe.final)
            if level is plan.final:
                own = looked_up(plan, fits, level.whole, plan.replayed)
                said = [
                    np.vstack([new, as_features(seen, recipe.features)]) for new, seen in zip(said, own, strict=True)
                ]
                rows = np.concatenate([rows, plan.replayed])
            arguments = (level.inner_rows, inner_table(plan, fits, level, recipe.features), rows, said)
            tasks.append(Task(None, fit_meta, recipe.meta, arguments, seconds / len(plan.levels)))
            if here:  # one level's tables in memory at a time
                done += runner.gather([tasks.pop()], self.table, progress, here=True)
        return tuple(done + runner.gather(tasks, self.table, progress))

    def names(self, member: Member) -> list[FitName]:
        return [self._name(member, rows) for rows in self.plan.fit_keys]

    def shape(self, member: Member, rows: int) -> Shape:
        columns = self._width if member.columns is None else prepared_width(self.table.X[list(member.columns)])
        return Shape(rows, columns, self.table.classes)

    def meta_seconds(self, recipe: Recipe) -> float:
        columns = len(recipe.members) * self.table.classes
        sizes = [len(level.inner_rows) for level in self.plan.levels]
        if isinstance(recipe.meta, str):
            return 1e-7 * columns * sum(sizes)
        columns = columns // (2 if self.table.classes == 2 else 1) + self.shape(recipe.meta, 0).columns
        return sum(recipe.meta.seconds(Shape(rows, columns, self.table.classes)) for rows in sizes)

    def estimate(self, recipe: Recipe, runner: Runner, measured: bool) -> float:
        """Seconds until the result. If `measured`, each costly learner's guess is corrected by a trial fit."""
        tasks = self._tasks(recipe.members, lambda name: self.cache.get(name) is None, lambda *_: True)
        guesses = {member: [task.seconds for task in tasks if task.member is member] for member in recipe.members}
        if tasks:
            self._check_memory(recipe.members, runner)
        costly = [member for member, own in guesses.items() if measured and sum(own) > WORTH_A_TRIAL]
        factors = self._corrections(costly, runner)
        seconds = [factors.get(member, 1) * one for member, own in guesses.items() for one in own]
        width = runner.width
        meta = self.meta_seconds(recipe) / (1 if isinstance(recipe.meta, str) else width)
        return max([sum(seconds) / width, *seconds]) + meta

    def _corrections(self, members: Sequence[Member], runner: Runner) -> dict[Member, float]:
        """Measured over guessed time, from one small fit of each learner. Trial fits are remembered too."""
        training, trials = unpacked(self.plan.fits[self.plan.final.whole].train), {}
        for member in members:
            rows = len(training) * 2 // 3
            while rows > 1500 and member.seconds(self.shape(member, rows)) > TRIAL_SECONDS:
                rows = rows * 2 // 3
            mask = np.zeros(len(self.table.y), dtype=bool)
            mask[thinned(training, rows)] = True
            asked = np.zeros_like(mask)
            asked[thinned(np.flatnonzero(~mask), rows * 2 // 3)] = True
            trials[member] = RowSet(packed(mask), packed(asked))
        names = {member: self._name(member, digest(*rows)) for member, rows in trials.items()}
        tasks = [Task(names[m], fit, m, (rows,)) for m, rows in trials.items() if not self.cache.get(names[m])]
        for task, outcome in runner.run(tasks, self.table, Progress()):
            if isinstance(outcome, Fit):
                self.cache.put(task.key, outcome)
        return {
            member: (done.train_seconds + done.predict_seconds) / member.seconds(self.shape(member, rows.size))
            for member, rows in trials.items()
            if (done := self.cache.get(names[member]))
        }

    def _name(self, member: Member, rows: str) -> FitName:
        return FitName(self.table.key, digest(member.identity, rows, self.table.balanced), member.from_catalogue)

    @cached_property
    def _width(self) -> int:
        return prepared_width(self.table.X)

    @cached_property
    def _sizes(self) -> list[int]:
        return [rows.size for rows in self.plan.fits]

    def _tasks(
        self,
        members: Sequence[Member],
        missing: Callable[[FitName], bool],
        needed: Callable[[Member, FitName], bool],
    ) -> list[Task]:
        """The plain fold fits first, so that learners' scores show early; then longest first."""
        plain, ranked = {level.whole for level in self.plan.outer}, {}
        for member in members:
            shape = None
            for place, name in enumerate(self.names(member)):
                if missing(name):
                    shape = shape or self.shape(member, 0)
                    seconds = member.seconds(shape._replace(rows=self._sizes[place]))
                    task = Task(name, fit, member, (self.plan.fits[place],), seconds, partial(needed, member, name))
                    ranked[name] = (place not in plain, -seconds), task
        return [task for _, task in sorted(ranked.values(), key=lambda pair: pair[0])]

    def _check_memory(self, members: Sequence[Member], runner: Runner) -> None:
        if isinstance(runner.scheduler, str):
            return
        peaks = {member.name: member.memory(self.shape(member, max(self._sizes))) for member in members}
        predicted = sum(map(len, self.plan.predicted)) + 4 * len(self.table.y)  # stored, and a level's tables
        needed = runner.width * max(peaks.values()) + 8 * predicted * self.table.classes * len(members)
        if needed > (free := available_memory()):
            raise SettingError(
                f"This run needs about {needed / 1e9:.1f} GB of memory and {free / 1e9:.1f} GB is free. Use fewer "
                f"workers, rows or learners: {max(peaks, key=peaks.__getitem__)} takes the most."
            )


def available_memory() -> float:
    """Free bytes, within the container's limit if there is one."""
    limit = Path("/sys/fs/cgroup/memory.max")
    cap = limit.read_text().strip() if limit.exists() else ""
    return min(psutil.virtual_memory().available, float(cap) if cap.isdigit() else np.inf)
