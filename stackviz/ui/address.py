"""The address bar, which names the experiment on screen."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from stackviz.session import Session

PARAMETER = "experiment"

# Streamlit adds a step to the browser's history for a page and for each change to its parameters: up to three for one
# click, the first two of which lead nowhere. So all that follows one act of the user's shares one step.
_ONE_STEP = """<span id="one-step"></span><script>
if (!window.stepsAreMerged) {
    window.stepsAreMerged = true;
    const push = history.pushState.bind(history);
    let isNewAct = false;
    for (const act of ["click", "keydown", "change", "drop", "popstate"]) {
        window.addEventListener(act, () => { isNewAct = true; }, true);
    }
    history.pushState = (...step) => {
        if (isNewAct) push(...step); else history.replaceState(...step);
        isNewAct = false;
    };
}
</script>"""


def merge_steps() -> None:
    """Have one Back undo one click."""
    st.html(_ONE_STEP, unsafe_allow_javascript=True)


def follow(session: Session, is_new_tab: bool) -> None:
    """Open the experiment in the address, after a page load or Back or Forward.

    Never after a click: that carries the address as it was when it left the browser, which may be out of date.
    """
    context = get_script_run_ctx()
    asked = st.query_params.get(PARAMETER)
    if asked and (is_new_tab or (context and context.is_history_navigation)):
        session.follow_link(asked)


def update(session: Session) -> None:
    """Name the result on screen, also while a newer one is awaited: a step with no name would be dead to Back."""
    if session.missing:
        id: str | None = session.missing.id
    else:
        id = session.shown and session.shown.experiment
    if id != st.query_params.get(PARAMETER):
        st.query_params.from_dict({PARAMETER: id} if id else {})
