"""Keeping single rows out of a report. The answer of a leaf of one row is that row's target."""

from dataclasses import replace

import numpy as np

from splitwood.plot.layout import Outline, top_of
from splitwood.plot.scene import Contents
from splitwood.tree.model import Model
from splitwood.tree.tree import Tree

FEW_ROWS = 5  # fewer than this are neither charted nor summarised


def is_lone(tree: Tree) -> np.ndarray:
    """The nodes that hold one training row, or less than two where rows are divided."""
    return tree.nodes["n_rows"] < 2


def masked(model: Model) -> Model:
    """The model with the root's answer in each lone node, so that no colour or scale can tell theirs."""
    tree = model.tree
    value = np.where(is_lone(tree)[:, None, None], tree.value[0], tree.value)
    return replace(model, tree=replace(tree, value=value))


def discreet_contents(tree: Tree, max_leaves: int) -> Contents:
    """The top of a tree. A few rows are not parted down to one, whose answer the rest would give away."""
    lone, n_rows = is_lone(tree), tree.nodes["n_rows"]
    outline: Outline = {0: ()}
    for node, children in top_of(tree, max_leaves).items():
        if node in outline and not (n_rows[node] < FEW_ROWS and any(lone[child] for child in children)):
            outline |= {node: children} | dict.fromkeys(children, ())
    outline = dict(sorted(outline.items()))
    return Contents(outline, withheld=frozenset(filter(lone.item, outline)), least_charted=FEW_ROWS)
