"""Looking learners up by key. A key names a family, and serves each task that the family has a learner for."""

from typing import Any

from stackviz.errors import SettingError
from stackviz.learners.entry import SEED, Entry, Settings
from stackviz.learners.families import CLASSIFIERS, REGRESSORS
from stackviz.task import Task, TaskName

_BY_TASK = {
    "classification": {entry.key: entry for entry in CLASSIFIERS},
    "regression": {entry.key: entry for entry in REGRESSORS},
}

CATALOGUE = {entry.key: _BY_TASK["classification"].get(entry.key, entry) for entry in (*CLASSIFIERS, *REGRESSORS)}
"""Every key, of either task, with an entry to take its title from."""

COUNTERPARTS = {"logistic": "linear", "lda": "linear", "linear": "logistic", "lasso": "logistic"}
"""For a key of one task only, the nearest key of the other."""


def catalogue_for(task: Task | TaskName) -> dict[str, Entry]:
    """The learners of a task, by key.

    >>> catalogue_for("regression")["linear"].title
    'Linear regression'
    """
    return _BY_TASK[str(task)]


def installed(task: Task | TaskName) -> list[str]:
    """The keys of a task's learners that can run here."""
    return [key for key, entry in catalogue_for(task).items() if entry.installed]


def entry_for(key: str, task: Task | TaskName) -> Entry:
    """A key's learner for a task, or an error that says why it cannot run."""
    catalogue = catalogue_for(task)
    if key not in catalogue:
        nearest = COUNTERPARTS.get(key)
        advice = f"Use {catalogue[nearest].title} ({nearest})" if nearest else "Choose another learner"
        raise SettingError(f"{CATALOGUE[key].title} ({key}) cannot do {task}. {advice}, or change the task.")
    if problem := catalogue[key].problem:
        raise SettingError(problem)
    return catalogue[key]


def checked_settings(key: str, given: Settings) -> dict[str, Any]:
    """The settings that are not at their default in every task, checked while the task is still unknown."""
    entries = [catalogue[key] for catalogue in _BY_TASK.values() if key in catalogue]
    errors = []
    for entry in entries:
        try:
            settings = entry.checked(given)
        except SettingError as error:
            errors.append(error)
        else:
            return {name: value for name, value in settings.items() if not _is_default(entries, name, value)}
    raise errors[0]


def _is_default(entries: list[Entry], name: str, value: Any) -> bool:
    settings = [setting for entry in entries for setting in (*entry.settings, SEED) if setting.name == name]
    return bool(settings) and all(repr(setting.default) == repr(value) for setting in settings)
