"""What ARFF and Orange files say of their own columns, above the rows."""

import re
from dataclasses import dataclass

from stackviz.data.options import Kind
from stackviz.errors import DataError

_ARFF_START = re.compile(rb"(?i)(?:\s*+%.*+)*+\s*+@relation\s")
_ARFF_DATA = re.compile(rb"(?im)^[ \t]*@data\b.*")
_ARFF_COMMENT = re.compile(rb"\n[ \t]*%.*")
_ARFF_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+('(?:\\.|[^'\n])*'|"[^"\n]*"|[^\s{]+)[ \t]*(\{|[a-z]*)""")
_ARFF_OUTPUT = re.compile(r"(?im)^[ \t]*@outputs?\s+(.*\S)")
_ARFF_KINDS: dict[str, Kind] = {
    "{": "category",
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "string": "text",
    "date": "date",
}

# Orange writes each of these words in full or as its initial.
_ORANGE_TYPE = re.compile(r"c|continuous|d|discrete|s|string|t|time")
_ORANGE_FLAG = re.compile(r"c|class|m|meta|i|ignore|w|weight")
_ORANGE_PREFIX = re.compile(r"(?!#)([cmi]?)([CDST]?)#(.+)")
_ORANGE_KINDS: dict[str, Kind] = {"c": "number", "d": "category", "s": "text", "t": "date"}


@dataclass(frozen=True)
class Declared:
    """One column as its file describes it."""

    name: str
    kind: Kind | None = None
    is_target: bool = False
    is_ignored: bool = False


def split_arff(content: bytes) -> tuple[list[Declared], bytes]:
    """The columns of an ARFF file, and its rows, each on the line where it was. Other text has no columns."""
    if not _ARFF_START.match(content) or not (data := _ARFF_DATA.search(content)):
        return [], content
    top = content[: data.start()].decode()
    rows = _ARFF_COMMENT.sub(b"\n", content[data.end() :])
    if re.match(rb"\s*\{", rows):
        raise DataError("The file is sparse ARFF, which lists only some cells of each row. Save it as CSV.")
    outputs = _ARFF_OUTPUT.findall(top)
    columns = [
        Declared(name.strip("'\"").replace("\\'", "'"), _ARFF_KINDS.get(kind.lower()), is_target=name in outputs)
        for name, kind in _ARFF_ATTRIBUTE.findall(top)
    ]
    return columns, b"\n" * top.count("\n") + rows


def orange_columns(rows: list[list[str]]) -> list[Declared]:
    """The columns, if `rows` begin with Orange's three rows of names, types and flags. Else none."""
    if len(rows) < 4:
        return []
    names, types, flags = ([cell.strip() for cell in row] + [""] * (len(rows[0]) - len(row)) for row in rows[:3])
    columns = []
    is_unlike_data = False
    for at, (name, type_, flag) in enumerate(zip(names, types, flags, strict=False)):
        words = [word for word in flag.split() if "=" not in word]  # key=value is a remark
        lists_levels = " " in type_
        if not all(map(_ORANGE_FLAG.fullmatch, words)):
            return []
        if type_ and not lists_levels and not _ORANGE_TYPE.fullmatch(type_):
            return []
        keywords = set(words if lists_levels or not type_ else [type_, *words])
        if keywords.difference(row[at] for row in rows[3:] if at < len(row)):
            is_unlike_data = True
        kind = "category" if lists_levels else _ORANGE_KINDS.get(type_[:1])
        columns.append(_orange_column(name, kind, {word[0] for word in words}))
    # Most columns have no flag, whereas data made of such letters fills every cell.
    return columns if is_unlike_data and any(len(flag) != 1 for flag in flags) else []


def orange_prefixed_columns(names: list[str]) -> list[Declared]:
    """The columns, if their names carry flags and types as in "cD#species". Else none."""
    matches = [_ORANGE_PREFIX.fullmatch(name) for name in names]
    if not any(match and len(match[1] + match[2]) == 2 for match in matches) and not all(matches):
        return []  # a lone "C#" or "S#" begins ordinary names too
    return [
        _orange_column(match[3], _ORANGE_KINDS.get(match[2].lower()), set(match[1])) if match else Declared(name)
        for name, match in zip(names, matches, strict=True)
    ]


def _orange_column(name: str, kind: Kind | None, flags: set[str]) -> Declared:
    return Declared(name, kind, is_target="c" in flags, is_ignored=bool(flags - {"c"}))
