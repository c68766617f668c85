"""The nodes that each row passes through."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel
from splitwood.table.cells import Cells
from splitwood.threads import ONE_THREAD, Workers
from splitwood.tree.records import NO_ANSWER, Structure
from splitwood.tree.route import answer, choose_child
from splitwood.tree.tree import Tree
from splitwood.tree.walk import apply

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class Trace(NamedTuple):
    """Each row's nodes, level by level from the root: row `i` owns `start[i] : start[i + 1]`."""

    start: np.ndarray
    node: np.ndarray
    share: np.ndarray  # of the row
    rank: np.ndarray  # the question that led here: 0 the parent's own, 1 its first surrogate; or NO_ANSWER


def decision_path(tree: Tree, cells: Cells, workers: Workers = ONE_THREAD) -> "csr_matrix":
    """Rows by nodes: 1 where a row passes; in a tree that divides rows, the share of the row that does."""
    from scipy.sparse import csr_matrix

    shape, leaves = (cells.n_rows, tree.node_count), apply(tree, cells, workers, marks_divided=tree.divides)
    if tree.divides and (leaves == tree.node_count).any():
        found = trace(tree, cells, np.arange(cells.n_rows))
        paths = csr_matrix((found.share, found.node, found.start), shape=shape)
        paths.sort_indices()
        return paths
    start = np.zeros(cells.n_rows + 1, np.int64)
    np.cumsum(tree.depth[leaves] + 1, out=start[1:])
    nodes = np.empty(start[-1], np.int32)
    _climb(tree.parent, leaves, start, nodes)
    return csr_matrix((np.ones(start[-1], float if tree.divides else np.intp), nodes, start), shape=shape)


def trace(tree: Tree, cells: Cells, rows: np.ndarray) -> Trace:
    start = np.zeros(len(rows) + 1, np.int64)

    def with_room(size: int) -> Trace:
        return Trace(start, np.empty(size, np.int32), np.empty(size), np.empty(size, np.int32))

    _trace(tree.structure, cells, rows, with_room(tree.node_count), False)
    found = with_room(start[-1])
    _trace(tree.structure, cells, rows, found, True)
    return found


@kernel
def _climb(parent: np.ndarray, leaves: np.ndarray, start: np.ndarray, nodes: np.ndarray) -> None:
    for row in range(len(leaves)):
        node = leaves[row]
        for at in range(start[row + 1] - 1, start[row] - 1, -1):
            nodes[np.uint64(at)] = node
            node = parent[np.uint64(node)]


@inline
def _first_answered(tree: Structure, node: np.void, cells: Cells, row: int) -> int:
    for rank in range(node["n_questions"]):
        if answer(tree, tree.questions[node["question"] + rank], cells, row) != NO_ANSWER:
            return rank
    return NO_ANSWER


@kernel
def _trace(tree: Structure, cells: Cells, rows: np.ndarray, out: Trace, keep: bool) -> None:
    """Unless `keep`, the rows overwrite each other and are only counted."""
    for place in range(len(rows)):
        first = out.start[place] if keep else 0
        out.node[first], out.share[first], out.rank[first] = 0, 1.0, 0
        at, end = first, first + 1
        while at < end:
            node = tree.nodes[out.node[at]]
            taker = choose_child(tree, node, cells, rows[place])
            divided, rank = taker == NO_ANSWER, _first_answered(tree, node, cells, rows[place])
            for child in range(node["n_children"]):
                if divided or child == taker:
                    out.node[end], out.rank[end] = node["first_child"] + child, rank
                    part = tree.nodes[out.node[end]]["weight"] / node["weight"] if divided else 1.0
                    out.share[end] = out.share[at] * part
                    end += 1
            at += 1
        out.start[place + 1] = out.start[place] + end - first
