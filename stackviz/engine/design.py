"""How a study splits its rows and judges its learners."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_serializer

from stackviz.errors import SettingError

MAX_FOLDS = 20
TEST = -1  # the fold id of a test row
UNSCORED = -2  # the fold id of a row that is at most trained on

Copies = Literal["auto", "together", "apart"]


class Choices(BaseModel):
    """Settings that can be stored as JSON. A wrong one is reported with the rule in its description."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0]) if first["loc"] else ""
            field = type(self).model_fields.get(name)
            if field and field.description:
                raise SettingError(f"{name} must be {field.description}; got {values.get(name)!r:.80}.") from None
            message = first["msg"].removeprefix("Value error, ").rstrip(".")
            raise SettingError(f"{'.'.join(map(str, first['loc']))}: {message}.".removeprefix(": ")) from None

    def but(self, **changes: Any) -> Self:
        """A copy with these settings changed, checked like the original."""
        return type(self)(**dict(self) | changes)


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
