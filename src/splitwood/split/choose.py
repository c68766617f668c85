"""Each node's winner among the candidates of all lanes."""

import numpy as np

from splitwood.compiled import inline, kernel, signed
from splitwood.split.contest import Cut, beats
from splitwood.split.records import ROUNDING, Rules


@inline
def _mean_of_columns_best(candidates: np.ndarray, at: int, lanes_per_column: int) -> float:
    total, count = 0.0, 0
    for first in range(0, len(candidates), lanes_per_column):
        best = -np.inf
        for lane in range(first, first + lanes_per_column):
            best = max(best, candidates[lane, at]["gain"]) if candidates[lane, at]["n_children"] else best
        if best > -np.inf:
            total, count = total + best, count + 1
    return total / count


@inline
def _size_entropy(candidate: np.void) -> float:
    if candidate["n_children"] > 2:
        return candidate["size_entropy"]
    share = min(max(candidate["left_share"], 2.0**-53), 1 - 2.0**-53)
    return -share * np.log2(share) - (1 - share) * np.log2(1 - share)


@kernel
def choose_lanes(
    nodes: np.ndarray, candidates: np.ndarray, rules: Rules, least_gain: float
) -> tuple[int, int, int]:
    """Sets each node's `lane`. Returns the numbers of splits, children and levels that the winners have."""
    n_splits, n_children, n_levels = 0, 0, 0
    for at in range(len(nodes)):
        node = nodes[at]
        node["lane"] = -1
        if not node["is_open"]:
            continue
        tolerance, best = ROUNDING * node["loss"], Cut(-np.inf, 0.0, -1, False, 0.0)
        floor = least_gain if least_gain > 0 else -np.inf
        if rules.by_ratio:
            floor = max(floor, _mean_of_columns_best(candidates, at, 1 + rules.multiway))
        for lane in range(len(candidates)):
            candidate = candidates[lane, at]
            if candidate["n_children"] == 0 or candidate["gain"] < floor - tolerance:
                continue
            score = candidate["gain"] / _size_entropy(candidate) if rules.by_ratio else candidate["gain"]
            if beats(score, candidate["tiebreak"], best, tolerance, candidate["column"] < best.position):
                best = Cut(score, candidate["tiebreak"], signed(candidate["column"]), False, 0.0)
                node["lane"] = lane
        if node["lane"] >= 0:
            winner = candidates[node["lane"], at]
            n_splits += 1
            n_children += winner["n_children"]
            n_levels += winner["n_levels"]
    return n_splits, n_children, n_levels
