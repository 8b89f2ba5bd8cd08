"""Column names: making them usable, and what they say about a column."""

import re
from collections.abc import Sequence
from enum import IntEnum

from stackviz.data.notes import listed


class TargetHint(IntEnum):
    """How surely a name marks the target, surest first."""

    STATED = 0
    EVENT = 1  # beside "survived" or "churn", a "class" is a kind of ticket or customer
    FINAL_AMOUNT = 2  # a price that ends the table
    CLASS = 3
    WEAK = 4  # these also turn up as features
    PART = 5  # one word of a longer name
    AMOUNT = 6


_TARGET_NAMES = {
    TargetHint.STATED: "target label classlabel outcome",
    TargetHint.EVENT: "churn churned survived attrition exited",
    TargetHint.CLASS: "class classes labels diagnosis species fraud spam y",
    TargetHint.WEAK: (
        "response result status variety quality default defaulted approved admitted accepted rejected denied "
        "converted clicked cancelled canceled purchase purchased subscribed readmitted died death stroke disease "
        "left passed success winner decision sentiment klasse clase classe ziel"
    ),
}
_TARGET_WORDS = "target label outcome churn churned attrition fraud fraudulent survived default disease diagnosis"
_HINTS = {name: hint for hint, names in _TARGET_NAMES.items() for name in names.split()}
_AMOUNT = re.compile(
    r"(?:(?:sale|sales|selling|sold|house|median|avg|annual|monthly|total) )*"
    r"(?:(?:sale)?price|salary|wage|charges|sales|revenue|profit|rent|yield|mpg|medv|house value|preis|precio|prix)"
    r"(?: (?:usd|eur|gbp|per \w+))?"
)
_FEATURE_WORDS = (
    "age sex gender race ethnicity married marital education region country state city location year month day "
    "weekday hour latitude longitude lat lon lng long zip zipcode postcode name fold split"
)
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
_POSTCODE = re.compile(r"(?:.* )?(?:zip|(?:zip|post|postal|pin) ?code|zip ?5|plz|postleitzahl|code postal|cep|fips)")
_WORD = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PLACEHOLDER = re.compile(r"column_\d+|Unnamed: \d+")


def placeholder(position: int) -> str:
    """The name of a column that has none. `position` counts from 0."""
    return f"column_{position + 1}"


def is_placeholder(name: str) -> bool:
    """Whether the name was made up, by us or by pandas."""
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
    return _WORD.findall(name if name.islower() else _CAMEL_HUMP.sub(" ", name).lower())


def names_an_identifier(name: str) -> bool:
    """Names such as customer_id and "order no"."""
    return _IDENTIFIER.fullmatch(" ".join(words_of(name))) is not None


def is_usual_heading(name: str) -> bool:
    """Names found above columns whose cells all differ, where nothing else shows them to be names."""
    return name.lower() in _HEADINGS or names_an_identifier(name)


def names_a_counter(name: str) -> bool:
    """Names that head a column of row numbers, but also a musical key, a price index or a gas."""
    return _COUNTER.fullmatch(" ".join(words_of(name))) is not None


def names_a_date(name: str) -> bool:
    """Names under which 20240131 is a date."""
    return not {"date", "datum", "fecha"}.isdisjoint(words_of(name))


def names_a_postcode(name: str) -> bool:
    """Names under which whole numbers are codes for places."""
    return _POSTCODE.fullmatch(" ".join(words_of(name))) is not None


def names_classes(name: str) -> bool:
    """Names under which whole numbers are classes, however many there are."""
    return not {"class", "classes", "label", "labels", "species", "category", "type", "code"}.isdisjoint(words_of(name))


def names_a_feature(name: str) -> bool:
    """Names of what describes a case, such as its age or region, and is seldom what is predicted."""
    return any(word in _FEATURE_WORDS.split() for word in words_of(name)[-1:])


def names_the_target(name: str) -> bool:
    """Whether the name is as good as a statement."""
    hint = target_hint(name)
    return hint is not None and hint <= TargetHint.CLASS


def target_hint(name: str) -> TargetHint | None:
    """How surely the name marks a target, or None if it does not."""
    words = words_of(name)
    whole = "".join(words[1:] if words[:1] in (["is"], ["has"]) else words)
    if whole in _HINTS:
        return _HINTS[whole]
    if not set(words).isdisjoint(_TARGET_WORDS.split()):
        return TargetHint.PART
    return TargetHint.AMOUNT if _AMOUNT.fullmatch(" ".join(words)) else None
