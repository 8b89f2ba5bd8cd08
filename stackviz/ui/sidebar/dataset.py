"""Choosing or uploading a table, and its target."""

from collections import Counter
from contextlib import suppress

import streamlit as st

from stackviz.data import BUILTINS
from stackviz.errors import StackvizError
from stackviz.session import Session
from stackviz.settings import Setting
from stackviz.ui.controls import mirror, uploader


def show_source(session: Session) -> None:
    """The Dataset box, a generator's knobs, and the upload box."""
    names = _told_apart(session.datasets())
    builtin = BUILTINS.get(session.source)
    with st.container(horizontal=True, wrap=False, vertical_alignment="bottom", gap="xsmall"):
        mirror(
            st.selectbox,
            "Dataset",
            session.source if session.source in names else None,
            session.choose_source,
            options=list(names),
            format_func=names.get,
            placeholder=f"{session.setup.name} (cannot be used yet)",
            help=f"{builtin.description}\n\n{builtin.credit}" if builtin else None,
        )
        if builtin and builtin.knobs:
            with st.popover("Adjust"):
                for knob in builtin.knobs:
                    _knob(session, knob)
    uploader("Or your own CSV, Excel or Parquet file", session.upload)


def show_target(session: Session) -> None:
    """The Target box, which works even while the target is what is wrong."""
    columns = list(session.raw.frame.columns)
    target = session.setup.options.target
    with suppress(StackvizError):
        target = session.data.target
    mirror(
        st.selectbox,
        "Target",
        target if target in columns else None,
        lambda name: session.set_role(name, "target"),
        options=columns,
        placeholder="The column to predict",
    )


def _told_apart(names: dict[str, str]) -> dict[str, str]:
    """A box knows its options by their text, so a later file of the same name gets a number."""
    seen: Counter[str] = Counter()
    numbered = {}
    for source, name in reversed(names.items()):
        seen[name] += 1
        numbered[source] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return {source: numbered[source] for source in names}


def _knob(session: Session, knob: Setting) -> None:
    mirror(
        st.number_input,
        knob.label,
        type(knob.default)(session.setup.options.knobs.get(knob.name, knob.default)),
        lambda value: session.edit_options(knobs=session.setup.options.knobs | {knob.name: value}),
        f"{session.source} {knob.name}",
        hidden=True,
        min_value=knob.low,
        max_value=knob.high,
    )
