"""The sidebar for stored predictions: which of their learners to stack, and how."""

import streamlit as st

from stackviz.learners.combiners import combiners_for
from stackviz.session import Session
from stackviz.ui.controls import mirror

LINEAR = {"classification": {"logistic": "Logistic regression"}, "regression": {"linear": "Linear regression"}}


def show(session: Session) -> None:
    """The learners and the meta learner, and what cannot be changed."""
    study = session.stored_study
    stored = study.result
    stack = session.stack
    task = stored.data.task
    mirror(
        st.multiselect,
        "Base learners",
        [name for name in stack.names if name in stored.fits],
        lambda names: session.use(study.stack([name for name in stored.learners if name in names], meta=stack.meta)),
        "stored learners",
        options=stored.learners,
        format_func=stored.titles.get,
    )
    titles = {key: combiner.title for key, combiner in combiners_for(task).items()}
    if not stored.is_imported:
        titles |= LINEAR[task.name]
    metas = {key: key for key in titles} | {own.meta_name: own.meta for own in (stored.stack, stack)}
    titles |= {own.meta_name: own.meta_title(task) for own in (stored.stack, stack)}
    mirror(
        st.selectbox,
        "Meta learner",
        stack.meta_name,
        lambda key: session.edit_stack(meta=metas[key]),
        "stored meta",
        options=list(titles),
        format_func=titles.get,
    )
    if len(stored.classes) == 2:
        mirror(
            st.selectbox,
            "Positive class",
            stored.classes[stored.positive],
            lambda label: session.edit_options(positive=label),
            "stored positive",
            options=list(stored.data.classes),
        )
    limits = "Only these learners' predictions are here, so their settings and the folds cannot change"
    if stored.is_imported:
        st.caption(f"{limits}. Cross-validated scores are not nested, so only combiners that weigh them are offered.")
    else:
        st.caption(f"{limits}, no learner can be added, and no new rows can be predicted.")
