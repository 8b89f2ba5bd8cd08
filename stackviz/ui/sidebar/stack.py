"""The base learners, the meta learner, the folds, and what the meta learner sees."""

from collections import Counter

import streamlit as st

from stackviz.engine.design import MAX_FOLDS
from stackviz.learners.catalogue import catalogue_for
from stackviz.learners.combiners import combiners_for
from stackviz.learners.stack import Learner, Stack
from stackviz.session import Session
from stackviz.ui.controls import mirror
from stackviz.ui.render import literal


def show(session: Session) -> None:
    """Draw the main controls, with the learners of the table's task."""
    stack = session.stack
    task = session.data.task
    catalogue = catalogue_for(task)
    chosen = Counter(learner.key for learner in stack.learners)
    offered = [key for key, entry in catalogue.items() if key in chosen or entry.is_present]
    offered += [key for key in chosen if key and key not in catalogue]  # from a plugin that is not loaded
    mirror(
        st.pills,
        "Base learners",
        list(chosen),
        session.choose_learners,
        format_func=lambda key: f"{key} ×{chosen[key]}" if chosen[key] > 1 else key,
        options=list(dict.fromkeys([*offered, *chosen])),  # a saved stack may name a plugin that is gone
        selection_mode="multi",
        help="\n".join(f"- **{key}**: {entry.title}. {entry.description}" for key, entry in catalogue.items()),
        wrap=True,
        size="small",
    )
    left, right = st.columns([3, 2], gap="xsmall", wrap=False)
    with left:
        _meta(session, stack, offered)
    with right:
        _folds(session)
    st.caption(literal(f"{stack.meta_title(task)} on top."))
    if task == "classification":
        mirror(
            st.segmented_control,
            "The meta learner sees",
            stack.features,
            lambda features: session.edit_stack(features=features),
            options=["probabilities", "labels"],
            format_func=str.capitalize,
            required=True,
            width="stretch",
        )


def _meta(session: Session, stack: Stack, learners: list[str]) -> None:
    combiners = combiners_for(session.data.task)
    meta = stack.meta.kind if isinstance(stack.meta, Learner) else stack.meta_name
    described = "\n".join(f"- **{key}**: {kind.description}" for key, kind in combiners.items())
    mirror(
        st.selectbox,
        "Meta learner",
        meta,
        lambda key: session.edit_stack(meta=key),
        options=list(dict.fromkeys([*combiners, *learners, meta])),
        help=f"What combines the base learners. Any of them can, or one of these:\n{described}",
    )


def _folds(session: Session) -> None:
    folds = session.setup.design.folds
    names: dict[object, str] = {count: str(count) for count in range(2, MAX_FOLDS + 1)}
    names["loo"] = "One out"
    names.setdefault(folds, "As given")
    mirror(
        st.selectbox,
        "Folds",
        folds,
        lambda count: session.edit_design(folds=count),
        options=list(names),
        format_func=names.get,
        help="How many parts the training rows are cut into. *One out* leaves out one row at a time.",
    )
