"""The roles that the user asked for, checked against the table's columns."""

from collections.abc import Sequence

from stackviz.data.notes import listed, quoted
from stackviz.data.options import Options, Role
from stackviz.data.parsing.spellings import find
from stackviz.errors import SettingError

_SINGLE: tuple[Role, ...] = ("target", "group", "time")


def chosen_roles(names: Sequence[str], options: Options) -> dict[str, Role]:
    """The role of each column that the options mention.

    `target`, `group`, `time` and `ignore` overrule an entry of `roles`, but not one another.
    """
    exact = set(names)

    def column(name: str) -> str:
        return name if name in exact else find(name, names, "column")

    asked: list[tuple[str | None, Role]] = [(getattr(options, role), role) for role in _SINGLE]
    asked += [(name, "ignored") for name in options.ignore]
    chosen: dict[str, Role] = {}
    for name, role in asked:
        if isinstance(name, str) and (earlier := chosen.setdefault(column(name), role)) != role:
            raise SettingError(f"{quoted(name)} cannot have two roles, {earlier!r} and {role!r}. Choose one.")
    chosen = {column(name): role for name, role in options.roles.items()} | chosen

    for role in _SINGLE:
        if len(holders := [name for name in chosen if chosen[name] == role]) > 1:
            raise SettingError(f"Only one column can be the {role}, not {listed(holders)}.")
    return chosen


def holder(chosen: dict[str, Role], role: Role) -> str | None:
    """The column that has this role, if any."""
    return next((name for name in chosen if chosen[name] == role), None)
