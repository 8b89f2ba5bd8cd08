"""The settings under More: the test file, how rows are split and weighted, and the finer points of stacking."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from stackviz.data.notes import count
from stackviz.errors import StackvizError
from stackviz.learners.stack import Stack
from stackviz.session import Session
from stackviz.ui import row_columns
from stackviz.ui.controls import guarded, mirror, told_apart, uploader
from stackviz.ui.render import literal
from stackviz.ui.sidebar.stack import learner_titles

COPIES = {"auto": "Decide from the data", "together": "Keep together", "apart": "Split freely"}
FINALS = {"refit": "Learners refitted on all rows", "average": "The average of the fold models"}


def show(session: Session) -> None:
    """The file and the splits come first: they can be corrected even while the table cannot be used."""
    _test_file(session)
    _splitting(session)
    _stacking(session)
    mirror(
        st.number_input,
        "Workers",
        session.runner.width,
        session.set_workers,
        min_value=1,
        max_value=session.runner.pool.width(-1),
    )


def _design(session: Session, widget: Any, label: str, name: str, **options: Any) -> None:
    value = getattr(session.setup.design, name)
    mirror(widget, label, value, lambda new: session.edit_design(**{name: new}), **options)


def _test_file(session: Session) -> None:
    test = session.setup.test
    if test is None:
        uploader("A separate test file", partial(session.attach, "test"))
        return
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.markdown(f"Test file: {literal(test.name)}")
        st.button("Remove", key="remove test", size="small", on_click=guarded(session.attach, "test", None))
    with suppress(StackvizError):
        if (unlabelled := session.data.unlabelled) is not None:
            st.caption(f"It has no target to score. The Predict page predicts its {count(len(unlabelled), 'row')}.")


def _splitting(session: Session) -> None:
    design = partial(_design, session)
    row_columns.show(session, "sidebar")
    if not _has_test_rows(session):
        design(st.slider, "Test share", "test_size", min_value=0.0, max_value=0.5, step=0.05, format="percent")
    design(st.number_input, "Seed", "seed", min_value=0, max_value=2**31 - 1)
    design(
        st.selectbox,
        "Copied rows",
        "copies",
        options=list(COPIES),
        format_func=COPIES.get,
        help="A row with a copy on the other side of a split is trivial to predict, which inflates the scores.",
    )
    design(st.toggle, "Blending", "blend", help="Train the meta learner on one holdout, not on every fold.")
    if session.data.task == "classification":
        design(st.toggle, "Balanced class weights", "balanced", help="Rare classes count as much as common ones.")


def _has_test_rows(session: Session) -> bool:
    with suppress(StackvizError):
        return session.data.n_test_rows > 0
    return False


def _second_layer(session: Session, stack: Stack) -> None:
    def choose(names: list[str]) -> None:
        meta = session.stack.meta
        if not isinstance(meta, Stack):
            session.edit_stack(meta=Stack(names, meta=meta))
        elif names:
            known = dict(zip(meta.names, meta.learners, strict=True))
            session.edit_stack(meta=meta.but(learners=[known.get(name, name) for name in names]))
        else:
            session.edit_stack(meta=meta.meta)

    chosen = stack.meta.titles if isinstance(stack.meta, Stack) else {}
    titles = told_apart(learner_titles(session.data.task) | chosen)
    mirror(
        st.multiselect,
        "Second layer",
        list(chosen),
        choose,
        options=list(titles),
        format_func=titles.get,
        placeholder="None",
        help="Learners that train on the base learners' predictions. The meta learner then combines these.",
    )


def _stacking(session: Session) -> None:
    stack = session.stack
    _second_layer(session, stack)
    mirror(
        st.toggle,
        "Passthrough",
        stack.passthrough,
        lambda on: session.edit_stack(passthrough=on),
        disabled=isinstance(stack.meta, str),
        help="Show the meta learner the original columns too. It needs a meta learner such as Random forest.",
    )
    mirror(
        st.radio,
        "New rows are predicted by",
        stack.final,
        lambda final: session.edit_stack(final=final),
        options=list(FINALS),
        format_func=FINALS.get,
    )
    _design(
        session,
        partial(st.number_input, value=None),
        "Too small to matter",
        "margin",
        min_value=0.0,
        step=0.001,
        format="%.3f",
        placeholder="0.005, or 1% of a loss",
        help="The advice treats a smaller difference as none. For a loss it is a share of that loss.",
    )
