"""`stackviz predict -o` in each format."""

import pandas as pd

from stackviz.data import read


def test_every_format_reads_back_the_same(cli):
    cli("run iris --learners tree,knn --folds 2 --jobs 1 --save model")
    read("iris").frame[:3].assign(who=["@alice", "-ve", "Zoë"]).to_csv("new.csv", index=False)
    messages = {suffix: cli(f"predict model new.csv -o out.{suffix}").err for suffix in ("csv", "xlsx", "parquet")}
    for table in (read("out.csv").frame, pd.read_excel("out.xlsx", engine="openpyxl"), pd.read_parquet("out.parquet")):
        assert table["who"].tolist() == ["@alice", "-ve", "Zoë"]
        assert table["prediction"].tolist() == ["setosa"] * 3
    assert [suffix for suffix, message in messages.items() if "2 cells" in message] == ["csv"]
