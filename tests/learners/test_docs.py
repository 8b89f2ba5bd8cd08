"""docs/learners.md follows the catalogue. To bring it up to date: python -m tests.learners.test_docs"""

import re
from pathlib import Path

from stackviz.learners.catalogue import CATALOGUE
from stackviz.learners.combiners import COMBINERS

PAGE = Path(__file__).parents[2] / "docs" / "learners.md"


def table(header, rows):
    lines = [" | ".join(cells) for cells in (header, ["---"] * len(header), *rows)]
    return "".join(f"| {line} |\n" for line in lines)


def allowed(setting):
    span = [] if setting.low is None else [f"{setting.low:g} to {setting.high:g}"]
    return ", ".join([*(f"`{choice!r}`" for choice in setting.choices), *span, *["`None`"] * setting.unlimited])


TABLES = {
    "learners": table(
        ["Key", "Learner", "What it is", "Columns"],
        [(f"`{entry.key}`", entry.title, entry.description, entry.preparation) for entry in CATALOGUE.values()],
    ),
    "settings": table(
        ["Learner", "Setting", "Meaning", "Default", "Allowed"],
        [
            (f"`{entry.key}`", f"`{setting.name}`", setting.label, f"`{setting.default!r}`", allowed(setting))
            for entry in CATALOGUE.values()
            for setting in entry.settings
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
