"""A SQLite index and the files that it lists, changed together or not at all.

A file reaches the disk before the transaction that lists it commits, and is removed only after the one that
unlists it has. Both happen under SQLite's write lock. So a kill, a full disk or a second process can leave
at worst a file that nothing lists, which `tidy` removes.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Lock
from zlib import crc32

from stackviz.atomic import DRAFT_PREFIX, write_atomically
from stackviz.errors import StackvizError
from stackviz.folders import private_folder

FORMAT = 1
INDEX = "workspace.sqlite"
FILES = "stackviz-files"
FILE_NAME = re.compile(r"[a-z]+-[0-9a-f]{32}(\.parquet)?")
WAIT_SECONDS = 60  # for another thread or process to finish writing
DAMAGED_INDEX = (
    f"The workspace's index, {INDEX}, is missing or damaged. Restore a backup, or choose another folder with "
    "--workspace."
)

# Closing the index outside SQLite drops all of this process's locks on it, so nobody connects while it is being made.
_CREATING = Lock()


class WorkspaceError(StackvizError):
    """Something could not be saved or opened. What was saved before is unharmed."""


class QuotaError(WorkspaceError):
    """The workspace holds all that it may."""


class Store:
    """Messages never hold the folder's path: on a shared server they are read by strangers."""

    def __init__(self, folder: Path, quota_bytes: float | None = None) -> None:
        self._index, self._files, self._quota = folder / INDEX, folder / FILES, quota_bytes
        private_folder(folder)
        with _explained():
            with suppress(FileExistsError), _CREATING:
                self._index.touch(mode=0o600, exist_ok=False)
            has_files = any(self._files.glob("*"))
        with self.reading() as db:
            if _format_of(db) == 0:
                if has_files:  # a new index would list none of them, and so condemn them all
                    raise WorkspaceError(DAMAGED_INDEX)
                schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
                db.executescript(f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {FORMAT}; COMMIT;")
        private_folder(self._files)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with _explained(), closing(self._connect()) as db:
            _format_of(db)
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, with every other writer held off."""
        with self.reading() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def holds(self, db: sqlite3.Connection, name: str) -> bool:
        row = db.execute("SELECT bytes FROM files WHERE name = ?", [name]).fetchone()
        path = self._path(name)
        return row is not None and path.exists() and path.stat().st_size == row["bytes"]

    def write(self, db: sqlite3.Connection, name: str, content: bytes) -> None:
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
        """Remove every file that no source or experiment needs."""
        with self.writing() as db:
            db.execute(
                "DELETE FROM files WHERE name NOT IN (SELECT file FROM uses) "
                "AND name NOT IN (SELECT file FROM sources WHERE file IS NOT NULL)"
            )
        with self.writing() as db:
            listed = {row["name"] for row in db.execute("SELECT name FROM files")}
            for path in self._files.iterdir():
                name = path.name.removesuffix(".damaged")
                if name.startswith(DRAFT_PREFIX) or (FILE_NAME.fullmatch(name) and name not in listed):
                    path.unlink()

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
        raise WorkspaceError(f"The workspace cannot be written or read: {error.strerror or error}.") from error
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise WorkspaceError(DAMAGED_INDEX) from error
        raise WorkspaceError(f"The workspace cannot be written or read: {error}.") from error
