"""The How it works page."""

from stackviz.ui.screens.how_it_works.page import show

__all__ = ["show"]
