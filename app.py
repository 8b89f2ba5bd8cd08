"""The dashboard for `streamlit run app.py`. The `stackviz` command opens the same one."""

import streamlit as st

from stackviz.ui.serving import server

app = st.App(server.SCRIPT, **server.prepare())
