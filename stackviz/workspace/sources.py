"""A workspace's datasets: uploads, their further files, and what the controls last said for each."""

import json
import sqlite3
import time
from contextlib import suppress
from os import PathLike
from typing import Any

from stackviz.arrays import digest
from stackviz.data import BUILTINS, Upload
from stackviz.engine.cache import FitCache
from stackviz.folders import workspace_folder
from stackviz.workspace.records import Attachment, Purpose, SourceKind, StoredSource
from stackviz.workspace.store import CACHE, Store, WorkspaceError
from stackviz.workspace.trash import UNDO_DAYS, Trash

CACHE_BYTES = 2e9
NO_SOURCE = "This dataset is not in the workspace. It may have been deleted."


class Sources:
    """The part of a `Workspace` that holds no results. A *source* is an upload's id or a built-in name."""

    def __init__(
        self, folder: str | PathLike[str] | None = None, quota_bytes: float | None = None, memory_bytes: float = 0
    ) -> None:
        self.folder = workspace_folder(folder)
        self._store = Store(self.folder, quota_bytes)
        self._trash = Trash(self._store)
        self.cache = FitCache(self.folder / CACHE, quota_bytes / 2 if quota_bytes else CACHE_BYTES, memory_bytes)
        with suppress(WorkspaceError):  # a full or read-only disk must not keep anyone from reading
            self._trash.purge(UNDO_DAYS)

    def add_upload(self, upload: Upload, refused: bool = False) -> str:
        """Keep a file, and give its source id. The same name and content give the same id.

        A file that is added as `refused` stays out of `sources()` until `accept` is called.
        """
        source = digest(upload.name, upload.content)

        def add(db: sqlite3.Connection) -> None:
            row = [source, upload.name, self._keep_file(db, upload), time.time()]
            db.execute("INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?, 'refused')", row)
            if not refused:
                db.execute("UPDATE sources SET kind = 'upload' WHERE id = ?", [source])

        self._trash.with_room(add)
        return source

    def accept(self, source: str) -> None:
        """List an upload that was added as refused."""
        with self._store.writing() as db:
            db.execute("UPDATE sources SET kind = 'upload' WHERE id = ? AND kind = 'refused'", [source])

    def discard(self, source: str) -> None:
        """Remove an upload, if it has never been accepted."""
        self._store.insist(lambda db: db.execute("DELETE FROM sources WHERE id = ? AND kind = 'refused'", [source]))
        self._store.tidy()

    def upload(self, source: str) -> Upload:
        """The file that was added under this id."""
        found = self._store.select("SELECT name, file FROM sources WHERE id = ? AND file IS NOT NULL", source)
        if not found:
            raise WorkspaceError(NO_SOURCE)
        return Upload(found[0]["name"], self._store.read(found[0]["file"]))

    def kind_of(self, source: str) -> SourceKind | None:
        """What a source is, or None if the workspace does not hold it."""
        if source in BUILTINS:
            return "builtin"
        found = self._store.select("SELECT kind FROM sources WHERE id = ?", source)
        return found[0]["kind"] if found else None

    def sources(self) -> list[StoredSource]:
        """The uploads, and the other datasets that have saved work. Newest first."""
        found = self._store.select(
            "SELECT *, (SELECT count(*) FROM experiments WHERE source = sources.id AND deleted IS NULL) AS n "
            "FROM sources WHERE kind = 'upload' OR n > 0 "
            "OR id IN (SELECT source FROM explorations WHERE deleted IS NULL) ORDER BY added DESC, rowid DESC"
        )
        return [StoredSource(row["id"], row["name"], bool(row["file"]), row["n"]) for row in found]

    def delete_source(self, source: str) -> None:
        """Remove a dataset for good, with all that came from it: deleted experiments and cached fits too."""
        gone = self._fingerprints("WHERE source = ?", source)
        self._store.insist(lambda db: db.execute("DELETE FROM sources WHERE id = ?", [source]))
        self._store.tidy()
        # A cancelled run leaves fits that no experiment ties to their source, so all such fits go.
        cached = {path.name for path in (self.folder / CACHE).glob("*")}
        for fingerprint in (gone | cached) - self._fingerprints():
            self.cache.forget(fingerprint)

    def attach(self, source: str, purpose: Purpose, given: Upload | Attachment) -> Attachment:
        """Keep a further file with a dataset, in place of the last one for this purpose."""
        attachment = Attachment(file=_file_name(given), name=given.name) if isinstance(given, Upload) else given

        def add(db: sqlite3.Connection) -> None:
            self._require_source(db, source)
            if isinstance(given, Upload):
                self._keep_file(db, given)
            db.execute("INSERT OR REPLACE INTO attachments VALUES (?, ?, ?)", [source, purpose, attachment.file])

        self._trash.with_room(add)
        self._store.tidy()
        return attachment

    def detach(self, source: str, purpose: Purpose) -> None:
        """Let go of a further file. It stays as long as saved work needs it."""
        statement = "DELETE FROM attachments WHERE source = ? AND purpose = ?"
        self._store.insist(lambda db: db.execute(statement, [source, purpose]))
        self._store.tidy()

    def attached(self, attachment: Attachment) -> Upload:
        """The content of a further file."""
        return Upload(attachment.name, self._store.read(attachment.file))

    def setup(self, source: str) -> str | None:
        """The JSON that `keep_setup` was last given for this dataset."""
        found = self._store.select("SELECT setup FROM setups WHERE source = ?", source)
        return found[0]["setup"] if found else None

    def keep_setup(self, source: str, setup: str) -> None:
        """Keep what the controls say for a dataset, which becomes `last_source()`."""
        with self._store.writing() as db:
            self._require_source(db, source)
            db.execute("INSERT OR REPLACE INTO setups VALUES (?, ?, ?)", [source, setup, time.time()])

    def last_source(self) -> str | None:
        """The dataset whose setup was kept last."""
        found = self._store.select("SELECT source FROM setups ORDER BY used DESC, rowid DESC LIMIT 1")
        return found[0]["source"] if found else None

    def preference(self, name: str) -> Any:
        """The value that `prefer` was last given under this name, or None."""
        found = self._store.select("SELECT value FROM preferences WHERE name = ?", name)
        return json.loads(found[0]["value"]) if found else None

    def prefer(self, name: str, value: Any) -> None:
        """Keep a value that belongs to no one dataset. It must be fit for JSON."""
        with self._store.writing() as db:
            db.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?)", [name, json.dumps(value)])

    def _keep_file(self, db: sqlite3.Connection, upload: Upload) -> str:
        name = _file_name(upload)
        self._store.keep(db, {name: lambda: upload.content})
        return name

    def _require_source(self, db: sqlite3.Connection, source: str) -> None:
        if source in BUILTINS:
            db.execute("INSERT OR IGNORE INTO sources VALUES (?, ?, NULL, ?, 'builtin')", [source, source, time.time()])
        elif not db.execute("SELECT 1 FROM sources WHERE id = ?", [source]).fetchone():
            raise WorkspaceError(NO_SOURCE)

    def _fingerprints(self, condition: str = "", *values: str) -> set[str]:
        return {row[0] for row in self._store.select(f"SELECT fingerprint FROM experiments {condition}", *values)}


def _file_name(upload: Upload) -> str:
    return f"upload-{digest(upload.name, upload.content)}"
