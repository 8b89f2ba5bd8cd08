"""Trained models as data: a few frozen kinds, which predict by themselves and are what a model file holds."""

from stackviz.model.boosters import Booster
from stackviz.model.combiners import Combiner, Middle, Pooled, Votes, WeightedSum, floored_logs
from stackviz.model.kernels import Contests, Kernel, KernelName, Neighbours, kernel_matrix
from stackviz.model.live import Live
from stackviz.model.parts import Step, apply
from stackviz.model.preparation import FrozenPreparer, Levels, Topics
from stackviz.model.steps import (
    Bayes,
    Clip,
    Constant,
    Linear,
    Link,
    Reweigh,
    Scale,
    ScaleColumns,
    WeightedMedian,
    Widen,
)
from stackviz.model.trees import Tree, Trees

__all__ = [
    "Bayes",
    "Booster",
    "Clip",
    "Combiner",
    "Constant",
    "Contests",
    "FrozenPreparer",
    "Kernel",
    "KernelName",
    "Levels",
    "Linear",
    "Link",
    "Live",
    "Middle",
    "Neighbours",
    "Pooled",
    "Reweigh",
    "Scale",
    "ScaleColumns",
    "Step",
    "Topics",
    "Tree",
    "Trees",
    "Votes",
    "WeightedMedian",
    "WeightedSum",
    "Widen",
    "apply",
    "floored_logs",
    "kernel_matrix",
]
