"""The script that Streamlit runs on every click. It paints the frame before it imports anything slow."""

from functools import partial
from importlib import import_module
from pathlib import Path

import streamlit as st

from stackviz.ui.serving import warmup

PAGES = {
    "experiment": ":material/science:",
    "how_it_works": ":material/school:",
    "data": ":material/table:",
    "compare": ":material/compare_arrows:",
    "search": ":material/travel_explore:",
    "predict": ":material/output:",
    "import": ":material/input:",
}


def show(name: str) -> None:
    """Draw a page, once the libraries that it needs have loaded."""
    if "session" not in st.session_state:
        with st.spinner("Loading the learners"):
            warmup.ready()
    import_module("stackviz.ui.frame").show(name)


logo, icon = (Path(__file__).with_name(name).read_text() for name in ("logo.svg", "icon.svg"))
st.set_page_config(page_title="stackviz", page_icon=icon, layout="wide", initial_sidebar_state=320)
st.logo(logo, icon_image=icon, size="large")
st.session_state.pages = {
    name: st.Page(
        partial(show, name),
        title=name.replace("_", " ").capitalize(),
        icon=symbol,
        url_path=name,
        default=name == "experiment",
    )
    for name, symbol in PAGES.items()
}
st.navigation(list(st.session_state.pages.values()), position="top").run()
