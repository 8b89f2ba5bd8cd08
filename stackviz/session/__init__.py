"""The owner of the dashboard's state. Pages read a `Session` and call its actions; nothing here knows Streamlit.

`setup` is what the controls say, `state` what follows from that, `session` the actions, and `resources` what one
visitor's tabs share.
"""

from stackviz.session.explorations import Exploration, Request
from stackviz.session.presets import PRESETS
from stackviz.session.resources import Resources
from stackviz.session.session import Session
from stackviz.session.setup import Setup
from stackviz.session.shown import Missing, Shown

__all__ = ["PRESETS", "Exploration", "Missing", "Request", "Resources", "Session", "Setup", "Shown"]
