"""How one fold is scored: by a whole stack that was built without it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stackviz.analysis import rounds
from stackviz.analysis.result import Result
from stackviz.arrays import Ints
from stackviz.learners.stack import STACK
from stackviz.plot import style
from stackviz.plot.style import Figure
from stackviz.plot.teaching.board import (
    EMPTY,
    PREDICTED,
    SCORED,
    SIZE,
    TRAINS,
    WIDTH,
    Board,
    Span,
    key,
    middle,
    n_letters,
    spans,
)

MAX_ROUNDS = 5  # that are drawn
HEADING = 28  # pixels
ROW = 34  # pixels
LABELS = 25.0  # the width of the rows' labels

ROLES = {"Train": TRAINS, "Predict": PREDICTED, "Score": SCORED, "Not used": EMPTY}
TRAIN, PREDICT, SCORE, NOT_USED = range(len(ROLES))


class _Stage(NamedTuple):
    title: str
    rows: dict[int, Ints]  # by role; none for a line that stands for several rounds


def nesting(result: Result, fold: int) -> Figure:
    """What each block of rows does at each stage of scoring one outer fold, counted from 0."""
    blocks = rounds.blocks(result)
    columns = spans(LABELS, WIDTH, len(blocks))
    size = SIZE if len(blocks) <= 8 else max(9, SIZE - len(blocks) // 4)
    round_of = rounds.round_of_each_row(result, result.plan.outer[fold])
    stages = _stages(result, fold)
    bottom = HEADING + ROW * len(stages)
    scores = result.fold_scores()[STACK]

    board = Board()
    counts = {}
    for place, stage in enumerate(stages):
        down = (HEADING + ROW * place, HEADING + ROW * (place + 1))
        board.write(LABELS - 1, middle(down), stage.title, align="right")
        if not stage.rows:
            continue
        roles = np.full(len(result.data), NOT_USED)
        for role, rows in stage.rows.items():
            roles[rows] = role
        counts[stage.title] = np.bincount(roles, minlength=len(ROLES))
        for across, block in zip(columns, blocks, strict=True):
            _cell(board, across, down, roles[block.rows], round_of[block.rows], size)

    board.write(
        LABELS - 1, bottom + ROW * 0.75, f"<b>{style.text(result.metric.title)} of each fold</b>", align="right"
    )
    for across, block in zip(columns, blocks, strict=True):
        fold_id = result.plan.fold_ids[block.rows[0]]
        title = style.wrapped(block.title, n_letters(across, size))
        board.write(middle(across), HEADING / 2, f"<b>{title}</b>", size)
        if fold_id >= 0:
            colour = SCORED if fold_id == fold else style.CLEAR
            board.box(
                across, (bottom + ROW * 0.25, bottom + ROW * 1.25), colour, result.metric.show(scores[fold_id]), size
            )
    table = pd.DataFrame(counts, list(ROLES)).T.rename_axis("Rows at each stage")
    title = rounds.fold_title(fold)
    if result.is_imported:
        reading = f"The meta learner does not train on {title}. What the learners trained on is not known."
    else:
        reading = f"Look down the column of {title}: nothing uses its rows until the score."
    if scores.isna().any():
        reading += " A score is undefined where a fold's rows are too alike, such as all of one class."
    return board.figure(
        f"How {title} is scored",
        f"Its {len(result.plan.outer[fold].scored):,} rows. Every fold is scored in this way",
        reading,
        table,
        [key(name, colour) for name, colour in ROLES.items() if table[name].any()],
    )


def _stages(result: Result, fold: int) -> list[_Stage]:
    outer_fold = result.plan.outer[fold]
    meta = _Stage("Meta learner, on the table", {TRAIN: outer_fold.inner_rows})
    score = _Stage("The stack, on the hidden fold", {SCORE: outer_fold.scored})
    if result.is_imported:
        return [meta, score]

    found = rounds.rounds(result, outer_fold)

    def stage(number: int) -> _Stage:
        place, predicted = found[number - 1]
        return _Stage(f"Learners, round {number}", {TRAIN: rounds.training_rows(result, place), PREDICT: predicted})

    if len(found) <= MAX_ROUNDS:
        stages = [stage(number) for number in range(1, len(found) + 1)]
    else:
        stages = [stage(1), stage(2), stage(3), _Stage(f"… {len(found) - 4} more rounds", {}), stage(len(found))]
    stages.append(meta)
    if result.stack.final == "refit":
        stages.append(_Stage("Learners, on all these rows", {TRAIN: rounds.training_rows(result, outer_fold.whole)}))
    return [*stages, score]


def _cell(board: Board, across: Span, down: Span, roles: Ints, round_of: Ints, size: float) -> None:
    """One block at one stage, divided among its rows' roles. Rows keep their places from stage to stage."""
    kinds, sizes = np.unique((round_of + 1) * len(ROLES) + roles, return_counts=True)
    kinds %= len(ROLES)
    starts = np.flatnonzero(np.diff(kinds, prepend=-1))
    widths = np.add.reduceat(sizes, starts) / len(roles) * (across[1] - across[0])
    left = across[0]
    for role, width in zip(kinds[starts], widths, strict=True):
        name, colour = list(ROLES.items())[role]
        span = (left, left + width)
        has_room = role != NOT_USED and n_letters(span, size - 1) >= len(name)
        board.box(span, down, colour, name.lower() if has_room else "", size - 1)
        left += width
