"""The boxes for the group, time and weight columns, which are in the sidebar and on the Data page."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

import streamlit as st

from stackviz.errors import StackvizError
from stackviz.session import Session
from stackviz.ui.controls import mirror


def show(session: Session, place: str, width: int | Literal["stretch"] = "stretch") -> None:
    """Draw the three boxes, which work even while the table cannot be used. `place` tells two sets apart."""
    columns = list(session.raw.frame.columns)

    def box(role: str, label: str, change: Callable[[str | None], None], help: str) -> None:
        held = getattr(session.setup.options, role)
        with suppress(StackvizError):
            held = getattr(session.data.schema, role)  # chosen or guessed
        mirror(
            st.selectbox,
            label,
            held if held in columns else None,
            change,
            f"{place} {role} column",
            options=columns,
            index=None,
            placeholder="Choose a column",
            help=help,
            width=width,
        )

    together = "Rows that share a value here, such as one patient's, stay on the same side of every split."
    box("group", "Split by group", partial(session.split_by, "group"), together)
    in_order = "No model sees a row later than one that it predicts. It works together with a group."
    box("time", "Split in time order", partial(session.split_by, "time"), in_order)
    weighted = "A row with twice the weight counts twice, in training and in the scores."
    box("weight", "Weight of each row", partial(_weigh_by, session), weighted)


def _weigh_by(session: Session, name: str | None) -> None:
    if name is None:
        session.edit_options(weight=None)
    else:
        session.set_role(name, "weight")
