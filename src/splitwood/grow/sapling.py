"""A tree while it grows: the records, with room to add to them."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, kernel
from splitwood.grow.options import Stops
from splitwood.pinned import Pinned
from splitwood.split.midpoint import threshold_between
from splitwood.split.records import ROUNDING
from splitwood.tree.records import LEVEL, LEVELS, NODE, QUESTION, TERM, THRESHOLD, Structure
from splitwood.tree.tree import Tree

_FIRST_LEAVES = 512
_MOST_SPARE = 4096  # records that are zeroed ahead of need
_MOST_RESERVED = 2**27  # bytes; only those that the tree reaches are ever touched


class Found(NamedTuple):
    """What the searches offer for a batch."""

    candidates: np.ndarray
    levels: np.ndarray


class Ends(NamedTuple):
    """Where a sapling's next records go."""

    node: int
    question: int
    level: int
    term: int
    questions_per_node: int


@kernel
def _record(tree: Structure, ends: Ends, nodes: np.ndarray, found: Found, fractions: np.ndarray) -> None:
    next_question, next_level = ends.question, ends.level
    next_child, root_loss = 0, tree.nodes[0]["impurity"] * tree.nodes[0]["weight"]
    for at in range(len(nodes)):
        node = nodes[at]
        if node["lane"] < 0:
            continue
        winner = found.candidates[node["lane"], at]
        split = tree.nodes[node["id"]]
        question = tree.questions[next_question]
        node["first_child"], split["first_child"] = next_child, ends.node + next_child
        node["n_children"] = split["n_children"] = winner["n_children"]
        split["question"] = next_question
        split["n_questions"] = 1
        split["missing_child"] = winner["missing_child"]
        split["gain"] = winner["gain"] / root_loss if winner["gain"] > ROUNDING * node["loss"] else 0.0
        split["discount"] = winner["discount"] / node["loss"] if winner["discount"] else 0.0
        question["column"], node["cut"], node["place"] = winner["column"], winner["cut"], winner["place"]
        if winner["n_levels"]:
            question["kind"] = LEVELS
            question["start"] = next_level
            question["stop"] = next_level + winner["n_levels"]
            for level in range(winner["n_levels"]):
                tree.levels[next_level + level] = found.levels[winner["pool"], node["start"] + level]
        else:
            fraction = fractions[at] if len(fractions) else 0.5
            question["kind"] = THRESHOLD
            question["threshold"] = threshold_between(winner["low"], winner["high"], fraction)
        next_child += winner["n_children"]
        next_question += ends.questions_per_node
        next_level += winner["n_levels"]


class Sapling:
    _record = Pinned(_record)

    def __init__(
        self, value_shape: tuple[int, int], divides: bool, questions_per_node: int, most_leaves: int
    ) -> None:
        leaves = min(most_leaves, _MOST_RESERVED // (8 * value_shape[0] * value_shape[1] + NODE.itemsize))
        first = min(leaves, _FIRST_LEAVES) + 1
        nodes, questions = _reserved(2 * first, 2 * leaves, NODE), _reserved(first, leaves, QUESTION)
        self.structure = Structure(
            nodes, questions, _reserved(first, first, LEVEL), np.zeros(0, TERM), divides
        )
        self.value = _reserved(2 * first, 2 * leaves, np.float64, value_shape)
        self.questions_per_node = questions_per_node  # each split leaves room for its surrogates
        self.n_nodes, self.n_questions, self.n_levels, self.n_terms = 1, 0, 0, 0
        self.newest = 0  # the first child of the last batch that was split

    def make_room(self, n_nodes: int = 0, n_questions: int = 0, n_levels: int = 0, n_terms: int = 0) -> None:
        """For this many more of each record."""
        nodes, questions, levels, terms, divides = self.structure
        fits = self.n_nodes + n_nodes <= len(nodes) and self.n_questions + n_questions <= len(questions)
        if fits and self.n_levels + n_levels <= len(levels) and self.n_terms + n_terms <= len(terms):
            return
        self.structure = Structure(
            _with_room(nodes, self.n_nodes, n_nodes),
            _with_room(questions, self.n_questions, n_questions),
            _with_room(levels, self.n_levels, n_levels),
            _with_room(terms, self.n_terms, n_terms),
            divides,
        )
        self.value = _with_room(self.value, self.n_nodes, n_nodes)

    @property
    def ends(self) -> Ends:
        return Ends(self.n_nodes, self.n_questions, self.n_levels, self.n_terms, self.questions_per_node)

    def claim(self, n_children: int, n_splits: int, n_levels: int = 0) -> None:
        """Counts the records of a batch's splits as used."""
        self.newest, self.n_nodes = self.n_nodes, self.n_nodes + n_children
        self.n_questions += n_splits * self.questions_per_node
        self.n_levels += n_levels

    def add_splits(
        self, nodes: np.ndarray, found: Found, counts: tuple[int, int, int], fractions: np.ndarray
    ) -> None:
        """Gives each node with a `lane` that candidate's question, and empty children."""
        n_splits, n_children, n_levels = counts
        self.make_room(n_children, n_splits * self.questions_per_node, n_levels)
        self._record(self.structure, self.ends, nodes, found, fractions)
        self.claim(n_children, n_splits, n_levels)

    def tree(self, n_classes: np.ndarray, n_features: int) -> Tree:
        nodes, questions, levels, terms, divides = self.structure
        records = (
            nodes[: self.n_nodes],
            questions[: self.n_questions],
            levels[: self.n_levels],
            terms[: self.n_terms],
        )
        return Tree(*records, self.value[: self.n_nodes], n_classes, n_features, divides)


def _with_room(array: np.ndarray, used: int, more: int) -> np.ndarray:
    """`array` with zeros after it. It is the start of a buffer, whose rest is left untouched."""
    if used + more <= len(array):
        return array
    size, buffer, kept = used + more + min(len(array), _MOST_SPARE), array.base, len(array)
    if buffer is None or used + more > len(buffer):
        buffer = np.empty((2 * size, *array.shape[1:]), array.dtype)
        # NumPy copies records field by field, and bytes all at once.
        buffer[:kept].view(np.uint8)[...] = array.view(np.uint8)
    buffer[kept:size].view(np.uint8)[...] = 0
    return buffer[:size]


def _reserved(first: int, most: int, dtype: np.dtype | type, shape: tuple[int, ...] = ()) -> np.ndarray:
    return _with_room(np.empty((max(first, most), *shape), dtype)[:0], 0, first)


@inline
def enter_node(
    record: np.void, value: np.ndarray, node: np.void, pure: bool, stops: Stops, depth: int
) -> None:
    """Writes a new node's statistics into the tree, and decides whether it may be split."""
    record["n_rows"], record["weight"] = node["n_rows"], node["weight"]
    record["impurity"] = 0.0 if pure else max(node["loss"], 0.0) / node["weight"]
    error = 0.0
    for output in range(len(value) * stops.classifies):
        commonest = 0.0
        for label in range(value.shape[1]):  # summing the others keeps a tiny error from rounding to zero
            error += min(commonest, value[output, label])
            commonest = max(commonest, value[output, label])
    record["error"] = error / len(value)
    good_enough = (
        stops.max_error > 0
        and (record["error"] if stops.classifies else record["impurity"]) <= stops.max_error
    )
    too_small = (
        node["n_rows"] < stops.min_rows or node["weight"] < stops.min_weight or node["leaf_budget"] < 2
    )
    node["is_open"] = not (pure or good_enough or too_small or depth >= stops.max_depth)


@inline
def heaviest_child(weights: np.ndarray, n_children: int) -> int:
    """The last of them where several tie, as in scikit-learn."""
    heaviest = 0
    for child in range(1, n_children):
        heaviest = child if weights[child] >= weights[heaviest] * (1 - ROUNDING) else heaviest
    return heaviest
