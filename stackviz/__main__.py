"""`python -m stackviz` is the `stackviz` command."""

import sys

from stackviz.cli import main

if __name__ == "__main__":
    sys.exit(main())
