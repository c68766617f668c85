"""Rows walked from the root to their leaves."""

from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.table.cells import BLOCK, Cells, DenseCells, SparseCells, block_offsets, cell, expect
from splitwood.table.loose import LooseColumns
from splitwood.table.sparse import dense_blocks
from splitwood.threads import ONE_THREAD, Workers
from splitwood.tree.divided import mean_answers
from splitwood.tree.records import LEVELS, NO_ANSWER, THRESHOLD, Structure
from splitwood.tree.route import choose_child
from splitwood.tree.tree import Tree

_LATER_STRIDE = 4
_CACHED_BYTES = 2**22  # a larger table is loaded ahead

# `next` is the node for a low cell, for a high one, and where the cell or the threshold is NaN. A row stays
# in place at a leaf, and wherever `choose_child` must be asked.
_STEP = np.dtype([("threshold", np.float64), ("column", np.uint32), ("next", np.uint32, 3)])
_ALL_ROWS = np.zeros(0, np.intp)
_NO_OFFSETS = np.zeros(0, np.int64)


class _Shortcuts(NamedTuple):
    """The common answers of `choose_child`, in a form that is quick to look up."""

    steps: np.ndarray
    level_bits: np.ndarray  # (nodes, 2): a bit for each of the first 63 levels that goes to child 0, and to 1
    stride: int  # steps before the first check of which rows have arrived
    divided_to: int = 0  # if not 0, the spare last step, where divided rows end


_SHORTCUTS: WeakKeyDictionary[Tree, _Shortcuts] = WeakKeyDictionary()


def apply(
    tree: Tree,
    cells: Cells | LooseColumns,
    workers: Workers = ONE_THREAD,
    rows: np.ndarray | None = None,
    marks_divided: bool = False,
) -> np.ndarray:
    """The leaf of each row, or of each of `rows`.

    A divided row follows the heaviest children, or is marked by the number `tree.node_count`.
    """
    size = cells.n_rows if rows is None else len(rows)
    if len(tree.nodes) == 1:
        return np.zeros(size, np.intp)
    shortcuts, leaves = _shortcuts(tree), np.empty(cells.n_rows, np.intp)
    chosen, offsets = _ALL_ROWS if rows is None else rows, _NO_OFFSETS
    if rows is None and isinstance(cells, DenseCells) and cells.flat.nbytes > _CACHED_BYTES:
        offsets = block_offsets(cells, tree.used_columns, shortcuts.stride * BLOCK)
    if marks_divided:
        shortcuts = shortcuts._replace(divided_to=tree.node_count)

    def walk(cells: Cells, extent: tuple[np.ndarray, int, int], leaves: np.ndarray) -> None:
        _walk(tree.structure, shortcuts, cells, extent, offsets, np.empty((6, BLOCK), np.uint32), leaves)

    def work(start: int, stop: int) -> None:
        if isinstance(cells, LooseColumns):
            assert rows is None
            for part, dense in cells.blocks(start, stop):
                walk(dense, (_ALL_ROWS, 0, dense.n_rows), leaves[part])
        elif isinstance(cells, SparseCells):
            own = np.arange(start, stop) if rows is None else rows[start:stop]
            for block, dense in dense_blocks(cells, own, tree.used_columns, tree.n_features):
                walk(dense, (_ALL_ROWS, 0, len(block)), found := np.empty(len(block), np.intp))
                leaves[block] = found
        else:
            walk(cells, (chosen, start, stop), leaves)

    if size < BLOCK:
        work(0, size)
    else:
        workers.over_ranges(work, size, cost=8 * size)
    return leaves if rows is None else leaves[rows]


def predicted(
    tree: Tree,
    cells: Cells | LooseColumns,
    answers: np.ndarray,
    workers: Workers = ONE_THREAD,
    decide: Callable[[np.ndarray], np.ndarray] | None = None,
) -> np.ndarray:
    """For each row, its leaf's entry of `answers`; for a divided row, the mean over its leaves.

    Labels have no mean. For those, pass the function that made them from `tree.value`, as `decide`.
    """
    if not tree.divides:
        return answers.take(apply(tree, cells, workers), axis=0)
    assert not isinstance(cells, LooseColumns)
    leaves = apply(tree, cells, workers, marks_divided=True)
    result, divided = answers.take(leaves, axis=0, mode="clip"), np.flatnonzero(leaves == tree.node_count)
    if len(divided):
        means = mean_answers(tree, cells, divided, answers if decide is None else tree.value, workers)
        result[divided] = means if decide is None else decide(means)
    return result


def _shortcuts(tree: Tree) -> _Shortcuts:
    shortcuts = _SHORTCUTS.get(tree)
    if shortcuts is None:
        steps, level_bits = np.empty(tree.node_count + 1, _STEP), np.zeros((tree.node_count, 2), np.uint64)
        mean_depth = tree.nodes["n_rows"].sum() / max(tree.nodes["n_rows"][0], 1.0) - 1
        shortcuts = _Shortcuts(steps, level_bits, round(max(1.0, min(32.0, float(mean_depth)))))
        _fill_shortcuts(tree.structure, shortcuts)
        _SHORTCUTS[tree] = shortcuts
    return shortcuts


@kernel
def _fill_shortcuts(tree: Structure, out: _Shortcuts) -> None:
    for at in range(len(out.steps)):
        step = out.steps[at]
        step["threshold"], step["column"] = np.nan, 0
        step["next"][0] = step["next"][1] = step["next"][2] = at
        if at < len(tree.nodes) and tree.nodes[at]["n_children"]:
            node = tree.nodes[at]
            question, first = tree.questions[node["question"]], node["first_child"]
            step["column"], step["next"][0], step["next"][1] = question["column"], first, first + 1
            if question["kind"] == THRESHOLD:
                step["threshold"] = question["threshold"]
                if node["n_questions"] == 1 and not tree.divides:
                    step["next"][2] = first + node["missing_child"]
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
                leaves[row], goes_on = node, steps[node]["next"][0] != node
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
    step = steps[node]
    value, threshold = cell(cells, signed(row), step["column"]), step["threshold"]
    unordered = np.isnan(value) | np.isnan(threshold)
    return step["next"][unsigned(value > threshold) + unsigned(2) * unsigned(unordered)]


@inline
def _helped_step(tree: Structure, shortcuts: _Shortcuts, cells: Cells, node: np.uint32, row: int) -> int:
    """The child by any question."""
    step, bits = shortcuts.steps[node], shortcuts.level_bits[node]
    code = cell(cells, row, step["column"])
    bit = unsigned(signed(code if 0 <= code < 63 else 63.0))
    child = signed(bits[1] >> bit & unsigned(1))
    if not (bits[0] | bits[1]) >> bit & unsigned(1):
        child = choose_child(tree, tree.nodes[node], cells, row)
        if child == NO_ANSWER and shortcuts.divided_to:
            return shortcuts.divided_to
        child = tree.nodes[node]["missing_child"] if child == NO_ANSWER else child
    return step["next"][0] + child
