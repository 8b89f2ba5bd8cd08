"""`stackviz run` says at once that it guessed a split, and how to undo it."""

import numpy as np

from tests.data.dependent_tables import panel


def test_each_guess_is_in_the_first_lines_with_the_option_that_undoes_it(cli):
    panel(np.random.default_rng(0), "classification").to_csv("panel.csv", index=False)
    command = "run panel.csv --learners lda --folds 2"
    opening = " ".join(cli(command).out.split("panel.csv:")[0].split())
    for words in ("Split by 'patient'", "--no-group", "Split in order of 'seen'", "--no-time"):
        assert words in opening
    shuffled = cli(command, "--no-group", "--no-time")
    assert shuffled.status == 0
    assert "Split " not in shuffled.out
