"""Columns as one byte a cell: a level, one of few distinct values, or a quantile bin."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.split.midpoint import threshold_between
from splitwood.table.cells import DenseCells, cell, column_values
from splitwood.threads import Workers

MOST_BINS = 255  # and one more for missing cells
_SAMPLE = 2**15  # rows that quantiles are taken from
_BLOCK = 256
_HASH_BITS = 11
_COLUMNS_AT_ONCE = 16

# An even grid over a column's range, with the first bin of each square, spares most of a binary search.
_SQUARES_PER_BIN = 8
_GUIDE = np.dtype([("origin", float), ("scale", float), ("last", float), ("most_bins", np.int64)])


class _Lookup(NamedTuple):
    greatest: np.ndarray  # by bin
    guides: np.ndarray  # by column
    first_bins: np.ndarray  # by square


class _Distinct(NamedTuple):
    """By column, the values seen so far."""

    tables: np.ndarray  # hash tables of their places
    values: np.ndarray  # from place 1 on
    counts: np.ndarray


@dataclass(frozen=True, eq=False)
class Bins:
    """The bins of some columns, numbered on from one column to the next."""

    columns: np.ndarray
    levels: np.ndarray  # by bin, its place in its column
    bounds: np.ndarray  # by bin, the least and the greatest value; NaN for the missing cells' bin

    @staticmethod
    def of_bounds(columns: np.ndarray, bounds: list[np.ndarray]) -> "Bins":
        columns = columns.copy()
        columns["slot"], columns["n_bins"] = np.arange(len(columns)), [len(part) + 1 for part in bounds]
        columns["first_bin"] = np.cumsum(columns["n_bins"]) - columns["n_bins"]
        gap = np.full((1, 2), np.nan)
        every = np.concatenate([piece for part in bounds for piece in (part, gap)])
        return Bins(
            columns, np.arange(len(every)) - np.repeat(columns["first_bin"], columns["n_bins"]), every
        )

    def codes(self, cells: DenseCells, workers: Workers, dtype: type = np.uint8) -> np.ndarray:
        """Each cell's bin within its column, as (rows, columns)."""
        # The search reads eight codes at a time, and so past the last.
        codes: np.ndarray = np.empty(cells.n_rows * len(self.columns) + 8, dtype)[:-8].reshape(
            cells.n_rows, -1
        )
        greatest = np.ascontiguousarray(self.bounds[:, 1])
        lookup = _Lookup(
            greatest,
            np.zeros(len(self.columns), _GUIDE),
            np.empty(_SQUARES_PER_BIN * len(greatest), np.uint8),
        )
        _lay_guides(self.columns, lookup)
        workers.over_ranges(
            lambda start, stop: _code(
                cells, self.columns, lookup, codes, (start, stop), np.empty((2, _BLOCK))
            ),
            cells.n_rows,
            cost=codes.size,
        )
        return codes


def exact_bounds(values: np.ndarray) -> np.ndarray:
    """A bin for each of the sorted values."""
    return np.repeat(values.astype(np.float64), 2).reshape(-1, 2)


def few_values(
    cells: DenseCells, rows: np.ndarray, positions: np.ndarray, most: int
) -> list[np.ndarray | None]:
    """Each column's sorted distinct values, or None if there are more than `most`."""
    result: list[np.ndarray | None] = []
    for first in range(0, len(positions), _COLUMNS_AT_ONCE):
        part = np.ascontiguousarray(positions[first : first + _COLUMNS_AT_ONCE])
        tables, values = np.zeros((len(part), 2**_HASH_BITS), np.uint8), np.empty((len(part), MOST_BINS + 2))
        counts = np.zeros(len(part), np.int64)
        _collect(cells, rows, part, most, _Distinct(tables, values, counts))
        result += [
            np.sort(values[at, 1 : count + 1]) if count <= most else None
            for at, count in enumerate(counts.tolist())
        ]
    return result


def sample_of(cells: DenseCells, rows: np.ndarray, column: int) -> np.ndarray:
    """Enough of a column's present values to take quantiles from."""
    values = column_values(cells, column)
    sample = values[rows[_spread(len(rows))]] if len(rows) > _SAMPLE else values[rows]
    if np.count_nonzero(np.isnan(sample)) > 0.9 * _SAMPLE:  # too few of the sample are present
        sample = values[rows]
    return sample[~np.isnan(sample)]


@lru_cache(maxsize=1)
def _spread(n_rows: int) -> np.ndarray:
    """One row from each of equal stretches, at a place that no period in the data can follow."""
    return ((np.arange(_SAMPLE) + np.random.default_rng(0).random(_SAMPLE)) * (n_rows / _SAMPLE)).astype(
        np.int64
    )


def quantile_bounds(sample: np.ndarray, max_bins: int) -> np.ndarray:
    """Bins of about equal counts. A value that would fill several takes one, and frees the rest."""
    values, counts = np.unique(sample, return_counts=True)
    lasts = np.arange(len(values) - 1)
    if len(values) > max_bins:
        share = counts.sum() / max_bins
        for _ in range(8 if counts.max() > share else 0):
            heavy = counts >= share
            share = counts[~heavy].sum() / max(max_bins - heavy.sum(), 1)
        filled = np.cumsum(np.minimum(counts, int(share) + 1))
        lasts = np.unique(np.searchsorted(filled, filled[-1] * (np.arange(1, max_bins) - 1e-6) / max_bins))
        lasts = lasts[lasts < len(values) - 1]
    edges = np.empty(len(lasts))
    _midpoints(values[lasts].astype(np.float64), values[lasts + 1].astype(np.float64), edges)
    return np.column_stack([np.append(-np.inf, np.nextafter(edges, np.inf)), np.append(edges, np.inf)])


@kernel
def _midpoints(lows: np.ndarray, highs: np.ndarray, out: np.ndarray) -> None:
    for at in range(len(out)):
        out[at] = threshold_between(lows[at], highs[at], 0.5)


@kernel
def _collect(
    cells: DenseCells,
    rows: np.ndarray,
    positions: np.ndarray,
    most: int,
    out: _Distinct,
) -> None:
    """Gives up on a column once it has more than `most` values."""
    tables, values, counts = out
    for start in range(0, len(rows), _BLOCK):
        for index in range(len(positions)):
            table, seen, count = tables[index], values[index], counts[index]
            for entry in range(unsigned(start), unsigned(min(start + _BLOCK, len(rows)) * (count <= most))):
                value = cell(cells, rows[entry], positions[index]) + 0.0
                bits = np.float64(value).view(np.uint64)
                slot = (bits ^ bits >> unsigned(32)) * unsigned(0x9E3779B97F4A7C15) >> unsigned(
                    64 - _HASH_BITS
                )
                while table[slot] and seen[table[slot]] != value:
                    slot = (slot + unsigned(1)) & unsigned(2**_HASH_BITS - 1)
                if table[slot] == 0 and not np.isnan(value):
                    count += 1
                    if count > most:
                        break
                    table[slot], seen[count] = count, value
            counts[index] = count


@inline
def _square(guide: np.void, value: float) -> int:
    """The square of the column's even grid that a value falls in. It never falls as the value rises."""
    place = (value - guide["origin"]) * guide["scale"]
    place = place if place > 0 else 0.0
    return unsigned(signed(place if place < guide["last"] else guide["last"]))


@kernel
def _lay_guides(columns: np.ndarray, lookup: _Lookup) -> None:
    greatest, guides, first_bins = lookup
    for index in range(len(columns)):
        first, guide = columns[index]["first_bin"], guides[index]
        edges = greatest[
            first : first + max(columns[index]["n_bins"] - 2, 0) * (not columns[index]["is_category"])
        ]
        guide["last"], guide["most_bins"] = _SQUARES_PER_BIN * len(edges), 1
        if len(edges) > 1 and edges[len(edges) - 1] - edges[0] < np.inf:
            guide["origin"], guide["scale"] = edges[0], guide["last"] / (edges[len(edges) - 1] - edges[0])
        passed = 0
        for square in range(_SQUARES_PER_BIN * len(edges) + 1):
            first_bins[_SQUARES_PER_BIN * first + square] = before = passed
            while passed < len(edges) and _square(guide, edges[passed]) == square:
                passed += 1
            guide["most_bins"] = max(guide["most_bins"], passed - before + 1)


@kernel
def _code(
    cells: DenseCells,
    columns: np.ndarray,
    lookup: _Lookup,
    codes: np.ndarray,
    extent: tuple[int, int],
    scratch: np.ndarray,
) -> None:
    """A cell's square leaves a few bins. A block of cells takes each step among them together."""
    greatest, guides, first_bins = lookup
    values, places = scratch[0], scratch[1].view(np.uint64)
    for start in range(extent[0], extent[1], _BLOCK):
        size = unsigned(min(_BLOCK, extent[1] - start))
        for index in range(len(columns)):
            column, guide, out = columns[index], guides[index], codes[start:, index]
            position, missing = column["column"], unsigned(column["n_bins"] - 1)
            if column["is_category"]:
                for at in range(size):
                    value = cell(cells, start + signed(at), position)
                    out[at] = missing if np.isnan(value) else unsigned(signed(value))
                continue
            edges = greatest[column["first_bin"] :]
            squares = first_bins[_SQUARES_PER_BIN * column["first_bin"] :]
            count = unsigned(guide["most_bins"])
            latest = max(missing, count) - count  # a search from here on stays within the column's bins
            for at in range(size):
                values[at] = cell(cells, start + signed(at), position)
            for at in range(size):
                places[at] = min(unsigned(squares[_square(guide, values[at])]), latest)
            while count > unsigned(1):
                half = count >> unsigned(1)
                for at in range(size):
                    places[at] += half * unsigned(edges[places[at] + half - unsigned(1)] < values[at])
                count -= half
            for at in range(size):
                out[at] = missing if np.isnan(values[at]) else places[at]
