"""A sparse table as one sorted run of its non-zero cells."""

from dataclasses import dataclass

import numpy as np

from splitwood.grow.entries import Entries
from splitwood.grow.sorted_keys import SortedKeys
from splitwood.split.records import COLUMN, ORDER_SHIFT
from splitwood.split.sparse import Places
from splitwood.table.cells import SparseCells
from splitwood.tree.tree import spans


@dataclass(frozen=True, eq=False)
class SparseLayout:
    columns: np.ndarray
    places: Places
    cells_per_row: np.ndarray
    most_places: int  # in one column

    def set_key_extents(self, entries: Entries) -> None:
        ends = np.concatenate([[0], np.cumsum(self.cells_per_row[entries.rows])])
        nodes = entries.nodes
        nodes["key_start"], nodes["key_stop"] = ends[nodes["start"]], ends[nodes["stop"]]


def sort_sparse(
    cells: SparseCells, rows: np.ndarray, columns: np.ndarray, max_bins: int | None
) -> tuple[SparseLayout, SortedKeys]:
    counts = np.diff(cells.row_start)[rows]
    stored = spans(cells.row_start[rows], counts)
    nonzero = cells.values[stored] != 0
    stored, entry = stored[nonzero], np.repeat(np.arange(len(rows), dtype=np.uint64), counts)[nonzero]
    by_value = np.argsort(cells.values[stored])
    by_column = np.sort(cells.columns[stored[by_value]].astype(np.int64) << 32 | np.arange(len(stored)))
    order = by_value[by_column & 0xFFFFFFFF]
    column, values, entry = by_column >> 32, cells.values[stored[order]].astype(np.float64), entry[order]
    is_first = _starts_of_places(column, values, max_bins)
    firsts = np.flatnonzero(is_first)
    lasts = np.append(firsts[1:], len(values))[: len(firsts)] - 1
    places_per_column = np.bincount(column[firsts], minlength=len(columns))
    stops = np.cumsum(places_per_column).astype(np.uint64) << ORDER_SHIFT
    places = Places(column[firsts], stops, np.column_stack([values[firsts], values[lasts]]))
    keys = SortedKeys.empty(np.zeros(1, COLUMN), len(values), 1)
    keys.keys[0, : len(values)] = (np.cumsum(is_first) - 1).astype(np.uint64) << ORDER_SHIFT | entry
    cells_per_row = np.bincount(rows[entry], minlength=cells.n_rows)
    return SparseLayout(columns, places, cells_per_row, int(places_per_column.max())), keys


def _starts_of_places(column: np.ndarray, values: np.ndarray, max_bins: int | None) -> np.ndarray:
    """A mask of the cells that begin a distinct value or, in a column with too many of those, a bin."""
    missing = np.isnan(values)
    boundary, differs = np.ones(len(values), np.bool_), np.ones(len(values), np.bool_)
    boundary[1:] = (
        (column[1:] != column[:-1]) | (missing[1:] != missing[:-1]) | ((values[1:] > 0) & (values[:-1] < 0))
    )
    differs[1:] = boundary[1:] | ((values[1:] != values[:-1]) & ~missing[1:])
    if max_bins is None:
        return differs
    firsts = np.flatnonzero(differs)
    sizes, own = np.bincount(column), column[firsts]
    crowded = np.bincount(own, ~missing[firsts])[own] >= max_bins  # the zeros take a bin
    bins = (firsts - (np.cumsum(sizes) - sizes)[own]) * max(max_bins - 2, 1) // sizes[own]
    differs[firsts[1:]] = boundary[firsts[1:]] | ~crowded[1:] | (bins[1:] != bins[:-1])
    return differs
