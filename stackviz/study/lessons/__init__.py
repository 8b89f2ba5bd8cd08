"""Ready-made comparisons, each ending in a sentence worked out from its own numbers.

To add one, write a function from a `Setup` to a `Conclusion`, and list it in `LESSONS`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from stackviz.analysis.metrics import Metric
from stackviz.analysis.result import Result
from stackviz.engine.progress import Progress
from stackviz.errors import SettingError
from stackviz.learners.stack import Stack
from stackviz.study.base import BaseStudy
from stackviz.study.lessons import comparisons, leak
from stackviz.study.lessons.setup import Conclusion, Setup
from stackviz.task import Task


@dataclass(frozen=True, eq=False)
class Finding:
    """What a lesson found. `str()` is its sentence.

    Attributes:
        title: The lesson's.
        sentence: The conclusion.
        table: A row for each thing compared, with its `score`, `low` and `high`.
        results: The experiments behind those rows that are experiments.
        metric: The metric of the scores.
    """

    title: str
    sentence: str
    table: pd.DataFrame
    results: Mapping[str, Result]
    metric: Metric

    def __str__(self) -> str:
        return self.sentence

    def __repr__(self) -> str:
        return f"{self.sentence}\n\n{self.table.round(4).to_string()}"


class Lesson(NamedTuple):
    """A lesson's title, the question that it answers, its function, and whether its subject needs classes."""

    title: str
    question: str
    run: Callable[[Setup], Conclusion]
    needs_classes: bool = False


LESSONS = {
    "diversity": Lesson(
        "Similar against diverse learners",
        "Does a stack gain more when its learners make different mistakes?",
        comparisons.diversity,
    ),
    "rotation": Lesson(
        "Each learner in turn as the meta learner",
        "Which of your learners is best at combining the others?",
        comparisons.rotation,
    ),
    "families": Lesson(
        "Bagging against boosting against stacking",
        "There are three ways to combine models. Which does best on this table?",
        comparisons.families,
    ),
    "features": Lesson(
        "Labels against probabilities",
        "Does the meta learner do better when it sees how sure each learner is?",
        comparisons.features,
        needs_classes=True,
    ),
    "size": Lesson(
        "How many learners are enough",
        "The learners join one by one. When does the stack stop getting better?",
        comparisons.size,
    ),
    "seeds": Lesson(
        "How much the seed matters",
        "The rows are shuffled in five ways. How far does luck alone move the score?",
        comparisons.seeds,
    ),
    "leak": Lesson(
        "The leak: in-sample, shortcut and nested scores",
        "With a shuffled target there is nothing to learn. Which ways of scoring still look good?",
        leak.leak,
    ),
}


def lessons_for(task: Task) -> dict[str, Lesson]:
    """The lessons that suit a task, by key."""
    return {key: one for key, one in LESSONS.items() if task.classes or not one.needs_classes}


def lesson(study: BaseStudy, key: str, stack: Stack, progress: Progress) -> Finding:
    """Run one lesson on this study, starting from a stack."""
    lessons = lessons_for(study.data.task)
    if key not in lessons:
        raise SettingError(f"There is no lesson {key!r} for {study.data.task}. Choose from: {', '.join(lessons)}.")
    sentence, table, results = lessons[key].run(Setup(study, stack, progress))
    return Finding(lessons[key].title, sentence, table[["score", "low", "high"]], results, study.metric)
