"""Finding the columns that have few distinct values, and which of them each row holds."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel, unsigned
from splitwood.table.cells import BLOCK, DenseCells, read_block

MOST_BINS = 255  # and one more for missing cells
_HASH_BITS = 11
_MIXER = np.uint32(0x9E3779B1)
_COLUMNS_AT_ONCE = 16  # whose hash tables fit in the cache


class FewValues(NamedTuple):
    """A value's mark is its turn in the order of first sight. Missing cells have mark 0."""

    positions: np.ndarray  # of the columns in the table
    counts: np.ndarray  # of distinct values; a column that has too many counts -1
    seen: np.ndarray  # (columns, marks)
    marks: np.ndarray  # (rows, columns), uint8
    ranks: np.ndarray  # (columns, marks), uint8: the order of the values, with missing last
    ranked: np.ndarray  # (columns, ranks)

    def distinct(self) -> dict[int, np.ndarray]:
        """The sorted values of each column that has few, by position."""
        pairs = enumerate(zip(self.positions.tolist(), self.counts.tolist(), strict=True))
        return {position: self.ranked[at, :count] for at, (position, count) in pairs if count >= 0}


def few_values(
    cells: DenseCells, rows: np.ndarray, positions: np.ndarray, most: int | np.ndarray
) -> FewValues:
    """`most` is for all columns or for each, and no more than MOST_BINS."""
    size = len(positions)
    seen, marks = np.full((size, MOST_BINS + 1), np.nan), np.zeros((cells.n_rows, size), np.uint8)
    order = np.empty(seen.shape, np.uint8), np.empty(seen.shape)
    few = FewValues(np.ascontiguousarray(positions), np.zeros(size, np.int64), seen, marks, *order)
    limits = np.zeros(size, np.int64) + most
    block = np.empty(BLOCK), np.empty(BLOCK, np.uint32)
    for first in range(0, size, _COLUMNS_AT_ONCE):
        tables = np.zeros((min(_COLUMNS_AT_ONCE, size - first), 2**_HASH_BITS), np.uint8)
        _mark(cells, rows, few, limits, first, tables, block)
    return few


def distinct_values(
    cells: DenseCells, rows: np.ndarray, positions: np.ndarray, most: int
) -> dict[int, np.ndarray]:
    """`FewValues.distinct` alone, for which only a few columns' marks are held at a time."""
    found: dict[int, np.ndarray] = {}
    for first in range(0, len(positions), _COLUMNS_AT_ONCE):
        found |= few_values(cells, rows, positions[first : first + _COLUMNS_AT_ONCE], most).distinct()
    return found


@inline
def _bits(value: float) -> int:
    return unsigned(np.float64(value).view(np.uint64))


@kernel
def _mark(
    cells: DenseCells,
    rows: np.ndarray,
    few: FewValues,
    limits: np.ndarray,
    first: int,
    tables: np.ndarray,
    block: tuple[np.ndarray, np.ndarray],
) -> None:
    """Takes a column for each hash table of marks, from `first` on.

    An empty slot holds mark 0, whose value is NaN, so a missing cell needs no test of its own.
    """
    values, slots = block
    n_left = len(tables)
    for start in range(0, len(rows), BLOCK):
        own = rows[start : start + BLOCK]
        for index in range(unsigned(first), unsigned(first + len(tables))):
            table, seen, count = tables[index - unsigned(first)], few.seen[index], few.counts[index]
            if count < 0:
                continue
            read_block(cells, own, few.positions[index], values)
            for at in range(unsigned(len(own))):
                values[at] = np.nan if np.isnan(values[at]) else values[at] + 0.0
                folded = np.uint32(_bits(values[at]) ^ _bits(values[at]) >> unsigned(32))
                slots[at] = np.uint32((folded ^ folded >> np.uint32(15)) * _MIXER) >> (32 - _HASH_BITS)
            for at in range(unsigned(len(own))):
                slot = unsigned(slots[at])
                while count >= 0 and _bits(seen[table[slot]]) != _bits(values[at]):
                    if table[slot]:
                        slot = (slot + unsigned(1)) & unsigned(2**_HASH_BITS - 1)
                    elif count < limits[index]:
                        count += 1
                        table[slot], seen[count] = count, values[at]
                    else:
                        count, n_left = -1, n_left - 1
                few.marks[own[at], index] = table[slot]
            few.counts[index] = count
        if n_left == 0:
            return
    for index in range(first, first + len(tables)):
        _rank_values(few.seen[index, : few.counts[index] + 1], few.ranks[index], few.ranked[index])


@inline
def _rank_values(seen: np.ndarray, ranks: np.ndarray, ranked: np.ndarray) -> None:
    """They are so few that counting the lower ones, with vector instructions, beats a call to sort."""
    for mark in range(unsigned(1), unsigned(len(seen))):
        rank = 0
        for other in range(unsigned(len(seen))):
            rank += seen[other] < seen[mark]
        ranks[mark], ranked[rank] = rank, seen[mark]
    ranks[0] = len(seen) - 1
