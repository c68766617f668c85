"""Which splits are legal, and which of two is the better."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, signed, spliced
from splitwood.criteria.protocol import ENTROPY, ERRORS, Criterion, constant, loss, row_count, tiebreak
from splitwood.split.records import ANY_CUT, ROUNDING, Rules, Search

Side = tuple[float, float, float, float, float]  # weight, rows, loss, tiebreak, constant


class Contest(NamedTuple):
    """One column's attempt to beat a node's best candidate."""

    node: np.void
    column: np.void
    best: np.void
    rules: Rules
    at: int  # the node's place in the batch
    lane: int
    pool: int
    permit: int
    width: int


class Cut(NamedTuple):
    """The best split that a column has offered, or the one that it must beat."""

    gain: float
    tiebreak: float
    position: int  # of the first item on the right; -1 while nothing has won
    missing_left: bool
    left_share: float


@spliced
def contest_for(search: Search, at: int, column: np.void, width: int) -> Contest:
    lane = pool = search.lane
    if search.rules.by_ratio:
        lane = column["column"] * (1 + search.rules.multiway)
        pool = column["pool"] * (1 + search.rules.multiway)
    limited = column["column"] < search.permits.shape[1]
    permit = signed(search.permits[at, column["column"]]) if limited else ANY_CUT
    return Contest(
        search.nodes[at], column, search.candidates[lane, at], search.rules, at, lane, pool, permit, width
    )


@inline
def _gain_cap(contest: Contest) -> float:
    # The other missing rules score only the rows that answer, and those may part better than all do.
    return contest.node["loss"] - (contest.node["least_loss"] if contest.rules.learns_missing else 0.0)


@inline
def is_settled(contest: Contest) -> bool:
    """Whether an earlier column already gains all that any split could."""
    best = contest.best
    perfect = best["gain"] >= _gain_cap(contest) - ROUNDING / 2 * contest.node["loss"]
    perfect &= contest.rules.measure != ERRORS  # a later column may still win on the tiebreak
    return contest.permit < 0 or (
        perfect and best["n_children"] > 0 and best["column"] < contest.column["column"]
    )


@inline
def rival(contest: Contest, discount: float) -> Cut:
    best = contest.best
    return Cut(best["gain"] + discount if best["n_children"] else -np.inf, best["tiebreak"], -1, False, 0.0)


@inline
def beats(gain: float, second: float, other: Cut, tolerance: float, wins_ties: bool) -> bool:
    if gain < other.gain - tolerance or not gain > -np.inf:
        return False
    if gain > other.gain + tolerance:
        return True
    return second > other.tiebreak + tolerance or (wins_ties and second >= other.tiebreak - tolerance)


@inline
def describe(criterion: Criterion, sums: np.ndarray, constrained: bool) -> Side:
    value = constant(criterion, sums) if constrained else 0.0
    return sums[0], row_count(criterion, sums), loss(criterion, sums), tiebreak(criterion, sums), value


@inline
def is_large_enough(contest: Contest, weight: float, n_rows: float, whole: Side) -> bool:
    """`whole` is the rows that are scored. Under fractional cases a child also gets its part of the rest."""
    if contest.rules.divides:
        n_rows += (contest.node["n_rows"] - whole[1]) * (weight / whole[0])
        weight *= contest.node["weight"] / whole[0]
    return n_rows >= contest.rules.min_leaf_rows and weight >= contest.rules.min_leaf_weight and weight > 0


@inline
def gains(contest: Contest, whole: Side, left: Side, right: Side) -> tuple[float, float]:
    """A split's gain and tiebreak. The gain of an illegal split is -inf."""
    legal = is_large_enough(contest, left[0], left[1], whole) & is_large_enough(
        contest, right[0], right[1], whole
    )
    if contest.column["direction"]:
        node = contest.node
        slack = ROUNDING * (abs(left[4]) + abs(right[4]) + abs(node["centre"]) * 2.0**-12)
        legal &= contest.column["direction"] * (left[4] - right[4]) <= slack
        legal &= node["centre"] + min(left[4], right[4]) >= node["lower"] - slack
        legal &= node["centre"] + max(left[4], right[4]) <= node["upper"] + slack
    # Rounding must not lift a gain past the most possible, where it would beat an earlier column's.
    gain, most = whole[2] - left[2] - right[2], _gain_cap(contest)
    gain = most if gain > most else gain
    return gain if legal else -np.inf, whole[3] - left[3] - right[3]


@inline
def noise_discount(contest: Contest, n_levels: int) -> float:
    """What a column of `n_levels` meaningless levels would gain here, if it has many in the table.

    Each level past the first takes one degree of freedom, and with it an equal share of the node's loss.
    A column of names takes them all.
    """
    if not contest.column["many_levels"]:
        return 0.0
    node = contest.node
    share = min((n_levels - 1) / max(node["effective_rows"] - 1, 1.0), 1.0)
    if contest.rules.measure == ERRORS:  # a level's errors fall by the square root of its size
        return node["loss"] * np.sqrt(share)
    if contest.rules.measure == ENTROPY:  # half a nat for each degree of freedom, however rare the class
        return min(node["loss"], share * max(node["loss"], 0.72 * node["weight"]))
    return node["loss"] * share


@inline
def accept(best: np.void, column: np.void, cut: Cut, discount: float) -> None:
    """Records a split of two. The caller adds where it cuts."""
    best["gain"], best["tiebreak"], best["discount"] = cut.gain - discount, cut.tiebreak, discount
    best["column"], best["n_children"], best["left_share"] = column["column"], 2, cut.left_share
    best["n_levels"], best["cut"], best["missing_child"] = 0, -1, -1
