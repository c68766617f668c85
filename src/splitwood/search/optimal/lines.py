"""Lines: orders of a node's rows in which each question is a cut between neighbours.

Along a line the left side only gains rows and the right side only loses them. So all the cuts between
two others cost at least the best tree left of the first plus the best tree right of the second.

A numeric column has one line, and a second with its missing rows first. A category's subsets are covered
by a symmetric chain decomposition: 462 lines for the 2,047 subsets of 12 levels.
"""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel
from splitwood.search.optimal.records import Columns

MAX_LEVELS = 12
NO_MORE_LINES = -1


class Line(NamedTuple):
    rows: np.ndarray
    cuts: np.ndarray  # how many rows each cut has to its left; the first is 0 and the last is all
    level_start: np.ndarray


def empty_line(n_rows: int) -> Line:
    return Line(
        np.empty(n_rows, np.uint32), np.empty(n_rows + 2, np.int64), np.empty(MAX_LEVELS + 2, np.int64)
    )


@kernel
def lay_line(columns: Columns, order: np.ndarray, column: int, variant: int, line: Line) -> int:
    """Fills in a column's line number `variant`, and counts the cuts that divide it. Some have none."""
    if columns.is_category[column]:
        n_cuts = _lay_levels(columns.rank[column], order[column], variant, line)
    else:
        n_cuts = _lay_values(columns.rank[column], order[column], columns.missing_rank[column], variant, line)
    line.cuts[0], line.cuts[n_cuts + 1] = 0, order.shape[1]
    return n_cuts


@inline
def _lay_values(rank: np.ndarray, rows: np.ndarray, missing_rank: int, variant: int, line: Line) -> int:
    n_moved = 0
    while variant == 1 and n_moved < len(rows) and rank[rows[len(rows) - 1 - n_moved]] == missing_rank:
        line.rows[n_moved] = rows[len(rows) - 1 - n_moved]
        n_moved += 1
    if variant > 0 and n_moved == 0:
        return NO_MORE_LINES
    n_cuts, previous = 0, rank[rows[0]]
    for at in range(len(rows) - n_moved):
        row = rows[at]
        line.rows[np.uint64(n_moved + at)] = row
        line.cuts[np.uint64(n_cuts + 1)] = n_moved + at
        n_cuts += rank[row] != previous
        previous = rank[row]
    return n_cuts


@inline
def _lay_levels(rank: np.ndarray, rows: np.ndarray, variant: int, line: Line) -> int:
    """The chain whose smallest subset has the bits `variant`. The last level always goes right."""
    start, n_levels = line.level_start, 0
    start[0] = 0
    while start[n_levels] < len(rows):
        start[n_levels + 1] = end_of_run(rank, rows, start[n_levels])
        n_levels += 1
    if variant >> (n_levels - 1):
        return NO_MORE_LINES

    # Read 0 as an opening bracket and 1 as a closing one. The chain adds the unclosed levels in turn.
    unclosed = 0
    for level in range(n_levels - 1):
        if not variant >> level & 1:
            unclosed |= 1 << level
        elif unclosed:
            latest = level
            while not unclosed >> latest:
                latest -= 1
            unclosed ^= 1 << latest
        else:
            return 0

    filled, n_cuts = 0, 0
    for stage, members in enumerate((variant, unclosed, ~(variant | unclosed))):
        for level in range(n_levels):
            if members >> level & 1:
                for at in range(start[level], start[level + 1]):
                    line.rows[filled] = rows[at]
                    filled += 1
                if stage == 1 or (stage == 0 and variant >> level == 1):
                    n_cuts += 1
                    line.cuts[n_cuts] = filled
    return n_cuts


@inline
def end_of_run(rank: np.ndarray, rows: np.ndarray, first: int) -> int:
    low, high = first, len(rows)
    while high - low > 1:
        middle = (low + high) >> 1
        if rank[rows[middle]] == rank[rows[first]]:
            low = middle
        else:
            high = middle
    return high


@inline
def key_of_cut(columns: Columns, column: int, line: Line, position: int) -> int:
    """The key of the Cut that sends a line's first `position` rows left."""
    rank = columns.rank[column]
    if not columns.is_category[column]:
        return int(rank[line.rows[position - 1]])
    key, at = 0, 0
    while at < position:
        key |= 1 << int(rank[line.rows[at]])
        at = end_of_run(rank, line.rows[:position], at)
    return key


def divided(order: np.ndarray, left_rows: np.ndarray, n_table_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The orders of a node's two children."""
    goes_left = np.zeros(n_table_rows, np.bool_)
    goes_left[left_rows] = True
    n_left = len(order) * len(left_rows)
    left, right = np.empty(n_left + 1, np.uint32), np.empty(order.size - n_left + 1, np.uint32)
    _divide(order.ravel(), goes_left, left, right)
    return left[:-1].reshape(len(order), -1), right[:-1].reshape(len(order), -1)


@kernel
def _divide(rows: np.ndarray, goes_left: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Writes each row to both sides and keeps one, so as not to branch. Each side needs one spare place."""
    n_left = 0
    for at, row in enumerate(rows):
        left[np.uint64(n_left)] = right[np.uint64(at - n_left)] = row
        n_left += goes_left[row]
