"""The peer of the dashboard: a Streamlit page with one switch and three charts, and no work behind them."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

st.title("Experiment")
kind = st.segmented_control("The meta learner sees", ["Probabilities", "Labels"], default="Probabilities")
rng = np.random.default_rng(len(kind))
st.plotly_chart(go.Figure(go.Scatter(x=rng.random(40).tolist(), y=rng.random(40).tolist(), mode="markers")))
st.plotly_chart(go.Figure(go.Heatmap(z=rng.random((2, 2)), texttemplate="%{z:.2f}")))
st.plotly_chart(go.Figure(go.Heatmap(z=rng.random((7, 7)), texttemplate="%{z:.2f}")))
