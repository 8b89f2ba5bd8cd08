"""Writing a file so that a failure leaves the old one as it was."""

import os
import shutil
from pathlib import Path
from uuid import uuid4

from stackviz.errors import SettingError

Place = str | os.PathLike[str]


def check_writable(place: Place) -> None:
    """Say now what `write` would say later, perhaps after a long run."""
    path = Path(place).expanduser()
    try:
        if path.is_dir():
            raise _unwritable(place, "it is a folder")
        if not path.resolve().parent.is_dir():
            raise _unwritable(place, "its folder does not exist")
        if path.exists() and not os.access(path, os.W_OK):
            raise _unwritable(place, "it is read-only")
        if not _is_stream(path):
            draft = _draft(path.resolve())
            draft.touch()
            draft.unlink()
    except OSError as error:
        raise _unwritable(place, error.strerror) from None


def write(place: Place, content: bytes) -> None:
    check_writable(place)
    path = Path(place).expanduser()
    try:
        if _is_stream(path):
            path.write_bytes(content)
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise _unwritable(place, error.strerror) from None


def _replace(path: Path, content: bytes) -> None:
    draft = _draft(path)
    try:
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """A pipe or a device, which is written to and never replaced."""
    return path.exists() and not path.is_file()


def _draft(path: Path) -> Path:
    return path.with_name(f".stackviz-{uuid4().hex}")


def _unwritable(place: Place, cause: str | None) -> SettingError:
    return SettingError(f"Cannot write {os.fspath(place)!r}: {cause}.")
