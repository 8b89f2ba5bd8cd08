"""Reads the model files of stackviz 0.1.0 into format 2.

Those files are skops archives of live objects. Here each object stays a record of attributes: no class that the
file names is imported or built, and nothing in it is called. Only users' own estimators are handed on to skops.
"""

import json
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from stackviz.model.archive import MANIFEST, Reader, zipped
from stackviz.model.combiners import Combiner, Pooled, Votes, WeightedSum
from stackviz.model.converting import CONVERTERS, TREE_CONVERTERS, Steps, booster_steps
from stackviz.model.document import Document
from stackviz.model.kernels import Contests, Kernel
from stackviz.model.live import Live
from stackviz.model.parts import require
from stackviz.model.preparation import FrozenPreparer, Levels, Topics
from stackviz.model.stack import FrozenLearner, Layer
from stackviz.model.steps import Bayes, Constant, Linear, Link, Reweigh, Scale, Widen

Node = dict[str, Any]  # of skops's JSON

MAX_FLAGS = 32  # of one category column, in that release
_XGBOOST_MODEL = b"L\0\0\0\0\0\0\0\x05Model"  # the key, in UBJSON, of the stable part of a pickled booster


class _Record:
    """The attributes of one saved object, decoded when they are asked for."""

    def __init__(self, node: Node, archive: Reader) -> None:
        self.node = node
        self.class_name = node["__class__"]
        self._archive = archive

    def __getattr__(self, name: str) -> Any:
        attributes = self.node["content"]["content"]
        if name not in attributes:
            raise AttributeError(f"{self.class_name} lacks {name}")
        return _decoded(attributes[name], self._archive)

    def node_of(self, name: str) -> Node:
        return dict(self.node["content"]["content"][name])


def _decoded(node: Node, archive: Reader) -> Any:
    match node["__loader__"]:
        case "JsonNode":
            return json.loads(node["content"])
        case "ListNode" | "TupleNode":
            return [_decoded(item, archive) for item in node["content"]]
        case "DictNode":
            return {key: _decoded(item, archive) for key, item in node["content"].items()}
        case "NdArrayNode":
            array = archive.array(node["file"])
            return array.item() if array.ndim == 0 else array
        case "BytesNode" | "BytearrayNode":
            return archive.content(node["file"])
        case "TreeNode":
            state = _decoded(node["content"], archive)
            return SimpleNamespace(
                children_left=state["nodes"]["left_child"],
                children_right=state["nodes"]["right_child"],
                feature=state["nodes"]["feature"],
                threshold=state["nodes"]["threshold"],
                value=state["values"],
            )
    return _Record(node, archive)


def read_format_1(archive: Reader, load_estimator: Callable[[bytes], Any]) -> Document:
    """The model in a format 1 archive. `load_estimator` builds a user's own estimator from a skops archive."""
    return _Conversion(archive, load_estimator).document()


class _Conversion:
    def __init__(self, archive: Reader, load_estimator: Callable[[bytes], Any]) -> None:
        self.archive = archive
        self.load_estimator = load_estimator
        self.root = json.loads(archive.content("schema.json"))
        self.own_estimators: list[Any] = []

    def document(self) -> Document:
        saved = _decoded(self.root, self.archive)
        stack = saved["stack"]
        trained = saved["trained"]
        is_own = {learner.name: _is_own(learner) for learner in stack.learners}
        learners = {
            name: tuple(self._learner(model, is_own[name]) for model in models)
            for name, models in trained.models.items()
        }
        has_combiner = isinstance(stack.meta, str)
        on_top = trained.meta.model
        meta: Any = _combiner(on_top) if has_combiner else self._learner(on_top, _is_own(stack.meta))
        described = {
            "learners": [self._described(learner) for learner in stack.learners],
            "meta": stack.meta if has_combiner else self._described(stack.meta),
            "features": stack.features,
            "final": stack.final,
            "passthrough": stack.passthrough,
        }
        return Document(
            **json.loads(self.archive.content(MANIFEST)),
            stack=described,
            own_estimators=tuple(self.own_estimators),
            trained=Layer(learners=learners, features=trained.features, meta=meta),
        )

    def _described(self, learner: Any) -> dict[str, Any]:
        described = {"name": learner.name, "columns": learner.columns}
        if not _is_own(learner):
            return {"key": learner.kind, **described, **learner.settings}
        self.own_estimators.append((self._built(learner.node_of("kind")), self._built(learner.node_of("settings"))))
        return {"key": len(self.own_estimators) - 1, **described}

    def _learner(self, model: Any, is_own: bool) -> FrozenLearner:
        require(model.method is None, "a learner names a method to call")
        if model.estimator is None:
            steps: Any = (Constant(values=np.ones(len(model.present))),)
        else:
            steps = self._own_steps(model) if is_own else _catalogue_steps(model)
        if model.tilt is not None:
            steps += (Reweigh(weights=model.tilt),)
        if len(model.present) != model.classes:
            steps += (Widen(present=model.present, n_outputs=model.classes),)
        preparer = None if model.preparer is None else _preparer(model.preparer, isinstance(steps[0], Live))
        return FrozenLearner(columns=model.columns, preparer=preparer, steps=steps)

    def _own_steps(self, model: Any) -> Steps:
        record = model.estimator
        is_library_class = record.node["__module__"].startswith("sklearn.")
        if (
            is_library_class
            and record.class_name in TREE_CONVERTERS
            and getattr(record, "is_categorical_", None) is None
        ):
            return TREE_CONVERTERS[record.class_name](record)
        estimator = self._built(record.node)
        if hasattr(estimator, "predict_proba"):
            return (Live(estimator=estimator, output="probabilities"),)
        if hasattr(estimator, "decision_function"):
            return Live(estimator=estimator, output="scores"), *_tempered(model)
        return (Live(estimator=estimator, output="classes", n_classes=len(model.present)),)

    def _built(self, node: Node) -> Any:
        """One object of the user's own, through an archive that holds nothing else."""
        schema = node | {"protocol": self.root["protocol"], "_skops_version": self.root["_skops_version"]}
        entries = {name: self.archive.content(name) for name in set(_files_within(node))}
        return self.load_estimator(zipped({**entries, "schema.json": json.dumps(schema).encode()}))


def _files_within(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and "__loader__" in value and "file" in value:
        yield value["file"]
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _files_within(item)


def _is_own(learner: Any) -> bool:
    return not isinstance(learner.kind, str)


def _tempered(model: Any) -> Steps:
    return Scale(factor=1 / model.temperature), Link(name="softmax")


def _catalogue_steps(model: Any) -> Steps:
    record = model.estimator
    match record.class_name:
        case "KernelSVM":
            return _support_vectors(record), *_tempered(model)
        case "MixedNaiveBayes":
            return _bayes(record), Link(name="softmax")
        case "ShrunkDiscriminant":
            slopes = record.slopes_ if record.basis_ is None else record.basis_ @ record.slopes_
            return Linear(slopes=slopes, offsets=record.offsets_), Link(name="softmax")
        case "LGBMClassifier":
            return booster_steps("lightgbm", record._Booster._handle.encode(), classifies=True)
        case "XGBClassifier":
            pickled = record._Booster.handle
            content = pickled[pickled.index(_XGBOOST_MODEL) + len(_XGBOOST_MODEL) : -1]
            return booster_steps("xgboost", content, classifies=True)
        case "CatBoostClassifier":
            return booster_steps("catboost", getattr(record, "__model"), classifies=True)
    renamed = {
        "NearestNeighbours": "KNeighborsClassifier",
        "StoppedBoosting": "HistGradientBoostingClassifier",
        "StoppedNetwork": "MLPClassifier",
    }
    name = renamed.get(record.class_name, record.class_name)
    require(name in CONVERTERS, f"a learner is of the unknown type {record.node['__module__']}.{name}")
    return CONVERTERS[name](record)


def _support_vectors(record: Any) -> Kernel | Contests:
    shared = {"kernel": record.kernel, "gamma": record.gamma_, "vectors": record.vectors_, "offsets": record.intercept_}
    if len(record.counts_) == 2:
        return Kernel(slopes=record.dual_.T, **shared)
    return Contests(counts=record.counts_, dual=record.dual_, **shared)


def _bayes(record: Any) -> Bayes:
    bernoulli, gaussian = record.models_
    nothing = np.empty((len(record.log_prior_), 0))
    return Bayes(
        n_inputs=len(record.middle_),
        log_priors=record.log_prior_,
        flags=np.flatnonzero(record.flags_),
        middles=record.middle_[record.flags_],
        log_raised=nothing if bernoulli is None else bernoulli.feature_log_prob_,
        amounts=np.flatnonzero(record.amounts_),
        means=nothing if gaussian is None else gaussian.theta_,
        variances=nothing if gaussian is None else gaussian.var_,
    )


def _combiner(record: Any) -> Combiner:
    match record.class_name:
        case "Pool":
            return Pooled(weights=record.weights, bias=record.bias, present=record.present, floors=record.floors)
        case "Vote":
            return Votes()
    return WeightedSum(weights=record.weights, normalise=record.class_name == "MultiResponse")


def _preparer(record: Any, for_own_estimator: bool) -> FrozenPreparer:
    return FrozenPreparer(
        style="plain" if record.preparation == "named" and not for_own_estimator else record.preparation,
        numbers=record.numbers,
        dates=record.dates,
        levels=tuple(_levels(name, levels) for name, levels in record.levels.items()),
        texts=tuple(_topics(name, text) for name, text in record.texts.items()),
        medians=record.medians,
        gappy=record.gappy,
        centre=record.centre,
        scale=record.scale,
    )


def _levels(column: str, record: Any) -> Levels:
    known = record.known
    encoder = record.rates
    rates = np.empty((len(known) + 1, 0))
    if encoder is not None:
        rates = np.tile(np.atleast_1d(encoder.target_mean_), (len(known) + 1, 1))
        rates[encoder.categories_[0]] = np.column_stack(encoder.encodings_)  # a gap's code, -1, is the last row
    return Levels(column=column, known=known, n_flags=min(len(known), MAX_FLAGS), rates=rates)


def _topics(column: str, record: Any) -> Topics:
    _, (_, weighting), (_, decomposition) = record.encoder.steps
    return Topics(column=column, idf=weighting.idf_, directions=decomposition.components_.T)
