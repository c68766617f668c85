"""The one scan: the best cut of an ordered run of items, which are single entries or groups of them."""

from typing import Any, NamedTuple

import numpy as np

from splitwood.compiled import dispatched, inline, unsigned
from splitwood.criteria.protocol import (
    ENTRY_MASK,
    LEAP,
    Criterion,
    Screen,
    add,
    add_group,
    add_screened,
    clear,
    leap,
    leaps,
    may_beat,
    read,
    rescreen,
    start_screen,
    sweeps,
)
from splitwood.intrinsics import fresh_sums
from splitwood.split.contest import Contest, Cut, beats, describe, gains
from splitwood.split.records import AHEAD_SUMS, LEFT_SUMS, ORDER_SHIFT, RIGHT_SUMS, ROUNDING, Scratch

_FEWEST_LEAPT = 4 * LEAP


class SortedEntries(NamedTuple):
    """Entries in the order of a column."""

    keys: np.ndarray

    def gather(self, criterion: Criterion, sums: np.ndarray, item: int) -> None:
        add(criterion, sums, read(criterion, self.keys[unsigned(item)] & ENTRY_MASK))

    def take(self, criterion: Criterion, sums: np.ndarray, item: int, screen: Screen) -> Screen:
        return add_screened(criterion, sums, read(criterion, self.keys[unsigned(item)] & ENTRY_MASK), screen)

    def differs_from_next(self, item: int) -> bool:
        return (self.keys[unsigned(item)] ^ self.keys[unsigned(item + 1)]) >> ORDER_SHIFT != 0

    def can_leap(self, criterion: Criterion, width: int) -> bool:
        return leaps(criterion, width)

    def leap_over(self, criterion: Criterion, first: int, sides: Any, screen: Screen, bar: float) -> bool:
        tied = (self.keys[unsigned(first)] ^ self.keys[unsigned(first + LEAP)]) >> ORDER_SHIFT == 0
        return leap(criterion, self.keys, first, sides, screen, bar) | tied


class Groups(NamedTuple):
    """Rows of a table of sums, one for each bin, level or distinct value."""

    table: np.ndarray
    order: np.ndarray

    def gather(self, criterion: Criterion, sums: np.ndarray, item: int) -> None:
        group = unsigned(self.order[unsigned(item)])
        for slot in range(unsigned(len(sums))):
            sums[slot] += self.table[group, slot]

    def take(self, criterion: Criterion, sums: np.ndarray, item: int, screen: Screen) -> Screen:
        return add_group(criterion, sums, self.table[unsigned(self.order[unsigned(item)])], screen)


Items = SortedEntries | Groups


@dispatched
def gather(items: Items, criterion: Criterion, sums: np.ndarray, item: int) -> None:
    """Adds an item to the sums."""
    raise NotImplementedError


@dispatched
def take(items: Items, criterion: Criterion, sums: np.ndarray, item: int, screen: Screen) -> Screen:
    """Adds an item to the left side, and keeps the screen up to date."""
    raise NotImplementedError


@dispatched
def differs_from_next(items: Items, item: int) -> bool:
    return True


@dispatched
def can_leap(items: Items, criterion: Criterion, width: int) -> bool:
    return False


@dispatched
def leap_over(items: Items, criterion: Criterion, first: int, sides: Any, screen: Screen, bar: float) -> bool:
    """The criterion's `leap` over the items from `first`."""
    return False


class Run(NamedTuple):
    """Items first:gap have a value, and gap:stop are missing and try both sides."""

    first: int
    gap: int
    stop: int
    only: int  # the one position that may be cut, or 0 for any


@inline
def add_items(items: Items, criterion: Criterion, sums: np.ndarray, first: int, stop: int) -> None:
    for item in range(first, stop):
        gather(items, criterion, sums, item)


@inline
def scan(
    criterion: Criterion,
    items: Items,
    run: Run,
    total: np.ndarray,
    contest: Contest,
    scratch: Scratch,
    best: Cut,
) -> Cut:
    """The best cut that beats `best`, or `best` itself. `total` holds the sums of the whole run."""
    left = fresh_sums(criterion, scratch.sums[LEFT_SUMS, : contest.width])
    right = fresh_sums(criterion, scratch.sums[RIGHT_SUMS, : contest.width])
    ahead = fresh_sums(criterion, scratch.sums[AHEAD_SUMS, : contest.width])
    constrained, tolerance = contest.column["direction"] != 0, ROUNDING * contest.node["loss"]
    whole = describe(criterion, total, False)
    earlier_column = contest.column["column"] < contest.best["column"]
    for missing_left in range(1 + (run.gap < run.stop)):
        # With the missing items on the right, the last cut is "missing against present".
        last = run.gap if run.gap < run.stop and not missing_left else run.gap - 1
        last = min(last, run.only) if run.only else last
        if sweeps(criterion):
            _sweep(criterion, items, run, run.gap if missing_left else run.stop, contest, scratch)
        clear(criterion, left, contest.node)
        screen = start_screen(criterion, total)
        for item in range(run.gap, run.stop if missing_left else run.gap):
            screen = take(items, criterion, left, item, screen)
        bar = best.gain - tolerance if earlier_column or missing_left else best.gain + tolerance
        leaping = can_leap(items, criterion, contest.width) and last - run.first >= _FEWEST_LEAPT
        stop = run.first
        while stop < last:
            first, stop = stop, stop + LEAP
            # Leapt or not, a block adds the same sums, so that no result depends on the bar.
            is_block = leaping and stop <= last
            if is_block and leap_over(items, criterion, first, (left, ahead, total, right), screen, bar):
                copy_sums(left, ahead)
                screen = rescreen(criterion, left, screen)
                continue
            stop = stop if is_block else last
            for item in range(first, stop):
                screen = take(items, criterion, left, item, screen)
                if not (sweeps(criterion) or may_beat(criterion, screen, left, total, bar)):
                    continue
                if item + 1 < run.only or not differs_from_next(items, item):
                    continue
                if sweeps(criterion):
                    swept = scratch.right_sides[unsigned(item + 1 - run.first)]
                    right_side = swept[0], swept[1], swept[2], swept[3], swept[4]
                else:
                    for slot in range(unsigned(len(right))):
                        right[slot] = total[slot] - left[slot]
                    right_side = describe(criterion, right, constrained)
                gain, second = gains(contest, whole, describe(criterion, left, constrained), right_side)
                wins_ties = earlier_column if best.position < 0 else item + 1 < best.position
                if beats(gain, second, best, tolerance, wins_ties):
                    best = Cut(gain, second, item + 1, missing_left == 1, left[0] / total[0])
                    bar = gain - tolerance
            if is_block:
                copy_sums(left, ahead)
    return best


@inline
def copy_sums(out: np.ndarray, sums: np.ndarray) -> None:
    for slot in range(unsigned(len(out))):
        out[slot] = sums[slot]


@inline
def _sweep(
    criterion: Criterion, items: Items, run: Run, stop: int, contest: Contest, scratch: Scratch
) -> None:
    """Describes the right side of each cut, summing from the right."""
    sums = scratch.sums[RIGHT_SUMS, : contest.width]
    clear(criterion, sums, contest.node)
    for item in range(stop - 1, run.first, -1):
        gather(items, criterion, sums, item)
        swept = scratch.right_sides[unsigned(item - run.first)]
        swept[0], swept[1], swept[2], swept[3], swept[4] = describe(
            criterion, sums, contest.column["direction"] != 0
        )
