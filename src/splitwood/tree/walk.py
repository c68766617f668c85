"""Rows walked from the root to their leaves."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.table.cells import BLOCK, Cells, DenseCells, SparseCells, block_offsets, cell, expect
from splitwood.table.sparse import dense_blocks
from splitwood.threads import ONE_THREAD, Workers
from splitwood.tree.records import LEVELS, NO_ANSWER, THRESHOLD, Structure
from splitwood.tree.route import choose_child
from splitwood.tree.tree import Tree

_LATER_STRIDE = 4
_MOST_CACHED = 2**22  # bytes; a larger table is loaded ahead

# Sixteen bytes a node. A leaf is its own child, and a NaN threshold marks any other kind of question.
_STEP = np.dtype([("threshold", np.float64), ("column", np.uint32), ("first_child", np.uint32)])
_ALL_ROWS = np.zeros(0, np.intp)
_NO_OFFSETS = np.zeros(0, np.int64)


class _Shortcuts(NamedTuple):
    """The common answers of `choose_child`, in a form that is quick to look up."""

    steps: np.ndarray
    level_bits: np.ndarray  # (nodes, 2): a bit for each of the first 63 levels that goes to child 0, and to 1
    stride: int  # steps before the first check of which rows have arrived


_SHORTCUTS: WeakKeyDictionary[Tree, _Shortcuts] = WeakKeyDictionary()


class Arrivals(NamedTuple):
    """Each row's leaves: row `i` owns `start[i] : start[i + 1]`, and its shares sum to 1."""

    start: np.ndarray
    leaf: np.ndarray
    share: np.ndarray


def apply(
    tree: Tree, cells: Cells, workers: Workers = ONE_THREAD, rows: np.ndarray | None = None
) -> np.ndarray:
    """The leaf of each row, or of each of `rows`. A divided row follows the heaviest children."""
    size = cells.n_rows if rows is None else len(rows)
    if len(tree.nodes) == 1:
        return np.zeros(size, np.intp)
    shortcuts, leaves = _shortcuts(tree), np.empty(cells.n_rows, np.intp)
    chosen, offsets = _ALL_ROWS if rows is None else rows, _NO_OFFSETS
    if rows is None and isinstance(cells, DenseCells) and cells.flat.nbytes > _MOST_CACHED:
        offsets = block_offsets(cells, tree.used_columns, shortcuts.stride * BLOCK)

    def walk(cells: Cells, extent: tuple[np.ndarray, int, int], leaves: np.ndarray) -> None:
        _walk(tree.structure, shortcuts, cells, extent, offsets, np.empty((6, BLOCK), np.uint32), leaves)

    def work(start: int, stop: int) -> None:
        if not isinstance(cells, SparseCells):
            return walk(cells, (chosen, start, stop), leaves)
        own = np.arange(start, stop) if rows is None else rows[start:stop]
        for block, dense in dense_blocks(cells, own, tree.used_columns, tree.n_features):
            walk(dense, (_ALL_ROWS, 0, len(block)), found := np.empty(len(block), np.intp))
            leaves[block] = found

    if size < BLOCK:
        work(0, size)
    else:
        workers.over_ranges(work, size, cost=8 * size)
    return leaves if rows is None else leaves[rows]


def arrivals(tree: Tree, cells: Cells, rows: np.ndarray) -> Arrivals:
    """Every leaf that each of `rows` reaches, with the share of the row that gets there."""
    start = np.zeros(len(rows) + 1, np.int64)
    waiting = np.empty(tree.node_count, np.int64), np.empty(tree.node_count)
    counted = Arrivals(start, np.empty(0, np.int64), np.empty(0))
    _divide(tree.structure, cells, rows, waiting, counted)
    found = Arrivals(start, np.empty(start[-1], np.int64), np.empty(start[-1]))
    _divide(tree.structure, cells, rows, waiting, found)
    return found


def row_blocks(tree: Tree, rows: np.ndarray) -> list[np.ndarray]:
    """`rows` in blocks whose `arrivals` stay small, even if every row reaches every leaf."""
    size = max(1, 2**23 // tree.n_leaves) if tree.divides else 2**20
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def predicted(tree: Tree, cells: Cells, answers: np.ndarray, workers: Workers = ONE_THREAD) -> np.ndarray:
    """For each row, its leaf's entry of `answers`; for a divided row, the mean over its leaves."""
    if not tree.divides:
        return answers.take(apply(tree, cells, workers), axis=0)
    flat = np.ascontiguousarray(answers.reshape(tree.node_count, -1))
    result = np.zeros((cells.n_rows, flat.shape[1]))
    for rows in row_blocks(tree, np.arange(cells.n_rows)):
        _average(arrivals(tree, cells, rows), flat, result[rows[0] :])
    return result.reshape(cells.n_rows, *answers.shape[1:])


def _shortcuts(tree: Tree) -> _Shortcuts:
    shortcuts = _SHORTCUTS.get(tree)
    if shortcuts is None:
        steps, level_bits = np.empty(tree.node_count, _STEP), np.zeros((tree.node_count, 2), np.uint64)
        mean_depth = tree.nodes["n_rows"].sum() / max(tree.nodes["n_rows"][0], 1.0) - 1
        shortcuts = _Shortcuts(steps, level_bits, round(max(1.0, min(32.0, float(mean_depth)))))
        _fill_shortcuts(tree.structure, shortcuts)
        _SHORTCUTS[tree] = shortcuts
    return shortcuts


@kernel
def _fill_shortcuts(tree: Structure, out: _Shortcuts) -> None:
    for at in range(len(tree.nodes)):
        node, step = tree.nodes[at], out.steps[at]
        step["threshold"], step["column"], step["first_child"] = np.inf, 0, at
        if node["n_children"]:
            question = tree.questions[node["question"]]
            step["threshold"] = question["threshold"] if question["kind"] == THRESHOLD else np.nan
            step["column"], step["first_child"] = question["column"], node["first_child"]
            if question["kind"] != LEVELS:
                continue
            for place in range(question["start"], question["stop"]):
                level = tree.levels[place]
                if level["code"] < 63 and level["child"] < 2:
                    out.level_bits[at, level["child"]] |= unsigned(1) << unsigned(level["code"])


@kernel
def _walk(
    tree: Structure,
    shortcuts: _Shortcuts,
    cells: Cells,
    extent: tuple[np.ndarray, int, int],
    offsets: np.ndarray,
    lanes: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Moves a block of rows down by thresholds, with no branch, and then helps those that are stuck.

    The rows walk side by side, so that their cache misses overlap.
    """
    (chosen, start, stop), steps = extent, shortcuts.steps
    # Rows that go on move to a second pair of arrays. In one, each load would wait for the stores before it.
    nodes, rows, kept_nodes, kept_rows = lanes[0], lanes[1], lanes[2], lanes[3]
    earlier, stuck = lanes[4], lanes[5]
    n_helped = 0
    for first in range(start, stop, BLOCK):
        stride, n_helped = 1 if n_helped * 4 > BLOCK else shortcuts.stride, 0
        n_walking, turn = unsigned(min(BLOCK, stop - first)), unsigned(0)
        for lane in range(n_walking):
            nodes[lane] = 0
            rows[lane] = chosen[first + signed(lane)] if len(chosen) else first + signed(lane)
        while n_walking:
            for _ in range(stride):
                nodes, earlier = earlier, nodes
                n_loads = min(unsigned(len(offsets)) - turn, n_walking)
                for lane in range(n_loads):
                    nodes[lane] = _step(steps, cells, earlier[lane], rows[lane])
                    expect(cells, first + BLOCK, offsets[turn + lane])
                for lane in range(n_loads, n_walking):
                    nodes[lane] = _step(steps, cells, earlier[lane], rows[lane])
                turn += n_loads
            going_on, n_stuck = unsigned(0), unsigned(0)
            for lane in range(n_walking):
                node, row = nodes[lane], rows[lane]
                leaves[row], goes_on = node, steps[node]["first_child"] != node
                kept_nodes[going_on], kept_rows[going_on], stuck[n_stuck] = node, row, going_on
                going_on += unsigned(goes_on)
                n_stuck += unsigned(goes_on & (node == earlier[lane]))
            nodes, rows, kept_nodes, kept_rows = kept_nodes, kept_rows, nodes, rows
            for lane in stuck[:n_stuck]:
                nodes[lane] = _helped_step(tree, shortcuts, cells, nodes[lane], signed(rows[lane]))
            stride, n_walking = 1 if n_stuck * unsigned(4) > n_walking else _LATER_STRIDE, going_on
            n_helped += signed(n_stuck)


@inline
def _step(steps: np.ndarray, cells: Cells, node: np.uint32, row: np.uint32) -> np.uint32:
    """The child by a threshold. A leaf, any other question and a missing cell leave the row in place."""
    step = steps[node]
    value = cell(cells, signed(row), step["column"])
    child = np.uint32(step["first_child"] + np.uint32(not value <= step["threshold"]))
    return np.uint32(node) if np.isnan(value) | np.isnan(step["threshold"]) else child


@inline
def _helped_step(tree: Structure, shortcuts: _Shortcuts, cells: Cells, node: np.uint32, row: int) -> int:
    """The child by any question."""
    step, bits = shortcuts.steps[node], shortcuts.level_bits[node]
    code = cell(cells, row, step["column"])
    bit = unsigned(signed(code if 0 <= code < 63 else 63.0))
    child = signed(bits[1] >> bit & unsigned(1))
    if not (bits[0] | bits[1]) >> bit & unsigned(1):
        child = choose_child(tree, tree.nodes[node], cells, row)
        child = tree.nodes[node]["missing_child"] if child == NO_ANSWER else child
    return step["first_child"] + child


@kernel
def _divide(
    tree: Structure, cells: Cells, rows: np.ndarray, waiting: tuple[np.ndarray, np.ndarray], out: Arrivals
) -> None:
    """Fills `out.start`, and the leaves and shares too if there is room for them."""
    waiting_node, waiting_share = waiting
    found = 0
    for at in range(len(rows)):
        waiting_node[0], waiting_share[0], n_waiting = 0, 1.0, 1
        while n_waiting:
            n_waiting -= 1
            index, share = waiting_node[n_waiting], waiting_share[n_waiting]
            node = tree.nodes[index]
            if node["n_children"] == 0:
                if len(out.leaf):
                    out.leaf[found], out.share[found] = index, share
                found += 1
                continue
            taker = choose_child(tree, node, cells, rows[at])
            if taker != NO_ANSWER:
                waiting_node[n_waiting] = node["first_child"] + taker
                n_waiting += 1
                continue
            for child in range(node["first_child"] + node["n_children"] - 1, node["first_child"] - 1, -1):
                waiting_node[n_waiting] = child
                waiting_share[n_waiting] = share * (tree.nodes[child]["weight"] / node["weight"])
                n_waiting += 1
        out.start[at + 1] = found


@kernel
def _average(reached: Arrivals, answers: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(reached.start) - 1):
        for at in range(reached.start[row], reached.start[row + 1]):
            for part in range(answers.shape[1]):
                out[row, part] += reached.share[at] * answers[reached.leaf[at], part]
