"""The sidebar from top to bottom: data, target, stack, and the rest under More."""

from contextlib import suppress

import streamlit as st

from stackviz.errors import StackvizError
from stackviz.session import PRESETS, Session
from stackviz.ui.controls import guarded
from stackviz.ui.sidebar import dataset, learner_settings, more, stack, stored


def show(session: Session) -> None:
    """Draw the controls that the data allows. If it cannot be used, the page says why."""
    with st.container(gap="xsmall"):
        dataset.show_source(session)
        if session.is_stored_only:
            with suppress(StackvizError):
                stored.show(session)
            return
        with suppress(StackvizError):
            dataset.show_target(session)
            stack.show(session)
            if (opened := st.expander("Learner settings", key="settings open", on_change="rerun")).open:
                with opened:
                    learner_settings.show(session)
        with suppress(StackvizError):
            if (opened := st.expander("More", key="more open", on_change="rerun")).open:
                with opened:
                    more.show(session)
        with st.popover("Classic set-ups", icon=":material/menu_book:", type="tertiary"):
            for name in PRESETS:
                st.button(name, on_click=guarded(_run_preset, session, name, then="experiment"), width="stretch")


def _run_preset(session: Session, name: str) -> None:
    session.use_preset(name)
    session.start_run()
