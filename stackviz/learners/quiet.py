"""Running catalogue learners without their checks and warnings, safely beside other threads."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sklearn import config_context

_IS_QUIET = ContextVar("is_quiet", default=False)


class _MatchesWhileQuiet(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _IS_QUIET.get()


class _WhileQuiet(Warning, metaclass=_MatchesWhileQuiet):
    """A filter on this category matches every warning of a quiet thread, and none of any other thread."""


@contextmanager
def quietly(check_settings: bool = False) -> Iterator[None]:
    """Skip scikit-learn's input checks and drop warnings, in this thread alone. Settings are checked if asked.

    Catalogue learners get checked settings and finite input, and users cannot act on their warnings.
    `warnings.catch_warnings` would silence all threads, and for good if two of them overlapped.
    """
    warnings.simplefilter("ignore", _WhileQuiet)  # moves the one filter to the front
    token = _IS_QUIET.set(True)
    try:
        with config_context(assume_finite=True, skip_parameter_validation=not check_settings):
            yield
    finally:
        _IS_QUIET.reset(token)
