"""SciPy's sparse matrices, which stay sparse."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from splitwood.compiled import kernel, unsigned
from splitwood.table.cells import DenseCells, SparseCells
from splitwood.table.floats import check_none_merge, float_type
from splitwood.table.values import Values

_BLOCK_CELLS = 2**16  # which stay in the cache
_FEWEST_IN_BLOCK = 64


def sparse_cells(X: Any) -> SparseCells:
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported: X is a complex matrix.")
    if X.format in ("csr", "csc"):
        _check_indices(X)  # before SciPy's own compiled code trusts them
    rows = X.tocsr()
    # A matrix of our own over the same arrays, because SciPy caches what it learns and sorts in place.
    rows = type(rows)((rows.data, rows.indices, rows.indptr), rows.shape)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    arrays = (rows.data, np.float64), (rows.indices, np.int32), (rows.indptr, np.int64)
    values, columns, row_start = (_read_only(array, dtype) for array, dtype in arrays)
    return SparseCells(values, columns, row_start, int(X.shape[0]))


def dense_blocks(
    cells: SparseCells, rows: np.ndarray, used: np.ndarray, n_columns: int
) -> Iterator[tuple[np.ndarray, DenseCells]]:
    """A few of the rows at a time, with their `used` columns, in a buffer that the next overwrites."""
    slots, width = np.full(n_columns, len(used)), len(used) + 1  # the last slot takes all other columns
    slots[used] = np.arange(len(used))
    size = min(max(_BLOCK_CELLS // width, _FEWEST_IN_BLOCK), len(rows) + 1)
    buffer = np.zeros((size, width))
    flat = _read_only(buffer.ravel(), np.float64)
    for start in range(0, len(rows), size):
        block = rows[start : start + size]
        _spread(cells, block, slots, buffer, False)
        yield block, DenseCells(flat, width, slots, len(block))
        _spread(cells, block, slots, buffer, True)


@kernel
def _spread(cells: SparseCells, rows: np.ndarray, slots: np.ndarray, out: np.ndarray, undo: bool) -> None:
    for at in range(len(rows)):
        for stored in range(unsigned(cells.row_start[rows[at]]), unsigned(cells.row_start[rows[at] + 1])):
            out[at, unsigned(slots[unsigned(cells.columns[stored])])] = 0.0 if undo else cells.values[stored]


def check_no_cells_merge(X: Any) -> None:
    if X.dtype.kind not in "iu" or float_type(X.tocsr().data) is not None:
        return
    columns = X.tocsc()
    for at, data in enumerate(np.split(columns.data, columns.indptr[1:-1])):
        check_none_merge(Values("number", data), f"Column 'x{at}'")


def _check_indices(X: Any) -> None:
    bound = X.shape[1 if X.format == "csr" else 0]
    starts, indices = X.indptr, X.indices[: X.indptr[-1]]
    in_order = starts[0] == 0 and starts[-1] <= len(X.data) and (starts[1:] >= starts[:-1]).all()
    if not in_order or (len(indices) and (indices.min() < 0 or indices.max() >= bound)):
        raise ValueError("X is a damaged sparse matrix: its indices do not fit its shape.")


def _read_only(array: np.ndarray, dtype: type) -> np.ndarray:
    """One compiled type for every matrix."""
    view = np.require(array, dtype, ["C", "A"]).view()
    view.flags.writeable = False
    return view
