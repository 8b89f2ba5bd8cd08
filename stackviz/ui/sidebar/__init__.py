"""The sidebar, which is the same on every page."""

from stackviz.ui.sidebar.panel import show

__all__ = ["show"]
