"""A large frame's new rows, left in their columns. Predicting then needs no copy of the table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from splitwood.table.cells import BLOCK, DenseCells

_BLOCK_CELLS = 2**17  # which stay in the cache
_FEWEST_IN_BLOCK = 8 * BLOCK  # rows; with fewer, the calls cost more than the copies


class LooseColumns(NamedTuple):
    columns: dict[int, np.ndarray]  # numbers of any type, by position in the schema
    n_columns: int
    n_rows: int

    def blocks(self, start: int, stop: int) -> Iterator[tuple[slice, DenseCells]]:
        """Some of the rows at a time, in a buffer that the next overwrites."""
        size = max(_BLOCK_CELLS // len(self.columns) // BLOCK * BLOCK, _FEWEST_IN_BLOCK)
        is_narrow = all(np.can_cast(column.dtype, np.float32) for column in self.columns.values())
        # A little more spreads the columns over the cache sets.
        buffer = np.empty((len(self.columns), size + 16), np.float32 if is_narrow else np.float64)
        flat, starts = buffer.ravel(), np.zeros(self.n_columns, np.int64)
        flat.flags.writeable = False
        starts[list(self.columns)] = np.arange(len(buffer)) * buffer.shape[1]
        for first in range(start, stop, size):
            n_rows = min(size, stop - first)
            block = slice(first, first + n_rows)
            for out, column in zip(buffer[:, :n_rows], self.columns.values(), strict=True):
                out[:] = column[block]
            yield block, DenseCells(flat, 1, starts, n_rows)
