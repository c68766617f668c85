"""Growing by a plan where there is one, and greedily elsewhere."""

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
    sizes = np.empty((MOST_CHILDREN, 2))
    _skip_unfit(plan, planned, batch.entries, batch.layout.cells, batch.growth.rules, descends, sizes)


@kernel
def _skip_unfit(
    plan: Structure,
    planned: np.ndarray,
    entries: Entries,
    cells: Cells,
    rules: Rules,
    descends: bool,
    sizes: np.ndarray,
) -> None:
    for at in range(len(planned)):
        node = entries.nodes[at]
        while planned[at] != UNPLANNED:
            split = plan.nodes[planned[at]]
            if split["n_children"] == 0 or not node["is_open"]:
                planned[at] = UNPLANNED
                break
            _weigh_children(plan, split, node, entries, cells, rules, sizes)
            fits, largest = True, 0
            for child in range(split["n_children"]):
                fits &= sizes[child, 0] >= rules.min_leaf_weight and sizes[child, 1] >= rules.min_leaf_rows
                largest = child if sizes[child, 0] > sizes[largest, 0] else largest
            if fits:
                break
            planned[at] = split["first_child"] + largest if descends else UNPLANNED


@inline
def _weigh_children(
    plan: Structure,
    split: np.void,
    node: np.void,
    entries: Entries,
    cells: Cells,
    rules: Rules,
    sizes: np.ndarray,
) -> None:
    """Each child's weight and rows. Rows with no answer count only where the plan gives them a side."""
    for child in range(split["n_children"]):
        sizes[child, 0] = sizes[child, 1] = 0.0
    question = plan.questions[split["question"]]
    for entry in range(node["start"], node["stop"]):
        child = answer(plan, question, cells, entries.rows[entry])
        child = split["missing_child"] if child == NO_ANSWER and rules.learns_missing else child
        if child >= 0:
            weight, share = mass(entries.masses, entry)
            sizes[child, 0] += weight
            sizes[child, 1] += share
