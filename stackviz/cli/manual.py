"""The long parts of `--help`. It lists no learners, since importing the catalogue takes seconds."""

_NAMES = "`stackviz learners` lists the learners, meta learners, metrics and built-in datasets.\n\n"

MAIN = f"""{_NAMES}examples:
  stackviz                                    open the dashboard
  stackviz run penguins                       does stacking help on this data?
  stackviz inspect churn.csv                  see how a file is read
  stackviz run churn.csv --target Churn --save churn.stackviz
  stackviz predict churn.stackviz new.csv -o predictions.csv
  stackviz blend oof.csv test.csv -o submission.csv    blend other models' predictions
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
  f1_macro      the best f1_macro, f1, balanced_accuracy, mcc or accuracy

examples:
  stackviz run iris --learners svm,forest,knn --meta logistic --features labels
  stackviz run churn.csv --target Churn --report churn.html --save churn.stackviz
  stackviz run churn.csv --learners logistic,forest --set forest.max_depth=8
  stackviz run visits.csv --group patient --balanced --threshold recall=0.9
  stackviz run --config experiment.json --json
"""

BLEND = """layouts:
  one table               the truth and a column for each model, or for each model and class (forest:cat);
                          optionally fold (-1 marks a test row), id and features
  a file for each model   such as forest_oof.csv and forest_test.csv, joined on an identifier

examples:
  stackviz blend oof.csv
  stackviz blend train.csv *_oof.csv *_test.csv --probability -o submission.csv
  stackviz blend oof.csv --target price --keep lgbm,net --meta mlr --save blend.stackviz
"""

PREDICT = """examples:
  stackviz predict churn.stackviz new.csv -o predictions.csv
  stackviz predict churn.stackviz new.xlsx --sheet March --ranked --each-learner
  stackviz predict churn.stackviz test.csv --submission --probability -o submission.csv
"""
