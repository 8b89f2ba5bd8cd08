"""All that sets training going: runs, sweeps, searches and trained models."""

from stackviz.study.spec import Spec
from stackviz.study.study import Study

__all__ = ["Spec", "Study"]
