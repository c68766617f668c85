"""Surrogates: questions on other columns that best mimic a node's own."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.criteria.protocol import ENTRY_MASK, mass
from splitwood.intrinsics import on_stack
from splitwood.split.midpoint import threshold_between
from splitwood.split.records import MOST_CHILDREN, ORDER_SHIFT, ROUNDING
from splitwood.split.thresholds import first_missing
from splitwood.table.cells import Cells, cell
from splitwood.tree.records import LEVELS, THRESHOLD, Structure

_FEWEST_ROWS = 2  # on each side of a surrogate threshold, as in rpart


class Routed(NamedTuple):
    """A batch whose entries have answered their nodes' own questions."""

    nodes: np.ndarray
    rows: np.ndarray
    masses: np.ndarray | None
    sides: np.ndarray  # each entry's child, or NO_ANSWER
    keys: np.ndarray
    columns: np.ndarray


@kernel
def find_surrogates(tree: Structure, batch: Routed, cells: Cells, most: int, agenda: np.ndarray) -> int:
    """Writes each node's surrogates after its question, best first. Returns how many levels they will hold.

    Until a surrogate is finished, its `start` is its column's place in the batch, and its `stop` is the
    position of its cut or the number of its levels. Those are left to `write_surrogate_levels`.
    """
    n_levels, weights, sizes = 0, on_stack(MOST_CHILDREN, np.float64), on_stack(MOST_CHILDREN, np.float64)
    for at in agenda:
        node, split = batch.nodes[at], tree.nodes[batch.nodes[at]["id"]]
        if node["n_children"] == 0:
            continue
        answered = _weigh_children(batch, node["start"], node["stop"], sizes, split["n_children"])
        majority, own = sizes[split["missing_child"]], tree.questions[split["question"]]
        for index in range(len(batch.columns)):
            column = batch.columns[index]
            if column["direction"] or (column["column"] == own["column"] and own["kind"] <= LEVELS):
                continue
            order = batch.keys[column["slot"]]
            present = node["start"], first_missing(order, node["start"], node["stop"])
            agreed, count, position, flipped = 0.0, 0, 0, False
            if column["is_category"]:
                agreed, count = _assign_levels(batch, order, present, split, weights, tree.levels[:0])
                if column["many_levels"] and count > 1:  # each level agrees with one of its rows by chance
                    luck = min((count - 1) / (node["effective_rows"] - 1), 1.0)
                    agreed -= (answered - majority) * np.sqrt(luck)
            elif split["n_children"] == 2:
                agreed, position, flipped = _best_cut(batch, order, *present, ROUNDING * answered)
            if not agreed > majority + ROUNDING * answered:
                continue
            place = _make_room(tree.questions, split, agreed / answered, column["column"], most)
            if place >= 0:
                question = tree.questions[place]
                question["kind"], question["column"] = LEVELS if count else THRESHOLD, column["column"]
                question["start"], question["stop"], question["flipped"] = index, count or position, flipped
                question["agreement"] = agreed / answered
                question["adjusted_agreement"] = (agreed - majority) / (answered - majority)
        for place in range(split["question"] + 1, split["question"] + split["n_questions"]):
            n_levels += _place_threshold(batch, cells, tree.questions[place])
    return n_levels


@inline
def _place_threshold(batch: Routed, cells: Cells, question: np.void) -> int:
    """Finishes a surrogate that was kept, if it is a threshold. Returns how many levels it has."""
    if question["kind"] == LEVELS:
        return question["stop"]
    order, position = batch.keys[batch.columns[question["start"]]["slot"]], question["stop"]
    low = cell(cells, batch.rows[order[position - 1] & ENTRY_MASK], question["column"])
    high = cell(cells, batch.rows[order[position] & ENTRY_MASK], question["column"])
    question["threshold"], question["start"], question["stop"] = threshold_between(low, high, 0.5), 0, 0
    return 0


@kernel
def write_surrogate_levels(tree: Structure, batch: Routed, n_levels: int) -> None:
    """Appends the levels of the categorical surrogates to the `n_levels` that the tree has."""
    weights = on_stack(MOST_CHILDREN, np.float64)
    for at in range(len(batch.nodes)):
        node, split = batch.nodes[at], tree.nodes[batch.nodes[at]["id"]]
        for place in range(split["question"] + 1, split["question"] + split["n_questions"]):
            question = tree.questions[place]
            if question["kind"] == LEVELS:
                order = batch.keys[batch.columns[question["start"]]["slot"]]
                extent = node["start"], first_missing(order, node["start"], node["stop"])
                question["start"], question["stop"] = n_levels, n_levels + question["stop"]
                _assign_levels(batch, order, extent, split, weights, tree.levels[n_levels : question["stop"]])
                n_levels = question["stop"]


@inline
def _weigh_children(batch: Routed, start: int, stop: int, sizes: np.ndarray, n_children: int) -> float:
    answered = 0.0
    for child in range(n_children):
        sizes[child] = 0.0
    for entry in range(start, stop):
        if batch.sides[entry] >= 0:
            sizes[batch.sides[entry]] += mass(batch.masses, entry)[0]
            answered += mass(batch.masses, entry)[0]
    return answered


@inline
def _counted(batch: Routed, key: int, lead: float, both: float) -> tuple[float, float]:
    side = signed(batch.sides[key & ENTRY_MASK])
    weight, answered = mass(batch.masses, key & ENTRY_MASK)[0], 1 + (side >> 1)
    return lead + weight * (answered - 2 * (side & answered)), both + weight * answered


@inline
def _best_cut(
    batch: Routed, order: np.ndarray, start: int, gap: int, tolerance: float
) -> tuple[float, int, bool]:
    """The weight that the best threshold sends the right way, its position, and whether it is flipped."""
    first, last, seen = start - 1, gap, 0
    while seen < _FEWEST_ROWS and first + 1 < gap:
        first += 1
        seen += batch.sides[order[first] & ENTRY_MASK] >= 0
    seen = 0
    while seen < _FEWEST_ROWS and last > start:
        last -= 1
        seen += batch.sides[order[last] & ENTRY_MASK] >= 0
    # `lead` is child 0's weight less child 1's, so far. The best cuts are where it peaks and dips.
    lead, both, peak, dip, peak_at, dip_at = 0.0, 0.0, -np.inf, np.inf, 0, 0
    first = min(max(first, start), gap)
    last = max(last, first)
    for at in range(start, first):
        lead, both = _counted(batch, order[at], lead, both)
    for at in range(unsigned(first), unsigned(last)):
        lead, both = _counted(batch, order[at], lead, both)
        is_cut = (order[at] ^ order[at + unsigned(1)]) >> ORDER_SHIFT != 0
        seen_lead = lead if is_cut else np.nan  # NaN is neither a peak nor a dip
        peak_at = signed(at) + 1 if seen_lead > peak + tolerance else peak_at
        dip_at = signed(at) + 1 if seen_lead < dip - tolerance else dip_at
        peak, dip = seen_lead if seen_lead > peak else peak, seen_lead if seen_lead < dip else dip
    for at in range(last, gap):
        lead, both = _counted(batch, order[at], lead, both)
    straight, crossed = (both - lead) / 2 + peak, (both + lead) / 2 - dip
    if crossed > straight + tolerance or (crossed >= straight - tolerance and dip_at < peak_at):
        return crossed, dip_at, True
    return straight, peak_at, False


@inline
def _assign_levels(
    batch: Routed,
    order: np.ndarray,
    extent: tuple[int, int],
    split: np.void,
    weights: np.ndarray,
    out: np.ndarray,
) -> tuple[float, int]:
    """Gives each level the child with most of its weight. Returns the weight that agrees, and the levels."""
    agreed, count, (at, gap) = 0.0, 0, extent
    while at < gap:
        code = order[at] >> ORDER_SHIFT
        for child in range(split["n_children"]):
            weights[child] = 0.0
        while at < gap and order[at] >> ORDER_SHIFT == code:
            entry = order[at] & ENTRY_MASK
            weights[max(batch.sides[entry], 0)] += mass(batch.masses, entry)[0] * (batch.sides[entry] >= 0)
            at += 1
        taker = split["missing_child"]
        for child in range(split["n_children"]):
            taker = child if weights[child] > weights[taker] * (1 + ROUNDING) else taker
        if weights[taker] > 0:
            if len(out):
                out[count]["code"], out[count]["child"] = code, taker
            agreed, count = agreed + weights[taker], count + 1
    return agreed, count


@inline
def _make_room(questions: np.ndarray, split: np.void, agreement: float, column: int, most: int) -> int:
    """The place among the node's surrogates for a new one, with the worse moved down; -1 if too weak."""
    first, place = split["question"] + 1, split["question"] + split["n_questions"]
    while place > first:
        ahead = questions[place - 1]
        lead = agreement - ahead["agreement"]
        if lead < -ROUNDING or (lead <= ROUNDING and column > ahead["column"]):
            break
        if place < first + most:
            questions[place] = ahead
        place -= 1
    if place >= first + most:
        return -1
    split["n_questions"] = min(split["n_questions"] + 1, most + 1)
    return place
