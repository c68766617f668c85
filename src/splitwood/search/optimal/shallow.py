"""The best tree of depth at most two, in compiled code that can pause.

Each line is bisected. A cut that has been tried keeps a floor for each side and each column below it, so
most columns are not looked at again nearby.
"""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel
from splitwood.search.optimal.blocks import empty_blocks, fill_blocks, forget_line
from splitwood.search.optimal.lines import NO_MORE_LINES, Line, empty_line, key_of_cut, lay_line
from splitwood.search.optimal.losses import leaf_loss, width
from splitwood.search.optimal.records import CHOICE, LEFT, NO_COLUMN, RIGHT, Problem, Terms
from splitwood.search.optimal.stumps import (
    Scratch,
    Side,
    choose,
    empty_scratch,
    is_large_enough,
    scan_column,
    sum_side,
)

ROOT = 2  # after LEFT and RIGHT
_MAX_BISECTIONS = 34
_SUMS_BETWEEN_PAUSES = 20_000_000
_NOT_STARTED = -1

_PROGRESS = np.dtype(
    [
        ("turn", np.int64),  # of the root's column, in `favourites[ROOT]`
        ("variant", np.int64),  # of its next line
        ("top", np.int64),  # of the stack
        ("floor", np.float64),  # of the trees that have been dealt with
    ]
)


class Task(NamedTuple):
    order: np.ndarray
    max_leaves: int  # 1, 2 or 4; or 3, with the child that must be a leaf
    leaf_child: int
    known_floor: float


class Workspace(NamedTuple):
    scratch: Scratch
    line: Line
    progress: np.ndarray
    favourites: np.ndarray  # for LEFT, RIGHT and ROOT: the columns, with the latest winners first
    trial: np.ndarray  # a CHOICE for each side of the latest cut
    best: np.ndarray  # a CHOICE for LEFT, RIGHT and ROOT
    # Entry 0 is the cut up to which the line is done. The rest are tried cuts beyond it, the nearest on top.
    stack: np.ndarray
    floors: np.ndarray  # (entries, sides, columns + 1); the last is the floor of the side as a whole


def empty_workspace(n_columns: int, n_rows: int, n_sums: int) -> Workspace:
    return Workspace(
        empty_scratch(empty_blocks(n_columns, n_rows, n_sums)),
        empty_line(n_rows),
        progress=np.zeros(1, _PROGRESS),
        favourites=np.tile(np.arange(n_columns), (3, 1)),
        trial=np.zeros(2, CHOICE),
        best=np.zeros(3, CHOICE),
        stack=np.zeros(_MAX_BISECTIONS, np.int64),
        floors=np.zeros((_MAX_BISECTIONS, 2, n_columns + 1)),
    )


def begin(work: Workspace, limit: float) -> None:
    """Readies the workspace to look for a tree that costs less than `limit`."""
    work.progress[0] = (_NOT_STARTED, 0, 0, np.inf)
    work.best[ROOT] = (limit, NO_COLUMN, 0, False)


@kernel
def advance(problem: Problem, task: Task, work: Workspace) -> bool:
    """Searches for a fraction of a second. Returns whether the search is over."""
    progress, best, floors, stack = work.progress[0], work.best[ROOT], work.floors, work.stack
    (loss, terms, columns), (n_columns, n_rows) = problem, task.order.shape
    for _ in range(1 + _SUMS_BETWEEN_PAUSES // (n_columns * (n_rows + 1000) * width(loss))):
        # The first cut has every row on its left, and so finds the best tree of depth one.
        is_first, position = progress["turn"] == _NOT_STARTED, n_rows
        if is_first:
            fill_blocks(loss, columns, task.order, work.scratch.blocks)
            for row in task.order[0]:
                work.scratch.place[row] = 0
            _reset_stack(terms, work, 0)
            progress["top"] = 2
        elif best["cost"] - terms.tolerance <= task.known_floor:
            progress["floor"] = task.known_floor
            break
        elif _push_next_cut(problem, task, work):
            position = work.line.cuts[stack[progress["top"]]]
        else:
            break

        top, cost = progress["top"], 0.0
        for which in range(1 if is_first else 2):
            # Above `limit`, a side rules out every cut between this one and its neighbour.
            inner, outer = (0, top - 1) if which == LEFT else (top - 1, 0)
            limit = best["cost"] - (0.0 if is_first else floors[outer, 1 - which, n_columns])
            for column in range(n_columns + 1):
                floors[top, which, column] = floors[inner, which, column]
            side = Side(which, work.line.rows[:n_rows], position, work.trial[which])
            cost += _solve_side(problem, task, side, limit, work)

        if is_first:
            progress["turn"], progress["top"], progress["floor"] = 0, 0, floors[top, LEFT, n_columns]
            if cost < np.inf:
                _copy(work.trial[LEFT], best)
                work.best[LEFT]["column"] = work.best[RIGHT]["column"] = NO_COLUMN
            if task.max_leaves <= 2:
                return True
            continue
        floor = floors[top, LEFT, n_columns] + floors[top, RIGHT, n_columns]
        progress["floor"] = min(progress["floor"], floor)
        if cost < best["cost"] - terms.tolerance and n_rows >= terms.min_split_rows:
            column = work.favourites[ROOT, progress["turn"]]
            choose(
                best, cost, column, key_of_cut(columns, column, work.line, position), progress["variant"] == 2
            )
            _copy(work.trial[LEFT], work.best[LEFT])
            _copy(work.trial[RIGHT], work.best[RIGHT])
    else:
        return False
    _favour(work.favourites[ROOT], best["column"])
    return True


@inline
def _push_next_cut(problem: Problem, task: Task, work: Workspace) -> bool:
    """Moves past the cuts that cannot win, and stacks the next one to try. False if there is none."""
    progress, floors, stack = work.progress[0], work.floors, work.stack
    (_, terms, columns), (n_columns, n_rows) = problem, task.order.shape
    while progress["turn"] < n_columns:
        top = progress["top"]
        if top == 0:
            column = work.favourites[ROOT, progress["turn"]]
            n_cuts = lay_line(columns, task.order, column, progress["variant"], work.line)
            progress["variant"] += 1
            if n_cuts == NO_MORE_LINES:
                progress["turn"], progress["variant"] = progress["turn"] + 1, 0
            elif n_cuts > 0:
                for at in range(n_rows):
                    work.scratch.place[work.line.rows[at]] = at
                forget_line(work.scratch.blocks)
                _reset_stack(terms, work, n_cuts)
            continue
        if stack[top] - stack[0] > 1:
            floor = floors[0, LEFT, n_columns] + floors[top, RIGHT, n_columns]
            if floor < work.best[ROOT]["cost"] - terms.tolerance:
                stack[top + 1], progress["top"] = (stack[0] + stack[top]) >> 1, top + 1
                return True
            progress["floor"] = min(progress["floor"], floor)
        stack[0], progress["top"] = stack[top], top - 1
        for column in range(n_columns + 1):
            floors[0, LEFT, column] = floors[top, LEFT, column]
    return False


@inline
def _reset_stack(terms: Terms, work: Workspace, n_cuts: int) -> None:
    """Stacks the two ends of a line, beyond which there are no rows."""
    work.stack[0], work.stack[1], work.progress[0]["top"] = 0, n_cuts + 1, 1
    for column in range(work.floors.shape[2]):
        work.floors[0, LEFT, column] = work.floors[1, RIGHT, column] = terms.leaf_price


@inline
def _solve_side(problem: Problem, task: Task, side: Side, limit: float, work: Workspace) -> float:
    """The cost of the side's best leaf or stump, if it is below `limit`. Raises the side's floors."""
    (loss, terms, _), n_columns = problem, len(task.order)
    progress, scratch, favourites = work.progress[0], work.scratch, work.favourites[side.which]
    floors = work.floors[progress["top"], side.which]
    may_split = task.max_leaves > 1 and (progress["turn"] == _NOT_STARTED or side.which != task.leaf_child)

    sum_side(loss, n_columns, side, scratch)
    for at in range(width(loss)):
        scratch.whole[at] = scratch.sums[0, at]
    floor = leaf_loss(loss, scratch.whole) + terms.leaf_price
    choose(side.best, min(floor, limit), NO_COLUMN, 0, False)

    for turn in range(n_columns * may_split):
        column = favourites[turn]
        if floors[column] < side.best["cost"] - terms.tolerance:
            least = scan_column(problem, task.order[column], column, side, scratch)
            floors[column] = max(floors[column], least + 2 * terms.leaf_price)
        floor = min(floor, floors[column])
    floors[n_columns] = floor
    _favour(favourites, side.best["column"])
    is_found = side.best["cost"] < limit - terms.tolerance and is_large_enough(loss, terms, scratch.whole)
    return side.best["cost"] if is_found else np.inf


@inline
def _copy(source: np.void, target: np.void) -> None:
    choose(target, source["cost"], source["column"], source["key"], source["missing_left"])


@inline
def _favour(favourites: np.ndarray, column: int) -> None:
    """Moves a column to the front."""
    if column != NO_COLUMN:
        carried = column
        for at in range(len(favourites)):
            favourites[at], carried = carried, favourites[at]
            if carried == column:
                break
