"""Column names: making them usable, and what they say about a column."""

import re
from collections.abc import Sequence

from stackviz.data.notes import listed

# Surest first. Beside "survived" or "churn", a "class" is a kind of ticket or customer.
_TARGET_WORDS = (
    ("target", "label", "classlabel", "outcome"),
    ("churn", "churned", "survived", "attrition", "exited"),
    ("class", "classes", "labels"),
    ("diagnosis", "species", "fraud", "spam"),
    ("y",),
)
_TARGET_HINTS = ("response", "result", "status", "variety", "quality", "default")  # these also turn up as features
_COUNTED = (
    "sample|row|record|case|serial|customer|client|employee|student|member|patient|subject|account|policy|order|"
    "phone|invoice|ticket|id"
)
_IDENTIFIER = re.compile(
    rf"(?:.* )?(?:id|uuid|guid)|id \D.*|(?:{_COUNTED}) ?(?:id|code number|number|num|no|nr|code)"
    r"|s[lr]? ?no|row ?names|unnamed 0(?: \d+)?"
)
_COUNTER = re.compile(r"index|idx|row|no|nr|key|serial|")
_HEADINGS = {"name", "title", "subject", "text", "message", "email", "sms", "review", "comment", "content", "body"}
_PLACEHOLDER = re.compile(r"column_\d+|Unnamed: \d+")


def placeholder(position: int) -> str:
    return f"column_{position + 1}"


def is_placeholder(name: str) -> bool:
    return _PLACEHOLDER.fullmatch(name) is not None


def unique_names(written: Sequence[str]) -> tuple[list[str], list[str]]:
    """A distinct name for every column, and notes on those that had to change."""
    taken = set(written)
    copies: dict[str, int] = {}
    names = []
    for position, original in enumerate(written):
        name = stem = original or placeholder(position)
        if stem in copies or (not original and stem in taken):
            while name in taken:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem}_{copies[stem]}"
        copies.setdefault(stem, 1)
        taken.add(name)
        names.append(name)
    changed = [name for name, original in zip(names, written, strict=True) if name != original]
    return names, [f"Columns with an empty or repeated name are called {listed(changed)}."] if changed else []


def words_of(name: str) -> list[str]:
    """'customerID' and 'Customer_Id' both give ['customer', 'id']."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def names_an_identifier(name: str) -> bool:
    return _IDENTIFIER.fullmatch(" ".join(words_of(name))) is not None


def is_usual_heading(name: str) -> bool:
    """Names found above columns whose cells all differ, where nothing else shows them to be names."""
    return name.lower() in _HEADINGS or names_an_identifier(name)


def names_a_counter(name: str) -> bool:
    """Names that head a column of row numbers, but also a musical key, a price index or a gas."""
    return _COUNTER.fullmatch(" ".join(words_of(name))) is not None


def names_a_date(name: str) -> bool:
    return not {"date", "datum", "fecha"}.isdisjoint(words_of(name))


def names_the_target(name: str) -> bool:
    """Whether the name is as good as a statement."""
    rank = target_rank(name)
    return rank is not None and rank < len(_TARGET_WORDS)


def target_rank(name: str) -> int | None:
    """How surely the name marks a target, 0 being the surest; None if it does not."""
    words = words_of(name)
    whole = "".join(words[1:] if words[:1] in (["is"], ["has"]) else words)
    for rank, telling in enumerate((*_TARGET_WORDS, _TARGET_HINTS)):
        if whole in telling:
            return rank
    return len(_TARGET_WORDS) + 1 if {"target", "label", "outcome", "churn"} & set(words) else None
