"""What the searches ask of a criterion.

A criterion is a NamedTuple that holds the targets and masses of a batch's entries, and has the methods
below. An entry is one row in one node. Slot 0 of every vector of sums is the weight.
"""

from typing import Any

import numpy as np

from splitwood.compiled import dispatched, inline, unsigned
from splitwood.intrinsics import add_pair

Criterion = Any
Entry = tuple[float, float, Any]  # weight, share of a row, and the target in the criterion's own form
Screen = tuple[float, float, float, float, float, float]  # a factor on the bar, then the criterion's sums

GINI, ENTROPY, ERRORS, SQUARED, POISSON, ABSOLUTE, CUSTOM = range(7)

LEAP = 16  # entries that a scan may pass over at once
ENTRY_MASK = unsigned(0xFFFFFFFF)  # the entry in a sorted key


@inline
def plain_screen(factor: float) -> Screen:
    return factor, 0.0, 0.0, 0.0, 0.0, 0.0


@inline
def mass(masses: np.ndarray | None, entry: int) -> tuple[float, float]:
    """An entry's weight, and its share of a row. Without masses both are 1, at compile time."""
    if masses is None:
        return 1.0, 1.0
    return masses[unsigned(entry), 0], masses[unsigned(entry), 1]


@inline
def add_scalar(masses: np.ndarray | None, sums: np.ndarray, entry: Entry, in_registers: bool) -> None:
    """Adds to the sums (weight, weighted target, rows), of which the last needs no slot without masses.

    A table's sums are faster added as a pair. A scan's stay in registers, where pairing would slow them.
    """
    if in_registers:
        sums[0], sums[1] = sums[0] + entry[0], sums[1] + entry[0] * entry[2]
    else:
        add_pair(sums, entry[0], entry[0] * entry[2])
    if masses is not None:
        sums[2] += entry[1]


@inline
def sum_scalar(masses: np.ndarray | None, node: np.void, sums: np.ndarray) -> None:
    sums[0], sums[1] = node["weight"], node["total"]
    if masses is not None:
        sums[2] = node["n_rows"]


@inline
def count_scalar(masses: np.ndarray | None, sums: np.ndarray) -> float:
    if masses is None:
        return sums[0]
    return sums[2]


@dispatched
def settle(criterion: Criterion, source: Criterion, rows: np.ndarray, node: np.void, room: Any) -> bool:
    """Takes a new node's targets from `source`, which holds them by row. True if they are all equal.

    `room` is (the node's value, to fill; spare sums). Sets the node's `loss`, `width` and `centre`,
    and its `least_loss` where that is cheap to find.
    """
    raise NotImplementedError


@dispatched
def read(criterion: Criterion, entry: int) -> Entry:
    raise NotImplementedError


@dispatched
def add(criterion: Criterion, sums: np.ndarray, entry: Entry) -> None:
    raise NotImplementedError


@dispatched
def loss(criterion: Criterion, sums: np.ndarray) -> float:
    """Weight times impurity, give or take a term that adds up over entries and so cancels in a gain."""
    raise NotImplementedError


@dispatched
def constant(criterion: Criterion, sums: np.ndarray) -> float:
    """The number that a monotonic constraint bounds, less the node's `centre`."""
    raise NotImplementedError


@dispatched
def row_count(criterion: Criterion, sums: np.ndarray) -> float:
    """The number of rows in the sums."""
    return sums[1]


@dispatched
def clear(criterion: Criterion, sums: np.ndarray, node: np.void) -> None:
    for slot in range(len(sums)):
        sums[slot] = 0.0


@dispatched
def sum_node(criterion: Criterion, node: np.void, sums: np.ndarray) -> None:
    """The sums of all the node's entries."""
    clear(criterion, sums, node)
    for entry in range(node["start"], node["stop"]):
        add(criterion, sums, read(criterion, unsigned(entry)))


@dispatched
def tiebreak(criterion: Criterion, sums: np.ndarray) -> float:
    """A second loss, which settles ties in the first."""
    return 0.0


@dispatched
def sweeps(criterion: Criterion) -> bool:
    """Whether a cut's right side must be summed from the right, because total minus left will not do."""
    return False


@dispatched
def ordering_slot(criterion: Criterion, width: int) -> int:
    """The slot whose mean puts levels in an order that holds their best subset; 0 if there is none."""
    return 1


@dispatched
def start_screen(criterion: Criterion, total: np.ndarray) -> Screen:
    """The state of `may_beat` at the start of a scan. A factor of 0 lets every cut through."""
    return plain_screen(0.0)


@dispatched
def add_screened(criterion: Criterion, sums: np.ndarray, entry: Entry, screen: Screen) -> Screen:
    """Adds an entry to the left side of a scan, and keeps the screen up to date."""
    add(criterion, sums, entry)
    return screen


@dispatched
def add_group(criterion: Criterion, sums: np.ndarray, group: np.ndarray, screen: Screen) -> Screen:
    """The same for the sums of several entries."""
    for slot in range(unsigned(len(sums))):
        sums[slot] += group[slot]
    return screen


@dispatched
def rescreen(criterion: Criterion, left: np.ndarray, screen: Screen) -> Screen:
    """The screen for a left side that a leap has moved."""
    return screen


@dispatched
def leaps(criterion: Criterion, width: int) -> bool:
    """Whether the criterion has `leap` for sums of this width."""
    return False


@dispatched
def leap(criterion: Criterion, keys: np.ndarray, first: int, sides: Any, screen: Screen, bar: float) -> bool:
    """Sums `LEAP` sorted entries in one go. True only if no cut among them can gain `bar`.

    `sides` is the sums of (the left side, the left side with these entries, the whole, a spare).
    """
    return False


@inline
def leap_scalar(masses: np.ndarray | None, block: Entry, swing: float, sides: Any, bar: float) -> bool:
    """`leap` for one weighted sum. `block` is its weight, rows and sum; `bar` has the screen's factor.

    The excess of `may_beat` moves by `swing` in all, up and down, so it stays near its two ends.
    """
    left, ahead, total, _ = sides
    ahead[0], ahead[1] = left[0] + block[0], left[1] + block[2]
    if masses is not None:
        ahead[2] = left[2] + block[1]
    farthest = (abs((left[1] + ahead[1]) * total[0] - total[1] * (left[0] + ahead[0])) + swing) / 2
    return farthest * farthest < bar * min(left[0] * (total[0] - left[0]), ahead[0] * (total[0] - ahead[0]))


@dispatched
def may_beat(criterion: Criterion, screen: Screen, left: np.ndarray, total: np.ndarray, bar: float) -> bool:
    """False only if the cut's gain is below `bar`. It runs for every cut, so it does not divide.

    For one weighted sum, the squared-error gain is excess² / (weight x left weight x right weight).
    """
    excess = left[1] * total[0] - total[1] * left[0]
    return not excess * excess < (bar * screen[0]) * (left[0] * (total[0] - left[0]))
