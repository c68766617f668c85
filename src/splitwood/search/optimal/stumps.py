"""The best single question on one column, for the rows on one side of a cut."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline
from splitwood.search.optimal.blocks import Blocks, move_cut
from splitwood.search.optimal.lines import MAX_LEVELS
from splitwood.search.optimal.losses import COUNT, Loss, add_row, leaf_loss, least_loss, weight_of, width
from splitwood.search.optimal.records import LEFT, Problem, Terms


class Scratch(NamedTuple):
    blocks: Blocks
    place: np.ndarray  # each row's position in the line
    whole: np.ndarray  # the side's sums
    sums: np.ndarray  # the side's sums in each block
    prefix: np.ndarray
    bound: np.ndarray
    running: np.ndarray
    spare: np.ndarray
    levels: np.ndarray
    placed: np.ndarray  # (levels placed, child, sums)


class Side(NamedTuple):
    """The rows on one side of a position in the line, and the best CHOICE for them so far."""

    which: int
    line: np.ndarray  # its rows
    position: int
    best: np.void


def empty_scratch(blocks: Blocks) -> Scratch:
    _, n_blocks, n_sums = blocks.total.shape
    return Scratch(
        blocks=blocks,
        place=np.zeros(blocks.of_row.shape[1], np.uint32),
        whole=np.zeros(n_sums),
        sums=np.zeros((n_blocks, n_sums)),
        prefix=np.zeros((n_blocks, n_sums)),
        bound=np.zeros(n_blocks),
        running=np.zeros(n_sums),
        spare=np.zeros(n_sums),
        levels=np.zeros(MAX_LEVELS + 1, np.int64),
        placed=np.zeros((MAX_LEVELS + 2, 2, n_sums)),
    )


@inline
def is_large_enough(loss: Loss, terms: Terms, sums: np.ndarray) -> bool:
    return sums[COUNT] >= terms.min_leaf_rows and weight_of(loss, sums) >= terms.min_leaf_weight


@inline
def _to_beat(terms: Terms, side: Side) -> float:
    """The loss that two leaves must go below."""
    return side.best["cost"] - 2 * terms.leaf_price - terms.tolerance


@inline
def _is_allowed(loss: Loss, terms: Terms, low: np.ndarray, scratch: Scratch) -> bool:
    for at in range(width(loss)):
        scratch.spare[at] = scratch.whole[at] - low[at]
    return (
        scratch.whole[COUNT] >= terms.min_split_rows
        and is_large_enough(loss, terms, low)
        and is_large_enough(loss, terms, scratch.spare)
    )


@inline
def choose(choice: np.void, cost: float, column: int, key: int, missing_left: bool) -> None:
    choice["cost"], choice["column"], choice["key"], choice["missing_left"] = cost, column, key, missing_left


@inline
def sum_side(loss: Loss, column: int, side: Side, scratch: Scratch) -> None:
    """Fills `scratch.sums` for a column."""
    blocks, sums = scratch.blocks, scratch.sums
    move_cut(loss, blocks, column, side.line, side.position)
    left, total = blocks.left[column], blocks.total[column]
    for block in range(blocks.n_blocks[column]):
        for at in range(width(loss)):
            sums[block, at] = left[block, at] if side.which == LEFT else total[block, at] - left[block, at]


@inline
def scan_column(problem: Problem, rows: np.ndarray, column: int, side: Side, scratch: Scratch) -> float:
    """Improves `side.best` where it can. Returns a floor for the loss of this column's questions."""
    sum_side(problem.loss, column, side, scratch)
    if problem.columns.is_category[column]:
        return _scan_subsets(problem, rows, column, side, scratch)
    return _scan_thresholds(problem, rows, column, side, scratch)


@inline
def _scan_thresholds(problem: Problem, rows: np.ndarray, column: int, side: Side, scratch: Scratch) -> float:
    (loss, terms, columns), blocks = problem, scratch.blocks
    rank, prefix, bound, running = columns.rank[column], scratch.prefix, scratch.bound, scratch.running
    has_missing = rank[rows[len(rows) - 1]] == columns.missing_rank[column]
    n_blocks = blocks.n_blocks[column] - has_missing
    floor = np.inf
    for missing_left in range(1 + (has_missing and scratch.sums[n_blocks, COUNT] > 0)):
        for at in range(width(loss)):
            prefix[0, at] = scratch.sums[n_blocks, at] if missing_left else 0.0
        lowest, first = np.inf, 0
        for index in range(n_blocks):
            block, following = np.uint64(index), np.uint64(index + 1)
            for at in range(width(loss)):
                prefix[following, at] = prefix[block, at] + scratch.sums[block, at]
            before = prefix[following if blocks.one_value[column, block] else block]
            bound[block] = least_loss(loss, before, prefix[following], scratch.whole, scratch.spare)
            if bound[block] < lowest:
                lowest, first = bound[block], index
        if lowest >= _to_beat(terms, side):
            floor = min(floor, lowest)
            continue

        # The most promising block goes first, and leaves few others worth opening.
        for turn in range(n_blocks):
            index = first if turn == 0 else turn - (turn <= first)
            if bound[index] >= _to_beat(terms, side):
                floor = min(floor, bound[index])
                continue
            start, stop = blocks.start[column, index], blocks.start[column, index + 1]
            one_value = blocks.one_value[column, index]
            for at in range(width(loss)):
                running[at] = prefix[index + one_value, at]
            for at in range(stop - 1 if one_value else start, stop):
                row = rows[np.uint64(at)]
                is_ours = (scratch.place[row] < side.position) == (side.which == LEFT)
                add_row(loss, running, row, np.float64(is_ours & (not one_value)))
                if at + 1 < stop and rank[row] == rank[rows[np.uint64(at + 1)]]:
                    continue
                value = least_loss(loss, running, running, scratch.whole, scratch.spare)
                floor = min(floor, value)
                if value < _to_beat(terms, side) and _is_allowed(loss, terms, running, scratch):
                    choose(side.best, value + 2 * terms.leaf_price, column, rank[row], missing_left == 1)
    return floor


@inline
def _scan_subsets(problem: Problem, rows: np.ndarray, column: int, side: Side, scratch: Scratch) -> float:
    """Places one level at a time; those not yet placed count as leaves."""
    (loss, terms, columns), blocks = problem, scratch.blocks
    levels, placed, unplaced = scratch.levels, scratch.placed, scratch.bound
    n_levels = 0
    for block in range(blocks.n_blocks[column]):
        levels[n_levels] = block
        n_levels += scratch.sums[block, COUNT] > 0
    unplaced[n_levels] = 0.0
    for level in range(n_levels - 1, -1, -1):
        unplaced[level] = unplaced[level + 1] + leaf_loss(loss, scratch.sums[levels[level]])
    if unplaced[0] >= _to_beat(terms, side):
        return unplaced[0]

    floor, level, on_right = np.inf, 0, 0
    while not on_right & 1:  # the first level stays on the left
        child = on_right >> level & 1
        for at in range(width(loss)):
            placed[level + 1, child, at] = placed[level, child, at] + scratch.sums[levels[level], at]
            placed[level + 1, 1 - child, at] = placed[level, 1 - child, at]
        value = leaf_loss(loss, placed[level + 1, 0]) + leaf_loss(loss, placed[level + 1, 1])
        value += unplaced[level + 1]
        if value < _to_beat(terms, side):
            if level + 1 < n_levels:
                level += 1
                continue
            if _is_allowed(loss, terms, placed[n_levels, 0], scratch):
                key = 0
                for at in range(n_levels):
                    rank = int(columns.rank[column, rows[blocks.start[column, levels[at]]]])
                    key |= (~on_right >> at & 1) << rank
                choose(side.best, value + 2 * terms.leaf_price, column, key, False)
        floor = min(floor, value)
        while on_right >> level & 1:
            on_right ^= 1 << level
            level -= 1
        on_right |= 1 << level
    return floor
