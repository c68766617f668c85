"""The refined search as the estimators use it: from a store of rows to a Tree."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from splitwood.grow.memory import MemoryStore
from splitwood.grow.memory_batch import MemoryBatch
from splitwood.grow.options import NO_LIMIT, Options
from splitwood.grow.planned import restate_gains
from splitwood.prune.cross_validation import Pruning
from splitwood.search.clock import Clock
from splitwood.search.refined.allowance import Allowance
from splitwood.search.refined.lookahead import with_hidden_pair
from splitwood.search.refined.polishing import Polisher
from splitwood.search.refined.sizing import Goal
from splitwood.search.refined.student import Student
from splitwood.split.records import ROUNDING
from splitwood.table.schema import Schema
from splitwood.tree.tree import Tree

_DEEPEST_POLISHED = 6  # where cross-validation chooses the size within a depth
_WORK = 20  # in greedy trees
_WORK_WITHOUT_LIMITS = 12  # with no folds to score, a greedy fit is quicker and a teacher must be too
_STOPS = (
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "max_leaf_nodes",
    "min_impurity_decrease",
    "max_leaf_error",
)


class Refined(NamedTuple):
    tree: Tree
    rival: Tree  # what the folds may prefer: as a rule, the greedy tree


class RefinedTrees:
    """Finds the `n_trees` trees of one fit, which share its time limit.

    Where the user sets the size, the search lowers the training objective. Where nobody does, that objective
    is already zero, or is not what picks the tree, so the search aims at new rows through a teacher.
    """

    def __init__(
        self, store: MemoryStore, schema: Schema, pruning: Pruning, time_limit: float | None, n_trees: int
    ) -> None:
        options, self._store, self._clock = store.options, store, Clock(time_limit, n_trees)
        self._folds_choose = isinstance(pruning.alpha, str)
        alpha = 0.0 if isinstance(pruning.alpha, str) else pruning.alpha
        self._goal = Goal(pruning.risk, alpha, options.max_leaf_nodes)
        if self._folds_choose:
            is_sized = options.max_leaf_nodes < NO_LIMIT or options.max_depth <= _DEEPEST_POLISHED
        else:
            is_sized = alpha > 0 or any(getattr(options, name) != getattr(Options, name) for name in _STOPS)
        self._work = _WORK if is_sized or self._folds_choose else _WORK_WITHOUT_LIMITS
        self._student = None if is_sized else Student(store, schema)

    def find(self, subset: np.ndarray | None, on_level: Callable[[MemoryBatch], None] | None) -> Refined:
        """A tree for the rows in a mask, or for all."""
        allowance = Allowance(self._store)

        def watch(batch: MemoryBatch) -> None:
            allowance.charge(batch)
            if on_level is not None:
                on_level(batch)

        greedy = self._store.grow(subset, on_level=watch)
        with self._clock.turn() as deadline:
            allowance.open(deadline, self._work)
            found = self._search(subset, greedy, allowance)
        for changed in set(found) - {greedy}:
            restate_gains(changed)
        return found

    def _search(self, subset: np.ndarray | None, greedy: Tree, allowance: Allowance) -> Refined:
        store, goal = self._store, self._goal
        if self._student is None:
            return Refined(Polisher(store, goal, subset, allowance).polished(greedy), greedy)
        tree = self._student.taught(subset, greedy, allowance)
        if self._folds_choose:  # a teacher of greedy trees may miss XOR too
            return Refined(tree, with_hidden_pair(store, subset, greedy) if allowance.has_time() else greedy)
        return Refined(greedy if goal.cost(tree) > goal.cost(greedy) * (1 + ROUNDING) else tree, greedy)
