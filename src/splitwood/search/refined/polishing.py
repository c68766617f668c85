"""A local search from the greedy tree for a better one of a given size."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from splitwood.grow.grower import Growth
from splitwood.grow.memory import MemoryStore
from splitwood.grow.memory_batch import MemoryBatch
from splitwood.grow.options import NO_LIMIT
from splitwood.grow.planned import UNPLANNED
from splitwood.search.refined.allowance import Allowance
from splitwood.search.refined.following import Follower
from splitwood.search.refined.grafting import grafted
from splitwood.search.refined.halving import NO_COLUMN, interacting_columns
from splitwood.search.refined.lookahead import Halved, OtherColumn, Trial
from splitwood.search.refined.rechoosing import Rechooser
from splitwood.search.refined.sizing import Goal, forbidden_splits
from splitwood.split.records import ROUNDING
from splitwood.tree.tree import Tree

_OTHER_COLUMNS = (5, 4, 2, 1)  # tried at each depth from the root
_PAIRED_DEPTHS = 2
_ROUNDS = 3  # of choosing again
_SHARE_FOR_TRIALS = 0.75  # of the work
_LUCK = 20.0  # a subtree must save the loss of this many average rows, or it may only fit noise better
_WEAKEST = 0.55  # of a leaf's price: such splits are still grown, since they may lead to strong ones


class Polisher:
    """One tree's search. It works on a tree that is somewhat too large, and judges that by its best part."""

    def __init__(
        self, store: MemoryStore, goal: Goal, subset: np.ndarray | None, allowance: Allowance
    ) -> None:
        self._store, self._subset, self._goal, self._allowance = store, subset, goal, allowance

    def polished(self, greedy: Tree) -> Tree:
        self._tree, (self._best, self._price) = greedy, self._goal.trimmed(greedy)
        if greedy.n_leaves >= self._goal.max_leaves and self._allowance.has_more():
            self._price = replace(self._goal, max_leaves=greedy.n_leaves - 1).trimmed(greedy)[1]
            self._adopt(self._grow(Follower(greedy.structure)))
        deepest = min(self._store.options.max_depth, self._goal.max_leaves - 1) - 2  # with a split below it
        for depth in range(min(len(_OTHER_COLUMNS), deepest + 1)):
            self._look_ahead(depth)
        for _ in range(_ROUNDS):
            if not self._allowance.has_more():
                break
            if not self._adopt(self._grow(Rechooser(self._best, self._store))):
                break
        return self._best

    def _grow(self, decide: Callable[[Growth, MemoryBatch], bool]) -> Tree:
        own = self._store.options
        options = replace(
            own,
            max_leaf_nodes=NO_LIMIT,
            max_depth=min(own.max_depth, self._best.max_depth + 2),
            min_impurity_decrease=max(own.min_impurity_decrease, _WEAKEST * self._price),
        )
        charge = self._allowance.charge_planned
        return self._store.grow(self._subset, options=options, decide=decide, on_level=charge)

    def _adopt(self, tree: Tree) -> bool:
        """Goes on from this tree. Says whether it holds the best so far."""
        goal, forbidden = self._goal, forbidden_splits(tree, self._store)
        self._tree = tree.collapsed(forbidden) if forbidden.any() else tree
        trimmed, price = goal.trimmed(self._tree)
        self._price = price if price > goal.alpha else max(_WEAKEST * self._price, price)
        is_best = goal.cost(trimmed) < goal.cost(self._best) * (1 - ROUNDING)
        self._best = trimmed if is_best else self._best
        return is_best

    def _costs(self, tree: Tree) -> np.ndarray:
        return self._goal.costs_below(tree, self._price, forbidden_splits(tree, self._store))

    def _look_ahead(self, depth: int) -> None:
        """Each node of a depth takes the cheapest of the subtrees that the trials grow in its place."""
        tree, grafts = self._tree, dict[int, tuple[Tree, int]]()
        nodes = np.flatnonzero((tree.depth == depth) & (tree.impurity > 0))
        if not len(nodes) or not self._allowance.has_more(_SHARE_FOR_TRIALS):
            return
        to_beat = self._costs(tree) * (1 - _LUCK / tree.nodes["n_rows"])
        for trial, grown in self._trials(nodes, depth):
            costs = self._costs(grown)
            for node, regrown in zip(trial.nodes.tolist(), trial.regrown.tolist(), strict=True):
                if regrown != UNPLANNED and costs[regrown] < to_beat[node]:
                    to_beat[node], grafts[node] = costs[regrown], (grown, regrown)
            if not self._allowance.has_more(_SHARE_FOR_TRIALS):
                break
        if grafts:
            self._adopt(grafted(tree, grafts))

    def _trials(self, nodes: np.ndarray, depth: int) -> Iterator[tuple[Trial, Tree]]:
        tree = self._tree
        asked = np.where(tree.is_leaf[nodes], NO_COLUMN, tree.feature[nodes])
        paired = (
            [interacting_columns(self._store, self._subset, tree, nodes)] if depth < _PAIRED_DEPTHS else []
        )
        for columns in (*paired, asked):
            if (columns != NO_COLUMN).any():
                halved = Halved(tree, nodes, columns)
                yield halved, self._grow(halved)
        tried = asked[:, None] == np.arange(tree.n_features)
        for _ in range(min(_OTHER_COLUMNS[depth], tree.n_features - 1)):
            other = OtherColumn(tree, nodes, tried)
            grown = self._grow(other)
            is_split = (other.regrown != UNPLANNED) & ~grown.is_leaf[other.regrown]
            if not is_split.any():
                return
            tried[is_split, grown.feature[other.regrown[is_split]]] = True
            yield other, grown
