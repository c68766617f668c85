"""A tree's common answers, in tables that are quick to look up."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.table.cells import Cells, cell
from splitwood.tree.records import LEVELS, NO_ANSWER, THRESHOLD, Structure
from splitwood.tree.route import choose_child
from splitwood.tree.tree import Tree

# `next` is the node for a low cell, for a high one, and where the cell or the threshold is NaN. A row stays
# in place at a leaf, and wherever `choose_child` must be asked.
_STEP = np.dtype([("threshold", np.float64), ("column", np.uint32), ("next", np.uint32, 3)])


class Shortcuts(NamedTuple):
    steps: np.ndarray
    level_bits: np.ndarray  # (nodes, 2): a bit for each of the first 63 levels that goes to child 0, and to 1
    stride: int  # steps before the first check of which rows have arrived
    divided_to: int  # if not 0, the spare last step, where divided rows end
    shares: np.ndarray  # in that case, each step's share of its parent's weight


_KNOWN: dict[bool, WeakKeyDictionary[Tree, Shortcuts]] = {
    False: WeakKeyDictionary(),
    True: WeakKeyDictionary(),
}


def shortcuts_of(tree: Tree, marks_divided: bool) -> Shortcuts:
    """Unless `marks_divided`, a divided row follows the heaviest child."""
    shortcuts = _KNOWN[marks_divided].get(tree)
    if shortcuts is None:
        steps, level_bits = np.empty(tree.node_count + 1, _STEP), np.zeros((tree.node_count, 2), np.uint64)
        mean_depth = tree.nodes["n_rows"].sum() / max(tree.nodes["n_rows"][0], 1.0) - 1
        stride, divided_to = round(max(1.0, min(32.0, float(mean_depth)))), tree.node_count * marks_divided
        shortcuts = Shortcuts(steps, level_bits, stride, divided_to, np.ones(len(steps) * marks_divided))
        _fill(tree.structure, shortcuts)
        _KNOWN[marks_divided][tree] = shortcuts
    return shortcuts


@kernel
def _fill(tree: Structure, out: Shortcuts) -> None:
    for at in range(len(out.steps)):
        step = out.steps[at]
        step["threshold"], step["column"] = np.nan, 0
        step["next"][0] = step["next"][1] = step["next"][2] = at
        if at < len(tree.nodes) and tree.nodes[at]["n_children"]:
            node = tree.nodes[at]
            question, first = tree.questions[node["question"]], node["first_child"]
            step["column"], step["next"][0], step["next"][1] = question["column"], first, first + 1
            for child in range(first, first + node["n_children"] * (out.divided_to > 0)):
                out.shares[child] = tree.nodes[child]["weight"] / node["weight"]
            if question["kind"] == THRESHOLD:
                step["threshold"] = question["threshold"]
                if node["n_questions"] == 1:
                    divides = tree.divides and out.divided_to > 0
                    step["next"][2] = out.divided_to if divides else first + node["missing_child"]
            if question["kind"] != LEVELS:
                continue
            for place in range(question["start"], question["stop"]):
                level = tree.levels[place]
                if level["code"] < 63 and level["child"] < 2:
                    out.level_bits[at, level["child"]] |= unsigned(1) << unsigned(level["code"])


@inline
def quick_step(steps: np.ndarray, cells: Cells, node: int, row: int) -> int:
    """The next node by the table alone, with no branch."""
    step = steps[node]
    value, threshold = cell(cells, signed(row), step["column"]), step["threshold"]
    unordered = np.isnan(value) | np.isnan(threshold)
    return step["next"][unsigned(value > threshold) + unsigned(2) * unsigned(unordered)]


@inline
def helped_step(tree: Structure, shortcuts: Shortcuts, cells: Cells, node: int, row: int) -> int:
    """The child by any question."""
    step, bits = shortcuts.steps[node], shortcuts.level_bits[node]
    code = cell(cells, row, step["column"])
    bit = unsigned(signed(code if 0 <= code < 63 else 63.0))
    child = signed(bits[1] >> bit & unsigned(1))
    if not (bits[0] | bits[1]) >> bit & unsigned(1):
        child = choose_child(tree, tree.nodes[node], cells, row)
        if child == NO_ANSWER and shortcuts.divided_to:
            return shortcuts.divided_to
        child = tree.nodes[node]["missing_child"] if child == NO_ANSWER else child
    return step["next"][0] + child
