"""What the user may say about a table. Whatever is left unsaid is guessed."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from stackviz.errors import SettingError
from stackviz.task import Label as Label
from stackviz.task import TaskName

Role = Literal["number", "category", "date", "text", "ignored", "group", "time", "target"]
Kind = Literal["number", "category", "date", "text"]
Decimal = Literal[".", ","]

FEATURE_ROLES: tuple[Kind, ...] = ("number", "category", "date", "text")
READ_FIELDS = ("encoding", "separator", "quote", "header", "skip_rows", "sheet", "decimal", "knobs")
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}


class Options(BaseModel):
    """Corrections to the reader's guesses. `None` means "guess"; docs/data.md describes each field."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    target: str | None = None
    task: TaskName | None = None
    group: str | Literal[False] | None = None
    time: str | Literal[False] | None = None
    ignore: tuple[str, ...] = ()
    positive: Label | None = None
    no_label: tuple[str, ...] | None = None
    roles: dict[str, Role] = Field(default_factory=dict)
    encoding: str | None = None
    separator: str | None = None
    quote: Literal['"', "'", ""] | None = None
    header: bool | None = None
    skip_rows: int | None = Field(default=None, ge=0)
    sheet: str | None = None
    decimal: Decimal | None = None
    dayfirst: bool | None = None
    knobs: dict[str, int | float] = Field(default_factory=dict)

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            first = error.errors()[0]
            name, value = first["loc"][0], f"{first['input']!r:.60}"
            if first["type"] == "extra_forbidden":
                known = ", ".join(Options.model_fields)
                raise SettingError(f"There is no data option {name!r}. The options are: {known}.") from None
            rule = first["msg"].removeprefix("Value error, ")
            raise SettingError(f"The data option {name!r} cannot be {value}. {rule}.") from None

    @classmethod
    def given(cls, fields: Mapping[str, Any]) -> Self:
        """Options from keyword arguments, where `None` always stands for the default."""
        unset = {name for name in cls.model_fields if fields.get(name) is None}
        return cls(**{name: value for name, value in fields.items() if name not in unset})

    @field_validator("target", "group", "time", "positive", mode="before")
    @classmethod
    def _plain_scalar(cls, value: object) -> object:
        return value.item() if isinstance(value, np.generic) else value

    @field_validator("ignore", "no_label", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return (value,) if isinstance(value, str | int) else value

    @field_validator("separator")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        if value is None:
            return None
        value = "\t" if value == r"\t" else SEPARATORS.get(value, value)
        if len(value) != 1 or not value.isascii() or value in '\r\n\0"':
            raise ValueError(f"Give one ASCII character, or one of: {', '.join(SEPARATORS)}")
        return value
