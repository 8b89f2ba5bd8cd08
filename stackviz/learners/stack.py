"""A stack as the user describes it: which learners, combined how."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from stackviz.errors import SettingError
from stackviz.learners.catalogue import BUILT_IN, CATALOGUE, checked_settings
from stackviz.learners.combiners import COMBINERS, combiners_for
from stackviz.learners.picked import Picked
from stackviz.task import Task

STACK = "stack"
AVERAGE = "plain average"
VOTE = "majority vote"
RIVAL = "best single learner"  # as picked inside each outer fold
RESERVED = (STACK, AVERAGE, VOTE, RIVAL)

Features = Literal["probabilities", "labels"]
Final = Literal["refit", "average"]


class _StoredKey(str):
    """A key that was registered once. A stack may name it even when it no longer is, so that its results still open."""


@dataclass(frozen=True, init=False, repr=False)
class Learner:
    """A catalogue learner with its own settings, such as `Learner("forest", n_estimators=300)`.

    Args:
        kind: A catalogue key, or any scikit-learn estimator.
        name: Its name in tables; by default the key, or the estimator's class.
        columns: The feature columns that it reads; by default all.
        settings: Those of its estimator. Besides, `log_target=True` trains a regressor on the target's logarithm,
            and `raw=True` gives your own estimator the table's columns unprepared.

    >>> Learner("tree", "stump", max_depth=1).but(columns=["age"])
    Learner('tree', name='stump', columns=['age'], max_depth=1)
    """

    kind: Any
    name: str | None
    columns: tuple[str, ...] | None
    settings: Mapping[str, Any] = field(hash=False)

    def __init__(
        self, kind: Any, /, name: str | None = None, columns: Iterable[str] | None = None, **settings: Any
    ) -> None:
        if isinstance(kind, str):
            if kind in CATALOGUE:
                settings = checked_settings(kind, settings)
            elif not isinstance(kind, _StoredKey):
                raise SettingError(f"There is no learner {kind!r}. Choose from: {', '.join(CATALOGUE)}.")
            if kind not in BUILT_IN:
                kind = _StoredKey(kind)
        elif isinstance(kind, type) or not (hasattr(kind, "fit") and hasattr(kind, "get_params")):
            raise SettingError(f"A learner is a catalogue key or a scikit-learn estimator object; got {kind!r}.")
        if columns is not None:
            columns = (columns,) if isinstance(columns, str) else tuple(columns)
        vars(self).update(kind=kind, name=name, columns=columns, settings=settings)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Learner) and self._content() == other._content()

    def _content(self) -> tuple[Any, ...]:
        """Settings come with their types, since `max_features=1` is one column and `1.0` is all."""
        settings = {name: (type(value), value) for name, value in self.settings.items()}
        return self.kind, self.name, self.columns, settings

    @property
    def key(self) -> str | None:
        """The catalogue key, or None for a user's own estimator."""
        return self.kind if isinstance(self.kind, str) else None

    @property
    def label(self) -> str:
        """Its name in tables: the one given, else its key or its class."""
        return str(self.name or self.key or type(self.kind).__name__)

    @property
    def title(self) -> str:
        """What it is called on screen: the catalogue's title, unless it has a name of the user's own.

        >>> Learner("tree").title, Learner("tree", "tree_2").title, Learner("svm", "svm_linear").title
        ('Decision tree', 'Decision tree 2', 'Support vector machine (linear)')
        """
        if self.key not in CATALOGUE or not f"{self.label}_".startswith(f"{self.key}_"):
            return self.label
        family = CATALOGUE[self.kind].title
        suffix = self.label.removeprefix(self.kind).replace("_", " ").strip()
        if not suffix:
            return family
        return f"{family} {suffix}" if suffix.isdigit() else f"{family} ({suffix})"

    def but(self, **changes: Any) -> "Learner":
        """The same learner with another name, other columns or other settings."""
        return Learner(self.kind, **{"name": self.name, "columns": self.columns, **self.settings, **changes})

    def to_dict(self) -> dict[str, Any]:
        """The learner as plain values, which JSON can hold."""
        if self.key is None:
            raise SettingError(f"{self.label!r} is your own estimator, which cannot be written as settings.")
        if self.key not in BUILT_IN:
            return {"key": str(self.key), "registered": True, **self._arguments()}
        return {"key": self.key, **self._arguments()}

    def _arguments(self) -> dict[str, Any]:
        arguments: dict[str, Any] = {}
        if self.name not in (None, self.key):
            arguments["name"] = self.name
        if self.columns is not None:
            arguments["columns"] = list(self.columns)
        return arguments | dict(self.settings)

    def __repr__(self) -> str:
        arguments = "".join(f", {name}={value!r}" for name, value in self._arguments().items())
        return f"Learner({self.kind!r}{arguments})"


@dataclass(frozen=True, init=False)
class Stack:
    """Base learners and the way they are combined.

    Args:
        learners: Each is a catalogue key, a `Learner`, or a `(name, estimator)` pair.
        meta: A combiner's key, any learner, or a `Stack`, which makes a second layer.
        features: What the meta learner sees of a classifier: its "probabilities", or only its "labels".
        final: Which base models predict new rows: one "refit" on all rows, or the "average" of the fold models.
        passthrough: Whether the meta learner sees the original columns too.

    Attributes:
        picked: Set on a stack that a search or a sweep picked by its score. Any change to the stack ends it.

    >>> print(Stack(["lda", Learner("tree", max_depth=3)], meta="mlr"))
    mlr over lda, tree
    """

    learners: tuple[Learner, ...]
    meta: "str | Learner | Stack"
    features: Features
    final: Final
    passthrough: bool
    picked: Picked | None = field(default=None, compare=False, repr=False)

    def __init__(
        self,
        learners: Iterable[Any],
        meta: Any = "pool",
        features: Features = "probabilities",
        final: Final = "refit",
        passthrough: bool = False,
    ) -> None:
        if isinstance(learners, str):
            learners = [learners]
        named = _named([_learner(given) for given in learners])
        if not named:
            raise SettingError("A stack needs at least one base learner.")
        if isinstance(meta, str) and meta not in COMBINERS | CATALOGUE:
            raise SettingError(f"There is no meta learner {meta!r}. Choose from: {', '.join(COMBINERS | CATALOGUE)}.")
        if isinstance(meta, Mapping) and "learners" in meta:
            meta = Stack.from_dict(meta)
        if not (isinstance(meta, str) and meta in COMBINERS):
            meta = meta if isinstance(meta, Stack) else _learner(meta)
        elif passthrough:
            raise SettingError(f"{meta} only weighs the learners. Passthrough needs a meta learner such as logistic.")
        if features not in ("probabilities", "labels"):
            raise SettingError(f"features must be 'probabilities' or 'labels'; got {features!r}.")
        if final not in ("refit", "average"):
            raise SettingError(f"final must be 'refit' or 'average'; got {final!r}.")
        vars(self).update(learners=named, meta=meta, features=features, final=final, passthrough=bool(passthrough))

    @property
    def names(self) -> list[str]:
        """The learners' names, in order."""
        return [learner.label for learner in self.learners]

    @property
    def meta_name(self) -> str:
        """The meta learner's key or name."""
        if isinstance(self.meta, Stack):
            return f"({self.meta})"
        return self.meta if isinstance(self.meta, str) else self.meta.label

    @property
    def titles(self) -> dict[str, str]:
        """What each learner is called on screen, by its name."""
        return {learner.label: learner.title for learner in self.learners}

    def meta_title(self, task: Task) -> str:
        """What the meta learner is called on screen."""
        if isinstance(self.meta, Stack):
            return f"Second layer of {', '.join(self.meta.titles.values())}"
        return combiners_for(task)[self.meta].title if isinstance(self.meta, str) else self.meta.title

    def describe(self, task: Task) -> str:
        """The stack in the words of the screen, where `str()` gives it in keys."""
        titles = list(self.titles.values())
        if self.is_single:
            return f"{titles[0]} alone"
        learners = ", ".join(titles) if len(titles) <= 3 else f"{len(titles)} learners"
        words = f"{self.meta_title(task)} over {learners}"
        return f"{words}, on labels" if self.features == "labels" else words

    @property
    def is_single(self) -> bool:
        """Whether this is just one learner, its probabilities untouched."""
        return len(self.learners) == 1 and self.meta == "mean" and self.final == "refit" and self.features != "labels"

    def but(self, **changes: Any) -> "Stack":
        """The same stack with some arguments changed. A combiner switches passthrough off."""
        if isinstance(changes.get("meta"), str) and changes["meta"] in COMBINERS:
            changes.setdefault("passthrough", False)
        changed = Stack(**self._arguments() | changes)
        return self if changed == self else changed

    def as_picked(self, picked: Picked) -> "Stack":
        """The same stack, carrying the record that it was picked by its score."""
        twin = Stack(**self._arguments())
        vars(twin)["picked"] = picked
        return twin

    def only(self, names: Iterable[str]) -> "Stack":
        """The same stack over some of its learners.

        >>> Stack(["lda", "knn", "tree"]).only(["tree", "lda"]).names
        ['lda', 'tree']
        """
        kept = set(names)
        return self.but(learners=[learner for learner in self.learners if learner.label in kept])

    def to_dict(self) -> dict[str, Any]:
        """The stack as plain values, which JSON can hold."""
        described = self._arguments()
        described["learners"] = [learner.to_dict() for learner in self.learners]
        described["meta"] = self.meta if isinstance(self.meta, str) else self.meta.to_dict()
        if self.picked:
            described["picked"] = self.picked._asdict()
        return described

    @classmethod
    def from_dict(cls, described: Mapping[str, Any]) -> "Stack":
        """The stack that `to_dict` described."""
        known = cls.__dataclass_fields__.keys()
        if not isinstance(described, Mapping) or "learners" not in described or described.keys() - known:
            raise SettingError(f"A stack is described by: {', '.join(known)}; got {described!r}.")
        stack = cls(**{name: value for name, value in described.items() if name != "picked"})
        return stack.as_picked(Picked.from_dict(described["picked"])) if described.get("picked") else stack

    def _arguments(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "picked"}

    def __str__(self) -> str:
        if self.is_single:
            return f"{self.names[0]} alone"
        words = f"{self.meta_name} over {', '.join(self.names)}"
        return f"{words} (labels)" if self.features == "labels" else words


def _learner(given: Any) -> Learner:
    match given:
        case Learner():
            return given
        case {"key": str(key), "registered": True}:
            arguments = {name: value for name, value in given.items() if name not in ("key", "registered")}
            return Learner(_StoredKey(key), **arguments)
        case {"key": key}:
            return Learner(key, **{name: value for name, value in given.items() if name != "key"})
        case (str(name), inner):
            return _learner(inner).but(name=name)
    return Learner(given)


def _named(learners: list[Learner]) -> tuple[Learner, ...]:
    """Give each learner a name of its own: tree, tree_2, and so on."""
    taken = [learner.name for learner in learners if learner.name]
    for name in taken:
        if name in RESERVED or taken.count(name) > 1:
            raise SettingError(f"The learner name {name!r} is taken. Each learner needs one of its own.")
    named = []
    for learner in learners:
        name = learner.label
        number = 1
        while not learner.name and name in taken:
            number += 1
            name = f"{learner.label}_{number}"
        taken.append(name)
        named.append(learner.but(name=name))
    return tuple(named)
