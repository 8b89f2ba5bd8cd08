"""An experiment or a comparison as one HTML file, which needs no network and no stackviz to be read."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from stackviz.analysis.compare import Comparison
from stackviz.analysis.result import Result
from stackviz.analysis.threshold import Threshold
from stackviz.errors import SettingError
from stackviz.export.contents import of_comparison, of_result
from stackviz.export.files import Place, write

_PAGES = Environment(
    loader=PackageLoader("stackviz.export"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def report(subject: Result | Comparison, path: Place | None = None, threshold: Threshold | float | None = None) -> str:
    """One HTML page with the advice, the charts and the settings.

    Args:
        subject: A result, or what `compare` returns.
        path: Where to write the page, besides returning it.
        threshold: For a result of two classes, a rule or a probability. The page then says what it achieves.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> f"<h1>{result.verdict.headline}</h1>" in sv.report(result)
    True
    """
    if isinstance(subject, Result):
        rule = Threshold(rule="fixed", value=threshold) if isinstance(threshold, int | float) else threshold
        contents = of_result(subject, rule)
    elif isinstance(subject, Comparison):
        contents = of_comparison(subject)
    else:
        raise SettingError(f"A report is of a result or a comparison; got {type(subject).__name__}.")
    page = _PAGES.get_template("report.html").render(contents=contents, plotly=get_plotlyjs())
    if path is not None:
        write(path, page.encode(errors="backslashreplace"))
    return page
