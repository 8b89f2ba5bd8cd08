"""The estimators behind the catalogue, where scikit-learn's own would fail or crawl on real tables.

Each is given a finite matrix, and either class codes 0 to n_classes - 1, all present, or a standardised target.
Fitting leaves `steps_`: the frozen steps that it predicts with, and that a model file holds.
"""
