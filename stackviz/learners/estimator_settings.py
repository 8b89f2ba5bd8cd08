"""The further settings of a learner's own estimator, such as LightGBM's `num_leaves`.

They may come from a browser. So they are plain values, and none can name a file, load code or take more threads.
"""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from stackviz.errors import SettingError
from stackviz.learners.entry import SEED, Entry, Settings
from stackviz.learners.quiet import quietly

MAX_NUMBER = 1_000_000
MAX_LIST_LENGTH = 1000
MAX_LAYERS = 5
MAX_UNITS = 2048

# No dots, slashes, spaces or equals signs: no paths, and LightGBM joins its settings into one line of text.
_WORD = re.compile(r"[\w:-]{0,40}", re.ASCII)
_WITHHELD = re.compile(
    r"(^|_)(n?threads?|jobs|workers|verbose|verbosity|silent|memory|cache|files?|dir|directory|folder|path|url|input"
    r"|device|module|callbacks?|estimator|copy|warm_start|random_state|metric_params|scoring|categorical_features)"
    r"(_|$)",
    re.IGNORECASE,
)
_KEPT_SMALL_IN_A_TRIAL = ("n_estimators", "max_iter", "max_features", "max_samples")


class UnknownSettingError(SettingError):
    """A learner has no setting of this name."""


def estimator_settings(entry: Entry, given: Settings | None = None) -> dict[str, Any]:
    """What can be set beyond `entry.settings`, by name, with each default. None may stand for the library's own.

    Args:
        entry: The learner.
        given: Its settings so far, since some of them choose the estimator.

    >>> from stackviz.learners.catalogue import catalogue_for
    >>> estimator_settings(catalogue_for("classification")["tree"])["criterion"]
    'gini'
    """
    if entry.estimator_settings is not None:
        return dict(entry.estimator_settings)
    named = {name: (given or {}).get(name, default) for name, default in entry.defaults.items()}
    found = plain_settings(entry.make(named))
    return {name: value for name, value in found.items() if name not in entry.defaults}


def plain_settings(estimator: Any, deep: bool = False) -> dict[str, Any]:
    """Those of an estimator's settings that hold plain values and are safe to offer."""
    offered = {}
    for name, value in estimator.get_params(deep=deep).items():
        own_name = name.rpartition("__")[2]
        is_plain = value is None or isinstance(value, bool | str | Real) or own_name == "hidden_layer_sizes"
        if is_plain and not _WITHHELD.search(own_name):
            offered[name] = value
    return offered


def checked_for(entry: Entry, given: Settings) -> dict[str, Any]:
    """The given settings, each in its one spelling.

    Raises:
        SettingError: If the learner has no such setting, or its estimator refuses the value.
    """
    named = {setting.name: setting for setting in (*entry.settings, SEED)}
    checked = {}
    for name in sorted(given):
        is_own = entry.is_registered and name not in ("random_state", "log_target")
        if name in named and not is_own:
            checked[name] = named[name].checked(given[name])
        else:
            checked[name] = given[name]
    further = [name for name in checked if name not in named]
    offered = estimator_settings(entry, checked) if further else {}
    for name in further:
        if name not in offered:
            raise UnknownSettingError(f"{entry.key} has no setting {name!r}. It has: {', '.join([*named, *offered])}.")
    checked = {name: value if name == "random_state" else _plain(name, value) for name, value in checked.items()}
    if entry.is_registered:
        _check_constraints(entry, checked)
    elif further and entry.installed:
        _try_out(entry, checked)
    return checked


def _plain(name: str, value: Any) -> Any:
    """The value as JSON would give it back."""
    own_name = name.rpartition("__")[2]
    if own_name == "hidden_layer_sizes":
        layers = list(value) if isinstance(value, list | tuple) else [value]
        if len(layers) > MAX_LAYERS or not all(isinstance(one, Integral) and int(one) <= MAX_UNITS for one in layers):
            raise SettingError(f"{name} must be up to {MAX_LAYERS} whole numbers of at most {MAX_UNITS}.")
        return [int(one) for one in layers]
    if own_name == "class_weight" and isinstance(value, Mapping):
        return {str(label): _number(name, weight) for label, weight in value.items()}
    if isinstance(value, list | tuple) and len(value) <= MAX_LIST_LENGTH:
        return [_number(name, one) for one in value]
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if value is None or (isinstance(value, str) and _WORD.fullmatch(value)):
        return value
    return _number(name, value)


def _number(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and value <= MAX_NUMBER and not value < -MAX_NUMBER):
        allowed = f"a number up to {MAX_NUMBER:,}, a list of numbers, one word, True, False or None"
        raise SettingError(f"{name} must be {allowed}; got {value!r:.80}.")
    return int(value) if isinstance(value, Integral) else float(value)


def _check_constraints(entry: Entry, settings: Settings) -> None:
    """A user's estimator may need any kind of table, so it gets no trial: only scikit-learn's check of its values."""
    estimator = entry.make(settings)
    try:
        for part in (estimator, *estimator.get_params().values()):
            if hasattr(part, "_parameter_constraints") and not isinstance(part, type):
                part._validate_params()  # it has no public form; a test checks that it still refuses
    except ValueError as error:
        raise SettingError(f"{entry.title} refuses these settings. {error}") from None


def _try_out(entry: Entry, settings: Settings) -> None:
    if cause := _trial_failure(entry, json.dumps(settings)):
        further = ", ".join(f"{name}={value!r}" for name, value in settings.items() if name not in entry.defaults)
        raise SettingError(f"{entry.title} refuses {further}. {cause}")


@lru_cache(1000)
def _trial_failure(entry: Entry, settings_json: str) -> str | None:
    """Why a brief fit on a small made-up table fails, if it does. Only a library knows all of its rules."""
    settings = entry.defaults | json.loads(settings_json)
    if isinstance(settings.get("class_weight"), dict):  # its labels are checked against the real table
        del settings["class_weight"]
    for name in _KEPT_SMALL_IN_A_TRIAL:
        if type(settings.get(name)) is int:
            settings[name] = min(settings[name], 2)
    by_column = [len(value) for name, value in settings.items() if "monoton" in name and isinstance(value, list)]
    X = np.random.default_rng(0).normal(size=(60, max(by_column, default=3)))
    y = np.exp(X.sum(axis=1) / X.shape[1]) if "log_target" in entry.defaults else (X.sum(axis=1) > 0).astype(int)
    try:
        with quietly(check_settings=True):
            estimator = entry.make(settings)
            entry.fit(entry.sized(estimator, settings, X, y), X, y)
    except Exception as error:  # each library has errors of its own
        return str(error).strip().partition("\n")[0][:300]
    return None
