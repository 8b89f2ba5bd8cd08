"""Classification and regression, as the one value in which they differ.

Every prediction is an array of (n_rows, n_outputs): a probability for each class, or one number. `y` holds each
row's class code from 0, or its number. What differs in kind, such as the metrics or the learners' builders, sits
in a table by `task.name` within its own layer.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from stackviz.arrays import Floats, Ints, normalised, one_hot

Label = bool | int | float | str
TaskName = Literal["classification", "regression"]
N_QUANTILE_BINS = 10


class _Named:
    """A task prints as its name and equals it, so that `data.task == "regression"` reads as expected."""

    name: ClassVar[TaskName]

    def __str__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return other == self.name
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True, eq=False)
class Classification(_Named):
    """Predicting one of several classes.

    Args:
        classes: The labels, in the order of their codes.
        positive: The code of the class that curves and thresholds are about.

    >>> Classification(("no", "yes")).decide(np.array([[0.2, 0.8], [0.6, 0.4]])).tolist()
    [1, 0]
    """

    classes: tuple[Label, ...]
    positive: int = 0
    name: ClassVar[TaskName] = "classification"

    @property
    def n_outputs(self) -> int:
        """The columns of a prediction: one for each class."""
        return len(self.classes)

    @property
    def is_binary(self) -> bool:
        """Whether there are just two classes, which a threshold needs."""
        return len(self.classes) == 2

    def strata(self, y: Any) -> Ints:
        """What a split shares out evenly: the class codes."""
        return np.asarray(y)

    def as_matrix(self, y: Any) -> Floats:
        """The perfect prediction: `y` one-hot, (n_rows, n_classes)."""
        return one_hot(y, self.n_outputs)

    def normalise(self, combination: Floats) -> Floats:
        """A non-negative combination of probabilities, with each row scaled to sum to 1."""
        return normalised(combination)

    def meta_columns(self, predictions: Floats) -> Floats:
        """What a meta learner sees of one learner. Of two classes one is enough: the other mirrors it."""
        return predictions[:, -1:] if self.is_binary else predictions

    def decide(self, predictions: Floats) -> Any:
        """The code of each row's likeliest class."""
        return predictions.argmax(axis=1)

    def errors(self, y: Any, predictions: Floats) -> Floats:
        """Each row's error: 1 where the likeliest class is wrong, else 0."""
        return np.asarray(self.decide(predictions) != y, dtype=float)


@dataclass(frozen=True, eq=False)
class Regression(_Named):
    """Predicting a number.

    >>> Regression().errors(np.array([3.0, 5.0]), np.array([[2.0], [5.5]])).tolist()
    [1.0, -0.5]
    """

    name: ClassVar[TaskName] = "regression"
    classes: ClassVar[tuple[Label, ...]] = ()
    n_outputs: ClassVar[int] = 1
    is_binary: ClassVar[bool] = False

    def strata(self, y: Any) -> Ints:
        """What a split shares out evenly: each row's quantile bin, from 0. Short tables get fewer bins."""
        n_bins = int(np.clip(len(y) // 20, 1, N_QUANTILE_BINS))
        edges = np.quantile(y, np.linspace(0, 1, n_bins + 1)[1:-1], method="lower")
        return np.unique(np.searchsorted(edges, y), return_inverse=True)[1]

    def as_matrix(self, y: Any) -> Floats:
        """The perfect prediction: `y` as a column, (n_rows, 1)."""
        return np.asarray(y, dtype=float)[:, None]

    def normalise(self, combination: Floats) -> Floats:
        """A combination of numbers needs no scaling."""
        return combination

    def meta_columns(self, predictions: Floats) -> Floats:
        """What a meta learner sees of one learner: its one column."""
        return predictions

    def decide(self, predictions: Floats) -> Any:
        """Each row's predicted number."""
        return predictions[:, 0]

    def errors(self, y: Any, predictions: Floats) -> Floats:
        """Each row's residual: the truth minus the prediction."""
        return np.asarray(y - self.decide(predictions), dtype=float)


Task = Classification | Regression
