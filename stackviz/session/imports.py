"""Files of predictions on their way in: kept in the workspace with the user's corrections, also once imported."""

from typing import Any

from stackviz.data import Options, RawTable, Upload
from stackviz.session.resources import IMPORT_DRAFT
from stackviz.session.session import Session
from stackviz.settings import Choices
from stackviz.study.imported import Corrections, Import
from stackviz.study.imported.joining import joined
from stackviz.study.imported.recognising import recognise


class Draft(Choices):
    """The files' names by their ids in the workspace, and the dataset that they became, until either changes."""

    files: dict[str, str]
    corrections: Corrections = Corrections()
    source: str | None = None


class Imports:
    """The actions of the Import page. An action that refuses raises `StackvizError`, and changes nothing."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._resources = session.resources

    @property
    def draft(self) -> Draft:
        """What has been given so far. The workspace lets go of such files after a time."""
        draft = Draft(**self._resources.preference(IMPORT_DRAFT) or {"files": {}})
        workspace = self._resources.workspace
        is_there = any(one.source == draft.source for one in workspace.experiments())
        files = {id: name for id, name in draft.files.items() if workspace.kind_of(id)}
        return draft.but(files=files, source=draft.source if is_there else None)

    def add(self, upload: Upload) -> None:
        """Take a further file, in place of any of the same name."""
        id = self._resources.workspace.add_upload(upload, refused=True)
        for other, name in self.draft.files.items():
            if name == upload.name and other != id:
                self.remove(other)
        self._keep(self.draft.but(files=self.draft.files | {id: upload.name}, source=None))

    def take_dataset(self) -> None:
        """Take the uploaded file that is on screen, in place of any files that have been imported already."""
        source = self._session.source
        upload = self._resources.workspace.upload(source)
        if self.draft.source:
            self.remove(*(id for id in self.draft.files if id != source))
        self.add(upload)

    def remove(self, *ids: str) -> None:
        """Let go of these files. With the last one go the corrections."""
        files = {id: name for id, name in self.draft.files.items() if id not in ids}
        self._keep(self.draft.but(files=files, source=None) if files else Draft(files={}))
        for id in ids:
            self._resources.workspace.discard(id)

    def correct(self, /, **changes: Any) -> None:
        """Change fields of `Corrections`. A column that takes a role gives up the one that it had."""
        taken = {
            value for field, value in changes.items() if field not in ("task", "positive") and isinstance(value, str)
        }
        taken.update(changes.get("models") or ())
        kept = {
            field: value
            for field, value in self.draft.corrections
            if field in ("task", "positive") or value not in taken
        }
        if kept.get("models"):
            kept["models"] = [name for name in kept["models"] if name not in taken] or None
        if "target" in changes or "task" in changes:
            kept["positive"] = None
        self._keep(self.draft.but(corrections=Corrections(**kept | changes), source=None))

    def undo_corrections(self) -> None:
        """Go back to the layout as it is recognised."""
        self._keep(self.draft.but(corrections=Corrections(), source=None))

    def table(self) -> tuple[RawTable, Corrections]:
        """The files as one table, and the corrections with what joining them has settled."""
        draft = self.draft
        return joined([self._resources.cache.raw(id, Options()) for id in draft.files], draft.corrections)

    def finish(self) -> None:
        """Import the files, save the result as a dataset of its own, and go to it."""
        table, corrections = self.table()
        result = Import(table, recognise(table, corrections), corrections.positive).result()
        experiment = self._resources.workspace.save_predictions(result, result.data.name)
        self._session.open(experiment.id)
        self._keep(self.draft.but(source=experiment.source))

    def open(self) -> None:
        """Go back to the dataset that the files became."""
        if source := self.draft.source:
            self._session.choose_source(source)

    def _keep(self, draft: Draft) -> None:
        self._resources.prefer(IMPORT_DRAFT, draft.model_dump(mode="json"))
