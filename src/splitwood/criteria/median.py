"""Absolute error, the one criterion whose sums do not subtract.

The entries that have been added are bits in the order of their targets. The median is a position among
those bits, and each new entry moves it by about one. Only one vector of sums can be in use at a time.
"""

from typing import Any, NamedTuple

import numpy as np

from splitwood.compiled import inline, signed, unsigned
from splitwood.criteria.protocol import Entry, mass
from splitwood.intrinsics import highest_bit, lowest_bit

# After the weight and the rows, each output has these slots. "Below" means before the median's position.
_ORIGIN, _SUM, _WEIGHT_BELOW, _SUM_BELOW, _POSITION = range(5)
_SLOTS = 5
_ONE = unsigned(1)
_ALL = ~unsigned(0)


@inline
def _next_set(bits: np.ndarray, position: int) -> int:
    """`bits[0]` has a bit for each entry, and `bits[1]` a bit for each word of those that is not zero."""
    word = (position + 1) >> 6
    later = bits[0, word] & (_ALL << unsigned((position + 1) & 63))
    if later == 0:
        group = (word + 1) >> 6
        words = bits[1, group] & (_ALL << unsigned((word + 1) & 63))
        while words == 0:
            group += 1
            words = bits[1, group]
        word = (group << 6) + lowest_bit(words)
        later = bits[0, word]
    return (word << 6) + lowest_bit(later)


@inline
def _previous_set(bits: np.ndarray, position: int) -> int:
    word = position >> 6
    earlier = bits[0, word] & ~(_ALL << unsigned(position & 63))
    if earlier == 0:
        group = word >> 6
        words = bits[1, group] & ~(_ALL << unsigned(word & 63))
        while words == 0:
            group -= 1
            words = bits[1, group]
        word = (group << 6) + highest_bit(words)
        earlier = bits[0, word]
    return (word << 6) + highest_bit(earlier)


@inline
def _add(self: "Median", sums: np.ndarray, entry: Entry) -> None:
    weight, first = entry[0], sums[0] == 0
    sums[0] += weight
    sums[1] += entry[1]
    half = sums[0] / 2
    for output in range(len(self.ranked)):
        ranked, bits, at = self.ranked[output], self.scratch[output], 2 + _SLOTS * output
        rank = signed(self.ranks[output, entry[2]])
        bits[0, unsigned(rank >> 6)] |= _ONE << unsigned(rank & 63)
        bits[1, unsigned(rank >> 12)] |= _ONE << unsigned((rank >> 6) & 63)
        origin, position = sums[at + _ORIGIN], rank if first else signed(sums[at + _POSITION])
        weighted = weight * (ranked[unsigned(rank), 0] - origin)
        below = np.float64(rank < position)
        weight_below = sums[at + _WEIGHT_BELOW] + below * weight
        sum_below = sums[at + _SUM_BELOW] + below * weighted
        while weight_below > half:
            position = _previous_set(bits, position)
            weight_below -= ranked[position, 1]
            sum_below -= ranked[position, 1] * (ranked[position, 0] - origin)
        while weight_below + ranked[position, 1] < half:
            weight_below += ranked[position, 1]
            sum_below += ranked[position, 1] * (ranked[position, 0] - origin)
            position = _next_set(bits, position)
        sums[at + _SUM] += weighted
        sums[at + _WEIGHT_BELOW] = weight_below
        sums[at + _SUM_BELOW] = sum_below
        sums[at + _POSITION] = position


@inline
def _clear(self: "Median", sums: np.ndarray, node: np.void) -> None:
    for slot in range(len(sums)):
        sums[slot] = 0.0
    for output in range(len(self.ranked)):
        sums[2 + _SLOTS * output + _ORIGIN] = self.ranked[output, (node["start"] + node["stop"]) >> 1, 0]
        for word in range(node["start"] >> 6, (node["stop"] >> 6) + 1):
            self.scratch[output, 0, word] = self.scratch[output, 1, word >> 6] = 0


@inline
def _median(self: "Median", sums: np.ndarray, output: int) -> float:
    """Where the weight divides evenly between two targets, their midpoint."""
    ranked, bits, at = self.ranked[output], self.scratch[output], 2 + _SLOTS * output
    position = other = signed(sums[at + _POSITION])
    below, rounding = sums[at + _WEIGHT_BELOW], 1e-12 * sums[0]
    if abs(below - sums[0] / 2) <= rounding:
        other = _previous_set(bits, position)
    elif abs(below + ranked[position, 1] - sums[0] / 2) <= rounding:
        other = _next_set(bits, position)
    return ranked[position, 0] / 2 + ranked[other, 0] / 2


class Median(NamedTuple):
    masses: np.ndarray
    ranks: np.ndarray  # (outputs, entries): each entry's position in `ranked`, inside its node's slice
    ranked: np.ndarray  # (outputs, entries, 2): target and weight, by node and then by target
    scratch: np.ndarray  # (outputs, 2, words): the bits

    @staticmethod
    def of_rows(targets: np.ndarray, masses: np.ndarray) -> "Median":
        order = np.argsort(targets.T, axis=1)
        return _arranged(np.take_along_axis(targets.T, order, axis=1), order, masses)

    def full_width(self) -> int:
        return 2 + _SLOTS * len(self.ranked)

    def for_entries(self, rows: np.ndarray, masses: np.ndarray, nodes: np.ndarray) -> "Median":
        ranks = self.ranks[:, rows]
        node_of_entry = np.repeat(np.arange(len(nodes)), nodes["stop"] - nodes["start"])
        order = np.argsort((node_of_entry << 32) + ranks, axis=1)
        targets = np.take_along_axis(self.ranked[:, :, 0], np.take_along_axis(ranks, order, axis=1), axis=1)
        return _arranged(targets, order, masses)

    def settle(self, source: "Median", rows: np.ndarray, node: np.void, room: Any) -> bool:
        value, sums = room
        _clear(self, sums, node)
        for entry in range(node["start"], node["stop"]):
            _add(self, sums, (self.masses[entry, 0], 1.0, unsigned(entry)))
        loss, pure = 0.0, True
        for output in range(len(self.ranked)):
            ranked, median = self.ranked[output], _median(self, sums, output)
            for rank in range(node["start"], node["stop"]):
                loss += ranked[rank, 1] * abs(ranked[rank, 0] - median)
            value[output, 0] = median
            pure &= ranked[node["start"], 0] == ranked[node["stop"] - 1, 0]
        node["loss"] = loss / len(self.ranked)
        return pure

    def read(self, entry: int) -> Entry:
        weight, share = mass(self.masses, entry)
        return weight, share, unsigned(entry)

    def add(self, sums: np.ndarray, entry: Entry) -> None:
        _add(self, sums, entry)

    def clear(self, sums: np.ndarray, node: np.void) -> None:
        _clear(self, sums, node)

    def loss(self, sums: np.ndarray) -> float:
        result = 0.0
        for output in range(len(self.ranked)):
            at = 2 + _SLOTS * output
            median = self.ranked[output, unsigned(sums[at + _POSITION]), 0] - sums[at + _ORIGIN]
            result += (
                sums[at + _SUM]
                - 2 * sums[at + _SUM_BELOW]
                - median * (sums[0] - 2 * sums[at + _WEIGHT_BELOW])
            )
        return result / len(self.ranked)

    def constant(self, sums: np.ndarray) -> float:
        return _median(self, sums, 0)

    def sweeps(self) -> bool:
        return True

    def may_beat(self, screen: Any, left: np.ndarray, total: np.ndarray, bar: float) -> bool:
        return True


def _arranged(sorted_targets: np.ndarray, order: np.ndarray, masses: np.ndarray) -> Median:
    n_outputs, n_entries = order.shape
    ranks = np.empty((n_outputs, n_entries), np.uint32)
    np.put_along_axis(ranks, order, np.arange(n_entries, dtype=np.uint32), axis=1)
    ranked = np.empty((n_outputs, n_entries, 2))
    ranked[:, :, 0], ranked[:, :, 1] = sorted_targets, masses[order, 0]
    return Median(masses, ranks, ranked, np.zeros((n_outputs, 2, n_entries // 64 + 2), np.uint64))
