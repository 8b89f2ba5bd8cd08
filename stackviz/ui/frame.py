"""What every page shares: the session, the sidebar, the work in progress, and one place for errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import streamlit as st

from stackviz.errors import StackvizError
from stackviz.session import Resources, Session
from stackviz.ui import address, sidebar
from stackviz.ui.controls import mirroring
from stackviz.ui.progress import all_work_in_view
from stackviz.ui.render import STYLE, literal
from stackviz.ui.screens import stored
from stackviz.ui.serving import visitors, warmup


def show(name: str) -> None:
    """Draw the page of this name, in its frame."""
    st.html(STYLE)
    address.merge_steps()
    with _errors_shown():
        session = _session()
        if next_page := st.session_state.pop("go_to", None):
            st.switch_page(st.session_state.pages[next_page])
        with mirroring(name):
            with st.sidebar:
                sidebar.show(session)
            if message := st.session_state.pop("message", None):
                st.toast(literal(message), icon=":material/error:", duration="long")
            with all_work_in_view(session), _errors_shown():
                page = stored.page_for(name, session) or import_module(f"stackviz.ui.screens.{name}").show
                page(session)
        warmup.start_workers()


@contextmanager
def _errors_shown() -> Iterator[None]:
    try:
        yield
    except StackvizError as error:
        st.error(literal(error), icon=":material/error:")


def _session() -> Session:
    """This tab's session, brought up to date."""
    visitor = visitors.current()
    resources = visitor.kept(Resources, lambda: Resources(visitor.workspace, visitor.scheduler, visitor.memory_bytes))
    session: Session | None = st.session_state.get("session")
    if session is None or session.resources is not resources:
        session = Session.resumed(resources)
        address.follow(session, is_new_tab=True)
        st.session_state.session = session
    else:
        address.follow(session, is_new_tab=False)
    session.refresh()
    return session
