"""Any number of classes: sums of the weight, the rows, and each class's weight.

A node gives slots only to the classes that it holds, so a small node costs little however many there are.
"""

from typing import Any, NamedTuple

import numpy as np

from splitwood.compiled import inline, signed, unsigned
from splitwood.criteria.class_losses import LN2, class_loss
from splitwood.criteria.protocol import ENTROPY, ENTRY_MASK, ERRORS, GINI, LEAP, Entry, Screen, mass
from splitwood.intrinsics import add_pair

_COUNT_BITS = LEAP.bit_length()  # a leap counts all its classes in one integer
_MOST_CANCELLED = 2.0**10  # where a difference is a smaller part of its terms, it has too few digits


@inline
def _gini_without_commonest(sums: np.ndarray) -> float:
    """No split leaves less: Gini's best one gives the commonest class a child of its own (Breiman, 1996)."""
    commonest, rest, pairs = 0.0, 0.0, 0.0
    for slot in range(unsigned(2), unsigned(len(sums))):
        other, commonest = min(commonest, sums[slot]), max(commonest, sums[slot])
        rest, pairs = rest + other, pairs + other * rest
    return 2 * pairs / max(rest, 1e-300)


class Classes(NamedTuple):
    targets: np.ndarray  # uint32: the slot of each entry's class
    masses: np.ndarray | None
    measure: int
    from_the_right: bool
    scratch: np.ndarray  # (slots, 2): the screen's scale for each class, and that times its total
    n_log_n: np.ndarray  # for entropy without masses, and else empty

    def full_width(self) -> int:
        return len(self.scratch)

    def for_entries(self, rows: np.ndarray, masses: np.ndarray | None, nodes: np.ndarray) -> "Classes":
        return Classes(np.empty(len(rows), np.uint32), masses, *self[2:])

    def settle(self, source: "Classes", rows: np.ndarray, node: np.void, room: Any) -> bool:
        shares, sums = room[0][0], room[1]
        entries = range(unsigned(node["start"]), unsigned(node["stop"]))
        for slot in range(len(sums)):
            sums[slot] = 0.0
        for entry in entries:
            self.targets[entry] = source.targets[rows[entry]]
            sums[self.targets[entry]] += mass(self.masses, entry)[0]
        for slot in range(2, len(sums)):
            sums[0] += sums[slot]
        node["loss"] = class_loss(self.measure, self.masses, sums, 2, len(sums))
        if self.measure == GINI:
            node["least_loss"] = _gini_without_commonest(sums)
        width = 2
        for slot in range(2, len(sums)):
            shares[slot - 2] = sums[slot] / sums[0]
            present = sums[slot] > 0
            sums[slot] = width
            width += present
        for entry in entries:
            self.targets[entry] = sums[self.targets[entry]]
        node["width"] = width
        return width == 3

    def read(self, entry: int) -> Entry:
        weight, share = mass(self.masses, entry)
        return weight, share, self.targets[unsigned(entry)]

    def add(self, sums: np.ndarray, entry: Entry) -> None:
        add_pair(sums, entry[0], entry[1])
        sums[entry[2]] += entry[0]

    def sum_node(self, node: np.void, sums: np.ndarray) -> None:
        for slot in range(len(sums)):
            sums[slot] = 0.0
        for entry in range(unsigned(node["start"]), unsigned(node["stop"])):
            sums[self.targets[entry]] += mass(self.masses, entry)[0]
        sums[0], sums[1] = node["weight"], node["n_rows"]

    def loss(self, sums: np.ndarray) -> float:
        if self.masses is None and sums[0] < len(self.n_log_n):
            result = whole = self.n_log_n[unsigned(signed(sums[0]))]
            for slot in range(unsigned(2), unsigned(len(sums))):
                result -= self.n_log_n[unsigned(signed(sums[slot]))]
            if result * _MOST_CANCELLED > whole:
                return result
        return class_loss(self.measure, self.masses, sums, 2, len(sums))

    def tiebreak(self, sums: np.ndarray) -> float:
        return class_loss(GINI, self.masses, sums, 2, len(sums)) if self.measure == ERRORS else 0.0

    def constant(self, sums: np.ndarray) -> float:
        return sums[3] / sums[0]

    def sweeps(self) -> bool:
        return self.masses is not None and self.from_the_right

    def ordering_slot(self, width: int) -> int:
        return 3 if width == 4 else 0

    # Gini's gain, and the chi-squared bound on entropy's, are sums over classes of
    # scale x (left x weight - total x left weight)². The screen holds the three sums that this expands to.

    def start_screen(self, total: np.ndarray) -> Screen:
        squares = 0.0
        for slot in range(2, len(total)):
            scale = total[0] / total[slot] if self.measure == ENTROPY and total[slot] > 0 else 1.0
            self.scratch[slot, 0], self.scratch[slot, 1] = scale, scale * total[slot]
            squares += scale * total[slot] * total[slot]
        factor = 1.0 if self.measure == GINI else LN2 if self.measure == ENTROPY else 0.0
        return factor * total[0], 0.0, 0.0, squares, 0.0, 0.0

    def add_screened(self, sums: np.ndarray, entry: Entry, screen: Screen) -> Screen:
        weight, share, slot = entry
        factor, squares, products, whole, left_weight, left_rows = screen
        squares += self.scratch[slot, 0] * weight * (2 * sums[slot] + weight)
        sums[slot] += weight
        # The screen carries the weight and the rows too: adding to them in memory would stall every step.
        sums[0], sums[1] = left_weight + weight, left_rows + share
        return (
            factor,
            squares,
            products + self.scratch[slot, 1] * weight,
            whole,
            left_weight + weight,
            left_rows + share,
        )

    def add_group(self, sums: np.ndarray, group: np.ndarray, screen: Screen) -> Screen:
        weight, n_rows, squares, products = screen[4] + group[0], screen[5] + group[1], 0.0, 0.0
        for slot in range(unsigned(2), unsigned(len(sums))):
            sums[slot] = own = sums[slot] + group[slot]
            squares += self.scratch[slot, 0] * own * own
            products += self.scratch[slot, 1] * own
        sums[0], sums[1] = weight, n_rows
        return screen[0], squares, products, screen[3], weight, n_rows

    def rescreen(self, left: np.ndarray, screen: Screen) -> Screen:
        squares, products = 0.0, 0.0
        for slot in range(unsigned(2), unsigned(len(left))):
            squares += self.scratch[slot, 0] * left[slot] * left[slot]
            products += self.scratch[slot, 1] * left[slot]
        return screen[0], squares, products, screen[3], left[0], left[1]

    def leaps(self, width: int) -> bool:
        return self.masses is None and self.measure == GINI and width <= 2 + 64 // _COUNT_BITS

    def leap(self, keys: np.ndarray, first: int, sides: Any, screen: Screen, bar: float) -> bool:
        """The classes' excesses make a point. Each entry moves it a little, so it stays near its ends."""
        left, ahead, total, _ = sides
        counts = unsigned(0)
        for at in range(LEAP):
            slot = self.targets[keys[unsigned(first + at)] & ENTRY_MASK]
            counts += unsigned(1) << unsigned(_COUNT_BITS * (slot - 2))
        ahead[0] = ahead[1] = left[0] + LEAP
        before, after, steps = 0.0, 0.0, 0.0
        for slot in range(unsigned(2), unsigned(len(left))):
            count, counts = signed(counts & unsigned(2**_COUNT_BITS - 1)), counts >> unsigned(_COUNT_BITS)
            ahead[slot] = left[slot] + count
            before += (left[slot] * total[0] - total[slot] * left[0]) ** 2
            after += (ahead[slot] * total[0] - total[slot] * ahead[0]) ** 2
            steps += count * (total[0] * (total[0] - 2 * total[slot]) + screen[3])
        farthest = (np.sqrt(before) + np.sqrt(after) + np.sqrt(LEAP * steps)) / 2
        narrowest = min(left[0] * (total[0] - left[0]), ahead[0] * (total[0] - ahead[0]))
        return farthest * farthest < bar * screen[0] * narrowest

    def may_beat(self, screen: Screen, left: np.ndarray, total: np.ndarray, bar: float) -> bool:
        # The margin covers what the expanded square loses to cancellation.
        spread = screen[1] * (total[0] * total[0] * (1 + 1e-11))
        spread += left[0] * (left[0] * screen[3] - 2 * total[0] * screen[2])
        return not spread < (bar * screen[0]) * (left[0] * (total[0] - left[0]))
