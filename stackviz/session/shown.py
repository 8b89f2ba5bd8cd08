"""What the Experiment page has on screen."""

from typing import NamedTuple

from stackviz.analysis.result import Result
from stackviz.data import BUILTINS
from stackviz.study import Spec
from stackviz.workspace import Attachment, Experiment

Key = tuple[str, str, str]


def key_of(source: str, spec: Spec, test: Attachment | None) -> Key:
    """All that decides an experiment's predictions."""
    return source, spec.essence(), test.model_dump_json() if test else ""


class Shown(NamedTuple):
    """A result with the settings that made it. It has no `experiment` only if saving failed, as `warning` says."""

    result: Result
    source: str
    spec: Spec
    test: Attachment | None
    experiment: str | None
    warning: str = ""

    @property
    def key(self) -> Key:
        """Equal to the session's `key` when this result answers the controls."""
        return key_of(self.source, self.spec, self.test)

    @property
    def title(self) -> str:
        """What its dataset is called."""
        return BUILTINS[self.source].title if self.source in BUILTINS else self.spec.data

    @property
    def spec_as_run(self) -> Spec:
        """The settings that give these numbers again: with the test file, and without the learners that failed."""
        return self.spec.but(stack=self.result.stack, test=self.test.name if self.test else None)


class Missing(NamedTuple):
    """An experiment that was asked for and is not there. `deleted` is set if it can be restored."""

    id: str
    reason: str
    deleted: Experiment | None
