"""Growing by a plan where there is one, and greedily elsewhere."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel
from splitwood.criteria.protocol import mass
from splitwood.grow.entries import Entries
from splitwood.grow.grower import Growth
from splitwood.grow.memory import MemoryStore
from splitwood.grow.memory_batch import MemoryBatch
from splitwood.grow.planned import UNPLANNED, Copier
from splitwood.search.refined.sizing import forbidden_splits
from splitwood.split.records import MOST_CHILDREN, Rules
from splitwood.table.cells import Cells
from splitwood.tree.records import NO_ANSWER, Structure
from splitwood.tree.route import answer
from splitwood.tree.tree import Tree


class Follower(Copier):
    """A `Decide` for one growth. It skips a planned split that would leave a child too small."""

    def __call__(self, growth: Growth, batch: MemoryBatch) -> bool:
        return self.split(growth, batch, self.fitting(batch))

    def fitting(self, batch: MemoryBatch) -> np.ndarray:
        """For each of the batch's nodes, the planned split that it can take."""
        planned = self.origins[batch.nodes["id"]]
        skip_unfit(self.plan, planned, batch, descends=True)
        return planned


def followed(store: MemoryStore, subset: np.ndarray | None, plan: Tree) -> Tree:
    """The tree that follows the plan as far as the user's rules allow, and grows greedily from there."""
    tree = store.grow(subset, decide=Follower(plan.structure))
    forbidden = forbidden_splits(tree, store)
    if forbidden.any():
        return store.grow(subset, decide=Follower(tree.collapsed(forbidden).structure))
    return tree


def skip_unfit(plan: Structure, planned: np.ndarray, batch: MemoryBatch, *, descends: bool) -> None:
    """Where a planned split does not suit a node's rows, moves on to its largest child's, or gives up."""
    scales = _Scales(
        plan, batch.entries, batch.layout.cells, batch.growth.rules, np.empty((MOST_CHILDREN, 2))
    )
    _skip_unfit(scales, planned, descends)


class _Scales(NamedTuple):
    plan: Structure
    entries: Entries
    cells: Cells
    rules: Rules
    sizes: np.ndarray  # each child's weight and rows


@kernel
def _skip_unfit(scales: _Scales, planned: np.ndarray, descends: bool) -> None:
    for at in range(len(planned)):
        node = scales.entries.nodes[at]
        while planned[at] != UNPLANNED:
            split, largest = scales.plan.nodes[planned[at]], 0
            if split["n_children"] == 0 or not node["is_open"]:
                planned[at] = UNPLANNED
            elif _fills_children(scales, split, node):
                break
            else:
                for child in range(split["n_children"]):
                    largest = child if scales.sizes[child, 0] > scales.sizes[largest, 0] else largest
                planned[at] = split["first_child"] + largest if descends else UNPLANNED


@inline
def _fills_children(scales: _Scales, split: np.void, node: np.void) -> bool:
    """Stops once every child is large enough. Rows with no answer count where the plan gives them a side."""
    plan, entries, cells, rules, sizes = scales
    for child in range(split["n_children"]):
        sizes[child, 0] = sizes[child, 1] = 0.0
    question, n_full = plan.questions[split["question"]], 0
    for entry in range(node["start"], node["stop"]):
        child = answer(plan, question, cells, entries.rows[entry])
        child = split["missing_child"] if child == NO_ANSWER and rules.learns_missing else child
        if child >= 0:
            (weight, share), was_full = mass(entries.masses, entry), _is_full(sizes[child], rules)
            sizes[child, 0] += weight
            sizes[child, 1] += share
            n_full += _is_full(sizes[child], rules) != was_full
            if n_full == split["n_children"]:
                return True
    return False


@inline
def _is_full(size: np.ndarray, rules: Rules) -> bool:
    return size[0] >= rules.min_leaf_weight and size[1] >= rules.min_leaf_rows
