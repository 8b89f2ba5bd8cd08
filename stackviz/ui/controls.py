"""Widgets that mirror the session, and callbacks that carry a click to one of its actions."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import streamlit as st
from streamlit.typing import UploadedFile

from stackviz.data import Upload
from stackviz.errors import StackvizError
from stackviz.ui.serving.uploads import take_upload


def guarded(action: Callable[..., object], *arguments: Any, then: str | None = None) -> Callable[[], None]:
    """A callback that reports a refusal instead of raising it. `then` names a page to go to."""

    def act() -> None:
        try:
            action(*arguments)
            st.session_state.go_to = then
        except StackvizError as error:
            tell(str(error))

    return act


def tell(message: str) -> None:
    """Have the frame show a passing message."""
    st.session_state.message = message


@contextmanager
def mirroring(page: str) -> Iterator[None]:
    """Wrap the drawing of a page, so that `mirror` knows which widgets the browser has."""
    if st.session_state.get("mirrored page") != page:  # the browser rebuilds each widget from its defaults
        st.session_state.update({"mirrored page": page, "delivered": {}})
    drawn = st.session_state.drawn = {}
    yield
    st.session_state.delivered = drawn  # a run that is interrupted never gets here


def mirror(
    widget: Callable[..., Any],
    label: str,
    value: Any,
    change: Callable[[Any], object],
    key: str = "",
    hidden: bool = False,
    **options: Any,
) -> None:
    """A widget that shows `value` and hands a new one to `change`. If that refuses it, the widget springs back.

    The value is sent only when the browser lacks it: sent on every run, it would undo a click that is on its way.
    A widget that is `hidden` in a popover is not built until that opens, so its value is always sent.
    """
    key = key or label
    state = st.session_state
    labels = [options.get("format_func", str)(one) for one in options.get("options", ())]
    if hidden or key not in state or state[key] != value or state.delivered.get(key) != labels:
        state[key] = value
        state.delivered.pop(key, None)
    state.drawn[key] = labels
    widget(label, key=key, on_change=guarded(lambda: change(st.session_state[key])), **options)


def choice(label: str, options: dict[Any, str], key: str = "") -> Any:
    """A small switch between a few views. Its options are our own words, never the user's."""
    return st.segmented_control(
        label,
        list(options),
        default=next(iter(options)),
        format_func=options.__getitem__,
        required=True,
        key=f"{key or label} of {len(options)}",
        label_visibility="collapsed",
        persist_state="session",
    )


def remembered_box(label: str, options: Mapping[Any, str], **look: Any) -> Any:
    """A box that chooses what to look at. It gives the last choice under this label, or else the first option."""
    value = st.session_state.get(f"chosen {label}")
    if value not in options:
        value = next(iter(options))
    texts = told_apart(options)
    mirror(st.selectbox, label, value, partial(remember, label), options=list(texts), format_func=texts.get, **look)
    return value


def remember(label: str, value: Any) -> None:
    """Set the choice of a `remembered_box`."""
    st.session_state[f"chosen {label}"] = value


def told_apart(texts: Mapping[Any, str]) -> dict[Any, str]:
    """A box knows its options by their text, so a text that comes again gets a number."""
    seen: Counter[str] = Counter()
    numbered = {}
    for option, text in texts.items():
        seen[text] += 1
        numbered[option] = text if seen[text] == 1 else f"{text} ({seen[text]})"
    return numbered


def uploader(label: str, take: Callable[[Upload], object]) -> None:
    """An upload box that hands its file to `take`, and then lets go of it."""
    n_taken = st.session_state.setdefault(f"{label} count", 0)
    key = f"{label} {n_taken}"

    def hand_over() -> None:
        file = st.session_state[key]
        if isinstance(file, UploadedFile):  # a click just after an upload reports the file again, as deleted
            st.session_state[f"{label} count"] = n_taken + 1  # under a new key the box is empty
            take(take_upload(file))

    st.file_uploader(label, key=key, on_change=guarded(hand_over))
