"""Decision trees as arrays: one tree, a forest, or the rounds of boosting."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator
from sklearn.tree import DecisionTreeRegressor

from stackviz.arrays import Floats, Ints
from stackviz.model.parts import Indexes, Matrix, Step, Vector, require, require_indexes, require_width

LEAF = -1
MAX_WALKED_ROWS = 32  # up to here NumPy, on all trees at once, beats compiled code on one tree at a time
MAX_WALKED_CELLS = 200_000  # rows times trees, at a time


class Tree(NamedTuple):
    """One tree, to build `Trees` from. Its `values`, (n_nodes, n_values), go to the outputs from `output` on."""

    left: Ints
    right: Ints
    feature: Ints
    threshold: Floats
    values: Floats
    output: int = 0


class Trees(Step):
    """`offsets` plus the values of the leaf that a row reaches in each tree.

    The nodes of all trees lie end to end, `sizes` for each. `left` and `right` count from a tree's own root,
    and are -1 in a leaf. A row goes left when its `feature` is at most the `threshold`, having first been
    rounded to 32 bits if `single_precision`.
    """

    kind: Literal["trees"] = "trees"
    n_inputs: int
    single_precision: bool
    sizes: Indexes
    outputs: Indexes
    left: Indexes
    right: Indexes
    feature: Indexes
    threshold: Vector
    values: Matrix
    offsets: Vector

    @classmethod
    def of(cls, trees: Sequence[Tree], n_inputs: int, offsets: Floats, single_precision: bool = True) -> Self:
        """Lay trees end to end. What no prediction reads, such as a leaf's threshold, becomes 0."""
        left = np.concatenate([tree.left for tree in trees])
        is_leaf = left == LEAF
        return cls(
            n_inputs=n_inputs,
            single_precision=single_precision,
            sizes=np.array([len(tree.left) for tree in trees]),
            outputs=np.array([tree.output for tree in trees]),
            left=left,
            right=np.concatenate([tree.right for tree in trees]),
            feature=np.where(is_leaf, 0, np.concatenate([tree.feature for tree in trees])),
            threshold=np.where(is_leaf, 0, np.concatenate([tree.threshold for tree in trees])),
            values=np.where(is_leaf[:, None], np.concatenate([tree.values for tree in trees]), 0),
            offsets=offsets,
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        n_nodes, n_values = self.values.shape
        by_node = (self.left, self.right, self.feature, self.threshold)
        require(all(len(array) == n_nodes for array in by_node), "the arrays of the trees differ in length")
        require(len(self.sizes) == len(self.outputs) > 0 and n_values > 0, "the trees are empty")
        require(self.sizes.min() > 0 and sum(self.sizes.tolist()) == n_nodes, "the sizes of the trees are wrong")
        require_indexes(self.feature, self.n_inputs)
        require_indexes(self.outputs, len(self.offsets) - n_values + 1)
        # Children come after their parent and within its tree, so that every walk ends in a leaf.
        own_place = np.arange(n_nodes) - np.repeat(self._roots, self.sizes)
        own_size = np.repeat(self.sizes, self.sizes)
        for children in (self.left, self.right):
            sound = np.where(self.left == LEAF, children == LEAF, (own_place < children) & (children < own_size))
            require(sound.all(), "a tree has a cycle, or a branch that leads out of it")
        return self

    def apply(self, X: Floats) -> Floats:
        """The (n_rows, n_outputs) sums."""
        if self.single_precision:
            X = np.ascontiguousarray(X, dtype=np.float32)
        require_width(X.shape[1], self.n_inputs)  # compiled code does not look
        if len(X) > MAX_WALKED_ROWS and can_compile():
            return self._run_compiled(X)
        size = max(1, MAX_WALKED_CELLS // len(self.sizes))
        return np.concatenate([self._walk(X[start : start + size]) for start in range(0, max(1, len(X)), size)])

    def width(self, n_inputs: int | None) -> int:
        """A column for each offset."""
        require_width(n_inputs, self.n_inputs)
        return len(self.offsets)

    @cached_property
    def _roots(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    def _walk(self, X: Floats) -> Floats:
        """In NumPy alone: every row takes one step down every tree at a time."""
        roots = np.repeat(self._roots, len(X))
        rows = np.tile(np.arange(len(X)), len(self.sizes))
        nodes = roots.copy()
        moving = np.flatnonzero(self.left[nodes] != LEAF)
        while len(moving):
            at = nodes[moving]
            goes_left = X[rows[moving], self.feature[at]] <= self.threshold[at]
            nodes[moving] = roots[moving] + np.where(goes_left, self.left[at], self.right[at])
            moving = moving[self.left[nodes[moving]] != LEAF]
        # `add.at` sums in the trees' order, as `_run_compiled` does, so that the two agree to the last bit.
        totals = np.tile(self.offsets, (len(X), 1))
        columns = np.repeat(self.outputs, len(X))[:, None] + np.arange(self.values.shape[1])
        np.add.at(totals, (rows[:, None], columns), self.values[nodes])
        return totals

    def _run_compiled(self, X: Floats) -> Floats:
        if not self.single_precision:
            X = self._as_ranks(X)
        totals = np.tile(self.offsets, (len(X), 1))
        n_values = self.values.shape[1]
        for tree, root, output in zip(self._compiled, self._roots, self.outputs, strict=True):
            totals[:, output : output + n_values] += self.values[root:].take(tree.apply(X), axis=0)
        return totals

    @cached_property
    def _cuts(self) -> dict[int, Floats]:
        """The sorted thresholds of each feature that is split on."""
        splits = self.left != LEAF
        features = self.feature[splits]
        thresholds = self.threshold[splits]
        return {feature: np.unique(thresholds[features == feature]) for feature in np.unique(features).tolist()}

    def _as_ranks(self, X: Floats) -> Floats:
        """The compiled walk compares in 32 bits. A value's rank among the thresholds loses nothing there."""
        ranks = np.zeros(X.shape, dtype=np.float32)
        for feature, cuts in self._cuts.items():
            ranks[:, feature] = np.searchsorted(cuts, X[:, feature])
        return ranks

    @cached_property
    def _compiled(self) -> list[Any]:
        """scikit-learn's own trees. The layout is copied from one that it has just grown, whatever its version."""
        threshold = self.threshold.astype(float)
        if not self.single_precision:
            for feature, cuts in self._cuts.items():
                own = self.feature == feature
                threshold[own] = np.searchsorted(cuts, self.threshold[own])
        stump = DecisionTreeRegressor(random_state=0).fit(np.outer([0, 1], np.ones(self.n_inputs)), [0, 1])
        build, arguments, state = stump.tree_.__reduce__()
        nodes = np.repeat(state["nodes"][:1], len(self.left))
        nodes["left_child"] = self.left
        nodes["right_child"] = self.right
        nodes["feature"] = self.feature
        nodes["threshold"] = threshold
        trees = []
        for own_nodes in np.split(nodes, self._roots[1:]):
            size = len(own_nodes)
            tree = build(*arguments)
            tree.__setstate__(state | {"node_count": size, "nodes": own_nodes, "values": np.zeros((size, 1, 1))})
            trees.append(tree)
        return trees


@cache
def can_compile() -> bool:
    """Whether the installed scikit-learn runs trees built from arrays. If not, models still predict, more slowly."""
    left = np.array([1, LEAF, LEAF])
    right = np.array([2, LEAF, LEAF])
    stump = Tree(left, right, feature=np.ones(3, dtype=int), threshold=np.full(3, 5.0), values=np.eye(3))
    probe = Trees.of([stump], n_inputs=2, offsets=np.zeros(3))
    X = np.array([[9, 5], [0, 6]], dtype=np.float32)
    try:
        return np.array_equal(probe._run_compiled(X), probe._walk(X))
    except (AttributeError, KeyError, TypeError, ValueError):
        return False
