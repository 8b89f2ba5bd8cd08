"""The record that a stack carries when it was picked by its score."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from stackviz.errors import SettingError

Bounds = tuple[float, float, float]  # a value, and the low and high ends of its interval


class Picked(NamedTuple):
    """How a stack was picked, and what picking like that scores.

    The best of many scores is partly luck, so a picked stack's own cross-validated score is optimistic. The honest
    figures come from repeating the pick inside each outer fold.

    Attributes:
        among: What it was picked from, in words, such as "255 subsets".
        fingerprint: That of the data on which it was picked. On other data the record does not apply.
        metric: The key of the metric that picked it, and that the figures are in.
        score: The nested score of picking.
        gain: The nested gain of picking over the best single learner.
    """

    among: str
    fingerprint: str
    metric: str
    score: Bounds
    gain: Bounds

    @classmethod
    def from_dict(cls, described: Mapping[str, Any]) -> "Picked":
        """The record that `_asdict` described."""
        try:
            record = cls(**described)
            return record._replace(score=_bounds(record.score), gain=_bounds(record.gain))
        except (TypeError, ValueError):
            raise SettingError(f"picked is described by: {', '.join(cls._fields)}; got {described!r}.") from None


def _bounds(given: Any) -> Bounds:
    """JSON writes an undefined figure as null."""
    value, low, high = (float("nan" if number is None else number) for number in given)
    return value, low, high
