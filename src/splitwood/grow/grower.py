"""The one growing loop. It keeps the tree and the stopping rules; a store keeps the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from splitwood.grow.leaf_budget import drop_unreached, within_budget
from splitwood.grow.options import NO_LIMIT, Options, Stops
from splitwood.grow.sapling import Found, Sapling
from splitwood.pinned import Pinned
from splitwood.split.choose import choose_lanes
from splitwood.split.permits import permit_columns
from splitwood.split.records import BATCH_NODE, CANDIDATE, Rules
from splitwood.tree.tree import Tree

ALL_COLUMNS = np.zeros((0, 0), np.int32)
_NO_CANDIDATES = np.zeros((0, 0), CANDIDATE)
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
    watches_order: bool = True  # whether the caller's result may depend on the order of the batches
    sapling: Sapling = field(init=False)
    rules: Rules = field(init=False)
    stops: Stops = field(init=False)
    draws: bool = field(init=False)
    choose_lanes = Pinned(choose_lanes)
    permit = Pinned(permit_columns)

    def __post_init__(self) -> None:
        self.rules = self.options.rules(self.measure, self.total_weight)
        self.stops = self.options.stops(self.n_classes is not None, self.total_weight)
        self.draws = self.options.max_features < self.n_columns or self.options.splitter == "random"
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
    is_packed = growth.sapling.questions_per_node == 1 and growth.sapling.n_terms == 0
    return tree if is_packed else tree.collapsed(tree.is_leaf)


def greedily(growth: Growth, batch: Batch) -> bool:
    """Gives each open node the split with the highest gain."""
    options, nodes = growth.options, batch.nodes
    found = _search_drawn_columns(growth, batch) if growth.draws else batch.search(ALL_COLUMNS, None)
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
    shape, options = (len(batch.nodes), growth.n_columns), growth.options
    turns = np.empty(shape, np.int32)
    turns[:] = np.arange(shape[1], dtype=np.int32)
    growth.random.permuted(turns, axis=1, out=turns)
    draws = growth.random.integers(1, 2**31, shape, np.int32) if options.splitter == "random" else ALL_COLUMNS
    permits, first, count, found = np.empty(shape, np.int32), 0, options.max_features, None
    while first < shape[1]:
        offered = _NO_CANDIDATES if found is None else found.candidates
        if not growth.permit(batch.nodes, offered, (turns, draws), first, first + count, permits) and found:
            break
        found, first, count = batch.search(permits, found), first + count, 2 * count
    assert found is not None
    return found
