"""Which columns each node may try, where columns are drawn."""

import numpy as np

from splitwood.compiled import kernel
from splitwood.split.records import ANY_CUT, FORBIDDEN


@kernel
def permit_columns(
    nodes: np.ndarray,
    candidates: np.ndarray,
    lots: tuple[np.ndarray, np.ndarray],
    first: int,
    stop: int,
    permits: np.ndarray,
) -> bool:
    """Lets open nodes with no candidate try the columns of turns first:stop. False if none is left."""
    (turns, draws), is_any_waiting = lots, False
    for at in range(len(nodes)):
        is_waiting = nodes[at]["is_open"]
        for lane in range(len(candidates)):
            is_waiting &= candidates[lane, at]["n_children"] == 0
        for column in range(permits.shape[1]):
            is_due = is_waiting & (first <= turns[at, column]) & (turns[at, column] < stop)
            permits[at, column] = (draws[at, column] if len(draws) else ANY_CUT) if is_due else FORBIDDEN
        is_any_waiting |= is_waiting
    return is_any_waiting
