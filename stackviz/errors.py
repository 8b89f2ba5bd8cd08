"""Errors that the user can mend. The text of each names the cause."""


class StackvizError(Exception):
    """Base of every error that the user can mend."""


class DataError(StackvizError, ValueError):
    """A file or table cannot be used as it is."""


class SettingError(StackvizError, ValueError):
    """A study, stack or learner was asked for something that it cannot do."""


class LearnerError(StackvizError):
    """Learners failed. `failures` maps the name of each to its cause."""

    def __init__(self, failures: dict[str, str]) -> None:
        super().__init__(failures)
        self.failures = failures

    def __str__(self) -> str:
        return " ".join(f"Learner {name!r} failed: {cause.rstrip('.')}." for name, cause in self.failures.items())


class CancelledError(StackvizError):
    """A run was stopped before it finished. Its finished fits are kept."""
