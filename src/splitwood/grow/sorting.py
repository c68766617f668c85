"""Sorting each column once, as integer keys, which NumPy sorts with vector instructions."""

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.criteria.protocol import ENTRY_MASK
from splitwood.split.records import MISSING_ORDER, ORDER_SHIFT
from splitwood.split.sorting import sort_integers
from splitwood.table.cells import DenseCells, cell

_BLOCK = 256  # rows read at a time, which keeps a transpose in the cache
_CELLS_PER_SORT = 2**24  # Python sees Ctrl-C between sorts
_ALL = ~unsigned(0)
_MISSING = MISSING_ORDER << ORDER_SHIFT


def sort_columns(cells: DenseCells, rows: np.ndarray, columns: np.ndarray, keys: np.ndarray) -> None:
    """Fills each column's row of `keys`, which are neighbours. A category's order is its level's code."""
    step = per_sort = max(1, _CELLS_PER_SORT // len(rows))
    if cells.row_step > 1:
        step = max(step, 16)  # a pass reads whole cache lines of every row
    # A float32 and an entry fit in a key. A float64 keeps as many leading bits as the entries leave.
    narrow = cells.flat.dtype == np.float32
    entry_bits = 32 if narrow else max(1, (len(rows) - 1).bit_length())
    for first in range(0, len(columns), step):
        part = columns[first : first + step]
        low_bits = np.zeros(len(part), np.uint64)
        _pack(cells, rows, part, keys, entry_bits, low_bits)
        slot = int(part[0]["slot"])
        for start in range(slot, slot + len(part), per_sort):
            stop = min(start + per_sort, slot + len(part))
            keys[start:stop, : len(rows)].sort(axis=1)
        if not narrow:
            _rank(cells, rows, part, keys, entry_bits, low_bits, np.empty(len(rows), np.int64))


@inline
def ordered_bits(value: float) -> int:
    """An integer that sorts as the float does, with both zeros alike and NaN last. Low zeros stay zeros."""
    bits = np.float64(value + 0.0).view(np.int64)
    return _ALL if np.isnan(value) else unsigned((bits ^ (bits >> 63 | -(2**63))) - (bits >> 63))


@inline
def _ordered_single(value: float) -> int:
    bits = signed(np.float32(value + 0.0).view(np.int32))
    return _ALL if np.isnan(value) else unsigned(bits ^ ((bits >> 31) | -(2**31))) << ORDER_SHIFT


@kernel
def _pack(
    cells: DenseCells,
    rows: np.ndarray,
    columns: np.ndarray,
    keys: np.ndarray,
    entry_bits: int,
    low_bits: np.ndarray,
) -> None:
    """`low_bits` gets the bits that any float64 of a column has below the order of a sorted key."""
    kept = _ALL << unsigned(entry_bits)
    for start in range(0, len(rows), _BLOCK):
        block = range(unsigned(start), unsigned(min(start + _BLOCK, len(rows))))
        for index in range(len(columns)):
            column, out = columns[index]["column"], keys[columns[index]["slot"]]
            if columns[index]["is_category"]:
                for entry in block:
                    value = cell(cells, rows[entry], column)
                    out[entry] = (
                        MISSING_ORDER if np.isnan(value) else unsigned(value)
                    ) << ORDER_SHIFT | entry
            elif entry_bits == 32:
                for entry in block:
                    out[entry] = _ordered_single(cell(cells, rows[entry], column)) & kept | entry
            else:
                bits = unsigned(0)
                for entry in block:
                    value = cell(cells, rows[entry], column)
                    bits |= unsigned(np.float64(value).view(np.uint64))
                    out[entry] = (_MISSING if np.isnan(value) else ordered_bits(value) & kept) | entry
                low_bits[index] |= bits & ENTRY_MASK


@kernel
def _rank(
    cells: DenseCells,
    rows: np.ndarray,
    columns: np.ndarray,
    keys: np.ndarray,
    entry_bits: int,
    low_bits: np.ndarray,
    tails: np.ndarray,
) -> None:
    """Replaces the leading bits of sorted keys by ranks, and sorts the runs that tie in those bits alone."""
    shift = unsigned(entry_bits)
    entry_mask = ~(_ALL << shift)
    for index in range(len(columns)):
        order, rank, first = keys[columns[index]["slot"]], unsigned(0), 0
        while first < len(rows) and low_bits[index]:  # without any, as in whole numbers, the keys are right
            leading, stop = order[unsigned(first)] >> shift, first + 1
            while stop < len(rows) and order[unsigned(stop)] >> shift == leading:
                stop += 1
            rank = MISSING_ORDER if leading == _MISSING >> shift else rank + unsigned(1)
            unsure = low_bits[index] & entry_mask != 0 and stop - first > 1 and rank != MISSING_ORDER
            if unsure:
                ascending = True
                for at in range(unsigned(stop - first)):
                    entry = order[unsigned(first) + at] & entry_mask
                    bits = ordered_bits(cell(cells, rows[entry], columns[index]["column"])) & entry_mask
                    tails[at] = signed(bits << shift | entry)
                    ascending &= tails[at - unsigned(at > 0)] <= tails[at]
                if not ascending:
                    sort_integers(tails, stop - first)
            for at in range(stop - first):
                key = unsigned(tails[at]) if unsure else order[unsigned(first + at)]
                if unsure and at:
                    rank += unsigned(tails[at] >> entry_bits != tails[at - 1] >> entry_bits)
                order[unsigned(first + at)] = rank << ORDER_SHIFT | key & entry_mask
            first = stop
