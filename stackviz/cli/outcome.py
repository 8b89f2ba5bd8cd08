"""A result as `stackviz run` prints it: for people, or as JSON."""

from typing import Any

from stackviz.analysis.result import Result
from stackviz.analysis.threshold import Decision
from stackviz.cli.inspect import summary
from stackviz.cli.terminal import Printer
from stackviz.learners.stack import STACK


def show(result: Result, decision: Decision | None) -> None:
    """Print the advice, the scores, the threshold if there is one, and the notes."""
    printer = Printer()
    verdict = result.verdict
    printer.line(f". {verdict.explanation}", lead=verdict.headline)
    guesses = result.data.notes_of("group", "time")
    for note in guesses:
        printer.line(f"{note.removesuffix('.')} with --no-{note.kind}.")
    printer.line()
    printer.line(result.data.name + summary(result.data))
    printer.line(f"{result.stack}; {len(result.plan.outer)} folds; {result.elapsed:.1f} s")
    _scores(printer, result)
    if decision:
        _threshold(printer, result, decision)
    printer.notes([note for note in result.notes if note not in guesses])


def as_json(result: Result, decision: Decision | None) -> dict[str, Any]:
    """The same for programs, with every metric."""
    verdict = result.verdict
    return {
        "verdict": {
            "advice": verdict.advice,
            "chance": verdict.chance,
            "outcome": verdict.outcome,
            "sentence": str(verdict),
            "best": verdict.best,
            **dict(zip(("gain", "low", "high"), verdict.gain, strict=True)),
        },
        "task": str(result.data.task),
        "metric": result.metric.key,
        "scores": result.scores.to_dict("index"),
        "fold_scores": result.fold_scores().to_dict("list"),
        "baseline": result.baseline(),
        "threshold": decision and {"value": decision.value, "table": decision.table.reset_index().to_dict("records")},
        "rows": len(result.data),
        "target": result.data.target,
        "classes": result.data.classes,
        "stack": result.stack.to_dict(),
        "design": result.design.model_dump(),
        "failures": dict(result.failures),
        "notes": result.notes,
        "seconds": result.elapsed,
        "versions": dict(result.versions),
    }


def _scores(printer: Printer, result: Result) -> None:
    metric = result.metric
    scores = result.score_table([metric.key], rival=result.verdict.stacked)
    columns = {
        result.rows_title("cv"): scores[f"cv_{metric.key}"],
        "± over folds": result.fold_scores(rival=True).std(),
    }
    if result.has_test:
        test = {"test": scores[f"test_{metric.key}"]}
        columns = test | columns if result.lead_rows == "test" else columns | test
    if not result.is_imported:
        columns["training"] = scores[f"train_{metric.key}"]
    if metric.in_target_units:
        columns = {title: column.map(metric.show) for title, column in columns.items()}
    if not result.is_imported:
        columns["fit seconds"] = scores["fit_seconds"].map("{:.2f}".format)
    rows = [(name, *(column[name] for column in columns.values())) for name in scores.index]
    printer.table((metric.name, *columns), rows, bold=STACK)
    if result.verdict.hindsight:
        printer.line(result.verdict.hindsight)
    printer.line(f"The baseline, {result.baseline_title()}, scores {metric.show(result.baseline())}.", style="dim")


def _threshold(printer: Printer, result: Result, decision: Decision) -> None:
    printer.line()
    printer.line(f": predict {result.data.classes[result.positive]!r} from {decision.value:.4f} up.", lead="Threshold")
    table = decision.table.drop(columns="rightly_passed").reset_index()
    table["cost"] = table["cost"].map("{:,.10g}".format)
    printer.table([name.replace("_", " ") for name in table.columns], table.to_dict("split")["data"])
