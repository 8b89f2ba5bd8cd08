"""How long a run would take now. Where that matters, a small trial fit corrects the cost model."""

from collections.abc import Sequence
from contextlib import closing, suppress
from threading import Event
from time import monotonic

import numpy as np

from stackviz.arrays import digest, thinned
from stackviz.engine.fitter import Fitter
from stackviz.engine.meta_learners import ResolvedStack
from stackviz.engine.plan import RowSet, packed, unpacked
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.engine.scheduler import WorkItem
from stackviz.engine.train import Fit, fit
from stackviz.errors import CancelledError
from stackviz.learners.resolved import ResolvedLearner

SECONDS_WORTH_A_TRIAL = 3.0  # of one learner's fits
TRIAL_SECONDS = 0.3  # that a trial is meant to take
MAX_TRIAL_SECONDS = 3.0  # after which it is stopped
MAX_WAIT_SECONDS = 15.0  # for all trials, with starting workers and waiting behind other runs
MIN_TRIAL_ROWS = 1500  # a smaller fit is mostly overhead, and says little of a large one


def estimate(fitter: Fitter, resolved: ResolvedStack, runner: Runner, measured: bool, progress: Progress) -> float:
    """Seconds until the result. Raises as the run would, if it cannot fit in memory or is cancelled."""
    work_items = fitter.missing(resolved.learners, runner)
    factors = {}
    if measured and runner.can_use_workers:
        costly = [learner for learner in resolved.learners if _seconds_of(learner, work_items) > SECONDS_WORTH_A_TRIAL]
        factors = _corrections(fitter, costly, runner, progress)
    seconds = [work_item.seconds * factors.get(work_item.learner, 1) for work_item in work_items]
    width = runner.width
    meta_seconds = fitter.costs.meta_seconds(resolved)
    if not resolved.meta.is_combiner:
        meta_seconds /= width
    return max([sum(seconds) / width, *seconds]) + meta_seconds


def _seconds_of(learner: ResolvedLearner, work_items: Sequence[WorkItem]) -> float:
    return sum(work_item.seconds for work_item in work_items if work_item.learner is learner)


def _corrections(
    fitter: Fitter, learners: Sequence[ResolvedLearner], runner: Runner, progress: Progress
) -> dict[ResolvedLearner, float]:
    """Measured over guessed time, for each learner whose trial ends or is stopped. Trials are remembered."""
    trials = [_trial(fitter, learner) for learner in learners]
    if new := [trial for trial in trials if not fitter.cache.get(trial.key)]:
        # On workers whatever n_jobs is, since a fit in this process cannot be stopped.
        outcomes = runner.pool.run(new, fitter.table, runner.n_jobs, _Deadline(progress, MAX_WAIT_SECONDS))
        with closing(outcomes), suppress(CancelledError):
            for trial, outcome in outcomes:
                if isinstance(outcome, Fit):
                    fitter.cache.put(trial.key, outcome)
                elif isinstance(outcome, TimeoutError):  # it takes at least this long
                    at_least = max(trial.max_seconds, trial.seconds)
                    fitter.cache.remember(trial.key, Fit(np.empty((0, 0)), at_least, 0.0))
        progress.check()
    return {
        trial.learner: (timed.train_seconds + timed.predict_seconds) / trial.seconds
        for trial in trials
        if (timed := fitter.cache.get(trial.key))
    }


class _Deadline(Event):
    """Counts as set once the caller has cancelled, or the time is up."""

    def __init__(self, progress: Progress, seconds: float) -> None:
        super().__init__()
        self._progress = progress
        self._end = monotonic() + seconds

    def is_set(self) -> bool:
        return self._progress.stop.is_set() or monotonic() > self._end


def _trial(fitter: Fitter, learner: ResolvedLearner) -> WorkItem:
    """A fit that predicts two rows for every three that it trains on, as a run's fits do on average."""
    training = unpacked(fitter.plan.fits[fitter.plan.final.whole].train)
    size = len(training) * 2 // 3
    while size > MIN_TRIAL_ROWS and fitter.costs.seconds(learner, size) > TRIAL_SECONDS:
        size = size * 4 // 5
    trained_on = np.zeros(len(fitter.table.y), dtype=bool)
    trained_on[thinned(training, size)] = True
    predicted = np.zeros_like(trained_on)
    predicted[thinned(np.flatnonzero(~trained_on), size * 2 // 3)] = True
    rows = RowSet(packed(trained_on), packed(predicted))
    name = fitter.name(learner, digest("trial", *rows))
    return WorkItem(name, fit, learner, (rows,), fitter.costs.seconds(learner, size), max_seconds=MAX_TRIAL_SECONDS)
