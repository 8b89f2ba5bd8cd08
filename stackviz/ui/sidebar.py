"""The recipe: data, target, base learners, meta learner, folds and features. The rest is under More."""

from collections import Counter
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from stackviz.data import BUILTINS, Knob, Upload
from stackviz.engine.design import MOST_FOLDS
from stackviz.errors import StackvizError
from stackviz.learners.catalogue import CATALOGUE
from stackviz.learners.combiners import COMBINERS
from stackviz.learners.stack import Learner
from stackviz.study import Spec
from stackviz.ui import learner_settings
from stackviz.ui.controls import guarded, mirror
from stackviz.ui.desk import Desk
from stackviz.ui.presets import PRESETS

_LEARNERS = "\n".join(f"- **{key}**: {entry.title}. {entry.description}" for key, entry in CATALOGUE.items())
_METAS = "\n".join(f"- **{key}**: {kind.description}" for key, kind in COMBINERS.items())


def show(desk: Desk) -> None:
    with st.container(gap="xsmall"):
        _source(desk)
        with suppress(StackvizError):  # the page says why the data cannot be used
            _target(desk)
            _recipe(desk)
            if (opened := st.expander("Learner settings", key="settings open", on_change="rerun")).open:
                with opened:
                    learner_settings.show(desk)
        with suppress(StackvizError):
            if (opened := st.expander("More", key="more open", on_change="rerun")).open:
                with opened:
                    _splitting(desk)
                    _stacking(desk)
        with st.popover("Classic set-ups", icon=":material/menu_book:", type="tertiary"):
            for name, spec in PRESETS.items():
                st.button(name, on_click=guarded(_use_preset, desk, spec, then="experiment"), width="stretch")


def _use_preset(desk: Desk, spec: Spec) -> None:
    desk.source, desk.spec = spec.data, spec
    desk.start_run()


def _source(desk: Desk) -> None:
    uploads = {source.id: source.name for source in desk.visitor.workspace.sources() if source.id not in BUILTINS}
    names = uploads | {key: builtin.title for key, builtin in BUILTINS.items()}
    names.setdefault(desk.source, desk.spec.data)
    for place, (source, name) in enumerate(uploads.items()):  # a box tells its options apart by their text
        if list(uploads.values()).count(name) > 1:
            names[source] = f"{name} ({list(uploads.values())[: place + 1].count(name)})"
    builtin = BUILTINS.get(desk.source)
    with st.container(horizontal=True, wrap=False, vertical_alignment="bottom", gap="xsmall"):
        mirror(
            st.selectbox,
            "Dataset",
            desk.source,
            lambda source: desk.choose_source(source, uploads.get(source, source)),
            options=list(names),
            format_func=names.get,
            help=f"{builtin.description}\n\n{builtin.credit}" if builtin else None,
        )
        if builtin and builtin.knobs:
            with st.popover("Adjust"):
                for knob in builtin.knobs:
                    _knob(desk, knob)
    key = f"upload {st.session_state.setdefault('uploads', 0)}"
    st.file_uploader("Or your own CSV, Excel or Parquet file", key=key, on_change=guarded(_take, desk, key))


def _knob(desk: Desk, knob: Knob) -> None:
    mirror(
        st.number_input,
        knob.label,
        type(knob.default)(desk.spec.options.knobs.get(knob.name, knob.default)),
        lambda value: desk.edit_options(knobs=desk.spec.options.knobs | {knob.name: value}),
        f"{desk.source} {knob.name}",
        min_value=knob.low,
        max_value=knob.high,
    )


def _take(desk: Desk, key: str) -> None:
    if file := st.session_state[key]:
        st.session_state.uploads += 1  # a fresh box lets go of the file, which the workspace now holds
        desk.upload(Upload(file.name, file.getvalue()))


def _target(desk: Desk) -> None:
    columns, target = list(desk.raw.frame.columns), desk.spec.options.target
    with suppress(StackvizError):
        target = desk.data.target
    mirror(
        st.selectbox,
        "Target",
        target if target in columns else None,
        lambda name: desk.set_role(name, "target"),
        options=columns,
        placeholder="The column to predict",
    )


def _recipe(desk: Desk) -> None:
    stack, folds = desk.stack, desk.spec.design.folds
    chosen = Counter(learner.key for learner in stack.learners)
    offered = [key for key, entry in CATALOGUE.items() if key in chosen or entry.installed]

    def pick(keys: list[str]) -> None:
        kept = [learner for learner in stack.learners if learner.key in keys]
        desk.edit_stack(learners=kept + [Learner(key) for key in keys if key not in chosen])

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
            lambda key: desk.edit_stack(meta=key),
            options=list(dict.fromkeys([*COMBINERS, *offered, meta])),
            help=f"What combines the base learners. Any of them can, or one of these:\n{_METAS}",
        )
    with right:
        mirror(
            st.selectbox,
            "Folds",
            folds,
            lambda count: desk.edit_design(folds=count),
            options=[*range(2, MOST_FOLDS + 1), "loo"],
            format_func=lambda count: "One out" if count == "loo" else str(count),
            help="How many parts the training rows are cut into. *One out* leaves out one row at a time.",
        )
    st.caption(f"{(COMBINERS[meta] if meta in COMBINERS else CATALOGUE[meta]).title} on top.")
    mirror(
        st.segmented_control,
        "The meta learner sees",
        stack.features,
        lambda features: desk.edit_stack(features=features),
        options=["probabilities", "labels"],
        format_func=str.capitalize,
        required=True,
        width="stretch",
    )


def _design(desk: Desk, widget: Any, label: str, name: str, **options: Any) -> None:
    mirror(widget, label, getattr(desk.spec.design, name), lambda value: desk.edit_design(**{name: value}), **options)


def _split_by(desk: Desk, role: str, label: str, help: str) -> None:
    columns, held = list(desk.raw.frame.columns), getattr(desk.spec.options, role)
    mirror(
        st.selectbox,
        label,
        held if held in columns else None,
        lambda name: desk.set_role(name, role) if name else desk.set_role(held, None),
        options=columns,
        index=None,
        placeholder="Choose a column",
        help=help,
    )


def _splitting(desk: Desk) -> None:
    design = partial(_design, desk)
    _split_by(desk, "group", "Split by group", "Rows with one value here, such as a patient's, never straddle a split.")
    _split_by(desk, "time", "Split in time order", "No model sees a row later than one that it predicts.")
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


def _stacking(desk: Desk) -> None:
    stack = desk.stack
    mirror(
        st.toggle,
        "Passthrough",
        stack.passthrough,
        lambda on: desk.edit_stack(passthrough=on),
        disabled=isinstance(stack.meta, str),
        help="Show the meta learner the original columns too. It needs a base learner, such as logistic, on top.",
    )
    mirror(
        st.radio,
        "New rows are predicted by",
        stack.final,
        lambda final: desk.edit_stack(final=final),
        options=["refit", "average"],
        format_func={"refit": "Learners refitted on all rows", "average": "The average of the fold models"}.get,
    )
    _design(
        desk,
        partial(st.number_input, value=None),
        "Too small to matter",
        "margin",
        min_value=0.0,
        step=0.001,
        format="%.3f",
        placeholder="0.005, or 1% of a loss",
        help="The verdict treats a smaller difference as none. For a loss it is a share of that loss.",
    )
    most = desk.runner.pool.width(-1)
    mirror(
        st.number_input, "Workers", desk.runner.width, partial(setattr, desk, "workers"), min_value=1, max_value=most
    )
