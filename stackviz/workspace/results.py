"""A result taken apart into files named by their content, and put together again.

Experiments that share a dataset, a plan or a learner's fits thereby share its file.
"""

from collections.abc import Callable, Sequence
from functools import partial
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
from stackviz.learners.resolved import ResolvedLearner, library_versions
from stackviz.learners.stack import Stack
from stackviz.workspace import parquet

# None of these ever changes, and hashing them anew would be most of the cost of a save.
_digests: WeakKeyDictionary[Dataset | Fit, str] = WeakKeyDictionary()


class Parts(NamedTuple):
    record: dict[str, Any]  # for the index, as JSON
    files: dict[str, Callable[[], bytes]]  # by name; made only if the workspace lacks them


def take_apart(result: Result) -> Parts:
    files: dict[str, Callable[[], bytes]] = {}

    def file(kind: str, key: str, write: Callable[[], bytes]) -> str:
        files[name := f"{kind}-{key}.parquet"] = write
        return name

    def fits_file(fits: Sequence[Fit], learner: str | None = None) -> str:
        def write() -> bytes:
            member = _members(result).get(learner or "")
            return parquet.write_fits(fits, member.identity if member else "")

        return file("fits", digest(*map(_fit_digest, fits)), write)

    record = {
        "design": result.design.model_dump(mode="json"),
        "stack": result.stack.to_dict(),  # what was really run: after a learner's failure, less than was asked for
        "positive": result.positive,
        "versions": dict(result.versions),
        "data": file("data", _data_digest(result.data), partial(parquet.write_dataset, result.data)),
        "plan": file("plan", _plan_digest(result.plan), partial(parquet.write_plan, result.plan)),
        "fits": {name: fits_file(fits, name) for name, fits in result.fits.items()},
        "meta_fits": fits_file(result.meta_fits),
        "elapsed": result.elapsed,
        "remarks": result.remarks,
        "failures": dict(result.failures),
    }
    return Parts(record, files)


def put_together(record: dict[str, Any], read: Callable[[str], bytes], cache: FitCache) -> Result:
    """The result, with its fits left in the cache wherever a study would get the same ones today."""
    stored = {name: parquet.read_fits(read(file)) for name, file in record["fits"].items()}
    result = Result(
        data=parquet.read_dataset(read(record["data"])),
        design=Design(**record["design"]),
        stack=Stack.from_dict(record["stack"]),
        plan=parquet.read_plan(read(record["plan"])),
        fits={name: fits for name, (fits, _) in stored.items()},
        meta_fits=parquet.read_fits(read(record["meta_fits"]))[0],
        positive=record["positive"],
        elapsed=record["elapsed"],
        remarks=tuple(record["remarks"]),
        failures=record["failures"],
        versions=record["versions"],
    )
    fitter = Fitter(result.table, result.plan, cache)
    for learner, member in _members(result).items():
        fits, identity = stored[learner]
        if identity == member.identity:
            for name, fit in zip(fitter.names(member), fits, strict=True):
                cache.remember(name, fit)
    return result


def _members(result: Result) -> dict[str, ResolvedLearner]:
    """The result's learners as they would be trained today, or none if today's libraries are not its own."""
    if result.versions != library_versions():
        return {}
    try:
        return {one.name: one for one in resolve_stack(result.stack, result.design.seed, result.data.task).members}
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
