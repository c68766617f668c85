"""The best subset of levels where no order of them is known to hold it."""

import numpy as np

from splitwood.compiled import inline, subroutine, unsigned
from splitwood.criteria.protocol import Criterion, loss
from splitwood.intrinsics import lowest_bit
from splitwood.split.contest import Contest, Cut, Side, beats, describe, gains
from splitwood.split.records import MOST_LEVELS_TRIED_IN_FULL, ROUNDING, SUBSET_SUMS, TOTAL_SUMS, Scratch
from splitwood.split.scan import Groups
from splitwood.split.sorting import LARGEST_KEY, sort_groups, sort_integers

_POWER_STEPS = 6
_MOST_ROUNDS_OF_MOVES = 8


@inline
def could_beat(
    criterion: Criterion,
    groups: Groups,
    count: int,
    total: np.ndarray,
    contest: Contest,
    apart: np.ndarray,
    rival: Cut,
) -> bool:
    """No subset gains more than a child for each level would. `apart` gets that loss, from each level on."""
    apart[count] = later = 0.0
    for at in range(count - 1, -1, -1):
        sums = groups.table[unsigned(groups.order[unsigned(at)]), : len(total)]
        apart[unsigned(at)] = later = later + _least_loss(criterion, sums)
    return not loss(criterion, total) - later < rival.gain - 2 * ROUNDING * contest.node["loss"]


@subroutine
def best_subset(
    criterion: Criterion,
    groups: Groups,
    count: int,
    contest: Contest,
    scratch: Scratch,
    rival: Cut,
    many: bool | None,
) -> Cut:
    """The subset that beats `rival`, put first in `groups.order`; or `rival` itself.

    `scratch.order_keys` holds what `could_beat` left there. `many` is `LevelCode.many_subsets`.
    """
    whole = _side(criterion, scratch.sums[TOTAL_SUMS, : contest.width])
    if many is not None and count > MOST_LEVELS_TRIED_IN_FULL:
        _order_by_principal_component(groups, count, contest.width, scratch)
        cut = _improve_by_moves(criterion, groups, count, whole, contest, scratch)
    else:
        cut = _try_all(criterion, groups, count, whole, contest, scratch, rival.gain)
    earlier_column = contest.column["column"] < contest.best["column"]
    if not beats(cut.gain, cut.tiebreak, rival, ROUNDING * contest.node["loss"], earlier_column):
        return rival
    n_left = 0
    for at in range(count):
        scratch.order_keys[at] = scratch.sides[at]
        n_left += scratch.sides[at] == 0
    sort_groups(groups.order, scratch.order_keys, 1.0, count)
    return Cut(cut.gain, cut.tiebreak, n_left, False, cut.left_share)


@inline
def write_levels(
    best: np.void, codes: np.ndarray, count: int, has_missing: bool, scratch: Scratch, levels: np.ndarray
) -> None:
    """Records the child in `scratch.sides` of each group in `scratch.order`. Missing is the last group."""
    for at in range(unsigned(count)):
        scratch.order[at] = scratch.order[at] << 7 | scratch.sides[at]
    sort_integers(scratch.order, count)
    best["n_levels"] = count - has_missing
    for at in range(count):
        scratch.order[at], child = scratch.order[at] >> 7, scratch.order[at] & 127
        if at < best["n_levels"]:
            levels[at]["code"], levels[at]["child"] = codes[scratch.order[at]], child
        else:
            best["missing_child"] = child


@inline
def _least_loss(criterion: Criterion, sums: np.ndarray) -> float:
    """A side that is illegal so far may become legal, so it bounds nothing."""
    result = loss(criterion, sums)
    return result if result < np.inf else -np.inf


@inline
def _side(criterion: Criterion, sums: np.ndarray) -> Side:
    return describe(criterion, sums, False)


@inline
def _combine(out: np.ndarray, sums: np.ndarray, sign: float, group: np.ndarray) -> None:
    for slot in range(unsigned(len(out))):
        out[slot] = sums[slot] + sign * group[slot]


@inline
def _better(
    criterion: Criterion,
    left: np.ndarray,
    right: np.ndarray,
    whole: Side,
    contest: Contest,
    best: Cut,
    mark: int,
) -> Cut:
    gain, second = gains(contest, whole, _side(criterion, left), _side(criterion, right))
    if beats(gain, second, best, ROUNDING * contest.node["loss"], False):
        return Cut(gain, second, mark, False, left[0] / whole[0])
    return best


@inline
def _try_all(
    criterion: Criterion,
    groups: Groups,
    count: int,
    whole: Side,
    contest: Contest,
    scratch: Scratch,
    bar: float,
) -> Cut:
    """Counts through the subsets. Bit b puts level `count - 1 - b` on the right; the first stays left.

    The two sides of the first d levels are kept for each d, so a step adds one level and subtracts nothing.
    Where those sides, with every later level apart, cannot gain `bar`, all subsets that begin so are skipped.
    """
    sums, width, apart = scratch.sums[SUBSET_SUMS:], contest.width, scratch.order_keys
    losses, tolerance = scratch.right_sides, ROUNDING * contest.node["loss"]
    for slot in range(width):
        sums[0, slot] = sums[1, slot] = 0.0
    losses[0, 0] = losses[0, 1] = 0.0
    best, subset, level = Cut(-np.inf, 0.0, 0, False, 0.0), 1, 0
    while subset < 1 << (count - 1):
        side, later = subset >> (count - 1 - level) & 1, count - 1 - level
        grown, kept = sums[2 * level + 2 + side, :width], sums[2 * level + 3 - side, :width]
        _combine(grown, sums[2 * level + side], 1.0, groups.table[groups.order[level]])
        _combine(kept, sums[2 * level + 1 - side], 0.0, grown)
        losses[level + 1, side] = _least_loss(criterion, grown)
        losses[level + 1, 1 - side] = losses[level, 1 - side]
        level += 1
        if (
            not whole[2] - losses[level, 0] - losses[level, 1] - apart[level]
            < max(bar, best.gain) - 2 * tolerance
        ):
            if later:
                continue
            best = _better(
                criterion, sums[2 * count, :width], sums[2 * count + 1, :width], whole, contest, best, subset
            )
        subset = (subset | (1 << later) - 1) + 1
        level = count - 1 - lowest_bit(unsigned(subset))
    for level in range(count):
        scratch.sides[level] = best.position >> (count - 1 - level) & 1
    return best


@inline
def _order_by_principal_component(groups: Groups, count: int, width: int, scratch: Scratch) -> None:
    """Sorts the levels along the direction in which their mean terms differ most."""
    total = scratch.sums[TOTAL_SUMS]
    direction = scratch.sums[SUBSET_SUMS]
    following = scratch.sums[SUBSET_SUMS + 1]
    for slot in range(2, width):
        direction[slot] = np.sin(slot)  # any start that is not orthogonal to the answer
    for _ in range(_POWER_STEPS):
        for slot in range(2, width):
            following[slot] = 0.0
        for at in range(count):
            group, score = groups.table[groups.order[at]], 0.0
            share = group[0] / total[0]
            for slot in range(unsigned(2), unsigned(width)):
                score += (group[slot] - share * total[slot]) * direction[slot]
            score /= group[0]
            for slot in range(unsigned(2), unsigned(width)):
                following[slot] += (group[slot] - share * total[slot]) * score
            scratch.order_keys[at] = score
        largest = 1e-300
        for slot in range(2, width):
            largest = max(largest, abs(following[slot]))
        for slot in range(2, width):
            direction[slot] = following[slot] / largest
    spread = 1e-290
    for at in range(count):
        spread = max(spread, abs(scratch.order_keys[at]))
    sort_groups(groups.order, scratch.order_keys, LARGEST_KEY / spread, count)


@inline
def _improve_by_moves(
    criterion: Criterion, groups: Groups, count: int, whole: Side, contest: Contest, scratch: Scratch
) -> Cut:
    """The best prefix of the order, then single levels moved across while that gains."""
    sums, width, sides = scratch.sums[SUBSET_SUMS:], contest.width, scratch.sides
    left, right, moved_left, moved_right = sums[0, :width], sums[1, :width], sums[2, :width], sums[3, :width]
    best = Cut(-np.inf, 0.0, 0, False, 0.0)
    for sweep in range(1 + _MOST_ROUNDS_OF_MOVES):
        for slot in range(width):
            left[slot] = right[slot] = 0.0
        for at in range(count):
            if sweep < 2:
                sides[at] = at >= best.position
            side = right if sides[at] else left
            _combine(side, side, 1.0, groups.table[groups.order[at]])
        gain_before = best.gain
        for at in range(count):
            sign, group = 1.0 if sides[at] else -1.0, groups.table[groups.order[at]]
            _combine(moved_left, left, sign, group)
            _combine(moved_right, right, -sign, group)
            trial = _better(criterion, moved_left, moved_right, whole, contest, best, at + 1)
            if sweep == 0 or trial.gain != best.gain or trial.tiebreak != best.tiebreak:
                left, right, moved_left, moved_right = moved_left, moved_right, left, right
                sides[at] ^= 1
            best = trial
        if best.gain == gain_before:
            break
    return best
