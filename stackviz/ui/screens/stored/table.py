"""In place of the Data page: the stored predictions themselves."""

import streamlit as st

from stackviz.session import Session
from stackviz.ui import render


def show(session: Session) -> None:
    """The notes and the out-of-fold table."""
    result = session.stored
    st.subheader(render.literal(session.setup.name), anchor=False)
    st.caption("This dataset holds predictions. Its rows, columns and folds were settled when they were made.")
    if result.is_imported:
        st.page_link(
            st.session_state.pages["import"], label="Correct the layout, or import others", icon=":material/input:"
        )
    if result.notes:
        with st.container(border=True):
            render.notes(result.notes)
    render.table(result.out_of_fold(), "out_of_fold", index=False, download="Download the out-of-fold predictions")
