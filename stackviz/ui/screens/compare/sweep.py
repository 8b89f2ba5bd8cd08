"""The sidebar's stack under every value of one or two settings."""

from math import prod
from typing import Any

import streamlit as st

from stackviz import plot
from stackviz.export.script import script
from stackviz.learners.catalogue import CATALOGUE, installed
from stackviz.learners.combiners import COMBINERS
from stackviz.learners.entry import Setting
from stackviz.study.sweep import Sweep
from stackviz.ui import render
from stackviz.ui.controls import guarded, on_request
from stackviz.ui.session import Session

TITLES = {
    "meta": "Meta learner",
    "features": "Labels or probabilities",
    "folds": "Fold count",
    "seed": "Seed (repeated cross-validation)",
    "passthrough": "Passthrough",
    "final": "Refit or fold average",
}


def show(session: Session) -> None:
    study, stack, offered = session.study, session.stack, _axes(session)
    st.caption(render.literal(f"Starting from {session.description}."))
    axes: dict[str, list[Any]] = {}
    for column, label, index in zip(st.columns(2), ("Vary", "Against"), (0, 1), strict=True):
        with column:
            names = [*offered, *["nothing"] * index]
            name = st.selectbox(label, names, index, _title, key=label, persist_state="session")
            if name in offered and name not in axes:
                every, usual = offered[name]
                axes[name] = st.multiselect("Values", every, usual, key=f"values of {name}", persist_state="session")
    if "passthrough" in axes:  # a combiner has no use for the original columns
        stack = stack.but(meta="logistic") if isinstance(stack.meta, str) else stack
        axes |= {"meta": [key for key in axes["meta"] if key not in COMBINERS]} if "meta" in axes else {}
        st.caption("Passthrough needs a base learner on top, so combiners are left out, or replaced by logistic.")
    count = prod(map(len, axes.values()))
    key = ("sweep", session.key, repr(axes), study.metric.key)
    if swept := on_request(
        session, key, f"Run {count} experiments", lambda job: study.sweep(stack, job.progress, **axes)
    ):
        _cells(session, swept)
        with st.expander("The code for this sweep"):
            st.code(text := script(session.spec.but(stack=stack), sweep=axes), "python")
            st.download_button("Download sweep.py", text, "sweep.py", on_click="ignore")


def _title(axis: str) -> str:
    return TITLES.get(axis, axis.replace("__", ": "))


def _cells(session: Session, swept: Sweep) -> None:
    st.container(border=True).markdown(render.literal(swept))
    clicked = render.chart(plot.sweep(swept), "sweep chart", clickable=True)
    cells = swept.labels
    first = clicked["customdata"][0] if clicked and "customdata" in clicked else swept.metric.best(swept.table.score)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        place = st.selectbox("Click a cell, or choose one", range(len(cells)), first, cells.__getitem__, width=380)
        st.button("Open as an experiment", on_click=guarded(session.adopt, swept.results[place], then="experiment"))
    with st.expander("As a table"):
        render.table(swept.table.astype(dict.fromkeys(swept.axes, str)), "sweep", index=False)


def _axes(session: Session) -> dict[str, tuple[list[Any], list[Any]]]:
    """For each setting that can vary: the values on offer, and those tried unless the user says otherwise."""
    axes: dict[str, tuple[list[Any], list[Any]]] = {
        "meta": ([*COMBINERS, *installed("classification")], [*COMBINERS, "logistic"]),
        "features": (["probabilities", "labels"],) * 2,
        "folds": (list(range(2, 21)), [2, 3, 5, 10]),
        "seed": (list(range(20)), list(range(5))),
        "passthrough": ([False, True],) * 2,
        "final": (["refit", "average"],) * 2,
    }
    for learner in session.stack.learners:
        for setting in CATALOGUE[learner.kind].settings:
            axes[f"{learner.label}__{setting.name}"] = _values(setting)
    return axes


def _values(setting: Setting) -> tuple[list[Any], list[Any]]:
    if setting.choices or setting.low is None or setting.high is None:
        return list(setting.choices), list(setting.choices)
    steps = [float(f"{digit}e{power}") for power in range(-4, 5) for digit in (1, 2, 3, 5)]
    every = [type(setting.low)(step) for step in steps if setting.low <= step <= setting.high]
    middle = setting.default or 10
    return every, [value for value in every if middle / 10 <= value <= middle * 5][::2]
