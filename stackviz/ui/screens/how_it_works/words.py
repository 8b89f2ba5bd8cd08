"""What each step says of one result. Short sentences, for a room that reads English as a second language."""

from typing import NamedTuple

import numpy as np

from stackviz.analysis import rounds
from stackviz.analysis.result import Result
from stackviz.arrays import Floats
from stackviz.data.notes import count
from stackviz.engine.design import TEST, UNSCORED
from stackviz.learners.stack import STACK, Stack

WEIGHT_DIGITS = 3


class Slide(NamedTuple):
    """A headline, and the lines under it. The lines may hold the user's own text."""

    headline: str
    lines: list[str]


def idea(result: Result) -> Slide:
    """What stacking is."""
    lines = [
        f"Each learner predicts {result.data.target} in its own way, and makes its own mistakes.",
        "One more model, the meta learner, learns how to combine their predictions. All together, they are a stack.",
    ]
    if result.is_imported:
        lines.append("Here the learners were imported, and trained elsewhere. Step 5 says why it matters.")
    return Slide("Stacking: a model that learns which models to trust", lines)


def folds(result: Result) -> Slide:
    """How the rows are cut."""
    schema = result.data.schema
    fold_ids = result.plan.fold_ids
    parts = count(len(result.plan.outer), "part")
    if result.has_test:
        n_test = count(int((fold_ids == TEST).sum()), "row")
        lines = [f"The test set ({n_test}) is put aside for a last check. The rest is cut into {parts}, called folds."]
    else:
        lines = [f"The rows are cut into {parts}, called folds. There is no test set."]
    if result.is_imported:
        return Slide("Cut the rows into folds", [*lines, "These folds train and score only the meta learner."])
    if _keeps_groups(result):
        lines.append(f"Rows with the same {schema.group} stay together. So a model is always tested on new groups.")
    if (fold_ids == UNSCORED).any() and schema.time:
        lines.append("The folds follow time: a model learns from the past, and predicts the future.")
        if schema.group:
            lines.append("Each fold scores its own groups in its own period. The other rows can serve only to train.")
        else:
            lines.append("The first rows stay outside the folds. They have no past, so they are only for training.")
    if len(lines) == 1:
        lines.append("A model is always tested on rows that it did not train on.")
    if result.design.blend:
        (holdout,) = rounds.rounds(result, result.plan.final)
        title = rounds.fold_title(fold_ids[holdout.predicted[0]])
        lines.append(f"Blending is on: only {title} is kept to train the meta learner.")
    if result.design.folds == "loo":
        lines.append("Leave one out is on: the next step holds out one row at a time. The folds serve only the score.")
    return Slide("Cut the rows into folds", lines)


def _keeps_groups(result: Result) -> bool:
    """Whether the table has groups, and no group is in two folds. Folds that were given may ignore them."""
    groups = result.data.groups
    if groups is None:
        return False
    in_folds = result.plan.fold_ids >= 0
    pairs = np.unique(np.column_stack([groups, result.plan.fold_ids])[in_folds], axis=0)
    return len(pairs) == len(np.unique(groups[in_folds]))


def out_of_fold(result: Result, number: int) -> Slide:
    """One round of filling the table, counted from 1."""
    headline = "Fill the out-of-fold table"
    meaning = "A prediction is out-of-fold when the learner did not train on that row."
    if result.is_imported:
        return Slide(headline, [meaning, "This table was imported, already full. How it was filled is not known."])
    found = rounds.rounds(result, result.plan.final)
    place, predicted = found[number - 1]
    training = count(result.plan.fits[place].size, "row")
    others = count(len(predicted), "other row")
    lines = [f"Round {number}: each learner trains on {training} (blue), then predicts {others} (orange).", meaning]
    if number == 1:
        lines.append(_why_out_of_fold(result))
    elif number < len(found):
        lines.append("In each round, the learners forget everything and train again.")
    if result.design.blend:
        lines.append("Blending stops after this one round. That is quicker, but the table is shorter.")
    elif number == len(found):
        lines.append("Now the table is ready for the meta learner.")
    return Slide(headline, lines)


def _why_out_of_fold(result: Result) -> str:
    """With the learner that its training rows favour most, if they favour any."""
    metric = result.metric
    scores = result.score_table([metric.key]).loc[result.learners]
    trained = scores[f"train_{metric.key}"]
    held_out = scores[f"cv_{metric.key}"]
    gaps = (metric.sign * (trained - held_out)).fillna(0)
    name = gaps.idxmax()
    if gaps[name] <= 0 or metric.show(trained[name]) == metric.show(held_out[name]):
        return "Why? A learner can look too good on its own training rows."
    return (
        f"Why? Training rows can mislead. The {metric.name} of {result.titles[name]} is "
        f"{metric.show(trained[name])} on them, but {metric.show(held_out[name])} out-of-fold."
    )


def meta_learner(result: Result) -> Slide:
    """What the meta learner trains on, and what it learned."""
    stack = result.stack
    inputs = "predictions" if result.is_regression else stack.features
    also = ", and your table's own columns" if result.meta.passthrough else ""
    lines = [f"Its inputs are the learners' out-of-fold {inputs}{also}. Its target is the true {result.data.target}."]
    meta = _meta_as_subject(result)
    hint = f"To see learned weights, {_way_to_a_pool(result)}."
    weights = rounds.final_weights(result)
    if stack.meta in ("mean", "vote"):
        lines = [f"{meta} learns nothing from the table: every learner counts the same.", hint]
    elif weights is None:
        lines.append(f"{meta} learns a rule that has no single weight for each learner. {hint}")
    else:
        lines.append(_most_trusted(result, weights.round(WEIGHT_DIGITS)))
        if weights.min() < weights.max() / 2:
            lines.append("A good learner can get a small weight, if another learner already says the same.")
    return Slide("Train the meta learner on that table", lines)


def _meta_as_subject(result: Result) -> str:
    return "The second layer" if isinstance(result.stack.meta, Stack) else result.stack.meta_title(result.data.task)


def _way_to_a_pool(result: Result) -> str:
    if isinstance(result.stack.meta, Stack):
        return "clear Second layer, under More"
    return "choose Weighted pool as the Meta learner"


def _most_trusted(result: Result, weights: Floats) -> str:
    if len(weights) == 1:
        return "With only one learner, it can only adjust that learner's predictions."
    titles = [
        result.titles[name] for name, weight in zip(result.learners, weights, strict=True) if weight == weights.max()
    ]
    if len(titles) == len(weights):
        return "It gives every learner the same weight."
    return f"It learns a weight for each learner. Here it gives the most to {' and '.join(titles)}."


def one_row(result: Result, place: int) -> Slide:
    """What happens to the row at this place in the table."""
    traced = result.trace(result.data.frame.index[place])
    fold_id = result.plan.fold_ids[place]
    meta = _meta_as_subject(result)
    if traced.terms is None:
        no_sum = f"{meta} is not a weighted sum, so it has no arithmetic. You see what goes in, and what comes out."
        lines = [traced.rule or no_sum, f"To see a sum, {_way_to_a_pool(result)}."]
    else:
        lines = ["Multiply each learner's answer by its weight. Add these up, with the bias (a fixed correction)."]
        if result.stack.meta == "pool" and not result.is_regression:
            lines = [
                "Multiply the log of each probability by the learner's weight. Add the bias (a fixed correction).",
                "Then exp undoes the log, and the classes are scaled to add up to 100%.",
            ]
        if fold_id == TEST:
            lines.append("This row is in the test set. The weights are those of step 3.")
        else:
            title = rounds.fold_title(fold_id)
            lines.append(
                f"This row is in {title}. Its weights were learned without that fold, so they can differ from step 3."
            )
    if result.is_regression:
        number = result.metric_named("rmse").number
        lines.append(f"The stack is off by {number(abs(traced.decision - traced.true))}.")
    elif traced.decision == traced.true:
        lines.append(f"The stack predicts {traced.decision}, which is right.")
    else:
        lines.append(f"The stack predicts {traced.decision}, which is wrong: the truth is {traced.true}.")
    return Slide("Follow one row through the stack", lines)


def score(result: Result) -> Slide:
    """Why the score is nested, or that it is not."""
    metric = result.metric
    scores = result.score_table([metric.key]).loc[STACK]
    outcome = f"Over all folds, the stack's {metric.name} is {metric.show(scores[f'cv_{metric.key}'])}."
    if result.has_test:
        outcome += f" On the test set it is {metric.show(scores[f'test_{metric.key}'])}."
    if result.is_imported:
        lines = [
            "For a nested score, the learners must train again without the scored fold. Imported learners cannot.",
            "The scored fold may have helped to fill the rest of the table. So its score can be optimistic.",
        ]
        return Slide("This score is not nested", [*lines, outcome])
    lines = ["We cannot score the stack on the table of step 2: the meta learner trained on it."]
    if not (result.design.blend or (result.plan.fold_ids == UNSCORED).any()):
        lines.append(
            "Hiding a fold of that table is not enough. Its answers helped to fill the others: a possible leak."
        )
    lines.append("So we hide one fold, and do steps 2 and 3 again without it. Folds inside folds are called nested.")
    if result.picked:
        outcome += " This stack was picked by its score, so the score of the folds is optimistic."
    return Slide("Score the stack on rows that no part of it saw", [*lines, outcome])
