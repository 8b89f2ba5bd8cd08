import base64
import io
import re
from html import unescape

import pandas as pd
import pytest

import stackviz as sv


@pytest.fixture(scope="module")
def study():
    return sv.Study(sv.load("penguins", target="sex"), folds=3, n_jobs=1)


def words(page):
    return unescape(re.sub(r"<(script|style)\b.*?</\1>|<[^>]+>", "", page, flags=re.S))


def test_it_holds_the_verdict_notes_and_downloadable_tables(study, tmp_path):
    result = study.run(sv.Stack(["logistic", "tree"]))
    page = sv.report(result, tmp_path / "page.html", threshold=0.25)
    assert (tmp_path / "page.html").read_bytes() == page.encode()
    assert result.notes
    for text in (result.verdict.headline, result.verdict.reason[1:], *result.notes, "logistic, tree", "of 0.250"):
        assert text in words(page)
    downloads = [base64.b64decode(unescape(one)) for one in re.findall(r'href="data:text/csv;base64,(.*?)"', page)]
    assert len(downloads) == page.count("<thead><tr><td></td>")
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(downloads[0]), index_col=0), result.scores)


def test_a_single_learner_without_test_rows():
    text = words(sv.report(sv.Study(sv.load("iris"), folds=2, test_size=0, n_jobs=1).run(sv.Stack(["lda"]))))
    assert "Linear discriminant on its own" in text
    assert "test rows" not in text
    assert "Best single learner" not in text


def test_a_comparison_pairs_only_what_can_be_paired(study):
    stack = sv.Stack(["logistic", "tree"])
    runs = {"a": study.run(stack), "b": study.run(stack.but(meta="knn")), "c": study.but(seed=1).run(stack)}
    comparison = sv.compare(runs)
    text = words(sv.report(comparison))
    assert comparison.sentence("b") in text
    assert "b, against a" in text
    assert "c, against a" not in text


def test_anything_else_is_refused(study):
    with pytest.raises(sv.SettingError, match="got Study"):
        sv.report(study)
