"""Monotonic constraints: the bounds that a split hands down, and values clipped to them."""

import numpy as np

from splitwood.compiled import kernel
from splitwood.criteria.protocol import mass
from splitwood.criteria.row_loss import RowLoss, row_loss
from splitwood.grow.entries import Entries
from splitwood.grow.sapling import Sapling
from splitwood.tree.records import THRESHOLD


def bound_children(
    sapling: Sapling, parents: np.ndarray, children: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    """Bounds a constrained split's children at the middle of their values. Returns who was clipped."""
    tree, ids = sapling.structure, children["id"]
    best = sapling.value[ids, 0, -1]
    value = np.clip(best, children["lower"], children["upper"])
    parents = parents[parents["n_children"] == 2]
    questions = tree.questions[tree.nodes["question"][parents["id"]]]
    direction = np.where(questions["kind"] == THRESHOLD, directions[questions["column"]], 0)
    low = (parents["first_child"] + (direction < 0))[direction != 0]
    high = (parents["first_child"] + (direction > 0))[direction != 0]
    children["upper"][low] = children["lower"][high] = value[low] / 2 + value[high] / 2
    value = np.clip(value, children["lower"], children["upper"])
    clipped = np.flatnonzero(value != best)
    # The first is the other of two classes. In regression the second overwrites it.
    sapling.value[ids[clipped], 0, 0] = 1 - value[clipped]
    sapling.value[ids[clipped], 0, -1] = value[clipped]
    return clipped


@kernel
def restate_impurity(
    scorer: RowLoss, entries: Entries, clipped: np.ndarray, records: np.ndarray, value: np.ndarray
) -> None:
    """A clipped node's impurity is the loss of the value that it really predicts."""
    for at in clipped:
        node, total = entries.nodes[at], 0.0
        for entry in range(node["start"], node["stop"]):
            total += mass(entries.masses, entry)[0] * row_loss(
                scorer, scorer.measure, entries.rows[entry], value[node["id"]]
            )
        records[node["id"]]["impurity"] = total / node["weight"]
