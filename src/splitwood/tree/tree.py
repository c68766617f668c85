"""The fitted tree: plain arrays that need no grower."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from splitwood.compiled import kernel
from splitwood.table.cells import Cells
from splitwood.tree.records import LEVELS, LINEAR, THRESHOLD, Structure

# scikit-learn's marks for a leaf's children, and for a feature or threshold that does not apply.
LEAF = -1
UNDEFINED = -2

_OF_A_SPLIT = "first_child", "n_children", "n_questions", "missing_child", "saw_missing", "gain", "discount"


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """The records of `tree/records.py`, with each node's answer. Node 0 is the root."""

    nodes: np.ndarray
    questions: np.ndarray
    levels: np.ndarray
    terms: np.ndarray
    value: np.ndarray  # (nodes, outputs, classes): class shares, or one number in regression
    n_classes: np.ndarray  # for each output; 1 in regression
    n_features: int
    divides: bool = False

    def __repr__(self) -> str:
        return f"Tree({self.n_leaves} leaves, depth {self.max_depth})"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle may come from a machine with the other byte order, which kernels cannot read."""
        for name, value in state.items():
            is_array = isinstance(value, np.ndarray)
            vars(self)[name] = value.astype(value.dtype.newbyteorder("="), copy=False) if is_array else value

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.nodes, self.questions, self.levels, self.terms, self.divides)

    def children(self, node: int) -> range:
        first = int(self.nodes["first_child"][node])
        return range(first, first + int(self.nodes["n_children"][node]))

    @cached_property
    def is_leaf(self) -> np.ndarray:
        return self.nodes["n_children"] == 0

    @cached_property
    def parent(self) -> np.ndarray:
        """Each node's parent; -1 for the root."""
        parent = np.full(self.node_count, -1)
        counts = self.nodes["n_children"]
        parent[spans(self.nodes["first_child"], counts)] = np.repeat(np.arange(self.node_count), counts)
        return parent

    @cached_property
    def depth(self) -> np.ndarray:
        depth = np.zeros(self.node_count, np.int64)
        _fill_depths(self.parent, depth)
        return depth

    @cached_property
    def used_columns(self) -> np.ndarray:
        """The sorted positions of the columns that any question reads, surrogates included."""
        return np.union1d(self.questions["column"], self.terms["column"])

    def risks(self, risk: str) -> np.ndarray:
        """What each node would add to the tree's "impurity" or "error" as a leaf."""
        return self.nodes["weight"] / self.nodes["weight"][0] * self.nodes[risk]

    def collapsed(self, closed: np.ndarray) -> "Tree":
        """The subtree in which each node of the mask `closed` is a leaf. Nodes keep their order."""
        kept = np.ones(self.node_count, np.bool_)
        _drop_descendants(self.parent, closed, kept)
        return self._rearranged(np.flatnonzero(kept), closed)

    def by_level(self) -> "Tree":
        """The same tree with its nodes numbered level by level, if a level's are already in order."""
        firsts = self.nodes["first_child"].copy()
        firsts = firsts.compress(firsts > 0)
        if (firsts[:-1] < firsts[1:]).all():
            return self
        return self._rearranged(
            np.argsort(self.depth.astype(np.min_scalar_type(self.max_depth)), kind="stable")
        )

    def _rearranged(self, order: np.ndarray, closed: np.ndarray | None = None) -> "Tree":
        """The nodes of `order`, with only their questions, levels and terms, in the same order."""
        numbers, nodes = np.zeros(self.node_count, np.int32), self.nodes.take(order)
        numbers[order] = np.arange(len(order))
        nodes["first_child"] = numbers[nodes["first_child"]]
        if closed is not None:
            leaves = np.flatnonzero((closed | self.is_leaf)[order])
            for name in _OF_A_SPLIT:
                nodes[name][leaves] = 0
        counts = np.ascontiguousarray(nodes["n_questions"])
        questions = self.questions.take(spans(nodes["question"], counts))
        nodes["question"] = (np.cumsum(counts) - counts) * (counts > 0)
        levels = _repack(questions, questions["kind"] == LEVELS, self.levels)
        terms = _repack(questions, questions["kind"] >= LINEAR, self.terms)
        value = self.value.take(order, axis=0)
        return replace(self, nodes=nodes, questions=questions, levels=levels, terms=terms, value=value)

    # What follows are the names that scripts written for scikit-learn read.

    @property
    def node_count(self) -> int:
        return len(self.nodes)

    @property
    def n_leaves(self) -> int:
        return int(self.is_leaf.sum())

    @property
    def max_depth(self) -> int:
        return int(self.depth.max())

    @property
    def n_outputs(self) -> int:
        return self.value.shape[1]

    @property
    def max_n_classes(self) -> int:
        return self.value.shape[2]

    @cached_property
    def children_left(self) -> np.ndarray:
        return _read_only(np.where(self.is_leaf, LEAF, self.nodes["first_child"].astype(np.intp)))

    @cached_property
    def children_right(self) -> np.ndarray:
        """The last child; a multiway node has more between this and `children_left`."""
        return _read_only(np.where(self.is_leaf, LEAF, self.children_left + self.nodes["n_children"] - 1))

    @cached_property
    def feature(self) -> np.ndarray:
        return _read_only(self._of_question("column", np.intp))

    @cached_property
    def threshold(self) -> np.ndarray:
        """NaN where the question is not a threshold on one column, so that no script mistakes it for one."""
        plain = self.is_leaf | (self._of_question("kind", np.intp) == THRESHOLD)
        return _read_only(np.where(plain, self._of_question("threshold", np.float64), np.nan))

    @cached_property
    def missing_go_to_left(self) -> np.ndarray:
        return _read_only((~self.is_leaf & (self.nodes["missing_child"] == 0)).astype(np.uint8))

    @property
    def impurity(self) -> np.ndarray:
        return self.nodes["impurity"]

    @cached_property
    def n_node_samples(self) -> np.ndarray:
        return np.rint(self.nodes["n_rows"]).astype(np.intp)

    @property
    def weighted_n_node_samples(self) -> np.ndarray:
        return self.nodes["weight"]

    @property
    def capacity(self) -> int:
        return self.node_count

    def apply(self, X: Any) -> np.ndarray:
        from splitwood.tree.walk import apply

        return apply(self, self._cells(X))

    def predict(self, X: Any) -> np.ndarray:
        from splitwood.tree.walk import predicted

        values = predicted(self, self._cells(X), self.value)
        return values[:, 0] if self.n_outputs == 1 else values

    def decision_path(self, X: Any) -> Any:
        from splitwood.tree.path import decision_path

        return decision_path(self, self._cells(X))

    def compute_feature_importances(self) -> np.ndarray:
        from splitwood.tree.importance import feature_importances

        return feature_importances(self)

    def _cells(self, X: Any) -> Cells:
        """A plain matrix of numbers. Only the estimator knows names and levels."""
        from splitwood.table.convert import learn_schema

        schema, cells = learn_schema(X)
        if len(self.levels) or schema.named or not schema.is_plain or len(schema.columns) != self.n_features:
            raise ValueError(
                f"The methods of tree_ take a matrix of {self.n_features} columns of numbers, for a tree "
                "that asks about no levels. The estimator's own methods take any table."
            )
        return cells

    def compute_node_depths(self) -> np.ndarray:
        return self.depth + 1

    def _of_question(self, field: str, dtype: type) -> np.ndarray:
        result: np.ndarray = np.full(self.node_count, UNDEFINED, dtype)
        result[~self.is_leaf] = self.questions[field][self.nodes["question"][~self.is_leaf]]
        return result


def _read_only(copy: np.ndarray) -> np.ndarray:
    """A script that edits the tree through a copy must fail, rather than change nothing."""
    copy.flags.writeable = False
    return copy


def spans(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges `start : start + count`, one after another."""
    return np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def _repack(questions: np.ndarray, owners: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """The part of a pool that the masked questions use. Points them at it."""
    counts = (questions["stop"] - questions["start"])[owners]
    used = pool[spans(questions["start"][owners], counts)]
    questions["stop"][owners] = np.cumsum(counts)
    questions["start"][owners] = np.cumsum(counts) - counts
    return used


@kernel
def _fill_depths(parent: np.ndarray, depth: np.ndarray) -> None:
    for node in range(1, len(parent)):
        depth[node] = depth[parent[node]] + 1


@kernel
def _drop_descendants(parent: np.ndarray, closed: np.ndarray, kept: np.ndarray) -> None:
    for node in range(1, len(parent)):
        kept[node] = kept[parent[node]] and not closed[parent[node]]
