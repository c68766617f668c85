"""Exact thresholds on sorted columns."""

import numpy as np

from splitwood.compiled import inline, kernel, unsigned
from splitwood.criteria.protocol import Criterion, clear, sum_node, sweeps
from splitwood.intrinsics import fresh_sums
from splitwood.split.contest import accept, contest_for, is_settled, rival
from splitwood.split.records import (
    MISSING_ORDER,
    NODE_SUMS,
    ORDER_SHIFT,
    TOTAL_SUMS,
    Scratch,
    Search,
)
from splitwood.split.scan import Run, SortedEntries, add_items, copy_sums, scan


@inline
def first_missing(keys: np.ndarray, start: int, stop: int) -> int:
    """Missing cells sort last."""
    while stop > start and keys[unsigned(stop - 1)] >> ORDER_SHIFT == MISSING_ORDER:
        stop -= 1
    return stop


@inline
def _subtracts_gaps(
    criterion: Criterion, gaps: np.ndarray, node: np.void, node_sums: np.ndarray, out: np.ndarray
) -> bool:
    """Gives `out` the sums without `gaps`. Returns whether most weight is left, so that they are precise."""
    clear(criterion, out, node)
    add_items(SortedEntries(gaps), criterion, out, 0, len(gaps))
    for slot in range(unsigned(len(out))):
        out[slot] = node_sums[slot] - out[slot]
    return 2 * out[0] > node_sums[0]


@kernel
def search_thresholds(
    criterion: Criterion, search: Search, columns: np.ndarray, scratch: Scratch, keys: np.ndarray
) -> None:
    for at in search.agenda:
        node = search.nodes[at]
        if not node["is_open"]:
            continue
        start, stop, width = node["start"], node["stop"], node["width"]
        node_sums = fresh_sums(criterion, scratch.sums[NODE_SUMS, :width])
        total = fresh_sums(criterion, scratch.sums[TOTAL_SUMS, :width])
        sum_node(criterion, node, node_sums)
        for index in range(len(columns)):
            column = columns[index]
            contest, order = contest_for(search, at, column, width), keys[column["slot"]]
            if is_settled(contest) or order[start] >> ORDER_SHIFT == order[stop - 1] >> ORDER_SHIFT:
                continue
            gap = first_missing(order, start, stop)
            run = Run(start, gap, stop if search.rules.learns_missing else gap, contest.permit)
            if run.stop == stop:
                copy_sums(total, node_sums)
            elif sweeps(criterion) or not _subtracts_gaps(criterion, order[gap:stop], node, node_sums, total):
                clear(criterion, total, node)
                add_items(SortedEntries(order), criterion, total, start, gap)
            cut = scan(criterion, SortedEntries(order), run, total, contest, scratch, rival(contest, 0.0))
            if cut.position >= 0:
                best = contest.best
                accept(best, column, cut, 0.0)
                best["cut"], best["place"] = cut.position, column["slot"]
                if run.stop > gap:
                    best["missing_child"] = not cut.missing_left
