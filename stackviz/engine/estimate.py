"""How long a run would take now. Where that matters, a small trial fit corrects the cost model."""

from collections.abc import Sequence

import numpy as np

from stackviz.arrays import digest, thinned
from stackviz.engine.fitter import Fitter
from stackviz.engine.plan import RowSet, packed, unpacked
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.engine.scheduler import Task
from stackviz.engine.train import Fit, fit
from stackviz.learners.recipe import Member, Recipe

WORTH_A_TRIAL = 3.0  # seconds of one learner's fits
TRIAL_SECONDS = 0.3
FEWEST_TRIED = 1500  # rows; a smaller fit is mostly overhead, and says little of a large one


def estimate(fitter: Fitter, recipe: Recipe, runner: Runner, measured: bool) -> float:
    """Seconds until the result. Raises as the run would, if it cannot fit in memory."""
    tasks = fitter.missing(recipe.members, runner)
    totals = {member: sum(task.seconds for task in tasks if task.member is member) for member in recipe.members}
    costly = [member for member, total in totals.items() if measured and total > WORTH_A_TRIAL]
    factors = _corrections(fitter, costly, runner)
    seconds, width = [task.seconds * factors.get(task.member, 1) for task in tasks], runner.width
    meta = fitter.costs.meta_seconds(recipe) / (1 if isinstance(recipe.meta, str) else width)
    return max([sum(seconds) / width, *seconds]) + meta


def _corrections(fitter: Fitter, members: Sequence[Member], runner: Runner) -> dict[Member, float]:
    """Measured over guessed time, for each learner whose trial ends well. Trial fits are remembered too."""
    trials = [_trial(fitter, member) for member in members]
    new = [task for task in trials if not fitter.cache.get(task.key)]
    for task, outcome in runner.run(new, fitter.table, Progress()):
        if isinstance(outcome, Fit):
            fitter.cache.put(task.key, outcome)
    return {
        task.member: (done.train_seconds + done.predict_seconds) / task.seconds
        for task in trials
        if (done := fitter.cache.get(task.key))
    }


def _trial(fitter: Fitter, member: Member) -> Task:
    """A fit that predicts two rows for every three that it trains on, as a run's fits do on average."""
    training = unpacked(fitter.plan.fits[fitter.plan.final.whole].train)
    size = len(training) * 2 // 3
    while size > FEWEST_TRIED and fitter.costs.seconds(member, size) > TRIAL_SECONDS:
        size = size * 4 // 5
    known, asked = np.zeros((2, len(fitter.table.y)), dtype=bool)
    known[thinned(training, size)] = True
    asked[thinned(np.flatnonzero(~known), size * 2 // 3)] = True
    rows = RowSet(packed(known), packed(asked))
    return Task(fitter.name(member, digest(*rows)), fit, member, (rows,), fitter.costs.seconds(member, size))
