"""The stacks that a result is most worth comparing with. Each uses the fits that the result already has."""

from stackviz.analysis.picking import marked, picked_record
from stackviz.analysis.result import Result
from stackviz.engine.progress import Progress
from stackviz.learners.catalogue import linear_key
from stackviz.learners.stack import RIVAL, Stack
from stackviz.study.base import BaseStudy


def rivals(result: Result) -> dict[str, Stack]:
    """By title: the best learner alone, and the same learners under other meta learners.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "tree"]))
    >>> [stack.meta_name for stack in rivals(result).values()]
    ['mean', 'mean', 'logistic']
    """
    stack = result.stack
    task = result.data.task
    if len(stack.learners) == 1:
        return {}
    alone = Stack(stack.only([result.verdict.best]).learners, meta="mean")
    found = {alone.describe(task): alone}
    for key in ("pool", "mean", "greedy" if result.is_imported else linear_key(task)):
        other = stack.but(meta=key)
        if other.meta_name != stack.meta_name:
            found[f"{other.meta_title(task)} on top"] = other
    return found


def run_rival(study: BaseStudy, result: Result, rival: Stack, progress: Progress) -> Result:
    """Run one of `rivals(result)`. The best learner was picked by its score, and is marked so if that flatters it."""
    found = study.run(rival, progress)
    if not rival.is_single:
        return found
    return marked(found, picked_record(result, result.outputs(RIVAL), f"{len(result.learners)} learners"))
