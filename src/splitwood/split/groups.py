"""The best split of one column, given the sums of each of its bins, levels or distinct values."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, unsigned
from splitwood.criteria.protocol import Criterion, clear, ordering_slot
from splitwood.intrinsics import fresh_sums
from splitwood.split.contest import Contest, Cut, accept, noise_discount, rival
from splitwood.split.multiway import offer_multiway
from splitwood.split.records import TOTAL_SUMS, Scratch, Search
from splitwood.split.scan import Groups, Run, add_items, copy_sums, scan
from splitwood.split.sorting import LARGEST_KEY, sort_groups
from splitwood.split.subsets import best_subset, could_beat, write_levels


class Summed(NamedTuple):
    """A node's groups: rows `Scratch.order[:size]` of `table`, in the column's order."""

    table: np.ndarray
    size: int
    has_missing: bool  # if so, they are the last group
    codes: np.ndarray  # by row of the table, the level
    bounds: np.ndarray  # by row of the table, the least and the greatest value
    total: np.ndarray  # the sums of all the groups, or empty where they are not known


@inline
def search_groups(
    criterion: Criterion,
    summed: Summed,
    contest: Contest,
    search: Search,
    scratch: Scratch,
    subsets: bool | None,
    many_subsets: bool | None,
    multiway: bool | None,
) -> None:
    """Offers the column's splits to the node.

    The last three are a `LevelCode`. Numba drops the code behind an argument that is None, but not a field.
    """
    n_present = summed.size - summed.has_missing
    count = summed.size if contest.rules.learns_missing else n_present
    if count < 2:
        return
    is_category, groups = contest.column["is_category"], Groups(summed.table, scratch.order)
    total = fresh_sums(criterion, scratch.sums[TOTAL_SUMS, : contest.width])
    if len(summed.total) and count == summed.size:
        copy_sums(total, summed.total)
    else:
        clear(criterion, total, contest.node)
        add_items(groups, criterion, total, 0, count)
    discount = noise_discount(contest, count)
    cut, run = rival(contest, discount), Run(0, n_present, count, 0)
    slot = ordering_slot(criterion, contest.width)
    if is_category:
        if multiway is not None and contest.rules.multiway:
            offer_multiway(
                criterion, groups, summed.codes, (count, count > n_present), contest, search, scratch
            )
        if not could_beat(criterion, groups, count, total, contest, scratch.order_keys, cut):
            return
        run = Run(0, count, count, contest.permit % (count - 1) + 1 if contest.permit else 0)
        if slot or contest.permit:
            _order_levels(groups, count, slot, contest, scratch.order_keys)
    if subsets is not None and is_category and not (slot or contest.permit):
        cut = best_subset(criterion, groups, count, contest, scratch, cut, many_subsets)
    else:
        cut = scan(criterion, groups, run, total, contest, scratch, cut)
    best = contest.best
    if cut.position >= 0:
        accept(best, contest.column, cut, discount)
        if is_category:
            for at in range(count):
                scratch.sides[at] = at >= cut.position
            best["pool"] = contest.pool
            levels = search.levels[contest.pool, contest.node["start"] :]
            write_levels(best, summed.codes, count, count > n_present, scratch, levels)
        else:
            _write_threshold(best, summed, scratch.order, run, cut)


@inline
def _write_threshold(best: np.void, summed: Summed, order: np.ndarray, run: Run, cut: Cut) -> None:
    best["low"] = summed.bounds[order[cut.position - 1], 1]
    best["high"] = summed.bounds[order[cut.position], 0] if cut.position < run.gap else np.nan
    best["place"] = summed.codes[order[cut.position]]
    if run.stop > run.gap:
        best["missing_child"] = not cut.missing_left


@inline
def _order_levels(groups: Groups, count: int, slot: int, contest: Contest, keys: np.ndarray) -> None:
    """By mean target or, for the random splitter, by a hash of its draw."""
    spread = 0.0
    for at in range(count):
        sums = groups.table[groups.order[at]]
        keys[at] = sums[slot] / sums[0]
        spread = max(spread, abs(keys[at]))
    # Means that differ by rounding alone must tie, or the order of the rows could change the tree.
    scale = LARGEST_KEY / max(
        spread, np.sqrt(contest.node["loss"] / contest.node["weight"]) * 2.0**-12, 1e-290
    )
    for at in range(count if contest.permit else 0):
        mixed = unsigned(contest.permit * 65599 + at) * unsigned(0x9E3779B97F4A7C15)
        keys[at] = (mixed ^ (mixed >> unsigned(29))) * unsigned(0xBF58476D1CE4E5B9) >> unsigned(32)
    sort_groups(groups.order, keys, 1.0 if contest.permit else scale, count)
