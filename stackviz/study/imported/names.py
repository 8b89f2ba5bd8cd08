"""What the names of columns and files say about predictions."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from stackviz.data.names import is_placeholder, names_a_counter, names_an_identifier, names_the_target, words_of
from stackviz.task import Label

_PREDICTION_WORDS = {"oof", "p", "pred", "predicted", "prediction", "predictions", "preds", "prob", "proba", "probs"}
_PREDICTION_WORDS |= {"probabilities", "probability", "yhat", "hat"}
_TEST_WORDS = {"test", "sub", "submission", "holdout"}
_FILE_WORDS = _PREDICTION_WORDS | _TEST_WORDS | {"train", "training", "cv", "val", "valid", "truth", "labels", "y"}
_FOLD = re.compile(r"(?:(?:cv|k|outer|val|valid|validation) ?)?folds?(?: (?:id|ids|no|number|index))?")
_TRUTH = re.compile(r"(?:y ?)?(?:true|truth|actual|observed)(?: (?:y|label|class|value|target))?|ground truth|y")
_TEST_MARK = re.compile(r"(?:is )?(?:test|holdout)|set|split|subset|partition|dataset")
_SEPARATORS = ":_.- =|/"


def names_a_fold(name: str) -> bool:
    """Names such as "fold" and "kfold"."""
    return _FOLD.fullmatch(" ".join(words_of(name))) is not None


def names_the_truth(name: str) -> bool:
    """Names such as "target" and "y_true"."""
    return _TRUTH.fullmatch(" ".join(words_of(name))) is not None or names_the_target(name)


def names_a_test_mark(name: str) -> bool:
    """Names such as "is_test" and "split"."""
    return _TEST_MARK.fullmatch(" ".join(words_of(name))) is not None


def names_a_row(name: str) -> bool:
    """Names such as "id" and "index", and the blank above an index that pandas wrote."""
    return names_an_identifier(name) or names_a_counter(name) or is_placeholder(name)


def names_a_prediction(name: str) -> bool:
    """Names such as "xgb_oof" and "y_pred"."""
    return not _PREDICTION_WORDS.isdisjoint(words_of(name))


def names_no_model(name: str) -> bool:
    """Names that say "prediction" and do not say whose, such as "y_pred"."""
    return names_a_prediction(name) and set(words_of(name)) <= _PREDICTION_WORDS | {"y"}


def names_test_rows(file: str) -> bool:
    """File names such as "xgb_test.csv"."""
    return not _TEST_WORDS.isdisjoint(words_of(_stem(file)))


def model_of_file(file: str) -> str:
    """The model that a file is named after; empty if it names none.

    >>> model_of_file("runs/oof_lgbm_v2.csv.gz"), model_of_file("train.csv")
    ('lgbm_v2', '')
    """
    return _without(_stem(file), _FILE_WORDS)


def by_class(columns: Iterable[str], classes: Sequence[Label]) -> dict[str, dict[int, str]]:
    """The columns whose names end in a class, by what comes before that and then by the class's code.

    >>> by_class(["net_proba_cat", "net_proba_dog", "age"], ["cat", "dog"])
    {'net': {0: 'net_proba_cat', 1: 'net_proba_dog'}}
    """
    longest_first = sorted(enumerate(map(str, classes)), key=lambda pair: -len(pair[1]))
    found: dict[str, dict[int, str]] = {}
    for column in columns:
        for code, label in longest_first:
            start = column.removesuffix(label)
            if start != column and (not start or start[-1] in _SEPARATORS or start[-1].isalpha() == label.isdigit()):
                found.setdefault(_model_before_class(start), {}).setdefault(code, column)
                break
    return found


def _model_before_class(start: str) -> str:
    if start.endswith(":"):
        return start[:-1]
    stem = start.rstrip(_SEPARATORS)
    return _without(stem, _PREDICTION_WORDS | {"class"}).rstrip(_SEPARATORS) or stem or "model"


def _stem(file: str) -> str:
    return re.sub(r"(?:\.[A-Za-z][A-Za-z0-9]{1,6}){1,2}$", "", PurePath(file).name)


def _without(name: str, words: set[str]) -> str:
    parts = re.findall(r"([-_:. ]*)([^-_:. ]+)", name)
    return "".join(before + word for before, word in parts if word.lower() not in words).lstrip("-_:. ")
