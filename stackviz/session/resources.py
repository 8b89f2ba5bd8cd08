"""What all of one visitor's tabs share."""

import json
import math
from contextlib import suppress
from typing import Any

from stackviz.analysis.result import Result
from stackviz.engine.scheduler import Scheduler
from stackviz.errors import StackvizError
from stackviz.jobs import Jobs
from stackviz.session.cache import SessionCache
from stackviz.session.explorations import Explorations
from stackviz.session.setup import Setup
from stackviz.session.shown import Shown, key_of
from stackviz.study import Spec
from stackviz.workspace import Attachment, Experiment, Workspace

IMPORT_DRAFT = "import"  # the preference that lists the files on the Import page


class Resources:
    """A workspace, with the jobs and tables in memory. What a full disk refuses is kept here until a restart.

    Args:
        workspace: Where everything is saved.
        scheduler: Where fits run; by default, in this process or on the local pool.
        memory_bytes: The visitor's allowance of memory.
    """

    def __init__(
        self, workspace: Workspace, scheduler: str | Scheduler | None = None, memory_bytes: float = math.inf
    ) -> None:
        self.workspace = workspace
        self.scheduler = scheduler
        self.jobs = Jobs()
        self.cache = SessionCache(workspace, memory_bytes)
        self.explorations = Explorations(workspace, self.jobs)
        self._unsaved_setups: dict[str, Setup] = {}  # the last one kept comes last
        self._unsaved_preferences: dict[str, Any] = {}

    def setup(self, source: str) -> Setup | None:
        """What the controls last said for a dataset."""
        if source in self._unsaved_setups:
            return self._unsaved_setups[source]
        with suppress(StackvizError):  # such as a learner whose plugin is gone: that must not bar the dataset
            if text := self.workspace.setup(source):
                return Setup(**json.loads(text))
        return None

    def last_source(self) -> str | None:
        """The dataset that was worked on last."""
        return next(reversed(self._unsaved_setups), None) or self.workspace.last_source()

    def keep_setup(self, source: str, setup: Setup) -> None:
        """Keep what the controls say for a dataset."""
        self._unsaved_setups.pop(source, None)
        self._unsaved_setups[source] = setup
        for own, unsaved in list(self._unsaved_setups.items()):
            with suppress(StackvizError):
                if self.workspace.kind_of(own):
                    self.workspace.keep_setup(own, unsaved.model_dump_json())
                self._unsaved_setups.pop(own, None)

    def preference(self, name: str) -> Any:
        """A choice that belongs to no one dataset, or None."""
        return self._unsaved_preferences.get(name, self.workspace.preference(name))

    def prefer(self, name: str, value: Any) -> None:
        """Keep a choice that belongs to no one dataset."""
        self._unsaved_preferences[name] = value
        with suppress(StackvizError):
            self.workspace.prefer(name, value)
            del self._unsaved_preferences[name]

    def saved_as(self, source: str, spec: Spec, test: Attachment | None) -> list[Experiment]:
        """The saved experiments with these settings: more than one only after an upgrade. Newest first."""
        key = key_of(source, spec, test)
        own = [one for one in self.workspace.experiments() if one.source == source]
        return [one for one in own if key_of(source, one.spec, one.test) == key]

    def save(self, result: Result, source: str, spec: Spec, test: Attachment | None) -> Shown:
        """Save a result, or else say why it could not be."""
        try:
            stored = spec
            for before in self.saved_as(source, spec, test):
                stored = with_saved_threshold(stored, before)
            return Shown(result, source, spec, test, self.workspace.save(result, stored, source, test).id)
        except StackvizError as error:
            return Shown(result, source, spec, test, None, f"This result could not be saved. {error}")

    def delete_source(self, source: str) -> None:
        """Delete a dataset, with all that was derived from it on disk and in memory."""
        self.jobs.close(source)
        self.workspace.delete_source(source)
        if (draft := self.preference(IMPORT_DRAFT)) and draft["source"] == source:
            self.prefer(IMPORT_DRAFT, None)
            for file in draft["files"]:
                self.workspace.discard(file)
        self.explorations.forget_source(source)
        self.cache.close()
        self._unsaved_setups.pop(source, None)

    def close(self) -> None:
        """Stop all work, and free the memory."""
        self.jobs.close()
        self.cache.close()


def with_saved_threshold(spec: Spec, saved: Experiment) -> Spec:
    """Coming back to an experiment with no threshold in use does not wipe the one that is saved with it."""
    if spec.threshold is None and spec.options.positive == saved.spec.options.positive:
        return spec.but(threshold=saved.spec.threshold)
    return spec
