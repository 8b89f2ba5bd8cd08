"""Every chart as a Plotly figure, with the numbers behind it in `table` and a line on how to read it in `reading`.

A chart whose subject belongs to one task raises `SettingError` for the other.
"""

from stackviz.plot.by_segment import segment_finds, segments
from stackviz.plot.comparisons import (
    compared_costs,
    compared_folds,
    compared_gains,
    compared_scores,
    confusion_difference,
    finding,
)
from stackviz.plot.contribution import drop_one, importance, weights
from stackviz.plot.curves import curve, threshold
from stackviz.plot.diagram import stack, stack_so_far
from stackviz.plot.diversity import ambiguity, diversity, error_correlation, pair_gains
from stackviz.plot.fitted import fitted_curves, regions
from stackviz.plot.mistakes import confusion, confusions, mistake_map
from stackviz.plot.one_row import trace
from stackviz.plot.regression import coverage, predicted_actual, residuals
from stackviz.plot.scores import differences, fold_scores
from stackviz.plot.searches import search, sweep
from stackviz.plot.table import class_balance, column, target
from stackviz.plot.teaching import arithmetic
from stackviz.plot.why import reasons

__all__ = [
    "ambiguity",
    "arithmetic",
    "class_balance",
    "column",
    "compared_costs",
    "compared_folds",
    "compared_gains",
    "compared_scores",
    "confusion",
    "confusion_difference",
    "confusions",
    "coverage",
    "curve",
    "differences",
    "diversity",
    "drop_one",
    "error_correlation",
    "finding",
    "fitted_curves",
    "fold_scores",
    "importance",
    "mistake_map",
    "pair_gains",
    "predicted_actual",
    "reasons",
    "regions",
    "residuals",
    "search",
    "segment_finds",
    "segments",
    "stack",
    "stack_so_far",
    "sweep",
    "target",
    "threshold",
    "trace",
    "weights",
]
