"""Every chart as a Plotly figure. Each has a title, and a line on how to read it in `layout.meta["reading"]`."""

from stackviz.plot.comparisons import (
    compared_costs,
    compared_folds,
    compared_gains,
    compared_scores,
    confusion_difference,
    finding,
    search,
    sweep,
)
from stackviz.plot.contribution import drop_one, importance, weights
from stackviz.plot.curves import curve, threshold
from stackviz.plot.diagram import stack, stack_so_far
from stackviz.plot.diversity import diversity, error_correlation, pair_gains, regions
from stackviz.plot.mistakes import confusion, confusions, mistake_map, trace
from stackviz.plot.scores import differences, fold_scores, folds_so_far
from stackviz.plot.table import class_balance, column

__all__ = [
    "class_balance",
    "column",
    "compared_costs",
    "compared_folds",
    "compared_gains",
    "compared_scores",
    "confusion",
    "confusion_difference",
    "confusions",
    "curve",
    "differences",
    "diversity",
    "drop_one",
    "error_correlation",
    "finding",
    "fold_scores",
    "folds_so_far",
    "importance",
    "mistake_map",
    "pair_gains",
    "regions",
    "search",
    "stack",
    "stack_so_far",
    "sweep",
    "threshold",
    "trace",
    "weights",
]
