"""All that a page may read of one browser tab's state. The actions that change it are in `session.py`."""

from contextlib import suppress
from threading import RLock
from typing import NamedTuple

from stackviz.analysis.result import Result
from stackviz.data import BUILTINS, Dataset, RawTable
from stackviz.engine.pool import LOCAL
from stackviz.engine.runner import Runner
from stackviz.errors import StackvizError
from stackviz.jobs import Job
from stackviz.learners.resolved import seeded
from stackviz.learners.stack import Stack
from stackviz.session.explorations import Exploration, Reading, reading_of
from stackviz.session.presets import OPENING
from stackviz.session.resources import Resources
from stackviz.session.setup import Rule, Setup
from stackviz.session.shown import Key, Missing, Shown, key_of
from stackviz.study import Spec, Study
from stackviz.study.stored import StoredStudy
from stackviz.workspace import Experiment, StoredSource
from stackviz.workspace.records import Purpose

STORED_ONLY = "These predictions were made elsewhere, so they cannot be trained again on other rows or folds."
N_COMPARED_AT_FIRST = 5


class SideBySide(NamedTuple):
    """The experiments to compare, the one that the others are measured against, and the metric if one was chosen."""

    experiments: list[Experiment]
    reference: str | None
    metric: str | None
    is_chosen: bool  # by the user; else they are the latest on the table on screen


class SessionState:
    """`source`, `setup` and `shown` are always there. What needs the table raises `StackvizError` if it is unusable."""

    __slots__ = ("_lock", "_missing", "_resources", "_setup", "_shown", "_source")

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._lock = RLock()
        self._source = OPENING.data
        self._setup = opening_setup()
        self._shown: Shown | None = None
        self._missing: Missing | None = None

    @property
    def resources(self) -> Resources:
        """What this tab shares with the visitor's others."""
        return self._resources

    @property
    def source(self) -> str:
        """The dataset: a built-in name, or an id in the workspace."""
        return self._source

    @property
    def setup(self) -> Setup:
        """What the controls say, as the user chose it."""
        return self._setup

    @property
    def shown(self) -> Shown | None:
        """The result on screen. Unless `is_current`, a page must say that it does not match the controls."""
        return None if self._missing else self._shown

    @property
    def missing(self) -> Missing | None:
        """The experiment that was asked for and is not there. No other is shown in its place."""
        return self._missing

    @property
    def is_stored_only(self) -> bool:
        """Whether the dataset is stored predictions, which can be combined another way but not trained again."""
        return self._resources.workspace.kind_of(self._source) == "predictions"

    @property
    def raw(self) -> RawTable:
        """The table as it was found."""
        if self.is_stored_only:
            raise StackvizError(STORED_ONLY)
        with self._lock:
            return self._resources.cache.raw(self._source, self._setup.options)

    @property
    def data(self) -> Dataset:
        """The table with its columns' roles."""
        with self._lock:
            return self._resources.cache.data(self._source, self._setup.options, self._setup.test)

    @property
    def spec(self) -> Spec:
        """The experiment that the controls describe, with its stack spelled out."""
        with self._lock:
            data = self.data
            spec = self._setup.spec_for(data)
        return spec.but(stack=seeded(spec.stack or self._resources.cache.default_stack(data), spec.design.seed))

    @property
    def stack(self) -> Stack:
        """The stack that the controls describe."""
        stack = self.spec.stack
        assert stack is not None
        return stack

    @property
    def working_stack(self) -> Stack:
        """The same, without any learner that failed in its run."""
        with self._lock:
            return self._shown.result.stack if self._shown and self.is_current else self.stack

    @property
    def rule(self) -> Rule:
        """The threshold's draft and the one in use, for the positive class."""
        with self._lock:
            return self._setup.rule_for(self.data)

    @property
    def key(self) -> Key:
        """All that decides the predictions of what the controls describe."""
        with self._lock:
            return key_of(self._source, self.spec, self._setup.test)

    @property
    def is_current(self) -> bool:
        """Whether the result on screen is the one that the controls describe."""
        with self._lock, suppress(StackvizError):
            return self.shown is not None and self.shown.key == self.key
        return False

    @property
    def runner(self) -> Runner:
        """Where fits run, on as many workers as were chosen."""
        return Runner(self._resources.preference("workers") or -1, self._resources.scheduler or LOCAL)

    @property
    def study(self) -> Study:
        """The table with its splits."""
        if self.is_stored_only:
            return self.stored_study
        with self._lock:
            return self._resources.cache.study(self.data, self.spec.design).on(self.runner)

    @property
    def stored(self) -> Result:
        """If `is_stored_only`: the result with all the dataset's learners, read as the controls say."""
        with self._lock:
            return self._resources.cache.stored(self._source).judged_by(*reading_of(self.spec, self.data))

    @property
    def stored_study(self) -> StoredStudy:
        """If `is_stored_only`: the study of those predictions."""
        return StoredStudy(self.stored).on(self.runner)

    @property
    def new_rows(self) -> RawTable | None:
        """The table in the file that is kept for the Predict page, read by `setup.new_rows.options`."""
        return self.attached("new_rows")

    def attached(self, purpose: Purpose) -> RawTable | None:
        """The table in the "test" or "new_rows" file as it was found, even if its columns are not the right ones."""
        cache = self._resources.cache
        with self._lock:
            attachment = getattr(self._setup, purpose)
            return cache.attached(attachment, cache.data(self._source, self._setup.options)) if attachment else None

    @property
    def own_run(self) -> Job | None:
        """The run for what the controls say, if it is going on or has ended badly."""
        return self._resources.jobs.get(("run", self.key))

    def running(self) -> list[Job]:
        """The visitor's work in progress, oldest first."""
        return [job for job in self._resources.jobs.all() if job.running]

    def last_job(self, topic: str) -> Job | None:
        """The newest job of a topic on this dataset."""
        jobs = reversed(self._resources.jobs.all())
        return next((job for job in jobs if (job.source, job.topic) == (self._source, topic)), None)

    def datasets(self) -> dict[str, str]:
        """The names of the datasets to choose from, by source. An upload that was refused is not among them."""
        own = {one.id: one.name for one in self.stored_sources() if one.id not in BUILTINS}
        return own | {key: builtin.title for key, builtin in BUILTINS.items()}

    def stored_sources(self) -> list[StoredSource]:
        """The datasets that take room in the workspace."""
        return self._resources.workspace.sources()

    def experiments(self, deleted: bool = False) -> list[Experiment]:
        """The saved experiments, newest first, or else the deleted ones that can be restored."""
        return self._resources.workspace.experiments(deleted)

    def result_of(self, experiment: Experiment) -> Result:
        """A saved experiment's result."""
        return self._resources.cache.result(experiment)

    def side_by_side(self) -> SideBySide:
        """What the user chose to compare; until then, the latest experiments on the table on screen."""
        saved = {one.id: one for one in self.experiments()}
        ids = self._resources.preference("compared")
        is_chosen = ids is not None
        if not is_chosen:
            on_screen = saved.get(self._setup.on_screen or "") or next(iter(saved.values()), None)
            alike = [id for id, one in saved.items() if on_screen and one.fingerprint == on_screen.fingerprint]
            ids = alike[:N_COMPARED_AT_FIRST][::-1]
        ids = [id for id in ids if id in saved]
        reference = self._resources.preference("reference")
        if reference not in ids:
            folds = [(saved[id].fingerprint, saved[id].plan_key) for id in ids]
            paired = [own for own in folds if folds.count(own) > 1]  # the newest pair is the likeliest question
            reference = ids[folds.index(paired[-1])] if paired else next(iter(ids), None)
        return SideBySide([saved[id] for id in ids], reference, self._resources.preference("compared by"), is_chosen)

    def explorations(self, topic: str | None = None, deleted: bool = False) -> list[Exploration]:
        """This dataset's sweeps, studies or searches of one topic, or else everyone's. The one to show is first."""
        found = self._resources.explorations.all(deleted)
        if topic is None:
            return found
        return [one for one in found if (one.request.source, one.request.topic) == (self._source, topic)]

    def answer(self, exploration: Exploration) -> Job:
        """The job whose answer is an exploration's `Sweep`, `Finding` or `Search`. It trains nothing."""
        return self._resources.explorations.answer(exploration, self.reading_for(exploration), self.runner)

    def reading_for(self, exploration: Exploration) -> Reading | None:
        """The chosen metric and positive class, if an exploration predicts what the controls do."""
        request = exploration.request
        with self._lock, suppress(StackvizError):
            if request.source == self._source:
                explored = self._resources.cache.data(request.source, request.spec.options, request.test)
                if (explored.target, explored.classes) == (self.data.target, self.data.classes):
                    return reading_of(self.spec, self.data)
        return None


def opening_setup() -> Setup:
    """What a new workspace opens on."""
    assert OPENING.stack is not None
    return Setup(name=OPENING.data, stacks={"classification": OPENING.stack}, preset=OPENING)
