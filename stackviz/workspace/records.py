"""What a workspace lists without opening a file."""

import math
import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Self

from stackviz.study.spec import Spec

_spec_of = lru_cache(maxsize=2048)(Spec.from_json)  # parsing is most of the cost of a long list


@dataclass(frozen=True)
class StoredSource:
    """An upload, or a built-in dataset that has experiments."""

    id: str
    name: str
    is_upload: bool
    experiments: int


@dataclass(frozen=True)
class Experiment:
    """A saved result. `score` is the stack's cross-validated `metric`, or NaN where that is undefined.

    Two experiments scored the same rows in the same folds just when `fingerprint` and `plan_key` both agree.
    """

    id: str
    name: str
    note: str
    starred: bool
    created: datetime
    source: str
    spec: Spec
    data_name: str
    fingerprint: str
    plan_key: str
    metric: str
    score: float

    @classmethod
    def of(cls, row: sqlite3.Row) -> Self:
        converted: dict[str, Any] = {
            "starred": bool(row["starred"]),
            "created": datetime.fromtimestamp(row["created"], UTC),
            "spec": _spec_of(row["spec"]),
            "score": math.nan if row["score"] is None else row["score"],
        }
        return cls(**{name: row[name] for name in cls.__dataclass_fields__} | converted)
