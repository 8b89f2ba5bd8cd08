import base64
import io
import json
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

import stackviz as sv


@pytest.fixture(scope="module")
def study():
    return sv.Study(sv.load("penguins", target="sex"), folds=3, n_jobs=1)


def words(page):
    return unescape(re.sub(r"<(script|style)\b.*?</\1>|<[^>]+>", "", page, flags=re.S))


def head(page):
    return words(page[page.index("<header>") : page.index("</header>")])


def download(page, name):
    (content,) = re.findall(f'download="{name}.csv" href="data:text/csv;base64,(.*?)"', page)
    return pd.read_csv(io.BytesIO(base64.b64decode(unescape(content))), index_col=0)


def test_it_holds_the_advice_notes_and_downloadable_tables(study, tmp_path):
    result = study.run(sv.Stack(["logistic", "tree"]))
    page = sv.report(result, tmp_path / "page.html", threshold=0.25)
    assert (tmp_path / "page.html").read_bytes() == page.encode()
    verdict = result.verdict
    for text in (verdict.headline, verdict.chance_text, verdict.gain_text, verdict.proof_text, "of 0.250"):
        assert text in head(page)
    assert result.notes
    for text in (*result.notes, "Logistic regression, Decision tree", "The target is 'sex'."):
        assert text in words(page)
    assert re.findall(r'role="img" aria-label="(.*?)"', page)[0] == "The stack"
    scores = download(page, "accuracy")
    assert list(scores.index) == ["Logistic regression", "Decision tree", "Best learner of each fold", "Stack"]
    right = result.predictions() == study.data.frame.sex
    assert scores.cv_accuracy["Stack"] == pytest.approx(right[study.fold_ids >= 0].mean())
    assert download(page, "confusion matrix").to_numpy().sum() == (study.fold_ids >= 0).sum()


def test_a_regression_names_its_weak_segment_and_compares():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.normal(size=400), "town": rng.choice(["calm", "quiet", "wild"], 400)})
    frame["price"] = 1e5 + 1e4 * frame["size"] + rng.normal(size=400) * np.where(frame.town == "wild", 2e4, 1e3)
    study = sv.Study(sv.load(frame, "price"), folds=3, n_jobs=1)
    result = study.run(sv.Stack(["linear", "knn"]))
    page = sv.report(result)
    rmse = np.sqrt(((result.predictions() - frame.price)[study.fold_ids >= 0] ** 2).mean())
    assert f"RMSE of the stack{rmse:,.0f}" in head(page)
    assert "Always guessing the mean" in head(page)
    assert "Where town is “wild”, the stack makes a large error" in words(page)
    assert "class" not in words(page)
    drawings = map(json.loads, re.findall(r'<script type="application/json">(.*?)</script>', page))
    counted = [one["data"][0]["type"] for one in drawings if "Residuals" in one["layout"]["title"]["text"]]
    assert counted == ["heatmap"]  # it holds no rows of the data
    assert 'download="residuals.csv"' not in page
    comparison = sv.compare({"both": result, "one": study.run(sv.Stack(["knn"]))})
    assert comparison.sentence("one") in head(sv.report(comparison))
    with pytest.raises(sv.SettingError):
        sv.report(result, threshold=0.5)


def test_a_guessed_split_is_in_the_first_lines():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 8)
    frame = pd.DataFrame(rng.normal(size=(40, 4))[patient] + rng.normal(size=(320, 4)) / 20, columns=list("abcd"))
    data = sv.load(frame.assign(patient_id=patient, ill=rng.choice(["no", "yes"], 40)[patient]), "ill")
    (note,) = data.notes_of("group")
    assert note in head(sv.report(sv.Study(data, folds=3, n_jobs=1).run(sv.Stack(["lda", "knn"]))))


def test_a_picked_stack_leads_with_the_score_of_picking(study):
    found = study.search(["logistic", "tree", "knn"])
    text = head(sv.report(study.run(found.best)))
    assert f"Accuracy of picking like this{found.score:.1%}" in text
    assert "is optimistic" in text


def test_imported_predictions_are_never_called_nested():
    rng = np.random.default_rng(0)
    y = rng.normal(size=200)
    predictions = {name: y + rng.normal(size=200) for name in ("first", "second")}
    result = sv.from_predictions(predictions, y, np.arange(200) % 4 - 1)
    page = sv.report(result)
    rmse = np.sqrt(np.mean((result.predictions() - y)[::4] ** 2))
    assert f"RMSE of the stack, test rows{rmse:.3f}" in head(page)
    assert download(page, "the stack").RMSE["first"] == pytest.approx(
        np.sqrt(np.mean((predictions["first"] - y)[::4] ** 2))
    )
    assert "Cross-validated (not nested)" in words(page)
    assert "no part of a model saw" not in words(page)
    assert "To train" not in words(page)
    assert "imported" in sv.report(sv.compare({"imported": result, "again": result}))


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
