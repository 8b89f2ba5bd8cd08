"""Searches that may need new fits: over given learners, or over the catalogue within a time budget."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from threading import Thread
from time import perf_counter
from typing import Any

from stackviz.analysis import search as choosing
from stackviz.analysis.result import Result
from stackviz.analysis.search import Search
from stackviz.analysis.subsets import MAX_LEARNERS
from stackviz.engine.progress import Progress
from stackviz.errors import CancelledError, LearnerError, SettingError
from stackviz.learners.catalogue import CATALOGUE, installed
from stackviz.learners.stack import Learner, Stack
from stackviz.study.base import BaseStudy

# The order of promise is fixed beforehand. One learned from these rows would leak into the search's score.
PROMISING = (
    "logistic",
    "boosting",
    "svm",
    "extra_trees",
    "knn",
    "forest",
    "mlp",
    "naive_bayes",
    "lightgbm",
    "lda",
)


def search(study: BaseStudy, learners: Iterable[Any] | None, progress: Progress) -> Search:
    if isinstance(learners, Stack) or learners is None:
        learners = (learners or study.default_stack).learners
    stack = Stack(learners, meta="mean")
    if len(stack.learners) > MAX_LEARNERS:
        raise SettingError(f"A search takes up to {MAX_LEARNERS} learners; got {len(stack.learners)}.")
    return choosing.search(study.run(stack, progress), progress)


def candidates() -> list[Learner]:
    """The promising learners, then their tuned variants, then the rest of the catalogue."""
    first = [key for key in PROMISING if key in installed("classification")]
    variants = [[Learner(key, **settings) for settings in CATALOGUE[key].variants.values()] for key in first]
    tuned = [learner for row in zip_longest(*variants) for learner in row if learner]
    return [*map(Learner, first), *tuned, *(Learner(key) for key in installed("classification") if key not in first)]


def find(
    study: BaseStudy,
    seconds: float = 60,
    progress: Progress | None = None,
    report: Callable[[Search], None] = lambda found: None,
) -> Search:
    """Add learners in order of promise until the time is up. `report` is given each best so far.

    Cancelling through `progress` ends the search early, and returns the best so far.
    """
    if not seconds > 0:
        raise SettingError(f"The time budget must be above 0 seconds; got {seconds!r}.")
    progress, start = progress or Progress(), perf_counter()
    within = Progress()  # cancelled by the clock or by the caller
    Thread(target=_keep_time, args=(start, seconds, progress, within), daemon=True).start()
    # In this process a fit could not be stopped when the time is up.
    study = study if study.runner.scheduler else study.on(replace(study.runner, scheduler=study.runner.pool))
    kept: list[Learner] = []
    found, pending, searching, searched_at = None, None, 0.0, start

    def choose(result: Result) -> Search:
        nonlocal searching, searched_at
        began = perf_counter()
        report(best := choosing.search(result, within))
        searching, searched_at = perf_counter() - began, perf_counter()
        return best

    try:
        with suppress(CancelledError):
            for learner in candidates():
                left = seconds - (perf_counter() - start) - 2.5 * searching
                progress.stage = f"Trying {learner.label}, after {len(kept)} others"
                with suppress(LearnerError, SettingError):  # it failed, or would not fit in memory
                    # No one learner may take half of what is left: several cheaper ones are worth more.
                    if not kept or study.estimate(Stack([learner], meta="mean"), measured=False) < left / 2:
                        pending = study.run(Stack([*kept, learner], meta="mean"), within)
                        kept.append(learner)
                if pending and perf_counter() - searched_at > 3 * searching:  # most of the time goes to fits
                    found, pending = choose(pending), None
            if pending:
                found = choose(pending)
    finally:
        within.cancel()
    if found is None:
        progress.check()
        raise SettingError(f"No learner finished within {seconds:g} seconds. Allow more time.")
    return found


def _keep_time(start: float, seconds: float, progress: Progress, within: Progress) -> None:
    while not within.stop.wait(0.05):
        progress.share = (perf_counter() - start) / seconds
        if progress.share >= 1 or progress.stop.is_set():
            within.cancel()
