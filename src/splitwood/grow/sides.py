"""Which child takes each entry of a batch.

`tree.route.answer` decides. Reading a cell of the table misses the cache, so the answer to a question that a
search chose is read off the sorted order, or the bins, in which it was found.
"""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel, signed, unsigned
from splitwood.criteria.protocol import ENTRY_MASK
from splitwood.grow.binning import Bins
from splitwood.grow.entries import Entries, weigh_sides
from splitwood.grow.sapling import heaviest_child
from splitwood.intrinsics import on_stack
from splitwood.split.records import MOST_CHILDREN
from splitwood.split.thresholds import first_missing
from splitwood.table.cells import Cells, cell
from splitwood.tree.records import LEVELS, NO_ANSWER, Structure
from splitwood.tree.route import answer, choose_child

_N_CODES = 256


class CodedCells(NamedTuple):
    codes: np.ndarray
    columns: np.ndarray  # by column of the table; `n_bins` is 0 for one that is not coded


def coded_cells(bins: Bins, codes: np.ndarray, all_columns: np.ndarray) -> CodedCells:
    columns = all_columns.copy()
    columns[bins.columns["column"]] = bins.columns
    return CodedCells(codes, columns)


@kernel
def look_up_values(
    entries: Entries, agenda: np.ndarray, candidates: np.ndarray, keys: np.ndarray, cells: Cells
) -> None:
    """Fills in the values on either side of each winning cut of a sorted column."""
    for at in agenda:
        winner = candidates[max(entries.nodes[at]["lane"], 0), at]
        if entries.nodes[at]["lane"] >= 0 and winner["cut"] > 0:
            order = keys[winner["place"]]
            winner["low"] = cell(cells, entries.rows[order[winner["cut"] - 1] & ENTRY_MASK], winner["column"])
            winner["high"] = cell(cells, entries.rows[order[winner["cut"]] & ENTRY_MASK], winner["column"])


@inline
def _from_order(order: np.ndarray, node: np.void, sides: np.ndarray) -> None:
    gap, cut = unsigned(first_missing(order, node["start"], node["stop"])), unsigned(node["cut"])
    for at in range(unsigned(node["start"]), gap):
        sides[order[at] & ENTRY_MASK] = at >= cut
    for at in range(gap, unsigned(node["stop"])):
        sides[order[at] & ENTRY_MASK] = NO_ANSWER


@inline
def _from_bins(
    tree: Structure,
    question: np.void,
    coded: CodedCells | None,
    entries: Entries,
    node: np.void,
    sides: np.ndarray,
) -> bool:
    if coded is None:
        return False
    column = coded.columns[question["column"]]
    if node["cut"] == 0 or question["kind"] > LEVELS or column["n_bins"] == 0:
        return False
    entries_of_node, slot = range(unsigned(node["start"]), unsigned(node["stop"])), unsigned(column["slot"])
    missing = column["n_bins"] - 1
    if question["kind"] == LEVELS:  # a search names every level that the node holds
        by_bin = on_stack(_N_CODES, np.int8)
        for at in range(unsigned(question["start"]), unsigned(question["stop"])):
            by_bin[unsigned(tree.levels[at]["code"])] = tree.levels[at]["child"]
        by_bin[missing] = NO_ANSWER
        for entry in entries_of_node:
            sides[entry] = by_bin[coded.codes[entries.rows[entry], slot]]
        return True
    first_right = node["place"]
    for entry in entries_of_node:
        code = coded.codes[entries.rows[entry], slot]
        sides[entry] = NO_ANSWER if code == missing else code >= first_right
    return True


@kernel
def ask_questions(
    tree: Structure,
    entries: Entries,
    forms: tuple[Cells, np.ndarray, CodedCells | None],
    sides: np.ndarray,
    awaits_surrogates: bool,
    agenda: np.ndarray,
) -> None:
    """Gives the entries of the nodes on the agenda their sides. `forms` is (cells, keys, codes)."""
    (cells, keys, coded), weights = forms, on_stack(MOST_CHILDREN, np.float64)
    for at in agenda:
        node = entries.nodes[at]
        if node["n_children"] == 0:
            continue
        split, own = tree.nodes[node["id"]], range(unsigned(node["start"]), unsigned(node["stop"]))
        question = tree.questions[split["question"]]
        if node["cut"] > 0:
            _from_order(keys[node["place"]], node, sides)
        elif not _from_bins(tree, question, coded, entries, node, sides):
            for entry in own:
                sides[entry] = answer(tree, question, cells, signed(entries.rows[entry]))
        unanswered = weigh_sides(entries.masses, sides, node, weights)
        split["saw_missing"], node["n_divided"] = unanswered > 0, unanswered * tree.divides
        if split["missing_child"] < 0 or unanswered == 0:
            split["missing_child"] = heaviest_child(weights, node["n_children"])
        if unanswered and not (tree.divides or awaits_surrogates):
            missing_child = np.int8(split["missing_child"])
            for entry in own:
                sides[entry] = missing_child if sides[entry] == NO_ANSWER else sides[entry]


@kernel
def ask_surrogates(tree: Structure, entries: Entries, cells: Cells, sides: np.ndarray) -> None:
    """Sends on the entries that could not answer their node's own question."""
    for at in range(len(entries.nodes)):
        node = entries.nodes[at]
        split = tree.nodes[node["id"]]
        if node["n_children"] and split["saw_missing"]:
            for entry in range(unsigned(node["start"]), unsigned(node["stop"])):
                if sides[entry] == NO_ANSWER:
                    sides[entry] = choose_child(tree, split, cells, signed(entries.rows[entry]))
