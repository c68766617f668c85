"""Sorting inside kernels, which cannot allocate."""

import numpy as np

from splitwood.compiled import inline, signed, subroutine, unsigned

_MOST_WITHOUT_BRANCHES = 40
_GROUP_BITS = 29  # a table of sums with more rows would take over 8 GB
LARGEST_KEY = 2.0**32


@subroutine
def sort_integers(values: np.ndarray, size: int) -> None:
    """Sorts the first `size`: a few by carrying the greater one along, and more by Shell's method."""
    if size <= _MOST_WITHOUT_BRANCHES:
        for at in range(unsigned(1), unsigned(size)):
            carried = values[at]
            for earlier in range(at):
                values[earlier], carried = min(values[earlier], carried), max(values[earlier], carried)
            values[at] = carried
        return
    step = 1
    while step * 7 < size:
        step = step * 9 // 4 + 1
    while step:
        for at in range(step, size):
            value, to = values[unsigned(at)], at
            while to >= step and values[unsigned(to - step)] > value:
                values[unsigned(to)] = values[unsigned(to - step)]
                to -= step
            values[unsigned(to)] = value
        step = 0 if step == 1 else max(step * 4 // 9, 1)


@inline
def sort_groups(order: np.ndarray, keys: np.ndarray, scale: float, count: int) -> None:
    """Sorts the groups by their keys times `scale`, rounded and at most LARGEST_KEY. Ties go by group."""
    for at in range(unsigned(count)):
        order[at] += signed(np.rint(keys[at] * scale)) << _GROUP_BITS
    sort_integers(order, count)
    for at in range(unsigned(count)):
        order[at] &= 2**_GROUP_BITS - 1
