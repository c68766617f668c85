"""SciPy's sparse matrices, which stay sparse."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from splitwood.compiled import kernel, unsigned
from splitwood.table.cells import DenseCells, SparseCells
from splitwood.table.floats import as_floats, check_none_merge, float_type
from splitwood.table.values import Values

_BLOCK_CELLS = 2**17  # which stay in the cache
_FEWEST_IN_BLOCK = 255
# Cells that a fill clears in the time that it takes to visit a row, and to clear one of its stored values.
_FILLED_PER_ROW, _FILLED_PER_VALUE = 128, 8


def sparse_cells(X: Any) -> SparseCells:
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported: X is a complex matrix.")
    compressed = X if X.format == "csc" else X.tocsr()
    is_tidy = _is_in_order(compressed)  # before SciPy's compiled code trusts the indices
    rows = compressed.tocsr()
    if not is_tidy:
        rows = type(rows)((rows.data, rows.indices, rows.indptr), rows.shape, copy=True)
        rows.sum_duplicates()  # sorts in place, so never on the caller's arrays
    values = as_floats(rows.data[: rows.nnz])
    columns, row_start = _read_only(rows.indices[: rows.nnz], np.int32), _read_only(rows.indptr, np.int64)
    return SparseCells(_read_only(values, values.dtype), columns, row_start, int(X.shape[0]))


def dense_blocks(
    cells: SparseCells, rows: np.ndarray, used: np.ndarray, n_columns: int
) -> Iterator[tuple[np.ndarray, DenseCells]]:
    """A few of the rows at a time, with their `used` columns, in a buffer that the next overwrites."""
    width = len(used) + 1  # the last place takes all other columns
    # Most rows follow the zeros and read the same columns. An odd length spreads those over the cache sets.
    size = min(max(_BLOCK_CELLS // width, _FEWEST_IN_BLOCK), len(rows)) | 1
    starts, buffer = np.full(n_columns, len(used) * size), np.zeros(width * size, cells.values.dtype)
    starts[used] = np.arange(len(used)) * size
    flat = _read_only(buffer, buffer.dtype)
    is_narrow = width < _FILLED_PER_ROW + _FILLED_PER_VALUE * len(cells.values) / cells.n_rows
    for start in range(0, len(rows), size):
        block = rows[start : start + size]
        _spread(cells, block, starts, buffer, False)
        yield block, DenseCells(flat, 1, starts, len(block))
        if is_narrow:
            buffer.fill(0)
        else:
            _spread(cells, block, starts, buffer, True)


@kernel
def _spread(cells: SparseCells, rows: np.ndarray, starts: np.ndarray, out: np.ndarray, undo: bool) -> None:
    for at in range(len(rows)):
        for stored in range(unsigned(cells.row_start[rows[at]]), unsigned(cells.row_start[rows[at] + 1])):
            out[unsigned(starts[unsigned(cells.columns[stored])] + at)] = 0 if undo else cells.values[stored]


def check_no_cells_merge(X: Any) -> None:
    if X.dtype.kind not in "iu" or float_type(X.tocsr().data) is not None:
        return
    columns = X.tocsc()
    for at, data in enumerate(np.split(columns.data, columns.indptr[1:-1])):
        check_none_merge(Values("number", data), f"Column 'x{at}'")


def _is_in_order(X: Any) -> bool:
    """Refuses indices that do not fit. Returns whether those of each row, or column, are rising."""
    n_runs, bound = X.shape if X.format == "csr" else X.shape[::-1]
    starts, indices = (_read_only(array, array.dtype) for array in (X.indptr, X.indices))
    fits = len(starts) == n_runs + 1 and starts[0] == 0 and starts[-1] <= min(len(X.data), len(indices))
    if fits and (starts[1:] >= starts[:-1]).all():
        least, most, n_falls = _survey(indices[: starts[-1]], starts)
        if least >= 0 and most < bound:
            return n_falls == 0
    raise ValueError("X is a damaged sparse matrix: its indices do not fit its shape.")


@kernel
def _survey(indices: np.ndarray, starts: np.ndarray) -> tuple[int, int, int]:
    """The least and the greatest index, and how many fail to rise within a run."""
    if len(indices) == 0:
        return 0, -1, 0
    least, most, n_falls = indices[0], indices[0], 0
    for at in range(unsigned(len(indices) - 1)):
        later = indices[at + unsigned(1)]
        least, most, n_falls = min(least, later), max(most, later), n_falls + (later <= indices[at])
    for run in range(unsigned(len(starts) - 1)):
        first = starts[run]
        if 0 < first < starts[run + unsigned(1)]:
            n_falls -= indices[first] <= indices[first - 1]
    return least, most, n_falls


def _read_only(array: np.ndarray, dtype: Any) -> np.ndarray:
    """A writable or strided array would be another compiled type."""
    view = np.require(array, dtype, ["C", "A"]).view()
    view.flags.writeable = False
    return view
