"""How a column writes its numbers or dates: worked out from the training cells once, then only applied."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

from stackviz.data.options import Decimal

Duration = Literal["m:ss", "h:mm", "words"]
Epoch = Literal["year", "yyyymmdd", "days", "seconds", "milliseconds"]


@dataclass(frozen=True)
class Style:
    """All that a training column may draw on besides its own cells.

    Attributes:
        decimal: The user's choice, which overrules the cells.
        dayfirst: Likewise.
        separator: Of a text file. Semicolons go with decimal commas.
    """

    decimal: Decimal | None = None
    dayfirst: bool | None = None
    separator: str | None = None


class Notation(BaseModel):
    """The rules that turn one cell into a value, whatever the other cells hold.

    Attributes:
        decimal: The decimal mark.
        other_mark: What the other of point and comma does. With "either" it separates thousands where it can, as
            in 1,250, and is the decimal mark where it cannot, as in 1,25.
        unit: The currency and unit that a cell may carry. None, in a model of 0.1.0, accepts any.
        abbreviated: Whether the column writes 20k, so that 2m is two million.
        max_fraction: Set where 15% is read as 0.15: the largest number without the sign that is such a fraction.
        duration: Set where the values are seconds: how 1:30 is read, or "words" for 1h 30m.
        dayfirst: Whether 01/02/2024 is the 1st of February. None if the training cells did not tell.
        ambiguous: Whether the training cells could be read either way, so that the month was put first.
        last_year: The latest year that two digits stand for. None in a model of 0.1.0.
        zone: The time zone of a cell that names none; the values are in UTC. With "" they are local times.
        epoch: How a bare number stands for a date.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    decimal: Decimal = "."
    other_mark: Literal["thousands", "decimal", "either"] = "either"
    unit: str | None = None
    abbreviated: bool = False
    max_fraction: float | None = None
    duration: Duration | None = None
    dayfirst: bool | None = None
    ambiguous: bool = False
    last_year: int | None = None
    zone: str = "UTC"
    epoch: Epoch | None = None

    def corrected(self, style: Style) -> "Notation":
        """These rules, but with what the user says of a new file."""
        changes: dict[str, object] = {}
        if style.decimal is not None:
            changes |= {"decimal": style.decimal, "other_mark": "thousands"}
        if style.dayfirst is not None:
            changes |= {"dayfirst": style.dayfirst}
        return self.model_copy(update=changes) if changes else self
