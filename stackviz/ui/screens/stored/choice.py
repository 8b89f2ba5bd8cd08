"""Which imported models to keep and which to drop: the search among them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pandas as pd
import streamlit as st

from stackviz.analysis.intervals import Interval
from stackviz.analysis.metrics import Metric, metrics_for
from stackviz.analysis.search import Search
from stackviz.analysis.verdict import in_sample
from stackviz.data.notes import listed
from stackviz.jobs import Job
from stackviz.learners.stack import Stack
from stackviz.session import Session
from stackviz.study.stored import StoredStudy
from stackviz.ui import render
from stackviz.ui.controls import guarded, mirror
from stackviz.ui.progress import on_request


class Offer(NamedTuple):
    """A blend that the search proposes, with its scores."""

    title: str
    stack: Stack
    cross_validated: Interval
    on_test: Interval | None


def show(session: Session) -> None:
    """Search all the imported models, and offer the smallest blend and the search's own choice."""
    study = session.stored_study
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Which models to keep", anchor=False)
        titles = {key: metric.title for key, metric in metrics_for(study.data.task, study.data.y).items()}
        mirror(
            st.selectbox,
            "Metric",
            study.metric.key,
            session.choose_metric,
            options=list(titles),
            format_func=titles.get,
            label_visibility="collapsed",
            width=190,
        )
    if len(study.result.learners) < 2:
        st.markdown("There is only one model. Add the predictions of others on the Import page.")
        return
    suspects = in_sample(study.result)
    is_trusting = bool(suspects) and st.toggle(
        render.literal(f"Search {listed(suspects)} too: no row was seen in training")
    )
    key = ("choice", session.source, study.metric.key, study.result.positive, is_trusting)
    answer = on_request(session, key, "Search the models", partial(_search, study, is_trusting), unasked=True)
    if answer is None:
        return
    found, offers = answer
    st.success(render.literal(found.advice), icon=":material/checklist:")
    for column, offer in zip(st.columns(len(offers), border=True), offers, strict=True):
        with column:
            _offer(session, offer, found.metric, is_first=offer is offers[0])
    if (opened := st.expander("Every subset that was tried", key="subsets open", on_change="rerun")).open:
        with opened:
            _subsets(found, lambda stack: guarded(session.use, stack)())


def _search(study: StoredStudy, is_trusting: bool, job: Job) -> tuple[Search, list[Offer]]:
    found = study.search(study.result.learners if is_trusting else None, job.progress)

    def offer(title: str, stack: Stack, cross_validated: Interval) -> Offer:
        on_test = study.run(stack, job.progress).interval(rows="test") if study.result.has_test else None
        return Offer(title, stack, cross_validated, on_test)

    offers = [offer("The fewest models that do as well", found.smallest, found.smallest_interval)]
    if found.best != found.smallest:
        offers.append(offer("The safest blend", found.best, found.interval))
    return found, offers


def _offer(session: Session, offer: Offer, metric: Metric, is_first: bool) -> None:
    stack = offer.stack
    st.markdown(f"**{offer.title}**  \n{render.literal(stack.describe(session.data.task))}")
    if offer.on_test:
        score, low, high = map(metric.show, offer.on_test)
        st.markdown(f"On the test rows it scores **{score}** {metric.name} ({low} to {high}).")
    score, low, high = map(metric.show, offer.cross_validated)
    st.caption(f"Choosing like this scores {score} {metric.name} ({low} to {high}) in cross-validation, not nested.")
    label = f"Use these {len(stack.names)}" if len(stack.names) > 1 else "Use this one"
    is_in_use = stack == session.stack
    st.button(
        "In use" if is_in_use else label,
        key=offer.title,
        type="primary" if is_first else "secondary",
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
