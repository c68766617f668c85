"""Rows walked from the root to their leaves."""

from collections.abc import Callable

import numpy as np

from splitwood.compiled import kernel, signed, unsigned
from splitwood.table.cells import BLOCK, Cells, DenseCells, SparseCells, block_offsets, expect
from splitwood.table.loose import LooseColumns
from splitwood.table.sparse import dense_blocks
from splitwood.threads import ONE_THREAD, Workers
from splitwood.tree.divided import mean_answers
from splitwood.tree.records import Structure
from splitwood.tree.shortcuts import Shortcuts, helped_step, quick_step, shortcuts_of
from splitwood.tree.tree import Tree

_LATER_STRIDE = 4
_CACHED_BYTES = 2**22  # a larger table is loaded ahead

_ALL_ROWS = np.zeros(0, np.intp)
_NO_OFFSETS = np.zeros(0, np.int64)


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
    shortcuts, leaves = shortcuts_of(tree, marks_divided), np.empty(cells.n_rows, np.intp)
    chosen, offsets = _ALL_ROWS if rows is None else rows, _NO_OFFSETS
    if rows is None and isinstance(cells, DenseCells) and cells.flat.nbytes > _CACHED_BYTES:
        offsets = block_offsets(cells, tree.used_columns, shortcuts.stride * BLOCK)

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


@kernel
def _walk(
    tree: Structure,
    shortcuts: Shortcuts,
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
                    nodes[lane] = quick_step(steps, cells, earlier[lane], rows[lane])
                    expect(cells, first + BLOCK, offsets[turn + lane])
                for lane in range(n_loads, n_walking):
                    nodes[lane] = quick_step(steps, cells, earlier[lane], rows[lane])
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
                nodes[lane] = helped_step(tree, shortcuts, cells, nodes[lane], signed(rows[lane]))
            stride, n_walking = 1 if n_stuck * unsigned(4) > n_walking else _LATER_STRIDE, going_on
            n_helped += signed(n_stuck)
