"""Dividing sorted keys among a batch's children, which keeps their order."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.criteria.protocol import ENTRY_MASK
from splitwood.grow.entries import Moves
from splitwood.intrinsics import count_bits, on_stack, prefetch
from splitwood.split.records import MOST_CHILDREN
from splitwood.tree.records import NO_ANSWER

# The shifts of more entries than this outgrow the cache, and working them out from bits is faster.
_MOST_SHIFTS = 2**18
# With millions of entries even the bits outgrow the nearer caches. A key loads first, and then its bits.
_FAR_AHEAD, _AHEAD = unsigned(240), unsigned(48)
_NO_BITS = np.zeros(0, np.uint64)


def side_bits(parents: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """For each 32 entries, how many before them go right, above a bit for each. Empty if not needed."""
    if len(sides) <= _MOST_SHIFTS or (parents["stop"] - parents["start"]).max() <= _MOST_SHIFTS:
        return _NO_BITS
    words = np.zeros(len(sides) // 32 + 1, "<u4")
    packed = np.packbits(sides.view(np.uint8), bitorder="little")
    words.view(np.uint8)[: len(packed)] = packed
    counts = np.bitwise_count(words)
    return (np.cumsum(counts, dtype=np.uint64) - counts) << unsigned(32) | words


class Family(NamedTuple):
    """Nodes that are split, and the batch of their children."""

    parents: np.ndarray
    agenda: np.ndarray
    children: np.ndarray


# What most parents' keys need, in a form that is quick to read again for each column. `other` is a second
# list, of the places of the other parents, which shares the array to spare an allocation for each level.
HALVING = np.dtype(
    [(name, np.uint64) for name in ("first", "stop", "to_left", "to_right", "first_right", "other")]
)


@kernel
def divide_keys(
    source: tuple[np.ndarray, np.ndarray],
    target: tuple[np.ndarray, np.ndarray, np.ndarray],
    family: Family,
    moves: Moves,
    bits: np.ndarray,
    halvings: np.ndarray,
    share: tuple[int, int, int],
) -> None:
    """Source is (keys, columns). Target is that and, if they are the same, a spare row for each thread.

    `halvings` is scratch for each parent. `share` is a thread, and its first and its stop among the columns.
    """
    (parents, _, children), (keys, columns, spares), (thread, first, stop) = family, target, share
    n_halvings, n_others = _sort_out(family, halvings)
    for index in range(first, stop):
        old = source[0][source[1][index]["slot"]]
        if len(spares):
            columns[index]["slot"], spares[thread] = spares[thread], source[1][index]["slot"]
        new = keys[columns[index]["slot"]]
        for at in range(n_halvings):
            _divide_in_two(old, new, halvings[at], moves.shifts)
        for at in range(n_others):
            parent = parents[halvings[at]["other"]]
            left, right = children[parent["first_child"]], children[parent["first_child"] + 1]
            if parent["n_children"] > 2:
                _divide_in_many(old, new, parent, children[parent["first_child"] :], moves)
            elif parent["n_divided"]:
                _divide_in_both(old, new, parent, left, right, moves)
            else:
                _divide_by_bits(old, new, parent, left, right, bits)


@inline
def _sort_out(family: Family, halvings: np.ndarray) -> tuple[int, int]:
    """Lists the parents that need only a HALVING, and the others. Two closed children need no keys."""
    n_halvings, n_others = unsigned(0), unsigned(0)
    for at in family.agenda:
        parent, halving = family.parents[at], halvings[n_halvings]
        if parent["n_children"] == 0:
            continue
        left, right = family.children[parent["first_child"]], family.children[parent["first_child"] + 1]
        halving["first"], halving["stop"] = parent["key_start"], parent["key_stop"]
        halving["to_left"], halving["to_right"] = left["key_start"], right["key_start"]
        halving["first_right"], halvings[n_others]["other"] = right["start"], at
        is_wanted = left["is_open"] | right["is_open"] | (parent["n_children"] > 2)
        is_plain = (parent["n_children"] == 2) & (parent["n_divided"] == 0)
        is_plain &= parent["stop"] - parent["start"] <= _MOST_SHIFTS
        n_halvings += unsigned(is_wanted & is_plain)
        n_others += unsigned(is_wanted & ~is_plain)
    return n_halvings, n_others


@inline
def _renumbered(key: int, shifts: np.ndarray) -> int:
    return key + unsigned(signed(shifts[key & ENTRY_MASK]))


@inline
def _divide_in_two(old: np.ndarray, new: np.ndarray, halving: np.void, shifts: np.ndarray) -> None:
    """Stable, and with no branch to mispredict."""
    to_left, first_right = halving["to_left"], np.uint32(halving["first_right"])
    both = to_left + halving["to_right"] - halving["first"]  # the sum of the two cursors, less `at`
    for at in range(halving["first"], halving["stop"]):
        key = _renumbered(old[at], shifts)
        goes_left = np.uint32(key) < first_right
        new[to_left if goes_left else both + at - to_left] = key
        to_left += unsigned(goes_left)


@inline
def _rights_before(bits: np.ndarray, entry: int) -> tuple[int, int]:
    """How many entries before this one go right, and whether it does."""
    word, place = bits[entry >> unsigned(5)], entry & unsigned(31)
    earlier = count_bits(word & (unsigned(1) << place) - unsigned(1))
    return (word >> unsigned(32)) + earlier, word >> place & unsigned(1)


@inline
def _divide_by_bits(
    old: np.ndarray, new: np.ndarray, parent: np.void, left: np.void, right: np.void, bits: np.ndarray
) -> None:
    to_left, to_right = unsigned(left["key_start"]), unsigned(right["key_start"])
    earlier = _rights_before(bits, unsigned(parent["start"]))[0]
    left_base = unsigned(left["start"] - parent["start"]) + earlier
    right_base = unsigned(right["start"]) - earlier
    last = unsigned(parent["key_stop"] - 1)
    for at in range(unsigned(parent["key_start"]), unsigned(parent["key_stop"])):
        key, upcoming = old[at], old[min(at + _AHEAD, last)]
        prefetch(bits, signed((upcoming & ENTRY_MASK) >> unsigned(5)))
        prefetch(old, signed(at + _FAR_AHEAD))
        rights, goes_right = _rights_before(bits, key & ENTRY_MASK)
        as_left, as_right = key + left_base - rights, (key & ~ENTRY_MASK) + right_base + rights
        new[to_right if goes_right else to_left] = as_right if goes_right else as_left
        to_left, to_right = to_left + unsigned(1) - goes_right, to_right + goes_right


@inline
def _divide_in_both(
    old: np.ndarray, new: np.ndarray, parent: np.void, left: np.void, right: np.void, moves: Moves
) -> None:
    """The same where some entries go both ways. A key that does not belong goes to the spare last slot."""
    to_left = unsigned(left["key_start"])
    to_right = unsigned(right["key_start"])
    unused = unsigned(len(new) - 1)
    offset = right["start"] - left["start"]
    for at in range(unsigned(parent["key_start"]), unsigned(parent["key_stop"])):
        side, key = signed(moves.sides[old[at] & ENTRY_MASK]), _renumbered(old[at], moves.shifts)
        not_left, not_right = unsigned(-side >> 63), unsigned((side & 1) - 1)  # all ones or all zeros
        new[to_left ^ (to_left ^ unused) & not_left] = key
        new[to_right ^ (to_right ^ unused) & not_right] = key + unsigned(offset & side >> 63)
        to_left, to_right = to_left + not_left + unsigned(1), to_right + not_right + unsigned(1)


@inline
def _divide_in_many(
    old: np.ndarray, new: np.ndarray, parent: np.void, children: np.ndarray, moves: Moves
) -> None:
    cursors = on_stack(MOST_CHILDREN, np.int64)
    for child in range(parent["n_children"]):
        cursors[child] = children[child]["key_start"]
    for at in range(unsigned(parent["key_start"]), unsigned(parent["key_stop"])):
        side, key = moves.sides[old[at] & ENTRY_MASK], _renumbered(old[at], moves.shifts)
        if side == NO_ANSWER:
            for child in range(unsigned(parent["n_children"])):
                new[unsigned(cursors[child])] = key + unsigned(
                    children[child]["start"] - children[0]["start"]
                )
                cursors[child] += 1
        else:
            new[unsigned(cursors[unsigned(side)])] = key
            cursors[unsigned(side)] += 1
