"""A study that keeps every result that it runs, and answers from those that it has.

A sweep, lesson or search is arithmetic on its results. So to save one is to save those, and to open or continue
one is to ask for it again.
"""

import json
from collections.abc import Callable, Iterable
from typing import Any, Self

from stackviz.analysis.result import Result
from stackviz.data import Dataset, Label
from stackviz.engine.design import Design
from stackviz.engine.progress import Progress
from stackviz.learners.resolved import seeded
from stackviz.learners.stack import Stack
from stackviz.study import Study
from stackviz.study.stored import StoredStudy


class Recording:
    """Results by what decides their predictions. `added` is called after each new one."""

    def __init__(self, results: Iterable[Result], positive: Label | None, added: Callable[[], None]) -> None:
        self.results = {_key(result.data, result.design, result.stack): result for result in results}
        self.positive = positive
        self.added = added


class RecordingStudy(Study):
    """Set `recording` before use. The studies that it derives share it."""

    recording: Recording

    def but(self, data: Dataset | None = None, **changes: Any) -> Self:
        """A study with other splits or other data, on the same recording."""
        other = super().but(data, **changes)
        other.recording = self.recording
        return other

    def run(self, stack: Stack | None = None, progress: Progress | None = None, skip_failed: bool = False) -> Result:
        """The recorded result, read by this study's metric and the recording's positive class, or else a new one."""
        results = self.recording.results
        key = _key(self.data, self.design, seeded(stack or self.default_stack, self.design.seed))
        if key not in results:
            results[key] = super().run(stack, progress, skip_failed)
            self.recording.added()
        return results[key].judged_by(self.metric.key, self.recording.positive)


class RecordingStoredStudy(RecordingStudy, StoredStudy):
    """The same over stored predictions."""


def _key(data: Dataset, design: Design, stack: Stack) -> tuple[str, Design, str]:
    return data.fingerprint, design.but(metric="auto"), json.dumps(stack.to_dict(), sort_keys=True)
