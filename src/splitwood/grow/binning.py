"""Columns as one byte a cell: a level, one of few distinct values, or a quantile bin."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.grow.few_values import FewValues, distinct_values
from splitwood.split.midpoint import threshold_between
from splitwood.table.cells import BLOCK, DenseCells, cell, column_values
from splitwood.threads import Workers

_SAMPLE = 2**15  # rows that quantiles are taken from
_GAP_BOUNDS = np.full((1, 2), np.nan)

# An even grid over a column's range, with the first bin of each square, spares most of a binary search.
_SQUARES_PER_BIN = 8
_GUIDE = np.dtype([("origin", float), ("scale", float), ("last", float), ("most_bins", np.int64)])


class _Lookup(NamedTuple):
    greatest: np.ndarray  # by bin
    guides: np.ndarray  # by column
    first_bins: np.ndarray  # by square


class _Marked(NamedTuple):
    marks: np.ndarray  # those of FewValues
    sources: np.ndarray  # by coded column, its column of the marks
    bins: np.ndarray  # (columns of the marks, marks)


@dataclass(frozen=True, eq=False)
class Bins:
    """The bins of some columns, numbered on from one column to the next."""

    columns: np.ndarray
    levels: np.ndarray  # by bin, its place in its column
    bounds: np.ndarray  # by bin, the least and the greatest value; NaN for the missing cells' bin

    @staticmethod
    def of_bounds(columns: np.ndarray, bounds: list[np.ndarray]) -> "Bins":
        columns, sizes = columns.copy(), np.array([len(part) + 1 for part in bounds])
        firsts = sizes.cumsum() - sizes
        columns["slot"], columns["n_bins"], columns["first_bin"] = np.arange(len(columns)), sizes, firsts
        every = np.concatenate([piece for part in bounds for piece in (part, _GAP_BOUNDS)])
        return Bins(columns, np.arange(len(every)) - firsts.repeat(sizes), every)

    @property
    def most_groups(self) -> int:
        """The bins of the largest category column; 0 if there is none."""
        return int(self.columns["n_bins"].max(initial=0, where=self.columns["is_category"]))

    def codes(self, cells: DenseCells, workers: Workers, dtype: type = np.uint8) -> np.ndarray:
        """Each cell's bin within its column, as (rows, columns)."""
        greatest = np.ascontiguousarray(self.bounds[:, 1])
        first_bins = np.empty(_SQUARES_PER_BIN * len(greatest), np.uint8)
        lookup = _Lookup(greatest, np.zeros(len(self.columns), _GUIDE), first_bins)
        _lay_guides(self.columns, lookup)
        return self._codes(cells, lookup, None, workers, dtype)

    def exact_codes(self, cells: DenseCells, few: FewValues, workers: Workers) -> np.ndarray:
        """The same for the rows that were marked, with no search. Each of the few values has a bin."""
        marked = _Marked(few.marks, few.positions.searchsorted(self.columns["column"]), few.ranks)
        return self._codes(cells, None, marked, workers, np.uint8)

    def _codes(
        self, cells: DenseCells, lookup: _Lookup | None, marked: _Marked | None, workers: Workers, dtype: type
    ) -> np.ndarray:
        # The search reads eight codes at a time, and so past the last.
        flat: np.ndarray = np.empty(cells.n_rows * len(self.columns) + 8, dtype)
        codes = flat[:-8].reshape(cells.n_rows, -1)
        workers.over_ranges(
            lambda *extent: _code(cells, self.columns, lookup, marked, codes, extent, np.empty((2, BLOCK))),
            cells.n_rows,
            cost=codes.size,
        )
        return codes


def exact_bounds(values: np.ndarray) -> np.ndarray:
    """A bin for each of the sorted values."""
    return values.astype(np.float64, copy=False).repeat(2).reshape(-1, 2)


def histogram_bounds(
    cells: DenseCells, rows: np.ndarray, positions: np.ndarray, max_bins: int, workers: Workers
) -> dict[int, np.ndarray]:
    """The bins of each column: one for each value if they are few enough, and else quantiles."""
    distinct = distinct_values(cells, rows, positions, max_bins)

    def bounds_of(position: int) -> np.ndarray:
        if position in distinct:
            return exact_bounds(distinct[position])
        return quantile_bounds(_sample_of(cells, rows, position), max_bins)

    wanted = positions.tolist()
    return dict(zip(wanted, workers.map(bounds_of, [(position,) for position in wanted]), strict=True))


def _sample_of(cells: DenseCells, rows: np.ndarray, column: int) -> np.ndarray:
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
    lookup: _Lookup | None,
    marked: _Marked | None,
    codes: np.ndarray,
    extent: tuple[int, int],
    scratch: np.ndarray,
) -> None:
    """Numbers are coded by one of `lookup` and `marked`. The other is None, and its code is not compiled."""
    for start in range(extent[0], extent[1], BLOCK):
        size = unsigned(min(BLOCK, extent[1] - start))
        for index in range(len(columns)):
            column, out = columns[index], codes[start : start + signed(size), index]
            if column["is_category"]:
                position, missing = column["column"], np.float64(column["n_bins"] - 1)
                for at in range(size):
                    value = cell(cells, start + signed(at), position)
                    out[at] = signed(value if value < missing else missing)
                continue
            if marked is not None:
                marks, bins = marked.marks[start:, marked.sources[index]], marked.bins[marked.sources[index]]
                for at in range(size):
                    out[at] = bins[marks[at]]
            if lookup is not None:
                for at in range(size):
                    scratch[0, at] = cell(cells, start + signed(at), column["column"])
                _search_bins(scratch, column, lookup, out)


@inline
def _search_bins(scratch: np.ndarray, column: np.void, lookup: _Lookup, out: np.ndarray) -> None:
    """A cell's square leaves a few bins. The cells in `scratch` take each step among them together."""
    values, places, block = scratch[0], scratch[1].view(np.uint64), range(unsigned(len(out)))
    guide, edges = lookup.guides[column["slot"]], lookup.greatest[column["first_bin"] :]
    squares = lookup.first_bins[_SQUARES_PER_BIN * column["first_bin"] :]
    count, missing = unsigned(guide["most_bins"]), unsigned(column["n_bins"] - 1)
    latest = max(missing, count) - count  # a search from here on stays within the column's bins
    for at in block:
        places[at] = min(unsigned(squares[_square(guide, values[at])]), latest)
    while count > unsigned(1):
        half = count >> unsigned(1)
        for at in block:
            places[at] += half * unsigned(edges[places[at] + half - unsigned(1)] < values[at])
        count -= half
    for at in block:
        out[at] = missing if np.isnan(values[at]) else places[at]
