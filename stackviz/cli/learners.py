"""`stackviz learners`: the catalogue, with the settings that `--set` takes."""

from argparse import Namespace

from stackviz.cli.terminal import Page
from stackviz.learners.catalogue import CATALOGUE
from stackviz.learners.combiners import COMBINERS
from stackviz.learners.entry import Entry


def main(arguments: Namespace) -> None:
    page = Page()
    page.line(": each can also be the meta learner.", lead="Learners")
    page.table(("key", "what it does", "settings and their defaults"), [_row(entry) for entry in CATALOGUE.values()])
    page.line()
    page.line(": meta learners that only weigh the learners.", lead="Combiners")
    page.table(("key", "what it does"), [(key, combiner.description) for key, combiner in COMBINERS.items()])


def _row(entry: Entry) -> tuple[str, str, str]:
    missing = "" if entry.installed else f" Needs: pip install {entry.package}"
    settings = " ".join(f"{name}={value}" for name, value in entry.defaults.items())
    return entry.key, entry.description + missing, settings
