"""The How it works page: stacking explained in steps, and ready-made studies."""

import streamlit as st

from stackviz.session import Session
from stackviz.ui.screens.how_it_works import lessons, tour

VIEWS = {"Step by step": tour, "Studies": lessons}


def show(session: Session) -> None:
    """Draw the tab that is open."""
    tabs = st.tabs(list(VIEWS), key="tab", on_change="rerun", bind="query-params")
    for tab, view in zip(tabs, VIEWS.values(), strict=True):
        if tab.open:
            with tab:
                view.show(session)
