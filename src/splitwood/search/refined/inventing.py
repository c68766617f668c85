"""Rows that the table could have held: each is a real row with some of its cells taken from a neighbour."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import kernel, signed
from splitwood.table.cells import Cells, DenseCells, SparseCells, cell, dense_cells
from splitwood.tree.tree import Tree
from splitwood.tree.walk import apply

_COPIES = 6
_MOST_ROWS = 200_000
_MOST_CELLS = 2**25
_SWAPPED = 0.4  # the share of cells
_NEIGHBOURHOOD = 200  # rows, in a node of the greedy tree
_PATTERN_CELLS = 2**18


class Enlarged(NamedTuple):
    cells: Cells  # the real rows, then the invented ones
    sources: np.ndarray  # for each, the row of the table that it copies


class _Mixing(NamedTuple):
    """Each new row takes the columns in `patterns[drawn]` from its donor, and the rest from its source."""

    sources: np.ndarray
    donors: np.ndarray
    patterns: np.ndarray
    drawn: np.ndarray


def enlarged(cells: Cells, rows: np.ndarray, greedy: Tree, random: np.random.Generator) -> Enlarged:
    n_columns = greedy.n_features
    width = len(cells.values) // cells.n_rows + 1 if isinstance(cells, SparseCells) else n_columns
    n_invented = max(min(_COPIES * len(rows), _MOST_ROWS, _MOST_CELLS // width), 1)
    copied = np.arange(n_invented) * len(rows) // n_invented
    region = apply(greedy.collapsed(greedy.nodes["n_rows"] <= _NEIGHBOURHOOD), cells)[rows]
    by_region, sizes, own = np.argsort(region, kind="stable"), np.bincount(region), region[copied]
    neighbours = by_region[(np.cumsum(sizes) - sizes)[own] + random.integers(sizes[own])]
    sources, donors = np.append(rows, rows[copied]), np.append(rows, rows[neighbours])
    # Rows take their pattern of swapped columns from a short list, which a wide sparse table can afford.
    patterns = random.random((min(max(_PATTERN_CELLS // n_columns, 16), 1024), n_columns)) < _SWAPPED
    mixing = _Mixing(sources, donors, patterns, random.integers(len(patterns), size=len(sources)))
    if isinstance(cells, SparseCells):
        return Enlarged(_mixed_sparse(cells, mixing), sources)
    matrix = np.empty((len(sources), n_columns), cells.flat.dtype)
    _mix_dense(cells, mixing, matrix)
    return Enlarged(dense_cells(matrix), sources)


@kernel
def _mix_dense(cells: DenseCells, mixing: _Mixing, matrix: np.ndarray) -> None:
    for at in range(len(matrix)):
        source, donor, is_swapped = mixing.sources[at], mixing.donors[at], mixing.patterns[mixing.drawn[at]]
        for column in range(matrix.shape[1]):
            matrix[at, column] = cell(cells, source + is_swapped[column] * (signed(donor) - source), column)


def _mixed_sparse(cells: SparseCells, mixing: _Mixing) -> SparseCells:
    from scipy.sparse import csr_array

    sources, donors, patterns, drawn = mixing
    table = csr_array((cells.values, cells.columns, cells.row_start), (cells.n_rows, patterns.shape[1]))
    kept, taken = table[sources], table[donors]
    for part, is_wanted in ((kept, ~patterns), (taken, patterns)):
        part.data[~is_wanted[np.repeat(drawn, np.diff(part.indptr)), part.indices]] = 0.0
    mixed = kept + taken
    arrays = mixed.data, mixed.indices.astype(np.int32), mixed.indptr.astype(np.int64)
    for array in arrays:
        array.flags.writeable = False  # as the table's are: a writable array would be a second compiled type
    return SparseCells(*arrays, len(sources))
