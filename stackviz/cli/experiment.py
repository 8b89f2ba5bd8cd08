"""The experiment that `stackviz run` was asked for: a `--config` file, overruled by whatever else was typed."""

from argparse import Namespace
from pathlib import Path

from stackviz.analysis.threshold import COUNT_METRICS, Threshold
from stackviz.cli.arguments import typed_options
from stackviz.data import BUILTINS, Options
from stackviz.engine.design import Design
from stackviz.errors import SettingError
from stackviz.learners.stack import Learner, Stack
from stackviz.settings import parsed_value
from stackviz.study.spec import Spec


def spec_of(arguments: Namespace) -> Spec:
    """The experiment, but for typed changes to its stack: the default stack is known only once the data is read."""
    spec = _read_config(Path(arguments.config).expanduser()) if arguments.config else Spec()
    if not (data := arguments.data or spec.data):
        raise SettingError("Name a file or a built-in dataset, as in: stackviz run penguins")
    options = typed_options(arguments, Options.model_fields)
    for name in ("roles", "knobs"):  # typed pairs add to those of the file
        options[name] = getattr(spec.options, name) | options.get(name, {})
    return spec.but(
        data=data,
        test=arguments.test or spec.test,
        options=Options(**dict(spec.options) | options),
        design=spec.design.but(**typed_options(arguments, Design.model_fields)),
        threshold=spec.threshold if arguments.threshold is None else threshold_of(arguments.threshold),
    )


def stack_of(arguments: Namespace, stack: Stack) -> Stack:
    """The stack with the typed changes: first its learners and meta learner, then each `--set`."""
    stack = stack.but(**typed_options(arguments, ("learners", "meta", "features", "final", "passthrough")))
    parts = dict(zip(stack.names, stack.learners, strict=True))
    if isinstance(stack.meta, Learner):
        parts.setdefault("meta", stack.meta)
    for path, value in arguments.set or ():
        name, _, setting = path.rpartition(".")
        if name not in parts:
            raise SettingError(f"--set takes LEARNER.SETTING=VALUE for one of {', '.join(parts)}; got {path!r}.")
        parts[name] = parts[name].but(**{setting: parsed_value(value)})
    learners = [parts.pop(name) for name in stack.names]
    return stack.but(learners=learners, meta=parts.get("meta", stack.meta))


def threshold_of(text: str) -> Threshold:
    """The rule that `--threshold` names.

    >>> threshold_of("cost=5:1") == Threshold(rule="cost", miss=5, false_alarm=1)
    True
    """
    match [parsed_value(part) for part in text.replace(":", "=").split("=")]:
        case [metric] if metric in COUNT_METRICS:
            return Threshold(rule="metric", metric=metric)
        case [int() | float() as value]:
            return Threshold(rule="fixed", value=value)
        case ["recall" | "top" as rule, share]:
            return Threshold(rule=rule, share=share)
        case ["cost", miss]:
            return Threshold(rule="cost", miss=miss)
        case ["cost", miss, false_alarm]:
            return Threshold(rule="cost", miss=miss, false_alarm=false_alarm)
    rules = f"0.3, cost=5:1, recall=0.9, top=0.1, or one of {', '.join(COUNT_METRICS)}"
    raise SettingError(f"--threshold takes a rule such as {rules}; got {text!r}.")


def _read_config(path: Path) -> Spec:
    """Its data and test files are looked for beside it first, then in the working folder."""
    try:
        spec = Spec.from_json(path.read_bytes())
    except OSError as error:
        raise SettingError(f"{str(path)!r} cannot be opened: {error.strerror}.") from None
    except SettingError as error:
        raise SettingError(f"In {str(path)!r}: {error}") from None
    files = {"data": spec.data, "test": spec.test}
    beside = {field: path.parent / name for field, name in files.items() if name and name not in BUILTINS}
    return spec.but(**{field: str(file) for field, file in beside.items() if file.is_file()})
