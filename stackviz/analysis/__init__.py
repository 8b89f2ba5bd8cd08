"""A result, and the tables that explain it. Nothing here trains a base learner or draws."""
