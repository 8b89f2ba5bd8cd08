"""A SQLite index and the files that it lists, changed together or not at all.

A file reaches the disk before the transaction that lists it commits, and is removed only after the one that
unlists it has. Both happen under SQLite's write lock. So a kill, a full disk or a second process can leave
at worst a file that nothing lists, which `tidy` removes.
"""

import errno
import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import TypeVar
from zlib import crc32

from stackviz.atomic import DRAFT_PREFIX, write_atomically
from stackviz.errors import StackvizError
from stackviz.folders import private_folder

FORMAT = 2
INDEX = "workspace.sqlite"
RESERVE = f"{INDEX}-reserve"
FILES = "stackviz-files"
CACHE = "stackviz-cache"
FILE_NAME = re.compile(r"[a-z]+-[0-9a-f]{32}(\.parquet)?")
WAIT_SECONDS = 60  # for another thread or process to finish writing
DAMAGED_INDEX = (
    f"The workspace's index, {INDEX}, is missing or damaged. Restore a backup, or choose another folder with "
    "--workspace."
)

# Closing the index outside SQLite drops all of this process's locks on it, so nobody connects while it is being made.
_CREATING = Lock()

Answer = TypeVar("Answer")


class WorkspaceError(StackvizError):
    """Something could not be saved or opened. What was saved before is unharmed."""


class QuotaError(WorkspaceError):
    """The workspace holds all that it may."""


class DiskFullError(WorkspaceError):
    """The disk has no room left."""


class Store:
    """Messages never hold the folder's path: on a shared server they are read by strangers."""

    def __init__(self, folder: Path, quota_bytes: float | None = None) -> None:
        self._folder = folder
        self._index = folder / INDEX
        self._files = folder / FILES
        self._quota = quota_bytes
        private_folder(folder)
        with _explained():
            with suppress(FileExistsError), _CREATING:
                self._index.touch(mode=0o600, exist_ok=False)
            has_files = any(self._files.glob("*"))
        with self.reading() as db:
            found = _format_of(db)
        if found == 0 and has_files:  # a new index would list none of them, and so condemn them all
            raise WorkspaceError(DAMAGED_INDEX)
        if found < FORMAT:
            self.insist(_migrate)
        private_folder(self._files)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection to the index. Any fault of the disk comes out as a `WorkspaceError`."""
        with _explained(), closing(self._connect()) as db:
            _format_of(db)
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, with every other writer held off."""
        with self.reading() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def select(self, query: str, *values: object) -> list[sqlite3.Row]:
        """The rows of one query."""
        with self.reading() as db:
            return db.execute(query, values).fetchall()

    def insist(self, change: Callable[[sqlite3.Connection], Answer]) -> Answer:
        """Make a change that must work on a full disk, such as deleting.

        SQLite needs room for its journal even to delete, so the reserve and the cached fits give up theirs.
        """
        with suppress(DiskFullError), self.writing() as db:
            return change(db)
        with _explained():
            (self._folder / RESERVE).unlink(missing_ok=True)
        shutil.rmtree(self._folder / CACHE, ignore_errors=True)
        with self.writing() as db:
            return change(db)

    def keep_reserve(self) -> None:
        """Hold back the room that `insist` may need: a journal is little larger than its index."""
        with suppress(OSError), open(self._folder / RESERVE, "ab", opener=_private) as reserve:
            missing = int(1.1 * self._index.stat().st_size) - reserve.tell()
            reserve.write(os.urandom(max(missing, 0)))  # a file system may compress zeros to nothing

    def keep(self, db: sqlite3.Connection, files: Mapping[str, Callable[[], bytes]]) -> None:
        """Make and write those of these files that are not there yet."""
        for name, content in files.items():
            if not self.holds(db, name):
                self.write(db, name, content())

    def holds(self, db: sqlite3.Connection, name: str) -> bool:
        """Whether a file is listed, and on the disk at its listed size."""
        row = db.execute("SELECT bytes FROM files WHERE name = ?", [name]).fetchone()
        path = self._path(name)
        return row is not None and path.exists() and path.stat().st_size == row["bytes"]

    def write(self, db: sqlite3.Connection, name: str, content: bytes) -> None:
        """Put a file on the disk, then list it."""
        self.check_room(db, len(content))
        write_atomically(self._path(name), content, mode=0o600, durable=True)
        db.execute(
            "INSERT INTO files VALUES (?, ?, ?) "
            "ON CONFLICT (name) DO UPDATE SET bytes = excluded.bytes, crc32 = excluded.crc32",
            [name, len(content), crc32(content)],
        )

    def read(self, name: str) -> bytes:
        """A file's content. A damaged one is set aside, so that saving the same thing again mends it."""
        with self.reading() as db:
            if (content := self._intact(db, name)) is not None:
                return content
        with self.writing() as db:
            if (content := self._intact(db, name)) is not None:  # someone was just writing it anew
                return content
            with suppress(FileNotFoundError):
                self._path(name).replace(self._files / f"{name}.damaged")
        raise WorkspaceError(
            f"The workspace's file {name} is missing or damaged. Upload the data or run the experiment again."
        )

    def check_room(self, db: sqlite3.Connection, more: int) -> None:
        """Raise `QuotaError` if this many more bytes would pass the quota."""
        if self._quota is not None:
            (files,) = db.execute("SELECT total(bytes) FROM files").fetchone()
            (index,) = db.execute(
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            ).fetchone()
            if files + index + more > self._quota:
                raise QuotaError(
                    f"Your workspace is full: it holds up to {round(self._quota / 2**20, 2):,g} MB. "
                    "Delete some experiments or datasets."
                )

    def tidy(self) -> None:
        """Remove every file that nothing needs."""
        self.insist(
            lambda db: db.execute(
                "DELETE FROM files WHERE name NOT IN (SELECT file FROM uses UNION SELECT file FROM exploration_uses "
                "UNION SELECT file FROM attachments UNION SELECT file FROM sources WHERE file IS NOT NULL)"
            )
        )
        with self.writing() as db:
            listed = {row["name"] for row in db.execute("SELECT name FROM files")}
            for path in self._files.iterdir():
                name = path.name.removesuffix(".damaged")
                if name.startswith(DRAFT_PREFIX) or (FILE_NAME.fullmatch(name) and name not in listed):
                    path.unlink()
        self.keep_reserve()

    def _intact(self, db: sqlite3.Connection, name: str) -> bytes | None:
        row = db.execute("SELECT crc32 FROM files WHERE name = ?", [name]).fetchone()
        with suppress(FileNotFoundError):
            if row and crc32(content := self._path(name).read_bytes()) == row["crc32"]:
                return content
        return None

    def _path(self, name: str) -> Path:
        if not FILE_NAME.fullmatch(name):
            raise WorkspaceError(DAMAGED_INDEX)
        return self._files / name

    def _connect(self) -> sqlite3.Connection:
        """A connection for each use costs little, and any thread may have one."""
        with _CREATING:
            db = sqlite3.connect(
                f"{self._index.as_uri()}?mode=rw", timeout=WAIT_SECONDS, isolation_level=None, uri=True
            )
        db.row_factory = sqlite3.Row
        db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
        return db


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _migrate(db: sqlite3.Connection) -> None:
    """Bring the index to today's format, within the caller's transaction: `executescript` would end that."""
    for number in range(_format_of(db) + 1, FORMAT + 1):
        statement = ""
        for line in (Path(__file__).parent / "formats" / f"{number}.sql").read_text(encoding="utf-8").splitlines(True):
            statement += line
            if sqlite3.complete_statement(statement):
                db.execute(statement)
                statement = ""
        db.execute(f"PRAGMA user_version = {number}")


def _format_of(db: sqlite3.Connection) -> int:
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise WorkspaceError(
            f"This workspace was written by a newer stackviz, in format {found}, and this one reads up to "
            f"format {FORMAT}. Upgrade stackviz, or choose another folder with --workspace."
        )
    return found


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = DiskFullError if error.errno in (errno.ENOSPC, errno.EDQUOT) else WorkspaceError
        raise kind(f"The workspace cannot be written or read: {error.strerror or error}.") from error
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise WorkspaceError(DAMAGED_INDEX) from error
        # With no room for its journal, SQLite may say that it cannot write or open that.
        kind = DiskFullError if name in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_CANTOPEN") else WorkspaceError
        raise kind(f"The workspace cannot be written or read: {error}.") from error
