"""The scale on which a regressor sees its target."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stackviz.arrays import Floats
from stackviz.model import Clip, Link, Scale, Step

# Standardised values are rounded to this. Otherwise a change of unit moves their last digit, which is enough to
# break a tie between two splits of a tree the other way.
RESOLUTION = 2.0**-20


@dataclass(frozen=True)
class TargetScale:
    """A target `y` is seen as `(y - centre) / scale`, or as `(log(y + log_shift) - centre) / scale`.

    Args:
        centre: The mean that is taken off.
        scale: The standard deviation that is divided by.
        log_shift: None, unless the logarithm is taken. It is above 0 only for a target with zeros.
        log_ceiling: The greatest logarithm that is predicted, since `exp` makes a stray row's error enormous.

    >>> TargetScale.learn(np.array([1.0, 100.0]), log=True).apply(np.array([10.0, 100.0])).tolist()
    [0.0, 1.0]
    """

    centre: float = 0.0
    scale: float = 1.0
    log_shift: float | None = None
    log_ceiling: float = 0.0

    @classmethod
    def learn(cls, y: Floats, *, log: bool = False, standardise: bool = True) -> Self:
        """The scale for these training values."""
        log_shift = None
        log_ceiling = 0.0
        if log:
            if y.min() < 0:
                raise ValueError("The target has negative values, which have no logarithm. Train on the target itself.")
            log_shift = 0.0 if y.min() > 0 else float(min(y[y > 0], default=1.0))
            y = np.log(y + log_shift)
            log_ceiling = float(y.max()) + 1
        if not standardise:
            return cls(0.0, 1.0, log_shift, log_ceiling)
        return cls(float(y.mean()), float(y.std()) or 1.0, log_shift, log_ceiling)

    def apply(self, y: Floats) -> Floats:
        """The target as the regressor sees it."""
        if self.log_shift is not None:
            y = np.log(y + self.log_shift)
        if self.centre == 0 and self.scale == 1:
            return y
        return np.round((y - self.centre) / self.scale / RESOLUTION) * RESOLUTION

    @property
    def steps_back(self) -> tuple[Step, ...]:
        """What turns the regressor's predictions into the target's own units."""
        unstandardise = Scale(factor=self.scale, shift=self.centre)
        if self.log_shift is None:
            return (unstandardise,)
        return unstandardise, Clip(high=self.log_ceiling), Link(name="exp"), Scale(factor=1.0, shift=-self.log_shift)
