"""Where the stack fails: scores for each level or range of a column, on the cross-validated rows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from stackviz.analysis.predictions import Predictions, remembered
from stackviz.arrays import Bools, Ints, thinned
from stackviz.errors import SettingError
from stackviz.learners.stack import RIVAL, STACK

MAX_LEVELS = 12  # of a column of words; rarer ones share a segment
MAX_VALUES = 8  # a number column with more is cut into ranges
N_RANGES = 5
OTHERS = "(others)"
MISSING = "(missing)"

FALSE_ALARM_RATE = 0.05  # the chance that noise alone yields any weak segment, over all that are tried
LEAST_EXCESS = 1.25  # a weak segment fails at least this many times as often as the other rows
LARGE_ERROR = 0.8  # in regression a row fails if its error is above this quantile
MAX_CELLS = 5_000_000  # rows times columns that are scanned
MAX_COLUMNS = 200  # that are scanned
MAX_WEAK = 5


def cut(values: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's segment from 0, and the segments' names: levels, or ranges of about equal size."""
    is_ordered = values.dtype.kind in "fiuM"
    counts = values.value_counts().loc[lambda found: found > 0]
    if is_ordered and len(counts) > MAX_VALUES:
        codes = pd.qcut(values.rank(method="min"), N_RANGES, labels=False, duplicates="drop")
        codes = codes.fillna(0).where(values.notna())  # one value may fill nearly every range
        ends = values.groupby(codes.to_numpy()).agg(["min", "max"])
        names = [_range(low, high) for low, high in ends.itertuples(index=False)]
        places = ends.index.get_indexer(codes)
    else:
        levels = counts.index.sort_values() if is_ordered else counts.index[:MAX_LEVELS]
        names = [*map(_written, levels), OTHERS]
        places = pd.Index(levels.tolist(), dtype=object).get_indexer(values.astype(object))
        places[places < 0] = len(levels)
    places[values.isna().to_numpy()] = len(names)
    used, codes = np.unique(places, return_inverse=True)
    return codes, [[*names, MISSING][place] for place in used]


@remembered
def segments(result: Predictions, column: str, threshold: float | None = None) -> pd.DataFrame:
    """The table behind `Result.segments`."""
    if column not in result.data.frame:
        raise SettingError(f"The table has no column {column!r}.")
    scorer = result.scorer()
    codes, names = cut(result.data.frame[column].take(scorer.rows))
    rows = []
    for code in range(len(names)):
        places = np.flatnonzero(codes == code)
        own = scorer.only(places)
        stack = result.outputs(STACK)[places]
        best = result.outputs(RIVAL)[places]
        with np.errstate(invalid="ignore", divide="ignore"):  # a ranking is undefined in a segment of one class
            (gain,) = own.gains([stack], best)
        rows.append([len(places), own.score(stack), own.score(best), *gain])
    table = pd.DataFrame(rows, pd.Index(names, name=column), ["rows", "stack", "best", "gain", "low", "high"])
    if result.data.task.is_binary:
        is_positive = scorer.y == result.positive
        table["positives"] = np.bincount(codes[is_positive], minlength=len(names))
        table["found"] = np.bincount(codes[is_positive & ~_is_wrong(result, threshold)], minlength=len(names))
    return table


@remembered
def weak_segments(result: Predictions, threshold: float | None = None) -> pd.DataFrame:
    """The table behind `Result.weak_segments`.

    Each segment's failures are set against those of the other rows by Fisher's exact test, with Bonferroni's
    correction for the number of segments tried.
    """
    frame = _scanned_columns(result.data.frame.drop(columns=result.data.target))
    scorer = result.scorer()
    places = thinned(np.arange(len(scorer.y)), max(2000, MAX_CELLS // max(frame.shape[1], 1)))
    failures = _failures(result, threshold)
    _, units = np.unique(scorer.units[places], return_inverse=True)
    tests = []
    for column, values in frame.take(scorer.rows[places]).items():
        codes, names = cut(values)
        for kind, (can_fail, fails) in failures.items():
            among = can_fail[places]
            tests += [
                {"column": column, "segment": name, "kind": kind, **test}
                for name, test in zip(
                    names, _tests(codes[among], len(names), fails[places][among], units[among]), strict=True
                )
                if name != OTHERS and 0 < test["rows"] < among.sum()
            ]
    table = pd.DataFrame(tests, columns=["column", "segment", "kind", "rows", "failures", "rate", "elsewhere", "p"])
    is_weak = (table.p * len(table) < FALSE_ALARM_RATE) & (table.rate >= LEAST_EXCESS * table.elsewhere)
    weak = table[is_weak].sort_values("p", kind="stable").drop_duplicates("column").head(MAX_WEAK)
    sentences = [_sentence(result, segment) for segment in weak.itertuples()]
    return weak.drop(columns="p").assign(sentence=sentences).reset_index(drop=True)


def _scanned_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Of a wide table, the columns of words and dates, then the first columns of numbers."""
    is_number = [dtype.kind == "f" for dtype in frame.dtypes]
    return frame.iloc[:, np.sort(np.argsort(is_number, kind="stable")[:MAX_COLUMNS])]


def _is_wrong(result: Predictions, threshold: float | None) -> Bools:
    y = result.scorer().y
    if threshold is None:
        return np.asarray(result.guesses(STACK) != y)
    return np.asarray((result.outputs(STACK)[:, result.positive] >= threshold) != (y == result.positive))


def _failures(result: Predictions, threshold: float | None) -> dict[str, tuple[Bools, Bools]]:
    """For each kind of failure: the rows that can fail so, and the rows that do."""
    y = result.scorer().y
    every_row = np.ones(len(y), dtype=bool)
    if result.is_regression:
        errors = np.abs(y - result.guesses(STACK))
        return {"large error": (every_row, errors > np.quantile(errors, LARGE_ERROR))}
    is_wrong = _is_wrong(result, threshold)
    failures = {"wrong": (every_row, is_wrong)}
    # A stack that has learned nothing misses the positive class wherever it happens to say no.
    if result.data.task.is_binary and _ranks_above_chance(result):
        failures["missed"] = (y == result.positive, is_wrong)
    return failures


def _ranks_above_chance(result: Predictions) -> bool:
    return bool(result.scorer().by(result.metric_named("roc_auc")).interval(result.outputs(STACK)).low > 0.5)


def _tests(codes: Ints, n_segments: int, fails: Bools, units: Ints) -> list[dict[str, float]]:
    """For each segment: its counts, and the chance of so many failures if it were like the other rows."""
    n_rows = np.bincount(codes, minlength=n_segments)
    n_failures = np.bincount(codes[fails], minlength=n_segments)

    # Rows of one group fail together, so they count for less: by how much that inflates a segment's variance.
    deviations = fails - fails.mean()
    cells, cell_of_row = np.unique(units * n_segments + codes, return_inverse=True)
    by_unit = np.bincount(cells % n_segments, np.bincount(cell_of_row, deviations) ** 2, n_segments)
    by_row = np.bincount(codes, deviations**2, n_segments)
    inflation = np.maximum(by_unit / np.maximum(by_row, 1e-12), 1)
    counts = [np.round(count / inflation) for count in (len(codes), fails.sum(), n_rows)]
    p = hypergeom.sf(np.floor(n_failures / inflation) - 1, *counts)

    rate = n_failures / np.maximum(n_rows, 1)
    elsewhere = (fails.sum() - n_failures) / np.maximum(len(codes) - n_rows, 1)
    names = ("rows", "failures", "rate", "elsewhere", "p")
    return [dict(zip(names, own, strict=True)) for own in zip(n_rows, n_failures, rate, elsewhere, p, strict=True)]


def _sentence(result: Predictions, weak: Any) -> str:
    segment = weak.segment
    if segment == MISSING:
        segment = "missing"
    elif result.data.frame[weak.column].dtype.kind not in "fiuM":
        segment = f"“{segment}”"
    where = f"Where {weak.column} is {segment}"
    if weak.kind == "missed":
        positive = result.classes[result.positive]
        return (
            f"{where}, the stack finds {weak.rows - weak.failures:,} of the {weak.rows:,} rows of class {positive}. "
            f"Elsewhere it finds {1 - weak.elsewhere:.0%}."
        )
    fails = "makes a large error" if weak.kind == "large error" else "is wrong"
    return f"{where}, the stack {fails} on {weak.rate:.0%} of {weak.rows:,} rows. Elsewhere it is {weak.elsewhere:.0%}."


def _range(low: Any, high: Any) -> str:
    for digits in (3, 6, 15):
        start = _written(low, digits)
        end = _written(high, digits)
        if start != end:
            return f"{start} to {end}"
    return _written(low)


def _written(value: Any, digits: int = 15) -> str:
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}" if digits == 3 else str(value).removesuffix(" 00:00:00")
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 10**digits else f"{value:.{digits}g}"
    return str(value)
