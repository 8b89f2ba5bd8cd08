"""Do the learners fail on different rows, and does that pay?"""

import streamlit as st

from stackviz import plot
from stackviz.analysis.diversity import clustered, measures_for
from stackviz.analysis.predictions import remembered
from stackviz.analysis.result import Result
from stackviz.data.notes import count
from stackviz.session import Session
from stackviz.study import Study
from stackviz.ui import render
from stackviz.ui.controls import choice, remember, remembered_box
from stackviz.ui.progress import on_request

PAIR = ("First learner", "Second learner")


def show(session: Session, result: Result) -> None:
    """The Diversity tab."""
    if len(result.learners) < 2:
        st.info("Diversity needs two learners. Add one in the sidebar.")
    else:
        _pairs(result)
    if session.is_current and not session.is_stored_only:
        _fitted(session, result)


def heatmap(result: Result, measure: str) -> tuple[str, str] | None:
    """Draw one measure for each pair of learners. Gives the pair that was clicked."""
    cell = render.chart(render.kept(result, plot.diversity, measure), "diversity", clickable=True)
    if not cell or cell["x"] == cell["y"]:
        return None
    order = clustered(result)
    return order[cell["y"]], order[cell["x"]]


def four_ways(result: Result, first: str, second: str) -> None:
    """One pair's table of right and wrong or, for regression, of close and far."""
    table = result.agreement(first, second)
    good = table.index[0]
    just_one = count(table.iloc[0, 1] + table.iloc[1, 0], "row")
    titles = result.titles
    with st.container(key="four_ways"):
        st.markdown(
            render.literal(
                f"{titles[first]} and {titles[second]}: just one of them is {good} on {just_one}, "
                f"where a stack can gain. Neither is {good} on {table.iloc[1, 1]:,}."
            )
        )
        table = table.add_prefix(f"{titles[second]} ")
        render.table(table.rename_axis(index=titles[first], columns=None), "pair")


def _pairs(result: Result) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        measure = choice("Measure", {key: one.title for key, one in measures_for(result.data.task).items()})
        _link_to_lesson()
    left, right = st.columns(2, gap="medium")
    with left:
        clicked = heatmap(result, measure)
    with right:
        render.chart(render.kept(result, plot.pair_gains), "pair gains")
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("##### One pair", anchors=False)
        four_ways(result, *_choose_pair(result, clicked))
    with right:
        render.chart(render.kept(result, plot.ambiguity), "ambiguity")


def _link_to_lesson() -> None:
    if st.button("Why does diversity matter?", icon=":material/school:", type="tertiary"):
        st.session_state.lesson = "diversity"
        st.switch_page(st.session_state.pages["how_it_works"], query_params={"tab": "Studies"})


def _choose_pair(result: Result, clicked: tuple[str, str] | None) -> tuple[str, str]:
    """Two boxes, which a new click on the heatmap sets too."""
    if clicked and clicked != st.session_state.get("clicked pair"):
        for label, name in zip(PAIR, clicked, strict=True):
            remember(label, name)
    st.session_state["clicked pair"] = clicked
    titles = dict(result.stack.titles)
    with st.container(horizontal=True, wrap=False):
        first = remembered_box(PAIR[0], titles, label_visibility="collapsed")
        others = {name: title for name, title in titles.items() if name != first}
        second = remembered_box(PAIR[1], others, label_visibility="collapsed")
    return first, second


@remembered
def _useful_columns(result: Result) -> list[str]:
    return Study(result.data, **dict(result.design)).useful_columns()


def _fitted(session: Session, result: Result) -> None:
    """Each learner trained on just one or two columns, so that its shape can be seen."""
    study = session.study
    columns = {name: name for name in _useful_columns(result)}
    if not columns:
        return
    st.markdown("##### What each learner makes of the columns", anchors=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        views = {"curves": "One column", "regions": "Two columns"}
        if not result.is_regression:
            views = dict(reversed(views.items()))
        view = choice("View", views, f"view of {result.data.task}") if len(columns) > 1 else "curves"
        x = remembered_box("Across", columns, width=240)
        if view == "regions":
            y = remembered_box("Up", {name: name for name in columns if name != x}, width=240)
    stack = result.stack
    if view == "curves":
        key: tuple[object, ...] = ("curves", session.key, x, result.positive)
        found = on_request(session, key, "Draw fitted curves", lambda job: study.fitted_curves(x, stack, job.progress))
        if found:
            render.chart(plot.fitted_curves(found), "fitted")
    else:
        label = "Draw the predictions" if result.is_regression else "Draw decision regions"
        key = ("regions", session.key, x, y)
        found = on_request(session, key, label, lambda job: study.regions(x, y, stack, job.progress))
        if found:
            render.chart(plot.regions(found), "regions")
