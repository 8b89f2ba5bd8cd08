"""Taking an experiment away: the report, the out-of-fold table, the code and the settings."""

from functools import partial

import streamlit as st

import stackviz as sv
from stackviz.export.script import command, config, script
from stackviz.session import Shown
from stackviz.study import Spec
from stackviz.ui import render


def show(shown: Shown, has_code: bool) -> None:
    """The Export button. Predictions that were made elsewhere have no code to make them again."""
    if st.session_state.pop("code asked", False):
        _code(shown.spec_as_run)
    ask_for_code = partial(st.session_state.update, {"export": False, "code asked": True})
    menu = st.popover("Export", icon=":material/ios_share:", key="export", on_change="rerun")
    if not menu.open:
        return
    with menu:
        st.download_button(
            "Download the report",
            lambda: sv.report(shown.result, threshold=shown.spec.threshold),
            "stackviz-report.html",
            "text/html",
            icon=":material/description:",
            help="One HTML file with the advice, settings and charts. It works offline.",
            on_click="ignore",
            width="stretch",
        )
        if has_code:
            st.button("Show the code", icon=":material/code:", width="stretch", on_click=ask_for_code)
        st.page_link(st.session_state.pages["predict"], label="Score new rows, or save the model")
        table = st.expander("The out-of-fold table", key="out of fold open", on_change="rerun")
        if table.open:
            with table:
                st.caption("Each model's prediction for each row, made while that row was held out.")
                render.format_buttons(shown.result.out_of_fold(), "out_of_fold")


@st.dialog("The code for this experiment", width="large")
def _code(spec: Spec) -> None:
    python, command_line = st.tabs(["Python", "Command line"])
    with python:
        st.markdown("Run this in the folder that holds the data, to get the same numbers.")
        st.code(text := script(spec), "python")
        st.download_button("Download experiment.py", text, "experiment.py", on_click="ignore")
    with command_line:
        st.markdown("Save the settings below beside the data, then run:")
        st.code(command(spec), "shell")
        st.code(text := config(spec), "json")
        st.download_button("Download experiment.json", text, "experiment.json", on_click="ignore")
