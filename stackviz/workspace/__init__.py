"""Saved uploads and experiments: a SQLite index over Parquet files. docs/workspace.md gives the format."""

from stackviz.workspace.records import Attachment, Experiment, SavedExploration, StoredSource
from stackviz.workspace.store import FORMAT, WorkspaceError
from stackviz.workspace.trash import UNDO_DAYS
from stackviz.workspace.workspace import Workspace

__all__ = [
    "FORMAT",
    "UNDO_DAYS",
    "Attachment",
    "Experiment",
    "SavedExploration",
    "StoredSource",
    "Workspace",
    "WorkspaceError",
]
