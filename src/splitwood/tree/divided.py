"""Rows that a tree divides among several leaves, under fractional cases."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.table.cells import Cells
from splitwood.threads import Workers
from splitwood.tree.records import Structure
from splitwood.tree.shortcuts import Shortcuts, helped_step, quick_step, shortcuts_of
from splitwood.tree.tree import Tree


class Arrivals(NamedTuple):
    """Each row's leaves: row `i` owns `start[i] : start[i + 1]`, and its shares sum to 1."""

    start: np.ndarray
    leaf: np.ndarray
    share: np.ndarray


# Part of a row: the row's place in its block, the node that the part is at, and its share of the row.
_PART = np.dtype([("lane", np.uint32), ("node", np.uint32), ("share", np.float64)])
_MOST_LANES = 64
_MOST_PARTS = 2**21  # that the rows of a block could have; only those that they do have touch memory


class _Divider(NamedTuple):
    """A tree, with one thread's room for the parts of `n_lanes` rows."""

    tree: Structure
    shortcuts: Shortcuts
    n_lanes: int
    parts: np.ndarray


def arrivals(tree: Tree, cells: Cells, rows: np.ndarray) -> Arrivals:
    """Every leaf that each of `rows` reaches, by level, with the share of the row that gets there."""
    counts, divider = np.zeros(len(rows) + 1, np.int64), _divider(tree, len(rows))
    _list(divider, cells, rows, counts[1:], np.empty(0, np.int64), np.empty(0))
    start = counts.cumsum()
    found = Arrivals(start, np.empty(start[-1], np.int64), np.empty(start[-1]))
    _list(divider, cells, rows, start.copy(), found.leaf, found.share)
    return found


def mean_answers(
    tree: Tree, cells: Cells, rows: np.ndarray, answers: np.ndarray, workers: Workers
) -> np.ndarray:
    """For each of `rows`, the mean of its leaves' entries of `answers`."""
    flat = np.ascontiguousarray(answers.reshape(tree.node_count, -1), np.float64)
    means = np.zeros((len(rows), flat.shape[1]))

    def work(places: np.ndarray) -> None:
        _average(_divider(tree, len(places)), cells, rows[places], flat, means[places[0] :])

    for block in row_blocks(tree, np.arange(len(rows))):  # Python sees Ctrl-C between blocks
        workers.over_parts(work, block, cost=len(block) * tree.n_leaves)
    return means.reshape(len(rows), *answers.shape[1:])


def row_blocks(tree: Tree, rows: np.ndarray) -> list[np.ndarray]:
    """`rows` in blocks whose `arrivals` stay small, even if every row reaches every leaf."""
    size = max(1, 2**23 // tree.n_leaves) if tree.divides else 2**20
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _divider(tree: Tree, n_rows: int) -> _Divider:
    n_lanes = max(min(_MOST_PARTS // tree.node_count, _MOST_LANES, n_rows), 1)
    parts = np.empty(n_lanes * tree.node_count + 2, _PART)
    return _Divider(tree.structure, shortcuts_of(tree, marks_divided=True), n_lanes, parts)


@inline
def _place(part: np.void, lane: int, node: int, share: float) -> None:
    part["lane"], part["node"], part["share"] = lane, node, share


@inline
def _divide(divider: _Divider, cells: Cells, rows: np.ndarray) -> int:
    """Lists the parts of a block of rows at their leaves, and counts them. Each row's come by level.

    They wait in one queue, and no branch depends on a threshold's answer, so their cache misses overlap.
    """
    tree, shortcuts, _, parts = divider
    one, divided_to = unsigned(1), unsigned(shortcuts.divided_to)
    for lane in range(len(rows)):
        _place(parts[lane], lane, 0, 1.0)
    at, end, n_arrived = unsigned(0), unsigned(len(rows)), unsigned(0)
    while at < end:
        lane, node, share = parts[at]["lane"], unsigned(parts[at]["node"]), parts[at]["share"]
        first = unsigned(shortcuts.steps[node]["next"][0])
        taker, goes_on = unsigned(quick_step(shortcuts.steps, cells, node, rows[lane])), first != node
        _place(parts[n_arrived], lane, node, share)
        at, n_arrived = at + one, n_arrived + unsigned(not goes_on)
        if goes_on & (taker == node):
            taker = unsigned(helped_step(tree, shortcuts, cells, node, rows[lane]))
            for _ in range(2, tree.nodes[node]["n_children"] * (taker == divided_to)):  # all but the last two
                _place(parts[end], lane, first, share * shortcuts.shares[first])
                first, end = first + one, end + one
        is_divided = taker == divided_to
        own = shortcuts.shares[first if is_divided else divided_to]  # the spare step's share is 1
        _place(parts[end], lane, first if is_divided else taker, share * own)
        _place(parts[end + one], lane, first + one, share * shortcuts.shares[first + one])
        end += unsigned(goes_on) + unsigned(is_divided)
    return signed(n_arrived)


@kernel
def _list(
    divider: _Divider,
    cells: Cells,
    rows: np.ndarray,
    cursors: np.ndarray,
    leaves: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Moves each row's cursor past its leaves, and writes those down if there is room."""
    for first in range(0, len(rows), divider.n_lanes):
        n_arrived = _divide(divider, cells, rows[first : first + divider.n_lanes])
        for part in divider.parts[:n_arrived]:
            at = first + part["lane"]
            if len(leaves):
                leaves[cursors[at]], shares[cursors[at]] = part["node"], part["share"]
            cursors[at] += 1


@kernel
def _average(divider: _Divider, cells: Cells, rows: np.ndarray, answers: np.ndarray, out: np.ndarray) -> None:
    for first in range(0, len(rows), divider.n_lanes):
        n_arrived = _divide(divider, cells, rows[first : first + divider.n_lanes])
        for part in divider.parts[:n_arrived]:
            for slot in range(unsigned(answers.shape[1])):
                out[unsigned(first + part["lane"]), slot] += part["share"] * answers[part["node"], slot]
