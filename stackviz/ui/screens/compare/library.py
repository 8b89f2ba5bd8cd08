"""The workspace: reopen, rename, note, star, delete and restore."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

import pandas as pd
import streamlit as st

from stackviz.analysis.metrics import METRICS
from stackviz.arrays import digest
from stackviz.session import Exploration, Session
from stackviz.session.labels import descriptions, given_name
from stackviz.ui import render
from stackviz.ui.controls import guarded, mirror
from stackviz.ui.explorations import described
from stackviz.workspace import UNDO_DAYS, Experiment

MAX_DELETED_ROWS = 5  # with a button each; the rest are in a box


def listed(experiments: Sequence[Experiment]) -> dict[str, str]:
    """A line for each experiment, by id. Its number tells apart those of one name."""
    names = descriptions(experiments)
    return {one.id: f"{one.number}: {_star(one)}{one.data_name}, {names[one.id]}" for one in experiments}


def _star(experiment: Experiment) -> str:
    return "★ " if experiment.starred else ""


def show(session: Session) -> None:
    """The Saved experiments tab."""
    if experiments := session.experiments():
        _experiments(session, experiments)
    else:
        st.info("Nothing is saved yet. Every run on the Experiment page will be.")
    _deleted(session)
    _explorations(session)
    _datasets(session)


def _experiments(session: Session, experiments: Sequence[Experiment]) -> None:
    by_id = {one.id: one for one in experiments}
    described = descriptions(experiments)
    rows = [_row(session, one, described[one.id]) for one in experiments]
    table = pd.DataFrame(rows, index=[one.number for one in experiments]).dropna(axis="columns", how="all")
    columns = {"Saved": st.column_config.DatetimeColumn(format="distance"), "Name": st.column_config.Column(width=560)}
    # A tick marks a place, so it must not outlive the list that it was made in.
    render.table(table, "experiments", columns, key=digest(list(by_id)), on_tick=lambda row: _select(list(by_id)[row]))
    if st.session_state.get("selected") not in by_id:
        _select(experiments[0].id)
    one = by_id[st.session_state.selected]
    names = listed(experiments)
    with st.container(border=True):
        # The box knows its options by their text, so after a rename it is another box.
        key = f"experiment among {digest(names)}"
        mirror(st.selectbox, "Experiment", one.id, _select, key, options=list(names), format_func=names.get)
        left, right = st.columns(2)
        with left:
            rename = partial(session.annotate, one.id)
            mirror(st.text_input, "Name", given_name(one), rename, f"name {one.id}", placeholder=described[one.id])
        with right:
            mirror(st.text_input, "Note", one.note, lambda note: session.annotate(one.id, note=note), f"note {one.id}")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Open", f"open {one.id}", type="primary", on_click=guarded(session.open, one.id, then="experiment")
            )
            mirror(st.toggle, "Star", one.starred, lambda on: session.annotate(one.id, starred=on), f"star {one.id}")
            st.button("Delete", f"delete {one.id}", icon=":material/delete:", on_click=guarded(session.delete, one.id))


def _select(id: str) -> None:
    st.session_state.selected = id


def _row(session: Session, experiment: Experiment, name: str) -> dict[str, object]:
    metric = METRICS.get(experiment.metric)  # a scorer of the user's own is not among them
    score = f"{metric.show(experiment.score)} {metric.name}" if metric else f"{experiment.score:.4g}"
    if experiment.spec.stack and experiment.spec.stack.picked:
        score += " (picked, so optimistic)"
    if session.resources.workspace.kind_of(experiment.source) == "predictions":
        score += " (imported)"
    return {
        "Data": experiment.data_name,
        "Score": score,
        "Name": f"{_star(experiment)}{name}",
        "Saved": experiment.created,
        "Note": experiment.note or None,
    }


def _deleted(session: Session) -> None:
    experiments = session.experiments(deleted=True)
    explorations = session.explorations(deleted=True)
    lines = listed(experiments) | {one.id: described(one) for one in explorations}
    if not lines:
        return
    when = {one.id: one.deleted for one in experiments} | {one.id: one.saved.deleted for one in explorations}
    ids = sorted(lines, key=lambda id: when[id] or datetime.now(UTC), reverse=True)
    with st.container(border=True, key="deleted", gap="xsmall"):
        st.markdown("##### Deleted", anchors=False)
        for id in ids[:MAX_DELETED_ROWS]:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(render.literal(lines[id]), width="stretch")
                st.button("Undo", f"undo {id}", on_click=guarded(_restore, session, id))
        if earlier := {id: f"{lines[id]} ({id[:4]})" for id in ids[MAX_DELETED_ROWS:]}:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                id = st.selectbox("Deleted earlier", list(earlier), format_func=earlier.__getitem__)
                st.button("Undo", f"undo {id}", on_click=guarded(_restore, session, id))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Each can be restored for {UNDO_DAYS} days.", width="stretch")
            if st.button("Remove them now", type="tertiary"):
                _confirm_removal(session, len(lines))


def _restore(session: Session, id: str) -> None:
    session.restore(id)
    _select(id)


def _explorations(session: Session) -> None:
    saved = {one.id: one for one in sorted(session.explorations(), key=lambda one: one.saved.created)}
    if not saved:
        return
    st.markdown("##### Sweeps, studies and searches", anchors=False)
    lines = {id: f"{number}: {described(one)}" for number, (id, one) in enumerate(saved.items(), 1)}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        id = st.selectbox("Saved sweep, study or search", list(lines)[::-1], format_func=lines.__getitem__)
        if st.button("Show", f"show {id}"):
            _show(session, saved[id])
        st.button("Delete it", f"delete {id}", icon=":material/delete:", on_click=guarded(session.delete, id))


def _show(session: Session, exploration: Exploration) -> None:
    session.choose_exploration(exploration)
    request = exploration.request
    pages = st.session_state.pages
    if request.kind in ("subsets", "find"):
        st.session_state["Search of 2"] = request.kind
        st.switch_page(pages["search"])
    if request.lesson:
        st.session_state.lesson = request.lesson
        st.switch_page(pages["how_it_works"], query_params={"tab": "Studies"})
    st.switch_page(pages["compare"], query_params={"tab": "Sweep"})


def _datasets(session: Session) -> None:
    sources = {source.id: source for source in session.stored_sources()}
    if not sources:
        return
    st.markdown("##### Datasets", anchors=False)
    lines = {id: f"{n}: {one.name} ({one.experiments} saved)" for n, (id, one) in enumerate(sources.items(), 1)}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        id = st.selectbox("Stored dataset", list(lines), format_func=lines.__getitem__, width=380)
        if st.button("Delete this dataset", icon=":material/delete_forever:"):
            _confirm_deletion(session, id, sources[id].name)


@st.dialog("Delete this dataset?")
def _confirm_deletion(session: Session, source: str, name: str) -> None:
    st.markdown(render.literal(f"This removes {name} and all that was made from it. It cannot be undone."))
    if st.button("Delete for good", type="primary"):
        guarded(session.delete_source, source)()
        st.rerun()


@st.dialog("Remove what is deleted?")
def _confirm_removal(session: Session, n_deleted: int) -> None:
    st.markdown(f"This frees the room of the {n_deleted} in the list. It cannot be undone.")
    if st.button("Delete for good", type="primary"):
        guarded(session.remove_deleted)()
        st.rerun()
