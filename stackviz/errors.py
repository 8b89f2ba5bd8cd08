"""Errors that the user can mend. The text of each names the cause."""

MAX_CAUSE_LENGTH = 400  # characters


class StackvizError(Exception):
    """Base of every error that the user can mend."""


class DataError(StackvizError, ValueError):
    """A file or table cannot be used as it is."""


class SettingError(StackvizError, ValueError):
    """A study, stack or learner was asked for something that it cannot do."""


class LearnerError(StackvizError):
    """Learners failed. `failures` maps the name of each to its cause.

    >>> print(LearnerError({"svm": "It ran out of memory"}))
    Learner 'svm' failed: It ran out of memory.
    """

    def __init__(self, failures: dict[str, str]) -> None:
        super().__init__(failures)
        self.failures = failures

    def __str__(self) -> str:
        return " ".join(f"Learner {name!r} failed: {cause.rstrip('.')}." for name, cause in self.failures.items())


class CancelledError(StackvizError):
    """A run was stopped before it finished. Its finished fits are kept."""


def cause_of(error: Exception) -> str:
    """The first line of an error's text, or else the name of its type.

    >>> cause_of(ValueError("No rows.\\nSee the manual.")), cause_of(MemoryError())
    ('No rows.', 'MemoryError')
    """
    lines = str(error).strip().splitlines()
    return lines[0][:MAX_CAUSE_LENGTH] if lines else type(error).__name__
