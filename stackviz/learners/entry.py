"""What the catalogue knows of one learner."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from stackviz.learners.prepare import Preparation
from stackviz.settings import Setting

Settings = Mapping[str, Any]


class Shape(NamedTuple):
    """The size of one fit. Columns are counted after preparation. There is an output for each class, or one."""

    n_rows: int
    n_columns: int
    n_outputs: int

    @property
    def n_cells(self) -> int:
        """The size of the prepared matrix."""
        return self.n_rows * self.n_columns

    @property
    def n_functions(self) -> int:
        """How many functions a one-against-the-rest method fits."""
        return 1 if self.n_outputs <= 2 else self.n_outputs


SEED = Setting("random_state", "Seed", None, 0, 2**32 - 1, unlimited=True)
LOG_TARGET = Setting("log_target", "Train on the target's logarithm", False, choices=(False, True))


def _fit(estimator: Any, X: Any, y: Any, **arguments: Any) -> None:
    estimator.fit(X, y, **arguments)


@dataclass(frozen=True, eq=False)
class Entry:
    """A catalogue learner for one task. The dashboard, the command line and the docs are generated from these.

    Args:
        key: Its name in code. The same key names the same family in both tasks.
        title: Its name on screen.
        description: One sentence on what it is.
        preparation: How its columns are prepared.
        build: Makes the estimator. It takes each of `settings` by name, apart from `log_target`.
        settings: Those that pages offer first.
        seconds: A guess at the time to train and predict once, on one ordinary core.
        memory: A guess at the bytes that this takes beyond its input.
        variants: What a search tries after the defaults, each under a few plain words that say what it is.
        package: The library that it needs.
        size: Given the estimator, X and y, the settings that suit these training rows.
        fit: Fits the estimator, given it, X, y and any `sample_weight`.
        estimator_settings: The further settings that it takes, with their defaults. None to ask the estimator.
        is_registered: Whether it is a user's own.
    """

    key: str
    title: str
    description: str
    preparation: Preparation
    build: Callable[..., Any]
    settings: tuple[Setting, ...]
    seconds: Callable[[Shape, Settings], float]
    memory: Callable[[Shape, Settings], float] = lambda shape, settings: 0
    variants: Mapping[str, Settings] = field(default_factory=dict)
    package: str = "sklearn"
    size: Callable[[Any, Any, Any], Settings] = lambda estimator, X, y: {}
    fit: Callable[..., None] = _fit
    estimator_settings: Settings | None = None
    is_registered: bool = False

    @property
    def is_present(self) -> bool:
        """Whether its library is there. Unlike `installed`, this imports nothing, so a page can ask at once."""
        return find_spec(self.package) is not None

    @property
    def installed(self) -> bool:
        """Whether it can run here: its library is there, and imports."""
        return self.problem is None

    @property
    def problem(self) -> str | None:
        """Why it cannot run here, if it cannot."""
        if not self.is_present:
            return f"{self.title} is not installed. Install it with: pip install {self.package}"
        if cause := _import_error(self.package):
            return f"{self.title} is installed but cannot be loaded ({cause}). Mend it, or choose another learner."
        return None

    @property
    def version(self) -> str:
        """That of its library."""
        return str(import_module(self.package).__version__)

    @property
    def defaults(self) -> dict[str, Any]:
        """Each of `settings` at its default, by name."""
        return {setting.name: setting.default for setting in self.settings}

    def make(self, settings: Settings) -> Any:
        """Its untrained estimator, with these checked settings in place of the defaults. The seed is left unset."""
        settings = {
            name: value
            for name, value in (self.defaults | dict(settings)).items()
            if name not in (SEED.name, LOG_TARGET.name)
        }
        named = {name: settings.pop(name) for name in self.defaults if name in settings}
        estimator = self.build(**named)
        return estimator.set_params(**settings) if settings else estimator

    def sized(self, estimator: Any, settings: Settings, X: Any, y: Any) -> Any:
        """The estimator, changed to suit its training rows. A further setting that the user gave stays as it is."""
        pinned = settings.keys() - self.defaults.keys()
        changes = {name: value for name, value in self.size(estimator, X, y).items() if name not in pinned}
        return estimator.set_params(**changes) if changes else estimator


@cache
def _import_error(package: str) -> str | None:
    try:
        import_module(package)
    except Exception as error:  # each library has an error of its own for a missing system library
        first_line = str(error).strip().partition("\n")[0]
        return f"{type(error).__name__}: {first_line:.200}"
    return None
