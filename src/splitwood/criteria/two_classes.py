"""Two classes: sums of the weight, and of the second class's weight."""

from typing import Any, NamedTuple

import numpy as np

from splitwood.compiled import inline, signed, unsigned
from splitwood.criteria.class_losses import LN2, entropy_part
from splitwood.criteria.protocol import (
    ENTROPY,
    ENTRY_MASK,
    ERRORS,
    GINI,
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


@inline
def _loss(measure: int, masses: np.ndarray | None, weight: float, second: float) -> float:
    first = weight - second
    if measure == GINI:
        return 2 * first * second / weight
    if measure == ENTROPY:
        return entropy_part(masses, first, weight) + entropy_part(masses, second, weight)
    return min(first, second)


@inline
def _class_weights(
    targets: np.ndarray, masses: np.ndarray | None, node: np.void, n_second: int
) -> tuple[float, float]:
    if masses is None:
        return node["weight"] - n_second, np.float64(n_second)
    first, second = 0.0, 0.0
    for entry in range(unsigned(node["start"]), unsigned(node["stop"])):
        first += masses[entry, 0] * (1 - signed(targets[entry]))
        second += masses[entry, 0] * targets[entry]
    return first, second


class TwoClasses(NamedTuple):
    targets: np.ndarray  # uint8
    masses: np.ndarray | None
    measure: int

    @staticmethod
    def fixed_widths() -> tuple[int, int]:
        return 2, 3

    def full_width(self) -> int:
        return self.fixed_widths()[self.masses is not None]

    def for_entries(self, rows: np.ndarray, masses: np.ndarray | None, nodes: np.ndarray) -> "TwoClasses":
        return TwoClasses(np.empty(len(rows), np.uint8), masses, self.measure)

    def settle(self, source: "TwoClasses", rows: np.ndarray, node: np.void, room: Any) -> bool:
        n_second = 0
        for entry in range(unsigned(node["start"]), unsigned(node["stop"])):
            self.targets[entry] = label = source.targets[rows[entry]]
            n_second += signed(label)
        first, second = _class_weights(self.targets, self.masses, node, n_second)
        room[0][0, 0], room[0][0, 1] = first / (first + second), second / (first + second)
        node["total"], node["loss"] = second, _loss(self.measure, self.masses, first + second, second)
        return first == 0 or second == 0

    def read(self, entry: int) -> Entry:
        weight, share = mass(self.masses, entry)
        return weight, share, np.float64(self.targets[unsigned(entry)])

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
        return _loss(self.measure, self.masses, sums[0], sums[1])

    def tiebreak(self, sums: np.ndarray) -> float:
        return _loss(GINI, self.masses, sums[0], sums[1]) if self.measure == ERRORS else 0.0

    def constant(self, sums: np.ndarray) -> float:
        return sums[1] / sums[0]

    def start_screen(self, total: np.ndarray) -> Screen:
        if self.measure == ENTROPY:  # in nats, the gain is at most Pearson's chi-squared
            pairs = max(total[1] * (total[0] - total[1]), 0.0)  # rounding may leave a class just below zero
            return plain_screen(LN2 * pairs / total[0])
        return plain_screen(total[0] / 2 if self.measure == GINI else 0.0)

    def leaps(self, width: int) -> bool:
        return True

    def leap(self, keys: np.ndarray, first: int, sides: Any, screen: Screen, bar: float) -> bool:
        weight, n_rows, second = _sum_block(self.targets, self.masses, keys, unsigned(first))
        total = sides[2]
        swing = second * (total[0] - total[1]) + (weight - second) * total[1]
        return leap_scalar(self.masses, (weight, n_rows, second), swing, sides, bar * screen[0])


@inline
def _sum_block(targets: np.ndarray, masses: np.ndarray | None, keys: np.ndarray, first: int) -> Entry:
    if masses is None:
        count = 0
        for at in range(LEAP):
            count += targets[keys[first + unsigned(at)] & ENTRY_MASK]
        return np.float64(LEAP), np.float64(LEAP), np.float64(count)
    weight, n_rows, second = 0.0, 0.0, 0.0
    for at in range(LEAP):
        entry = keys[first + unsigned(at)] & ENTRY_MASK
        weight, n_rows = weight + masses[entry, 0], n_rows + masses[entry, 1]
        second += masses[entry, 0] * targets[entry]
    return weight, n_rows, second
