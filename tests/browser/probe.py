"""A page in place of the dashboard, which does with its visitor what the URL asks."""

import os
import time
from threading import Event
from types import SimpleNamespace

import streamlit as st

from stackviz.task import Classification
from stackviz.ui.serving import visitors

visitor = visitors.current()
workspace = visitor.workspace
visitor.kept("job", lambda: SimpleNamespace(close=lambda: print("The kept object was closed", flush=True)))
st.text(f"Uploads up to {st.get_option('server.maxUploadSize')} MB")

if name := st.query_params.get("upload"):
    from stackviz.data import Upload

    workspace.add_upload(Upload(name, b"a,b\n1,2\n"))
st.text(f"Holds: [{', '.join(source.name for source in workspace.sources())}]")

if "transfers" in st.query_params:
    from streamlit import runtime

    from stackviz.ui.serving.uploads import take_upload

    def take():
        workspace.add_upload(take_upload(st.session_state[box]))
        st.session_state.n_uploads += 1

    box = f"upload {st.session_state.setdefault('n_uploads', 0)}"
    st.file_uploader("Upload", key=box, on_change=take)
    st.text(f"Files in Streamlit's memory: {len(runtime.get_instance().uploaded_file_mgr.get_stats())}")
    st.download_button("Ready", "ready rows", "ready.csv", on_click="ignore")
    st.download_button("Deferred", lambda: "deferred rows", "deferred.csv", on_click="ignore")

if "fail" in st.query_params:
    raise RuntimeError("a secret")

if "run" in st.query_params:  # the worst case: a long fit that nothing cancels, awaited by the script itself
    import numpy as np

    from stackviz.engine.pool import LOCAL
    from stackviz.engine.scheduler import WorkItem
    from stackviz.engine.table import Table

    def long_fit(*_):
        os.write(1, b"A worker is busy\n")
        time.sleep(600)

    table = Table(np.zeros((10_000, 10)), np.zeros(10_000, dtype=int), Classification((0, 1)))
    list(LOCAL.run([WorkItem(None, long_fit, None, ())], table, 1, Event()))
