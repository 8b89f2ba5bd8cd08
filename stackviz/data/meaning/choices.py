"""The roles that the user asked for, checked against the table's columns."""

from collections.abc import Sequence

from stackviz.data.notes import listed, quoted
from stackviz.data.options import Options, Role
from stackviz.data.parsing.spellings import find, match
from stackviz.errors import SettingError

_SINGLE: tuple[Role, ...] = ("target", "group", "time", "weight")


def chosen_roles(names: Sequence[str], options: Options) -> dict[str, Role]:
    """The role of each column that the options mention.

    `target`, `group`, `time`, `weight` and `ignore` overrule an entry of `roles`, but not one another.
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


def chosen_gaps(names: Sequence[str], options: Options) -> dict[str, tuple[str, ...]]:
    """What marks a gap in each column that the options mention."""
    return {find(name, names, "column"): marks for name, marks in options.gaps.items()}


def applicable(options: Options, names: Sequence[str]) -> tuple[Options, list[str]]:
    """The options without the roles of columns that the table lacks, and a note if there were any."""
    single = {role: name for role in _SINGLE if isinstance(name := getattr(options, role), str)}
    mentioned = list(dict.fromkeys([*single.values(), *options.ignore, *options.roles, *options.gaps]))
    gone = [name for name, place in zip(mentioned, match(mentioned, names), strict=True) if place < 0]
    if not gone:
        return options, []
    changes: dict[str, object] = {role: None for role, name in single.items() if name in gone}
    if "target" in changes:
        changes |= dict.fromkeys(("task", "ranges", "positive", "no_label"))
    changes["ignore"] = tuple(name for name in options.ignore if name not in gone)
    changes["roles"] = {name: role for name, role in options.roles.items() if name not in gone}
    changes["gaps"] = {name: marks for name, marks in options.gaps.items() if name not in gone}
    return options.model_copy(update=changes), [f"The table has no {listed(gone)}, so that role is not used."]


def holder(chosen: dict[str, Role], role: Role) -> str | None:
    """The column that has this role, if any."""
    return next((name for name in chosen if chosen[name] == role), None)
