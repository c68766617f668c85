"""The optimal search as the estimators use it: from a store of rows to a Tree."""

import math
import time
from collections.abc import Callable

import numpy as np

from splitwood.grow.grower import Batch
from splitwood.grow.layout import made_dense
from splitwood.grow.memory import MemoryStore
from splitwood.grow.planned import grow_planned
from splitwood.prune.cross_validation import Pruning
from splitwood.search.optimal.anytime import best_in_time
from splitwood.search.optimal.deep import Search, Size
from splitwood.search.optimal.plans import plan_of_tree, structure_of_plan
from splitwood.search.optimal.problem import problem_of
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
        self._store, self._trees_left = store, n_trees
        self._alpha = 0.0 if isinstance(pruning.alpha, str) else pruning.alpha
        self._seconds_left = math.inf if time_limit is None else float(time_limit)

    def find(self, subset: np.ndarray | None, on_level: Callable[[Batch], None] | None) -> tuple[Tree, bool]:
        """The best tree found for the rows in a mask, or for all, and whether it is proven."""
        store, seconds = self._store, self._seconds_left / self._trees_left
        self._trees_left -= 1
        greedy = store.grow(subset, on_level=on_level)
        if greedy.node_count == 1 and greedy.impurity[0] == 0:
            return greedy, True
        rows = store.rows_in(subset)
        problem = problem_of(store, self._cells, rows, self._alpha)
        plan, search = plan_of_tree(problem, greedy), Search(problem.loss, problem.terms, problem.columns)
        size, started = Size(store.options.max_depth, store.options.max_leaf_nodes), time.monotonic()
        search.deadline = started + seconds
        plan = best_in_time(search, problem.order, plan, size)
        self._seconds_left -= time.monotonic() - started
        return grow_planned(store, structure_of_plan(problem, plan), subset), not search.timed_out
