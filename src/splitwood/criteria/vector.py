"""The general criterion: sums of the weight, the rows, and any vector of terms for each row.

The terms are, by measure:
    SQUARED: each output's distance from the node's mean.
    POISSON: the same, then each output itself.
    GINI, ENTROPY, ERRORS: a 0 or 1 for each class of each output.
    ABSOLUTE: each output's distance from each of a grid of constants. Level subsets use this form.
    CUSTOM: the user's.
"""

from typing import Any, NamedTuple

import numpy as np

from splitwood.compiled import inline, subroutine, unsigned
from splitwood.criteria.class_losses import class_loss
from splitwood.criteria.mean import centre
from splitwood.criteria.protocol import (
    ABSOLUTE,
    CUSTOM,
    ENTRY_MASK,
    ERRORS,
    GINI,
    LEAP,
    POISSON,
    SQUARED,
    Entry,
    Screen,
    mass,
    plain_screen,
)
from splitwood.intrinsics import call_address


@inline
def poisson_excess(total: float, distance: float) -> float:
    """Half the deviance of `total` about an expectation that is `distance` below it."""
    expected = max(total - distance, total * 2.0**-53)  # a far smaller one cancels to zero
    ratio = distance / expected
    if abs(ratio) < 1e-4:  # the series, where the logarithm's first-order term would cancel
        return distance * ratio * (0.5 - ratio * (1 / 6 - ratio / 12))
    return total * np.log(total / expected) - distance if total > 0 else -distance


@subroutine
def _built_in_loss(measure: int, ends: np.ndarray, sums: np.ndarray) -> float:
    result, first = 0.0, 2
    for output in range(len(ends)):
        if measure == SQUARED:
            result -= sums[first] * sums[first] / sums[0]
        elif measure == POISSON:
            total = sums[2 + len(ends) + output]
            result += -poisson_excess(total, sums[first]) if total > 0 else np.inf
        elif measure == ABSOLUTE:
            least = np.inf
            for slot in range(first, ends[output]):
                least = min(least, sums[slot])
            result += least
        else:
            result += class_loss(measure, sums, sums, first, ends[output])
        first = ends[output]
    return result / len(ends)


class Vector(NamedTuple):
    targets: np.ndarray  # (entries, terms)
    masses: np.ndarray
    measure: int
    from_the_right: bool
    ends: np.ndarray  # the slot after each output's own
    loss_address: int = 0  # of a user's compiled functions
    constant_address: int = 0

    def full_width(self) -> int:
        return 2 + self.targets.shape[1]

    def for_entries(self, rows: np.ndarray, masses: np.ndarray, nodes: np.ndarray) -> "Vector":
        return self._replace(targets=np.empty((len(rows), self.targets.shape[1])), masses=masses)

    def settle(self, source: "Vector", rows: np.ndarray, node: np.void, room: Any) -> bool:
        value, sums = room
        for slot in range(len(sums)):
            sums[slot] = 0.0
        sums[0], pure = node["weight"], True
        for entry in range(node["start"], node["stop"]):
            for term in range(len(sums) - 2):
                self.targets[entry, term] = source.targets[rows[entry], term]
                sums[2 + term] += self.masses[entry, 0] * self.targets[entry, term]
                pure &= self.targets[entry, term] == self.targets[node["start"], term]
        if self.measure == CUSTOM:
            node["loss"] = call_address(self.loss_address, sums, sums)
            call_address(self.constant_address, sums, value)
            return pure or not node["loss"] > 0
        if self.measure == SQUARED or self.measure == POISSON:
            _settle_means(self, source, rows, node, value)
            return pure
        node["loss"], first = _built_in_loss(self.measure, self.ends, sums), 2
        for output in range(len(self.ends)):
            for slot in range(first, self.ends[output]):
                value[output, slot - first] = sums[slot] / sums[0]
            first = self.ends[output]
        return pure

    def read(self, entry: int) -> Entry:
        weight, share = mass(self.masses, entry)
        return weight, share, unsigned(entry)

    def add(self, sums: np.ndarray, entry: Entry) -> None:
        sums[0] += entry[0]
        sums[1] += entry[1]
        for term in range(unsigned(self.targets.shape[1])):
            sums[unsigned(2) + term] += entry[0] * self.targets[entry[2], term]

    def loss(self, sums: np.ndarray) -> float:
        if self.measure == CUSTOM:
            return call_address(self.loss_address, sums, sums)
        return _built_in_loss(self.measure, self.ends, sums)

    def tiebreak(self, sums: np.ndarray) -> float:
        return _built_in_loss(GINI, self.ends, sums) if self.measure == ERRORS else 0.0

    def constant(self, sums: np.ndarray) -> float:
        if self.measure != CUSTOM:
            return sums[2] / sums[0]
        return call_address(self.constant_address, sums, sums)  # the same array twice: write nothing

    def sweeps(self) -> bool:
        return self.from_the_right

    def ordering_slot(self, width: int) -> int:
        return 2 if len(self.ends) == 1 and (self.measure == SQUARED or self.measure == POISSON) else 0

    def start_screen(self, total: np.ndarray) -> Screen:
        if self.measure == CUSTOM:
            return 0.0, call_address(self.loss_address, total, total), 0.0, 0.0, 0.0, 0.0
        factor = total[0] if self.measure == SQUARED or self.measure == GINI else 0.0
        if self.measure == POISSON:  # the gain is at most Pearson's chi-squared
            factor = np.inf
            for output in range(len(self.ends)):
                factor = min(factor, total[2 + len(self.ends) + output])
        return plain_screen(factor * len(self.ends))

    def leaps(self, width: int) -> bool:
        return self.measure == CUSTOM and not self.from_the_right

    def leap(self, keys: np.ndarray, first: int, sides: Any, screen: Screen, bar: float) -> bool:
        """No side's loss falls as rows join it, so leaving these entries out bounds every cut among them."""
        left, ahead, total, right = sides
        for slot in range(len(left)):
            source, column = (self.masses, slot) if slot < 2 else (self.targets, slot - 2)
            block = 0.0
            for at in range(LEAP):
                entry = keys[unsigned(first + at)] & ENTRY_MASK
                block += source[entry, unsigned(column)] * (1.0 if slot < 2 else self.masses[entry, 0])
            ahead[slot] = left[slot] + block
            right[slot] = total[slot] - ahead[slot]
        least = call_address(self.loss_address, left, left) + call_address(self.loss_address, right, right)
        return screen[1] - least < bar

    def may_beat(self, screen: Screen, left: np.ndarray, total: np.ndarray, bar: float) -> bool:
        if screen[0] == 0:
            return True
        spread = 0.0
        for slot in range(unsigned(2), unsigned(self.ends[len(self.ends) - 1])):
            excess = left[slot] * total[0] - total[slot] * left[0]
            spread += excess * excess
        return not spread < (bar * screen[0]) * (left[0] * (total[0] - left[0]))


@subroutine
def _settle_means(self: Vector, source: Vector, rows: np.ndarray, node: np.void, value: np.ndarray) -> None:
    total, n_outputs = 0.0, len(self.ends)
    for output in range(n_outputs):
        distances = self.targets[:, output]
        mean, loss, pure = centre(distances, self.masses, source.targets[:, output], rows, node)
        if self.measure == POISSON and not pure:
            loss = 0.0
            for entry in range(node["start"], node["stop"]):
                loss += self.masses[entry, 0] * poisson_excess(
                    self.targets[entry, n_outputs + output], distances[entry]
                )
        value[output, 0] = node["centre"] = mean
        total += loss
    node["loss"] = total / n_outputs
