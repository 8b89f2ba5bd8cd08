"""First guesses at the time and memory that a plan's fits will take, from the learners' cost models."""

import math
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil

from stackviz.engine.meta_learners import ResolvedStack
from stackviz.engine.plan import Plan
from stackviz.engine.table import Table
from stackviz.errors import SettingError
from stackviz.learners.cost_models import text_seconds
from stackviz.learners.entry import Shape
from stackviz.learners.prepare import prepared_width, text_columns
from stackviz.learners.resolved import ResolvedLearner

CGROUP = Path("/sys/fs/cgroup")


class Costs:
    """The guesses for one table and plan."""

    def __init__(self, table: Table, plan: Plan) -> None:
        self.table = table
        self.plan = plan
        self._widths: dict[tuple[str, ...] | None, int] = {}

    def shape(self, learner: ResolvedLearner, n_rows: int) -> Shape:
        """The size of a learner's fit on this many rows, after preparation."""
        if (columns := learner.columns) not in self._widths:
            self._widths[columns] = prepared_width(self.table.X if columns is None else self.table.X[list(columns)])
        return Shape(n_rows, self._widths[columns], self.table.n_outputs)

    def seconds(self, learner: ResolvedLearner, n_rows: int) -> float:
        """For one fit on this many rows."""
        read = [
            length for name, length in self._text_lengths.items() if learner.columns is None or name in learner.columns
        ]
        return learner.seconds(self.shape(learner, n_rows)) + sum(text_seconds(n_rows * length) for length in read)

    @cached_property
    def _text_lengths(self) -> dict[Hashable, float]:
        """The mean number of characters in each text column."""
        X = self.table.X
        return {name: float(X[name].str.len().sum()) / len(X) for name in text_columns(X)}

    def meta_seconds(self, resolved: ResolvedStack) -> float:
        """For the meta learners of all outer folds, and the final one."""
        n_columns = prepared_width(self.table.X) if resolved.meta.passthrough else 0
        shapes = [Shape(len(fold.inner_rows), n_columns, self.table.n_outputs) for fold in self.plan.all_folds]
        return sum(resolved.meta.seconds(len(resolved.learners), shape) for shape in shapes)

    def check_memory(self, learners: Sequence[ResolvedLearner], workers: int, allowed: float = math.inf) -> None:
        """Refuse a run whose largest fit, on this many local workers at once, leaves no room for the predictions.

        `allowed` is a visitor's share in bytes, on a shared server.
        """
        n_rows = self.plan.fits[self.plan.final.whole].size
        peaks = {learner.name: learner.memory(self.shape(learner, n_rows)) for learner in learners}
        n_predicted = sum(map(len, self.plan.predicted)) + 4 * len(self.table.y)  # stored, and a fold's tables
        needed = workers * max(peaks.values()) + 8 * n_predicted * self.table.n_outputs * len(learners)
        free = available_memory()
        if needed <= min(free, allowed):
            return
        if allowed < free:
            room = f"this server gives each visitor {allowed / 1e9:.1f} GB"
        else:
            room = f"{free / 1e9:.1f} GB is free"
        raise SettingError(
            f"This run needs about {needed / 1e9:.1f} GB of memory and {room}. Use fewer "
            f"workers, rows or learners: {max(peaks, key=peaks.__getitem__)} takes the most."
        )


def available_memory() -> int:
    """Free bytes, within the container's limit if there is one."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError, KeyError):  # no container, or a limit of "max"
        used = dict(line.split() for line in (CGROUP / "memory.stat").read_text().splitlines())
        free = min(free, int((CGROUP / "memory.max").read_text()) - int(used["anon"]))
    return free
