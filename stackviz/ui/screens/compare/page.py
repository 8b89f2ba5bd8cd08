"""The Compare page: saved experiments side by side, sweeps, and the workspace."""

import streamlit as st

from stackviz.session import Session
from stackviz.ui.screens.compare import library, side_by_side, sweep

VIEWS = {"Side by side": side_by_side, "Sweep": sweep, "Saved experiments": library}


def show(session: Session) -> None:
    """Draw the tab that is open."""
    st.subheader("Compare", anchor=False)
    tabs = st.tabs(list(VIEWS), key="tab", on_change="rerun", bind="query-params")
    for tab, view in zip(tabs, VIEWS.values(), strict=True):
        if tab.open:
            with tab:
                view.show(session)
