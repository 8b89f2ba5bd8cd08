"""docs/learners.md follows the catalogue. To bring it up to date: python -m tests.learners.test_docs"""

import re
from pathlib import Path

from stackviz.learners.catalogue import BUILT_IN, catalogue_for
from stackviz.learners.combiners import COMBINERS
from stackviz.learners.entry import LOG_TARGET

PAGE = Path(__file__).parents[2] / "docs" / "learners.md"


def table(header, rows):
    lines = [" | ".join(cells) for cells in (header, ["---"] * len(header), *rows)]
    return "".join(f"| {line} |\n" for line in lines)


def allowed(setting):
    span = [] if setting.low is None else [f"{setting.low:g} to {setting.high:g}"]
    if setting.unlimited:
        span.append("`None`")
    if setting.counts:
        span.append("a count")
    return ", ".join([*(f"`{choice!r}`" for choice in setting.choices), *span])


def entries(key):
    return {task: catalogue_for(task)[key] for task in ("classification", "regression") if key in catalogue_for(task)}


def tasks(key):
    return "both" if len(entries(key)) == 2 else next(iter(entries(key)))


def default(key, name):
    first, *others = (entry.defaults[name] for entry in entries(key).values())
    return f"`{first!r}`" + "".join(f"; `{other!r}` for regression" for other in others if other != first)


TABLES = {
    "learners": table(
        ["Key", "Learner", "What it is", "Task", "Columns"],
        [
            (f"`{key}`", entry.title, entry.description, tasks(key), entry.preparation)
            for key, entry in BUILT_IN.items()
        ],
    ),
    "settings": table(
        ["Learner", "Setting", "Meaning", "Default", "Allowed"],
        [
            (f"`{key}`", f"`{setting.name}`", setting.label, default(key, setting.name), allowed(setting))
            for key, entry in BUILT_IN.items()
            for setting in entry.settings
            if setting is not LOG_TARGET
        ],
    ),
    "combiners": table(
        ["Key", "Combiner", "What it does"],
        [(f"`{key}`", one.title, one.description) for key, one in COMBINERS.items()],
    ),
}


def current(text):
    """Each table follows a comment that names it."""
    return re.sub(r"(<!-- generated: (\w+) -->\n\n)(\|.*\n)*", lambda found: found[1] + TABLES[found[2]], text)


def test_the_page_is_current():
    text = PAGE.read_text(encoding="utf-8")
    assert [name for name, expected in TABLES.items() if expected not in text] == []


if __name__ == "__main__":
    PAGE.write_text(current(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
