"""What a report says, and in which order."""

from collections.abc import Iterable

import pandas as pd

from stackviz import plot
from stackviz.analysis.compare import Comparison, settings_of
from stackviz.analysis.result import Result
from stackviz.analysis.scores import ROWS, baseline
from stackviz.analysis.threshold import USUAL, Threshold
from stackviz.data.notes import count
from stackviz.export.blocks import Block, Chart, Contents, Grid, Points
from stackviz.learners.stack import STACK
from stackviz.plot.style import capitalised, sentences

MAX_CLASSES_SIDE_BY_SIDE = 30
_whole = "{:,.0f}".format
_share = "{:.1%}".format
_seconds = "{:,.2f} s".format


def of_result(result: Result, rule: Threshold | None) -> Contents:
    """The report of one experiment and, if there is a rule, of its threshold."""
    verdict = result.verdict
    at_usual = f", at the usual {USUAL}" if rule else ""
    sections = {
        "": _head(result),
        "How well does each do?": _scores(result),
        "Which rows should be flagged?": _threshold(result, rule) if rule else [],
        f"How does it go wrong{at_usual}?": _errors(result) if result.is_regression else _mistakes(result),
        f"Where is it weak{at_usual}?": _weak_segments(result),
        "What does each learner add?": _contributions(result),
        "How was this measured?": _method(result),
    }
    answer = [
        verdict.chance_text,
        sentences(verdict.gain_text, verdict.proof_text, verdict.cost_text),
        result.threshold(rule).sentence(result.classes[result.positive]) if rule else "",
    ]
    return Contents(
        about=_about(result),
        headline=verdict.headline,
        answer=_distinct(answer),
        cautions=_distinct([*_cautions(result), verdict.picked_text, "" if verdict.alarm else verdict.caution]),
        key_figures=_key_figures(result),
        sections={title: blocks for title, blocks in sections.items() if blocks},
        versions=result.versions,
    )


def of_comparison(comparison: Comparison) -> Contents:
    """The report of several experiments."""
    reference = comparison.reference
    metric = comparison.metric
    results = comparison.results
    others = [name for name in results if name != reference]
    columns = {
        "score": ("Cross-validated", metric.show),
        "test_score": ("Test", metric.show),
        "gain": ("Gain over the reference", lambda gain: metric.number(gain, signed=True)),
        "fit_seconds": ("To train", _seconds),
    }
    sections: dict[str, list[Block]] = {
        "How well does each do?": [
            Chart(plot.compared_scores(comparison)),
            Chart(plot.compared_gains(comparison)),
            Grid(metric.title, comparison.table, columns, marked=reference),
        ]
    }
    if comparison.table["fit_seconds"].notna().any():
        sections["How well does each do?"].append(Chart(plot.compared_costs(comparison)))
    for name in filter(comparison.paired, others):
        blocks: list[Block] = [Chart(plot.compared_folds(comparison, name))]
        if not results[name].is_regression:
            blocks.append(Chart(plot.confusion_difference(comparison, name)))
        sections[f"{name}, against {reference}"] = blocks

    settings = pd.DataFrame({name: settings_of(result) for name, result in results.items()}).fillna("")
    verdicts = pd.Series({name: str(result.verdict) for name, result in results.items()})
    method: list[Block] = [
        Grid("Settings", settings.rename(index=capitalised), wide=True),
        Grid("Should you stack?", verdicts.to_frame("Advice"), wide=True),
    ]
    if notes := _distinct(note for result in results.values() for note in result.notes):
        method.append(Points("Notes", notes))
    if corrections := _distinct(one for result in results.values() for one in result.data.corrections):
        method.append(Points("Your corrections", corrections))
    picked = [f"“{name}”: {result.verdict.picked_text}" for name, result in results.items() if result.picked]
    return Contents(
        about=" · ".join(_distinct(result.data.name for result in results.values())),
        headline=f"{count(len(results), 'experiment')} compared",
        answer=[comparison.sentence(name) for name in others],
        cautions=_distinct([*(note for result in results.values() for note in _cautions(result)), *picked]),
        key_figures={},
        sections=sections | {"How was this measured?": method},
        versions=results[reference].versions,
    )


def _distinct(texts: Iterable[str]) -> list[str]:
    """Each of the texts once, without the empty ones."""
    return list(dict.fromkeys(filter(None, texts)))


def _about(result: Result) -> str:
    data = result.data
    aim = f"regression on {data.target}" if result.is_regression else f"{len(data.classes)} classes of {data.target}"
    features = count(len(data.schema.features), "feature") if data.schema.features else ""
    return " · ".join(filter(None, [data.name, count(len(data), "row"), features, aim]))


def _cautions(result: Result) -> list[str]:
    """Possible leaks, a guessed split, and test rows that are unlike the others."""
    return list(result.data.notes_of("leak", "group", "time", "drift"))


def _key_figures(result: Result) -> dict[str, str]:
    verdict = result.verdict
    metric = result.metric
    is_of_picking = verdict.rows == "cv" and result.picked is not None and result.picked.metric == metric.key
    subject = "the stack" if verdict.stacked else verdict.best_title
    label = f"{metric.title} of {'picking like this' if is_of_picking else subject}"
    if not verdict.is_nested:
        label += ", test rows" if verdict.rows == "test" else ", not nested"
    scores = {label: verdict.score}
    if verdict.stacked:
        scores["Best single learner"] = verdict.rival_score
    scores[capitalised(result.baseline_title())] = baseline(result, rows=verdict.rows)
    if result.has_test and verdict.rows == "cv":
        scores[f"{capitalised(subject)} on the test rows"] = result.interval(STACK, "test").value
    return {label: metric.show(score) for label, score in scores.items()}


def _head(result: Result) -> list[Block]:
    folds = Chart(plot.fold_scores(result))
    return [Chart(plot.stack(result)), folds] if result.verdict.stacked else [folds]


def _scores(result: Result) -> list[Block]:
    verdict = result.verdict
    key = result.metric.key
    show = result.metric.show
    table = result.score_table(rival=verdict.stacked).rename(index=result.titles)
    columns = {f"{rows}_{key}": (capitalised(result.rows_title(rows)), show) for rows in ROWS}
    columns["fit_seconds"] = ("To train", _seconds)
    known = {name: column for name, column in columns.items() if name == f"cv_{key}" or table[name].notna().any()}
    if result.is_imported:
        advice = "These predictions were made elsewhere, so the stack's cross-validated score can be optimistic."
    elif result.picked:
        advice = "The stack's cross-validated score is optimistic, since it was picked by that score."
    else:
        advice = "Go by the cross-validated scores: no part of a model saw those rows."
    reading = sentences(advice, verdict.hindsight, "The CSV has every metric.")
    blocks: list[Block] = [Grid(result.metric.title, table, known, reading, marked=result.titles[STACK])]
    if verdict.stacked:
        blocks.append(Chart(plot.differences(result)))
    return blocks


def _errors(result: Result) -> list[Block]:
    return [
        Chart(plot.predicted_actual(result, counted=True), lists_rows=True),
        Chart(plot.residuals(result, counted=True), lists_rows=True),
        Chart(plot.coverage(result)),
        Chart(plot.target(result.data)),
    ]


def _mistakes(result: Result) -> list[Block]:
    columns = {
        "precision": ("Precision", _share),
        "recall": ("Recall", _share),
        "f1": ("F1", _share),
        "rows": ("Rows", _whole),
    }
    reading = "Precision is how often a prediction of the class is right, and recall how much of the class is found."
    blocks: list[Block] = [
        Chart(plot.confusion(result)),
        Grid("Class by class", result.class_report(), columns, reading),
    ]
    if result.data.task.is_binary:
        blocks += [Chart(plot.curve(result, "roc")), Chart(plot.curve(result, "calibration"))]
    if len(result.learners) > 1 and len(result.classes) <= MAX_CLASSES_SIDE_BY_SIDE:
        blocks.append(Chart(plot.confusions(result), wide=True))
    return blocks


def _weak_segments(result: Result) -> list[Block]:
    if result.data.frame.shape[1] == 1:  # imported predictions may come with no column but the target
        return []
    weak = result.weak_segments()
    if weak.empty:
        return [Points("Weak segments", ["No segment of any column fails more often than noise can explain."])]
    column = weak["column"].iloc[0]
    blocks: list[Block] = [
        Points("Weak segments", list(weak["sentence"]), wide=True),
        Chart(plot.segments(result, column)),
    ]
    if result.data.task.is_binary:
        blocks.append(Chart(plot.segment_finds(result, column)))
    return blocks


def _contributions(result: Result) -> list[Block]:
    if len(result.learners) < 2:
        return []
    blocks: list[Block] = [
        Chart(plot.error_correlation(result)),
        Chart(plot.ambiguity(result)),
        Chart(plot.drop_one(result)),
    ]
    if not result.weights().empty:
        blocks.append(Chart(plot.weights(result)))
    if step := result.next_step:
        blocks.append(Points("What to try next", [f"{step.action}. {capitalised(step.reason)}"]))
    return blocks


def _method(result: Result) -> list[Block]:
    settings = pd.Series(settings_of(result)).rename(index=capitalised).to_frame("Value")
    blocks: list[Block] = [
        Grid("Settings", settings),
        Points("Notes", result.notes or ["The table was used just as it was given."]),
    ]
    if result.data.corrections:
        blocks.append(Points("Your corrections", result.data.corrections))
    return blocks


def _threshold(result: Result, rule: Threshold) -> list[Block]:
    decision = result.threshold(rule)
    names = {"cv": "Cross-validated", "test": "Test"}
    table = decision.table.set_axis([f"{names[rows]}, {which}" for rows, which in decision.table.index])
    columns = {
        "misses": ("Misses", _whole),
        "false_alarms": ("False alarms", _whole),
        "recall": ("Recall", _share),
        "precision": ("Precision", _share),
    }
    if rule.rule == "cost":
        columns["cost"] = ("Cost", "{:,.10g}".format)
    title = f"Predict {result.classes[result.positive]} from a probability of {decision.value:.3f}"
    reading = f"The chosen threshold against the usual {USUAL}. For cross-validated rows it is chosen inside each fold."
    return [Chart(plot.threshold(decision)), Grid(title, table, columns, reading)]
