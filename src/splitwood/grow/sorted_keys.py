"""Columns in sorted order, kept in that order as their entries are divided."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from splitwood.compiled import kernel, unsigned
from splitwood.criteria.protocol import ENTRY_MASK
from splitwood.grow.entries import Moves
from splitwood.grow.partition import HALVING, Family, divide_keys, side_bits
from splitwood.grow.sorting import sort_columns
from splitwood.pinned import Pinned
from splitwood.split.records import MISSING_ORDER, ORDER_SHIFT
from splitwood.table.cells import Cells, DenseCells, cell
from splitwood.threads import Workers, even_ranges

_MOST_EXTRA = 2**16  # keys of room that a column gets for later levels


@dataclass(eq=False)
class SortedKeys:
    """A column's keys are row `slot` of `keys`. Dividing writes them to a spare row, and frees their own."""

    columns: np.ndarray  # thresholds first, then categories
    keys: np.ndarray
    spares: np.ndarray  # a row for each thread
    n_thresholds: int
    memory: np.ndarray  # flat, from the first key to a row past the last
    _divide = Pinned(divide_keys)

    @staticmethod
    def of_cells(cells: DenseCells, rows: np.ndarray, columns: np.ndarray, workers: Workers) -> "SortedKeys":
        n_threads = min(workers.count_for(8 * len(rows) * len(columns)), len(columns))
        result = SortedKeys.empty(columns, len(rows), n_threads)
        workers.map(
            lambda first, stop: sort_columns(cells, rows, result.columns[first:stop], result.keys),
            even_ranges(len(columns), n_threads),
        )
        return result

    @staticmethod
    def empty(columns: np.ndarray, capacity: int, n_threads: int) -> "SortedKeys":
        columns = columns.view(np.uint8).copy().view(columns.dtype)
        columns["slot"] = np.arange(len(columns))
        # An odd number of cache lines to a row keeps the columns from competing for the same cache sets.
        length = (capacity + 8) // 16 * 16 + 8
        memory = np.empty((len(columns) + n_threads + 1) * length, np.uint64)
        keys = memory[:-length].reshape(-1, length)
        n_thresholds = len(columns) - int(np.count_nonzero(columns["is_category"]))
        return SortedKeys(columns, keys, np.arange(n_threads) + len(columns), n_thresholds, memory)

    @cached_property
    def thresholds(self) -> np.ndarray:
        return self.columns[: self.n_thresholds]

    @cached_property
    def categories(self) -> np.ndarray:
        return self.columns[self.n_thresholds :]

    def from_place(self, place: int) -> "SortedKeys":
        """The same memory from a position on, whose rows change their slots independently."""
        memory = self.memory[place:]
        keys = memory[: self.keys.size].reshape(self.keys.shape)
        return replace(self, columns=self.columns.copy(), keys=keys, spares=self.spares.copy(), memory=memory)

    def divided(
        self, family: Family, moves: Moves, room: "SortedKeys | None", workers: Workers
    ) -> "SortedKeys":
        """The keys of the open children. They go in `room`, which is these keys or a part, where they fit."""
        capacity, n_columns = family.children["key_stop"].item(-1), len(self.columns)
        if room is not None and capacity < self.keys.shape[1]:
            result, source, target = room, (self.keys, room.columns), (room.keys, room.columns, room.spares)
        else:
            # Divided rows add entries at each level, and fresh memory is slow to touch.
            extra = min(capacity, _MOST_EXTRA) * bool(family.parents["n_divided"].any())
            result = SortedKeys.empty(self.columns, capacity + extra, len(self.spares))
            source, target = (self.keys, self.columns), (result.keys, result.columns, result.spares[:0])
        common = source, target, family, moves, side_bits(family.parents, moves.sides)
        n_parents = len(family.agenda)
        if (n_threads := workers.count_for(capacity * n_columns)) == 1:
            self._divide(*common, np.empty(n_parents, HALVING), (0, 0, n_columns))
        else:
            shares = enumerate(even_ranges(n_columns, min(n_threads, len(self.spares))))
            workers.map(
                self._divide, [(*common, np.empty(n_parents, HALVING), (at, *part)) for at, part in shares]
            )
        return result


@kernel
def coarsen(
    keys: np.ndarray, n_entries: int, rows: np.ndarray, codes: np.ndarray, column: int, missing: int
) -> None:
    """Makes the entries of one bin tie, so that a scan tries bin edges only."""
    for at in range(n_entries):
        entry = keys[at] & ENTRY_MASK
        code = unsigned(codes[rows[entry], column])
        keys[at] = (MISSING_ORDER if code == missing else code) << ORDER_SHIFT | entry


@kernel
def place_random_cuts(
    sorted_keys: tuple[np.ndarray, np.ndarray],
    nodes: np.ndarray,
    rows: np.ndarray,
    cells: Cells,
    permits: np.ndarray,
) -> None:
    """Turns each draw into the position of a threshold that is uniform over the node's range of values."""
    keys, columns = sorted_keys
    for at in range(len(nodes)):
        for index in range(len(columns) * nodes[at]["is_open"]):
            column, order = columns[index]["column"], keys[columns[index]["slot"]]
            low, high = nodes[at]["start"], nodes[at]["stop"] - 1
            if permits[at, column] <= 0:
                continue
            while high > low and order[high] >> ORDER_SHIFT == MISSING_ORDER:
                high -= 1
            least = cell(cells, rows[order[low] & ENTRY_MASK], column)
            most = cell(cells, rows[order[high] & ENTRY_MASK], column)
            if not least < most:  # only "missing against present" is left
                permits[at, column] = high + 1
                continue
            fraction = permits[at, column] / 2.0**31
            threshold = least * (1 - fraction) + most * fraction
            threshold = threshold if least <= threshold < most else least
            while high - low > 1:
                middle = (low + high) >> 1
                if cell(cells, rows[order[middle] & ENTRY_MASK], column) <= threshold:
                    low = middle
                else:
                    high = middle
            permits[at, column] = high
