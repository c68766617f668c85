"""A tree as a list of rules, one for each leaf."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from splitwood.collector import collector_paused
from splitwood.tree.conditions import Condition, Conditions, narrowed
from splitwood.tree.model import Model, as_model
from splitwood.tree.tree import LEAF, Tree
from splitwood.tree.wording import clause_text, joined


class Rule(NamedTuple):
    """One leaf. With several outputs, `prediction` and `shares` are lists with an entry for each."""

    leaf: int
    text: str
    prediction: Any
    n_rows: float  # of training; a divided row counts by its fraction
    support: float  # the leaf's share of the training weight
    shares: Any  # {class: share}; None in regression
    conditions: tuple[Condition, ...]

    def __repr__(self) -> str:
        shown = zip(self._fields[:-1], self, strict=False)
        return f"Rule({', '.join(f'{name}={value!r}' for name, value in shown)})"


@collector_paused()
def rules(fitted: Any) -> list[Rule]:
    """The rule of each leaf, in the order of the printed tree."""
    model = as_model(fitted)
    tree = model.tree
    predictions, n_rows = model.node_predictions.tolist(), tree.nodes["n_rows"].tolist()
    supports = (tree.nodes["weight"] / tree.nodes["weight"][0]).tolist()
    shares = _class_shares(model)
    return [
        Rule._make((leaf, text, predictions[leaf], n_rows[leaf], supports[leaf], shares(leaf), path))
        for leaf, text, path in _leaf_paths(model)
    ]


def leaves_below(tree: Tree) -> list[int]:
    """How many leaves each node has under it; 1 for a leaf."""
    return summed_below(tree, tree.is_leaf.astype(int))


def summed_below(tree: Tree, amounts: np.ndarray) -> list:
    """Each node's amount, with those of all the nodes under it."""
    sums, parent = amounts.tolist(), tree.parent.tolist()
    for node in range(len(sums) - 1, 0, -1):
        sums[parent[node]] += sums[node]
    return sums


def reading_order(tree: Tree, is_end: np.ndarray) -> np.ndarray:
    """The nodes in the order of the printed tree, which stops at those in the mask."""
    first = tree.nodes["first_child"].tolist()
    count = np.where(is_end, 0, tree.nodes["n_children"]).tolist()
    order, waiting = [], [0]
    while waiting:
        order.append(node := waiting.pop())
        if count[node]:
            waiting += range(first[node] + count[node] - 1, first[node] - 1, -1)
    return np.array(order)


def leaf_order(tree: Tree) -> np.ndarray:
    """The leaves in the order of the printed tree."""
    order = reading_order(tree, tree.is_leaf)
    return order[tree.is_leaf[order]]


def _class_shares(model: Model) -> Callable[[int], Any]:
    """Gives a node's `Rule.shares`."""
    if model.target.classes is None:
        return lambda node: None
    labels, value = [classes.tolist() for classes in model.target.classes], model.tree.value
    if len(labels) == 1:
        return lambda node: dict(zip(labels[0], value[node, 0].tolist(), strict=True))
    return lambda node: list(map(dict, map(zip, labels, value[node].tolist())))


def _leaf_paths(model: Model) -> Iterator[tuple[int, str, tuple[Condition, ...]]]:
    conditions, last_child = Conditions(model), model.tree.children_right.tolist()
    # Each node comes with the merged conditions of its path, and their words.
    waiting: list[tuple[int, dict[object, Condition], dict[object, str]]] = [(0, {}, {})]
    while waiting:
        node, path, clauses = waiting.pop()
        if (child := last_child[node]) == LEAF:
            yield node, joined(clauses.values()), tuple(path.values())
            continue
        branches = conditions.branches(node)
        earlier = path.get(subject := branches[0].subject)
        while branches:
            both = narrowed(earlier, branches.pop())
            path[subject], clauses[subject] = both, clause_text(both)
            waiting.append((child, path.copy(), clauses.copy()) if branches else (child, path, clauses))
            child -= 1
