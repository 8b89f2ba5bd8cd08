"""One browser tab's state: what the controls say, and the result on screen. Widgets only mirror it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from stackviz.analysis.result import Result
from stackviz.data import BUILTINS, FEATURE_ROLES, Dataset, Options, RawTable, Upload
from stackviz.engine.pool import LOCAL
from stackviz.engine.runner import Runner
from stackviz.errors import StackvizError
from stackviz.jobs import Job, Jobs
from stackviz.learners.resolved import seeded
from stackviz.learners.stack import Stack
from stackviz.study import Spec, Study
from stackviz.ui.presets import OPENING
from stackviz.ui.serving.visitors import Visitor
from stackviz.ui.session_cache import SessionCache


class Shown(NamedTuple):
    """A result with the settings that made it. It has no experiment only if saving failed."""

    result: Result
    source: str
    spec: Spec
    experiment: str | None
    warning: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.source, self.spec.essence()


@dataclass
class Session:
    visitor: Visitor
    source: str = OPENING.data  # a built-in name, or an upload's id in the workspace
    spec: Spec = OPENING
    workers: int = -1
    shown: Shown | None = None
    runs: tuple[Job, ...] = ()  # started from here, and not yet on screen
    linked: str | None = None  # the experiment in the address bar

    @classmethod
    def resumed(cls, visitor: Visitor) -> "Session":
        """A new tab or a reload goes on where the visitor left off."""
        if latest := visitor.kept("session", list[Session]):
            return replace(latest[0], linked=None)
        session = cls(visitor)
        with suppress(StackvizError):  # a damaged experiment must not bar the way to the others
            if last := visitor.workspace.last():
                session.open(last.id)
        return session

    def remember_as_latest(self) -> None:
        """Make this the desk that the visitor's next tab resumes."""
        self.visitor.kept("session", list[Session])[:] = [self]

    @property
    def jobs(self) -> Jobs:
        return self.visitor.kept("jobs", Jobs)

    @property
    def cache(self) -> SessionCache:
        return self.visitor.kept("shelf", lambda: SessionCache(self.visitor.workspace))

    @property
    def raw(self) -> RawTable:
        return self.cache.raw(self.source, self.spec.options)

    @property
    def data(self) -> Dataset:
        return self.cache.data(self.source, self.spec.options)

    @property
    def runner(self) -> Runner:
        return Runner(self.workers, self.visitor.scheduler or LOCAL)

    @property
    def study(self) -> Study:
        return self.cache.study(self.source, self.spec).on(self.runner)

    @property
    def stack(self) -> Stack:
        return seeded(
            self.spec.stack or self.cache.default_stack(self.source, self.spec.options), self.spec.design.seed
        )

    @property
    def settled(self) -> Spec:
        """The spec with its stack spelled out."""
        return self.spec.but(stack=self.stack)

    @property
    def key(self) -> tuple[str, str]:
        return self.source, self.settled.essence()

    @property
    def is_current(self) -> bool:
        """Whether the result on screen is the one that the controls describe."""
        try:
            return self.shown is not None and self.shown.key == self.key
        except StackvizError:
            return False

    @property
    def description(self) -> str:
        """What the sidebar says, for pages that start from it."""
        options = self.spec.options
        split = f", split by {options.group}" if options.group else f", in order of {options.time}" * bool(options.time)
        return f"{self.stack}, on {self.spec.data}{split}"

    def edit_options(self, **changes: Any) -> None:
        options = Options(**dict(self.spec.options) | changes)
        self.spec = self.spec.but(options=options)

    def edit_design(self, **changes: Any) -> None:
        self.spec = self.spec.but(design=self.spec.design.but(**changes))

    def edit_stack(self, **changes: Any) -> None:
        self.use(self.stack.but(**changes))

    def use(self, stack: Stack | None) -> None:
        self.spec = self.spec.but(stack=stack)

    def set_role(self, name: str, role: str | None) -> None:
        """Give a column a role, or with None leave it to be guessed. One column at most holds each special role."""
        options = self.spec.options
        roles: dict[str, str] = dict.fromkeys(options.ignore, "ignored") | options.roles
        special = {role: getattr(options, role) for role in ("target", "group", "time")}
        special = {own: None if held == name else held for own, held in special.items()}
        roles.pop(name, None)
        if role in ("group", "time"):  # rows are split one way or the other
            special |= {"group": None, "time": None}
        if role in special:
            special[role] = name
        elif role:
            roles[name] = role
        if special["target"] != options.target:
            special |= {"positive": None, "no_label": None}
            self.spec = self.spec.but(threshold=None)
        self.edit_options(roles=roles, ignore=(), **special)
        if role and role not in FEATURE_ROLES:
            self._limit_columns(lambda column: column != name)

    def _limit_columns(self, kept: Callable[[str], bool]) -> None:
        """Take columns that are gone from the learners that were limited to them. One left with none sees all."""
        if stack := self.spec.stack:
            learners = [one.but(columns=list(filter(kept, one.columns or ())) or None) for one in stack.learners]
            self.use(stack.but(learners=learners))

    def choose_source(self, source: str, name: str) -> None:
        """Go to other data, keeping the choices that do not speak of columns or classes."""
        stack = None if self.spec.stack == OPENING.stack else self.spec.stack
        self.source = source
        self.spec = Spec(
            data=source if source in BUILTINS else name, design=self.spec.design.but(metric="auto"), stack=stack
        )
        self._limit_columns(lambda column: False)

    def upload(self, upload: Upload) -> None:
        self.choose_source(self.visitor.workspace.add_upload(upload), upload.name)

    def open(self, experiment_id: str) -> None:
        """Show a saved experiment. The controls follow."""
        experiment = self.visitor.workspace.experiment(experiment_id)
        self.shown = Shown(
            self.visitor.workspace.open(experiment_id), experiment.source, experiment.spec, experiment.id
        )
        self.source, self.spec = experiment.source, experiment.spec

    def adopt(self, result: Result) -> None:
        """Show a result that was run for a sweep or a lesson, saving it as an experiment."""
        self.spec = self.spec.but(design=result.design, stack=result.stack)
        self.shown = self._saved(result, self.source, self.spec)

    def start_run(self) -> Job:
        study, source, spec, stack = self.study, self.source, self.settled, self.spec.stack

        if self.spec == OPENING:
            study = study.on(Runner(n_jobs=1))

        def run(job: Job) -> Shown:
            result = study.run(stack, job.progress, skip_failed=True)
            job.progress.check()
            return self._saved(result, source, spec)

        job = self.jobs.start(("run", *self.key), str(spec.stack), run)
        self.runs = (*(other for other in self.runs if other.key != job.key), job)
        return job

    def own_run(self) -> Job | None:
        """The run for what the controls say, if it is going on or has ended badly."""
        return next((job for job in self.runs if job.key == ("run", *self.key)), None)

    def collect(self) -> None:
        """Put finished runs on screen, unless the result there already answers the controls."""
        for job in [job for job in self.runs if not job.running and job.answer]:
            if not self.is_current or job.answer.key == self.key:
                self.shown = job.answer
            self.jobs.forget(job)
            self.runs = tuple(other for other in self.runs if other is not job)

    def follow_reading(self) -> None:
        """Read the result on screen by the chosen metric and positive class, and save those and the threshold."""
        if not (self.shown and self.is_current) or self.shown.spec == (spec := self.settled):
            return
        result = self.shown.result.judged_by(spec.design.metric, self.data.classes[self.data.positive])
        if self.shown.experiment:
            self.shown = self._saved(result, self.source, spec)
        else:
            self.shown = self.shown._replace(result=result, spec=spec)

    def forget_source(self, source: str) -> None:
        """Delete a dataset, with all that was derived from it on disk and in memory."""
        self.jobs.close()
        self.cache.close()
        self.visitor.workspace.delete_source(source)
        self.runs = ()
        if self.shown and self.shown.source == source:
            self.shown = None
        if self.source == source:
            self.source, self.spec = OPENING.data, OPENING

    def _saved(self, result: Result, source: str, spec: Spec) -> Shown:
        try:
            return Shown(result, source, spec, self.visitor.workspace.save(result, spec, source).id)
        except StackvizError as error:
            return Shown(result, source, spec, None, f"This result could not be saved. {error}")
