"""The base learners, the meta learner, the folds, and what the meta learner sees."""

import streamlit as st

from stackviz.engine.design import MAX_FOLDS
from stackviz.learners.catalogue import catalogue_for
from stackviz.learners.combiners import combiners_for
from stackviz.learners.stack import Learner, Stack
from stackviz.session import Session
from stackviz.task import Task
from stackviz.ui.controls import mirror, told_apart
from stackviz.ui.render import literal


def show(session: Session) -> None:
    """Draw the main controls, with the learners of the table's task."""
    stack = session.stack
    task = session.data.task
    _learners(session, stack, task)
    _meta(session, stack, task)
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        if task == "classification":
            mirror(
                st.segmented_control,
                "The meta learner sees",
                stack.features,
                lambda features: session.edit_stack(features=features),
                options=["probabilities", "labels"],
                format_func=str.capitalize,
                required=True,
            )
        _folds(session)
    if session.setup.design.folds == "loo":
        st.caption("The meta learner trains on leave-one-out predictions. The whole stack is still scored in folds.")


def learner_titles(task: Task) -> dict[str, str]:
    """The learners to choose from, registered ones included, by key."""
    return {key: entry.title for key, entry in catalogue_for(task).items() if entry.is_present}


def _learners(session: Session, stack: Stack, task: Task) -> None:
    """A pill for each learner on offer, and one more for each copy or variant in the stack."""
    titles = told_apart(learner_titles(task) | stack.titles)
    mirror(
        st.pills,
        "Base learners",
        stack.names,
        session.choose_learners,
        options=list(titles),
        format_func=lambda name: literal(titles[name]),
        selection_mode="multi",
        help="\n".join(
            f"- **{literal(entry.title)}.** {literal(entry.description)}" for entry in catalogue_for(task).values()
        ),
        wrap=True,
        size="small",
    )


def _meta(session: Session, stack: Stack, task: Task) -> None:
    """The box for what stands at the very top, which with a second layer is that layer's meta learner."""

    def choose(key: str) -> None:
        second = session.stack.meta
        session.edit_stack(meta=second.but(meta=key) if isinstance(second, Stack) else key)

    top = stack.meta if isinstance(stack.meta, Stack) else stack
    combiners = combiners_for(task)
    current = (top.meta.key or top.meta_name) if isinstance(top.meta, Learner) else top.meta_name
    titles = {key: kind.title for key, kind in combiners.items()} | learner_titles(task)
    titles.setdefault(current, top.meta_title(task))
    described = "\n".join(f"- **{kind.title}.** {kind.description}" for kind in combiners.values())
    mirror(
        st.selectbox,
        "Meta learner",
        current,
        choose,
        options=list(titles),
        format_func=told_apart(titles).get,
        help=f"What combines the base learners. Any of them can, or one of these:\n{described}",
    )


def _folds(session: Session) -> None:
    folds = session.setup.design.folds
    names: dict[object, str] = {count: str(count) for count in range(2, MAX_FOLDS + 1)}
    names["loo"] = "Leave one out"
    names.setdefault(folds, "As given")
    mirror(
        st.selectbox,
        "Folds",
        folds,
        lambda count: session.edit_design(folds=count),
        options=list(names),
        format_func=names.get,
        help="How many parts the training rows are cut into. Each part is predicted by models that never saw it.",
    )
