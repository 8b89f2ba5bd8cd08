"""Notes on what was done with a table, and the wording that they share with errors."""

from collections.abc import Iterable
from typing import Literal, Self

NoteKind = Literal[
    "remark", "leak", "target", "task", "encoding", "group", "time", "no_label", "decimal", "dayfirst", "drift"
]
SHOWN = 5


class Note(str):
    """A sentence for the user, which also says what it is about, so that a page can put a control beside it.

    Args:
        text: The sentence.
        kind: "leak" for a possible leak, "drift" for test rows unlike the training rows, or the name of the field
            of `Options` that would correct a guess. A "remark" needs no control.
        columns: The columns that it is about.
        choices: What the user may pick or should look at: other targets, doubtful words, labels that may be gaps.

    >>> note = Note("'refund' is a possible leak.", "leak", columns=["refund"])
    >>> note.upper(), note.columns
    ("'REFUND' IS A POSSIBLE LEAK.", ('refund',))
    """

    kind: NoteKind
    columns: tuple[str, ...]
    choices: tuple[str, ...]

    def __new__(
        cls, text: str, kind: NoteKind = "remark", columns: Iterable[str] = (), choices: Iterable[str] = ()
    ) -> Self:
        """A note with this text."""
        note = super().__new__(cls, text)
        note.kind = kind
        note.columns = tuple(columns)
        note.choices = tuple(choices)
        return note


def of_kind(notes: Iterable[str], *kinds: NoteKind) -> list[Note]:
    """The notes of these kinds. Plain strings among `notes` have none."""
    return [note for note in notes if isinstance(note, Note) and note.kind in kinds]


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
    """The values, quoted and joined."""
    return joined([quoted(value) if at < shown else "" for at, value in enumerate(values)], shown)


class Findings:
    """Gathers remarks on columns into one sentence for each kind, however wide the table is."""

    def __init__(self) -> None:
        self._columns: dict[str, dict[str, str]] = {}

    def add(self, name: str, remarks: dict[str, str]) -> None:
        """`remarks` maps a sentence, with `{}` where the columns go, to a detail about this column."""
        for sentence, detail in remarks.items():
            self._columns.setdefault(sentence, {})[name] = detail

    def notes(self) -> list[Note]:
        """A note for each sentence, of that sentence's kind if it is a `Note`."""
        notes = []
        for sentence, details in self._columns.items():
            named = [f"{quoted(name)} ({detail})" if detail else quoted(name) for name, detail in details.items()]
            kind = sentence.kind if isinstance(sentence, Note) else "remark"
            notes.append(Note(sentence.format(joined(named, shown=10)), kind, columns=details))
        return notes
