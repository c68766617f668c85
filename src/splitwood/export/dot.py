"""The tree in Graphviz's DOT language."""

import os
import textwrap
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import Any, Literal

import numpy as np

from splitwood.export.colours import BLUE, class_colours, tint
from splitwood.export.options import Look, check_count, renamed
from splitwood.tree.atomic import replacing
from splitwood.tree.conditions import Conditions
from splitwood.tree.model import Model, commonest
from splitwood.tree.records import LINEAR
from splitwood.tree.rules import leaves_below, reading_order
from splitwood.tree.values import amount_text, printable, share_text
from splitwood.tree.wording import (
    Style,
    branch_texts,
    gaps_note,
    outputs_text,
    rows_text,
    shares_text,
    subject_text,
)

_LINE_WIDTH = 36


def export_graphviz(
    decision_tree: Any,
    out_file: Any = None,
    *,
    max_depth: int | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    label: Literal["all", "root", "none"] = "all",
    filled: bool = False,
    leaves_parallel: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = False,
    special_characters: bool = False,
    precision: int | None = None,
    fontname: str = "helvetica",
) -> str | None:
    """DOT source, with each question in its node and each answer on its edge. Takes scikit-learn's arguments.

    Returns the source, or writes it to `out_file`, a path or an open text file.
    """
    model = renamed(decision_tree, feature_names, class_names)
    check_count("max_depth", max_depth)
    look = Look(label, filled, impurity, node_ids, proportion, rounded, precision)
    look.check()
    tree, style = model.tree, Style(rounded=special_characters, named=False, decimals=precision)
    is_end = tree.is_leaf if max_depth is None else tree.is_leaf | (tree.depth == max_depth)
    shown = reading_order(tree, is_end)
    answers = branch_texts(model, shown[~is_end[shown]], style)
    widths, parents = (1 + 7 * tree.nodes["weight"] / tree.nodes["weight"][0]).tolist(), tree.parent.tolist()
    note, font = _quoted(gaps_note(model), width=70), f'"{_escaped(printable(fontname))}"'
    lines = [
        f"graph [fontname={font}, rankdir={'LR' if rotate else 'TB'}, ordering=out, label={note}];",
        f'node [fontname={font}, shape=box, style="filled{",rounded" if rounded else ""}"];',
        f'edge [fontname={font}, color="#888888", arrowhead=none];',
    ]
    for node, box in zip(shown.tolist(), _boxes(model, shown, is_end, look, style), strict=True):
        lines.append(box)
        if node:
            answer = _quoted(answers[node], margin="  ")
            lines.append(f"{parents[node]} -> {node} [label={answer}, penwidth={widths[node]:.2f}];")
    if leaves_parallel:
        lines.append(f"{{rank=same; {' '.join(f'{node};' for node in shown[is_end[shown]].tolist())}}}")
    return _delivered("digraph Tree {\n  " + "\n  ".join(lines) + "\n}\n", out_file)


def _boxes(model: Model, shown: np.ndarray, is_end: np.ndarray, look: Look, style: Style) -> Iterator[str]:
    tree, n_leaves = model.tree, leaves_below(model.tree)
    fills = _fills(model) if look.filled else ["#ffffff"] * tree.node_count
    shares_of = [cache(partial(shares_text, classes.tolist())) for classes in model.target.classes or ()]
    predictions, subjects = model.node_predictions.reshape(tree.node_count, -1), _subjects(model, style)
    facts = (part[shown].tolist() for part in (is_end, predictions, tree.nodes["n_rows"], tree.impurity))
    for node, ends, prediction, n_rows, impurity in zip(shown.tolist(), *facts, strict=True):
        labelled = look.labels(node)
        lines = [f"node {node}" if labelled else f"#{node}"] if look.node_ids else []
        lines.append(outputs_text(model, prediction, look.precision) if ends else subjects[node])
        size = (
            share_text(n_rows / tree.nodes["n_rows"][0]) + " of rows"
            if look.proportion
            else rows_text(n_rows)
        )
        lines.append(size if labelled else size.split()[0])
        for output, shares in enumerate(shares_of):
            lines.append(shares(tuple(tree.value[node, output, : tree.n_classes[output]].tolist())))
        if not shares_of and n_leaves[node] > 1:
            lines.append("value " * labelled + outputs_text(model, prediction, look.precision))
        if look.impurity:
            lines.append("impurity " * labelled + amount_text(impurity, look.precision))
        if ends and n_leaves[node] > 1:
            lines.append(f"({n_leaves[node]:,} leaves folded)")
        yield f'{node} [label={_quoted(*lines)}, fillcolor="{fills[node]}"{", penwidth=2" * ends}];'


def _subjects(model: Model, style: Style) -> dict[int, str]:
    """What each inner node asks about."""
    tree, names = model.tree, [printable(name) for name in model.schema.names]
    inner = np.flatnonzero(~tree.is_leaf)
    subjects = {
        node: names[at] for node, at in zip(inner.tolist(), tree.feature[inner].tolist(), strict=True)
    }
    by_formula = inner[tree.questions["kind"][tree.nodes["question"][inner]] >= LINEAR].tolist()
    return subjects | {node: subject_text(Conditions(model).branches(node)[0], style) for node in by_formula}


def _fills(model: Model) -> list[str]:
    """The hue is the commonest class; the strength is its lead, the value, or several outputs' purity."""
    tree = model.tree
    hues = [BLUE] * tree.node_count
    if model.target.classes is not None and tree.n_outputs == 1:
        ranked = np.sort(np.pad(tree.value[:, 0], ((0, 0), (1, 0))), axis=1)
        hues = np.array(class_colours(tree.value[0, 0]))[commonest(tree.value[:, 0])].tolist()
        strength = ranked[:, -1] - ranked[:, -2]
    else:
        values = tree.value[:, 0, 0] if tree.n_outputs == 1 else -tree.impurity
        strength = (values - values.min()) / (np.ptp(values) or 1)
    return list(map(cache(tint), hues, (0.6 * strength).round(3).tolist()))  # pale enough for black text


def _quoted(*lines: str, width: int = _LINE_WIDTH, margin: str = "") -> str:
    return '"' + "\\n".join([_wrapped(line, width, margin) for line in lines]) + '"'


@lru_cache(4096)
def _wrapped(line: str, width: int, margin: str) -> str:
    parts = [line] if len(line) <= width else textwrap.wrap(line, width, break_on_hyphens=False)
    return "\\n".join([margin + _escaped(part) + margin for part in parts])


def _escaped(text: str) -> str:
    """Graphviz reads backslash escapes, and HTML entities too, in a plain label."""
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _delivered(source: str, out_file: Any) -> str | None:
    if out_file is None:
        return source
    if isinstance(out_file, str | os.PathLike):
        with replacing(out_file) as temporary:
            temporary.write_text(source, encoding="utf-8")
    else:
        out_file.write(source)
    return None
