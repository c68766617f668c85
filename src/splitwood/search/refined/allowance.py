"""How much more searching one tree may have."""

import math
import time

from splitwood.grow.memory import MemoryStore
from splitwood.grow.memory_batch import MemoryBatch
from splitwood.table.cells import SparseCells

# Work is counted in cells visited and not on the clock, so that the same input always gives the same tree.
_LEVEL_COST = 30_000  # of the Python that steers one level
_PLAN_COST = 35_000  # more for a level that follows a plan, with its share of pruning the result
_MOVE_COST = 6  # of moving a row to its child
_READING_LEVELS = 2  # that converting and sorting or binning the table is worth, at the least


class Allowance:
    """Pass `charge` as `on_level` to every growth, the greedy tree's first."""

    def __init__(self, store: MemoryStore) -> None:
        cells = store.layout.cells
        width = (
            len(cells.values) / cells.n_rows if isinstance(cells, SparseCells) else len(store.layout.columns)
        )
        self._row_cost = width + _MOVE_COST
        self._spent = _READING_LEVELS * (_LEVEL_COST + len(store.rows) * self._row_cost)
        self._most, self._deadline = math.inf, math.inf

    def charge(self, batch: MemoryBatch) -> None:
        self._spent += _LEVEL_COST + batch.n_open * self._row_cost

    def charge_planned(self, batch: MemoryBatch) -> None:
        self.charge(batch)
        self._spent += _PLAN_COST

    def open(self, deadline: float, greedy_trees: float) -> None:
        """Starts the search, once the greedy tree has shown what a tree costs."""
        self._most, self._deadline = greedy_trees * self._spent, deadline

    def has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def has_more(self, share: float = 1.0) -> bool:
        """Whether there is time, and less than this share of the work is done."""
        return self._spent < share * self._most and self.has_time()
