"""Thresholds on a sparse table. A node's keys are its non-zero cells, by column and then by value."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import kernel, unsigned
from splitwood.criteria.protocol import Criterion, sum_node
from splitwood.intrinsics import fresh_sums
from splitwood.split.contest import contest_for, is_settled
from splitwood.split.groups import Summed, search_groups
from splitwood.split.histograms import wipe
from splitwood.split.level_runs import sum_runs
from splitwood.split.records import NODE_SUMS, ORDER_SHIFT, Scratch, Search


class Places(NamedTuple):
    """What the order in a key stands for. It counts the distinct values of all columns."""

    column: np.ndarray
    column_stop: np.ndarray  # by column, the first key that lies past it
    bounds: np.ndarray  # (places, 2): the least and the greatest value; NaN for missing


@kernel
def search_sparse(
    criterion: Criterion,
    search: Search,
    columns: np.ndarray,
    scratch: Scratch,
    keys: np.ndarray,
    places: Places,
    bounds: np.ndarray,
) -> None:
    for at in search.agenda:
        node = search.nodes[at]
        if not node["is_open"]:
            continue
        width, stop = node["width"], node["key_start"]
        node_sums = fresh_sums(criterion, scratch.sums[NODE_SUMS, :width])
        sum_node(criterion, node, node_sums)
        while stop < node["key_stop"]:
            first, column = stop, places.column[keys[stop] >> ORDER_SHIFT]
            while stop < node["key_stop"] and keys[unsigned(stop)] < places.column_stop[column]:
                stop += 1
            contest = contest_for(search, at, columns[column], width)
            if is_settled(contest):
                continue
            count, n_negative = sum_runs(criterion, keys, first, stop, scratch), 0
            for group in range(unsigned(count)):
                place = unsigned(scratch.codes[group])
                bounds[group, 0], bounds[group, 1] = places.bounds[place, 0], places.bounds[place, 1]
                n_negative += bounds[group, 0] < 0
            has_missing = np.isnan(bounds[count - 1, 0])
            if stop - first < node["stop"] - node["start"]:  # the zeros are what is left of the node
                zeros = scratch.table[count]
                for slot in range(len(node_sums)):
                    rest = node_sums[slot]
                    for group in range(unsigned(count)):
                        rest -= scratch.table[group, slot]
                    zeros[slot] = rest
                for group in range(n_negative, count):
                    scratch.order[unsigned(group + 1)] = group
                scratch.order[n_negative], bounds[count, 0], bounds[count, 1] = count, 0.0, 0.0
                count += 1
            summed = Summed(scratch.table, count, has_missing, scratch.codes, bounds, node_sums)
            search_groups(criterion, summed, contest, search, scratch, None, None, None)
            wipe(criterion, scratch.table, scratch.order, count, width)
