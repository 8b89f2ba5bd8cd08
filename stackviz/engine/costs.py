"""First guesses at the time and memory that a plan's fits will take, from the learners' cost models."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from stackviz.engine.plan import Plan
from stackviz.engine.train import Table
from stackviz.errors import SettingError
from stackviz.learners.entry import Shape
from stackviz.learners.prepare import prepared_width
from stackviz.learners.recipe import Member, Recipe

CGROUP = Path("/sys/fs/cgroup")


class Costs:
    def __init__(self, table: Table, plan: Plan) -> None:
        self.table, self.plan = table, plan
        self._widths: dict[tuple[str, ...] | None, int] = {}

    def shape(self, member: Member, rows: int) -> Shape:
        if (columns := member.columns) not in self._widths:
            self._widths[columns] = prepared_width(self.table.X if columns is None else self.table.X[list(columns)])
        return Shape(rows, self._widths[columns], self.table.classes)

    def seconds(self, member: Member, rows: int) -> float:
        """For one fit on this many rows."""
        return member.seconds(self.shape(member, rows))

    def meta_seconds(self, recipe: Recipe) -> float:
        """For the meta learners of all levels."""
        learners, classes = len(recipe.members), self.table.classes
        sizes = [len(level.inner_rows) for level in self.plan.levels]
        if isinstance(recipe.meta, str):
            return 1e-7 * learners * classes * sum(sizes)
        columns = learners * (1 if classes == 2 else classes) + self.shape(recipe.meta, 0).columns
        return sum(recipe.meta.seconds(Shape(rows, columns, classes)) for rows in sizes)

    def check_memory(self, members: Sequence[Member], workers: int) -> None:
        """Refuse a run whose largest fit, on this many local workers at once, leaves no room for the predictions."""
        rows = self.plan.fits[self.plan.final.whole].size
        peaks = {member.name: member.memory(self.shape(member, rows)) for member in members}
        predicted = sum(map(len, self.plan.predicted)) + 4 * len(self.table.y)  # stored, and a level's tables
        needed = workers * max(peaks.values()) + 8 * predicted * self.table.classes * len(members)
        if needed > (free := available_memory()):
            raise SettingError(
                f"This run needs about {needed / 1e9:.1f} GB of memory and {free / 1e9:.1f} GB is free. Use fewer "
                f"workers, rows or learners: {max(peaks, key=peaks.__getitem__)} takes the most."
            )


def available_memory() -> int:
    """Free bytes, within the container's limit if there is one."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError, KeyError):  # no container, or a limit of "max"
        used = dict(line.split() for line in (CGROUP / "memory.stat").read_text().splitlines())
        free = min(free, int((CGROUP / "memory.max").read_text()) - int(used["anon"]))
    return free
