"""`stackviz` on its own: the dashboard."""

from argparse import Namespace

from stackviz.ui.serving.server import serve


def main(arguments: Namespace) -> None:
    serve(
        port=arguments.port,
        host=arguments.host,
        browser=arguments.browser,
        workspace=arguments.workspace,
        shared=arguments.shared,
        scheduler=arguments.scheduler,
    )
