"""The uploads and experiments of one user, kept across restarts."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from os import PathLike

from stackviz.analysis.result import Result
from stackviz.arrays import digest
from stackviz.data import BUILTINS, Upload
from stackviz.engine.cache import FitCache
from stackviz.errors import SettingError
from stackviz.folders import workspace_folder
from stackviz.learners.stack import STACK
from stackviz.study.spec import Spec
from stackviz.workspace import results
from stackviz.workspace.records import Experiment, StoredSource
from stackviz.workspace.store import QuotaError, Store, WorkspaceError

UNDO_DAYS = 7
LONGEST_NAME, LONGEST_NOTE = 200, 10_000  # characters
CACHE = "stackviz-cache"
CACHE_BYTES = 2e9
NO_SOURCE = "This dataset is not in the workspace. It may have been deleted."
NO_EXPERIMENT = "There is no such experiment in this workspace. It may have been deleted."


class Workspace:
    """A folder of saved work, which any number of threads and processes may use at once.

    With no `folder` it is in the user's data folder. `quota_bytes` caps what is saved, and the cache may take
    half as much again. `memory_bytes` caps the fits held in memory.
    """

    def __init__(
        self, folder: str | PathLike[str] | None = None, quota_bytes: float | None = None, memory_bytes: float = 0
    ) -> None:
        self.folder = workspace_folder(folder)
        self._store = Store(self.folder, quota_bytes)
        self.cache = FitCache(self.folder / CACHE, quota_bytes / 2 if quota_bytes else CACHE_BYTES, memory_bytes)
        with suppress(WorkspaceError):  # a full or read-only disk must not keep anyone from reading
            self._purge(UNDO_DAYS)

    def add_upload(self, upload: Upload) -> str:
        """Keep a file, and give its source id. The same name and content give the same id."""
        source = digest(upload.name, upload.content)
        file = f"upload-{source}"

        def add(db: sqlite3.Connection) -> None:
            if not self._store.holds(db, file):
                self._store.write(db, file, upload.content)
            db.execute("INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?)", [source, upload.name, file, time.time()])

        self._add(add)
        return source

    def upload(self, source: str) -> Upload:
        found = self._select("SELECT name, file FROM sources WHERE id = ? AND file IS NOT NULL", source)
        if not found:
            raise WorkspaceError(NO_SOURCE)
        return Upload(found[0]["name"], self._store.read(found[0]["file"]))

    def sources(self) -> list[StoredSource]:
        """Newest first."""
        found = self._select(
            "SELECT id, name, file, (SELECT count(*) FROM experiments WHERE source = sources.id AND deleted IS NULL) "
            "FROM sources ORDER BY added DESC, rowid DESC"
        )
        return [StoredSource(id, name, bool(file), count) for id, name, file, count in found if file or count]

    def delete_source(self, source: str) -> None:
        """Remove a dataset for good, with its experiments, deleted ones included, and its cached fits."""
        with self._store.writing() as db:
            gone = {row[0] for row in db.execute("SELECT fingerprint FROM experiments WHERE source = ?", [source])}
            db.execute("DELETE FROM sources WHERE id = ?", [source])
        self._store.tidy()
        # A cancelled run leaves fits that no experiment ties to their source, so all such fits go.
        in_use = {row["fingerprint"] for row in self._select("SELECT DISTINCT fingerprint FROM experiments")}
        for fingerprint in (gone | {path.name for path in (self.folder / CACHE).glob("*")}) - in_use:
            self.cache.forget(fingerprint)

    def save(self, result: Result, spec: Spec, source: str) -> Experiment:
        """Keep a result. The same data, settings and libraries give the same experiment, brought back if deleted.

        Another metric, positive class or threshold is the same experiment read another way, and replaces the last.
        """
        ran = json.dumps([result.stack.to_dict(), result.versions], sort_keys=True)
        id, now = digest(source, result.data.fingerprint, result.plan.key, spec.essence(), ran)[:12], time.time()
        parts = results.take_apart(result)
        row = {
            "id": id,
            "source": source,
            "name": str(spec.stack or result.stack),
            "created": now,
            "used": now,
            "data_name": result.data.name,
            "fingerprint": result.data.fingerprint,
            "plan_key": result.plan.key,
            "metric": result.metric.key,
            "score": float(result.scorer().score(result.outputs(STACK))),
            "spec": spec.to_json(),
            "result": json.dumps(parts.record),
        }

        def add(db: sqlite3.Connection) -> None:
            if source in BUILTINS:
                db.execute("INSERT OR IGNORE INTO sources VALUES (?, ?, NULL, ?)", [source, source, now])
            elif not db.execute("SELECT 1 FROM sources WHERE id = ?", [source]).fetchone():
                raise WorkspaceError(NO_SOURCE)
            files = db.execute("SELECT file FROM uses WHERE experiment = ?", [id]).fetchall()
            if not (files and all(self._store.holds(db, file) for (file,) in files)):
                self._write(db, row, parts)
            db.execute(
                "UPDATE experiments SET used = :used, deleted = NULL, spec = :spec, metric = :metric, score = :score, "
                "result = json_patch(result, :reading) WHERE id = :id",
                row
                | {"reading": json.dumps({"design": {"metric": result.design.metric}, "positive": result.positive})},
            )

        self._add(add)
        return self.experiment(id)

    def experiments(self) -> list[Experiment]:
        """Newest first."""
        found = self._select("SELECT * FROM experiments WHERE deleted IS NULL ORDER BY created DESC, rowid DESC")
        return [Experiment.of(row) for row in found]

    def experiment(self, id: str) -> Experiment:
        return Experiment.of(self._row(id))

    def last(self) -> Experiment | None:
        """The experiment most recently saved or opened."""
        found = self._select("SELECT * FROM experiments WHERE deleted IS NULL ORDER BY used DESC LIMIT 1")
        return Experiment.of(found[0]) if found else None

    def open(self, id: str) -> Result:
        """An experiment's result, from its stored arrays. A study on this workspace's cache then has its fits."""
        result = results.put_together(json.loads(self._row(id)["result"]), self._store.read, self.cache)
        with suppress(WorkspaceError), self._store.writing() as db:  # on a full disk it still opens
            db.execute("UPDATE experiments SET used = ? WHERE id = ?", [time.time(), id])
        return result

    def update(
        self, id: str, name: str | None = None, note: str | None = None, starred: bool | None = None
    ) -> Experiment:
        """Change what is given. A blank name goes back to the stack's description."""
        for what, text, longest in (("name", name, LONGEST_NAME), ("note", note, LONGEST_NOTE)):
            if text and len(text) > longest:
                raise SettingError(f"A {what} takes up to {longest:,} characters; got {len(text):,}.")
        if name is not None:
            name = name.strip() or str(self.experiment(id).spec.stack)
        with self._store.writing() as db:
            db.execute(
                "UPDATE experiments SET name = coalesce(?, name), note = coalesce(?, note), "
                "starred = coalesce(?, starred) WHERE id = ? AND deleted IS NULL",
                [name, note, None if starred is None else bool(starred), id],
            )
        return self.experiment(id)

    def delete(self, ids: str | Iterable[str]) -> None:
        """Hide experiments. `restore` brings them back for `UNDO_DAYS`, or until the quota needs their room."""
        self._mark(ids, deleted=time.time())
        self._purge(UNDO_DAYS)

    def restore(self, ids: str | Iterable[str]) -> None:
        if not self._mark(ids, deleted=None):
            raise WorkspaceError("Some of these experiments have been removed for good, and cannot be restored.")

    def _mark(self, ids: str | Iterable[str], deleted: float | None) -> bool:
        """Whether every one was found."""
        changes = [(deleted, id) for id in ([ids] if isinstance(ids, str) else ids)]
        with self._store.writing() as db:
            return db.executemany("UPDATE experiments SET deleted = ? WHERE id = ?", changes).rowcount >= len(changes)

    def _write(self, db: sqlite3.Connection, row: dict[str, object], parts: results.Parts) -> None:
        """Add an experiment, or replace the result of one that has lost a file."""
        for name, content in parts.files.items():
            if not self._store.holds(db, name):
                self._store.write(db, name, content())
        db.execute(
            f"INSERT INTO experiments ({', '.join(row)}) VALUES ({', '.join('?' * len(row))}) "
            "ON CONFLICT (id) DO UPDATE SET result = excluded.result",
            list(row.values()),
        )
        db.execute("DELETE FROM uses WHERE experiment = ?", [row["id"]])
        db.executemany("INSERT INTO uses VALUES (?, ?)", [(row["id"], name) for name in parts.files])
        self._store.check_room(db, 0)

    def _add(self, change: Callable[[sqlite3.Connection], None]) -> None:
        """Make a change that takes room. Deleted experiments give up theirs if the quota is reached."""
        try:
            with self._store.writing() as db:
                change(db)
        except WorkspaceError as error:
            if isinstance(error, QuotaError) and self._purge(days=0):
                return self._add(change)
            with suppress(WorkspaceError):
                self._store.tidy()
            raise
        return None

    def _purge(self, days: float) -> int:
        """Remove the experiments that were deleted this long ago, and count them."""
        with self._store.writing() as db:
            count = db.execute("DELETE FROM experiments WHERE deleted <= ?", [time.time() - days * 86400]).rowcount
        self._store.tidy()
        return count

    def _row(self, id: str) -> sqlite3.Row:
        found = self._select("SELECT * FROM experiments WHERE id = ? AND deleted IS NULL", id)
        if not found:
            raise WorkspaceError(NO_EXPERIMENT)
        return found[0]

    def _select(self, query: str, *values: str) -> list[sqlite3.Row]:
        with self._store.reading() as db:
            return db.execute(query, values).fetchall()
