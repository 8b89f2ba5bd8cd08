"""Do the learners fail on different rows, and does that pay?"""

import streamlit as st

from stackviz import plot
from stackviz.analysis.diversity import MEASURES, clustered
from stackviz.analysis.result import Result
from stackviz.session import Session
from stackviz.ui import render
from stackviz.ui.controls import choice
from stackviz.ui.progress import on_request


def show(session: Session, result: Result) -> None:
    """The Diversity tab."""
    if len(result.learners) < 2:
        st.info("Diversity needs two learners. Add one in the sidebar.")
    else:
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            measure = choice("Measure", {key: measure.title for key, measure in MEASURES.items()})
            link_to_lesson()
        left, right = st.columns(2, gap="medium")
        with left:
            pair = heatmap(result, measure)
        with right:
            render.chart(plot.pair_gains(result), "pair gains")
        if pair:
            four_ways(result, *pair)
        else:
            st.caption("Click a cell for that pair's table of right and wrong.")
        with st.expander("Every pair, as a table"):
            columns = {
                "correlation": render.number("Error correlation"),
                "gain": render.number("Gain from averaging", 4),
            }
            render.table(result.pair_gains(), "pairs", columns, index=False)
    if session.is_current and not session.is_stored_only:
        _regions(session, result)


def link_to_lesson() -> None:
    """A button that leads to the study of diversity."""
    if st.button("Why does diversity matter?", icon=":material/school:"):
        st.session_state.lesson = "diversity"
        st.switch_page(st.session_state.pages["how_it_works"], query_params={"tab": "Studies"})


def heatmap(result: Result, measure: str) -> tuple[str, str] | None:
    """Gives the pair that was clicked."""
    cell = render.chart(plot.diversity(result, measure), "diversity", clickable=True)
    order = clustered(result)
    return (order[cell["y"]], order[cell["x"]]) if cell and cell["x"] != cell["y"] else None


def four_ways(result: Result, first: str, second: str) -> None:
    """One pair's table of right and wrong."""
    table = result.agreement(first, second)
    with st.container(border=True, key="four_ways"):
        st.markdown(
            render.literal(
                f"{first} and {second}: just one of them is right on {table.iloc[0, 1] + table.iloc[1, 0]:,} rows, "
                f"where a stack can gain. Neither is right on {table.iloc[1, 1]:,}."
            )
        )
        render.table(table.add_prefix(f"{first} ", axis=0).add_prefix(f"{second} ").rename_axis(None), "pair")


def _regions(session: Session, result: Result) -> None:
    numbers = [column.name for column in result.data.schema.features if column.role == "number"]
    if len(numbers) < 2:
        return
    st.markdown("##### See the boundaries", anchors=False)
    with st.container(horizontal=True):
        x = st.selectbox("Across", numbers, width=240)
        y = st.selectbox("Up", numbers, index=1, width=240)
    study = session.study
    stack = result.stack
    key = ("regions", session.key, x, y)
    if found := on_request(session, key, "Draw decision regions", lambda job: study.regions(x, y, stack, job.progress)):
        render.chart(plot.regions(found), "regions")
