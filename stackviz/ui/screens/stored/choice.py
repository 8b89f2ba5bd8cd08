"""Which imported models to keep and which to drop: the search among them, with what each one adds."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from stackviz.analysis.search import Search
from stackviz.learners.stack import Stack
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.controls import guarded
from stackviz.ui.progress import on_request


def show(session: Session) -> None:
    """Search all the imported models, and offer the smallest blend and the search's own choice."""
    st.subheader("Which models to keep", anchor=False)
    study = session.stored_study
    if len(study.result.learners) < 2:
        st.markdown("There is only one model. Add the predictions of others on the Import page.")
        return
    key = ("choice", session.source, study.metric.key, study.result.positive)
    found = on_request(session, key, "Search the models", lambda job: study.search(None, job.progress), unasked=True)
    if found is None:
        return
    st.success(render.literal(found.advice), icon=":material/checklist:")
    smallest, best = st.columns(2, border=True)
    with smallest:
        _offer(session, found, "The fewest models that do as well", found.smallest, is_smallest=True)
    with best:
        _offer(session, found, "The safest blend", found.best, is_smallest=False)
    if (opened := st.expander("Every subset that was tried", key="subsets open", on_change="rerun")).open:
        with opened:
            _subsets(found, lambda stack: guarded(session.use, stack)())


def _offer(session: Session, found: Search, title: str, stack: Stack, is_smallest: bool) -> None:
    metric = found.metric
    score, low, high = map(metric.show, found.smallest_interval if is_smallest else found.interval)
    st.markdown(f"**{title}**  \n{render.literal(stack.describe(session.data.task))}")
    if session.stored.has_test:
        study = session.stored_study
        key = ("test score", session.source, metric.key, study.result.positive, str(stack))
        if tested := on_request(
            session,
            key,
            f"Score {stack}",
            lambda job: study.run(stack, job.progress).interval(rows="test"),
            unasked=True,
        ):
            st.markdown(
                "On the test rows it scores **{}** {name} ({} to {}).".format(
                    *map(metric.show, tested), name=metric.name
                )
            )
    st.caption(f"Choosing like this scores {score} {metric.name} ({low} to {high}) in cross-validation, not nested.")
    is_in_use = stack == session.stack
    st.button(
        "In use" if is_in_use else f"Use {'this one' if len(stack.names) == 1 else f'these {len(stack.names)}'}",
        key=title,
        type="primary" if is_smallest else "secondary",
        disabled=is_in_use,
        on_click=guarded(session.use, stack),
    )


def _subsets(found: Search, use: Callable[[Stack], None]) -> None:
    st.caption("Best first. The top scores are optimistic, since they are the best of many. Tick a row to use it.")
    table = pd.DataFrame(
        {"models": found.table.learners.map(", ".join), "size": found.table["size"], "score": found.table.score}
    )
    columns = {"models": "Models", "size": "Size", "score": render.score(found.metric.title, found.metric)}
    render.table(
        table, "subsets", columns, index=False, on_tick=lambda row: use(found.stack_of(found.table.learners[row]))
    )
