"""Saving and loading a trained model. docs/models.md states the format."""

import json
import re
from collections.abc import Iterable
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError
from sklearn.base import clone

from stackviz.engine.design import Design
from stackviz.errors import DataError, SettingError, cause_of
from stackviz.export.files import Place, write
from stackviz.learners.registry import registered_types
from stackviz.learners.resolved import library_versions
from stackviz.learners.stack import Learner, Stack
from stackviz.model import Booster
from stackviz.model.archive import MANIFEST, Reader, Writer, zipped
from stackviz.model.check_rows import made_up_rows, typed_rows
from stackviz.model.document import FORMAT, Document, Header
from stackviz.model.format_1 import read_format_1
from stackviz.model.own_estimators import Trusted, UnknownTypesError, estimator_bytes, load_estimator
from stackviz.model.stack import Layer, Rows
from stackviz.study.model import StackModel, model_class

PACKAGES = ("stackviz", "scikit-learn", "numpy", "scipy", "pandas", "skops", "lightgbm", "xgboost", "catboost")
TOLERANCE = 1e-5  # on a probability, or as a share of the largest number: room for another processor's rounding


def save_model(model: StackModel, path: Place, trusted: Iterable[Trusted] = ()) -> None:
    """Write what `Study.fit` returned.

    Args:
        path: By custom it ends in ".stackviz"; any name works.
        trusted: Any classes and functions of your own that the model holds. Those of registered learners are trusted.

    >>> import stackviz as sv
    >>> path = getfixture("tmp_path") / "iris.stackviz"
    >>> sv.save_model(sv.Study(sv.load("iris"), folds=3).fit(sv.Stack(["lda"])), path)
    >>> sv.load_model(path).predict([[5.1, 3.5, 1.4, 0.2]]).tolist()
    ['setosa']
    """
    write(path, model_bytes(model, trusted))


def model_bytes(model: StackModel, trusted: Iterable[Trusted] = ()) -> bytes:
    """The content of the file that `save_model` writes."""
    if not (isinstance(model, StackModel) and hasattr(model, "trained_")):
        raise SettingError(f"Only a model that Study.fit has trained can be saved; got {type(model).__name__}.")
    document = _document(model)
    archive = _ModelWriter()
    try:
        manifest = json.dumps(document.model_dump(mode="json", context=archive)).encode()
        content = zipped({MANIFEST: manifest, **archive.entries})
        if archive.holds_estimators:  # nothing is known of these: prove that the file can be read
            _rebuilt(_ModelReader(content, trusted, "The model"), FORMAT)
    except Exception as error:  # whatever a user's estimator does when asked for its state
        if isinstance(unknown := _original(error), UnknownTypesError):
            raise unknown from None
        raise SettingError(f"This model cannot be stored without pickling: {_cause(error)}.") from error
    return content


def load_model(path: Place, trusted: Iterable[Trusted] = ()) -> StackModel:
    """Read a saved model of any release, and check that it predicts as it did. `trusted` is as for `save_model`.

    Raises:
        DataError: If the file is damaged, or needs a library, a type or a stackviz that is not here.

    >>> import stackviz as sv
    >>> path = getfixture("tmp_path") / "iris.stackviz"
    >>> sv.save_model(sv.Study(sv.load("iris"), folds=3).fit(sv.Stack(["lda"])), path)
    >>> sv.load_model(path)
    <Model of 'species' (3 classes) from 4 columns: pool over lda>
    """
    name = repr(str(path))
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise DataError(f"The model {name} cannot be opened: {error.strerror}.") from None
    try:
        archive = _ModelReader(content, trusted, name)
        header = Header.model_validate_json(archive.content(MANIFEST))
    except Exception as error:  # damage reaches zipfile, zlib and the parsers in many ways
        raise DataError(f"{name} is not a model saved by stackviz, or it is damaged ({_cause(error)}).") from None
    if header.format not in (1, FORMAT):
        raise DataError(f"{name} has model format {header.format}, and this stackviz reads 1 and 2. Upgrade stackviz.")
    try:
        return _rebuilt(archive, header.format)
    except Exception as error:  # so can another version of a library, in boosters and users' own estimators
        if isinstance(unknown := _original(error), UnknownTypesError):
            raise unknown from None
        raise DataError(f"{name} is damaged or cannot be used here: {_cause(error)}. {_remedy(header)}") from error


class _ModelWriter(Writer):
    holds_estimators = False

    def add_estimator(self, estimator: Any) -> str:
        self.holds_estimators = True
        return self.add(estimator_bytes(estimator))


class _ModelReader(Reader):
    def __init__(self, content: bytes, trusted: Iterable[Trusted], subject: str) -> None:
        super().__init__(content)
        self.load_estimator = partial(load_estimator, trusted=[*trusted, *registered_types()], subject=subject)

    def estimator(self, name: str) -> Any:
        return self.load_estimator(self.content(name))


def _document(model: StackModel) -> Document:
    trained = model.all_trained()
    rows = made_up_rows(model.schema_)
    own_estimators: list[Any] = []
    stack = None if model.stack is None else _described(model.stack, own_estimators)
    libraries = _booster_libraries(trained) + (["skops"] if own_estimators else [])
    return Document(
        versions=library_versions() | {package: _installed(package) for package in libraries},
        table=model.schema_,
        design=(model.design or Design()).model_dump(mode="json"),
        threshold=model.threshold,
        stack=stack,
        own_estimators=tuple(own_estimators),
        trained=trained,
        seen_rows=model.seen_rows_,
        intervals=model.intervals_,
        background=model.background_,
        check_rows=rows,
        check_answers=np.array(model.predictions_of_each(typed_rows(model.schema_, rows))).tolist(),
    )


def _rebuilt(archive: _ModelReader, format_number: int) -> StackModel:
    if format_number == 1:
        document = read_format_1(archive, archive.load_estimator)
    else:
        document = Document.model_validate(json.loads(archive.content(MANIFEST)), context=archive)
    schema = document.table
    found = np.array(document.trained.predict_each(Rows(typed_rows(schema, document.check_rows)), schema.task))
    expected = np.array(document.check_answers)
    unit = np.abs(expected).max() if schema.task == "regression" else 1
    if found.shape != expected.shape or not np.allclose(found, expected, rtol=0, atol=TOLERANCE * unit):
        raise ValueError("it does not predict its check rows as it did when it was saved")
    stack = None if document.stack is None else _stack(document.stack, document.own_estimators)
    model = model_class(schema.task)(stack, Design(**document.design), document.threshold)
    return model.restore(schema, document.trained, document.seen_rows, document.intervals, document.background)


def _described(part: str | Learner | Stack, own_estimators: list[Any]) -> Any:
    """Like `to_dict`, but a user's estimator is appended to `own_estimators`, and its place there is its key."""
    if isinstance(part, str):
        return part
    if isinstance(part, Stack):
        learners = [_described(learner, own_estimators) for learner in part.learners]
        return vars(part) | {"learners": learners, "meta": _described(part.meta, own_estimators)}
    if part.key is not None:
        return part.to_dict()
    own_estimators.append((clone(part.kind), dict(part.settings)))
    return {"key": len(own_estimators) - 1, "name": part.name, "columns": part.columns}


def _stack(described: Any, own_estimators: tuple[Any, ...]) -> Any:
    """The reverse of `_described`."""
    if isinstance(described, str):
        return described
    if "learners" in described:
        learners = [_stack(learner, own_estimators) for learner in described["learners"]]
        return Stack.from_dict(described | {"learners": learners, "meta": _stack(described["meta"], own_estimators)})
    if isinstance(described["key"], str):
        return described
    estimator, settings = own_estimators[described["key"]]
    return Learner(estimator, described["name"], described["columns"], **settings)


def _booster_libraries(trained: Layer) -> list[str]:
    return sorted({step.library for model in trained.models() for step in model.steps if isinstance(step, Booster)})


def _original(error: Exception) -> Exception:
    """What a validator raised, which pydantic wraps."""
    if isinstance(error, ValidationError):
        return error.errors()[0].get("ctx", {}).get("error", error)  # type: ignore[no-any-return]
    return error


def _cause(error: Exception) -> str:
    error = _original(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"[:300].removeprefix(": ")
    return cause_of(error).rstrip(".")


def _remedy(header: Header) -> str:
    """Only packages that stackviz itself uses are ever suggested, whatever the file lists."""
    pins = [
        f"{package}=={saved}"
        for package, saved in header.versions.items()
        if package in PACKAGES and re.fullmatch(r"[\w.+!]+", saved) and _installed(package) != saved
    ]
    if not pins:
        return "Train and save it again."
    return f"Train it again, or install what it was saved with: pip install {' '.join(pins)}"


def _installed(package: str) -> str:
    """Its version, or "" for none. XGBoost is also published under a second name."""
    for name in (package, f"{package}-cpu"):
        try:
            return version(name)
        except PackageNotFoundError:
            continue
    return ""
