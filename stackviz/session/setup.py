"""What the controls say for one dataset. A setup never changes: each method gives a new one."""

import json
from collections.abc import Collection
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer, PlainValidator

from stackviz.analysis.metrics import metrics_for
from stackviz.analysis.threshold import Threshold
from stackviz.data import Dataset, Options
from stackviz.engine.design import Design
from stackviz.learners.stack import Stack
from stackviz.settings import Choices
from stackviz.study import Spec
from stackviz.task import TaskName
from stackviz.workspace import Attachment

SPLIT_ROLES = ("group", "time")
SINGLE_ROLES = ("target", "weight", *SPLIT_ROLES)  # each is held by one column at most

_StoredStack = Annotated[
    Stack,
    PlainValidator(lambda given: given if isinstance(given, Stack) else Stack.from_dict(given)),
    PlainSerializer(Stack.to_dict),
]


class Rule(Choices):
    """What the Threshold tab's controls say, and the threshold that is in use, if any."""

    draft: Threshold = Threshold(miss=5)
    used: Threshold | None = None


class Setup(Choices):
    """A choice that suits only one task or one positive class is kept under it.

    So it never blocks other data, and it is there again when that task or class is.
    """

    name: str
    options: Options = Options()
    design: Design = Design()  # its metric is not read: see `metrics`
    stacks: dict[TaskName, _StoredStack] = Field(default_factory=dict)  # without one, the default stack
    metrics: dict[TaskName, str] = Field(default_factory=dict)
    rules: dict[str, Rule] = Field(default_factory=dict)  # by target, classes and positive class
    test: Attachment | None = None
    new_rows: Attachment | None = None
    preset: Spec | None = None  # the ready-made set-up that these choices started from
    experiment: str | None = None  # the last one on this dataset
    on_screen: str | None = None  # another dataset's, until this one has a result

    def spec_for(self, data: Dataset) -> Spec:
        """The experiment that these choices describe on this table."""
        task = data.task.name
        metric = self.metrics.get(task, "auto")
        design = self.design.but(
            metric=metric if metric in metrics_for(data.task, data.y) else "auto",
            balanced=self.design.balanced and task == "classification",
        )
        stack = self.stacks.get(task)
        return Spec(
            data=self.name,
            options=self.options,
            design=design,
            stack=stack and _limited(stack, data.features.columns),
            threshold=self.rule_for(data).used,
        )

    def rule_for(self, data: Dataset) -> Rule:
        """The threshold's settings for this table's positive class."""
        return self.rules.get(_rule_key(data), Rule())

    def with_rule(self, data: Dataset, **changes: Any) -> Self:
        """With another `draft` or `used` threshold for this table's positive class."""
        return self.but(rules=self.rules | {_rule_key(data): self.rule_for(data).but(**changes)})

    def with_options(self, **changes: Any) -> Self:
        """With other corrections. What spoke of the old target's values goes when the target or task does."""
        changed = {name for name, old in self.options if changes.get(name, old) != old}
        if "target" in changed:
            changes = {"task": None, "ranges": None, "no_label": None} | changes
        if changed & {"target", "task", "ranges"}:
            changes = {"positive": None} | changes
        return self.but(options=Options(**dict(self.options) | changes))

    def with_stack(self, task: TaskName, stack: Stack | None) -> Self:
        """With another stack for a task. None stands for the default one."""
        others = {other: kept for other, kept in self.stacks.items() if other != task}
        return self.but(stacks=others | {task: stack} if stack else others)

    def with_role(self, name: str, role: str | None, guessed_splits: Collection[str] = ()) -> Self:
        """With a role for a column, or with None to leave it to be guessed.

        `guessed_splits` are the split roles that this column holds by a guess.
        """
        roles: dict[str, str] = dict.fromkeys(self.options.ignore, "ignored") | self.options.roles
        roles.pop(name, None)
        held = [own for own, column in self.options if own in SINGLE_ROLES and column == name]
        changes: dict[str, Any] = dict.fromkeys(held)
        if role:  # the user has said that it is something else, so that split is not to be guessed again
            changes |= {own: False for own in (*held, *guessed_splits) if own in SPLIT_ROLES}
        if role in SINGLE_ROLES:
            changes[role] = name
        elif role:
            roles[name] = role
        return self.with_options(roles=roles, ignore=(), **changes)

    def following(self, spec: Spec, data: Dataset, test: Attachment | None) -> Self:
        """With the controls set to an experiment on this table."""
        task = data.task.name
        setup = self.with_stack(task, spec.stack).but(
            name=spec.data,
            options=spec.options,
            design=spec.design.but(metric="auto"),
            metrics=self.metrics | {task: spec.design.metric},
            test=test,
        )
        draft = spec.threshold or self.rule_for(data).draft
        return setup.with_rule(data, used=spec.threshold, draft=draft)

    def carried_to(self, name: str) -> "Setup":
        """The setup for new data: the user's own choices that speak of no column, row or class."""
        preset = self.preset or Spec()
        own = {field: value for field, value in self.design if value != getattr(preset.design, field)}
        if isinstance(own.get("folds"), tuple):
            del own["folds"]
        stacks = {task: _own_part(stack, preset.stack) for task, stack in self.stacks.items()}
        return Setup(name=name, design=Design(**own), stacks={task: one for task, one in stacks.items() if one})


def _rule_key(data: Dataset) -> str:
    return json.dumps([data.target, data.classes, data.positive])


def _limited(stack: Stack, columns: Collection[str]) -> Stack:
    """The stack with its learners limited to columns that exist. One that is left with none sees all."""
    learners = tuple(
        learner.but(columns=[name for name in learner.columns if name in columns] or None)
        if learner.columns
        else learner
        for learner in stack.learners
    )
    return stack if learners == stack.learners else stack.but(learners=learners)


def _own_part(stack: Stack, preset: Stack | None) -> Stack | None:
    """What the user chose of a stack that began as a preset's. With the preset's learners, that is nothing."""
    if preset and stack.names == preset.names:
        return None
    choices = {name: getattr(stack, name) for name in ("meta", "features", "final", "passthrough")}
    if preset and not stack.passthrough:
        choices = {name: value for name, value in choices.items() if value != getattr(preset, name)}
    return Stack(_limited(stack, ()).learners, **choices)
