"""A way to draw every chart of `sv.plot` for one study."""

from functools import cache, partial

import stackviz as sv

OF_A_RESULT = [
    "stack",
    "fold_scores",
    "differences",
    "confusion",
    "confusions",
    "predicted_actual",
    "residuals",
    "coverage",
    "curve",
    "diversity",
    "error_correlation",
    "pair_gains",
    "ambiguity",
    "mistake_map",
    "weights",
    "drop_one",
]


def gallery(study, stack, other="other"):
    """For each chart, a function that draws it. A key is the chart's name, then any word on the variant."""
    plot = sv.plot
    data = study.data
    result = study.run(stack)
    by_mlr = study.run(stack.but(meta="mlr"))
    both = sv.compare({"first": result, other: by_mlr, "blended": study.but(blend=True).run(stack)})
    x, y, *_ = study.useful_columns()
    row = result.predictions().first_valid_index()
    sweep = cache(lambda: study.sweep(stack, meta=["pool", "mean"], final=["refit", "average"]))
    return {
        **{name: partial(getattr(plot, name), result) for name in OF_A_RESULT},
        "weights mlr": lambda: plot.weights(by_mlr),
        "curve calibration": lambda: plot.curve(result, "calibration"),
        "confusion shares": lambda: plot.confusion(result, stack.names[1], "test", shares=True),
        "trace": lambda: plot.trace(result, row),
        "arithmetic": lambda: plot.arithmetic(result, row),
        "arithmetic mlr": lambda: plot.arithmetic(by_mlr, row),
        "segments": lambda: plot.segments(result, x),
        "segment_finds": lambda: plot.segment_finds(result, x),
        "threshold": lambda: plot.threshold(result.threshold(sv.Threshold(rule="recall", share=0.9))),
        "compared_scores": lambda: plot.compared_scores(both),
        "compared_gains": lambda: plot.compared_gains(both),
        "compared_costs": lambda: plot.compared_costs(both),
        "compared_folds": lambda: plot.compared_folds(both, other),
        "confusion_difference": lambda: plot.confusion_difference(both, other),
        "importance": lambda: plot.importance(study.importance(stack), result.metric),
        "reasons": lambda: plot.reasons(study.explain(data.frame.index[0], stack)),
        "regions": lambda: plot.regions(study.regions(x, y, stack)),
        "fitted_curves": lambda: plot.fitted_curves(study.fitted_curves(x, stack)),
        "finding": lambda: plot.finding(study.lesson("size", stack)),
        "sweep": lambda: plot.sweep(study.sweep(stack, meta=["pool", "mean", "mlr"])),
        "sweep grid": lambda: plot.sweep(sweep()),
        "search": lambda: plot.search(study.search(stack.learners)),
        "target": lambda: plot.target(data),
        "class_balance": lambda: plot.class_balance(data),
        "column": lambda: plot.column(data, x),
        "column last": lambda: plot.column(data, data.features.columns[-1]),
        "stack_so_far": lambda: plot.stack_so_far(data, stack, sv.Progress()),
    }
