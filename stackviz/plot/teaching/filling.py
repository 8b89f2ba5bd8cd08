"""The out-of-fold table: as it fills, and as the meta learner learns from it."""

import numpy as np
import pandas as pd

from stackviz.analysis import rounds
from stackviz.analysis.result import Result
from stackviz.analysis.rounds import NEVER, Block
from stackviz.arrays import Bools, Floats, Ints, thinned
from stackviz.data.notes import count
from stackviz.engine.design import TEST, UNSCORED
from stackviz.learners.stack import Features
from stackviz.plot import style
from stackviz.plot.style import Figure
from stackviz.plot.teaching.board import (
    EMPTY,
    PREDICTED,
    SIZE,
    TINT,
    TRAINS,
    WIDTH,
    Board,
    Span,
    middle,
    n_letters,
    spans,
)

N_ROWS = 12  # that are shown, about
MAX_BLOCKS = 13
MAX_CANDIDATES = 200  # rows of a block, among which those to show are picked
LONGEST_WORD = 12  # letters, in a built-in learner's title
HEADING = 56  # pixels
ROW = 33  # pixels
BARS = 110  # pixels
SIDE = (0.0, 17.0)
ROW_NAMES = (17.0, 22.0)


def filling(result: Result, n_rounds: int, features: Features = "probabilities") -> Figure:
    """Some rows of the out-of-fold table after so many rounds, beside what each block of rows does in the last."""
    all_rounds = rounds.rounds(result, result.plan.final)
    current = all_rounds[n_rounds - 1]
    train = rounds.training_rows(result, current.place)
    round_of = rounds.round_of_each_row(result, result.plan.final)
    blocks = _blocks(result, round_of, n_rounds - 1)
    examples = _examples(result, blocks, max(1, N_ROWS // len(blocks)))
    rows = np.concatenate(examples)
    predictions = rounds.table_rows(result, rows, features)
    predictions[:, round_of[rows] >= n_rounds] = np.nan

    board = Board()
    is_new = (round_of[rows] == n_rounds - 1) & (not result.is_imported)
    table = _table(board, result, rows, predictions, features, is_new)
    top = HEADING
    for block, own in zip(blocks, examples, strict=True):
        role, colour = _role(result, block, train, current.predicted)
        size = SIZE if len(own) > 1 else 12
        board.box(SIDE, (top, top + ROW * len(own)), colour, f"<b>{block.title}</b><br>{role}", size)
        top += ROW * len(own)
    n_filled = sum(len(one.predicted) for one in all_rounds[:n_rounds])
    return board.figure(
        "The out-of-fold table",
        f"{n_filled:,} of its {len(result.plan.final.inner_rows):,} rows are filled. A few are shown",
        _cell_meaning(result, features),
        table,
    )


def learned(result: Result) -> Figure:
    """Some rows of the whole out-of-fold table, over the weight that the final meta learner gives to each column."""
    inner_rows = result.plan.final.inner_rows
    features = result.stack.features
    weights = rounds.final_weights(result)
    (rows,) = _examples(result, [Block("", inner_rows)], 8 if weights is None else 4)
    board = Board()
    _table(board, result, rows, rounds.table_rows(result, rows, features), features, np.zeros(len(rows), dtype=bool))
    top = HEADING + ROW * len(rows)
    board.box(SIDE, (HEADING, top), style.FAINT, f"<b>Out-of-fold table</b><br>{count(len(inner_rows), 'row')}")

    metric = result.metric
    *columns, _ = _columns(result)
    size = _size(result)
    scores = result.score_table([metric.key])[f"cv_{metric.key}"][result.learners]
    table = pd.DataFrame({f"{metric.title} alone": scores})
    down = (top + 10, top + 10 + ROW + 6)
    board.box((0, ROW_NAMES[1]), down, style.FAINT, f"{style.text(metric.title)} alone")
    for across, score in zip(columns, scores, strict=True):
        board.write(middle(across), middle(down), metric.show(score), size)
    meta = result.stack.meta_title(result.data.task)
    reading = _cell_meaning(result, features)
    if weights is not None:
        table["Weight"] = weights
        down = (down[1] + 6, down[1] + BARS + 46)
        board.box((0, ROW_NAMES[1]), down, TINT, f"<b>Weight</b><br>{style.wrapped(meta, 24)}")
        colours = style.colours(result.learners).values()
        for across, weight, colour in zip(columns, weights, colours, strict=True):
            top = down[1] - 4 - BARS * abs(weight) / (np.abs(weights).max() or 1)
            inset = (across[1] - across[0]) / 5
            board.box((across[0] + inset, across[1] - inset), (top, down[1]), colour)
            board.write(middle(across), top - 13, f"<b>{weight:z.3f}</b>".replace("-", "−"), size + 2)
        reading = style.sentences(reading, _weight_meaning(result))
    subtitle = f"{meta}, on {count(len(inner_rows), 'out-of-fold row')}. A few are shown"
    return board.figure("What the meta learner learned", subtitle, reading, style.titled(result, table))


def _blocks(result: Result, round_of: Ints, current: int) -> list[Block]:
    """The training rows by fold. Where the rounds are too many for that: before, in and after the current one."""
    fold_ids = result.plan.fold_ids
    if round_of.max() + 2 > MAX_BLOCKS:
        titles = {-1: "Earlier rounds", 0: f"Round {current + 1}", 1: "Later rounds"}
        side = np.where(round_of == NEVER, np.nan, np.sign(round_of - current))
        found = [Block(title, np.flatnonzero(side == sign)) for sign, title in titles.items()]
    else:
        is_early = fold_ids == UNSCORED
        found = [
            Block(
                "First rows" if result.data.groups is None else "Other rows",
                np.flatnonzero(is_early & (round_of == NEVER)),
            ),
            Block("Early rows", np.flatnonzero(is_early & (round_of != NEVER))),
            *(block for block in rounds.blocks(result) if fold_ids[block.rows[0]] not in (TEST, UNSCORED)),
        ]
    return [block for block in found if len(block.rows)]


def _examples(result: Result, blocks: list[Block], n_each: int) -> list[Ints]:
    """A few rows of each block, from the one that divides the learners most to a typical one."""
    candidates = [thinned(block.rows, MAX_CANDIDATES) for block in blocks]
    apart = np.nan_to_num(rounds.disagreement(rounds.table_rows(result, np.concatenate(candidates))))
    ends = np.cumsum([len(rows) for rows in candidates])[:-1]
    examples = []
    for rows, own in zip(candidates, np.split(apart, ends), strict=True):
        ranks = np.unique(np.linspace(0, (len(rows) - 1) * 0.6, n_each).astype(int))
        examples.append(np.sort(rows[np.argsort(-own, kind="stable")[ranks]]))
    return examples


def _role(result: Result, block: Block, train: Ints, predicted: Ints) -> tuple[str, str]:
    """What a block does in a round, in words and as a colour."""
    if result.is_imported:
        return count(len(block.rows), "row"), style.FAINT
    if n_predicted := int(np.isin(block.rows, predicted).sum()):
        return f"predict {count(n_predicted, 'row')}", PREDICTED
    if n_training := int(np.isin(block.rows, train).sum()):
        return f"train on {count(n_training, 'row')}", TRAINS
    return "not used now", EMPTY


def _columns(result: Result) -> list[Span]:
    """A column for each learner, then one for the truth."""
    return spans(ROW_NAMES[1], WIDTH, len(result.learners) + 1)


def _size(result: Result) -> float:
    return float(np.interp(len(result.learners), [5, 15], [SIZE, 10]))


def _table(
    board: Board, result: Result, rows: Ints, predictions: Floats, features: Features, is_new: Bools
) -> pd.DataFrame:
    """Draw the headings and the cells, and give what the cells say. A prediction of NaN is an empty cell."""
    data = result.data
    columns = _columns(result)
    size = _size(result)
    width = n_letters(columns[0], size)
    titles = [*style.titles(result, result.learners), f"True {data.target}"]
    colours = [*style.colours(result.learners).values(), style.MUTED]
    headings = style.all_wrapped(titles, max(width, LONGEST_WORD), 3 if width < LONGEST_WORD else 2)
    for across, title, colour in zip(columns, headings, colours, strict=True):
        board.write(middle(across), HEADING / 2 - 4, f"<b>{title}</b>", size - 1)
        board.box(across, (HEADING - 8, HEADING), colour)
    board.write(middle(ROW_NAMES), HEADING / 2 - 4, "<b>Row</b>", size - 1)

    names = style.shortened(data.classes, max(6, width))
    between = " " if max(map(len, names), default=0) + len(" (100%) ✗") <= width + 2 else "<br>"
    is_two_lines = between == "<br>" and features == "probabilities" and len(names) > 2
    cell_size = min(size - 1, 12) if is_two_lines else size - 1
    number = result.metric_named("rmse").number if result.is_regression else str

    def cell(prediction: Floats, truth: int) -> str:
        if result.is_regression:
            return number(prediction[0])
        likeliest = int(prediction.argmax())
        mark = "" if likeliest == truth else " ✗"
        if features == "labels":
            return f"{names[likeliest]}{mark}"
        if data.task.is_binary:
            return f"{prediction[result.positive]:.0%}{mark}"
        return f"{names[likeliest]}{between}({prediction[likeliest]:.0%}){mark}"

    for place, row in enumerate(rows):
        down = (HEADING + ROW * place, HEADING + ROW * (place + 1))
        board.write(middle(ROW_NAMES), middle(down), style.short(data.frame.index[row], 8), size - 1)
        for across, prediction in zip(columns, predictions[:, place], strict=False):
            if np.isnan(prediction).any():
                board.box(across, down, EMPTY)
            else:
                board.box(across, down, PREDICTED if is_new[place] else TINT, cell(prediction, data.y[row]), cell_size)
        truth = number(data.y[row]) if result.is_regression else names[data.y[row]]
        board.box(columns[-1], down, style.FAINT, truth, size - 1)

    endings = [f": {label}" for label in data.classes] or [""]
    headings = [f"{title}{ending}" for title in titles[:-1] for ending in endings]
    table = pd.DataFrame(np.hstack(list(predictions)), data.frame.index[rows].rename("Row"), headings)
    return table.assign(**{titles[-1]: result.labelled(data.y[rows])})


def _cell_meaning(result: Result, features: Features) -> str:
    if result.is_regression:
        return f"Each cell is a learner's prediction of {result.data.target}."
    wrong = "A cross marks a wrong class."
    if features == "labels":
        return f"Each cell is the class that a learner predicts. {wrong}"
    if result.data.task.is_binary:
        positive = result.classes[result.positive]
        return f"Each cell is a learner's probability that {result.data.target} is {positive}. {wrong}"
    return f"Each cell holds {len(result.classes)} probabilities, one for each class. The largest is shown. {wrong}"


def _weight_meaning(result: Result) -> str:
    if not result.meta.is_combiner:
        return "Here a weight is the slope or the importance of a learner's columns."
    if np.ndim(result.meta_fits[-1].weights) == 2:  # type: ignore[arg-type]
        return "Each class has its own weights. The bars are their means."
    return "The diagram of the stack shows weights as shares, averaged over the folds."
