"""The pages, and parts of pages, for datasets that are only stored predictions."""

from collections.abc import Callable

from stackviz.session import Session
from stackviz.ui.screens.stored import blend, choice, importing, table


def page_for(name: str, session: Session) -> Callable[[Session], None] | None:
    """The Import page; or what takes the place of a page that needs a table to train on, if the dataset has none."""
    if name == "import":
        return importing.show
    if not session.is_stored_only:
        return None
    if name == "search" and session.stored.is_imported:
        return choice.show
    return {"data": table.show, "predict": blend.show}.get(name)
