"""A level of a tree whose rows are on the workers: a `Batch` that is searched from summed histograms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from splitwood.criteria.classes import Classes
from splitwood.criteria.objective import Objective
from splitwood.criteria.protocol import CUSTOM, POISSON, Criterion
from splitwood.distributed.partitions import CHANGED
from splitwood.distributed.statistics import clipped_impurity, settle_node
from splitwood.distributed.sums import Request, Summing, Sums
from splitwood.grow.binning import Bins
from splitwood.grow.grower import Batch, Growth
from splitwood.grow.monotonic import bound_children
from splitwood.grow.sapling import Found, enter_node, heaviest_child
from splitwood.grow.searches import level_code, new_found, new_scratch
from splitwood.split.histograms import Coded, search_histograms
from splitwood.split.records import BATCH_NODE, Scratch, Search

# Subtraction leaves rounding error on the scale of the last ancestor that was summed afresh. A node with
# less than this share of that one's loss is summed afresh too.
_LEAST_SHARE = 1e-4
_NO_ROWS = np.zeros((0, 0), np.uint8), np.zeros(0, np.uint32)


@dataclass(frozen=True, eq=False)
class Setting:
    """What the levels of all trees share."""

    objective: Objective
    bins: Bins
    ask: Callable[[list[Request]], list[Sums]]  # one round
    most_bytes: int  # of the histograms that a round brings
    n_trees: int

    @cached_property
    def summing(self) -> Summing:
        return Summing.of(self.objective)

    @cached_property
    def criterion(self) -> Criterion:
        criterion = self.objective.criterion
        # The extremes do not show whether every count is whole, which the faster way needs.
        return criterion._replace(from_the_right=True) if self.objective.measure == POISSON else criterion

    @cached_property
    def subtracts(self) -> bool:
        plain_classes = isinstance(self.criterion, Classes) and not self.criterion.from_the_right
        return plain_classes or hasattr(self.criterion, "fixed_widths")

    @cached_property
    def most_nodes(self) -> int:
        """Whose histograms one round may bring."""
        return max(1, self.most_bytes // histogram_bytes(self.objective, self.bins))

    @cached_property
    def scratch(self) -> Scratch:
        return new_scratch(self.criterion.full_width(), int(self.bins.columns["n_bins"].max()), 0)


def histogram_bytes(objective: Objective, bins: Bins) -> int:
    return 8 * len(bins.levels) * objective.criterion.full_width()


@dataclass(eq=False)
class _Histogram:
    table: np.ndarray
    centre: np.ndarray  # by output, in regression
    fresh_loss: float  # of the last ancestor that was summed afresh, or of the node itself


@dataclass(eq=False)
class Level:
    """Its statistics are unknown until `take` is given the answer to its `request`."""

    setting: Setting
    growth: Growth
    fold: int
    nodes: np.ndarray
    depth: int = 0
    parents: np.ndarray = field(default_factory=lambda: np.zeros(0, BATCH_NODE))
    # By node, its parent's histogram and its sibling's place, where the difference is to give its own.
    _differences: dict[int, tuple[_Histogram, int]] = field(default_factory=dict)
    _histograms: dict[int, _Histogram] = field(default_factory=dict)
    _found: Found | None = None

    def request(self) -> Request:
        """Histograms are asked for before it is known which nodes are open, which halves the rounds."""
        wanted = (self.nodes["leaf_budget"] > 1) & (self.depth < self.growth.options.max_depth)
        if not self._fits(len(self.nodes)):
            wanted[:], self._differences = False, {}
        wanted[list(self._differences)] = False
        return self._request_for(np.arange(len(self.nodes)), np.flatnonzero(wanted))

    def _fits(self, n_nodes: int) -> bool:
        return n_nodes <= max(1, self.setting.most_nodes // self.setting.n_trees)

    def _request_for(self, places: np.ndarray, tallied: np.ndarray) -> Request:
        tree = self.growth.sapling.tree(np.zeros(0, np.intp), self.growth.n_columns)
        return Request(replace(tree, value=tree.value[:0]), self.fold, self.nodes["id"][places], tallied)

    def take(self, sums: Sums) -> None:
        if not sums.n_rows.all():
            raise ValueError(CHANGED)
        objective, sapling, nodes = self.setting.objective, self.growth.sapling, self.nodes
        records = sapling.structure.nodes
        for at, node in enumerate(nodes):
            value = sapling.value[node["id"]]
            pure = settle_node(objective, sums, at, node, value)
            enter_node(records[node["id"]], value, node, pure, self.growth.stops, self.depth)
        for parent in self.parents[~records["saw_missing"][self.parents["id"]]]:
            weights = sums.weight[parent["first_child"] :]
            records[parent["id"]]["missing_child"] = heaviest_child(weights, parent["n_children"])
        if self.depth and (directions := self.growth.options.directions) is not None:
            for at in bound_children(sapling, self.parents, nodes, directions):
                value = sapling.value[nodes[at]["id"]]
                records[nodes[at]["id"]]["impurity"] = clipped_impurity(objective, sums, at, value)
        self._histograms = self._fresh(sums, np.arange(len(nodes)))
        self._subtract(sums)
        # The search writes a node's levels from its `start`.
        room = np.minimum(nodes["n_rows"], self.setting.bins.most_groups)
        nodes["stop"] = np.cumsum(room * nodes["is_open"])
        nodes["start"] = nodes["stop"] - room * nodes["is_open"]

    def _fresh(self, sums: Sums, places: np.ndarray) -> dict[int, _Histogram]:
        result = {}
        for at, table in zip(
            sums.tallied, np.require(sums.tallies, requirements=("C", "A", "W")), strict=True
        ):
            if self.setting.objective.measure == CUSTOM:  # a user's sums have no centre
                self.setting.summing.move(table, sums.value[at, :, 0], table)
            result[int(places[at])] = _Histogram(table, sums.value[at, :, 0], self.nodes[places[at]]["loss"])
        return result

    def _subtract(self, sums: Sums) -> None:
        objective, summing = self.setting.objective, self.setting.summing
        exact = objective.weights is None and objective.n_classes is not None
        for at, (parent, sibling) in self._differences.items():
            node, centre = self.nodes[at], sums.value[at, :, 0]
            if node["is_open"] and (exact or node["loss"] >= _LEAST_SHARE * parent.fresh_loss):
                other = self._histograms[sibling]
                table = parent.table - other.table
                summing.move(other.table, parent.centre - other.centre, into=table)
                summing.move(table, parent.centre - centre, into=table)
                self._histograms[at] = _Histogram(table, centre, parent.fresh_loss)
        self._differences = {}

    def search(self, permits: np.ndarray, earlier: Found | None) -> Found:
        nodes, columns, rules = self.nodes, self.setting.bins.columns, self.growth.rules
        n_categories = int(columns["is_category"].sum())
        found = earlier or new_found((len(nodes), nodes["stop"][-1]), rules, len(columns), n_categories, 1)
        code = level_code(self.setting.criterion, rules.multiway, self.setting.bins.most_groups)
        wanted = nodes["is_open"] & ((permits >= 0).any(axis=1) if permits.size else True)
        for at, histogram in self._histograms_of(np.flatnonzero(wanted)):
            table = self._without_absent_classes(histogram.table, at)
            nodes[at]["tally"], nodes[at]["width"] = 0, table.shape[1]
            search = Search(nodes, permits, *found, rules, 0, np.array([at], np.uint32))
            coded = Coded(*_NO_ROWS, self.setting.bins.levels, self.setting.bins.bounds, table[None])
            search_histograms(self.setting.criterion, search, columns, self.setting.scratch, coded, code)
        return found

    def _histograms_of(self, places: np.ndarray) -> Iterator[tuple[int, _Histogram]]:
        """Those that are lacking take further rounds, of a bounded size."""
        held = np.isin(places, list(self._histograms))
        yield from ((at, self._histograms[at]) for at in places[held].tolist())
        lacking, size = places[~held], self.setting.most_nodes
        for first in range(0, len(lacking), size):
            some = lacking[first : first + size]
            (sums,) = self.setting.ask([self._request_for(some, np.arange(len(some)))])
            fresh = self._fresh(sums, some)
            if self._fits(len(places)):
                self._histograms |= fresh
            yield from fresh.items()

    def _without_absent_classes(self, table: np.ndarray, at: int) -> np.ndarray:
        """As in memory, a node that is down to two classes may order its levels instead of trying subsets."""
        if not isinstance(self.setting.criterion, Classes) or table.shape[1] == 4:
            return table
        present = np.append([True, True], self.growth.sapling.value[self.nodes[at]["id"], 0] > 0)
        return table if present.all() else np.ascontiguousarray(table[:, present])

    def pose(self, found: Found, add_splits: Callable[[], None]) -> None:
        add_splits()
        self._found = found
        records, ids = self.growth.sapling.structure.nodes, self.nodes["id"][self.nodes["n_children"] > 0]
        # The search picks a side for missing values only where it saw some. `take` settles the others.
        records["saw_missing"][ids] = records["missing_child"][ids] >= 0
        records["missing_child"][ids] = np.maximum(records["missing_child"][ids], 0)

    def children(self) -> Iterator[Batch]:
        assert self._found is not None
        places = np.flatnonzero(self.nodes["n_children"])
        parents = self.nodes[places]
        counts = parents["n_children"]
        nodes = np.zeros(counts.sum(), BATCH_NODE)
        nodes["id"] = np.arange(self.growth.sapling.n_nodes - len(nodes), self.growth.sapling.n_nodes)
        nodes["lower"], nodes["upper"] = (np.repeat(parents[bound], counts) for bound in ("lower", "upper"))
        nodes["leaf_budget"] = np.repeat(parents["leaf_budget"] - (counts - 1), counts)
        level = Level(self.setting, self.growth, self.fold, nodes, self.depth + 1, parents)
        for at, parent in zip(places.tolist(), parents, strict=True):
            if self.setting.subtracts and parent["n_children"] == 2 and at in self._histograms:
                heavier = int(self._found.candidates[parent["lane"], at]["left_share"] < 0.5)
                first = int(parent["first_child"])
                level._differences[first + heavier] = self._histograms[at], first + 1 - heavier
        self._histograms = {}
        return iter([level])
