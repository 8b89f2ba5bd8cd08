"""The diagram of a stack: the table, the learners, the meta learner and the stack's score."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from stackviz.analysis.result import Result
from stackviz.arrays import Floats
from stackviz.data import Dataset
from stackviz.engine.progress import Progress
from stackviz.learners.stack import Stack
from stackviz.plot import diagram_marks as marks
from stackviz.plot import style
from stackviz.plot.diagram_marks import Card, Label
from stackviz.plot.style import Figure, Trace

MAX_LEARNERS = 16  # cards; of more learners, those with the least weight share the last one
LEAST_SHARE = 0.005  # of the weight; a learner with less is drawn faint
CARD_LINE = 25  # characters that fit on a learner's card, its score included
HEADING = 24  # pixels above the cards

# The left and right edges of each column of cards.
ONE_LAYER = {"table": (0.3, 11), "learners": (14.5, 56), "meta": (71, 85), "stack": (86.7, 99.7)}
TWO_LAYERS = {"table": (0.3, 10), "learners": (13, 51), "second": (56, 70), "meta": (73.5, 86), "stack": (87.5, 99.7)}


@dataclass(frozen=True)
class _Node:
    """One base learner."""

    title: str
    colour: str
    score: str = ""
    share: float | None = None  # of the meta learner's weight, with its sign
    folds: Sequence[float] = ()  # how much of each fold is done, while it trains


def stack(result: Result) -> Figure:
    """The stack as a diagram, with links as wide as the meta learner's weights.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> sv.plot.stack(result).layout.title.text
    'The stack'
    """
    metric = result.metric
    scores = result.score_table([metric.key])[f"{result.lead_rows}_{metric.key}"]
    colours = style.colours(result.names)
    shares = _shares(result)
    nodes = [
        _Node(result.titles[name], colours[name], metric.show(scores[name]), None if shares is None else shares[place])
        for place, name in enumerate(result.learners)
    ]
    links = "This meta learner has no weights." if shares is None else "A link is as wide as its share of the weight."
    if isinstance(result.stack.meta, Stack):
        links = "Here it is a stack itself, which makes a second layer."
    table = pd.DataFrame({metric.title: [*scores[result.learners], result.verdict.score]}, result.names)
    if shares is not None:
        table["Share of the weight"] = pd.Series(shares, result.learners)
    figure = _figure(
        result.data,
        result.stack,
        _fewer(nodes),
        (metric.show(result.verdict.score), metric.name),
        f"{metric.title} on {style.which_rows(result, result.lead_rows)}",
        f"The meta learner is trained on the learners' out-of-fold predictions. {links}",
    )
    figure.table = style.titled(result, table)
    return figure


def stack_so_far(data: Dataset, stack: Stack, progress: Progress) -> Figure:
    """The diagram of a stack that is being trained, filling in fold by fold.

    >>> import stackviz as sv
    >>> sv.plot.stack_so_far(sv.load("iris"), sv.Stack(["lda", "knn"]), sv.Progress()).layout.title.subtitle.text
    'In training'
    """
    colours = style.colours(stack.names)
    fold_fits = dict(progress.fold_fits)
    nodes = []
    for name, title in stack.titles.items():
        folds = [done / total for (learner, _), (done, total) in sorted(fold_fits.items()) if learner == name]
        nodes.append(_Node(title, colours[name], folds=folds))
    reading = "Each square is one fold. It fills as the learner finishes the fits that this fold needs."
    figure = _figure(data, stack, _fewer(nodes), (f"{progress.fraction:.0%}", "trained"), "In training", reading)
    figure.table = pd.DataFrame([node.folds for node in nodes], [node.title for node in nodes])
    return figure


def _shares(result: Result) -> Floats | None:
    """Each learner's share of the final meta learner's weight, averaged over classes."""
    weights = result.meta_fits[-1].weights
    if weights is None:
        return None
    by_learner = np.atleast_2d(weights).mean(axis=0)
    return np.asarray(by_learner / (np.abs(by_learner).sum() or 1))


def _fewer(nodes: list[_Node]) -> list[_Node]:
    if len(nodes) <= MAX_LEARNERS:
        return nodes
    by_weight = sorted(nodes, key=lambda node: -abs(node.share or 0))
    others = by_weight[MAX_LEARNERS - 1 :]
    rest = _Node(f"{len(others)} others", style.MUTED)
    if nodes[0].share is not None:
        rest = replace(rest, share=sum(abs(node.share or 0) for node in others))
    return [*by_weight[: MAX_LEARNERS - 1], rest]


def _figure(
    data: Dataset, stack: Stack, nodes: list[_Node], outcome: tuple[str, str], subtitle: str, reading: str
) -> Figure:
    """`outcome` is the large figure on the last card, and the word below it."""
    second = stack.meta if isinstance(stack.meta, Stack) else None
    columns = TWO_LAYERS if second else ONE_LAYER
    n_slots = len(nodes) + int(stack.passthrough)
    room = (CARD_LINE - 2 if second else CARD_LINE) - max(len(node.score) for node in nodes)
    node_titles = style.all_wrapped([node.title for node in nodes], max(room, 12))
    least_slot = 35 if any("<br>" in title for title in node_titles) else 26
    slot = float(np.clip(290 / n_slots, least_slot, 62))
    height = max(n_slots * slot, 70 * len(second.learners) if second else 0, 200)
    middles = height / 2 + slot * (np.arange(n_slots) - (n_slots - 1) / 2)

    table = Card(*columns["table"], height / 2, 84, style.MUTED, hover=style.text(data.name))
    learners = [_learner_card(node, columns["learners"], y, slot) for node, y in zip(nodes, middles, strict=False)]
    meta = Card(*columns["meta"], height / 2, 84, style.ACCENT, hover="The meta learner")
    total = Card(*columns["stack"], height / 2, 84, style.ACCENT, opacity=1, hover="The whole stack")

    size = f"<b>{len(data):,}</b><br>rows"
    if data.schema.features:
        size += f"<br><b>{len(data.schema.features):,}</b><br>columns"

    boxes = [table, *learners, meta, total]
    pairs = [*((table, card) for card in learners), (meta, total)]
    texts = [
        Label(table.x, table.y, size, 11),
        Label(meta.x, meta.y, _wrapped((second or stack).meta_title(data.task)), 12),
    ]
    for node, title, card in zip(nodes, node_titles, learners, strict=True):
        texts.append(Label(card.left + 1.2, card.y, title, 11 if "<br>" in title else 12.5, "right"))
        texts.append(Label(card.right - 1.2, card.y, f"<b>{node.score}</b>", 12.5, "left"))
    headings = [
        Label(table.x, table.y - 54, "Table", 12),
        Label(learners[0].x, learners[0].y - learners[0].height / 2 - 12, "Base learners", 12),
        Label(meta.x, meta.y - 54, "Meta learner", 12),
        Label(total.x, total.y - 54, "Stack", 12),
    ]

    inputs = list(learners)
    if stack.passthrough:
        inputs.append(Card(*columns["learners"], middles[-1], learners[0].height, style.MUTED, opacity=0.04))
        boxes.append(inputs[-1])
        pairs.append((table, inputs[-1]))
        texts.append(Label(inputs[-1].x, inputs[-1].y, "<i>The original columns</i>", 12))

    ribbons: list[Trace] = []
    if second:
        layer = _second_layer(second, columns["second"], height / 2)
        boxes += layer
        pairs += [*product(inputs, layer), *((card, meta) for card in layer)]
        titles = second.titles.values()
        texts += [Label(card.x, card.y, _wrapped(title), 12) for card, title in zip(layer, titles, strict=True)]
        headings.append(Label(layer[0].x, layer[0].y - 40, "Second layer", 12))
    elif nodes[0].share is None:
        pairs += [(card, meta) for card in inputs]
    else:
        ribbons, share_labels = _weighted_links(nodes, learners, meta)
        texts += share_labels
        headings.append(Label(learners[0].right + 0.6, headings[1].y, "Weight", 12, "right"))
        pairs += [(card, meta) for card in inputs[len(learners) :]]

    score, word = outcome
    on_accent = [
        Label(total.x, total.y - 8, f"<b>{score}</b>", min(19, 84 / len(score))),
        Label(total.x, total.y + 18, _wrapped(word), 11),
    ]
    traces = [
        marks.threads(pairs),
        *ribbons,
        marks.cards(boxes),
        *(marks.fold_marks(card, node.folds) for node, card in zip(nodes, learners, strict=True) if node.folds),
        marks.labels(texts, "labels"),
        marks.labels(headings, "headings"),
        marks.labels(on_accent, "score", "#FFFFFF"),
    ]
    return style.figure(
        traces,
        "The stack",
        subtitle,
        reading,
        int(height) + HEADING + 70,
        xaxis={"visible": False, "range": [0, 100], "fixedrange": True},
        yaxis={"visible": False, "range": [height + 4, -HEADING], "fixedrange": True},
        barmode="overlay",
    )


def _learner_card(node: _Node, edges: tuple[float, float], y: float, slot: float) -> Card:
    hover = style.text(node.title)
    if node.share is not None:
        hover += f": {node.share:.0%} of the weight"
    is_idle = node.share is not None and abs(node.share) < LEAST_SHARE
    return Card(*edges, y, min(slot - 5, 42), node.colour, 0.04 if is_idle else 0.16, hover)


def _second_layer(second: Stack, edges: tuple[float, float], middle: float) -> list[Card]:
    colours = style.colours(second.names)
    top = middle - 32 * (len(second.names) - 1)
    return [
        Card(*edges, top + 64 * place, 56, colours[name], hover=style.text(title))
        for place, (name, title) in enumerate(second.titles.items())
    ]


def _weighted_links(nodes: list[_Node], cards: list[Card], meta: Card) -> tuple[list[Trace], list[Label]]:
    """Ribbons that arrive side by side at the meta learner, and the share that each stands for."""
    shares = np.array([node.share or 0 for node in nodes])
    sizes = np.abs(shares)
    thicknesses = sizes * min(meta.height - 16, (cards[0].height - 4) / (sizes.max() or 1))
    arrivals = meta.y + np.cumsum(thicknesses) - thicknesses / 2 - thicknesses.sum() / 2
    ribbons = []
    labels = []
    for node, card, share, thickness, y in zip(nodes, cards, shares, thicknesses, arrivals, strict=True):
        lift = thickness / 2 + 6 if 0.1 < thickness < 13 else 0  # above a ribbon too thin to hold it
        labels.append(Label(card.right + 0.6, card.y - lift, f"{share:z.0%}", 11, "right"))
        if abs(share) >= LEAST_SHARE:
            ribbons.append(marks.ribbon(card, meta.left, y, thickness, style.text(node.title)))
    return ribbons, labels


def _wrapped(words: str) -> str:
    lines = textwrap.wrap(words, 11, max_lines=4, placeholder="…", break_long_words=False)
    return "<br>".join(map(style.text, lines))
