"""Learners of which only the predictions are known. They have a name and no code."""

from typing import Any

from stackviz.learners.stack import Learner, Stack

KEY_PREFIX = "stored:"  # no registered key can hold a colon


def stored_learner(name: str, **settings: Any) -> Learner:
    """A learner that stands for stored predictions. `settings` must be fit for JSON.

    >>> stored_learner("my network").title
    'my network'
    """
    return Stack([{"key": KEY_PREFIX + name, "registered": True, "name": name, **settings}]).learners[0]


def is_stored(part: object) -> bool:
    """Whether a learner or meta learner is one of `stored_learner`."""
    return isinstance(part, Learner) and (part.key or "").startswith(KEY_PREFIX)
