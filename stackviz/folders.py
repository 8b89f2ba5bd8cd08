"""Where a workspace and the workers' tables live. The server needs to know before the slow libraries have loaded."""

import os
import shutil
import tempfile
from contextlib import suppress
from os import PathLike
from pathlib import Path

import psutil
from platformdirs import user_data_path

from stackviz.errors import StackvizError

TABLES_PREFIX = "stackviz-tables-"  # then the id of the process that owns the folder


def workspace_folder(given: str | PathLike[str] | None) -> Path:
    """The folder given, or else stackviz's own in the user's data folder."""
    return user_data_path("stackviz", appauthor=False) if given is None else Path(given).expanduser().resolve()


def private_folder(folder: Path) -> None:
    """Make a folder that only this user can enter. One that already holds files keeps its permissions."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077 and not any(folder.iterdir()):
            with suppress(PermissionError):  # a mounted volume may be someone else's
                folder.chmod(0o700)
    except OSError as error:
        raise StackvizError(f"The workspace's folder cannot be made: {error.strerror}.") from error


def new_table_folder() -> Path:
    """A private temporary folder, for the tables that this process shares with its workers."""
    return Path(tempfile.mkdtemp(prefix=f"{TABLES_PREFIX}{os.getpid()}-"))


def remove_table_folders(own: bool = False) -> None:
    """Clear the shared tables of any stackviz process that was killed and, if `own`, of this one."""
    with suppress(OSError):  # there is no usable temporary folder
        for folder in Path(tempfile.gettempdir()).glob(f"{TABLES_PREFIX}*-*"):
            owner = folder.name.removeprefix(TABLES_PREFIX).partition("-")[0]
            if not owner.isdigit():
                continue
            if not psutil.pid_exists(int(owner)) or (own and int(owner) == os.getpid()):
                shutil.rmtree(folder, ignore_errors=True)
