"""What a report says, and in which order."""

import pandas as pd

from stackviz import plot
from stackviz.analysis.compare import Comparison, settings_of
from stackviz.analysis.result import Result
from stackviz.analysis.threshold import Threshold
from stackviz.data.notes import count
from stackviz.export.blocks import Block, Chart, Contents, Grid, Points
from stackviz.learners.stack import STACK

MAX_CLASSES_SIDE_BY_SIDE = 30
_whole, _share, _seconds = "{:,.0f}".format, "{:.1%}".format, "{:,.2f} s".format


def of_result(result: Result, rule: Threshold | None) -> Contents:
    data, verdict, metric = result.data, result.verdict, result.metric
    sections: dict[str, list[Block]] = {
        "How well does each do?": _scores(result),
        "Which rows should be flagged?": _threshold(result, rule) if rule else [],
        f"Where do they go wrong{', at the usual 0.5' * bool(rule)}?": _mistakes(result),
        "What does each learner add?": _contributions(result),
        "How was this measured?": [
            Grid("Settings", pd.Series(settings_of(result)).to_frame("Value")),
            Points("Notes", result.notes or ["The table was used just as it was given."]),
            *([Points("Your corrections", data.corrections)] if data.corrections else []),
        ],
    }
    key_figures = {f"{metric.title} of the stack": verdict.score}
    if verdict.stacked:
        key_figures["Best single learner"] = verdict.rival_score
    key_figures["Knowing only the class shares"] = result.baseline()
    if result.has_test:
        key_figures["The stack on the test rows"] = result.scores.loc[STACK, f"test_{metric.key}"]
    answer = [text for text in (verdict.explanation, verdict.hindsight) if text]
    if rule:
        answer.append(f"{result.threshold(rule).told(result.classes[result.positive])} Other sections use 0.5.")
    features = count(len(data.schema.features), "feature")
    return Contents(
        about=f"{data.name} · {count(len(data), 'row')} · {features} · {len(data.classes)} classes of {data.target}",
        headline=verdict.headline,
        answer=answer,
        key_figures={label: "–" if pd.isna(score) else metric.show(score) for label, score in key_figures.items()},
        sections={title: blocks for title, blocks in sections.items() if blocks},
        versions=result.versions,
    )


def of_comparison(comparison: Comparison) -> Contents:
    reference, metric, results = comparison.reference, comparison.metric, comparison.results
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
            Chart(plot.compared_costs(comparison)),
        ]
    }
    for name in filter(comparison.paired, others):
        sections[f"{name}, against {reference}"] = [
            Chart(plot.compared_folds(comparison, name)),
            Chart(plot.confusion_difference(comparison, name)),
        ]
    settings = pd.DataFrame({name: settings_of(result) for name, result in results.items()}).fillna("")
    verdicts = pd.Series({name: str(result.verdict) for name, result in results.items()})
    notes = list(dict.fromkeys(note for result in results.values() for note in result.notes))
    sections["How was this measured?"] = [
        Grid("Settings", settings, wide=True),
        Grid("Did stacking help?", verdicts.to_frame("Verdict")),
        *([Points("Notes", notes)] if notes else []),
    ]
    return Contents(
        about=" · ".join(dict.fromkeys(result.data.name for result in results.values())),
        headline=f"{count(len(results), 'experiment')} compared",
        answer=[comparison.sentence(name) for name in others],
        key_figures={},
        sections=sections,
        versions=results[reference].versions,
    )


def _scores(result: Result) -> list[Block]:
    key, show = result.metric.key, result.metric.show
    columns = {
        f"cv_{key}": ("Cross-validated", show),
        **({f"test_{key}": ("Test", show)} if result.has_test else {}),
        f"train_{key}": ("Training", show),
        "fit_seconds": ("To train", _seconds),
    }
    reading = "Go by the cross-validated scores: no part of a model saw those rows. The CSV has every metric."
    blocks: list[Block] = [
        Chart(plot.fold_scores(result)),
        Grid(result.metric.title, result.scores, columns, reading, marked=STACK),
    ]
    if result.verdict.stacked:
        blocks.append(Chart(plot.differences(result)))
    if len(result.classes) == 2:
        blocks.append(Chart(plot.curve(result, "roc")))
    return blocks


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
        Grid("The stack, class by class", result.class_report(), columns, reading),
    ]
    if len(result.learners) > 1 and len(result.classes) <= MAX_CLASSES_SIDE_BY_SIDE:
        blocks.append(Chart(plot.confusions(result), wide=True))
    return blocks


def _contributions(result: Result) -> list[Block]:
    if len(result.learners) < 2:
        return []
    blocks: list[Block] = [Chart(plot.error_correlation(result)), Chart(plot.drop_one(result))]
    if not result.weights().empty:
        blocks.append(Chart(plot.weights(result)))
    if step := result.next_step:
        blocks.append(Points("What to try next", [f"{step.action}: {step.reason}"]))
    return blocks


def _threshold(result: Result, rule: Threshold) -> list[Block]:
    decision, names = result.threshold(rule), {"cv": "Cross-validated", "test": "Test"}
    table = decision.table.set_axis([f"{names[rows]}, {which}" for rows, which in decision.table.index])
    columns = {
        "misses": ("Misses", _whole),
        "false_alarms": ("False alarms", _whole),
        "recall": ("Recall", _share),
        "precision": ("Precision", _share),
        **({"cost": ("Cost", "{:,.10g}".format)} if rule.rule == "cost" else {}),
    }
    title = f"Predict {result.classes[result.positive]} from a probability of {decision.value:.3f}"
    reading = "The chosen threshold against the usual 0.5. For cross-validated rows it is chosen inside each fold."
    return [Chart(plot.threshold(decision)), Grid(title, table, columns, reading)]
