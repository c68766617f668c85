"""Squared error on one output: sums of the weight, and of the weighted target.

Each node measures its targets from its own mean, so that a large offset cannot cancel the variance.
"""

from typing import Any, NamedTuple

import numpy as np

from splitwood.compiled import inline, unsigned
from splitwood.criteria.protocol import (
    ENTRY_MASK,
    LEAP,
    Entry,
    Screen,
    add_scalar,
    count_scalar,
    leap_scalar,
    mass,
    plain_screen,
    sum_scalar,
)

# In a node this small, one of the first few columns tends to reach the best split that any could.
_MOST_BOUNDED = 8
WIDEST_STRAY = 1e13  # the most that the total weight may be over one row's


@inline
def centre(
    targets: np.ndarray, masses: np.ndarray | None, source: np.ndarray, rows: np.ndarray, node: np.void
) -> tuple[float, float, bool]:
    """Fills the node's `targets` with their distances from their mean. Returns (mean, loss, all equal)."""
    entries = range(unsigned(node["start"]), unsigned(node["stop"]))
    origin = source[rows[node["start"]]]
    total, farthest = 0.0, 0.0
    for entry in entries:
        targets[entry] = source[rows[entry]]
        total += mass(masses, entry)[0] * (targets[entry] - origin)
        farthest = max(farthest, abs(targets[entry] - origin))
    mean = origin + total / node["weight"]
    squares, residue = 0.0, 0.0
    for entry in entries:
        targets[entry] -= mean
        weighted = mass(masses, entry)[0] * targets[entry]
        squares += weighted * targets[entry]
        residue += weighted
    node["total"] = residue
    # The residue is the mean's rounding error, which shows when the first row is far from the rest.
    return (
        mean + residue / node["weight"],
        max(squares - residue * residue / node["weight"], 0.0),
        farthest == 0,
    )


@inline
def _most_gain(targets: np.ndarray, masses: np.ndarray | None, node: np.void) -> float:
    """Of any split of the centred targets. The best one parts the low targets from the high."""
    entries, most = range(unsigned(node["start"]), unsigned(node["stop"])), 0.0
    for last in entries:
        weight, low = 0.0, 0.0
        for entry in entries:
            own = mass(masses, entry)[0] * (targets[entry] <= targets[last])
            weight, low = weight + own, low + own * targets[entry]
        excess, rest = low - node["total"] * (weight / node["weight"]), node["weight"] - weight
        most = max(most, excess * excess / (weight * max(rest, node["weight"] * (0.1 / WIDEST_STRAY))))
    return most * node["weight"]


class Mean(NamedTuple):
    targets: np.ndarray
    masses: np.ndarray | None
    origin: float  # taken from each target as it is read: 0 for entries, the overall mean for rows

    @staticmethod
    def fixed_widths() -> tuple[int, int]:
        return 2, 3

    def full_width(self) -> int:
        return self.fixed_widths()[self.masses is not None]

    def for_entries(self, rows: np.ndarray, masses: np.ndarray | None, nodes: np.ndarray) -> "Mean":
        return Mean(np.empty(len(rows)), masses, 0.0)

    def settle(self, source: "Mean", rows: np.ndarray, node: np.void, room: Any) -> bool:
        mean, node["loss"], pure = centre(self.targets, self.masses, source.targets, rows, node)
        room[0][0, 0] = node["centre"] = mean
        # Sums about the overall mean lose the digits that tell this node's cuts apart.
        node["far"] = (mean - source.origin) ** 2 * node["weight"] > 1e3 * node["loss"]
        if 2 < node["stop"] - node["start"] <= _MOST_BOUNDED:
            node["least_loss"] = max(node["loss"] - _most_gain(self.targets, self.masses, node), 0.0)
        return pure

    def read(self, entry: int) -> Entry:
        weight, share = mass(self.masses, entry)
        return weight, share, self.targets[unsigned(entry)] - self.origin

    def add(self, sums: np.ndarray, entry: Entry) -> None:
        add_scalar(self.masses, sums, entry, in_registers=False)

    def add_screened(self, sums: np.ndarray, entry: Entry, screen: Screen) -> Screen:
        add_scalar(self.masses, sums, entry, in_registers=True)
        return screen

    def sum_node(self, node: np.void, sums: np.ndarray) -> None:
        sum_scalar(self.masses, node, sums)

    def row_count(self, sums: np.ndarray) -> float:
        return count_scalar(self.masses, sums)

    def loss(self, sums: np.ndarray) -> float:
        return -sums[1] * sums[1] / sums[0]

    def constant(self, sums: np.ndarray) -> float:
        return sums[1] / sums[0]

    def start_screen(self, total: np.ndarray) -> Screen:
        return plain_screen(total[0])

    def leaps(self, width: int) -> bool:
        return True

    def leap(self, keys: np.ndarray, first: int, sides: Any, screen: Screen, bar: float) -> bool:
        weight, n_rows, total, distance = 0.0, 0.0, 0.0, 0.0
        for at in range(LEAP):
            entry = keys[unsigned(first + at)] & ENTRY_MASK
            own, share = mass(self.masses, entry)
            weighted = own * self.targets[entry]  # sorted entries are centred already
            weight += own
            n_rows += share
            total += weighted
            distance += abs(weighted)
        swing = distance * sides[2][0] + weight * abs(sides[2][1])
        return leap_scalar(self.masses, (weight, n_rows, total), swing, sides, bar * screen[0])
