"""Sorting each column once, as integer keys, which NumPy sorts with vector instructions."""

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.split.midpoint import POWERS_OF_TEN
from splitwood.split.records import MISSING_ORDER, ORDER_SHIFT
from splitwood.split.sorting import sort_integers
from splitwood.split.thresholds import first_missing
from splitwood.table.cells import BLOCK, DenseCells, cell, read_block

_CELLS_PER_SORT = 2**24  # Python sees Ctrl-C between sorts
_ALL = ~unsigned(0)
_MISSING = MISSING_ORDER << ORDER_SHIFT
_DIGITS_PER_BIT = 0.3  # a little under log10(2)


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
        is_long = np.zeros(len(part), np.bool_)
        _pack(cells, rows, part, keys, entry_bits, is_long, np.empty(BLOCK))
        slot = int(part[0]["slot"])
        for start in range(slot, slot + len(part), per_sort):
            stop = min(start + per_sort, slot + len(part))
            keys[start:stop, : len(rows)].sort(axis=1)
        if not narrow:
            _rank(cells, rows, part, keys, entry_bits, is_long, np.empty(len(rows), np.int64))


@inline
def ordered_bits(value: float) -> int:
    """An integer that sorts as the float does, with both zeros alike and NaN last."""
    bits = np.float64(value + 0.0).view(np.int64)
    return _ALL if np.isnan(value) else unsigned((bits ^ (bits >> 63 | -(2**63))) - (bits >> 63))


@inline
def _ordered_single(value: float) -> int:
    bits = signed(np.float32(value + 0.0).view(np.int32))
    return _ALL if np.isnan(value) else unsigned(bits ^ ((bits >> 31) | -(2**31))) << ORDER_SHIFT


@inline
def _have_few_digits(values: np.ndarray, size: int, most_digits: int) -> bool:
    """True only if each of `values[:size]` is NaN or a decimal of so many digits, as most measurements are.

    Two such decimals differ by 10**-most_digits of their size or more, which the leading bits resolve.
    """
    limit, largest = POWERS_OF_TEN[most_digits], 0
    for at in range(unsigned(size)):
        bits = np.float64(0.0 if np.isnan(values[at]) else abs(values[at])).view(np.int64)
        largest = max(largest, signed(bits))  # integers, so that the loop uses vectors
    places = most_digits
    while places and np.int64(largest).view(np.float64) * POWERS_OF_TEN[places] > limit:
        places -= 1
    scale, n_long = POWERS_OF_TEN[places], 0
    for at in range(unsigned(size)):
        ticks = np.rint(values[at] * scale)
        n_long += (abs(ticks) > limit) | (abs(ticks / scale - values[at]) > 0)
    return n_long == 0


@kernel
def _pack(
    cells: DenseCells,
    rows: np.ndarray,
    columns: np.ndarray,
    keys: np.ndarray,
    entry_bits: int,
    is_long: np.ndarray,
    values: np.ndarray,
) -> None:
    """`is_long` marks the float64 columns in which values that differ may share their leading bits."""
    kept, most_digits = _ALL << unsigned(entry_bits), int((52 - entry_bits) * _DIGITS_PER_BIT)
    for start in range(0, len(rows), BLOCK):
        own, first = rows[start : start + BLOCK], unsigned(start)
        for index in range(len(columns)):
            out, block = keys[columns[index]["slot"], start:], range(unsigned(len(own)))
            read_block(cells, own, columns[index]["column"], values)
            if columns[index]["is_category"]:
                for at in block:
                    code = MISSING_ORDER if np.isnan(values[at]) else unsigned(values[at])
                    out[at] = code << ORDER_SHIFT | first + at
            elif entry_bits == 32:
                for at in block:
                    out[at] = _ordered_single(values[at]) & kept | first + at
            else:
                for at in block:
                    bits = _MISSING if np.isnan(values[at]) else ordered_bits(values[at]) & kept
                    out[at] = bits | first + at
                is_long[index] = is_long[index] or not _have_few_digits(values, len(own), most_digits)


@kernel
def _rank(
    cells: DenseCells,
    rows: np.ndarray,
    columns: np.ndarray,
    keys: np.ndarray,
    entry_bits: int,
    is_long: np.ndarray,
    tails: np.ndarray,
) -> None:
    """Replaces the leading bits of sorted keys by ranks."""
    entry_mask = ~(_ALL << unsigned(entry_bits))
    for index in range(len(columns)):
        if columns[index]["is_category"]:
            continue
        order = keys[columns[index]["slot"]]
        order = order[: first_missing(order, 0, len(rows))]
        if is_long[index]:
            _break_ties(cells, rows, columns[index]["column"], order, entry_bits, tails)
        rank, earlier = unsigned(0), unsigned(0)
        for at in range(unsigned(len(order))):
            rank += unsigned((order[at] ^ earlier) > entry_mask) << ORDER_SHIFT
            earlier, order[at] = order[at], rank | order[at] & entry_mask


@inline
def _break_ties(
    cells: DenseCells, rows: np.ndarray, column: int, order: np.ndarray, entry_bits: int, tails: np.ndarray
) -> None:
    """Sorts each run of equal leading bits by the other bits, and puts a count of values in their place."""
    shift, count, first = unsigned(entry_bits), unsigned(0), 0
    entry_mask = ~(_ALL << shift)
    while first < len(order):
        run, size = order[first:], 1
        while size < len(run) and run[unsigned(size)] >> shift == run[0] >> shift:
            size += 1
        tails[0], ascending = run[0] & entry_mask, True
        for at in range(unsigned(size * (size > 1))):
            entry = run[at] & entry_mask
            tails[at] = signed((ordered_bits(cell(cells, rows[entry], column)) & entry_mask) << shift | entry)
            ascending &= tails[at - unsigned(at > 0)] <= tails[at]
        if not ascending:
            sort_integers(tails, size)
        for at in range(size):
            count += unsigned(at == 0 or tails[at] >> entry_bits != tails[at - 1] >> entry_bits)
            run[at] = count << shift | unsigned(tails[at]) & entry_mask
        first += size
