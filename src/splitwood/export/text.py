"""The tree as indented text."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from splitwood.export.options import check_count, renamed
from splitwood.tree.conditions import Conditions
from splitwood.tree.model import Model
from splitwood.tree.rules import leaves_below, reading_order
from splitwood.tree.values import amount_text, printable, share_text
from splitwood.tree.wording import (
    Style,
    branch_texts,
    condition_text,
    gaps_note,
    outputs_text,
    rows_text,
    shares_text,
    target_text,
)

_VALUES = {"squared_error": "mean", "poisson": "mean", "absolute_error": "median"}


def export_text(
    decision_tree: Any,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    max_depth: int | None = None,
    spacing: int = 3,
    decimals: int | None = None,
    show_weights: bool = False,
    show_surrogates: bool = False,
    node_ids: bool = False,
) -> str:
    """The whole tree, a branch to a line, in the user's names, levels and dates.

    `max_depth` folds what lies below that many questions. Thresholds are exact unless `decimals` is given.
    `show_weights` adds each leaf's training weight, by class in a classifier. `show_surrogates` lists,
    under each branch, what sends a row there when it cannot answer. `node_ids` numbers nodes as `apply` does.
    """
    model = renamed(decision_tree, feature_names, class_names)
    check_count("max_depth", max_depth)
    check_count("decimals", decimals)
    check_count("spacing", spacing, least=1, optional=False)
    tree, style = model.tree, Style(decimals=decimals)
    is_end = tree.is_leaf if max_depth is None else tree.is_leaf | (tree.depth == max_depth)
    shown = reading_order(tree, is_end)
    heads = branch_texts(model, shown[~is_end[shown]], style)
    heads[0] = target_text(model) or "every row"
    tails = list(_tails(model, shown, is_end[shown], decimals))
    if show_weights:
        for at in np.flatnonzero(is_end[shown]).tolist():
            tails[at] += "; " + _weights_text(model, shown[at], decimals)
    if len(shown) < tree.node_count:
        n_leaves = leaves_below(tree)
        for at in np.flatnonzero((is_end & ~tree.is_leaf)[shown]).tolist():
            tails[at] += f"; {n_leaves[shown[at]]:,} leaves folded"
    # A line's own mark and the one that it leaves beside later lines: of a child, a last child, the root.
    twigs = [corner + "-" * spacing + " " for corner in "|`"] + [""]
    trunks = [corner + " " * (spacing + 1) for corner in "| "] + [""]
    kinds = np.where(shown, tree.children_right[tree.parent[shown]] == shown, 2).tolist()
    lines, margins, conditions = [], [""] * (tree.max_depth + 2), Conditions(model)
    for node, depth, kind, tail in zip(shown.tolist(), tree.depth[shown].tolist(), kinds, tails, strict=True):
        margins[depth + 1] = margins[depth] + trunks[kind]
        number = f"[{node}] " if node_ids else ""
        lines.append(f"{margins[depth]}{twigs[kind]}{number}{heads[node]}{tail})")
        if show_surrogates and node:
            margin = margins[depth + 1] + ("" if is_end[node] else "| ")
            lines += [margin + text for text in _surrogate_lines(conditions, node, style)]
    note = gaps_note(model)
    return "\n".join([*lines, "", note, ""] if note else [*lines, ""])


def _tails(model: Model, nodes: np.ndarray, is_end: np.ndarray, decimals: int | None) -> Iterator[str]:
    """What follows each node's condition, with its bracket left open."""
    tree, criterion = model.tree, str(model.parameters.get("criterion"))
    classes = None if model.target.classes is None else model.target.classes[0].tolist()
    columns = nodes, is_end, tree.nodes["n_rows"][nodes], tree.impurity[nodes], model.node_predictions[nodes]
    one_output, word = tree.n_outputs == 1, _VALUES.get(criterion, "value")
    shares_of = cache(partial(shares_text, classes or []))  # small nodes repeat the same few shares
    for node, ends, n_rows, impurity, prediction in zip(*(part.tolist() for part in columns), strict=True):
        facts = rows_text(n_rows)
        if not one_output:
            answer = outputs_text(model, prediction, decimals)
        elif classes is not None:
            answer = printable(prediction)
            if ends or node == 0 or len(classes) == 2:
                facts += ": " + shares_of(tuple(tree.value[node, 0].tolist()))
        else:
            answer = amount_text(prediction, decimals)
            if not ends:
                facts += f"; {word} {answer}"
            elif criterion == "squared_error" and n_rows > 1:
                facts += f"; sd {amount_text(max(impurity, 0) ** 0.5, decimals)}"
        yield f" -> {answer}  ({facts}" if ends else f"  ({facts}"


def _surrogate_lines(conditions: Conditions, node: int, style: Style) -> list[str]:
    return [
        f"surrogate {rank}: {condition_text(condition, style)}  (agrees on {share_text(agreement)})"
        for rank, (condition, agreement, _) in enumerate(conditions.surrogates(node), 1)
        if not condition.passes_no_value
    ]


def _weights_text(model: Model, node: int, decimals: int | None) -> str:
    weight = model.tree.nodes["weight"][node]
    # Shrunken shares are no longer counts of the leaf's own rows.
    if model.target.classes is None or model.shrinkage:
        return f"weight {amount_text(weight, decimals)}"
    outputs = (
        shares[:count] * weight
        for shares, count in zip(model.tree.value[node], model.tree.n_classes, strict=True)
    )
    return "weights " + " ".join(
        f"[{' | '.join(amount_text(part, decimals) for part in parts)}]" for parts in outputs
    )
