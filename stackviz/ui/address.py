"""The address bar, which names the experiment on screen."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from stackviz.session import Session

PARAMETER = "experiment"


def follow(session: Session, is_new_tab: bool) -> None:
    """Open the experiment in the address, after a page load or Back or Forward.

    Never after a click: that carries the address as it was when it left the browser, which may be out of date.
    """
    context = get_script_run_ctx()
    asked = st.query_params.get(PARAMETER)
    if asked and (is_new_tab or (context and context.is_history_navigation)):
        session.follow_link(asked)


def update(session: Session) -> None:
    """Name the result on screen, also while a newer one is awaited: a step with no name would be dead to Back."""
    if session.missing:
        id: str | None = session.missing.id
    else:
        id = session.shown and session.shown.experiment
    if id != st.query_params.get(PARAMETER):
        st.query_params.from_dict({PARAMETER: id} if id else {})
