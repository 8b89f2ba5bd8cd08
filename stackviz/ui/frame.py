"""What every page shares: the desk, the sidebar, and one place for errors."""

from importlib import import_module

import streamlit as st

from stackviz.errors import StackvizError
from stackviz.ui import sidebar
from stackviz.ui.render import literal
from stackviz.ui.serving import visitors, warmup
from stackviz.ui.session import Session

# Two things that Streamlit has no setting for. Its margins would push the charts off a laptop's screen, and its
# own table download, unlike ours, lets text through that a spreadsheet would run as a formula.
_STYLE = """<style>
.stMainBlockContainer {padding: 4.2rem min(2.5rem, 4vw) 3rem}
[data-testid=stElementToolbarButton]:has([aria-label^="Download as CSV"]) {display: none}
</style>"""


def show(name: str) -> None:
    st.html(_STYLE)
    try:
        session = _session(name)
        if page := st.session_state.pop("go_to", None):
            st.switch_page(st.session_state.pages[page])
        with st.sidebar:
            sidebar.show(session)
        if problem := st.session_state.pop("problem", None):
            st.toast(literal(problem), icon=":material/error:", duration="long")
        import_module(f"stackviz.ui.screens.{name}").show(session)
        if not session.visitor.scheduler:
            warmup.start_workers()
    except StackvizError as error:
        st.error(literal(error), icon=":material/error:")


def _session(page: str) -> Session:
    visitor, asked = visitors.current(), st.query_params.get("experiment")
    session: Session | None = st.session_state.get("session")
    if session is None or session.visitor is not visitor:
        session = st.session_state.session = Session.resumed(visitor)
    if asked and asked != session.linked:
        session.linked = asked
        try:
            session.open(asked)
        except StackvizError as error:
            st.session_state.problem = str(error)
    if page != "experiment":
        session.linked = None
    session.remember_as_latest()
    return session
