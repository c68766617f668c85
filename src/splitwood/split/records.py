"""What the searches read and write."""

import math
from typing import NamedTuple

import numpy as np

from splitwood.compiled import unsigned

# A node of the batch that is being grown. It owns the entries start:stop.
BATCH_NODE = np.dtype(
    [
        ("id", np.int64),  # in the tree
        ("start", np.int64),
        ("stop", np.int64),
        ("key_start", np.int64),  # its sorted keys; they match its entries unless the table is sparse
        ("key_stop", np.int64),
        ("is_open", np.bool_),  # no stopping rule holds yet
        ("far", np.bool_),  # its sums must be taken about its own centre, not from a kept tally
        ("width", np.int64),  # of its sums
        ("tally", np.int64),  # where the sums of its bins are kept, or -1
        ("leaf_budget", np.int64),  # the most leaves that it can become
        ("weight", np.float64),
        ("n_rows", np.float64),
        ("effective_rows", np.float64),  # weight² over the sum of squared weights
        ("total", np.float64),  # the weighted sum of its targets, where the criterion keeps one
        ("loss", np.float64),
        ("least_loss", np.float64),  # that any two children can have between them; 0 where it is not known
        ("centre", np.float64),  # its entries' targets are measured from here
        ("lower", np.float64),  # monotonic bounds on its value
        ("upper", np.float64),
        ("lane", np.int64),  # of the candidate that it takes, or -1
        ("cut", np.int64),  # that candidate's; 0 for a question that no search chose
        ("place", np.int64),
        ("first_child", np.int64),  # in the next batch
        ("next_start", np.int64),  # that child's first entry
        ("n_children", np.int64),
        ("n_divided", np.int64),  # entries that go to every child
    ],
    align=True,
)

COLUMN = np.dtype(
    [
        ("column", np.int32),  # in the table; a linear or distance question counts on from the last
        ("is_category", np.bool_),
        ("many_levels", np.bool_),
        ("direction", np.int8),  # of its monotonic constraint
        ("slot", np.int32),  # its row of the sorted keys, or its column of the codes
        ("pool", np.int32),  # its place among the category columns
        ("first_bin", np.int64),
        ("n_bins", np.int32),  # the last is for missing cells
    ],
    align=True,
)

# The best split that one lane of the search has found for a node. A lane is a thread's columns or, where
# candidates are ranked by gain ratio, one column.
CANDIDATE = np.dtype(
    [
        ("gain", np.float64),  # less the discount
        ("tiebreak", np.float64),
        ("discount", np.float64),
        ("left_share", np.float64),  # of the weight, in a split of two
        ("size_entropy", np.float64),  # of the children's weights, in a split of more
        ("low", np.float64),  # the values on either side of a threshold; `high` is NaN for "is it present?"
        ("high", np.float64),
        ("cut", np.int32),  # on a sorted column, the position of `high`, still to be looked up; else -1
        ("place", np.int32),  # a sorted column's slot, or a coded column's first code on the right
        ("column", np.int32),
        ("pool", np.int32),  # its row of `Search.levels`
        ("n_levels", np.int32),  # in that row, from the node's `start`; 0 for a threshold
        ("n_children", np.int32),  # 0 while nothing is found
        ("missing_child", np.int32),  # -1 where the heavier child is to take them
    ],
    align=True,
)

# A sorted key is a cell's place in its column's order above the entry that holds the cell.
ORDER_SHIFT = unsigned(32)
MISSING_ORDER = unsigned(0xFFFFFFFF)

# Gains within this share of the node's loss differ by rounding alone.
ROUNDING = 2.0**-36
MANY_LEVELS = 32
MOST_CHILDREN = 127  # an entry's side is one signed byte

# A permit says what a node may try on a column. A positive one is the random splitter's draw.
FORBIDDEN = -1
ANY_CUT = 0


class Rules(NamedTuple):
    """What makes a split legal, and how splits are ranked."""

    min_leaf_rows: float
    min_leaf_weight: float
    learns_missing: bool
    divides: bool
    multiway: bool
    by_ratio: bool
    measure: int


class Search(NamedTuple):
    """One lane's view of a batch."""

    nodes: np.ndarray
    permits: np.ndarray  # (nodes, columns of the table), or empty for no limits
    candidates: np.ndarray  # (lanes, nodes)
    levels: np.ndarray  # (lanes that can hold a level set, entries)
    rules: Rules
    lane: int
    agenda: np.ndarray  # the nodes to search


class LevelCode(NamedTuple):
    """What a search of levels may need: True, or None to leave that code uncompiled."""

    subsets: bool | None  # ordering the levels may not find their best subset
    many_subsets: bool | None  # and there may be too many to try them all
    multiway: bool | None


class Scratch(NamedTuple):
    """One thread's working memory."""

    sums: np.ndarray  # (vectors, width)
    right_sides: np.ndarray  # (entries, 5), where the criterion sweeps
    table: np.ndarray  # (groups, width): zero between uses
    codes: np.ndarray  # the level of each row of the table
    order: np.ndarray
    order_keys: np.ndarray
    sides: np.ndarray
    filled: np.ndarray  # a flag for each bin, and 64 more: False between uses
    columns: np.ndarray  # the coded ones that vary in a node


# Rows of `Scratch.sums`. The subset search has those from SUBSET_SUMS on.
NODE_SUMS, TOTAL_SUMS, LEFT_SUMS, RIGHT_SUMS, AHEAD_SUMS, SUBSET_SUMS = range(6)
MOST_LEVELS_TRIED_IN_FULL = 12
N_SUMS = SUBSET_SUMS + 2 * (MOST_LEVELS_TRIED_IN_FULL + 2)


def blank_records(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """`np.zeros`, without its visit to each of the fields."""
    return np.ndarray(shape, dtype, np.zeros(math.prod(shape) * dtype.itemsize, np.uint8))
