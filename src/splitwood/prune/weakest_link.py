"""Cost-complexity pruning: the alpha at which each split stops paying for its leaves."""

from dataclasses import dataclass

import numpy as np

from splitwood.compiled import inline, kernel, signed
from splitwood.split.records import ROUNDING
from splitwood.tree.model import PruningPath
from splitwood.tree.tree import Tree

# A split that gains nothing goes at any positive alpha, and alpha 0 prunes nothing.
LEAST_ALPHA = float(np.finfo(np.float64).tiny)
_SAME_ALPHA = 1e-9

_LINK = np.dtype(
    [("gain", float), ("leaves", float), ("alpha", float), ("left", np.int32), ("right", np.int32)]
)


@dataclass(frozen=True, eq=False)
class Links:
    """A tree with its nested subtrees."""

    tree: Tree
    alphas: np.ndarray  # by node: from which alpha on it is a leaf, or gone; 0 for the tree's own leaves
    path: PruningPath

    def pruned(self, alpha: float) -> Tree:
        """The smallest subtree that minimises risk + alpha x leaves."""
        if alpha == 0:
            return self.tree
        return self.tree.collapsed(self.alphas <= max(alpha, LEAST_ALPHA) * (1 + _SAME_ALPHA))

    def first_collapsed(self, probes: np.ndarray) -> np.ndarray:
        """By node, the position of the first of the ascending alphas at which it is a leaf."""
        return np.searchsorted(probes, self.alphas / (1 + _SAME_ALPHA))


def weakest_links(tree: Tree, risk: str) -> Links:
    """`risk` is "impurity" or "error"."""
    nodes, inner = tree.nodes, np.flatnonzero(~tree.is_leaf)
    as_leaf = tree.risks(risk)
    gain = as_leaf - np.bincount(tree.parent[1:], as_leaf[1:], tree.node_count)
    gain[np.abs(gain) <= ROUNDING * as_leaf] = 0.0
    # Noise removes a larger share of the errors than of the impurity: its square root.
    discount = nodes["discount"] if risk == "impurity" else np.sqrt(nodes["discount"])
    links = np.empty(tree.node_count, _LINK)
    links["gain"] = gain - discount * as_leaf
    alphas = np.zeros(tree.node_count)
    _collapse(nodes, links, alphas)
    order = inner[np.argsort(alphas[inner])]
    ascending = alphas[order]
    is_new = np.append(True, ascending[1:] > ascending[:-1] * (1 + _SAME_ALPHA))[: len(order)]
    step = np.cumsum(is_new)
    distinct = np.append(0.0, ascending[is_new])
    alphas[order] = distinct[step]
    leaves = tree.n_leaves - np.cumsum(np.bincount(step, nodes["n_children"][order] - 1, 1)).astype(np.int64)
    loss = as_leaf[tree.is_leaf].sum() + np.cumsum(np.bincount(step, gain[order], 1))
    return Links(tree, alphas, PruningPath(distinct, leaves, loss))


@inline
def _merge(links: np.ndarray, first: int, second: int) -> int:
    """Joins two skew heaps of links, strongest on top. Node 0 is in none, so 0 is the empty heap."""
    top, last = 0, 0
    while first and second:
        if links[first]["alpha"] < links[second]["alpha"]:
            first, second = second, first
        if last:
            links[last]["left"] = first
        else:
            top = first
        last, first = first, signed(links[first]["right"])
        links[last]["right"] = links[last]["left"]
    if last:
        links[last]["left"] = first + second
    return top if last else first + second


@kernel
def _collapse(nodes: np.ndarray, links: np.ndarray, alphas: np.ndarray) -> None:
    """From the leaves up, a split takes in the links below it that would outlast it, in O(n log n) in all."""
    for node in range(len(nodes) - 1, -1, -1):
        first, count, link, below = nodes[node]["first_child"], nodes[node]["n_children"], links[node], 0
        for child in range(first, first + count):
            below = _merge(links, below, child * (nodes[child]["n_children"] > 0))
        link["leaves"] = count - 1
        while below and links[below]["alpha"] * link["leaves"] >= link["gain"]:
            link["gain"] += links[below]["gain"]
            link["leaves"] += links[below]["leaves"]
            below = _merge(links, signed(links[below]["left"]), signed(links[below]["right"]))
        # What is left below is weaker than this link, which therefore tops the heap.
        link["alpha"], link["left"], link["right"] = link["gain"] / link["leaves"], below, 0
        alphas[node] = max(link["alpha"], LEAST_ALPHA) if count else 0.0
    for node in range(len(nodes)):
        for child in range(
            nodes[node]["first_child"], nodes[node]["first_child"] + nodes[node]["n_children"]
        ):
            alphas[child] = min(alphas[child], alphas[node])
