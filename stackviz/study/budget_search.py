"""Searches that may need new fits: over given learners, or over the catalogue within a time budget."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from threading import Thread
from time import perf_counter
from typing import Any

from stackviz.analysis.search import Search, search
from stackviz.engine.progress import Progress
from stackviz.errors import CancelledError, LearnerError, SettingError
from stackviz.learners.stack import Learner, Stack
from stackviz.study import portfolio
from stackviz.study.base import BaseStudy

MAX_CANDIDATES = 200  # that `find` looks at; a small table gets through them all before its time is up
FITTING_PER_SEARCHING = 4  # between two searches, the fits get this many times as long as a search took


def search_learners(study: BaseStudy, learners: Iterable[Any] | None, progress: Progress) -> Search:
    """Search the subsets of these learners. If those of the default stack are among them, it starts from that."""
    default = study.default_stack
    if isinstance(learners, Stack) or learners is None:
        learners = (learners or default).learners
    everyone = Stack(learners, meta="mean")
    has_default = all(learner in everyone.learners for learner in default.learners)
    return search(study.run(everyone, progress), progress, default.names if has_default else None)


def find(
    study: BaseStudy, seconds: float, progress: Progress, report: Callable[[Search], None], start: Sequence[Learner]
) -> Search:
    """Add learners until the time is up, searching them as it goes. `Study.find` describes the arguments."""
    if not seconds > 0:
        raise SettingError(f"The time budget must be above 0 seconds; got {seconds!r}.")
    if not study.runner.scheduler:  # in this process a fit could not be stopped when the time is up
        study = study.on(replace(study.runner, scheduler=study.runner.pool))

    began = perf_counter()
    search_seconds = 0.0
    next_search = began

    def fitting_seconds_left() -> float:
        return seconds - (perf_counter() - began) - 1.5 * search_seconds

    fitting = Progress()  # cancelled by the clock or by the caller
    Thread(target=_keep_time, args=(fitting_seconds_left, seconds, progress, fitting), daemon=True).start()
    kept: list[Learner] = []
    found = None
    try:
        with suppress(CancelledError):
            for learner in _queue(study, start):
                progress.stage = f"Trying {learner.title}, after {len(kept)} others"
                # No one learner may take half of what is left: several cheaper ones are worth more.
                if not _fitted(study, learner, fitting_seconds_left() / 2 if kept else float("inf"), fitting):
                    continue
                kept.append(learner)
                if len(kept) >= len(start) and perf_counter() >= next_search:
                    search_began = perf_counter()
                    found = search_learners(study, kept, Progress())
                    search_seconds = perf_counter() - search_began
                    next_search = perf_counter() + FITTING_PER_SEARCHING * search_seconds
                    report(found)
                    progress.check()
    finally:
        fitting.cancel()

    if not kept:
        progress.check()
        raise SettingError(f"No learner finished within {seconds:g} seconds. Allow more time.")
    if found is None or len(found.everyone.learners) < len(kept):
        found = search_learners(study, kept, Progress())
        report(found)
    return found


def _queue(study: BaseStudy, start: Sequence[Learner]) -> Iterator[Learner]:
    """Those already tried, the default stack's learners, then the portfolio; no learner or name comes twice."""
    seen: list[Learner] = []
    candidates = islice(portfolio.candidates(study.data.task), MAX_CANDIDATES)
    for learner in chain(start, study.default_stack.learners, candidates):
        if any(learner.but(name=other.name) == other for other in seen):
            continue
        name = learner.label
        if any(name == other.label for other in seen):  # the default stack has this family, with settings of its own
            name = f"{name}_usual_settings"
        if all(name != other.label for other in seen):
            seen.append(learner.but(name=name))
            yield seen[-1]


def _fitted(study: BaseStudy, learner: Learner, most_seconds: float, progress: Progress) -> bool:
    """Run a learner's fits, unless they would take too long. False also if it fails, or would not fit in memory."""
    progress.check()
    alone = Stack([learner], meta="mean")
    with suppress(LearnerError, SettingError):
        if study.estimate(alone, measured=False) < most_seconds:
            study.run(alone, progress)
            return True
    return False


def _keep_time(seconds_left: Callable[[], float], seconds: float, progress: Progress, fitting: Progress) -> None:
    while not fitting.stop.wait(0.05):
        progress.share = 1 - seconds_left() / seconds
        if seconds_left() <= 0 or progress.stop.is_set():
            fitting.cancel()
