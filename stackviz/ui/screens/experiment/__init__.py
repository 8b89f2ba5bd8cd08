"""The Experiment page: its heading, status and verdict, and a module for each tab."""

from stackviz.ui.screens.experiment.page import show

__all__ = ["show"]
