"""Writing to a path that the user chose, with errors that the user can mend."""

import os
import stat
from collections.abc import Iterable
from itertools import combinations, product
from pathlib import Path

from stackviz.atomic import draft_beside, write_atomically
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
            draft = draft_beside(path.resolve())
            draft.touch()
            draft.unlink()
    except OSError as error:
        raise _unwritable(place, error.strerror) from None


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse, before any work, an output that cannot be written or would replace a file in use."""
    written = [path for path in outputs if path is not None]
    for path in written:
        check_writable(path)
    for output, source in product(written, filter(None, inputs)):
        if _same_file(output, source):
            raise SettingError(f"Writing {output!r} would overwrite the input {source!r}. Choose another name.")
    for one, other in combinations(written, 2):
        if _same_file(one, other):
            raise SettingError(f"Two outputs would both go to {one!r}. Give each its own name.")


def write(place: Place, content: bytes) -> None:
    """Write a file, a pipe or a device. A file keeps its permissions, and after a failure its content too."""
    check_writable(place)
    path = Path(place).expanduser()
    try:
        if _is_stream(path):
            path.write_bytes(content)
        else:
            mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
            write_atomically(path.resolve(), content, mode=mode)
    except OSError as error:
        raise _unwritable(place, error.strerror) from None


def _same_file(*names: str) -> bool:
    one, other = (Path(name).expanduser() for name in names)
    try:
        return one.samefile(other)
    except OSError:  # one is yet to be written
        return one.resolve() == other.resolve()


def _is_stream(path: Path) -> bool:
    """A pipe or a device, which is written to and never replaced."""
    return path.exists() and not path.is_file()


def _unwritable(place: Place, cause: str | None) -> SettingError:
    return SettingError(f"Cannot write {os.fspath(place)!r}: {cause}.")
