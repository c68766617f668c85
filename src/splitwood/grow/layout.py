"""Which form each column takes for the search: sorted keys, byte codes, or a sparse run."""

from dataclasses import dataclass

import numpy as np

from splitwood.criteria.objective import Objective
from splitwood.criteria.protocol import ABSOLUTE
from splitwood.grow.binning import Bins, exact_bounds, histogram_bounds
from splitwood.grow.few_values import MOST_BINS, few_values
from splitwood.grow.options import Options
from splitwood.grow.sorted_keys import SortedKeys, coarsen
from splitwood.grow.sparse_keys import SparseLayout, sort_sparse
from splitwood.split.records import COLUMN, MANY_LEVELS
from splitwood.table.cells import Cells, DenseCells, SparseCells, cells_at, dense_cells
from splitwood.table.schema import Schema
from splitwood.threads import Workers

MOST_CELLS_MADE_DENSE = 2**27

# Counting beats keeping an order where values repeat this often, and the sums are no wider than this.
_ROWS_PER_VALUE = 100
_WIDEST_COUNTED = 40
_FEWEST_ROWS_COUNTED = 3000  # on fewer it saves under a millisecond, and takes seconds to compile

# With narrow sums it also wins where no more than this share of a sample is other than zeros and gaps.
_MOST_FILLED = 1 / 3
_WIDEST_COUNTED_WHEN_ZEROS = 3
_ROWS_SAMPLED = 32


@dataclass(frozen=True, eq=False)
class Layout:
    cells: Cells
    columns: np.ndarray  # all of them, in the table's order
    most_levels: int
    sorted: SortedKeys | None = None
    bins: Bins | None = None
    codes: np.ndarray | None = None
    sparse: SparseLayout | None = None


def describe_columns(schema: Schema, options: Options) -> tuple[np.ndarray, np.ndarray]:
    """The COLUMN records, and each column's number of unordered levels."""
    columns = np.zeros(len(schema.columns), COLUMN)
    columns["column"] = np.arange(len(columns))
    n_levels = np.array(
        [max(len(column.levels), 1) if column.kind == "category" else 0 for column in schema.columns]
    )
    if n_levels.any():
        columns["is_category"], columns["many_levels"] = n_levels > 0, n_levels > MANY_LEVELS
        columns["pool"] = np.cumsum(n_levels > 0) - 1
    if options.directions is not None:
        columns["direction"] = options.directions
    return columns, n_levels


def lay_out(
    cells: Cells, schema: Schema, rows: np.ndarray, objective: Objective, options: Options, workers: Workers
) -> Layout:
    columns, n_levels = describe_columns(schema, options)
    most_levels = int(n_levels.max())
    keys: SortedKeys | None
    needs_order = _why_order_is_needed(objective, options)
    if isinstance(cells, SparseCells):
        needs_dense = needs_order or (
            None if options.predicates == ("axis",) else f"predicates={options.predicates}"
        )
        if needs_dense is None:
            sparse, keys = sort_sparse(
                cells, rows, columns, options.max_bins if options.splitter == "hist" else None
            )
            return Layout(cells, columns, 0, keys, sparse=sparse)
        cells = made_dense(cells, len(columns), needs_dense)
    if "axis" not in options.predicates:
        keys = _sorted(cells, rows, columns, workers) if options.n_surrogates else None
        return Layout(cells, columns, most_levels, keys)
    numbers, few, bounds = np.flatnonzero(n_levels == 0), None, {}
    if options.splitter == "hist":
        bounds = histogram_bounds(cells, rows, numbers, options.max_bins, workers)
    elif not needs_order and _counting_may_pay(len(rows), objective):
        few = few_values(cells, rows, numbers, _most_counted(cells, rows, numbers, objective))
        bounds = {position: exact_bounds(values) for position, values in few.distinct().items()}
    if needs_order:
        keys = _sorted(cells, rows, columns, workers)
        if bounds:
            _tie_within_bins(
                keys, cells, rows, Bins.of_bounds(columns[list(bounds)], list(bounds.values())), workers
            )
        return Layout(cells, columns, most_levels, keys)
    if most_levels and (bounds or len(rows) >= _FEWEST_ROWS_COUNTED):
        for position in np.flatnonzero((n_levels > 0) & (n_levels <= MOST_BINS)).tolist():
            bounds[position] = exact_bounds(np.arange(n_levels[position]))
    if not bounds:
        return Layout(cells, columns, most_levels, _sorted(cells, rows, columns, workers))
    coded = sorted(bounds)
    bins = Bins.of_bounds(columns[coded], [bounds[position] for position in coded])
    codes = bins.codes(cells, workers) if few is None else bins.exact_codes(cells, few, workers)
    del few
    rest = columns[[position for position in range(len(columns)) if position not in bounds]]
    keys = _sorted(cells, rows, rest, workers) if len(rest) else None
    return Layout(cells, columns, most_levels, keys, bins, codes)


def _sorted(cells: DenseCells, rows: np.ndarray, columns: np.ndarray, workers: Workers) -> SortedKeys:
    if columns["is_category"].any():
        columns = columns[np.argsort(columns["is_category"], kind="stable")]
    return SortedKeys.of_cells(cells, rows, columns, workers)


def _why_order_is_needed(objective: Objective, options: Options) -> str | None:
    """The setting that reads each node's entries in the order of every column."""
    if objective.measure == ABSOLUTE:
        return 'criterion="absolute_error"'
    if options.n_surrogates:
        return 'missing="surrogate"'
    return 'splitter="random"' if options.splitter == "random" else None


def made_dense(cells: SparseCells, n_columns: int, setting: str) -> DenseCells:
    if cells.n_rows * n_columns > MOST_CELLS_MADE_DENSE:
        raise ValueError(
            f"{setting} works on a dense copy of a sparse table, and this one has {cells.n_rows:,} x "
            f"{n_columns:,} cells, more than {MOST_CELLS_MADE_DENSE:,}. Change that setting, or pass "
            "X.toarray() if it fits."
        )
    matrix = np.zeros((cells.n_rows, n_columns), order="F")
    matrix[np.repeat(np.arange(cells.n_rows), np.diff(cells.row_start)), cells.columns] = cells.values
    return dense_cells(matrix)


def _counting_may_pay(n_rows: int, objective: Objective) -> bool:
    return n_rows >= _FEWEST_ROWS_COUNTED and objective.criterion.full_width() <= _WIDEST_COUNTED


def _most_counted(
    cells: DenseCells, rows: np.ndarray, positions: np.ndarray, objective: Objective
) -> int | np.ndarray:
    """How many values each column may have. One that is mostly zeros or gaps fills few bins in any node."""
    most = min(MOST_BINS, len(rows) // _ROWS_PER_VALUE)
    if most == MOST_BINS or objective.criterion.full_width() > _WIDEST_COUNTED_WHEN_ZEROS:
        return most
    sample = cells_at(cells, rows[:: 1 + len(rows) // _ROWS_SAMPLED], positions)
    return np.where((abs(sample) > 0).sum(axis=0) < _MOST_FILLED * len(sample), MOST_BINS, most)


def _tie_within_bins(
    keys: SortedKeys, cells: DenseCells, rows: np.ndarray, bins: Bins, workers: Workers
) -> None:
    codes = bins.codes(cells, workers)
    slots = dict(zip(keys.columns["column"].tolist(), keys.columns["slot"].tolist(), strict=True))
    for column in bins.columns:
        coarsen(
            keys.keys[slots[column["column"]]], len(rows), rows, codes, column["slot"], column["n_bins"] - 1
        )
