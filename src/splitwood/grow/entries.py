"""Dividing the entries of a batch among the children, and summing those up.

Each batch numbers its entries afresh, node by node, so that a node's targets lie together in the cache.
"""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.criteria.protocol import Criterion, mass, settle
from splitwood.grow.agenda import order_by_size
from splitwood.grow.options import Stops
from splitwood.grow.sapling import enter_node
from splitwood.intrinsics import on_stack
from splitwood.split.records import BATCH_NODE, MOST_CHILDREN, blank_records
from splitwood.tree.records import NO_ANSWER

# A part of a divided row must not round to zero: the criteria give no slot to a class without weight.
_LEAST_WEIGHT = 2.0**-600


class Entries(NamedTuple):
    nodes: np.ndarray
    rows: np.ndarray  # uint32
    masses: np.ndarray | None  # (entries, 2): weight, and share of a row


class Moves(NamedTuple):
    """Where each entry of a batch goes."""

    sides: np.ndarray  # int8: its child, or NO_ANSWER if it is divided
    shifts: np.ndarray  # int32: its next number less its number here; if divided, that in the first child


def blank_entries(n_nodes: int, n_entries: int, with_masses: bool) -> Entries:
    masses = np.empty((n_entries, 2)) if with_masses else None
    return Entries(blank_records((n_nodes,), BATCH_NODE), np.empty(n_entries, np.uint32), masses)


@kernel
def place_children(parents: np.ndarray) -> int:
    """Sets each parent's `next_start`. Returns how many entries the children have."""
    start = 0
    for at in range(unsigned(len(parents))):
        node = parents[at]
        size = node["stop"] - node["start"] + node["n_divided"] * (node["n_children"] - 1)
        node["next_start"], start = start, start + size * (node["n_children"] > 0)
    return start


@inline
def weigh_sides(masses: np.ndarray | None, sides: np.ndarray, node: np.void, weights: np.ndarray) -> int:
    """Fills in the weight that goes to each child. Returns how many entries have no side."""
    entries, unanswered = range(unsigned(node["start"]), unsigned(node["stop"])), 0
    if masses is None and node["n_children"] == 2:
        right = 0
        for entry in entries:
            right, unanswered = right + (sides[entry] == 1), unanswered + (sides[entry] == NO_ANSWER)
        weights[0], weights[1] = node["stop"] - node["start"] - right - unanswered, right
        return unanswered
    if node["n_children"] == 2:  # sums in memory would each wait for the one before
        low, high = 0.0, 0.0
        for entry in entries:
            side, weight = sides[entry], mass(masses, entry)[0]
            low, high = low + weight * (side == 0), high + weight * (side == 1)
            unanswered += side == NO_ANSWER
        weights[0], weights[1] = low, high
        return unanswered
    for child in range(node["n_children"]):
        weights[child] = 0.0
    for entry in entries:
        weights[unsigned(max(sides[entry], 0))] += mass(masses, entry)[0] * (sides[entry] >= 0)
        unanswered += sides[entry] == NO_ANSWER
    return unanswered


@inline
def _copy(
    rows: np.ndarray, masses: np.ndarray | None, entry: int, after: Entries, to: int, part: float
) -> None:
    after.rows[to] = rows[entry]
    if masses is not None:
        weight = masses[entry, 0] if part == 1 else max(masses[entry, 0] * part, _LEAST_WEIGHT)
        after.masses[to, 0], after.masses[to, 1] = weight, masses[entry, 1] * part  # type: ignore[index]


@inline
def _note_shift(moves: Moves, entry: int, to: int) -> None:
    if len(moves.shifts):  # only sorted keys need them
        moves.shifts[entry] = to - entry


@kernel
def regroup(before: Entries, moves: Moves, after: Entries, agenda: np.ndarray) -> None:
    """Fills `after` with the children of the nodes on the agenda."""
    weights, cursors = on_stack(MOST_CHILDREN, np.float64), on_stack(MOST_CHILDREN, np.int64)
    for at in agenda:
        node, start = before.nodes[at], before.nodes[at]["next_start"]
        entries = range(unsigned(node["start"]), unsigned(node["stop"]))
        if node["n_children"] == 0:
            continue
        weigh_sides(None, moves.sides, node, weights)
        for index in range(node["n_children"]):
            child = after.nodes[node["first_child"] + index]
            cursors[index] = start + node["n_divided"]
            child["start"] = child["key_start"] = start
            child["stop"] = child["key_stop"] = start = cursors[index] + signed(weights[index])
            child["lower"], child["upper"], child["tally"] = node["lower"], node["upper"], -1
            child["leaf_budget"] = node["leaf_budget"] - (node["n_children"] - 1)
        if node["n_children"] == 2 and node["n_divided"] == 0:
            left, right = unsigned(cursors[0]), unsigned(cursors[1])
            for entry in entries:
                side = unsigned(moves.sides[entry])
                to = right if side else left
                _note_shift(moves, entry, to)
                _copy(before.rows, before.masses, entry, after, to, 1.0)
                left, right = left + (side ^ unsigned(1)), right + side
            continue
        weigh_sides(before.masses, moves.sides, node, weights)
        answered, n_divided = 0.0, 0
        for index in range(node["n_children"]):
            answered += weights[index]
        for entry in entries:
            if moves.sides[entry] == NO_ANSWER:
                for index in range(node["n_children"]):
                    to = unsigned(after.nodes[node["first_child"] + index]["start"] + n_divided)
                    _copy(before.rows, before.masses, entry, after, to, weights[index] / answered)
                _note_shift(moves, entry, unsigned(after.nodes[node["first_child"]]["start"] + n_divided))
                n_divided += 1
            else:
                to = unsigned(cursors[moves.sides[entry]])
                _note_shift(moves, entry, to)
                _copy(before.rows, before.masses, entry, after, to, 1.0)
                cursors[moves.sides[entry]] += 1


class Ledger(NamedTuple):
    """Where the statistics of a batch's nodes go: record `first_id` on of the sapling."""

    records: np.ndarray
    value: np.ndarray
    first_id: int
    depth: int
    stops: Stops


@inline
def _sum_masses(masses: np.ndarray | None, node: np.void) -> None:
    if masses is None:
        node["weight"] = node["n_rows"] = node["effective_rows"] = node["stop"] - node["start"]
        return
    weight, n_rows, squares = 0.0, 0.0, 0.0
    for entry in range(unsigned(node["start"]), unsigned(node["stop"])):
        weight += masses[entry, 0]
        n_rows += masses[entry, 1]
        squares += masses[entry, 0] * masses[entry, 0]
    node["weight"], node["n_rows"] = weight, n_rows
    node["effective_rows"] = min(weight * weight / squares, n_rows) if squares > 0 else n_rows


@kernel
def summarise(
    criterion: Criterion,
    source: Criterion,
    entries: Entries,
    ledger: Ledger,
    sums: np.ndarray,
    agenda: np.ndarray,
) -> tuple[int, int]:
    """Gives an agenda of consecutive nodes their targets and statistics, and lists the open ones first.

    Returns how many are open, and how many entries those hold.
    """
    order_by_size(entries.nodes, agenda)
    n_open, n_entries = 0, 0
    for at in agenda:
        node = entries.nodes[at]
        node["id"], node["width"] = ledger.first_id + at, len(sums)
        _sum_masses(entries.masses, node)
        value = ledger.value[node["id"]]
        pure = settle(criterion, source, entries.rows, node, (value, sums))
        enter_node(ledger.records[node["id"]], value, node, pure, ledger.stops, ledger.depth)
        agenda[unsigned(n_open)] = at
        n_open += node["is_open"]
        n_entries += (node["stop"] - node["start"]) * node["is_open"]
    return n_open, n_entries
