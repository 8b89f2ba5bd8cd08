"""What saved experiments are called on screen: by the name that the user gave, or else by what sets them apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from stackviz.analysis.metrics import metrics_for
from stackviz.data import Options
from stackviz.data.notes import joined
from stackviz.engine.design import Design
from stackviz.learners.stack import Learner, Stack
from stackviz.study.sweep import setting_title
from stackviz.task import Classification, Regression, Task
from stackviz.workspace import Experiment

MAX_NAMED = 3  # learners in a label, before they are only counted
META = "meta learner"
SETTINGS_OF = "settings of "  # before a learner's title
Phrases = dict[str, str]  # by what each is about


def differences(experiments: Sequence[Experiment]) -> dict[str, str]:
    """A short label for each experiment, by id. The first is described, and the others by how they differ from it."""
    first = experiments[0]
    changed = [_changes(first, one) for one in experiments[1:]]
    topics = {topic for phrases in changed for topic in phrases}
    others = [phrase for topic, phrase in _settings(first).items() if topic in topics - {META}]
    described = [", ".join([_in_brief(first), *others])]
    described += [", ".join(phrases.values()) or "the same settings" for phrases in changed]
    n_alike = Counter(described)
    labels = {}
    for one, words in zip(experiments, described, strict=True):
        if n_alike[words] > 1 and _stack(one).names != _stack(first).names:
            words = f"{words} ({', '.join(_stack(one).titles.values())})"
        labels[one.id] = f"{one.number}: {given_name(one) or words}"
    return labels


def descriptions(experiments: Sequence[Experiment]) -> dict[str, str]:
    """For a list of experiments, by id: the settings that vary on its dataset, then its stack in full."""
    settings = {one.id: _settings(one) for one in experiments}
    seen = defaultdict(set)  # for a dataset and a topic: its phrases, and None if any experiment has none
    topics: dict[str, set[str]] = defaultdict(set)
    for one in experiments:
        topics[one.source].update(settings[one.id])
    for one in experiments:
        for topic in topics[one.source]:
            if _applies(topic, _stack(one)):
                seen[one.source, topic].add(settings[one.id].get(topic))

    described = {}
    for one in experiments:
        stack = _stack(one)
        own = settings[one.id]
        varying = [own[topic] for topic in own if topic != META and len(seen[one.source, topic]) > 1]
        titles = ", ".join(stack.titles.values())
        words = f"{titles} alone" if stack.is_single else f"{own[META]} over {titles}"
        described[one.id] = given_name(one) or "; ".join([*varying, words])
    return described


def given_name(experiment: Experiment) -> str:
    """The name that the user gave, or ""."""
    return "" if experiment.name == str(experiment.spec.stack) else experiment.name


def task_of(experiment: Experiment) -> Task:
    """Its task, without its classes, which the workspace's index does not hold."""
    return Regression() if experiment.metric in metrics_for("regression") else Classification((), 0)


def _stack(experiment: Experiment) -> Stack:
    assert experiment.spec.stack is not None
    return experiment.spec.stack


def _in_brief(experiment: Experiment) -> str:
    stack = _stack(experiment)
    task = task_of(experiment)
    if len(stack.learners) == 1:
        return stack.describe(task)
    return f"{stack.meta_title(task)} over {len(stack.learners)} learners"


def _changes(first: Experiment, other: Experiment) -> Phrases:
    before = _settings(first)
    after = _settings(other)
    changes = {}
    if _stack(first).names != _stack(other).names or _stack(other).is_single != _stack(first).is_single:
        changes["learners"] = _learner_changes(_stack(first), _stack(other))
    changes |= {topic: phrase for topic, phrase in after.items() if before.get(topic) != phrase}
    if (first.source, first.fingerprint) == (other.source, other.fingerprint):  # a guess was only confirmed
        for topic in _of_table(first.spec.options) | _of_table(other.spec.options):
            changes.pop(topic, None)
            before.pop(topic, None)
    if first.source == other.source:
        undone = [topic for topic in before if topic not in after and _applies(topic, _stack(other))]
        changes |= {topic: f"default {topic}" for topic in undone}
    return changes


def _applies(topic: str, stack: Stack) -> bool:
    """A learner that is not there has no settings, and a single one has no meta learner."""
    if topic.startswith(SETTINGS_OF):
        return topic.removeprefix(SETTINGS_OF) in stack.titles.values()
    return not (stack.is_single and META in topic)


def _learner_changes(before: Stack, after: Stack) -> str:
    titles = list(after.titles.values())
    added = [title for title in titles if title not in before.titles.values()]
    dropped = [title for title in before.titles.values() if title not in titles]
    if after.is_single:
        return f"{titles[0]} alone"
    if not (added or dropped):
        return "learners in another order" if len(titles) > 1 else titles[0]
    if len(added) + len(dropped) >= len(titles) or len(added) + len(dropped) > MAX_NAMED:
        return joined(titles) if len(titles) <= MAX_NAMED + 1 else f"{len(titles)} learners"
    if added and dropped:
        return f"{joined(added)} in place of {joined(dropped)}"
    return f"with {joined(added)}" if added else f"without {joined(dropped)}"


def _settings(experiment: Experiment) -> Phrases:
    """All but which learners it has. Most defaults have no phrase."""
    phrases = {"data": experiment.data_name}
    if experiment.test:
        phrases["test rows"] = f"tested on {experiment.test.name}"
    spec = experiment.spec
    return (
        phrases | _of_stack(_stack(experiment), task_of(experiment)) | _of_design(spec.design) | _of_table(spec.options)
    )


def _of_stack(stack: Stack, task: Task) -> Phrases:
    phrases = {}
    if not stack.is_single:
        phrases[META] = stack.meta_title(task)
    if isinstance(stack.meta, Learner) and (tuning := _tuning(stack.meta, task)):
        phrases["meta learner settings"] = f"meta learner with {tuning}"
    if stack.features == "labels":
        phrases["input to the meta learner"] = "on labels"
    if stack.final == "average":
        phrases["final models"] = "fold average"
    if stack.passthrough:
        phrases["passthrough"] = "passthrough"
    for learner in stack.learners:
        if tuning := _tuning(learner, task):
            phrases[SETTINGS_OF + learner.title] = f"{learner.title} with {tuning}"
    return phrases


def _tuning(learner: Learner, task: Task) -> str:
    parts = [
        f"{_in_a_label(setting_title(learner, name, task))} {'no limit' if value is None else value}"
        for name, value in learner.settings.items()
    ]
    if learner.columns is not None:
        parts.append(f"only {joined(list(learner.columns), MAX_NAMED)}")
    return joined(parts)


def _in_a_label(title: str) -> str:
    """A setting's title without its hint in brackets, and in lower case unless it is a symbol."""
    words = title.partition(" (")[0]
    return words[0].lower() + words[1:] if words[1:2].islower() else words


def _of_design(design: Design) -> Phrases:
    folds = "leave one out" if design.folds == "loo" else "given folds"
    phrases = {
        "folds": f"{design.folds} folds" if isinstance(design.folds, int) else folds,
        "seed": f"seed {design.seed}",
        "test share": f"{design.test_size:.0%} test rows",
    }
    if design.blend:
        phrases["blending"] = "blending"
    if design.balanced:
        phrases["class weights"] = "balanced weights"
    if design.copies != "auto":
        phrases["handling of copied rows"] = f"copied rows {design.copies}"
    if design.margin is not None:
        phrases["margin"] = f"margin {design.margin:g}"
    return phrases


def _of_table(options: Options) -> Phrases:
    phrases = {}
    if options.target:
        phrases["target"] = f"predicting {options.target}"
    if options.task:
        phrases["task"] = options.task
    if options.group is not None:
        phrases["split by group"] = f"split by {options.group}" if options.group else "no split by group"
    if options.time is not None:
        phrases["split by time"] = f"in order of {options.time}" if options.time else "no split by time"
    if options.weight:
        phrases["row weights"] = f"weighted by {options.weight}"
    for name, role in (dict.fromkeys(options.ignore, "ignored") | options.roles).items():
        phrases[f"role of {name}"] = f"without {name}" if role == "ignored" else f"{name} as {role}"
    for name, value in options.knobs.items():
        phrases[name] = f"{name} {value}"
    already_shown = dict.fromkeys(("target", "task", "group", "time", "weight", "positive"))
    if rest := options.model_copy(update=already_shown | {"ignore": (), "roles": {}}).in_words():
        phrases["reading"] = ", ".join(sentence[0].lower() + sentence[1:-1] for sentence in rest)
    return phrases
