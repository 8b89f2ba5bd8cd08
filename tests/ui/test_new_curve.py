"""A curve that is added as docs/architecture.md says shows on its tab."""

import json

from streamlit.testing.v1 import AppTest

from stackviz.analysis.curves import CURVES, Curve, Cuts
from tests.session.conftest import QUICK, User, shop


def lift(rows):
    cuts = Cuts.of(rows).thinned()
    flagged = cuts.flagged[1:] / cuts.flagged[-1]
    return flagged, cuts.recall[1:] / flagged


def curves_tab(session):
    from stackviz.ui.controls import mirroring
    from stackviz.ui.screens.experiment import curves

    with mirroring("experiment"):
        curves.show(session, session.shown.result)


def test_a_new_curve_joins_the_others_on_their_tab(tmp_path, monkeypatch):
    monkeypatch.setitem(CURVES, "lift", Curve("Lift", "Share of rows", "Lift", "Higher is better.", lift))
    user = User(tmp_path)
    session = user.restart()
    session.upload(shop())
    session.use(QUICK)
    user.run()
    try:
        page = AppTest.from_function(curves_tab, args=(session,), default_timeout=120).run()
    finally:
        session.resources.close()

    assert not page.exception
    layouts = [json.loads(chart.proto.spec)["layout"] for chart in page.get("plotly_chart")]
    assert [layout["title"]["text"] for layout in layouts] == [curve.title for curve in CURVES.values()]
    assert "range" not in layouts[-1]["yaxis"]  # a lift goes above 100%
    assert "Higher is better." in [caption.value.replace("\\", "") for caption in page.caption]
