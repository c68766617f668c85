"""The one growing loop. It keeps the tree and the stopping rules; a store keeps the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from splitwood.compiled import pinned
from splitwood.grow.leaf_budget import drop_unreached, within_budget
from splitwood.grow.options import NO_LIMIT, Options, Stops
from splitwood.grow.sapling import Found, Sapling
from splitwood.split.choose import choose_lanes
from splitwood.split.records import ANY_CUT, BATCH_NODE, FORBIDDEN, Rules
from splitwood.tree.tree import Tree

ALL_COLUMNS = np.zeros((0, 0), np.int32)
_MIDPOINTS = np.zeros(0)


@dataclass(eq=False)
class Growth:
    """The state of one tree's growing, which the grower and its store share."""

    options: Options
    measure: int
    n_classes: np.ndarray | None
    value_shape: tuple[int, int]
    n_columns: int
    total_weight: float
    n_rows: int = 0  # where known, it lets the sapling reserve its memory at once
    sapling: Sapling = field(init=False)
    rules: Rules = field(init=False)
    stops: Stops = field(init=False)
    choose_lanes: Callable[..., tuple[int, int, int]] = field(default_factory=lambda: pinned(choose_lanes))

    def __post_init__(self) -> None:
        self.rules = self.options.rules(self.measure, self.total_weight)
        self.stops = self.options.stops(self.n_classes is not None, self.total_weight)
        n_surrogates = min(self.options.n_surrogates, self.n_columns)
        most_leaves = min(self.n_rows, self.options.max_leaf_nodes, 2 ** min(self.options.max_depth, 31))
        self.sapling = Sapling(self.value_shape, self.rules.divides, 1 + n_surrogates, most_leaves)

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.options.seed)

    def root_node(self, n_entries: int, width: int) -> np.ndarray:
        nodes = np.zeros(1, BATCH_NODE)
        root = nodes[0]
        root["stop"] = root["key_stop"] = n_entries
        root["width"], root["tally"], root["leaf_budget"] = width, -1, self.options.max_leaf_nodes
        root["lower"], root["upper"] = -np.inf, np.inf
        return nodes


class Batch(Protocol):
    """Nodes of one depth with their rows. Their statistics are already in the sapling."""

    depth: int

    @property
    def nodes(self) -> np.ndarray:
        """Records of BATCH_NODE."""

    def search(self, permits: np.ndarray, earlier: Found | None) -> Found:
        """Each open node's candidates, added to those of an earlier search."""

    def pose(self, found: Found, add_splits: Callable[[], None]) -> None:
        """Completes the winning candidates, and has `add_splits` write them into the sapling."""

    def children(self) -> Iterator["Batch"]:
        """Applies the splits. Yields the batches of children that have an open node."""


Decide = Callable[[Growth, Batch], bool]


def grow(
    growth: Growth, root: Batch, decide: Decide, on_level: Callable[[Batch], None] | None = None
) -> Tree:
    """`decide` gives the nodes of a batch their splits, and says whether any has one."""
    steps = growing(growth, root, decide)
    del root  # a batch's memory is freed as soon as its children have theirs
    for batch in steps:
        if on_level is not None:
            on_level(batch)
        del batch
    return grown(growth)


def growing(growth: Growth, root: Batch, decide: Decide) -> Iterator[Batch]:
    """Pauses before each batch is decided, so that several trees can grow in step."""
    waiting = [handed_over([root] if root.nodes["is_open"][0] else [])]
    del root
    while waiting:
        batch = next(waiting[-1], None)
        if batch is None:
            waiting.pop()
            continue
        yield batch
        if decide(growth, batch):
            waiting.append(batch.children())


def handed_over(batches: list[Batch]) -> Iterator[Batch]:
    """Yields the batches and lets go of them; a list's iterator would hold them while the tree grows."""
    while batches:
        yield batches.pop()


def grown(growth: Growth) -> Tree:
    """The tree, once `growing` has ended."""
    n_classes = np.ones(growth.value_shape[0], np.intp) if growth.n_classes is None else growth.n_classes
    tree = growth.sapling.tree(n_classes, growth.n_columns)
    if growth.options.max_leaf_nodes < NO_LIMIT:
        return tree.collapsed(~within_budget(tree.nodes, growth.options.max_leaf_nodes))
    return tree.collapsed(tree.is_leaf) if growth.sapling.questions_per_node > 1 else tree


def greedily(growth: Growth, batch: Batch) -> bool:
    """Gives each open node the split with the highest gain."""
    options, nodes = growth.options, batch.nodes
    if options.max_features < growth.n_columns or options.splitter == "random":
        found = _search_drawn_columns(growth, batch)
    else:
        found = batch.search(ALL_COLUMNS, None)
    counts = growth.choose_lanes(
        nodes, found.candidates, growth.rules, options.min_impurity_decrease * growth.total_weight
    )
    if options.max_leaf_nodes < NO_LIMIT and counts[0]:
        counts = drop_unreached(growth.sapling, nodes, found, options.max_leaf_nodes)
    if counts[0]:
        fractions = growth.random.random(len(nodes)) if options.splitter == "random" else _MIDPOINTS
        batch.pose(found, lambda: growth.sapling.add_splits(nodes, found, counts, fractions))
    return counts[0] > 0


def _search_drawn_columns(growth: Growth, batch: Batch) -> Found:
    """Each node tries `max_features` columns, then twice as many of the rest while it finds no split."""
    shape = len(batch.nodes), growth.n_columns
    turn = growth.random.permuted(np.broadcast_to(np.arange(shape[1], dtype=np.int32), shape), axis=1)
    draws = (
        growth.random.integers(1, 2**31, shape, np.int32) if growth.options.splitter == "random" else ANY_CUT
    )
    unsplit, first, count, found = batch.nodes["is_open"], 0, growth.options.max_features, None
    while found is None or (unsplit.any() and first < shape[1]):
        allowed = unsplit[:, None] & (turn >= first) & (turn < min(first + count, shape[1]))
        found = batch.search(np.ascontiguousarray(np.where(allowed, draws, FORBIDDEN), np.int32), found)
        unsplit = unsplit & ~found.candidates["n_children"].any(axis=0)
        first, count = first + count, 2 * count
    return found
