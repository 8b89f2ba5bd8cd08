"""What every benchmark is given, and what it reports."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import TypeVar

import stackviz as sv
from stackviz.data import generators
from stackviz.engine.pool import LOCAL

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Bench:
    """The command line's choices."""

    data: Path | None = None
    autogluon: Path | None = None
    repeats: int = 3
    released: Path | None = None

    def seconds(self, *works: Callable[[], object]) -> list[float]:
        """The median time of each. They take turns, so that a busy spell slows all alike."""
        rounds = [[timed(work)[0] for work in works] for _ in range(self.repeats)]
        return [median(own) for own in zip(*rounds, strict=True)]


@dataclass(frozen=True)
class Figure:
    """One line of the report. `must` and `goal` bound `value` from below or, if `at_most`, from above."""

    measure: str
    value: float
    unit: str = "×"
    detail: str = ""
    must: float | None = None
    goal: float | None = None
    at_most: bool = False

    @property
    def standing(self) -> str:
        if self.must is None:
            return ""
        return "goal met" if self._within(self.goal) else "must met" if self._within(self.must) else "SHORT"

    def _within(self, bound: float | None) -> bool:
        return bound is not None and (self.value <= bound if self.at_most else self.value >= bound)


Figures = Iterator[Figure]
Row = Callable[[Bench], Figures]


class Skipped(Exception):
    """A benchmark lacks something that the command line can give it."""


def timed(work: Callable[[], Answer]) -> tuple[float, Answer]:
    start = perf_counter()
    answer = work()
    return perf_counter() - start, answer


def synthetic(rows: int, columns: int = 20, classes: int = 2) -> sv.Dataset:
    return sv.load(generators.synthetic(rows, columns, classes, imbalance=1.0, noise=0.01, seed=0), "class")


def warm_up() -> None:
    """Start every worker, and have each import what a fit needs."""
    sv.Study(sv.load("wine"), scheduler=LOCAL).run()
