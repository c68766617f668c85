"""What the parts of the search hand to each other.

A node is an `order`: a (columns, rows) array that holds its rows sorted by each column, missing last.
A tree's cost is its leaves' loss plus a price for each leaf. A floor is a cost that no tree can go below,
on some rows or on any set that includes them.
"""

from typing import NamedTuple

import numpy as np

from splitwood.search.optimal.losses import Loss

LEFT, RIGHT = 0, 1
NO_COLUMN = -1


class Columns(NamedTuple):
    """The training table, as the order of its values."""

    rank: np.ndarray  # (columns, rows) uint32: how many distinct values are lower
    missing_rank: np.ndarray  # for each column, one above its highest value's
    is_category: np.ndarray


class Terms(NamedTuple):
    """What a tree may do, and what it pays."""

    min_leaf_rows: float
    min_leaf_weight: float
    min_split_rows: float
    leaf_price: float
    tolerance: float  # costs that are closer than this are equal


class Problem(NamedTuple):
    """What stays the same from node to node."""

    loss: Loss
    terms: Terms
    columns: Columns


class Cut(NamedTuple):
    column: int
    key: int  # the highest rank that goes left; in a category, a bit for each rank that does
    missing_left: bool

    def sends_left(self, columns: Columns, rows: np.ndarray) -> np.ndarray:
        rank = columns.rank[self.column, rows].astype(np.int64)
        if columns.is_category[self.column]:
            return self.key >> rank & 1 == 1
        return np.where(rank == columns.missing_rank[self.column], self.missing_left, rank <= self.key)


class Plan(NamedTuple):
    """A tree of cuts. A leaf has no cut and no children."""

    cost: float  # infinite in a leaf that the compiled search priced only together with its sibling
    cut: Cut | None = None
    children: tuple["Plan", ...] = ()

    @property
    def n_leaves(self) -> int:
        return sum(child.n_leaves for child in self.children) or 1


# A Cut with its subtree's cost, as kernels write it. NO_COLUMN is a leaf.
CHOICE = np.dtype(
    [("cost", np.float64), ("column", np.int64), ("key", np.int64), ("missing_left", np.bool_)], align=True
)
