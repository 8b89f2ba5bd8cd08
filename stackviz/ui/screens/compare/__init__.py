"""The Compare page, with a module for each tab."""

from stackviz.ui.screens.compare.page import show

__all__ = ["show"]
