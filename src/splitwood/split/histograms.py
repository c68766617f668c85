"""Splits on columns that are held as small codes: the bins of a histogram, few distinct values, or levels."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.criteria.protocol import Criterion, add, read, row_count, sum_node
from splitwood.intrinsics import eight_bytes, flags_as_bits, fresh_sums, lowest_bit, prefetch
from splitwood.split.contest import contest_for, is_settled
from splitwood.split.groups import Summed, search_groups
from splitwood.split.records import NODE_SUMS, LevelCode, Scratch, Search

_AHEAD = unsigned(12)  # entries; a row's codes take this long to arrive from memory
_FEWEST_TALLIED_AT_ONCE = 7  # a smaller node is often settled before its last columns
_MOST_SIFTED = 1024  # entries; in a larger node, few columns are constant


class Coded(NamedTuple):
    """The codes of a batch's rows, and what each bin stands for."""

    codes: np.ndarray  # (rows, coded columns)
    rows: np.ndarray  # of each entry
    levels: np.ndarray  # by bin
    bounds: np.ndarray  # by bin, the least and the greatest value
    tallies: np.ndarray  # (kept nodes, bins, width), where a node's `tally` points


@inline
def tally(
    criterion: Criterion,
    by_row: bool,
    coded: Coded,
    node: np.void,
    columns: np.ndarray,
    table: np.ndarray,
    filled: np.ndarray | None,
) -> None:
    """Adds a node's entries to their bins, and flags those as filled."""
    last = unsigned(node["stop"] - 1)
    for entry in range(unsigned(node["start"]), unsigned(node["stop"])):
        upcoming = coded.codes[coded.rows[min(entry + _AHEAD, last)]]
        prefetch(upcoming, 0)
        prefetch(upcoming, len(upcoming) - 1)
        row = unsigned(coded.rows[entry])
        addend, codes = read(criterion, row if by_row else entry), coded.codes[row]
        for index in range(unsigned(len(columns))):
            group = unsigned(columns[index]["first_bin"]) + codes[unsigned(columns[index]["slot"])]
            add(criterion, table[group], addend)
            if filled is not None:
                filled[group] = True


@inline
def _filled_bins(criterion: Criterion, table: np.ndarray, column: np.void, order: np.ndarray) -> int:
    count = unsigned(0)
    for group in range(unsigned(column["first_bin"]), unsigned(column["first_bin"] + column["n_bins"])):
        order[count] = group
        count += unsigned(row_count(criterion, table[group]) > 0)
    return signed(count)


@inline
def _flagged_bins(filled: np.ndarray, column: np.void, order: np.ndarray) -> int:
    """The same at a cost that follows the bins that are filled. It clears their flags."""
    count, first, stop = unsigned(0), column["first_bin"], column["first_bin"] + column["n_bins"]
    while first < stop:
        word = flags_as_bits(filled, first) & (~unsigned(0) >> unsigned(max(first + 64 - stop, 0)))
        while word:
            group = unsigned(first + lowest_bit(word))
            order[count], filled[group] = group, False
            count, word = count + unsigned(1), word & (word - unsigned(1))
        first += 64
    return signed(count)


@inline
def _list_varying(coded: Coded, node: np.void, columns: np.ndarray, out: np.ndarray) -> int:
    """Lists the columns in which the node's rows differ, found eight at a time. Deep nodes have few."""
    count, first_row = unsigned(0), coded.codes[coded.rows[node["start"]]]
    for first in range(0, len(columns), 8):
        slot, differing = columns[first]["slot"], unsigned(0)
        for entry in range(unsigned(node["start"] + 1), unsigned(node["stop"])):
            differing |= eight_bytes(coded.codes[coded.rows[entry]], slot) ^ eight_bytes(first_row, slot)
        for index in range(unsigned(first), unsigned(min(first + 8, len(columns)))):
            out[count] = columns[index]
            count, differing = count + unsigned(differing & unsigned(255) != 0), differing >> unsigned(8)
    return signed(count)


@kernel
def search_histograms(
    criterion: Criterion,
    search: Search,
    searched: np.ndarray,
    scratch: Scratch,
    coded: Coded,
    code: LevelCode,
) -> None:
    for at in search.agenda:
        node = search.nodes[at]
        if not node["is_open"]:
            continue
        is_kept, size = node["tally"] >= 0, node["stop"] - node["start"]
        table = coded.tallies[node["tally"]] if is_kept else scratch.table
        width = table.shape[1] if is_kept else node["width"]
        node_sums, columns = fresh_sums(criterion, scratch.sums[NODE_SUMS, :width]), searched
        if not is_kept:
            sum_node(criterion, node, node_sums)
            if size <= _MOST_SIFTED:
                columns = scratch.columns[: _list_varying(coded, node, columns, scratch.columns)]
        one_by_one = size < _FEWEST_TALLIED_AT_ONCE and not is_kept
        for index in range(len(columns)):
            column = columns[index]
            contest = contest_for(search, at, column, width)
            settled = is_settled(contest)
            if settled and one_by_one:
                continue
            if one_by_one or not (index or is_kept):
                tally(
                    criterion,
                    False,
                    coded,
                    node,
                    columns[index : index + 1 if one_by_one else len(columns)],
                    table,
                    scratch.filled,
                )
            if is_kept:
                count = _filled_bins(criterion, table, column, scratch.order)
            else:
                count = _flagged_bins(scratch.filled, column, scratch.order)
            if count > 1 and not settled:
                has_missing = scratch.order[count - 1] == column["first_bin"] + column["n_bins"] - 1
                total = node_sums[: 0 if is_kept else len(node_sums)]
                summed = Summed(table, count, has_missing, coded.levels, coded.bounds, total)
                search_groups(
                    criterion,
                    summed,
                    contest,
                    search,
                    scratch,
                    code.subsets,
                    code.many_subsets,
                    code.multiway,
                )
            if not is_kept:
                wipe(criterion, table, scratch.order, count, width)


@inline
def wipe(criterion: Criterion, table: np.ndarray, order: np.ndarray, count: int, width: int) -> None:
    """Returns the rows `order[:count]` of a scratch table to zero."""
    size = unsigned(len(fresh_sums(criterion, table[0, :width])))
    for at in range(unsigned(count)):
        for slot in range(size):
            table[unsigned(order[at]), slot] = 0.0
