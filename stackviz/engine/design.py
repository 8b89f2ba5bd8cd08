"""How a study splits its rows and judges its learners."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field, field_serializer

from stackviz.settings import Choices

MAX_FOLDS = 20
TEST = -1  # the fold id of a test row
UNSCORED = -2  # the fold id of a row that is at most trained on

Copies = Literal["auto", "together", "apart"]


class Design(Choices):
    """The settings of a `Study` that decide its numbers. `Study` describes each."""

    folds: Annotated[int, Field(ge=2, le=MAX_FOLDS)] | Literal["loo"] | tuple[int, ...] = Field(
        default=5, description=f"a whole number from 2 to {MAX_FOLDS}, 'loo', or a fold number for each row"
    )
    test_size: float = Field(default=0.25, ge=0, le=0.9, description="a share from 0 to 0.9")
    seed: int = Field(default=0, ge=0, lt=2**31, description="a whole number from 0")
    blend: bool = False
    balanced: bool = False
    copies: Copies = Field(default="auto", description="'auto', 'together' or 'apart'")
    metric: str | Callable[..., float] = Field(default="auto", description="a metric's key or a scikit-learn scorer")
    margin: float | None = Field(default=None, ge=0, description="a number from 0")

    @field_serializer("metric")
    def _stored_metric(self, metric: Any) -> str:
        """A scorer is code, which is never stored. What is read back is judged by the usual metric."""
        return metric if isinstance(metric, str) else "auto"
