"""Users' own estimators as learners with keys. Their code comes only from whoever runs the program."""

import re
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import module_from_spec, spec_from_file_location
from math import isfinite
from pathlib import Path
from traceback import extract_tb
from types import FunctionType
from typing import Any

from sklearn.base import clone

from stackviz.errors import SettingError
from stackviz.learners.catalogue import BUILT_IN, CATALOGUE, add_entries
from stackviz.learners.combiners import COMBINERS
from stackviz.learners.entry import LOG_TARGET, Entry, Settings, Shape
from stackviz.learners.estimator_settings import MAX_NUMBER, plain_settings
from stackviz.learners.own_estimators import last_step, lookalike, preparation_for, tasks_of
from stackviz.model.live import objects_within
from stackviz.settings import Setting

_TAKEN = {*BUILT_IN, *COMBINERS, "stack", "meta"}
_PLUGINS: dict[str, Path] = {}
_LEARNERS_OWN_WORDS = {"key", "name", "columns", "registered", "log_target"}


def register(
    key: str, estimator: Any, *, title: str | None = None, description: str | None = None, raw: bool = False
) -> None:
    """Make an estimator a learner that a stack can name, the dashboard lists and a workspace can keep.

    Registering a key again replaces its estimator.

    Args:
        key: Its name: letters, digits, underscores and hyphens.
        estimator: A scikit-learn classifier, regressor or pipeline. Its plain settings become editable.
        title: Its name on screen; the key if there is none.
        description: One sentence on what it is.
        raw: Whether it gets the table's own columns, with their text, categories and gaps, in place of numbers.

    >>> from sklearn.linear_model import RidgeClassifier
    >>> import stackviz as sv
    >>> register("my_ridge", RidgeClassifier())
    >>> sv.Learner("my_ridge", alpha=3.0)
    Learner('my_ridge', alpha=3.0)
    >>> unregister("my_ridge")
    """
    if not (isinstance(key, str) and re.fullmatch(r"\w[\w-]{0,39}", key)) or "__" in key:
        raise SettingError(f"A key is up to 40 letters, digits, single underscores and hyphens; got {key!r:.80}.")
    if key in _TAKEN:
        raise SettingError(f"The key {key!r} belongs to stackviz. Register your estimator under another.")
    if isinstance(estimator, type) or not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        raise SettingError(f"register takes a scikit-learn estimator object, such as Ridge(); got {estimator!r:.80}.")
    estimator = clone(estimator)
    plain = {
        name: value for name, value in plain_settings(estimator, deep=True).items() if name not in _LEARNERS_OWN_WORDS
    }
    settings = tuple(_setting(name, value) for name, value in plain.items() if _has_control(value))
    similar = lookalike(estimator)
    entries = {
        task: Entry(
            key,
            title or key,
            description or f"Your own {type(last_step(estimator)).__name__}.",
            preparation_for(estimator, raw),
            partial(_with_settings, estimator),
            (*settings, LOG_TARGET) if task == "regression" else settings,
            partial(_seconds, similar),
            estimator_settings={name: value for name, value in plain.items() if not _has_control(value)},
            is_registered=True,
        )
        for task in tasks_of(estimator)
    }
    add_entries(key, entries)
    _PLUGINS.pop(key, None)


def unregister(key: str) -> None:
    """Forget a registered learner. Results that used it still open."""
    if key not in BUILT_IN:
        add_entries(key, {})


def registered_types() -> list[Callable[..., Any]]:
    """The classes and functions that registered estimators are made of. Whoever registered them vouches for them."""
    estimators = [entry.make({}) for entry in CATALOGUE.values() if entry.is_registered]
    parts = objects_within(estimators)
    return list({part if isinstance(part, FunctionType) else type(part) for part in parts})


def load_plugin(path: str | Path) -> None:
    """Run a Python file that registers learners, as a module named after it.

    Raises:
        SettingError: If it cannot be opened, or fails.
    """
    file = Path(path).expanduser().resolve()
    spec = spec_from_file_location(file.stem, file)
    if not (file.is_file() and spec and spec.loader):
        raise SettingError(f"The plugin {str(path)!r} is not a Python file that can be opened.")
    if (loaded := sys.modules.get(file.stem)) and getattr(loaded, "__file__", None) != str(file):
        raise SettingError(f"The plugin {file.name!r} has the name of another module. Rename it.")
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))  # so that it can import its neighbours, as a script does
    sys.modules[file.stem] = module_from_spec(spec)
    before = dict(CATALOGUE)
    try:
        spec.loader.exec_module(sys.modules[file.stem])
    except Exception as error:
        del sys.modules[file.stem]
        lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == str(file)]
        place = f" at line {lines[-1]}" if lines else ""
        raise SettingError(f"The plugin {file.name!r} failed{place}. {type(error).__name__}: {error}") from error
    _PLUGINS.update({key: file for key, entry in CATALOGUE.items() if entry is not before.get(key)})


def plugin_of(key: str) -> Path | None:
    """The plugin file that registered a key, if one did."""
    return _PLUGINS.get(key)


def _with_settings(estimator: Any, /, **settings: Any) -> Any:
    return clone(estimator).set_params(**settings)


def _seconds(similar: Entry, shape: Shape, _: Settings) -> float:
    return similar.seconds(shape, similar.defaults)


def _has_control(value: Any) -> bool:
    """Whether a page can offer a switch or a number box for a setting with this default."""
    return isinstance(value, bool | int | float) and isfinite(value) and abs(value) <= MAX_NUMBER


def _setting(name: str, default: float) -> Setting:
    label = name.replace("__", ": ")
    if isinstance(default, bool):
        return Setting(name, label, default, choices=(False, True))
    kind = int if isinstance(default, int) else float
    return Setting(name, label, kind(default), kind(0 if default >= 0 else -MAX_NUMBER), kind(MAX_NUMBER))
