"""Looking learners up by key. A key names a family, and serves each task that the family has a learner for."""

from collections.abc import Mapping
from typing import Any

from stackviz.errors import SettingError
from stackviz.learners.entry import SEED, Entry, Settings
from stackviz.learners.estimator_settings import UnknownSettingError, checked_for
from stackviz.learners.families import CLASSIFIERS, REGRESSORS
from stackviz.task import Task, TaskName

_BY_TASK: dict[TaskName, dict[str, Entry]] = {
    "classification": {entry.key: entry for entry in CLASSIFIERS},
    "regression": {entry.key: entry for entry in REGRESSORS},
}
_LINEAR_KEYS: dict[TaskName, str] = {"classification": "logistic", "regression": "linear"}

BUILT_IN = {entry.key: _BY_TASK["classification"].get(entry.key, entry) for entry in (*CLASSIFIERS, *REGRESSORS)}
"""stackviz's own keys, of either task, each with an entry to take its title from."""

CATALOGUE = dict(BUILT_IN)
"""The same, with the registered learners."""

COUNTERPARTS = {"logistic": "linear", "lda": "linear", "linear": "logistic", "lasso": "logistic"}
"""For a key of one task only, the nearest key of the other."""


def catalogue_for(task: Task | TaskName) -> dict[str, Entry]:
    """The learners of a task, by key.

    >>> catalogue_for("regression")["linear"].title
    'Linear regression'
    """
    return _BY_TASK[task if isinstance(task, str) else task.name]


def linear_key(task: Task) -> str:
    """The key of a task's linear learner, which is the classic meta learner."""
    return _LINEAR_KEYS[task.name]


def installed(task: Task | TaskName) -> list[str]:
    """The keys of a task's learners that can run here."""
    return [key for key, entry in catalogue_for(task).items() if entry.installed]


def entry_for(key: str, task: Task | TaskName) -> Entry:
    """A key's learner for a task, or an error that says why it cannot run."""
    catalogue = catalogue_for(task)
    if key not in CATALOGUE:
        raise SettingError(
            f"The learner {key!r} is not registered now. Load the plugin that registers it, or remove it."
        )
    if key not in catalogue:
        nearest = COUNTERPARTS.get(key)
        advice = f"Use {catalogue[nearest].title} ({nearest})" if nearest else "Choose another learner"
        raise SettingError(f"{CATALOGUE[key].title} ({key}) cannot do {task}. {advice}, or change the task.")
    if problem := catalogue[key].problem:
        raise SettingError(problem)
    return catalogue[key]


def add_entries(key: str, entries: Mapping[TaskName, Entry]) -> None:
    """Give a key these entries, one for each task that it serves, in place of any that it had."""
    for catalogue in (CATALOGUE, *_BY_TASK.values()):
        catalogue.pop(key, None)
    for task, entry in entries.items():
        _BY_TASK[task][key] = entry
        CATALOGUE.setdefault(key, entry)


def checked_settings(key: str, given: Settings) -> dict[str, Any]:
    """The settings that are not at their default in every task, checked while the task is still unknown."""
    entries = [catalogue[key] for catalogue in _BY_TASK.values() if key in catalogue]
    errors = []
    for entry in entries:
        try:
            settings = checked_for(entry, given)
        except SettingError as error:
            errors.append(error)
        else:
            return {name: value for name, value in settings.items() if not _is_default(entries, name, value)}
    raise min(errors, key=lambda error: isinstance(error, UnknownSettingError))


def _is_default(entries: list[Entry], name: str, value: Any) -> bool:
    settings = [setting for entry in entries for setting in (*entry.settings, SEED) if setting.name == name]
    return bool(settings) and all(repr(setting.default) == repr(value) for setting in settings)
