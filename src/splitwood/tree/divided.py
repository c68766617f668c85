"""Rows that a tree divides among several leaves, under fractional cases."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.table.cells import Cells
from splitwood.threads import Workers
from splitwood.tree.records import NO_ANSWER, Structure
from splitwood.tree.route import choose_child
from splitwood.tree.tree import Tree


class Arrivals(NamedTuple):
    """Each row's leaves: row `i` owns `start[i] : start[i + 1]`, and its shares sum to 1."""

    start: np.ndarray
    leaf: np.ndarray
    share: np.ndarray


class _Parts(NamedTuple):
    """Parts of one row: the node that each is at, and its share of the row."""

    node: np.ndarray
    share: np.ndarray


def arrivals(tree: Tree, cells: Cells, rows: np.ndarray) -> Arrivals:
    """Every leaf that each of `rows` reaches, with the share of the row that gets there."""
    start, scratch = np.zeros(len(rows) + 1, np.int64), _scratch(tree)
    _list(tree.structure, cells, rows, scratch, Arrivals(start, np.empty(0, np.int64), np.empty(0)))
    found = Arrivals(start, np.empty(start[-1], np.int64), np.empty(start[-1]))
    _list(tree.structure, cells, rows, scratch, found)
    return found


def mean_answers(
    tree: Tree, cells: Cells, rows: np.ndarray, answers: np.ndarray, workers: Workers
) -> np.ndarray:
    """For each of `rows`, the mean of its leaves' entries of `answers`."""
    flat = np.ascontiguousarray(answers.reshape(tree.node_count, -1), np.float64)
    means = np.empty((len(rows), flat.shape[1]))

    def work(places: np.ndarray) -> None:
        _average(tree.structure, cells, rows[places], _scratch(tree), flat, means[places[0] :])

    for block in row_blocks(tree, np.arange(len(rows))):  # Python sees Ctrl-C between blocks
        workers.over_parts(work, block, cost=len(block) * tree.n_leaves)
    return means.reshape(len(rows), *answers.shape[1:])


def row_blocks(tree: Tree, rows: np.ndarray) -> list[np.ndarray]:
    """`rows` in blocks whose `arrivals` stay small, even if every row reaches every leaf."""
    size = max(1, 2**23 // tree.n_leaves) if tree.divides else 2**20
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _scratch(tree: Tree) -> tuple[_Parts, _Parts]:
    """Room for the parts that wait, and for those that have arrived."""
    nodes, shares = np.empty((2, tree.node_count), np.int64), np.empty((2, tree.node_count))
    return _Parts(nodes[0], shares[0]), _Parts(nodes[1], shares[1])


@inline
def _divide(tree: Structure, cells: Cells, row: int, waiting: _Parts, arrived: _Parts) -> int:
    """Sends a row to its leaves, from left to right. Returns how many it reaches."""
    one = unsigned(1)
    waiting.node[0], waiting.share[0], n_waiting, n_arrived = 0, 1.0, one, unsigned(0)
    while n_waiting:
        n_waiting -= one
        index, share = unsigned(waiting.node[n_waiting]), waiting.share[n_waiting]
        while tree.nodes[index]["n_children"]:
            node = tree.nodes[index]
            taker, first = choose_child(tree, node, cells, row), unsigned(node["first_child"])
            if taker == NO_ANSWER:
                for later in range(node["n_children"] - 1, 0, -1):
                    waiting.node[n_waiting] = child = first + unsigned(later)
                    waiting.share[n_waiting] = share * (tree.nodes[child]["weight"] / node["weight"])
                    n_waiting += one
                taker, share = 0, share * (tree.nodes[first]["weight"] / node["weight"])
            index = first + unsigned(taker)
        arrived.node[n_arrived], arrived.share[n_arrived] = index, share
        n_arrived += one
    return signed(n_arrived)


@kernel
def _list(
    tree: Structure, cells: Cells, rows: np.ndarray, scratch: tuple[_Parts, _Parts], out: Arrivals
) -> None:
    """Fills `out.start`, and the leaves and shares too if there is room for them."""
    for at in range(len(rows)):
        first = out.start[at]
        own = _Parts(out.leaf[first:], out.share[first:]) if len(out.leaf) else scratch[1]
        out.start[at + 1] = first + _divide(tree, cells, rows[at], scratch[0], own)


@kernel
def _average(
    tree: Structure,
    cells: Cells,
    rows: np.ndarray,
    scratch: tuple[_Parts, _Parts],
    answers: np.ndarray,
    out: np.ndarray,
) -> None:
    waiting, arrived = scratch
    for at in range(len(rows)):
        n_arrived = _divide(tree, cells, rows[at], waiting, arrived)
        for slot in range(answers.shape[1]):
            total = 0.0
            for part in range(n_arrived):
                total += arrived.share[part] * answers[arrived.node[part], slot]
            out[at, slot] = total
