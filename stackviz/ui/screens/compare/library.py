"""The workspace: reopen, rename, note, star and delete."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from stackviz.analysis.metrics import METRICS
from stackviz.ui import render
from stackviz.ui.controls import guarded, mirror
from stackviz.ui.session import Session
from stackviz.workspace import Experiment


def listed(experiments: Sequence[Experiment]) -> dict[str, str]:
    """A line for each experiment, by id. Its number tells apart those of one name."""
    return {
        one.id: f"{len(experiments) - place}: {'★ ' * one.starred}{one.data_name}, {one.name}"
        for place, one in enumerate(experiments)
    }


def show(session: Session) -> None:
    workspace = session.visitor.workspace
    if deleted := st.session_state.get("deleted"):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(render.literal(f"Deleted {deleted.name}."))
            st.button("Undo", on_click=guarded(lambda: workspace.restore([st.session_state.pop("deleted").id])))
    if experiments := workspace.experiments():
        _experiments(session, experiments)
    else:
        st.info("Nothing is saved yet. Every run on the Experiment page will be.")
    if sources := {source.id: source for source in workspace.sources()}:
        st.markdown("##### Datasets", anchors=False)
        lines = {key: f"{n}: {one.name} ({one.experiments} saved)" for n, (key, one) in enumerate(sources.items(), 1)}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            source = st.selectbox("Stored dataset", list(lines), format_func=lines.__getitem__, width=380)
            if st.button("Delete this dataset", icon=":material/delete_forever:"):
                _confirm(session, source, sources[source].name)


def _experiments(session: Session, experiments: Sequence[Experiment]) -> None:
    rows = [
        {
            "★": "★" * one.starred,
            "Name": one.name,
            "Data": one.data_name,
            "Score": f"{METRICS[one.metric].show(one.score)} {METRICS[one.metric].name}",
            "Target": one.spec.options.target,
            "Split": one.spec.options.group or one.spec.options.time,
            "Folds": str(one.spec.design.folds),
            "Seed": one.spec.design.seed,
            "Saved": one.created,
            "Note": one.note,
        }
        for one in experiments
    ]
    columns = {"Saved": st.column_config.DatetimeColumn(format="distance"), "Name": st.column_config.Column(width=300)}
    table = pd.DataFrame(rows, index=range(len(rows), 0, -1))
    ticked = render.table(table, "experiments", columns, selectable=True)
    names, workspace = listed(experiments), session.visitor.workspace
    with st.container(border=True):
        place = st.selectbox("Experiment", range(len(rows)), ticked or 0, format_func=list(names.values()).__getitem__)
        one = experiments[place]
        left, right = st.columns(2)
        with left:
            mirror(st.text_input, "Name", one.name, lambda name: workspace.update(one.id, name=name), f"name {one.id}")
        with right:
            mirror(st.text_input, "Note", one.note, lambda note: workspace.update(one.id, note=note), f"note {one.id}")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Open", type="primary", on_click=guarded(session.open, one.id, then="experiment"))
            mirror(st.toggle, "Star", one.starred, lambda on: workspace.update(one.id, starred=on), f"star {one.id}")
            st.button("Delete", icon=":material/delete:", on_click=guarded(_delete, session, one))


def _delete(session: Session, experiment: Experiment) -> None:
    session.visitor.workspace.delete([experiment.id])
    st.session_state.deleted = experiment
    if session.shown and session.shown.experiment == experiment.id:
        session.shown = session.shown._replace(experiment=None)


@st.dialog("Delete this dataset?")
def _confirm(session: Session, source: str, name: str) -> None:
    st.markdown(render.literal(f"This removes {name}, its experiments and its stored fits. It cannot be undone."))
    if st.button("Delete for good", type="primary"):
        guarded(session.forget_source, source)()
        st.session_state.pop("deleted", None)
        st.rerun()
