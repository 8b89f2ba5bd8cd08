"""What every page shares: the desk, the sidebar, and one place for errors."""

from importlib import import_module

import streamlit as st

from stackviz.errors import StackvizError
from stackviz.ui import sidebar, visitors, warmup
from stackviz.ui.desk import Desk
from stackviz.ui.show import literal

# Two things that Streamlit has no setting for. Its margins would push the charts off a laptop's screen, and its
# own table download, unlike ours, lets text through that a spreadsheet would run as a formula.
_STYLE = """<style>
.stMainBlockContainer {padding: 4.2rem min(2.5rem, 4vw) 3rem}
[data-testid=stElementToolbarButton]:has([aria-label^="Download as CSV"]) {display: none}
</style>"""


def show(name: str) -> None:
    st.html(_STYLE)
    try:
        desk = _desk(name)
        if page := st.session_state.pop("go_to", None):
            st.switch_page(st.session_state.pages[page])
        with st.sidebar:
            sidebar.show(desk)
        if problem := st.session_state.pop("problem", None):
            st.toast(literal(problem), icon=":material/error:", duration="long")
        import_module(f"stackviz.ui.screens.{name}").show(desk)
        if not desk.visitor.scheduler:
            warmup.start_workers()
    except StackvizError as error:
        st.error(literal(error), icon=":material/error:")


def _desk(page: str) -> Desk:
    visitor, asked = visitors.current(), st.query_params.get("experiment")
    desk: Desk | None = st.session_state.get("desk")
    if desk is None or desk.visitor is not visitor:
        desk = st.session_state.desk = Desk.resumed(visitor)
    if asked and asked != desk.linked:
        desk.linked = asked
        try:
            desk.open(asked)
        except StackvizError as error:
            st.session_state.problem = str(error)
    if page != "experiment":
        desk.linked = None
    desk.leave_out()
    return desk
