"""The sidebar's stack under every value of one or two settings."""

from functools import partial
from math import prod
from typing import Any, NamedTuple

import streamlit as st

from stackviz import plot
from stackviz.data.notes import count
from stackviz.engine.design import MAX_FOLDS
from stackviz.export.script import script
from stackviz.learners.catalogue import catalogue_for, linear_key
from stackviz.learners.combiners import COMBINERS, combiners_for
from stackviz.learners.stack import Stack
from stackviz.session import Exploration, Session
from stackviz.settings import Setting
from stackviz.study.sweep import Sweep, axis_title, value_title
from stackviz.ui import explorations, render
from stackviz.ui.controls import guarded

NOTHING = "nothing"


class Values(NamedTuple):
    """For one setting: the values on offer, and those tried unless the user says otherwise."""

    every: list[Any]
    usual: list[Any]


def show(session: Session) -> None:
    """The Sweep tab: the settings to vary, then this dataset's last sweep."""
    st.caption(render.literal(f"A sweep starts from the sidebar: {explorations.starting_point(session)}."))
    axes = _choose_axes(session)
    stack = session.working_stack
    if "passthrough" in axes:
        stack = _for_passthrough(session, stack)
        if "meta" in axes:
            axes["meta"] = [key for key in axes["meta"] if key not in COMBINERS]
    if explorations.is_running(session, "sweep"):
        return
    if n_cells := prod(map(len, axes.values())):
        request = session.request("sweep", stack, axes=axes)
        explorations.start_button(session, request, f"Run {count(n_cells, 'experiment')}")
    else:
        st.info("Choose at least one value in each Values box.")
    if latest := explorations.latest(session, "sweep"):
        _swept(session, *latest)


def _for_passthrough(session: Session, stack: Stack) -> Stack:
    """A combiner has no use for the original columns, so a linear learner takes its place."""
    task = session.data.task
    linear = stack.but(meta=linear_key(task))
    st.caption(
        f"Passthrough needs a learner on top, so combiners are left out or replaced by {linear.meta_title(task)}."
    )
    return linear if isinstance(stack.meta, str) else stack


def _choose_axes(session: Session) -> dict[str, list[Any]]:
    stack = session.working_stack
    task = session.data.task
    offered = _offered(session)
    titles = {axis: axis_title(axis, stack, task) for axis in offered} | {NOTHING: "Nothing"}
    axes: dict[str, list[Any]] = {}
    for label, column in zip(("Vary", "Against"), st.columns(2), strict=True):
        names = [axis for axis in titles if axis not in axes] if axes else list(offered)
        first = 0 if not axes or "features" in names else names.index(NOTHING)
        with column:
            axis = st.selectbox(label, names, first, titles.__getitem__, key=f"{label} {task}", persist_state="session")
            if axis in offered:
                every, usual = offered[axis]
                title = partial(value_title, axis, stack=stack, task=task)
                key = f"values of {axis} for {task}"
                axes[axis] = st.multiselect("Values", every, usual, title, key=key, wrap=True, persist_state="session")
    return axes


def _swept(session: Session, exploration: Exploration, swept: Sweep) -> None:
    st.container(border=True, key="conclusion").markdown(render.literal(swept))
    clicked = render.chart(plot.sweep(swept), f"sweep chart {exploration.id}", clickable=True)
    cells = swept.labels
    first = clicked["customdata"][0] if clicked and "customdata" in clicked else swept.metric.best(swept.table.score)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        place = st.selectbox("Click a cell, or choose one", range(len(cells)), first, cells.__getitem__, width=520)
        adopt = guarded(session.adopt, exploration, swept.results[place], then="experiment")
        st.button("Open as an experiment", on_click=adopt)
    if not session.is_stored_only:
        with st.expander("The code for this sweep"):
            text = script(session.spec_of(exploration), sweep=exploration.request.axes)
            st.code(text, "python")
            st.download_button("Download sweep.py", text, "sweep.py", on_click="ignore")


def _offered(session: Session) -> dict[str, Values]:
    """The settings that can vary."""
    task = session.data.task
    catalogue = catalogue_for(task)
    combiners = list(combiners_for(task))
    learners = [key for key, entry in catalogue.items() if entry.is_present]
    axes = {"meta": Values([*combiners, *learners], [*combiners, linear_key(task)])}
    if task == "classification":
        axes["features"] = _all_of("probabilities", "labels")
    if session.is_stored_only:
        return axes | {"meta": _all_of(*combiners)}
    axes |= {
        "folds": Values(list(range(2, MAX_FOLDS + 1)), [2, 3, 5, 10]),
        "seed": Values(list(range(20)), list(range(5))),
        "passthrough": _all_of(False, True),
        "final": _all_of("refit", "average"),
    }
    for learner in session.working_stack.learners:
        entry = catalogue.get(learner.kind)
        for setting in entry.settings if entry else ():
            axes[f"{learner.label}__{setting.name}"] = _values(setting)
    return {axis: values for axis, values in axes.items() if values.every}


def _all_of(*values: Any) -> Values:
    return Values(list(values), list(values))


def _values(setting: Setting) -> Values:
    """Round numbers within a setting's range, and usually every other one near its default."""
    if setting.choices or setting.low is None or setting.high is None:
        return _all_of(*setting.choices)
    steps = [float(f"{digit}e{power}") for power in range(-4, 5) for digit in (1, 2, 3, 5)]
    every = list(dict.fromkeys(type(setting.low)(step) for step in steps if setting.low <= step <= setting.high))
    middle = setting.default or 10
    return Values(every, [value for value in every if middle / 10 <= value <= middle * 5][::2])
