"""Editing one learner at a time. The controls come from its catalogue entry."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from stackviz.learners.catalogue import catalogue_for
from stackviz.learners.entry import SEED
from stackviz.learners.stack import Learner
from stackviz.session import Session
from stackviz.settings import Setting
from stackviz.ui.controls import guarded, mirror
from stackviz.ui.render import literal


def show(session: Session) -> None:
    """Draw the settings of the learner that is chosen in the first box."""
    stack = session.stack
    learners = dict(zip(stack.names, stack.learners, strict=True))
    on_top = {f"{stack.meta_name} (meta learner)": stack.meta} if isinstance(stack.meta, Learner) else {}
    edited = st.session_state.get("edited", "")
    name = edited if edited in learners | on_top else stack.names[0]
    mirror(st.selectbox, "Learner", name, _select, options=list(learners | on_top))
    learner = (learners | on_top)[name]
    entry = catalogue_for(session.data.task).get(learner.kind)

    def edit(**changes: Any) -> None:
        if name in on_top:
            session.edit_stack(meta=learner.but(**changes))
        else:
            session.edit_learner(name, **changes)

    if entry is None:
        st.caption("This learner comes from a plugin that is not loaded. Its saved results still open.")
    else:
        st.caption(literal(f"{entry.title}. {entry.description}"))
        for setting in (*entry.settings, SEED):
            _control(setting, learner, f"{name} {setting.name}", edit)
    if name in learners:
        columns = list(dict.fromkeys([*session.data.features.columns, *(learner.columns or ())]))
        mirror(
            st.multiselect,
            "Columns",
            list(learner.columns or ()),
            lambda chosen: edit(columns=chosen or None),
            f"{name} columns",
            options=columns,
            placeholder="All columns",
        )
        with st.container(horizontal=True):
            st.button("Add a copy", on_click=guarded(_copy, session, learner))
            st.button("Remove", on_click=guarded(lambda: session.use(stack.only(learners.keys() - {name}))))
    st.button("Back to the default stack", type="tertiary", on_click=guarded(session.use, None))


def _select(name: str) -> None:
    st.session_state.edited = name


def _copy(session: Session, learner: Learner) -> None:
    session.edit_stack(learners=[*session.stack.learners, learner.but(name=None)])
    _select(session.stack.names[-1])


def _control(setting: Setting, learner: Learner, key: str, edit: Callable[..., None]) -> None:
    value = learner.settings.get(setting.name, setting.default)
    if setting.choices:
        # A box takes None for "nothing chosen", so the choices go by their text.
        named = {"all" if one is None else str(one): one for one in (*setting.choices, value)}
        shown = "all" if value is None else str(value)
        mirror(
            st.selectbox,
            setting.label,
            shown,
            lambda text: edit(**{setting.name: named[text]}),
            key,
            options=list(named),
        )
        return
    options: dict[str, Any] = {"min_value": setting.low, "max_value": setting.high}
    if isinstance(setting.low, float):
        options |= {"format": "%g", "step": abs(float(setting.default)) / 2 or 0.1}
    widget: Any = st.number_input
    if setting.unlimited:
        options["placeholder"] = "The study's seed" if setting is SEED else "No limit"
        widget = partial(st.number_input, value=None)
    mirror(widget, setting.label, value, lambda new: edit(**{setting.name: new}), key, **options)
