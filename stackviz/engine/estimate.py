"""How long a run would take now. Where that matters, a small trial fit corrects the cost model."""

from collections.abc import Sequence

import numpy as np

from stackviz.arrays import digest, thinned
from stackviz.engine.fitter import Fitter
from stackviz.engine.meta_learners import ResolvedStack
from stackviz.engine.plan import RowSet, packed, unpacked
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.engine.scheduler import WorkItem
from stackviz.engine.train import Fit, fit
from stackviz.learners.resolved import ResolvedLearner

WORTH_A_TRIAL = 3.0  # seconds of one learner's fits
TRIAL_SECONDS = 0.3
MIN_TRIED = 1500  # rows; a smaller fit is mostly overhead, and says little of a large one


def estimate(fitter: Fitter, resolved: ResolvedStack, runner: Runner, measured: bool) -> float:
    """Seconds until the result. Raises as the run would, if it cannot fit in memory."""
    work_items = fitter.missing(resolved.members, runner)
    totals = {
        member: sum(work_item.seconds for work_item in work_items if work_item.member is member)
        for member in resolved.members
    }
    costly = [member for member, total in totals.items() if measured and total > WORTH_A_TRIAL]
    factors = _corrections(fitter, costly, runner)
    seconds, width = [work_item.seconds * factors.get(work_item.member, 1) for work_item in work_items], runner.width
    meta = fitter.costs.meta_seconds(resolved) / (1 if resolved.meta.is_combiner else width)
    return max([sum(seconds) / width, *seconds]) + meta


def _corrections(fitter: Fitter, members: Sequence[ResolvedLearner], runner: Runner) -> dict[ResolvedLearner, float]:
    """Measured over guessed time, for each learner whose trial ends well. Trial fits are remembered too."""
    trials = [_trial(fitter, member) for member in members]
    new = [work_item for work_item in trials if not fitter.cache.get(work_item.key)]
    for work_item, outcome in runner.run(new, fitter.table, Progress()):
        if isinstance(outcome, Fit):
            fitter.cache.put(work_item.key, outcome)
    return {
        work_item.member: (done.train_seconds + done.predict_seconds) / work_item.seconds
        for work_item in trials
        if (done := fitter.cache.get(work_item.key))
    }


def _trial(fitter: Fitter, member: ResolvedLearner) -> WorkItem:
    """A fit that predicts two rows for every three that it trains on, as a run's fits do on average."""
    training = unpacked(fitter.plan.fits[fitter.plan.final.whole].train)
    size = len(training) * 2 // 3
    while size > MIN_TRIED and fitter.costs.seconds(member, size) > TRIAL_SECONDS:
        size = size * 4 // 5
    known, asked = np.zeros((2, len(fitter.table.y)), dtype=bool)
    known[thinned(training, size)] = True
    asked[thinned(np.flatnonzero(~known), size * 2 // 3)] = True
    rows = RowSet(packed(known), packed(asked))
    return WorkItem(fitter.name(member, digest(*rows)), fit, member, (rows,), fitter.costs.seconds(member, size))
