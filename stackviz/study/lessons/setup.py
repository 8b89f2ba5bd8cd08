"""What a lesson is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from stackviz.analysis.compare import Comparison, compare
from stackviz.analysis.result import Result
from stackviz.engine.progress import Progress
from stackviz.errors import SettingError
from stackviz.learners.stack import Stack
from stackviz.study.base import BaseStudy


@dataclass(frozen=True)
class Setup:
    """The user's study and stack."""

    study: BaseStudy
    stack: Stack
    progress: Progress

    def run(self, stacks: Mapping[str, Stack], studies: Sequence[BaseStudy] | None = None) -> Comparison:
        """Run named stacks, each on the user's study or on its own, and set them against the first."""
        results = {}
        for step, (name, stack) in enumerate(stacks.items()):
            self.progress.step = (step, len(stacks))
            self.progress.share = 0.0
            study = studies[step] if studies else self.study
            results[name] = study.run(stack, self.progress)
        return compare(results)

    def stack_of_several(self) -> Stack:
        """The user's stack, for a lesson that needs more than one learner."""
        if len(self.stack.learners) < 2:
            raise SettingError("This study needs a stack of at least two learners.")
        return self.stack


class Conclusion(NamedTuple):
    """A sentence, the table that it rests on, and the experiments behind that."""

    sentence: str
    table: pd.DataFrame
    results: Mapping[str, Result]
