"""The actions on one browser tab's state. Nothing else changes it."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any

from stackviz.analysis.result import Result
from stackviz.data import Options, Upload
from stackviz.engine.runner import Runner
from stackviz.errors import SettingError, StackvizError
from stackviz.jobs import Job
from stackviz.learners.stack import Learner, Stack
from stackviz.session.explorations import Exploration, Kind, Request
from stackviz.session.navigation import Navigation, action
from stackviz.session.presets import OPENING, PRESETS
from stackviz.session.setup import SPLIT_ROLES
from stackviz.session.shown import Shown
from stackviz.study import Spec, Study
from stackviz.study.rivals import run_rival
from stackviz.study.stored import StoredStudy
from stackviz.workspace import Experiment
from stackviz.workspace.records import Purpose


class Session(Navigation):
    """One tab of the dashboard. An action that refuses raises `StackvizError`, and changes nothing.

    >>> import tempfile
    >>> from stackviz.session import Resources
    >>> from stackviz.workspace import Workspace
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     session = Session.resumed(Resources(Workspace(folder)))
    ...     session.choose_source("iris")
    ...     session.edit_design(folds=3)
    ...     after_a_restart = Session.resumed(Resources(Workspace(folder)))
    ...     print(after_a_restart.source, after_a_restart.spec.design.folds)
    iris 3
    """

    __slots__ = ()

    # The table

    @action
    def edit_options(self, /, **changes: Any) -> None:
        """Correct how the table is read or understood: any field of `Options`, such as `task` or `weight`."""
        self._change(self._setup.with_options(**changes))

    @action
    def set_role(self, name: str, role: str | None) -> None:
        """Give a column a role, or with None leave it to be guessed."""
        guessed: list[str] = []
        with suppress(StackvizError):
            guessed = [own for own in SPLIT_ROLES if getattr(self.data.schema, own) == name]
        self._change(self._setup.with_role(name, role, guessed))

    def split_by(self, role: str, name: str | None) -> None:
        """Choose the "group" or "time" column. None means no such split, and no guess at one."""
        if name is None:
            self.edit_options(**{role: False})
        else:
            self.set_role(name, role)

    def guess_split(self, role: str) -> None:
        """Leave the "group" or "time" column to be guessed again."""
        self.edit_options(**{role: None})

    @action
    def undo_corrections(self) -> None:
        """Go back to every guess about the table."""
        self._change(self._setup.but(options=Options()))

    @action
    def attach(self, purpose: Purpose, upload: Upload | None) -> None:
        """Keep a file as this dataset's "test" rows or as its "new_rows" to predict. None removes it."""
        workspace = self._resources.workspace
        if upload is None:
            workspace.detach(self._source, purpose)
        attachment = upload and workspace.attach(self._source, purpose, upload)
        self._change(self._setup.but(**{purpose: attachment}))

    @action
    def edit_attachment(self, purpose: Purpose, /, **changes: Any) -> None:
        """Correct how the "test" or "new_rows" file is read."""
        attachment = getattr(self._setup, purpose)
        if attachment is None:
            raise SettingError("Upload the file first.")
        options = Options(**dict(attachment.options) | changes)
        self._change(self._setup.but(**{purpose: attachment.but(options=options)}))

    # The stack, its splits and its scores

    @action
    def use(self, stack: Stack | None) -> None:
        """Take a stack for the table's task. None is the default stack, which follows the table's shape."""
        self._change(self._setup.with_stack(self.data.task.name, stack))

    @action
    def edit_stack(self, /, **changes: Any) -> None:
        """Change any argument of the `Stack`."""
        self.use(self.stack.but(**changes))

    @action
    def choose_learners(self, names: Sequence[str]) -> None:
        """Stack these learners: each is the name of one that is there, which keeps its settings, or a catalogue key."""
        stack = self.stack
        kept = [learner for learner in stack.learners if learner.label in names]
        self.edit_stack(learners=kept + [Learner(key) for key in names if key not in stack.names])

    @action
    def edit_learner(self, name: str, /, **changes: Any) -> None:
        """Change one base learner's settings or columns."""
        self.edit_stack(learners=[one.but(**changes) if one.label == name else one for one in self.stack.learners])

    @action
    def edit_design(self, /, **changes: Any) -> None:
        """Change how rows are split: any field of `Design` but the metric."""
        self._change(self._setup.but(design=self._setup.design.but(**changes)))

    @action
    def choose_metric(self, key: str) -> None:
        """Score by another metric, for as long as the table has this task."""
        self._change(self._setup.but(metrics=self._setup.metrics | {self.data.task.name: key}))

    @action
    def use_preset(self, name: str) -> None:
        """Take one of `PRESETS`, with its dataset."""
        spec = PRESETS[name]
        data = self._resources.cache.data(spec.data, spec.options)
        self._move(spec.data, self._setup_of(spec.data, spec.data).following(spec, data, None).but(preset=spec))

    def set_workers(self, n_workers: int) -> None:
        """Run fits on this many workers. No number depends on it."""
        self._resources.prefer("workers", n_workers)

    # The threshold

    @action
    def edit_threshold(self, /, **changes: Any) -> None:
        """Change the draft of the threshold. The one in use stays until `use_threshold`."""
        self._change(self._setup.with_rule(self.data, draft=self.rule.draft.but(**changes)))

    @action
    def use_threshold(self) -> None:
        """Put the draft in use, for as long as the table has this positive class."""
        if not self.data.task.is_binary:
            raise SettingError("A threshold needs two classes.")
        self._change(self._setup.with_rule(self.data, used=self.rule.draft))

    @action
    def drop_threshold(self) -> None:
        """Go back to the likeliest class. The draft keeps its costs."""
        self._change(self._setup.with_rule(self.data, used=None))
        self._follow_reading(keep_threshold=False)

    # Work in the background

    @action
    def start_run(self) -> Job:
        """Run what the controls say, and save it. `refresh` puts it on screen."""
        study = self.study
        spec = self.spec
        source = self._source
        test = self._setup.test
        chosen = self._setup.spec_for(self.data).stack  # None lets the result say why the default was chosen
        if spec == OPENING:  # it is done before a worker could have started
            study = study.on(Runner(n_jobs=1))

        def run(job: Job) -> Shown:
            result = study.run(chosen, job.progress, skip_failed=True)
            job.progress.check()
            return self._resources.save(result, source, spec, test)

        self._missing = None
        label = self.stack.describe(self.data.task)
        return self._resources.jobs.start(("run", self.key), label, run, source, "run")

    def job(self, key: Hashable) -> Job | None:
        """The job that `start_job` started under this key."""
        return self._resources.jobs.get(key)

    def forget_job(self, job: Job) -> None:
        """Let go of a job that has ended, so that the same work can be asked for again."""
        self._resources.jobs.forget(job)

    def start_job(self, key: Hashable, label: str, work: Callable[[Job], Any]) -> Job:
        """Start other work on this dataset, whose answer is kept only in memory."""
        return self._resources.jobs.start(key, label, work, self._source)

    # Sweeps, studies and searches

    def request(self, kind: Kind, stack: Stack | None = None, **details: Any) -> Request:
        """A question about what the controls say, or about another stack. `details` are its `axes` or `lesson`."""
        with self._lock:
            spec = self.spec.but(stack=None if kind == "find" else stack or self.working_stack, threshold=None)
            return Request(kind=kind, source=self._source, spec=spec, test=self._setup.test, **details)

    def job_of(self, request: Request) -> Job | None:
        """The job that ran or runs a request, under any metric."""
        return self._resources.explorations.job_of(request.id)

    def explore(self, request: Request, seconds: float = 60) -> Job:
        """Start a sweep, study or search, or continue it if it has begun. `seconds` is a timed search's budget."""
        data = self._resources.cache.data(request.source, request.spec.options, request.test)
        return self._resources.explorations.start(request, data, self.runner, seconds)

    def continue_exploration(self, exploration: Exploration, seconds: float = 60) -> Job:
        """Go on from where it stopped, by today's metric and positive class."""
        request = exploration.request
        return self.explore(request.but(spec=self.spec_of(exploration)), seconds)

    @action
    def choose_exploration(self, exploration: Exploration) -> None:
        """Go to an exploration's dataset, and make it the one that its page shows."""
        self._go_to(exploration.request.source, exploration.request.spec.data)
        self._resources.workspace.choose_exploration(exploration.id)

    @action
    def use_from(self, exploration: Exploration, stack: Stack) -> None:
        """Set the controls to a stack that a search found, on the table and splits that it searched."""
        self._follow(exploration, self.spec_of(exploration).but(stack=stack))

    @action
    def adopt(self, exploration: Exploration, result: Result) -> None:
        """Show one result of a sweep or a study, and save it as an experiment. The controls follow."""
        spec = self.spec_of(exploration)
        self._follow(exploration, spec.but(stack=result.stack, design=result.design.but(metric=spec.design.metric)))
        self._shown = self._resources.save(result, self._source, self.spec, self._setup.test)

    # The workspace

    def annotate(self, id: str, name: str | None = None, note: str | None = None, starred: bool | None = None) -> None:
        """Rename, note or star an experiment. A blank name goes back to the stack's description."""
        self._resources.workspace.update(id, name, note, starred)

    @action
    def delete(self, id: str) -> None:
        """Delete an experiment or an exploration. It can be restored for a time."""
        self._resources.explorations.stop(id)
        self._resources.workspace.delete(id)
        self.refresh()

    @action
    def restore(self, id: str) -> None:
        """Undo `delete`."""
        self._resources.workspace.restore(id)
        if self._missing and self._missing.id == id:
            self.open(id)

    @action
    def remove_deleted(self) -> None:
        """Remove for good all that is deleted."""
        self._resources.workspace.remove_deleted()
        self._missing = self._missing and self._missing._replace(deleted=None)

    @action
    def delete_source(self, source: str) -> None:
        """Delete a dataset for good, with all that came from it. Work on other datasets goes on."""
        self._resources.delete_source(source)
        if self._shown and self._shown.source == source:
            self._shown = None
        if self._source == source:
            self._start_over()

    def compare(self, ids: Sequence[str] | None) -> None:
        """Choose the experiments to show side by side. None stands for the latest on the table on screen."""
        self._resources.prefer("compared", None if ids is None else list(ids))

    def add_rival(self, experiment: Experiment, rival: Stack) -> Job:
        """Run one of an experiment's `rivals`, save it, and set it beside the others. The controls stay."""
        result = self.result_of(experiment)
        if self._resources.workspace.kind_of(experiment.source) == "predictions":
            study: Study = StoredStudy(result)
        else:
            study = self._resources.cache.study(result.data, result.design)

        def run(job: Job) -> None:
            found = run_rival(study.on(self.runner), result, rival, job.progress)
            spec = experiment.spec.but(stack=found.stack, threshold=None)
            saved = self._resources.workspace.save(found, spec, experiment.source, experiment.test)
            if not {experiment.id, saved.id} <= {one.id for one in self.side_by_side().experiments}:
                self.compare(list(dict.fromkeys([*compared, saved.id])))

        compared = [one.id for one in self.side_by_side().experiments]
        label = rival.describe(result.data.task)
        return self._resources.jobs.start(("rival", experiment.id, label), label, run, experiment.source, "rival")

    def choose_reference(self, id: str) -> None:
        """Choose the experiment that the others are measured against."""
        self._resources.prefer("reference", id)

    def compare_by(self, metric: str) -> None:
        """Choose the metric of the comparison."""
        self._resources.prefer("compared by", metric)

    def spec_of(self, exploration: Exploration) -> Spec:
        """An exploration's spec, under the metric and positive class that it is shown by."""
        spec = exploration.request.spec
        if reading := self.reading_for(exploration):
            options = spec.options.model_copy(update={"positive": self._setup.options.positive})
            return spec.but(options=options, design=spec.design.but(metric=reading.metric))
        return spec

    def _follow(self, exploration: Exploration, spec: Spec) -> None:
        """Set the controls to a spec that came from an exploration. The threshold in use stays."""
        source = exploration.request.source
        test = exploration.request.test
        data = self._resources.cache.data(source, spec.options, test)
        setup = self._setup_of(source, spec.data)
        self._move(source, setup.following(spec.but(threshold=setup.rule_for(data).used), data, test))
