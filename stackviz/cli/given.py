"""Arguments as the package takes them, and checks on the files that they name."""

from argparse import Namespace
from collections.abc import Iterable
from itertools import combinations, product
from pathlib import Path
from typing import Any

from stackviz.errors import SettingError
from stackviz.export.files import check_writable


def given(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of these options that were typed."""
    typed = {name: value for name in names if (value := getattr(arguments, name, None)) is not None}
    if pairs := typed.get("gaps"):
        typed["gaps"] = {column: [mark for own, mark in pairs if own == column] for column, _ in pairs}
    return typed | {name: dict(typed[name]) for name in ("roles", "knobs") if name in typed}


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse, before any work, an output that cannot be written or would replace a file in use."""
    written = [path for path in outputs if path is not None]
    for path in written:
        check_writable(path)
    for output, source in product(written, filter(None, inputs)):
        if _same_file(output, source):
            raise SettingError(f"Writing {output!r} would overwrite the input {source!r}. Choose another name.")
    for one, other in combinations(written, 2):
        if _same_file(one, other):
            raise SettingError(f"Two outputs would both go to {one!r}. Give each its own name.")


def _same_file(*names: str) -> bool:
    one, other = (Path(name).expanduser() for name in names)
    try:
        return one.samefile(other)
    except OSError:  # one is yet to be written
        return one.resolve() == other.resolve()
