"""Gini, entropy and misclassification, as weight times impurity."""

from functools import cache

import numpy as np

from splitwood.compiled import inline, unsigned
from splitwood.criteria.protocol import ENTROPY, GINI


@cache
def n_log_n(size: int) -> np.ndarray:
    """n log2 n for the whole counts below `size`."""
    table = np.arange(size) * np.log2(np.maximum(np.arange(size), 1))
    table.flags.writeable = False
    return table


N_LOG_N = n_log_n(4096)  # it is compiled into the kernels, so it is short
LN2 = float(np.log(2))


@inline
def entropy_part(masses: np.ndarray | None, part: float, whole: float) -> float:
    """One class's term, part x log2(whole / part)."""
    if masses is None and whole < len(N_LOG_N):
        return part * (N_LOG_N[unsigned(whole)] / whole) - N_LOG_N[unsigned(part)]
    return part * np.log2(whole / part) if part > 0 else 0.0


@inline
def class_loss(measure: int, masses: np.ndarray | None, sums: np.ndarray, first: int, stop: int) -> float:
    """The loss of the class weights `sums[first:stop]`. Nothing is subtracted, so tiny classes count."""
    result, earlier = 0.0, 0.0
    slot, end = unsigned(first), unsigned(stop)
    while slot < end:
        part = sums[slot]
        if measure == GINI:
            result += part * earlier
            earlier += part
        elif measure == ENTROPY:
            result += entropy_part(masses, part, sums[0])
        else:
            result += min(part, earlier)
            earlier = max(part, earlier)
        slot += unsigned(1)
    return 2 * result / sums[0] if measure == GINI else result
