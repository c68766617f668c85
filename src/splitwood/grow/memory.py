"""The store for rows that are in memory."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np

from splitwood.criteria.objective import Objective
from splitwood.grow.agenda import whole_agenda
from splitwood.grow.entries import Entries, Moves, blank_entries, regroup
from splitwood.grow.grower import Growth, greedily, grow
from splitwood.grow.layout import lay_out
from splitwood.grow.memory_batch import MemoryBatch
from splitwood.grow.options import Options
from splitwood.grow.partition import Family
from splitwood.grow.sorted_keys import SortedKeys
from splitwood.grow.workshop import Workshop
from splitwood.split.records import BATCH_NODE
from splitwood.table.cells import Cells
from splitwood.table.schema import Schema
from splitwood.threads import Workers
from splitwood.tree.tree import Tree


class MemoryStore:
    """A table, sorted or binned once, from which trees are grown on all of its rows or on some."""

    def __init__(
        self, cells: Cells, schema: Schema, objective: Objective, options: Options, workers: Workers
    ) -> None:
        self.objective, self.options, self.workers = objective, options, workers
        self.source = objective.criterion
        present = None if objective.weights is None else np.flatnonzero(objective.weights)
        self.rows = np.arange(cells.n_rows, dtype=np.uint32) if present is None else present.astype(np.uint32)
        self.layout = lay_out(cells, schema, self.rows, objective, options, workers)
        self._workshop = Workshop(self.layout, schema, objective, options, workers, len(self.rows))

    def retargeted(self, objective: Objective) -> "MemoryStore":
        """The same rows and layout under another objective, whose weights are zero on the same rows."""
        twin = copy(self)
        twin.objective, twin.source = objective, objective.criterion
        twin._workshop = self._workshop.retargeted(objective)
        return twin

    def rows_in(self, subset: np.ndarray | None) -> np.ndarray:
        return self.rows if subset is None else self.rows[subset[self.rows]]

    def grow(
        self,
        subset: np.ndarray | None = None,
        *,
        options: Options | None = None,
        decide: Callable[[Growth, Any], bool] = greedily,
        on_level: Callable[[Any], None] | None = None,
        last: bool = False,
        watches_order: bool = True,
    ) -> Tree:
        """A tree on the rows of the mask `subset`, or on all.

        `options` may differ from the store's in their stopping rules. The `last` tree of a store uses up
        its rows and sorted keys, which spares memory. Each batch that the callbacks get is a MemoryBatch.
        """
        objective, rows, masses, keys = self.objective, self.rows, self.source.masses, self.layout.sorted
        if masses is not None and len(rows) < len(masses):
            masses = masses[rows]
        if subset is not None:
            rows, masses, keys = self._filtered(masses, subset)
        weight = float(len(rows) if masses is None else masses[:, 0].sum())
        shape = objective.n_classes, objective.value_shape, len(self.layout.columns), weight
        growth = Growth(options or self.options, objective.measure, *shape, len(rows), watches_order)
        # Popped from a list, the root has no name here to keep its memory alive.
        root = [
            MemoryBatch(self._workshop, growth, Entries(growth.root_node(len(rows), 0), rows, masses), 0, 0)
        ]
        root[0].start(keys, owns_keys=last or subset is not None)
        del rows, masses, keys
        if last:
            del self.rows
        return grow(growth, root.pop(), decide, on_level)

    def _filtered(
        self, masses: np.ndarray | None, subset: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None, SortedKeys | None]:
        """A subset is the first child of a split, so it inherits the sorted order."""
        n_entries, parent = len(self.rows), np.zeros(1, BATCH_NODE)
        parent["stop"], parent["key_stop"], parent["n_children"] = n_entries, n_entries, 2
        everything, both = Entries(parent, self.rows, masses), blank_entries(2, n_entries, masses is not None)
        moves = Moves((~subset[self.rows]).view(np.int8), np.empty(n_entries, np.int32))
        regroup(everything, moves, both, whole_agenda(parent))
        both.nodes["is_open"], keys, size = True, self.layout.sorted, both.nodes[0]["stop"]
        if self.layout.sparse is not None:
            self.layout.sparse.set_key_extents(everything)
            self.layout.sparse.set_key_extents(both)
        if keys is not None:
            keys = keys.divided(Family(parent, whole_agenda(parent), both.nodes), moves, None, self.workers)
        return both.rows[:size], None if both.masses is None else both.masses[:size], keys
