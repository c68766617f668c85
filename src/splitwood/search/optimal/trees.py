"""The optimal search as the estimators use it: from a store of rows to a Tree."""

from collections.abc import Callable

import numpy as np

from splitwood.grow.grower import Batch
from splitwood.grow.layout import made_dense
from splitwood.grow.memory import MemoryStore
from splitwood.grow.planned import grow_planned
from splitwood.prune.cross_validation import Pruning
from splitwood.search.clock import Clock
from splitwood.search.optimal.anytime import best_in_time
from splitwood.search.optimal.deep import Search, Size
from splitwood.search.optimal.plans import plan_of_tree, structure_of_plan
from splitwood.search.optimal.problem import pose
from splitwood.search.optimal.refusals import check_columns, check_settings
from splitwood.table.cells import SparseCells
from splitwood.table.schema import Schema
from splitwood.tree.tree import Tree


class OptimalTrees:
    """Finds the `n_trees` trees of one fit, which share its time limit."""

    def __init__(
        self, store: MemoryStore, schema: Schema, pruning: Pruning, time_limit: float | None, n_trees: int
    ) -> None:
        check_settings(store, pruning)
        cells = store.layout.cells
        self._cells = (
            made_dense(cells, len(schema.columns), 'search="optimal"')
            if isinstance(cells, SparseCells)
            else cells
        )
        check_columns(store, self._cells, schema)
        self._store, self._clock = store, Clock(time_limit, n_trees)
        self._alpha = 0.0 if isinstance(pruning.alpha, str) else pruning.alpha

    def find(self, subset: np.ndarray | None, on_level: Callable[[Batch], None] | None) -> tuple[Tree, bool]:
        """The best tree found for the rows in a mask, or for all, and whether it is proven."""
        store = self._store
        greedy = store.grow(subset, on_level=on_level)
        if greedy.node_count == 1 and greedy.impurity[0] == 0:
            return greedy, True
        posed = pose(store, self._cells, store.rows_in(subset), self._alpha)
        plan, search = plan_of_tree(posed, greedy), Search(posed.problem)
        size = Size(store.options.max_depth, store.options.max_leaf_nodes)
        with self._clock.turn() as search.deadline:
            plan = best_in_time(search, posed.order, plan, size)
        return grow_planned(store, structure_of_plan(posed, plan), subset), not search.timed_out
