"""What a tree costs, and its best part under the user's alpha and leaf budget."""

from dataclasses import dataclass

import numpy as np

from splitwood.compiled import kernel
from splitwood.criteria.protocol import POISSON
from splitwood.grow.leaf_budget import within_budget
from splitwood.grow.memory import MemoryStore
from splitwood.grow.planned import gains_of
from splitwood.prune.weakest_link import weakest_links
from splitwood.split.records import ROUNDING
from splitwood.tree.tree import Tree


@dataclass(frozen=True)
class Goal:
    """The least risk + alpha x leaves, with at most `max_leaves`."""

    risk: str
    alpha: float
    max_leaves: int

    def trimmed(self, tree: Tree) -> tuple[Tree, float]:
        """The tree's best part, and the price of a leaf at which that part is the best of any size."""
        links = weakest_links(tree, self.risk)
        pruned = links.pruned(self.alpha)
        if pruned.n_leaves <= self.max_leaves:
            return pruned, self.alpha
        price = float(links.path.alpha[np.argmax(links.path.leaves <= self.max_leaves)])
        # The path may step over the budget: the leaves that it leaves unspent go to the best single splits.
        ranked = tree.nodes.copy()
        gains = gains_of(tree, self.risk) / (tree.nodes[self.risk][0] or 1.0)
        ranked["gain"] = np.where(links.alphas > price, np.inf, gains)
        filled = tree.collapsed(~within_budget(ranked, self.max_leaves))
        return weakest_links(filled, self.risk).pruned(self.alpha) if self.alpha else filled, price

    def cost(self, tree: Tree) -> float:
        return float(tree.risks(self.risk)[tree.is_leaf].sum() + self.alpha * tree.n_leaves)

    def costs_below(self, tree: Tree, price: float, forbidden: np.ndarray) -> np.ndarray:
        """By node, the least risk + price x leaves of any pruning of its subtree."""
        risks = tree.risks(self.risk)
        costs = risks + price
        _cheapest(tree.nodes, np.where(forbidden, np.inf, risks * tree.nodes["discount"]), costs)
        return costs


@kernel
def _cheapest(nodes: np.ndarray, discounts: np.ndarray, costs: np.ndarray) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        first, split = nodes[node]["first_child"], discounts[node]
        for child in range(first, first + nodes[node]["n_children"]):
            split += costs[child]
        if nodes[node]["n_children"]:
            costs[node] = min(costs[node], split)


def forbidden_splits(tree: Tree, store: MemoryStore) -> np.ndarray:
    """A mask of the splits that break a rule which only their children's statistics can show."""
    forbidden, options = np.zeros(tree.node_count, np.bool_), store.options
    if options.min_impurity_decrease > 0:
        forbidden |= gains_of(tree, "impurity") < options.min_impurity_decrease * (1 - ROUNDING)
    if store.objective.measure == POISSON:
        forbidden[tree.parent[1:][(tree.value[1:] <= 0).any(axis=(1, 2))]] = True
    return forbidden & ~tree.is_leaf
