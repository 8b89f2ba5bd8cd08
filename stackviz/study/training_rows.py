"""Nearest neighbours and kernel machines keep training rows. Here is the stack without them, and what that costs."""

from dataclasses import dataclass

from stackviz.analysis.result import Result
from stackviz.data.notes import joined
from stackviz.engine.progress import Progress
from stackviz.errors import SettingError
from stackviz.learners.stack import STACK, Stack
from stackviz.study.base import BaseStudy
from stackviz.study.model import META, StackModel


@dataclass(frozen=True)
class WithoutRows:
    """A stack that keeps no training rows.

    Args:
        stack: Pass it to `study.fit`.
        left_out: The learners that kept rows.
        cost: How much worse its nested score is, in the study's metric. Below 0 it is better.
        sentence: The two scores, in words.
    """

    stack: Stack
    left_out: tuple[str, ...]
    cost: float
    sentence: str

    def __str__(self) -> str:
        return self.sentence

    def __repr__(self) -> str:
        return self.sentence


def rows_warning(model: StackModel) -> str | None:
    """What to tell someone who is about to share this model; None if it holds no training rows."""
    names = model.learners_holding_rows()
    if not names:
        return None
    return f"The model holds training rows, in {_titles(model, names)}. Anyone with the file can read them back."


def without_rows(study: BaseStudy, model: StackModel, progress: Progress | None = None) -> WithoutRows:
    """The model's stack without the learners that hold rows. After a run of that stack, this needs no new fit."""
    left_out = model.learners_holding_rows()
    if model.stack is None or not left_out:
        raise SettingError("This model holds no training rows.")
    kept = [name for name in model.stack.names if name not in left_out]
    if not kept:
        raise SettingError("Every learner of this stack holds training rows. Add one that does not, such as a forest.")
    stack = model.stack.only(kept)
    if META in left_out:
        stack = stack.but(meta="pool")
    before = _score(study.run(model.stack, progress))
    after = _score(study.run(stack, progress))
    metric = study.metric
    sentence = (
        f"Without {_titles(model, left_out)}, the cross-validated {metric.name} goes "
        f"from {metric.show(before)} to {metric.show(after)}."
    )
    return WithoutRows(stack, tuple(left_out), metric.sign * (before - after), sentence)


def _score(result: Result) -> float:
    key = result.metric.key
    return float(result.score_table([key]).loc[STACK, f"cv_{key}"])


def _titles(model: StackModel, names: list[str]) -> str:
    titles = model.stack.titles if model.stack else {}
    return joined([titles.get(name, f"the {name}") for name in names])
