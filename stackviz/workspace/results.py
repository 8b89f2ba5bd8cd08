"""A result taken apart into files named by their content, and put together again.

Experiments that share a dataset, a plan or a learner's fits thereby share its file.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from stackviz.analysis.result import Result
from stackviz.arrays import digest
from stackviz.data import Dataset
from stackviz.engine.cache import FitCache
from stackviz.engine.design import Design
from stackviz.engine.fitter import Fitter
from stackviz.engine.meta_learners import resolve_stack
from stackviz.engine.plan import Plan
from stackviz.engine.train import Fit
from stackviz.errors import SettingError
from stackviz.learners.catalogue import CATALOGUE
from stackviz.learners.resolved import ResolvedLearner, library_versions
from stackviz.learners.stack import Learner, Stack
from stackviz.workspace import parquet

# None of these ever changes, and hashing them anew would be most of the cost of a save.
_digests: WeakKeyDictionary[Dataset | Fit, str] = WeakKeyDictionary()


class Parts(NamedTuple):
    """A result, ready to be saved."""

    record: dict[str, Any]  # for the index, as JSON
    files: dict[str, Callable[[], bytes]]  # by name; made only if the workspace lacks them


def take_apart(result: Result) -> Parts:
    """A result as a record for the index, and the files that the record names."""
    files: dict[str, Callable[[], bytes]] = {}

    def file(kind: str, key: str, write: Callable[[], bytes]) -> str:
        name = f"{kind}-{key}.parquet"
        files[name] = write
        return name

    def fits_file(fits: Sequence[Fit], learner_name: str = "") -> str:
        def write() -> bytes:
            learner = _resolved_learners(result).get(learner_name)
            return parquet.write_fits(fits, learner.identity if learner else "")

        return file("fits", digest(*map(_fit_digest, fits)), write)

    record = {
        "design": result.design.model_dump(mode="json"),
        "stack": result.stack.to_dict(),  # what was really run: after a learner's failure, less than was asked for
        "positive": result.positive,
        "versions": _booster_versions(result.stack) | dict(result.versions),
        "data": file("data", _data_digest(result.data), partial(parquet.write_dataset, result.data)),
        "plan": file("plan", _plan_digest(result.plan), partial(parquet.write_plan, result.plan)),
        "fits": {name: fits_file(fits, name) for name, fits in result.fits.items()},
        "meta_fits": fits_file(result.meta_fits),
        "elapsed": result.elapsed,
        "remarks": result.remarks,
        "failures": dict(result.failures),
    }
    return Parts(record, files)


def put_together(records: Sequence[dict[str, Any]], read: Callable[[str], bytes], fit_cache: FitCache) -> list[Result]:
    """The results, with their fits left in the cache wherever a study would get the same ones today.

    A file that several of them share is read once.
    """
    dataset = cache(lambda name: parquet.read_dataset(read(name)))
    plan = cache(lambda name: parquet.read_plan(read(name)))
    fits_and_identity = cache(lambda name: parquet.read_fits(read(name)))
    results = []
    for record in records:
        stored = {name: fits_and_identity(file) for name, file in record["fits"].items()}
        result = Result(
            data=dataset(record["data"]),
            design=Design(**record["design"]),
            stack=Stack.from_dict(record["stack"]),
            plan=plan(record["plan"]),
            fits={name: fits for name, (fits, _) in stored.items()},
            meta_fits=fits_and_identity(record["meta_fits"])[0],
            positive=record["positive"],
            elapsed=record["elapsed"],
            remarks=tuple(record["remarks"]),
            failures=record["failures"],
            versions=record["versions"],
        )
        _remember_fits(result, {name: identity for name, (_, identity) in stored.items()}, fit_cache)
        results.append(result)
    return results


def _remember_fits(result: Result, identities: dict[str, str], fit_cache: FitCache) -> None:
    fitter = Fitter(result.table, result.plan, fit_cache)
    for learner in _resolved_learners(result).values():
        if identities[learner.name] == learner.identity:
            for name, fit in zip(fitter.names(learner), result.fits[learner.name], strict=True):
                fit_cache.remember(name, fit)


def _booster_versions(stack: Stack) -> dict[str, str]:
    """The version of each optional library that a stack trains with, at any level."""
    versions = _booster_versions(stack.meta) if isinstance(stack.meta, Stack) else {}
    for learner in (*stack.learners, stack.meta):
        entry = CATALOGUE.get(learner.key or "") if isinstance(learner, Learner) else None
        if entry and entry.package != "sklearn" and entry.installed:
            versions[entry.package] = entry.version
    return versions


def _resolved_learners(result: Result) -> dict[str, ResolvedLearner]:
    """The result's learners as they would be trained today, or none if today's libraries are not its own."""
    if not library_versions().items() <= result.versions.items():
        return {}
    try:
        return {one.name: one for one in resolve_stack(result.stack, result.design.seed, result.data.task).learners}
    except SettingError:  # an optional learner is no longer installed
        return {}


def _data_digest(data: Dataset) -> str:
    if data not in _digests:
        unseen = data.frame.drop(columns=data.features.columns)  # with the index, what the fingerprint leaves out
        rest = pd.util.hash_pandas_object(unseen).to_numpy().tobytes()
        _digests[data] = digest(data.fingerprint, rest, parquet.describe_dataset(data))
    return _digests[data]


def _plan_digest(plan: Plan) -> str:
    all_folds = [([fit for fit, _ in outer_fold.inner], outer_fold.whole) for outer_fold in plan.all_folds]
    return digest(plan.key, plan.fit_keys, all_folds, plan.units.tobytes(), plan.notes)


def _fit_digest(fit: Fit) -> str:
    if fit not in _digests:
        seconds = np.array([fit.train_seconds, fit.predict_seconds])
        _digests[fit] = digest(fit.predictions.shape, fit.predictions.tobytes(), seconds.tobytes())
    return _digests[fit]
