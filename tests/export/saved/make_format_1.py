"""Wrote `format_1.skops`, under stackviz 0.1.0. The file is the test, so never write it again."""

from pathlib import Path

import stackviz as sv

HERE = Path(__file__).parent
SAMPLES = HERE.parents[2] / "sample_data"
LEARNERS = [
    *("logistic", "svm", "knn", "naive_bayes", "lda"),
    sv.Learner("forest", n_estimators=3, max_depth=3),
    sv.Learner("boosting", max_iter=3),
    sv.Learner("mlp", units=4),
]

if __name__ == "__main__":
    assert not hasattr(sv, "StackingRegressor"), "this is not stackviz 0.1.0"
    data = sv.load(SAMPLES / "generated_churn.csv", ignore="last_remark")  # text would add a megabyte
    model = sv.Study(data, folds=3, n_jobs=1).fit(sv.Stack(LEARNERS), threshold=0.3)
    sv.save_model(model, HERE / "format_1.skops")
    predicted = model.score_rows(SAMPLES / "generated_churn_new.csv").table
    predicted[["prediction", "probability_yes"]].to_csv(HERE / "format_1.csv", index=False)
