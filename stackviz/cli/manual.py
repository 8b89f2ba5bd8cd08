"""The long parts of `--help`.

Names are spelled out because importing the catalogue takes seconds. A test keeps them equal to the real ones.
"""

from textwrap import fill

LEARNERS = (
    "logistic, svm, knn, naive_bayes, lda, tree, forest, extra_trees, bagging, adaboost, boosting, mlp, "
    "lightgbm, xgboost, catboost"
)
COMBINERS = "pool, mlr, greedy, mean, vote"
METRICS = "accuracy, balanced_accuracy, f1_macro, mcc, roc_auc, average_precision, log_loss, brier"
DATASETS = "iris, wine, breast_cancer, digits, penguins, synthetic, moons, led24, waveform"


def _section(title: str, text: str) -> str:
    return f"{title}:\n{fill(text, 78, initial_indent='  ', subsequent_indent='  ')}\n\n"


_NAMES = (
    _section("learners", f"{LEARNERS}. `stackviz learners` describes them and says which are installed.")
    + _section("meta learners", f"{COMBINERS}, or any learner")
    + _section("built-in datasets", DATASETS)
)

MAIN = f"""{_NAMES}examples:
  stackviz                                    open the dashboard
  stackviz run penguins                       does stacking help on this data?
  stackviz inspect churn.csv                  see how a file is read
  stackviz run churn.csv --target Churn --save churn.skops
  stackviz predict churn.skops new.csv -o predictions.csv
"""

INSPECT = """examples:
  stackviz inspect churn.csv
  stackviz inspect churn.csv --target Churn --role postcode=category --json
  stackviz inspect export.txt --separator semicolon --decimal , --skip-rows 2
"""

RUN = f"""{_NAMES}threshold rules, for two classes:
  0.3           flag a row from this probability up
  cost=5:1      least cost, where a miss costs 5 and a false alarm 1
  recall=0.9    find 90% of the positive class
  top=0.1       flag 10% of all rows
  f1_macro      the best f1_macro, balanced_accuracy, mcc or accuracy

examples:
  stackviz run iris --learners svm,forest,knn --meta logistic --features labels
  stackviz run churn.csv --target Churn --report churn.html --save churn.skops
  stackviz run churn.csv --learners logistic,forest --set forest.max_depth=8
  stackviz run visits.csv --group patient --balanced --threshold recall=0.9
  stackviz run --config experiment.json --json
"""

PREDICT = """examples:
  stackviz predict churn.skops new.csv -o predictions.csv
  stackviz predict churn.skops new.xlsx --sheet March --ranked --each-learner
"""
