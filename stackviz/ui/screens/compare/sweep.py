"""The sidebar's stack under every value of one or two settings."""

from math import prod
from typing import Any

import streamlit as st

from stackviz import plot
from stackviz.export.script import script
from stackviz.learners.catalogue import catalogue_for, installed
from stackviz.learners.combiners import COMBINERS, combiners_for
from stackviz.session import Exploration, Session
from stackviz.settings import Setting
from stackviz.study.sweep import Sweep
from stackviz.ui import explorations, render
from stackviz.ui.controls import guarded

TITLES = {
    "meta": "Meta learner",
    "features": "Labels or probabilities",
    "folds": "Fold count",
    "seed": "Seed (repeated cross-validation)",
    "passthrough": "Passthrough",
    "final": "Refit or fold average",
}


def show(session: Session) -> None:
    """The Sweep tab: the settings to vary, then this dataset's last sweep."""
    st.caption(render.literal(f"The sidebar has {explorations.starting_point(session)}."))
    axes = _choose_axes(session)
    stack = session.working_stack
    if "passthrough" in axes:  # a combiner has no use for the original columns
        linear = _linear(session)
        if isinstance(stack.meta, str):
            stack = stack.but(meta=linear)
        if "meta" in axes:
            axes["meta"] = [key for key in axes["meta"] if key not in COMBINERS]
        st.caption(f"Passthrough needs a base learner on top, so combiners are left out, or replaced by {linear}.")
    if explorations.is_running(session, "sweep"):
        return
    label = f"Run {prod(map(len, axes.values()))} experiments"
    explorations.start_button(session, session.request("sweep", stack, axes=axes), label)
    if latest := explorations.latest(session, "sweep"):
        exploration, swept = latest
        _cells(session, exploration, swept)
        with st.expander("The code for this sweep"):
            text = script(session.spec_of(exploration), sweep=exploration.request.axes)
            st.code(text, "python")
            st.download_button("Download sweep.py", text, "sweep.py", on_click="ignore")


def _choose_axes(session: Session) -> dict[str, list[Any]]:
    offered = _axes(session)
    axes: dict[str, list[Any]] = {}
    boxes = {"Vary": list(offered), "Against": [*offered, "nothing"]}
    for place, (column, (label, names)) in enumerate(zip(st.columns(2), boxes.items(), strict=True)):
        with column:
            name = st.selectbox(label, names, place, _title, key=label, persist_state="session")
            if name in offered and name not in axes:
                every, usual = offered[name]
                axes[name] = st.multiselect("Values", every, usual, key=f"values of {name}", persist_state="session")
    return axes


def _linear(session: Session) -> str:
    return "logistic" if session.data.task == "classification" else "linear"


def _title(axis: str) -> str:
    return TITLES.get(axis, axis.replace("__", ": "))


def _cells(session: Session, exploration: Exploration, swept: Sweep) -> None:
    st.container(border=True).markdown(render.literal(swept))
    clicked = render.chart(plot.sweep(swept), f"sweep chart {exploration.id}", clickable=True)
    cells = swept.labels
    first = clicked["customdata"][0] if clicked and "customdata" in clicked else swept.metric.best(swept.table.score)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        place = st.selectbox("Click a cell, or choose one", range(len(cells)), first, cells.__getitem__, width=380)
        adopt = guarded(session.adopt, exploration, swept.results[place], then="experiment")
        st.button("Open as an experiment", on_click=adopt)
    with st.expander("As a table"):
        render.table(swept.table.astype(dict.fromkeys(swept.axes, str)), "sweep", index=False)


def _axes(session: Session) -> dict[str, tuple[list[Any], list[Any]]]:
    """For each setting that can vary: the values on offer, and those tried unless the user says otherwise."""
    task = session.data.task
    axes: dict[str, tuple[list[Any], list[Any]]] = {
        "meta": ([*combiners_for(task), *installed(task)], [*combiners_for(task), _linear(session)]),
        "features": (["probabilities", "labels"],) * 2,
        "folds": (list(range(2, 21)), [2, 3, 5, 10]),
        "seed": (list(range(20)), list(range(5))),
        "passthrough": ([False, True],) * 2,
        "final": (["refit", "average"],) * 2,
    }
    if task == "regression":
        del axes["features"]
    for learner in session.working_stack.learners:
        entry = catalogue_for(task).get(learner.kind)
        for setting in entry.settings if entry else ():
            axes[f"{learner.label}__{setting.name}"] = _values(setting)
    return axes


def _values(setting: Setting) -> tuple[list[Any], list[Any]]:
    if setting.choices or setting.low is None or setting.high is None:
        return list(setting.choices), list(setting.choices)
    steps = [float(f"{digit}e{power}") for power in range(-4, 5) for digit in (1, 2, 3, 5)]
    every = [type(setting.low)(step) for step in steps if setting.low <= step <= setting.high]
    middle = setting.default or 10
    return every, [value for value in every if middle / 10 <= value <= middle * 5][::2]
