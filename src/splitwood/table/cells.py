"""A table's cells as kernels read them."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import dispatched, inline, signed, unsigned
from splitwood.intrinsics import prefetch

BLOCK = 256  # rows read at a time, which keeps a transpose in the cache


class DenseCells(NamedTuple):
    """float32 or float64 cells in any layout. One flat array keeps every layout one compiled type."""

    flat: np.ndarray
    row_step: int
    column_start: np.ndarray  # where each column's first cell is in `flat`
    n_rows: int

    def cell(self, row: int, column: int) -> float:
        return np.float64(self.flat[unsigned(self.column_start[unsigned(column)] + row * self.row_step)])

    def lines_in(self, n_rows: int, columns: np.ndarray) -> int:
        per_line = 64 // self.flat.itemsize
        if self.row_step == 1:
            return n_rows * len(columns) // per_line
        return n_rows * self.row_step // per_line if self.row_step <= 4 * per_line else 0

    def expect(self, row: int, n_rows: int, columns: np.ndarray, line: int) -> None:
        offset = unsigned(line * (64 // self.flat.itemsize))
        if self.row_step > 1:
            prefetch(self.flat, row * self.row_step + signed(offset))
        else:
            start = self.column_start[unsigned(columns[offset // unsigned(n_rows)])]
            prefetch(self.flat, start + row + signed(offset % unsigned(n_rows)))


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
def lines_in(cells: Cells, n_rows: int, columns: np.ndarray) -> int:
    """How many cache lines of a block of rows are worth loading ahead."""
    return 0


@dispatched
def expect(cells: Cells, row: int, n_rows: int, columns: np.ndarray, line: int) -> None:
    """Starts loading cache line number `line` of a block of rows, which may lie past the end."""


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
    """Cells over a rows-by-columns matrix of floats, with no copy where it is contiguous."""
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
