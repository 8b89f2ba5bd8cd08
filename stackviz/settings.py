"""Checked settings: one that a control can edit, and a set that can be stored."""

import json
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from stackviz.errors import SettingError


@dataclass(frozen=True)
class Setting:
    """One editable setting: one of `choices`, or a number from `low` to `high`, whole if `low` is.

    Args:
        name: What it is called in code.
        label: What it is called on screen.
        default: Its value when none is given.
        low: The least number allowed; None if only the choices are.
        high: The greatest.
        choices: Values to offer.
        unlimited: Whether None is allowed, meaning no limit.
        counts: Whether a whole number is a count while a decimal is a share, so that 1 and 1.0 differ.
    """

    name: str
    label: str
    default: Any
    low: float | None = None
    high: float | None = None
    choices: tuple[Any, ...] = ()
    unlimited: bool = False
    counts: bool = False

    def checked(self, value: Any) -> Any:
        """The value in its one spelling, so that `C=1` and `C=1.0` name the same fit."""
        if self.counts and isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1:
            return int(value)
        if value in self.choices:
            return self.choices[self.choices.index(value)]
        if value is None and self.unlimited:
            return None
        if self.low is None or self.high is None:
            raise SettingError(f"{self.name} must be one of {self.choices}; got {value!r}.")
        whole = isinstance(self.low, int)
        if not isinstance(value, Integral if whole else Real) or not self.low <= float(value) <= self.high:
            kind = "a whole number" if whole else "a number"
            counts = ", or a whole number of columns" if self.counts else ""
            raise SettingError(f"{self.name} must be {kind} from {self.low} to {self.high}{counts}; got {value!r}.")
        return int(float(value)) if whole else float(value)


class Choices(BaseModel):
    """Settings that can be stored as JSON. A wrong one is reported with the rule in its description."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0]) if first["loc"] else ""
            fields = type(self).model_fields
            if name and name not in fields:
                raise SettingError(f"There is no option {name!r}. The options are: {', '.join(fields)}.") from None
            field = fields.get(name)
            if field and field.description:
                raise SettingError(f"{name} must be {field.description}; got {values.get(name)!r:.80}.") from None
            message = first["msg"].removeprefix("Value error, ").rstrip(".")
            if first["type"] not in ("value_error", "missing"):  # a validator's own message names the value
                message += f"; got {first['input']!r:.80}"
            raise SettingError(f"{'.'.join(map(str, first['loc']))}: {message}.".removeprefix(": ")) from None

    def but(self, **changes: Any) -> Self:
        """A copy with these settings changed, checked like the original."""
        return type(self)(**dict(self) | changes)


def parsed_value(text: str) -> Any:
    """A setting's value as it was typed: a number, None, True, False, a JSON list, or else the text itself."""
    for parse in (int, float, json.loads):
        try:
            return parse(text)
        except ValueError:
            continue
    return {"none": None, "true": True, "false": False}.get(text.lower(), text)
