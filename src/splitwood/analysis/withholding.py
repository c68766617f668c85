"""Keeping single rows out of a report. The answer of a leaf of one row is that row's target."""

from dataclasses import replace

import numpy as np

from splitwood.plot.layout import top_of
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
    """The top of a tree, with its lone nodes folded and marked."""
    lone = is_lone(tree)
    outline = {
        node: () if lone[node] else children
        for node, children in top_of(tree, max_leaves).items()
        if node == 0 or not lone[tree.parent[node]]
    }
    return Contents(outline, withheld=frozenset(filter(lone.item, outline)), least_charted=FEW_ROWS)
