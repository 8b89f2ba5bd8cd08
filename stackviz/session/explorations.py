"""Sweeps, studies and searches: run in the background, saved as they go, and rebuilt with no new fit."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from cachetools import LRUCache
from pydantic import Field

from stackviz.analysis.result import Result
from stackviz.analysis.search import Search
from stackviz.arrays import digest
from stackviz.data import Dataset, Label
from stackviz.engine.progress import Progress
from stackviz.engine.runner import Runner
from stackviz.errors import StackvizError
from stackviz.jobs import Job, Jobs
from stackviz.learners.stack import Stack
from stackviz.session.recording import Recording, RecordingStoredStudy, RecordingStudy
from stackviz.session.shown import key_of
from stackviz.settings import Choices
from stackviz.study import Spec, Study
from stackviz.study.lessons import LESSONS
from stackviz.study.stored import ONLY_PREDICTIONS
from stackviz.study.sweep import axis_title
from stackviz.workspace import Attachment, SavedExploration, Workspace

Kind = Literal["sweep", "lesson", "subsets", "find"]
SAVE_EVERY = 3.0  # seconds


class Request(Choices):
    """What was asked. The same question has the same `id`, whatever the metric, positive class or time budget."""

    kind: Kind
    source: str
    spec: Spec
    test: Attachment | None = None
    axes: dict[str, list[Any]] = Field(default_factory=dict)  # of a sweep
    lesson: str = ""

    @property
    def id(self) -> str:
        """Its name in the workspace."""
        return digest(self.kind, key_of(self.source, self.spec, self.test), json.dumps(self.axes), self.lesson)[:16]

    @property
    def topic(self) -> str:
        """Where on the pages it belongs: its kind, or for a study which one."""
        return self.lesson or self.kind

    def covers(self, other: "Request") -> bool:
        """Whether this has every learner of another request, on the same table and splits."""
        ours, theirs = (key_of(one.source, one.spec.but(stack=None), one.test) for one in (self, other))
        if not (ours == theirs and self.spec.stack and other.spec.stack):
            return False
        return all(learner in self.spec.stack.learners for learner in other.spec.stack.learners)

    @property
    def title(self) -> str:
        """What it is called on screen."""
        if self.kind == "sweep":
            return f"Sweep of {' and '.join(axis_title(axis, self.spec.stack) for axis in self.axes)}"
        if self.kind == "lesson":
            return LESSONS[self.lesson].title if self.lesson in LESSONS else self.lesson
        return "Search among the learners" if self.kind == "subsets" else "Search for a good stack"


class Reading(NamedTuple):
    """How predictions are scored."""

    metric: str
    positive: Label | None


@dataclass(frozen=True)
class Exploration:
    """A sweep, study or search that has results. `warning` says why it could not be saved."""

    request: Request
    saved: SavedExploration
    warning: str = ""

    @property
    def id(self) -> str:
        """Its name in the workspace."""
        return self.saved.id

    @property
    def has_answer(self) -> bool:
        """A timed search has its best so far, while the others need all their results."""
        return self.saved.finished or self.request.kind == "find"


class Explorations:
    """One visitor's explorations. An answer is a `Sweep`, a `Finding` or a `Search`."""

    def __init__(self, workspace: Workspace, jobs: Jobs) -> None:
        self._workspace = workspace
        self._jobs = jobs
        self._unsaved: LRUCache[str, tuple[Exploration, Sequence[Result]]] = LRUCache(4)

    def all(self, deleted: bool = False) -> list[Exploration]:
        """The one last run or chosen comes first."""
        found = {} if deleted else {id: exploration for id, (exploration, _) in list(self._unsaved.items())}
        for saved in self._workspace.explorations(deleted):
            with suppress(StackvizError):  # it names a learner that is gone
                found.setdefault(saved.id, Exploration(Request(**json.loads(saved.request)), saved))
        return list(found.values())

    def start(self, request: Request, data: Dataset, runner: Runner, seconds: float) -> Job:
        """Run what is asked, going on from the results that it already has. `seconds` is a timed search's budget."""
        if request.kind == "find" and self._workspace.kind_of(request.source) == "predictions":
            raise StackvizError(f"A search for other learners needs a table to train them on. {ONLY_PREDICTIONS}")
        before = next((one.saved for one in self.all() if one.id == request.id), None)
        saved_at = 0.0

        def work(job: Job) -> Any:
            def save(results: Sequence[Result], finished: bool) -> None:
                nonlocal saved_at
                saved_at = job.seconds
                self._save(request, results, finished, job.seconds + (before.seconds if before else 0))

            def save_if_due() -> None:
                if job.seconds > saved_at + SAVE_EVERY:
                    save(list(recording.results.values()), finished=False)

            def report(found: Search) -> None:
                job.answer = found
                if job.seconds > saved_at + SAVE_EVERY:
                    save([_result_behind(found, study)], finished=False)

            known = self._results(request.id) if before else []
            if request.kind == "find":
                study = Study(data, **dict(request.spec.design), cache=self._workspace.cache).on(runner)
                found = study.find(seconds, job.progress, report, start=known[0].stack.learners if known else ())
                save([_result_behind(found, study)], finished=not job.progress.stop.is_set())
                return found
            recording = Recording(known, reading_of(request.spec, data).positive, save_if_due)
            answer = None
            try:
                answer = _ask(request, self._study(request.source, data, request.spec, recording, runner), job.progress)
            finally:
                if recording.results:
                    save(list(recording.results.values()), finished=answer is not None)
            return answer

        if (running := self.job_of(request.id)) and running.running:
            return running
        key = ("explore", request.id, reading_of(request.spec, data))
        return self._jobs.start(key, request.title, work, request.source, request.topic)

    def answer(self, exploration: Exploration, reading: Reading | None, runner: Runner) -> Job:
        """The job that gives an exploration's answer under a reading, by default its own."""
        request = exploration.request
        ran = self.job_of(exploration.id)
        if ran and ran.succeeded and ran.key == ("explore", exploration.id, reading):
            return ran

        def work(job: Job) -> Any:
            results = self._results(exploration.id)
            first = results[0]
            metric, positive = reading or Reading(str(request.spec.design.metric), _label(first.data, first.positive))
            spec = request.spec.but(design=request.spec.design.but(metric=metric))
            study = self._study(request.source, first.data, spec, Recording(results, positive, lambda: None), runner)
            if request.kind == "find":
                return study.search(first.stack.learners, job.progress)
            return _ask(request, study, job.progress)

        key = ("answer", exploration.id, exploration.saved.seconds, reading)
        if job := self._jobs.get(key):
            return job
        return self._jobs.start(key, "Opening the saved results", work, request.source, "answer")

    def job_of(self, id: str) -> Job | None:
        """The newest job that ran or runs an exploration."""
        jobs = reversed(self._jobs.all())
        return next((job for job in jobs if isinstance(job.key, tuple) and job.key[:2] == ("explore", id)), None)

    def stop(self, id: str) -> None:
        """Stop an exploration if it runs, and let go of what memory holds of it."""
        while job := self.job_of(id):
            job.cancel()
            job.wait(10)
            self._jobs.forget(job)
        self._unsaved.pop(id, None)

    def forget_source(self, source: str) -> None:
        """Let go of what is held in memory for a deleted dataset."""
        for id, (exploration, _) in list(self._unsaved.items()):
            if exploration.request.source == source:
                del self._unsaved[id]

    def _study(self, source: str, data: Dataset, spec: Spec, recording: Recording, runner: Runner) -> RecordingStudy:
        study: RecordingStudy
        if self._workspace.kind_of(source) == "predictions":
            stored = self._workspace.open(self._workspace.fullest(source).id)
            study = RecordingStoredStudy(stored.judged_by(spec.design.metric, recording.positive))
        else:
            study = RecordingStudy(data, **dict(spec.design), cache=self._workspace.cache)
        study.recording = recording
        return study.on(runner)

    def _results(self, id: str) -> Sequence[Result]:
        return self._unsaved[id][1] if id in self._unsaved else self._workspace.open_exploration(id)

    def _save(self, request: Request, results: Sequence[Result], finished: bool, seconds: float) -> None:
        text = request.model_dump_json()
        saved = SavedExploration(
            request.id, request.source, text, finished, len(results), seconds, datetime.now(UTC), None
        )
        try:
            self._workspace.save_exploration(saved, results, request.test)
            self._unsaved.pop(request.id, None)
        except StackvizError as error:
            if self._workspace.kind_of(request.source):
                self._unsaved[request.id] = Exploration(request, saved, f"This could not be saved. {error}"), results


def reading_of(spec: Spec, data: Dataset) -> Reading:
    """How a spec scores predictions on a table."""
    return Reading(str(spec.design.metric), _label(data, data.positive))


def _label(data: Dataset, code: int) -> Label | None:
    return data.classes[code] if data.classes else None


def _ask(request: Request, study: Study, progress: Progress) -> Any:
    stack = request.spec.stack or study.default_stack
    if request.kind == "sweep":
        return study.sweep(stack, progress, **request.axes)
    if request.kind == "lesson":
        return study.lesson(request.lesson, stack, progress)
    return study.search(stack.learners, progress)


def _result_behind(found: Search, study: Study) -> Result:
    """Every learner that a search has tried, from fits that are all known."""
    return study.run(Stack(found.everyone.learners, meta="mean"))
