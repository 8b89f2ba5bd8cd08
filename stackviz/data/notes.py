"""Wording shared by notes and errors."""

from collections.abc import Iterable

SHOWN = 5


def count(number: int, noun: str) -> str:
    """'1 row', '2,000 rows'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(value: object) -> str:
    """A name or a cell as it appears in a sentence, cut short if it is long."""
    if not isinstance(value, str):
        return str(value)
    return repr(value if len(value) <= 60 else value[:57] + "...")


def joined(items: list[str], shown: int = SHOWN) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    if len(items) > shown:
        items = [*items[:shown], f"{len(items) - shown:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def listed(values: Iterable[object], shown: int = SHOWN) -> str:
    return joined([quoted(value) if at < shown else "" for at, value in enumerate(values)], shown)


class Findings:
    """Gathers remarks on columns into one sentence for each kind, however wide the table is."""

    def __init__(self) -> None:
        self._columns: dict[str, list[str]] = {}

    def add(self, name: str, remarks: dict[str, str]) -> None:
        """`remarks` maps a sentence, with `{}` where the columns go, to a detail about this column."""
        for sentence, detail in remarks.items():
            self._columns.setdefault(sentence, []).append(quoted(name) + (f" ({detail})" if detail else ""))

    def sentences(self) -> list[str]:
        return [sentence.format(joined(columns, shown=10)) for sentence, columns in self._columns.items()]
