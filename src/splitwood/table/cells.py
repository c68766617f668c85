"""A table's cells as kernels read them."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import dispatched, inline, signed, unsigned
from splitwood.intrinsics import prefetch

BLOCK = 256  # rows read at a time, which keeps a transpose in the cache
_READS_PER_LINE = 3  # in the time that memory takes to send a cache line


class DenseCells(NamedTuple):
    """Cells in any layout. One flat array keeps every layout one compiled type.

    They are float32 or float64. Only predicting also takes integers.
    """

    flat: np.ndarray
    row_step: int
    column_start: np.ndarray  # where each column's first cell is in `flat`
    n_rows: int

    def cell(self, row: int, column: int) -> float:
        return np.float64(self.flat[unsigned(self.column_start[unsigned(column)] + row * self.row_step)])

    def expect(self, row: int, offset: int) -> None:
        prefetch(self.flat, row * self.row_step + offset)

    def expect_cell(self, row: int, column: int) -> None:
        prefetch(self.flat, row * self.row_step + self.column_start[unsigned(column)])


class SparseCells(NamedTuple):
    """Compressed rows: float32 or float64 values, with int32 columns that rise within a row."""

    values: np.ndarray
    columns: np.ndarray
    row_start: np.ndarray  # int64
    n_rows: int

    def cell(self, row: int, column: int) -> float:
        at, count = self.row_start[row], self.row_start[row + 1] - self.row_start[row]
        if count == 0:
            return 0.0
        while count > 1:
            half = count >> 1
            at += half * (self.columns[unsigned(at + half)] <= column)
            count -= half
        return np.float64(self.values[at]) if self.columns[at] == column else 0.0


class BinnedCells(NamedTuple):
    """Cells of which only the bin is known. Each reads as one value from its bin."""

    codes: np.ndarray  # (rows, columns)
    first_bin: np.ndarray  # by column
    values: np.ndarray  # by bin
    n_rows: int

    def cell(self, row: int, column: int) -> float:
        at = unsigned(column)
        return self.values[unsigned(self.first_bin[at]) + self.codes[unsigned(row), at]]


Cells = DenseCells | SparseCells


@dispatched
def cell(cells: Cells, row: int, column: int) -> float:
    """The value in a row and column, as `Column` describes it."""
    raise NotImplementedError


@dispatched
def expect(cells: Cells, row: int, offset: int) -> None:
    """Starts loading the cell at one of `block_offsets` from a row, which may lie past the end."""


@dispatched
def expect_cell(cells: Cells, row: int, column: int) -> None:
    """Starts loading a cell into the cache."""


def block_offsets(cells: DenseCells, columns: np.ndarray, n_reads: int) -> np.ndarray:
    """Which cells of a block of rows to load ahead: one at each read of the block before, while they last.

    The processor drops a burst of loads, so they go at an even pace. There are none where `n_reads` would
    touch too few of the block's cache lines.
    """
    by_rows = cells.row_step > 1
    n_cells = BLOCK * (cells.row_step if by_rows else len(columns))
    n_lines = n_cells * cells.flat.itemsize // 64
    if n_lines > n_reads * (2 if by_rows else 1):  # in one long run, the processor fills in a skipped line
        return np.zeros(0, np.int64)
    count = min(n_reads, _READS_PER_LINE * n_lines)
    places = np.arange(count) * n_cells // count
    return places if by_rows else cells.column_start[columns[places // BLOCK]] + places % BLOCK


@inline
def read_block(cells: DenseCells, rows: np.ndarray, column: int, out: np.ndarray) -> None:
    """Copies a column's cells in some rising rows, so that the next loop can use vector instructions."""
    first = unsigned(cells.column_start[column] + rows[0] * cells.row_step)
    if cells.row_step == 1 and signed(rows[len(rows) - 1] - rows[0]) == len(rows) - 1:
        for at in range(unsigned(len(rows))):
            out[at] = cells.flat[first + at]
    else:
        for at in range(unsigned(len(rows))):
            out[at] = cell(cells, rows[at], column)


def dense_cells(matrix: np.ndarray) -> DenseCells:
    """Cells over a rows-by-columns matrix, with no copy where it is contiguous."""
    n_rows, n_columns = matrix.shape
    by_rows = matrix.flags.c_contiguous or (
        matrix.strides[0] > matrix.strides[1] and not matrix.flags.fortran
    )
    flat = matrix.ravel("C" if by_rows else "F")
    flat.flags.writeable = False  # on our own view; a writable array would be a second compiled type
    row_step, column_step = (n_columns, 1) if by_rows else (1, n_rows)
    return DenseCells(flat, row_step, np.arange(n_columns) * column_step, n_rows)


def column_values(cells: DenseCells, column: int) -> np.ndarray:
    """A read-only view of one column."""
    return cells.flat[cells.column_start[column] :: cells.row_step][: cells.n_rows]


def cells_at(cells: DenseCells, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A copy of some rows by some columns."""
    return cells.flat[rows[:, None].astype(np.int64) * cells.row_step + cells.column_start[columns]]
