"""A trained stack as a skops file. Nothing in it is pickled, and only known types are ever built from it.

Beside skops's own entries the archive holds a manifest: plain JSON, which stays readable when the rest is not.
"""

import io
import warnings
import zlib
from collections.abc import Iterable
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
import pandas as pd
import skops.io
from pydantic import BaseModel, ValidationError
from sklearn.exceptions import InconsistentVersionWarning

from stackviz.data import Schema
from stackviz.engine.design import Design
from stackviz.errors import DataError, SettingError
from stackviz.export.check_rows import made_up_rows
from stackviz.export.files import Place, write
from stackviz.export.known_types import Trusted, known_types
from stackviz.learners.catalogue import CATALOGUE
from stackviz.learners.resolved import library_versions
from stackviz.learners.stack import Learner
from stackviz.study.model import StackModel

FORMAT = 1
MANIFEST = "stackviz.json"
TOLERANCE = 1e-5  # on a probability: room for another processor's rounding, and no more


class _Header(BaseModel):
    """What every format, past or future, begins with."""

    format: int
    versions: dict[str, str]


class _Manifest(_Header):
    table: Schema
    design: Design
    threshold: float | None
    check_rows: dict[str, list[float | str | None]]
    check_answers: list[list[list[float]]]  # (the stack and each learner, rows, classes)


def save_model(model: StackModel, path: Place, trusted: Iterable[Trusted] = ()) -> None:
    """Write what `Study.fit` returned. `trusted` lists any classes and functions of your own that it holds."""
    write(path, model_bytes(model, trusted))


def model_bytes(model: StackModel, trusted: Iterable[Trusted] = ()) -> bytes:
    """The content of the file that `save_model` writes."""
    if not (isinstance(model, StackModel) and hasattr(model, "trained_")):
        raise SettingError(f"Only a model that Study.fit has trained can be saved; got {type(model).__name__}.")
    learners = [one for one in (*model.stack.learners, model.stack.meta) if isinstance(one, Learner)]
    boosters = {CATALOGUE[one.key].package for one in learners if one.key} - {"sklearn"}
    rows = made_up_rows(model.schema_)
    manifest = _Manifest(
        format=FORMAT,
        versions=library_versions() | {package: _installed(package) for package in ("skops", *sorted(boosters))},
        table=model.schema_,
        design=model.design or Design(),
        threshold=model.threshold,
        check_rows=rows,
        check_answers=np.array(model.answers(pd.DataFrame(rows))).tolist(),
    )
    file = io.BytesIO()
    try:
        skops.io.dump({"stack": model.stack, "trained": model.trained_}, file, compression=ZIP_DEFLATED)
        with ZipFile(file, "a", ZIP_DEFLATED) as archive:
            archive.writestr(MANIFEST, manifest.model_dump_json())
        if any(one.key is None for one in learners):  # nothing is known of these: prove that the file can be read
            known = known_types(trusted)
            _refuse_unknown(file.getvalue(), known, "The model")
            _rebuilt(file.getvalue(), manifest, known)
    except DataError:
        raise
    except Exception as error:  # whatever a user's estimator does when asked for its state
        raise SettingError(f"This model cannot be stored without pickling: {error}") from error
    return file.getvalue()


def load_model(path: Place, trusted: Iterable[Trusted] = ()) -> StackModel:
    """Read a saved model, and check that it predicts as it did. `trusted` is as for `save_model`."""
    name, known = repr(str(path)), known_types(trusted)
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise DataError(f"The model {name} cannot be opened: {error.strerror}.") from None
    manifest = _manifest(content, name)
    try:
        _refuse_unknown(content, known, name)
        return _rebuilt(content, manifest, known)
    except _UnknownTypesError:
        raise
    except Exception as error:  # objects from another version of a library can fail in any way
        raise DataError(f"{name} cannot be used here: {str(error).rstrip('.')}. {_remedy(manifest)}") from error


class _UnknownTypesError(DataError):
    pass


def _refuse_unknown(content: bytes, known: list[str], subject: str) -> None:
    if unknown := [name for name in skops.io.get_untrusted_types(data=content) if name not in known]:
        raise _UnknownTypesError(
            f"{subject} holds types that stackviz does not know: {', '.join(unknown)}. "
            "If you trust them, pass them to save_model and load_model in Python, as trusted=[...]."
        )


def _manifest(content: bytes, name: str) -> _Manifest:
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            text = archive.read(MANIFEST)
        if (found := _Header.model_validate_json(text).format) != FORMAT:
            raise DataError(f"{name} has model format {found}, and this stackviz reads {FORMAT}. Upgrade stackviz.")
        return _Manifest.model_validate_json(text)
    except (BadZipFile, KeyError, ValidationError, RuntimeError, zlib.error):
        raise DataError(f"{name} is not a model saved by stackviz, or it is damaged.") from None


def _rebuilt(content: bytes, manifest: _Manifest, known: list[str]) -> StackModel:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InconsistentVersionWarning)  # the check rows settle that
        parts: dict[str, Any] = skops.io.loads(content, trusted=known)
    model = StackModel(parts["stack"], manifest.design, manifest.threshold).restore(manifest.table, parts["trained"])
    answers = model.answers(pd.DataFrame(manifest.check_rows))
    if not np.allclose(answers, manifest.check_answers, rtol=0, atol=TOLERANCE):
        raise ValueError("it does not predict its check rows as it did when it was saved")
    return model


def _remedy(manifest: _Manifest) -> str:
    pins = [f"{package}=={saved}" for package, saved in manifest.versions.items() if _installed(package) != saved]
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
