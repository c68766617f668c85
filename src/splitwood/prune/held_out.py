"""One fold's held-out rows, scored at every alpha in a single climb from their leaves to the root."""

import heapq
from typing import NamedTuple

import numpy as np

from splitwood.compiled import allocating_kernel, inline, kernel
from splitwood.criteria.row_loss import RowLoss, row_loss
from splitwood.prune.shrinkage import shrunk_values
from splitwood.prune.weakest_link import Links
from splitwood.table.cells import Cells
from splitwood.tree.divided import Arrivals, arrivals, row_blocks
from splitwood.tree.walk import apply

# The sums that are kept for each alpha and each strength of shrinkage.
LOSS, SQUARED_LOSS, MISS = range(3)


class Judge(NamedTuple):
    """How held-out rows are scored."""

    scorer: RowLoss
    miss_measure: int  # errors or squared error, for the accuracy or R² that people read
    weights: np.ndarray
    loss_unit: float  # of about the losses' size, so that their squares stay in range


class _Ladder(NamedTuple):
    until: np.ndarray  # by node, the first alpha at which an ancestor answers for it
    heir: np.ndarray  # that ancestor
    values: np.ndarray


def held_out_sums(
    links: Links, cells: Cells, rows: np.ndarray, judge: Judge, probes: np.ndarray, strengths: np.ndarray
) -> np.ndarray:
    """Weighted sums over `rows`, as (alphas, strengths, 3)."""
    tree = links.tree
    until = np.append(len(probes), links.first_collapsed(probes)[tree.parent[1:]])
    ladder = _Ladder(until, tree.parent.copy(), np.ascontiguousarray(shrunk_values(tree, strengths)))
    _skip_fleeting(ladder)
    changes = np.zeros((len(probes) + 1, len(strengths), 3))
    if not tree.divides:
        _climb(ladder, apply(tree, cells, rows=rows), rows, judge, changes)
    for block in row_blocks(tree, rows) if tree.divides else ():
        _climb_divided(ladder, arrivals(tree, cells, block), block, judge, changes)
    return np.cumsum(changes[:-1], axis=0)


@kernel
def _skip_fleeting(ladder: _Ladder) -> None:
    """An ancestor that is itself replaced at the same alpha never answers."""
    for node in range(1, len(ladder.heir)):
        parent = ladder.heir[node]
        if parent > 0 and ladder.until[parent] == ladder.until[node]:
            ladder.heir[node] = ladder.heir[parent]


@inline
def _score(
    judge: Judge, row: int, predictions: np.ndarray, first: int, stop: int, changes: np.ndarray
) -> None:
    """Adds a row's losses to alphas first:stop."""
    weight = judge.weights[row]
    for strength in range(len(predictions)):
        loss = row_loss(judge.scorer, judge.scorer.measure, row, predictions[strength]) / judge.loss_unit
        miss = row_loss(judge.scorer, judge.miss_measure, row, predictions[strength])
        for part, amount in ((LOSS, loss), (SQUARED_LOSS, loss * loss), (MISS, miss)):
            changes[first, strength, part] += weight * amount
            changes[stop, strength, part] -= weight * amount


@kernel
def _climb(ladder: _Ladder, leaves: np.ndarray, rows: np.ndarray, judge: Judge, changes: np.ndarray) -> None:
    for at in range(len(rows)):
        node, first = leaves[at], 0
        while first < len(changes) - 1:
            if ladder.until[node] > first:
                _score(judge, rows[at], ladder.values[node], first, ladder.until[node], changes)
            node, first = ladder.heir[node], ladder.until[node]


@allocating_kernel
def _climb_divided(
    ladder: _Ladder, reached: Arrivals, rows: np.ndarray, judge: Judge, changes: np.ndarray
) -> None:
    """A divided row climbs from all of its leaves, and its prediction changes whenever any part moves up."""
    values = ladder.values.reshape(len(ladder.heir), -1)
    mixture, shares = np.empty(values.shape[1]), np.zeros(len(ladder.heir))
    predictions = mixture.reshape(ladder.values.shape[1:])
    for at in range(len(rows)):
        mixture[:], first = 0.0, 0
        parts = [(ladder.until[0], 0) for _ in range(0)]
        for arrival in range(reached.start[at], reached.start[at + 1]):
            leaf = reached.leaf[arrival]
            shares[leaf] = reached.share[arrival]
            parts.append((ladder.until[leaf], leaf))
            for slot in range(len(mixture)):
                mixture[slot] += shares[leaf] * values[leaf, slot]
        heapq.heapify(parts)
        while parts:
            stop, node = heapq.heappop(parts)
            if stop > first:
                _score(judge, rows[at], predictions, first, stop, changes)
            first, heir, share, shares[node] = stop, ladder.heir[node], shares[node], 0.0
            if stop < len(changes) - 1 and share > 0:
                if shares[heir] == 0:
                    heapq.heappush(parts, (ladder.until[heir], heir))
                shares[heir] += share
                for slot in range(len(mixture)):
                    mixture[slot] += share * (values[heir, slot] - values[node, slot])
