"""The recipe: data, target, base learners, meta learner, folds and features. The rest is under More."""

from collections import Counter
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from stackviz.data import BUILTINS, Knob, Upload
from stackviz.engine.design import MAX_FOLDS
from stackviz.errors import StackvizError
from stackviz.learners.catalogue import CATALOGUE
from stackviz.learners.combiners import COMBINERS
from stackviz.learners.stack import Learner
from stackviz.study import Spec
from stackviz.ui.controls import guarded, mirror
from stackviz.ui.presets import PRESETS
from stackviz.ui.session import Session
from stackviz.ui.sidebar import learner_settings

_LEARNERS = "\n".join(f"- **{key}**: {entry.title}. {entry.description}" for key, entry in CATALOGUE.items())
_METAS = "\n".join(f"- **{key}**: {kind.description}" for key, kind in COMBINERS.items())


def show(session: Session) -> None:
    with st.container(gap="xsmall"):
        _source(session)
        with suppress(StackvizError):  # the page says why the data cannot be used
            _target(session)
            _recipe(session)
            if (opened := st.expander("Learner settings", key="settings open", on_change="rerun")).open:
                with opened:
                    learner_settings.show(session)
        with suppress(StackvizError):
            if (opened := st.expander("More", key="more open", on_change="rerun")).open:
                with opened:
                    _splitting(session)
                    _stacking(session)
        with st.popover("Classic set-ups", icon=":material/menu_book:", type="tertiary"):
            for name, spec in PRESETS.items():
                st.button(name, on_click=guarded(_use_preset, session, spec, then="experiment"), width="stretch")


def _use_preset(session: Session, spec: Spec) -> None:
    session.source, session.spec = spec.data, spec
    session.start_run()


def _source(session: Session) -> None:
    uploads = {source.id: source.name for source in session.visitor.workspace.sources() if source.id not in BUILTINS}
    names = uploads | {key: builtin.title for key, builtin in BUILTINS.items()}
    names.setdefault(session.source, session.spec.data)
    for place, (source, name) in enumerate(uploads.items()):  # a box tells its options apart by their text
        if list(uploads.values()).count(name) > 1:
            names[source] = f"{name} ({list(uploads.values())[: place + 1].count(name)})"
    builtin = BUILTINS.get(session.source)
    with st.container(horizontal=True, wrap=False, vertical_alignment="bottom", gap="xsmall"):
        mirror(
            st.selectbox,
            "Dataset",
            session.source,
            lambda source: session.choose_source(source, uploads.get(source, source)),
            options=list(names),
            format_func=names.get,
            help=f"{builtin.description}\n\n{builtin.credit}" if builtin else None,
        )
        if builtin and builtin.knobs:
            with st.popover("Adjust"):
                for knob in builtin.knobs:
                    _knob(session, knob)
    key = f"upload {st.session_state.setdefault('uploads', 0)}"
    st.file_uploader("Or your own CSV, Excel or Parquet file", key=key, on_change=guarded(_take, session, key))


def _knob(session: Session, knob: Knob) -> None:
    mirror(
        st.number_input,
        knob.label,
        type(knob.default)(session.spec.options.knobs.get(knob.name, knob.default)),
        lambda value: session.edit_options(knobs=session.spec.options.knobs | {knob.name: value}),
        f"{session.source} {knob.name}",
        min_value=knob.low,
        max_value=knob.high,
    )


def _take(session: Session, key: str) -> None:
    if file := st.session_state[key]:
        st.session_state.uploads += 1  # a fresh box lets go of the file, which the workspace now holds
        session.upload(Upload(file.name, file.getvalue()))


def _target(session: Session) -> None:
    columns, target = list(session.raw.frame.columns), session.spec.options.target
    with suppress(StackvizError):
        target = session.data.target
    mirror(
        st.selectbox,
        "Target",
        target if target in columns else None,
        lambda name: session.set_role(name, "target"),
        options=columns,
        placeholder="The column to predict",
    )


def _recipe(session: Session) -> None:
    stack, folds = session.stack, session.spec.design.folds
    chosen = Counter(learner.key for learner in stack.learners)
    offered = [key for key, entry in CATALOGUE.items() if key in chosen or entry.installed]

    def pick(keys: list[str]) -> None:
        kept = [learner for learner in stack.learners if learner.key in keys]
        session.edit_stack(learners=kept + [Learner(key) for key in keys if key not in chosen])

    mirror(
        st.pills,
        "Base learners",
        list(chosen),
        pick,
        format_func=lambda key: f"{key} ×{chosen[key]}" if chosen[key] > 1 else key,
        options=offered,
        selection_mode="multi",
        help=_LEARNERS,
        wrap=True,
        size="small",
    )
    meta = stack.meta if isinstance(stack.meta, str) else stack.meta.kind
    left, right = st.columns([3, 2], gap="xsmall", wrap=False)
    with left:
        mirror(
            st.selectbox,
            "Meta learner",
            meta,
            lambda key: session.edit_stack(meta=key),
            options=list(dict.fromkeys([*COMBINERS, *offered, meta])),
            help=f"What combines the base learners. Any of them can, or one of these:\n{_METAS}",
        )
    with right:
        mirror(
            st.selectbox,
            "Folds",
            folds,
            lambda count: session.edit_design(folds=count),
            options=[*range(2, MAX_FOLDS + 1), "loo"],
            format_func=lambda count: "One out" if count == "loo" else str(count),
            help="How many parts the training rows are cut into. *One out* leaves out one row at a time.",
        )
    st.caption(f"{(COMBINERS[meta] if meta in COMBINERS else CATALOGUE[meta]).title} on top.")
    mirror(
        st.segmented_control,
        "The meta learner sees",
        stack.features,
        lambda features: session.edit_stack(features=features),
        options=["probabilities", "labels"],
        format_func=str.capitalize,
        required=True,
        width="stretch",
    )


def _design(session: Session, widget: Any, label: str, name: str, **options: Any) -> None:
    mirror(
        widget, label, getattr(session.spec.design, name), lambda value: session.edit_design(**{name: value}), **options
    )


def _split_by(session: Session, role: str, label: str, help: str) -> None:
    columns, held = list(session.raw.frame.columns), getattr(session.spec.options, role)
    mirror(
        st.selectbox,
        label,
        held if held in columns else None,
        lambda name: session.set_role(name, role) if name else session.set_role(held, None),
        options=columns,
        index=None,
        placeholder="Choose a column",
        help=help,
    )


def _splitting(session: Session) -> None:
    design = partial(_design, session)
    _split_by(
        session, "group", "Split by group", "Rows with one value here, such as a patient's, never straddle a split."
    )
    _split_by(session, "time", "Split in time order", "No model sees a row later than one that it predicts.")
    design(st.slider, "Test share", "test_size", min_value=0.0, max_value=0.5, step=0.05, format="percent")
    design(st.number_input, "Seed", "seed", min_value=0, max_value=2**31 - 1)
    design(
        st.selectbox,
        "Copied rows",
        "copies",
        options=list(copies := {"auto": "Decide from the data", "together": "Keep together", "apart": "Split freely"}),
        format_func=copies.get,
        help="A row with a copy on the other side of a split is trivial to predict, which flatters the scores.",
    )
    design(st.toggle, "Blending", "blend", help="Train the meta learner on one holdout, not on every fold.")
    design(st.toggle, "Balanced class weights", "balanced", help="Rare classes count as much as common ones.")


def _stacking(session: Session) -> None:
    stack = session.stack
    mirror(
        st.toggle,
        "Passthrough",
        stack.passthrough,
        lambda on: session.edit_stack(passthrough=on),
        disabled=isinstance(stack.meta, str),
        help="Show the meta learner the original columns too. It needs a base learner, such as logistic, on top.",
    )
    mirror(
        st.radio,
        "New rows are predicted by",
        stack.final,
        lambda final: session.edit_stack(final=final),
        options=["refit", "average"],
        format_func={"refit": "Learners refitted on all rows", "average": "The average of the fold models"}.get,
    )
    _design(
        session,
        partial(st.number_input, value=None),
        "Too small to matter",
        "margin",
        min_value=0.0,
        step=0.001,
        format="%.3f",
        placeholder="0.005, or 1% of a loss",
        help="The verdict treats a smaller difference as none. For a loss it is a share of that loss.",
    )
    most = session.runner.pool.width(-1)
    mirror(
        st.number_input,
        "Workers",
        session.runner.width,
        partial(setattr, session, "workers"),
        min_value=1,
        max_value=most,
    )
