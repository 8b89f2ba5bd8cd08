"""The pictures of the How it works page. They are wide, and in large type for a projector."""

from stackviz.plot.teaching.cut import cut
from stackviz.plot.teaching.filling import filling, learned
from stackviz.plot.teaching.nesting import nesting
from stackviz.plot.teaching.sums import arithmetic

__all__ = ["arithmetic", "cut", "filling", "learned", "nesting"]
