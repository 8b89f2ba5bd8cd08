"""Which way a column moves a stack's predictions, in words, read from the shuffles that measure its importance."""

import numpy as np
import pandas as pd

from stackviz.arrays import Floats, Ints, one_hot
from stackviz.data import Schema
from stackviz.study.explanation import output_name, value_text

N_RANGES = 5  # that a number or a date is cut into
MAX_LEVELS = 12  # the commonest; the others count as one
MIN_ROWS = 3  # of a level that is named
MIN_EFFECT = 0.1  # the spread of a column's effects, as a share of the predictions' own
MIN_EXPLAINED = 0.25  # the share of the changes from shuffling that the column's value accounts for
MAX_REVERSAL = 0.2  # of the effects' span, in what still counts as one way
MIXED = "depends on other columns"


def direction(schema: Schema, values: pd.Series, sources: Ints, intact: Floats, shuffled: Floats) -> str:
    """Such as "higher raises churn" or "“Basic” raises churn, “Plus” lowers it". Empty if it hardly acts.

    Args:
        values: The column, for (n_rows,) rows.
        sources: For (n_shuffles * n_rows,) shuffled rows, the row that each took its value from.
        intact: The (n_rows, n_outputs) predictions.
        shuffled: The predictions for the shuffled rows.
    """
    codes, labels = _levels(values)
    own = np.arange(len(sources)) % len(values)
    changes = shuffled - intact[own]
    # A change is the effect of the new level less that of the old. The other columns stay, so they cannot confound it.
    flags = one_hot(codes, codes.max() + 1)
    swaps = flags[sources] - flags[own]
    effects = np.linalg.lstsq(swaps, changes, rcond=None)[0]
    output = _output(schema, effects[codes])
    effects = effects[:, output]
    changes = changes[:, output]
    if np.sqrt(np.mean(changes**2) / 2) <= MIN_EFFECT * intact[:, output].std():
        return ""
    is_ordered = values.dtype.kind in "fM"
    if np.sum((swaps @ effects) ** 2) < MIN_EXPLAINED * np.sum(changes**2):
        return MIXED if len(labels) < MAX_LEVELS else ""

    name = output_name(schema, output)
    effects -= effects[codes].mean()
    named = pd.Series(effects[: len(labels)], labels)
    if not is_ordered:
        return _of_levels(named[np.bincount(codes)[: len(labels)] >= MIN_ROWS], np.ptp(effects), name)
    if values.isna().any() and np.ptp(named.to_numpy()) < np.ptp(effects) / 2:
        return f"a missing value {'raises' if effects[-1] > 0 else 'lowers'} {name}"
    return _of_ranges(named.to_numpy(), "later" if values.dtype.kind == "M" else "higher", name)


def _levels(values: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's range or level, and their labels. The code after those is for a number's gaps, or for rare levels."""
    if values.dtype.kind in "fM":
        ranges = values.rank(method="dense")
        if ranges.max() > N_RANGES:
            ranges = np.ceil(values.rank(pct=True) * N_RANGES).rank(method="dense")
        n_ranges = ranges.nunique()
        return ranges.fillna(n_ranges + 1).to_numpy(dtype=int) - 1, [""] * n_ranges
    texts = pd.Series([value_text(value) for value in values])
    labels = texts.value_counts().index[:MAX_LEVELS]
    codes = labels.get_indexer(pd.Index(texts))
    return np.where(codes < 0, len(labels), codes), labels.tolist()


def _output(schema: Schema, effects: Floats) -> int:
    """The positive class or, of several, the one that the column moves most."""
    return schema.positive if effects.shape[1] <= 2 else int(effects.std(axis=0).argmax())


def _of_ranges(effects: Floats, more: str, name: str) -> str:
    steps = np.diff(effects)
    leeway = MAX_REVERSAL * np.ptp(effects)
    if -steps[steps < 0].sum() <= leeway:
        return f"{more} raises {name}"
    if steps[steps > 0].sum() <= leeway:
        return f"{more} lowers {name}"
    for sign, verb in ((1, "raise"), (-1, "lower")):
        peak = np.argmax(sign * effects)
        reversals = sign * np.concatenate([-steps[:peak], steps[peak:]])
        if reversals[reversals > 0].sum() <= leeway:
            return f"middle values {verb} {name}"
    return f"raises and lowers {name} by turns"


def _of_levels(effects: pd.Series, span: float, name: str) -> str:
    if len(effects) < 2 or np.ptp(effects.to_numpy()) < span / 2:
        return ""
    high, low = (str(level).strip("“”") for level in (effects.idxmax(), effects.idxmin()))
    return f"“{high}” raises {name}, “{low}” lowers it"
