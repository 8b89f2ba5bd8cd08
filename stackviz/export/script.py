"""An experiment as code: a Python script, and the same as a `--config` file."""

import math
import shlex
from collections.abc import Iterator, Mapping
from keyword import iskeyword
from typing import Any, NamedTuple

from stackviz.learners.catalogue import BUILT_IN
from stackviz.learners.registry import plugin_of
from stackviz.learners.stack import Learner, Stack
from stackviz.settings import Choices
from stackviz.study.spec import Spec

WIDTH = 88


class _Call(NamedTuple):
    """A call in the script."""

    function: str
    arguments: tuple[Any, ...]
    keywords: Mapping[str, Any]


class _Name(str):
    """A variable of the script, as opposed to a string in it."""


def script(spec: Spec, sweep: Mapping[str, Any] | None = None) -> str:
    """A script that prints an experiment's scores. Users' text enters it only as string literals.

    Args:
        spec: The experiment. To get a result's numbers again, give it `result.stack`, which has no failed learner.
        sweep: The axes of a sweep, to print that instead.

    >>> print(script(Spec(data="iris", stack=Stack(["svm", "knn"]))).splitlines()[2])
    data = sv.load("iris")
    """
    test = {"test": spec.test} if spec.test else {}
    design = spec.design.model_dump(include={"folds", "test_size", "seed"}) | _changed(spec.design)
    lines = [
        *_imports(_own_keys([spec.stack, *(sweep or {}).get("meta", ())])),
        _assigned("data", _Call("sv.load", (spec.data,), test | _changed(spec.options))),
        _assigned("study", _Call("sv.Study", (_Name("data"),), design)),
        _assigned("stack", spec.stack or _Name("study.default_stack")),
        *(_sweeping(sweep) if sweep else _running(spec)),
    ]
    return "\n".join(lines) + "\n"


def config(spec: Spec) -> str:
    """The JSON that `stackviz run --config` takes."""
    return spec.to_json(brief=True) + "\n"


def command(spec: Spec, file: str = "experiment.json") -> str:
    """The command that runs `config(spec)` once it is saved as `file`, with the plugins that it needs.

    >>> command(Spec(data="iris"))
    'stackviz run --config experiment.json'
    """
    plugins = dict.fromkeys(plugin.name for key in _own_keys([spec.stack]) if (plugin := plugin_of(key)))
    return shlex.join(["stackviz", "run", "--config", file, *(word for name in plugins for word in ("--plugin", name))])


def _own_keys(parts: list[Any]) -> Iterator[str]:
    """The keys of the registered learners in these stacks and learners, at any depth."""
    for part in parts:
        if isinstance(part, Stack):
            yield from _own_keys([*part.learners, part.meta])
        elif isinstance(part, Learner) and part.key and part.key not in BUILT_IN:
            yield part.key
        elif isinstance(part, str) and plugin_of(part):
            yield part


def _imports(own_keys: Iterator[str]) -> list[str]:
    lines = ["import stackviz as sv", ""]
    for plugin in dict.fromkeys(map(plugin_of, own_keys)):
        if plugin is None:
            lines += ["# This stack has learners of your own. Import the file that registers them here.", ""]
        else:
            is_name = plugin.stem.isidentifier() and not iskeyword(plugin.stem)
            statement = f"import {plugin.stem}" if is_name else f"__import__({_source(plugin.stem)})"
            lines += [f"{statement}  # registers learners of your own; keep it beside this script", ""]
    return lines


def _running(spec: Spec) -> list[str]:
    lines = []
    if spec.stack and spec.stack.picked:
        lines += [
            "",
            "# This stack was picked by its score. With this record, the verdict gives the honest figures.",
            _assigned("picked", spec.stack.picked._asdict()),
            'stack = sv.Stack.from_dict(stack.to_dict() | {"picked": picked})',
        ]
    lines += ["result = study.run(stack)", "", "print(result.verdict)", "print(result.scores.T.to_string())"]
    fit = "study.fit(stack)"
    if spec.threshold:
        rule = _Call("sv.Threshold", (), {"rule": spec.threshold.rule} | _changed(spec.threshold))
        lines += ["", _assigned("threshold", rule), "print(result.threshold(threshold).table.to_string())"]
        fit = "study.fit(stack, threshold)"
    return [*lines, "", "# To train it on all rows and keep it:", f'# sv.save_model({fit}, "model.stackviz")']


def _sweeping(axes: Mapping[str, Any]) -> list[str]:
    run = "sweep = study.sweep(stack, **axes)"
    return [_assigned("axes", dict(axes)), run, "", "print(sweep)", "print(sweep.table.to_string())"]


def _changed(settings: Choices) -> dict[str, Any]:
    return dict(settings.model_dump(exclude_defaults=True))


def _assigned(name: str, value: Any) -> str:
    return f"{name} = {_source(value, used=len(name) + 3)}"


def _stack(stack: Stack) -> _Call:
    keywords: dict[str, Any] = {"meta": stack.meta, "features": stack.features, "final": stack.final}
    if stack.passthrough:
        keywords["passthrough"] = True
    return _Call("sv.Stack", (list(stack.learners),), keywords)


def _learner(learner: Learner) -> _Call | str:
    keywords = learner.to_dict()
    key = keywords.pop("key")
    keywords.pop("registered", None)
    return _Call("sv.Learner", (key,), keywords) if keywords else str(key)


def _source(value: Any, indent: str = "", used: int = 0) -> str:
    """Python source for a value: on one line if it fits after `used` characters, else with a line for each part."""
    match value:
        case _Name():
            return value
        case Stack():
            return _source(_stack(value), indent, used)
        case Learner():
            return _source(_learner(value), indent, used)
        case _Call(function, arguments, keywords):
            parts = [("", one) for one in arguments] + [(f"{name}=", one) for name, one in keywords.items()]
            return _enclosed(f"{function}(", parts, ")", indent, used)
        case dict():
            return _enclosed("{", [(f"{_source(key)}: ", one) for key, one in value.items()], "}", indent, used)
        case list() | tuple() if not all(isinstance(one, int) for one in value):
            return _enclosed("[", [("", one) for one in value], "]", indent, used)
        case str() if '"' not in value:
            return f'"{repr(value)[1:-1]}"'
        case float():
            return repr(float(value)) if math.isfinite(value) else f'float("{value}")'
    return repr(value)


def _enclosed(opening: str, parts: list[tuple[str, Any]], closing: str, indent: str, used: int) -> str:
    """Values between brackets. Each of `parts` is the text before a value, and that value."""
    inner = indent + "    "
    written = [label + _source(value, inner, len(label)) for label, value in parts]
    line = opening + ", ".join(written) + closing
    if "\n" not in line and len(indent) + used + len(line) <= WIDTH:
        return line
    return opening + "\n" + "".join(f"{inner}{part},\n" for part in written) + indent + closing
