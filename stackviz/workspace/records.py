"""What a workspace lists without opening a file."""

import math
import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal, Self

from stackviz.data import Options
from stackviz.settings import Choices
from stackviz.study.spec import Spec

SourceKind = Literal["builtin", "upload", "refused", "predictions"]
Purpose = Literal["test", "new_rows"]

_spec_of = lru_cache(maxsize=2048)(Spec.from_json)  # parsing is most of the cost of a long list


@dataclass(frozen=True)
class StoredSource:
    """An upload, or other data that has saved work. `experiments` counts those that are not deleted."""

    id: str
    name: str
    is_upload: bool
    experiments: int


class Attachment(Choices):
    """A further file of a dataset, such as its test rows, with the options to read it by."""

    file: str
    name: str
    options: Options = Options()


@dataclass(frozen=True)
class Experiment:
    """A saved result. `score` is the stack's cross-validated `metric`, or NaN where that is undefined.

    Its `number` never changes, and is never given to another. Two experiments scored the same rows in the same
    folds just when `fingerprint` and `plan_key` both agree.
    """

    id: str
    number: int
    name: str
    note: str
    starred: bool
    created: datetime
    deleted: datetime | None
    source: str
    spec: Spec
    test: Attachment | None
    data_name: str
    fingerprint: str
    plan_key: str
    metric: str
    score: float

    @classmethod
    def of(cls, row: sqlite3.Row) -> Self:
        """From a row of the index."""
        spec = _spec_of(row["spec"])
        return cls(
            id=row["id"],
            number=row["number"],
            name=row["name"] or str(spec.stack),
            note=row["note"],
            starred=bool(row["starred"]),
            created=_moment(row["created"]),
            deleted=row["deleted"] and _moment(row["deleted"]),
            source=row["source"],
            spec=spec,
            test=row["test"] and Attachment.model_validate_json(row["test"]),
            data_name=row["data_name"],
            fingerprint=row["fingerprint"],
            plan_key=row["plan_key"],
            metric=row["metric"],
            score=math.nan if row["score"] is None else row["score"],
        )


@dataclass(frozen=True)
class SavedExploration:
    """A sweep, study or search. `request` is JSON that says what was asked, and `seconds` the time spent on it."""

    id: str
    source: str
    request: str
    finished: bool
    n_results: int
    seconds: float
    created: datetime
    deleted: datetime | None

    @classmethod
    def of(cls, row: sqlite3.Row) -> Self:
        """From a row of the index."""
        return cls(
            id=row["id"],
            source=row["source"],
            request=row["request"],
            finished=bool(row["finished"]),
            n_results=row["n_results"],
            seconds=row["seconds"],
            created=_moment(row["created"]),
            deleted=row["deleted"] and _moment(row["deleted"]),
        )


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
