"""Taking an experiment away: the report, the code and the settings."""

from functools import partial

import streamlit as st

import stackviz as sv
from stackviz.export.script import config, script
from stackviz.session import Shown
from stackviz.study import Spec


def show(shown: Shown) -> None:
    """The Export button."""
    with st.popover("Export", icon=":material/ios_share:", key="export", on_change="rerun"):
        st.download_button(
            "Download the report",
            lambda: sv.report(shown.result, threshold=shown.spec.threshold),
            "stackviz-report.html",
            "text/html",
            icon=":material/description:",
            help="One HTML file with the verdict, settings and charts. It works offline.",
            on_click="ignore",
            width="stretch",
        )
        close = partial(st.session_state.update, export=False)
        asked = st.button("Show the code", icon=":material/code:", width="stretch", on_click=close)
        st.page_link(st.session_state.pages["predict"], label="Score new rows, or save the model")
    if asked:
        _code(shown.spec_as_run)


@st.dialog("The code for this experiment", width="large")
def _code(spec: Spec) -> None:
    python, command = st.tabs(["Python", "Command line"])
    with python:
        st.markdown("Run this in the folder that holds the data, to get the same numbers.")
        st.code(text := script(spec), "python")
        st.download_button("Download experiment.py", text, "experiment.py", on_click="ignore")
    with command:
        st.markdown("Save this beside the data, then run `stackviz run --config experiment.json`.")
        st.code(text := config(spec), "json")
        st.download_button("Download experiment.json", text, "experiment.json", on_click="ignore")
