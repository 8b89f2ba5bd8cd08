"""An experiment as code: a Python script, and the same as a `--config` file."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from stackviz.learners.stack import Learner, Stack
from stackviz.study.spec import Spec

WIDTH = 88


class _Call(NamedTuple):
    function: str
    arguments: tuple[Any, ...]
    keywords: Mapping[str, Any]


def script(spec: Spec, sweep: Mapping[str, Any] | None = None) -> str:
    """A script that prints an experiment's scores, or a sweep's. Users' text enters it only as string literals."""
    design = spec.design.model_dump(include={"folds", "test_size", "seed"}) | _changed(spec.design)
    steps: dict[str, Any] = {
        "data": _Call("sv.load", (spec.data,), _changed(spec.options)),
        "study": _Call("sv.Study", (_Name("data"),), design),
        "stack": _stack(spec.stack) if spec.stack else _Name("study.default_stack"),
    }
    if sweep:
        steps["axes"] = dict(sweep)
        ending = ["sweep = study.sweep(stack, **axes)", "", "print(sweep)", "print(sweep.table.to_string())"]
    else:
        ending = ["result = study.run(stack)", "", "print(result.verdict)", "print(result.scores.T.to_string())"]
        if spec.threshold:
            steps["threshold"] = _Call("sv.Threshold", (), {"rule": spec.threshold.rule} | _changed(spec.threshold))
            ending.append("print(result.threshold(threshold).table.to_string())")
        fit = "study.fit(stack, threshold)" if spec.threshold else "study.fit(stack)"
        ending += ["", "# To train it on all rows and keep it:", f'# sv.save_model({fit}, "model.stackviz")']
    assignments = [f"{name} = {_source(value, used=len(name) + 3)}" for name, value in steps.items()]
    opening = ["import stackviz as sv", ""]
    if spec.stack and '"registered": true' in json.dumps(spec.stack.to_dict()):
        opening += ["# This stack has learners of your own. Import the file that registers them here.", ""]
    return "\n".join([*opening, *assignments, *ending]) + "\n"


def config(spec: Spec) -> str:
    """The JSON that `stackviz run --config` takes."""
    return spec.to_json(brief=True) + "\n"


class _Name(str):
    """A variable of the script, as opposed to a string in it."""


def _changed(settings: Any) -> dict[str, Any]:
    return dict(settings.model_dump(exclude_defaults=True))


def _stack(stack: Stack) -> _Call:
    meta: Any = stack.meta
    if isinstance(meta, Stack):
        meta = _stack(meta)
    elif isinstance(meta, Learner):
        meta = _learner(meta)
    keywords: dict[str, Any] = {"meta": meta, "features": stack.features, "final": stack.final}
    if stack.passthrough:
        keywords["passthrough"] = True
    return _Call("sv.Stack", ([_learner(learner) for learner in stack.learners],), keywords)


def _learner(learner: Learner) -> Any:
    keywords = learner.to_dict()
    key = keywords.pop("key")
    keywords.pop("registered", None)
    return _Call("sv.Learner", (key,), keywords) if keywords else key


def _source(value: Any, indent: str = "", used: int = 0) -> str:
    """Python source for a value: on one line if it fits, else with a line for each part."""
    match value:
        case _Name():
            return value
        case _Call(function, arguments, keywords):
            opening, closing = f"{function}(", ")"
            parts = [("", one) for one in arguments] + [(f"{name}=", one) for name, one in keywords.items()]
        case dict():
            opening, closing, parts = "{", "}", [(f"{_source(key)}: ", one) for key, one in value.items()]
        case list() | tuple() if not all(isinstance(one, int) for one in value):
            opening, closing, parts = "[", "]", [("", one) for one in value]
        case str() if '"' not in value:
            return f'"{repr(value)[1:-1]}"'
        case _:
            return repr(value)
    inner = indent + "    "
    written = [label + _source(one, inner, len(label)) for label, one in parts]
    line = opening + ", ".join(written) + closing
    if "\n" not in line and len(indent) + used + len(line) <= WIDTH:
        return line
    return opening + "\n" + "".join(f"{inner}{part},\n" for part in written) + indent + closing
