"""Plans, whose cuts are ranks, from and to trees, whose questions are values."""

import numpy as np

from splitwood.search.optimal.problem import Posed
from splitwood.search.optimal.records import Columns, Cut, Plan
from splitwood.split.midpoint import threshold_between
from splitwood.table.cells import column_values
from splitwood.tree.records import LEVEL, LEVELS, NODE, QUESTION, TERM, THRESHOLD, Structure
from splitwood.tree.tree import Tree
from splitwood.tree.walk import apply

_HEAVIER_CHILD = -1  # the grower decides, as it does where no training row lacks the column


def plan_of_tree(posed: Posed, tree: Tree) -> Plan:
    """The cheapest subtree of a tree that was grown on the problem's rows."""
    columns, leaf = posed.problem.columns, apply(tree, posed.cells, rows=posed.rows.astype(np.intp))
    by_leaf = np.argsort(leaf).astype(np.uint32)
    rows = np.split(by_leaf, np.cumsum(np.bincount(leaf, minlength=tree.node_count))[:-1])
    plans: dict[int, Plan] = {}
    for node in reversed(range(tree.node_count)):
        children = tree.children(node)
        rows[node] = np.concatenate([rows[node], *(rows[child] for child in children)])
        plans[node] = Plan(posed.leaf_cost(rows[node]))
        parts = tuple(plans[child] for child in children)
        if parts and (cost := parts[0].cost + parts[1].cost) < plans[node].cost:
            plans[node] = Plan(cost, _cut_of(columns, int(tree.feature[node]), rows[children[0]]), parts)
    return plans[0]


def _cut_of(columns: Columns, column: int, left_rows: np.ndarray) -> Cut:
    rank = columns.rank[column, left_rows].astype(np.int64)
    if columns.is_category[column]:
        return Cut(column, int(np.bitwise_or.reduce(1 << rank)), False)
    is_missing = rank == columns.missing_rank[column]
    return Cut(column, int(rank[~is_missing].max(initial=-1)), bool(is_missing.any()))


def structure_of_plan(posed: Posed, plan: Plan) -> Structure:
    """The questions for `grow_planned`: node i asks question i."""
    nodes, questions = np.zeros(2 * plan.n_leaves - 1, NODE), np.zeros(2 * plan.n_leaves - 1, QUESTION)
    levels: list[tuple[int, int]] = []
    columns, waiting = posed.problem.columns, [(plan, posed.order[0])]
    for at, ((_, cut, children), rows) in enumerate(waiting):
        if cut is None:
            continue
        values = column_values(posed.cells, cut.column)[posed.rows[rows]].astype(np.float64)
        left, present = cut.sends_left(columns, rows), ~np.isnan(values)
        if not (left & present).any():  # "is it present?" sends the present rows left
            left, children = ~left, children[::-1]
        node, question = nodes[at], questions[at]
        node["first_child"], node["n_children"], node["question"] = len(waiting), 2, at
        node["missing_child"] = _HEAVIER_CHILD if present.all() else not left[~present][0]
        question["column"] = cut.column
        if columns.is_category[cut.column]:
            codes, first = np.unique(values[present], return_index=True)
            question["kind"], question["start"] = LEVELS, len(levels)
            levels += zip(codes.astype(int).tolist(), (~left[present][first]).tolist(), strict=True)
            question["stop"] = len(levels)
        else:
            low, high = float(np.fmax.reduce(values[left])), float(np.fmin.reduce(values[~left]))
            question["kind"], question["threshold"] = THRESHOLD, threshold_between(low, high, 0.5)
        waiting += zip(children, (rows[left], rows[~left]), strict=True)
    return Structure(nodes, questions, np.array(levels, LEVEL), np.zeros(0, TERM), False)
