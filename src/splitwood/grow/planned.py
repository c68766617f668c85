"""Growing a tree whose questions are already decided, to give it statistics and surrogates."""

from functools import partial

import numpy as np

from splitwood.compiled import kernel
from splitwood.grow.grower import Batch, Growth, greedily
from splitwood.grow.memory import MemoryStore
from splitwood.grow.options import Options
from splitwood.grow.sapling import Ends
from splitwood.tree.records import LEVELS, THRESHOLD, Structure
from splitwood.tree.tree import Tree

UNPLANNED = -1


def grow_planned(store: MemoryStore, plan: Structure, subset: np.ndarray | None = None) -> Tree:
    """The tree that asks the plan's questions of the store's rows, or of those in the mask `subset`.

    Every child must get a row. The only stopping rule is that a node of equal targets stays a leaf.
    """
    own, decide = store.options, partial(Copier(plan).keep_to, plan.nodes["n_children"] > 0)
    options = Options(directions=own.directions, missing=own.missing, max_surrogates=own.max_surrogates)
    tree = store.grow(subset, options=options, decide=decide)
    restate_gains(tree)
    return tree


def gains_of(tree: Tree, risk: str) -> np.ndarray:
    risks = tree.risks(risk)
    return risks * (1 - tree.nodes["discount"]) - np.bincount(tree.parent[1:], risks[1:], tree.node_count)


def restate_gains(tree: Tree) -> None:
    """A split that was copied from a plan has no gain of its own until its children are known."""
    tree.nodes["gain"] = np.maximum(gains_of(tree, "impurity"), 0) * ~tree.is_leaf / (tree.impurity[0] or 1.0)


class Copier:
    """Copies a plan's splits into one growth.

    Of each node the plan needs `first_child`, `n_children`, `question`, `missing_child` and `discount`.
    """

    def __init__(self, plan: Structure) -> None:
        self.plan = plan
        self.origins = np.zeros(1, np.int64)  # by node of the new tree, its node in the plan

    def keep_to(self, wanted: np.ndarray, growth: Growth, batch: Batch) -> bool:
        """Copies the splits of the plan's nodes in the mask `wanted`, and leaves the others as leaves."""
        planned = self.origins[batch.nodes["id"]]
        batch.nodes["is_open"] &= wanted[planned]
        return self.split(growth, batch, np.where(batch.nodes["is_open"], planned, UNPLANNED))

    def split(
        self,
        growth: Growth,
        batch: Batch,
        planned: np.ndarray,
        swaps: tuple[Structure, np.ndarray] | None = None,
    ) -> bool:
        """Gives each node the split that `planned` names, or the greedy one where that is UNPLANNED.

        `swaps` is other questions, and a mask of the nodes that ask those in place of the planned ones.
        """
        sapling, nodes, first_id = growth.sapling, batch.nodes, growth.sapling.n_nodes
        is_open, swapped = nodes["is_open"].copy(), swaps is not None and swaps[1]
        nodes["is_open"] = is_open & (planned == UNPLANNED) & np.logical_not(swapped)
        if nodes["is_open"].any():
            greedily(growth, batch)
        nodes["is_open"] = is_open
        _copy_splits(growth, nodes, self.plan, np.where(swapped, UNPLANNED, planned))
        if swaps is not None:
            _copy_splits(growth, nodes, swaps[0], np.where(swapped, np.arange(len(nodes)), UNPLANNED))
        counts = nodes["n_children"]
        sapling.n_nodes = first_id
        sapling.make_room(int(counts.sum()))
        sapling.claim(int(counts.sum()), 0)
        if len(self.origins) < sapling.n_nodes:
            self.origins = np.resize(self.origins, 2 * sapling.n_nodes)
        _number_children(sapling.structure.nodes, first_id, nodes, self.plan.nodes, planned, self.origins)
        return sapling.n_nodes > first_id


def _copy_splits(growth: Growth, nodes: np.ndarray, source: Structure, taken: np.ndarray) -> None:
    """Gives each node the question of the source's node that `taken` names."""
    sapling = growth.sapling
    questions = source.questions[source.nodes["question"][taken[taken != UNPLANNED]]]
    if len(questions):
        room = int((questions["stop"] - questions["start"]).sum())
        sapling.make_room(0, len(questions) * sapling.questions_per_node, room, room)
        sapling.n_questions, sapling.n_levels, sapling.n_terms = _write(
            sapling.structure, sapling.ends, nodes, source, taken, growth.rules.learns_missing
        )


@kernel
def _write(
    tree: Structure,
    ends: Ends,
    nodes: np.ndarray,
    source: Structure,
    taken: np.ndarray,
    learns_missing: bool,
) -> tuple[int, int, int]:
    _, n_questions, n_levels, n_terms, questions_per_node = ends
    for at in range(len(nodes)):
        if taken[at] == UNPLANNED:
            continue
        wanted, split = source.nodes[taken[at]], tree.nodes[nodes[at]["id"]]
        nodes[at]["n_children"] = split["n_children"] = wanted["n_children"]
        split["question"], split["n_questions"], split["discount"] = n_questions, 1, wanted["discount"]
        split["missing_child"] = wanted["missing_child"] if learns_missing else -1
        tree.questions[n_questions] = source.questions[wanted["question"]]
        question, n_questions = tree.questions[n_questions], n_questions + questions_per_node
        start, count = question["start"], question["stop"] - question["start"]
        if question["kind"] == LEVELS:
            for index in range(count):
                tree.levels[n_levels + index] = source.levels[start + index]
            question["start"], question["stop"], n_levels = n_levels, n_levels + count, n_levels + count
        elif question["kind"] != THRESHOLD:
            for index in range(count):
                tree.terms[n_terms + index] = source.terms[start + index]
            question["start"], question["stop"], n_terms = n_terms, n_terms + count, n_terms + count
    return n_questions, n_levels, n_terms


@kernel
def _number_children(
    records: np.ndarray,
    first_id: int,
    nodes: np.ndarray,
    plan: np.ndarray,
    planned: np.ndarray,
    origins: np.ndarray,
) -> None:
    """Children follow the order of the batch, whoever chose their parent's split."""
    count = 0
    for at in range(len(nodes)):
        node = nodes[at]
        if node["n_children"]:
            node["first_child"], records[node["id"]]["first_child"] = count, first_id + count
        for child in range(node["n_children"]):
            is_planned = planned[at] != UNPLANNED
            origins[first_id + count] = plan[planned[at]]["first_child"] + child if is_planned else UNPLANNED
            count += 1
