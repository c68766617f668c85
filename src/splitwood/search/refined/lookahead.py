"""Trials: the nodes of one depth each ask another question, and greedy subtrees grow below them."""

from dataclasses import replace

import numpy as np

from splitwood.grow.grower import Growth, greedily
from splitwood.grow.memory import MemoryStore
from splitwood.grow.memory_batch import MemoryBatch
from splitwood.grow.planned import UNPLANNED, Copier, restate_gains
from splitwood.search.refined.following import followed, skip_unfit
from splitwood.search.refined.gathering import gathered
from splitwood.search.refined.halving import NO_COLUMN, halves, interacting_columns
from splitwood.search.refined.retarget import Restricted, sorting_questions
from splitwood.tree.tree import Tree

_FAR_MORE = 2.0


class Trial(Copier):
    """Follows the tree down to `nodes`, which are of one depth. Nothing grows beside the way there."""

    def __init__(self, tree: Tree, nodes: np.ndarray) -> None:
        super().__init__(tree.structure)
        self.nodes, self._depth = nodes, tree.depth[nodes[0]]
        self.regrown = np.full(len(nodes), UNPLANNED)  # each node's number in the new tree
        self._is_on_the_way = np.zeros(tree.node_count, np.bool_)
        for _ in range(self._depth + 1):
            self._is_on_the_way[nodes], nodes = True, tree.parent[nodes]

    def __call__(self, growth: Growth, batch: MemoryBatch) -> bool:
        if batch.depth < self._depth:
            return self.keep_to(self._is_on_the_way, growth, batch)
        if batch.depth > self._depth:
            return greedily(growth, batch)
        nodes, planned = batch.nodes, self.origins[batch.nodes["id"]]
        nodes["is_open"] &= self._is_on_the_way[planned]
        places = np.searchsorted(self.nodes, planned) * nodes["is_open"]
        self.regrown[places[nodes["is_open"]]] = nodes["id"][nodes["is_open"]]
        return self._vary(growth, batch, places)

    def _vary(self, growth: Growth, batch: MemoryBatch, places: np.ndarray) -> bool:
        """`places` is each open node's position in `self.nodes`."""
        raise NotImplementedError


class OtherColumn(Trial):
    """The best split on a column that the node has not tried."""

    def __init__(self, tree: Tree, nodes: np.ndarray, tried: np.ndarray) -> None:
        super().__init__(tree, nodes)
        self._tried = tried

    def _vary(self, growth: Growth, batch: MemoryBatch, places: np.ndarray) -> bool:
        return self.split(growth, Restricted(batch, self._tried[places]), np.full(len(places), UNPLANNED))


class Halved(Trial):
    """A cut through the middle of a given column for each node."""

    def __init__(self, tree: Tree, nodes: np.ndarray, columns: np.ndarray) -> None:
        super().__init__(tree, nodes[columns != NO_COLUMN])
        self._columns = columns[columns != NO_COLUMN]

    def _vary(self, growth: Growth, batch: MemoryBatch, places: np.ndarray) -> bool:
        nodes, entries, cells = batch.nodes, batch.entries, batch.layout.cells
        pull, columns = np.zeros(len(entries.rows)), self._columns[places]
        for at in np.flatnonzero(nodes["is_open"]):
            own = slice(nodes["start"][at], nodes["stop"][at])
            pull[own] = halves(gathered(cells, entries.rows[own], columns[at : at + 1]))[:, 0]
        offers = sorting_questions(batch, pull, columns[:, None] != np.arange(growth.n_columns))
        offered = np.arange(len(nodes))
        skip_unfit(offers, offered, batch, descends=False)
        nodes["is_open"] = offered != UNPLANNED
        return self.split(growth, batch, np.full(len(nodes), UNPLANNED), (offers, offered != UNPLANNED))


def with_hidden_pair(store: MemoryStore, subset: np.ndarray | None, greedy: Tree) -> Tree:
    """The greedy tree, or one grown below two questions that say far more than its first two levels."""
    root = np.zeros(1, np.int64)
    columns = interacting_columns(store, subset, greedy, root)
    if columns[0] == NO_COLUMN:
        return greedy
    trial = Halved(greedy, root, columns)
    top = store.grow(subset, options=replace(store.options, max_depth=2), decide=trial)
    restate_gains(top)
    if top.nodes["gain"].sum() <= _FAR_MORE * greedy.nodes["gain"][greedy.depth < 2].sum():
        return greedy
    return followed(store, subset, top)
