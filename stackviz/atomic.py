"""Writing a file so that it is there whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

DRAFT_PREFIX = ".stackviz-"
"""How the name of an unfinished file starts. Only a process that was killed leaves one behind."""


def draft_beside(path: Path) -> Path:
    """An unused name in the same folder, from which a rename to `path` is atomic."""
    return path.with_name(f"{DRAFT_PREFIX}{uuid4().hex}")


def write_atomically(path: Path, content: bytes, *, mode: int | None = None, durable: bool = False) -> None:
    """Put `content` in the place of `path`. A failure leaves the old file as it was.

    Args:
        path: The file, in a folder that exists.
        content: All of its bytes.
        mode: Its permissions, such as 0o600. By default those of any new file.
        durable: Whether to wait until the file would survive a power cut.
    """
    draft = draft_beside(path)
    try:
        draft.touch(mode=0o666 if mode is None else 0o600)
        draft.write_bytes(content)
        if durable:
            _sync(draft, os.O_RDWR)
        if mode is not None:
            with suppress(PermissionError):  # some drives have no permissions
                draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if durable:
        with suppress(OSError):  # Windows cannot sync a folder, and has no need to
            _sync(path.parent, os.O_RDONLY)


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
