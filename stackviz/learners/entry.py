"""What the catalogue knows of one learner."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any, NamedTuple

from stackviz.errors import SettingError
from stackviz.learners.prepare import Preparation

Settings = Mapping[str, Any]


class Shape(NamedTuple):
    """The size of one fit. `columns` are counted after preparation."""

    rows: int
    columns: int
    classes: int

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    @property
    def outputs(self) -> int:
        """How many functions a one-against-the-rest method fits."""
        return 1 if self.classes <= 2 else self.classes


@dataclass(frozen=True)
class Setting:
    """One editable setting: one of `choices`, or a number from `low` to `high`, whole if `low` is."""

    name: str
    label: str
    default: Any
    low: float | None = None
    high: float | None = None
    choices: tuple[Any, ...] = ()
    unlimited: bool = False  # None is allowed, and means no limit

    def checked(self, value: Any) -> Any:
        """The value in its one spelling, so that 1 and 1.0 name the same fit."""
        if value in self.choices:
            return self.choices[self.choices.index(value)]
        if value is None and self.unlimited:
            return None
        if self.low is None or self.high is None:
            raise SettingError(f"{self.name} must be one of {self.choices}; got {value!r}.")
        whole = isinstance(self.low, int)
        if not isinstance(value, Integral if whole else Real) or not self.low <= float(value) <= self.high:
            kind = "a whole number" if whole else "a number"
            raise SettingError(f"{self.name} must be {kind} from {self.low} to {self.high}; got {value!r}.")
        return int(float(value)) if whole else float(value)


@dataclass(frozen=True)
class Entry:
    """A catalogue learner. The dashboard, the command line and the docs are generated from these."""

    key: str
    title: str
    description: str
    preparation: Preparation
    build: Callable[..., Any]  # takes every setting by name
    settings: tuple[Setting, ...]
    seconds: Callable[[Shape, Settings], float]  # to train and predict once, on one ordinary core
    memory: Callable[[Shape, Settings], float] = lambda shape, settings: 0  # bytes, beyond its input
    variants: tuple[Settings, ...] = ()  # what a search tries after the defaults
    package: str = "sklearn"

    @property
    def installed(self) -> bool:
        return find_spec(self.package) is not None

    @property
    def version(self) -> str:
        return str(import_module(self.package).__version__)

    @property
    def defaults(self) -> dict[str, Any]:
        return {setting.name: setting.default for setting in self.settings}

    def checked(self, given: Settings) -> dict[str, Any]:
        """The given settings that differ from the defaults, each checked."""
        known = {setting.name: setting for setting in (*self.settings, SEED)}
        if unknown := sorted(given.keys() - known.keys()):
            raise SettingError(f"{self.key} has no setting {unknown[0]!r}. It has: {', '.join(known)}.")
        values = {name: known[name].checked(given[name]) for name in sorted(given)}
        return {name: value for name, value in values.items() if value != known[name].default}


SEED = Setting("random_state", "Seed", None, 0, 2**32 - 1, unlimited=True)
