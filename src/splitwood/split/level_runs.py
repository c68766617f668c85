"""Level subsets on sorted columns, whose cost follows the node's rows however many levels there are."""

import numpy as np

from splitwood.compiled import inline, kernel, spliced, unsigned
from splitwood.criteria.median import Median
from splitwood.criteria.protocol import ENTRY_MASK, Criterion, add, read
from splitwood.criteria.vector import Vector
from splitwood.split.contest import Contest, contest_for, is_settled
from splitwood.split.groups import Summed, search_groups
from splitwood.split.histograms import wipe
from splitwood.split.records import MISSING_ORDER, ORDER_SHIFT, LevelCode, Scratch, Search

# Absolute error scores a subset at this many of the node's targets: all of them, or evenly spaced ranks.
GRID_POINTS = 128


@inline
def group_of(keys: np.ndarray, at: int, first: int, count: int, scratch: Scratch) -> int:
    """The number of groups once `keys[at]` is counted. It belongs to the last."""
    count += at == first or (keys[unsigned(at)] ^ keys[unsigned(at - 1)]) >> ORDER_SHIFT != 0
    scratch.order[unsigned(count - 1)] = count - 1
    scratch.codes[unsigned(count - 1)] = keys[unsigned(at)] >> ORDER_SHIFT
    return count


@inline
def sum_runs(criterion: Criterion, keys: np.ndarray, first: int, stop: int, scratch: Scratch) -> int:
    """Sums each run of equal values into a row of the scratch table. Returns their number."""
    count = 0
    for at in range(first, stop):
        count = group_of(keys, at, first, count, scratch)
        add(criterion, scratch.table[unsigned(count - 1)], read(criterion, keys[unsigned(at)] & ENTRY_MASK))
    return count


@spliced
def _offer_levels(
    criterion: Criterion,
    count: int,
    has_missing: bool,
    contest: Contest,
    search: Search,
    scratch: Scratch,
    code: LevelCode,
) -> None:
    """Searches the levels that are summed in the scratch table, and wipes it."""
    summed = Summed(scratch.table, count, has_missing, scratch.codes, scratch.table, scratch.order_keys[:0])
    search_groups(criterion, summed, contest, search, scratch, code.subsets, code.many_subsets, code.multiway)
    wipe(criterion, scratch.table, scratch.order, count, contest.width)


@kernel
def search_level_runs(
    criterion: Criterion,
    search: Search,
    columns: np.ndarray,
    scratch: Scratch,
    keys: np.ndarray,
    code: LevelCode,
) -> None:
    for at in search.agenda:
        node = search.nodes[at]
        for index in range(len(columns) * node["is_open"]):
            column = columns[index]
            contest, order = contest_for(search, at, column, node["width"]), keys[column["slot"]]
            last = order[node["stop"] - 1] >> ORDER_SHIFT
            if is_settled(contest) or order[node["start"]] >> ORDER_SHIFT == last:
                continue
            count = sum_runs(criterion, order, node["start"], node["stop"], scratch)
            _offer_levels(criterion, count, last == MISSING_ORDER, contest, search, scratch, code)


@kernel
def search_median_levels(
    median: Median,
    search: Search,
    columns: np.ndarray,
    scratch: Scratch,
    keys: np.ndarray,
    code: LevelCode,
    on_grid: Vector,
    cell_of_rank: np.ndarray,
) -> None:
    """Absolute error as sums: a level's loss at each constant of a grid. A subset's loss is their least."""
    grid = on_grid.targets[0]
    for at in search.agenda:
        node = search.nodes[at]
        if not node["is_open"]:
            continue
        width = _lay_grid(median, node, grid, on_grid.ends, cell_of_rank)
        for index in range(len(columns)):
            column = columns[index]
            contest, order = contest_for(search, at, column, width), keys[column["slot"]]
            last = order[node["stop"] - 1] >> ORDER_SHIFT
            if is_settled(contest) or order[node["start"]] >> ORDER_SHIFT == last:
                continue
            count = 0
            for place in range(node["start"], node["stop"]):
                count = group_of(order, place, node["start"], count, scratch)
                _add_distances(
                    median, order[place] & ENTRY_MASK, on_grid, cell_of_rank, scratch.table[count - 1]
                )
            for group in range(count):
                _accumulate_distances(grid, on_grid.ends, scratch.table[group])
            _offer_levels(on_grid, count, last == MISSING_ORDER, contest, search, scratch, code)


@inline
def _lay_grid(
    median: Median, node: np.void, grid: np.ndarray, ends: np.ndarray, cell_of_rank: np.ndarray
) -> int:
    """Fills `grid` by slot, with the least and greatest target among its points. Returns the sums' width."""
    slot, most = 1, (len(grid) - 2) // len(ends)
    for output in range(len(ends)):
        ranked, n_distinct = median.ranked[output], 1
        for rank in range(node["start"] + 1, node["stop"]):
            n_distinct += ranked[rank, 0] != ranked[rank - 1, 0]
        first, passed = slot + 1, 0.0
        for rank in range(node["start"], node["stop"]):
            is_due = n_distinct <= most or passed * (most - 2) >= (slot + 1 - first) * node["weight"]
            is_due |= ranked[rank, 0] == ranked[node["stop"] - 1, 0]
            if slot < first or (is_due and ranked[rank, 0] != grid[slot]):
                slot += 1
                grid[slot] = ranked[rank, 0]
            cell_of_rank[output, rank] = slot
            passed += ranked[rank, 1]
        ends[output] = slot + 1
    return slot + 1


@inline
def _add_distances(
    median: Median, entry: int, on_grid: Vector, cell_of_rank: np.ndarray, sums: np.ndarray
) -> None:
    """Shares an entry's weight between the grid points on either side, which keeps its distance from each."""
    weight, grid = median.masses[entry, 0], on_grid.targets[0]
    sums[0] += weight
    sums[1] += median.masses[entry, 1]
    for output in range(len(on_grid.ends)):
        rank = median.ranks[output, entry]
        slot, target = cell_of_rank[output, rank], median.ranked[output, rank, 0]
        upper = 0.0
        if target > grid[slot]:
            upper = weight * (target - grid[slot]) / (grid[slot + 1] - grid[slot])
            sums[slot + 1] += upper
        sums[slot] += weight - upper


@inline
def _accumulate_distances(grid: np.ndarray, ends: np.ndarray, sums: np.ndarray) -> None:
    """Turns the weight at each grid point into the loss of predicting that point."""
    first = 2
    for output in range(len(ends)):
        loss, below = 0.0, 0.0
        for slot in range(first, ends[output]):
            loss += sums[slot] * (grid[slot] - grid[first])
        for slot in range(first, ends[output]):
            loss += (2 * below - sums[0]) * (grid[slot] - grid[max(slot - 1, first)])
            below += sums[slot]
            sums[slot] = loss
        first = ends[output]
