"""The actions that move between datasets and experiments, and the one step that ends every action."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from stackviz.data import BUILTINS, Options, Upload
from stackviz.errors import StackvizError
from stackviz.session.explorations import reading_of
from stackviz.session.presets import OPENING
from stackviz.session.resources import Resources, with_saved_threshold
from stackviz.session.setup import Setup
from stackviz.session.shown import Missing, Shown, key_of
from stackviz.session.state import STORED_ONLY, SessionState, opening_setup
from stackviz.workspace import Experiment

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")
Owner = TypeVar("Owner", bound="Navigation")


def action(method: Callable[Concatenate[Owner, Arguments], Answer]) -> Callable[Concatenate[Owner, Arguments], Answer]:
    """Make a method an action: it runs alone, and what it changed is saved before it returns."""

    @wraps(method)
    def act(self: Owner, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        with self._lock:
            answer = method(self, *args, **kwargs)
            self._settle()
            return answer

    return act


class Navigation(SessionState):
    """The part of a `Session` that decides which dataset and which result are on screen."""

    __slots__ = ("_kept",)

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._kept = ("", "")  # the source and setup that this tab last saved or loaded

    @classmethod
    def resumed(cls, resources: Resources) -> Self:
        """A new tab, a reload and a restart all go on where the visitor left off."""
        session = cls(resources)
        source = resources.last_source()
        with suppress(StackvizError):  # a damaged experiment must not bar the way to the others
            if source and (setup := resources.setup(source)):
                session._source = source
                session._setup = setup
                session._show_last(setup.on_screen)
            elif last := resources.workspace.last():
                session._open(last)
        return session

    @action
    def refresh(self) -> None:
        """Take in what happened meanwhile: finished runs, and deletions in other tabs."""
        jobs = self._resources.jobs
        for job in jobs.all():
            if job.topic == "run" and job.succeeded:
                self._offer(job.answer)
                jobs.forget(job)
        workspace = self._resources.workspace
        if self._shown and not workspace.kind_of(self._shown.source):
            self._shown = None
        if not workspace.kind_of(self._source):
            self._start_over()
        if self._shown and (id := self._shown.experiment):
            try:
                workspace.experiment(id)
            except StackvizError as error:
                if self.is_current:
                    self._miss(id, error)
                self._shown = None

    @action
    def choose_source(self, source: str) -> None:
        """Go to a dataset, as it was left. A new one starts from the choices that speak of no column or class."""
        self._go_to(source, source if source in BUILTINS else self.datasets().get(source, source))

    @action
    def upload(self, upload: Upload) -> None:
        """Go to a file. One that cannot be used stays only for as long as it is on screen, to be corrected."""
        self._go_to(self._resources.workspace.add_upload(upload, refused=True), upload.name)

    @action
    def open(self, id: str) -> None:
        """Show a saved experiment. The controls follow."""
        self._open(self._resources.workspace.experiment(id))

    @action
    def follow_link(self, id: str) -> None:
        """Go where an address points. If that result is on screen already, the controls stay as they are."""
        if self._shown and self._shown.experiment == id:
            self._missing = None
            return
        try:
            self._open(self._resources.workspace.experiment(id))
        except StackvizError as error:
            self._miss(id, error)

    @action
    def dismiss_missing(self) -> None:
        """Go on with what the controls say."""
        self._missing = None

    def _go_to(self, source: str, name: str) -> None:
        if source == self._source:
            return None
        if not self._resources.workspace.kind_of(source):
            raise StackvizError("This dataset has been deleted.")
        setup = self._resources.setup(source)
        if setup is None and (last := next((one for one in self.experiments() if one.source == source), None)):
            with suppress(StackvizError):
                return self._open(last)
        self._move(source, setup or self._setup.carried_to(name))
        return self._show_last(self._setup.experiment)

    def _move(self, source: str, setup: Setup) -> None:
        """Put a dataset under the controls, and drop the one that is left if it was refused and never corrected."""
        workspace = self._resources.workspace
        if source != self._source and workspace.kind_of(self._source) == "refused":
            with suppress(StackvizError):
                if self._setup.options != Options() and self.raw:
                    workspace.accept(self._source)
            workspace.discard(self._source)
        kept = self._resources.setup(source)
        if setup.test != (kept and kept.test):
            if setup.test:
                workspace.attach(source, "test", setup.test)
            else:
                workspace.detach(source, "test")
        self._source = source
        self._setup = setup
        self._missing = None

    def _change(self, setup: Setup) -> None:
        """Let the controls say something else about the same dataset."""
        if self.is_stored_only:
            before, after = (one.spec_for(self.data) for one in (self._setup, setup))
            if after.stack is None or before.but(stack=after.stack).essence() != after.essence():
                raise StackvizError(STORED_ONLY)
            if after.stack != self.stored.stack:
                self.study.resolve(after.stack)
        self._move(self._source, setup)

    def _setup_of(self, source: str, name: str) -> Setup:
        return self._setup if source == self._source else self._resources.setup(source) or Setup(name=name)

    def _open(self, experiment: Experiment) -> None:
        shown = self._load(experiment)
        result = shown.result
        setup = self._setup_of(shown.source, shown.spec.data)
        self._move(shown.source, setup.following(shown.spec, result.data, shown.test))
        if not self._predicts(result.data.target, result.data.task.name):  # it was guessed by another release
            pinned = {"target": result.data.target, "task": result.data.task.name}
            self._setup = self._setup.but(options=self._setup.options.model_copy(update=pinned))
        with suppress(StackvizError):  # its upload is damaged, and its result still opens
            self._setup = self._setup.following(shown.spec.but(options=self._setup.options), self.data, shown.test)
            shown = shown._replace(spec=self.spec)
        self._shown = shown

    def _predicts(self, target: str, task: str) -> bool:
        with suppress(StackvizError):
            return (self.data.target, self.data.task.name) == (target, task)
        return False

    def _load(self, experiment: Experiment) -> Shown:
        return Shown(self.result_of(experiment), experiment.source, experiment.spec, experiment.test, experiment.id)

    def _show_last(self, id: str | None) -> None:
        """Show the saved answer to the controls if there is one, or else this experiment."""
        answers: list[Experiment] = []
        with suppress(StackvizError):
            answers = self._resources.saved_as(self._source, self.spec, self._setup.test)
        if answers and id not in [one.id for one in answers]:
            id = answers[0].id
        if id is None:
            return
        try:
            shown = self._load(self._resources.workspace.experiment(id))
        except StackvizError as error:
            self._miss(id, error)
            if not (self._missing and self._answers_controls(self._missing.deleted)):
                self._missing = None
        else:
            self._shown = shown

    def _answers_controls(self, experiment: Experiment | None) -> bool:
        with suppress(StackvizError):
            return experiment is not None and key_of(experiment.source, experiment.spec, experiment.test) == self.key
        return False

    def _miss(self, id: str, error: StackvizError) -> None:
        deleted = next((one for one in self.experiments(deleted=True) if one.id == id), None)
        reason = f"Experiment {deleted.number}, {deleted.name}, was deleted." if deleted else str(error)
        self._missing = Missing(id, reason, deleted)

    def _offer(self, finished: Shown) -> None:
        """Put a finished run on screen, unless the result there answers the controls or this one is of other data."""
        with suppress(StackvizError):
            if finished.source == self._source and (finished.key == self.key or not self.is_current):
                self._shown = finished

    def _start_over(self) -> None:
        self._source = OPENING.data
        self._setup = self._resources.setup(OPENING.data) or opening_setup()
        self._missing = None
        self._show_last(self._setup.experiment)

    def _settle(self) -> None:
        with suppress(StackvizError):
            if self._resources.workspace.kind_of(self._source) == "refused" and self.data:
                self._resources.workspace.accept(self._source)
        self._follow_reading()
        if self._shown and self._shown.experiment:
            last: dict[str, Any] = {"on_screen": self._shown.experiment}
            if self._shown.source == self._source:
                last["experiment"] = self._shown.experiment
            self._setup = self._setup.but(**last)
        if (now := (self._source, self._setup.model_dump_json())) != self._kept:
            self._resources.keep_setup(self._source, self._setup)
            self._kept = now

    def _follow_reading(self, keep_threshold: bool = True) -> None:
        """Read the result on screen by the chosen metric and positive class, and save those and the threshold."""
        shown = self._shown
        if not (shown and self.is_current) or shown.spec == (spec := self.spec):
            return
        metric, positive = reading_of(spec, self.data)
        self._shown = shown._replace(result=shown.result.judged_by(metric, positive), spec=spec)
        if shown.experiment:
            workspace = self._resources.workspace
            with suppress(StackvizError):  # the setup has them too
                if keep_threshold:
                    spec = with_saved_threshold(spec, workspace.experiment(shown.experiment))
                workspace.reread(shown.experiment, self._shown.result, spec)
