"""The ordinary search of a batch, put to other uses: on fewer columns, or to sort its entries into two."""

from dataclasses import replace
from typing import Any

import numpy as np

from splitwood.criteria.protocol import ERRORS
from splitwood.grow.entries import Entries
from splitwood.grow.grower import ALL_COLUMNS, Batch, Growth, greedily
from splitwood.grow.memory_batch import MemoryBatch
from splitwood.grow.sapling import Found
from splitwood.split.records import ANY_CUT, FORBIDDEN
from splitwood.tree.records import Structure

_LEAST_STAKE = 1e-6  # of the mean: the searches take a row of no weight for no row


class Restricted:
    """A batch whose nodes may not ask about the columns in the mask `barred`, by node and column."""

    def __init__(self, batch: Batch, barred: np.ndarray) -> None:
        self._batch, self._barred = batch, barred

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)

    def search(self, permits: np.ndarray, earlier: Found | None) -> Found:
        if self._barred.any():
            if permits is ALL_COLUMNS:
                permits = np.full((len(self._batch.nodes), self._barred.shape[1]), ANY_CUT, np.int32)
            permits = np.where(self._barred, FORBIDDEN, permits)
        return self._batch.search(permits, earlier)


def sorting_questions(batch: MemoryBatch, pull: np.ndarray, barred: np.ndarray) -> Structure:
    """For each node, at its position, the split that best sends each entry to the side where it is wanted.

    `pull` is what each entry gains on one side rather than the other; the two may come out swapped.
    """
    entries, nodes = batch.entries, batch.nodes.view(np.uint8).copy().view(batch.nodes.dtype)
    sides, masses = (pull > 0).view(np.uint8), np.ones((len(pull), 2))
    stakes = np.abs(pull)
    masses[:, 0] = stakes = stakes / (stakes.mean() or 1.0) + _LEAST_STAKE
    if entries.masses is not None:
        masses[:, 1] = entries.masses[:, 1]
    nodes["weight"] = np.add.reduceat(stakes, nodes["start"])
    nodes["total"] = second = np.add.reduceat(stakes * sides, nodes["start"])
    nodes["loss"] = np.minimum(second, nodes["weight"] - second)
    nodes["is_open"] &= (nodes["loss"] > 0) & ~barred.all(axis=1)
    nodes["id"], nodes["width"], nodes["tally"] = np.arange(len(nodes)), 3, -1
    nodes["least_loss"], nodes["centre"], nodes["lower"], nodes["upper"] = 0.0, 0.0, -np.inf, np.inf
    options = replace(
        batch.growth.options,
        min_weight_fraction_leaf=0.0,
        min_impurity_decrease=0.0,
        multiway=False,
        gain_ratio=False,
        max_surrogates=0,
    )
    own = Growth(options, ERRORS, None, (1, 1), batch.growth.n_columns, 1.0)
    own.sapling.make_room(len(nodes))
    own.sapling.n_nodes = len(nodes)
    if nodes["is_open"].any():
        greedily(own, Restricted(batch.relabelled(own, Entries(nodes, entries.rows, masses), sides), barred))
    return own.sapling.structure
