"""Choosing each split again with the subtrees below it held fixed, from the root down in one growth."""

import numpy as np

from splitwood.compiled import inline, kernel
from splitwood.criteria.protocol import CUSTOM, ERRORS, GINI, SQUARED, mass
from splitwood.criteria.row_loss import RowLoss, row_loss, row_loss_of
from splitwood.grow.entries import Entries
from splitwood.grow.grower import Growth
from splitwood.grow.memory import MemoryStore
from splitwood.grow.memory_batch import MemoryBatch
from splitwood.grow.planned import UNPLANNED
from splitwood.prune.shrinkage import shrunk
from splitwood.search.refined.following import Follower, skip_unfit
from splitwood.search.refined.retarget import sorting_questions
from splitwood.table.cells import Cells
from splitwood.tree.records import Structure
from splitwood.tree.route import choose_child
from splitwood.tree.tree import Tree

# A new question must save this many standard errors of the loss that it moves between the sides.
_SURE = 1.0


def _scorer_of(store: MemoryStore) -> RowLoss:
    """The loss by which a row prefers a subtree. Counts of errors would tie nearly everywhere."""
    objective = store.objective
    if objective.measure in (ERRORS, CUSTOM):
        return row_loss_of(objective, SQUARED if objective.n_classes is None else GINI)
    return row_loss_of(objective, objective.measure)


class Rechooser(Follower):
    def __init__(self, tree: Tree, store: MemoryStore) -> None:
        super().__init__(tree.structure)
        self._scorer = _scorer_of(store)
        self._values = np.ascontiguousarray(shrunk(tree, 1.0).value)  # a share of 0 has no finite log-loss
        # With only leaves below a node, the greedy search gives the best question and values at once.
        self._is_deep = np.zeros(tree.node_count + 1, np.bool_)  # the last stands for UNPLANNED
        self._is_deep[tree.parent[1:][~tree.is_leaf[1:]]] = True

    def __call__(self, growth: Growth, batch: MemoryBatch) -> bool:
        planned, entries, layout = self.fitting(batch), batch.entries, batch.layout
        planned[~self._is_deep[planned]] = UNPLANNED
        is_free = (planned != UNPLANNED) & (self.plan.nodes["n_children"][planned] == 2)
        if not is_free.any():
            return self.split(growth, batch, planned)
        free, pull = np.where(is_free, planned, UNPLANNED), np.zeros(len(entries.rows))
        _pull(self.plan, self._values, free, entries, layout.cells, self._scorer, pull)
        # A column of many levels could sort any rows, and its discount is not in these units.
        barred = layout.columns["many_levels"][None]
        offers = sorting_questions(batch, pull, barred)
        offered, is_mirrored = np.arange(len(planned)), np.zeros(len(planned), np.bool_)
        skip_unfit(offers, offered, batch, descends=False)
        _compare((self.plan, free), (offers, offered), entries, layout.cells, pull, is_mirrored)
        goes_on = self.split(growth, batch, planned, (offers, offered != UNPLANNED))
        left = growth.sapling.structure.nodes["first_child"][batch.nodes["id"][is_mirrored]]
        self.origins[left] += 1
        self.origins[left + 1] -= 1
        return goes_on


@inline
def _side(tree: Structure, node: np.void, cells: Cells, row: int) -> int:
    child = choose_child(tree, node, cells, row)
    return max(node["missing_child"], 0) if child < 0 else child


@kernel
def _pull(
    tree: Structure,
    values: np.ndarray,
    planned: np.ndarray,
    entries: Entries,
    cells: Cells,
    scorer: RowLoss,
    pull: np.ndarray,
) -> None:
    """Each entry's loss in the first subtree, less its loss in the second."""
    for at in range(len(planned)):
        node = entries.nodes[at]
        for side in range(2 * (planned[at] != UNPLANNED)):
            for entry in range(node["start"], node["stop"]):
                row, leaf = entries.rows[entry], tree.nodes[planned[at]]["first_child"] + side
                while tree.nodes[leaf]["n_children"]:
                    leaf = tree.nodes[leaf]["first_child"] + _side(tree, tree.nodes[leaf], cells, row)
                loss = mass(entries.masses, entry)[0] * row_loss(scorer, scorer.measure, row, values[leaf])
                pull[entry] += -loss if side else loss


@kernel
def _compare(
    old: tuple[Structure, np.ndarray],
    new: tuple[Structure, np.ndarray],
    entries: Entries,
    cells: Cells,
    pull: np.ndarray,
    is_mirrored: np.ndarray,
) -> None:
    """Withdraws each offer that is not surely better, and marks those whose sides are the other way round."""
    (plan, planned), (offers, offered) = old, new
    for at in range(len(planned)):
        if offered[at] == UNPLANNED:
            continue
        saved, squares, saved_mirrored, squares_mirrored = 0.0, 0.0, 0.0, 0.0
        for entry in range(entries.nodes[at]["start"], entries.nodes[at]["stop"]):
            row = entries.rows[entry]
            before = _side(plan, plan.nodes[planned[at]], cells, row)
            by_moving = -pull[entry] if before else pull[entry]
            if before != _side(offers, offers.nodes[at], cells, row):
                saved, squares = saved + by_moving, squares + by_moving**2
            else:
                saved_mirrored, squares_mirrored = saved_mirrored + by_moving, squares_mirrored + by_moving**2
        if saved_mirrored > max(saved, _SURE * np.sqrt(squares_mirrored)):
            is_mirrored[at] = True
        elif not saved > _SURE * np.sqrt(squares):
            offered[at] = UNPLANNED
