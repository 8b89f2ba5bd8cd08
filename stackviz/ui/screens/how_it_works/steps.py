"""Each step: a headline, a few words, and one picture."""

from collections.abc import Mapping
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from stackviz import plot
from stackviz.analysis import rounds
from stackviz.analysis.result import Result
from stackviz.learners.stack import STACK
from stackviz.plot import teaching
from stackviz.ui import render
from stackviz.ui.controls import mirror
from stackviz.ui.screens.how_it_works import words

ROUND = "round shown"
MAX_ROWS = 2000  # in the list to choose from


def idea(result: Result) -> None:
    """The whole stack."""
    _say(words.idea(result))
    render.chart(plot.stack(result), "idea")


def folds(result: Result) -> None:
    """The rows, cut up."""
    _say(words.folds(result))
    render.chart(teaching.cut(result), "cut")


def out_of_fold(result: Result) -> None:
    """The table, round by round."""
    n_rounds = len(result.plan.final.inner)
    number = min(st.session_state.get(ROUND, 1), n_rounds)
    features = result.stack.features
    with _say(words.out_of_fold(result, number), controls_width=280):
        if n_rounds > 1:
            _choose("Round", ROUND, number, {one: f"{one} of {n_rounds}" for one in range(1, n_rounds + 1)})
        if not result.is_regression:
            features = st.session_state.get(f"shown as, from {features}", features)
            kinds = {"probabilities": "Probabilities", "labels": "Labels"}
            _choose("Show as", f"shown as, from {result.stack.features}", features, kinds)
    render.chart(teaching.filling(result, number, features), "filling")


def meta_learner(result: Result) -> None:
    """The table, and the weights that come of it."""
    _say(words.meta_learner(result))
    render.chart(teaching.learned(result), "learned")


def one_row(result: Result) -> None:
    """One row's sum or, where there is none, what goes into the meta learner and what comes out."""
    index = result.data.frame.index
    fold_ids = result.plan.fold_ids
    places = rounds.rows_to_follow(result)[:MAX_ROWS].tolist()
    name = f"row followed in {result.data.fingerprint}"
    place = st.session_state.get(name, places[0])
    if place not in places:
        place = places[0]
    with _say(words.one_row(result, place), controls_width=180):
        lines = {one: f"{index[one]} ({rounds.fold_title(fold_ids[one])})" for one in places}
        _choose("Row", name, place, lines, "The list starts with the rows on which the learners disagree most.")
    has_sum = result.trace(index[place]).terms is not None
    render.chart((plot.arithmetic if has_sum else plot.trace)(result, index[place]), "one row")


def score(result: Result) -> None:
    """One outer fold, from its first fit to its score."""
    n_folds = len(result.plan.outer)
    last_with_a_score = result.fold_scores()[STACK].last_valid_index() or 0
    fold = min(st.session_state.get("fold scored", int(last_with_a_score)), n_folds - 1)
    with _say(words.score(result), controls_width=180):
        _choose("Fold to score", "fold scored", fold, {one: rounds.fold_title(one) for one in range(n_folds)})
        if not result.is_imported:
            st.button("Measure the leak", icon=":material/science:", on_click=_open_the_leak_study)
    render.chart(teaching.nesting(result, fold), "nesting")


def _say(slide: words.Slide, controls_width: int = 0) -> DeltaGenerator:
    """Write a step's words. Gives the place beside them, for its controls."""
    st.header(slide.headline, anchor=False)
    with st.container(horizontal=True, gap="medium"):
        with st.container():
            render.notes(slide.lines)
        return st.container(horizontal=True, horizontal_alignment="right", width=controls_width or "content")


def _choose(label: str, name: str, value: object, options: Mapping[Any, str], help: str | None = None) -> None:
    """A box whose choice is kept under a name, through other steps and pages."""
    mirror(
        st.selectbox,
        label,
        value,
        lambda chosen: st.session_state.update({name: chosen}),
        options=list(options),
        format_func=options.get,
        help=help,
    )


def _open_the_leak_study() -> None:
    st.session_state.update(lesson="leak", tab="Studies")
