"""Editing one learner at a time. The controls come from its catalogue entry."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from stackviz.learners.catalogue import catalogue_for
from stackviz.learners.entry import SEED, Entry
from stackviz.learners.estimator_settings import estimator_settings
from stackviz.learners.stack import STACK, Learner
from stackviz.session import Session
from stackviz.settings import Setting, parsed_value
from stackviz.ui.controls import guarded, mirror, remember, remembered_box
from stackviz.ui.render import literal

META = STACK  # stands for the meta learner, since no base learner may have this name


def show(session: Session) -> None:
    """Draw the settings of the learner that is chosen in the first box."""
    stack = session.stack
    learners = dict(zip(stack.names, stack.learners, strict=True))
    titles = stack.titles
    if isinstance(stack.meta, Learner):
        learners[META] = stack.meta
        titles[META] = f"{stack.meta.title} (meta learner)"
    name = remembered_box("Learner", titles)
    learner = learners[name]

    def replace(new: Learner) -> None:
        if name == META:
            session.edit_stack(meta=new)
        else:
            session.edit_stack(learners=[new if one.label == name else one for one in session.stack.learners])

    def edit(**changes: Any) -> None:
        if name == META:
            replace(learner.but(**changes))
        else:
            session.edit_learner(name, **changes)

    entry = catalogue_for(session.data.task).get(learner.key or "")
    if entry is None:
        st.caption("This learner comes from a plugin that is not loaded. Its saved results still open.")
    else:
        st.caption(literal(entry.description))
        for setting in (*entry.settings, SEED):
            _control(setting, learner, f"{name} {setting.name}", edit)
        if entry.installed:
            _further(entry, learner, replace)
    if name != META:
        _columns(session, learner, edit)
        with st.container(horizontal=True):
            st.button("Add a copy", on_click=guarded(_copy, session, learner))
            st.button("Remove", on_click=guarded(session.choose_learners, set(stack.names) - {name}))
    st.button("Back to the default stack", type="tertiary", on_click=guarded(session.use, None))


def _columns(session: Session, learner: Learner, edit: Callable[..., None]) -> None:
    mirror(
        st.multiselect,
        "Columns",
        list(learner.columns or ()),
        lambda chosen: edit(columns=chosen or None),
        f"{learner.label} columns",
        options=list(dict.fromkeys([*session.data.features.columns, *(learner.columns or ())])),
        placeholder="All columns",
    )


def _copy(session: Session, learner: Learner) -> None:
    session.edit_stack(learners=[*session.stack.learners, learner.but(name=None)])
    remember("Learner", session.stack.names[-1])


def _further(entry: Entry, learner: Learner, replace: Callable[[Learner], None]) -> None:
    """The other settings of the learner's own estimator, under its library's names. An emptied one is unset."""

    def change(name: str, text: str) -> None:
        settings = {other: value for other, value in learner.settings.items() if other != name}
        if text.strip():
            settings[name] = parsed_value(text.strip())
        replace(Learner(learner.kind, learner.name, learner.columns, **settings))

    defaults = estimator_settings(entry, learner.settings)
    if not defaults:
        return
    chosen = st.selectbox(
        "Another setting",
        sorted(defaults),
        index=None,
        key=f"{learner.label} further",
        placeholder="Any that its library has",
    )
    for name, default in defaults.items():
        if name in learner.settings or name == chosen:
            value = learner.settings.get(name, "")
            mirror(
                st.text_input,
                literal(name),
                json.dumps(value) if isinstance(value, dict) else str(value),
                partial(change, name),
                f"{learner.label} further {name}",
                placeholder="The library's default" if default is None else f"By default {default}",
            )


def _control(setting: Setting, learner: Learner, key: str, edit: Callable[..., None]) -> None:
    value = learner.settings.get(setting.name, setting.default)
    if isinstance(setting.default, bool):
        mirror(st.toggle, setting.label, value, lambda new: edit(**{setting.name: new}), key)
        return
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
    if setting.low is None or setting.counts:  # a registered learner's, or one where 1 and 1.0 differ
        mirror(st.text_input, setting.label, str(value), lambda text: edit(**{setting.name: parsed_value(text)}), key)
        return
    options: dict[str, Any] = {"min_value": setting.low, "max_value": setting.high}
    if isinstance(setting.low, float):
        options |= {"format": "%g", "step": abs(float(setting.default)) / 2 or 0.1}
    widget: Any = st.number_input
    if setting.unlimited:
        options["placeholder"] = "The seed under More" if setting is SEED else "No limit"
        widget = partial(st.number_input, value=None)
    mirror(widget, setting.label, value, lambda new: edit(**{setting.name: new}), key, **options)
