"""Small builders for an ONNX graph and for its tree operator."""

import math
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from splitwood.export.choices import passing_codes
from splitwood.tree.conditions import Condition

ML = "ai.onnx.ml"
_AT_MOST, _ABOVE, _MEMBER = 0, 3, 6  # TreeEnsemble's modes
_NODE_FIELDS = "featureids", "modes", "splits", "truenodeids", "trueleafs", "falsenodeids", "falseleafs"
_TENSORS = {"nodes_modes": np.uint8, "nodes_splits": float, "membership_values": float, "leaf_weights": float}


class Link(NamedTuple):
    """A node or a leaf of an `Ensemble`."""

    position: int
    is_leaf: int


class Graph:
    """Collects operators. An operand is the name of a value, or an array that becomes a constant."""

    def __init__(self, reserved: list[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._taken, self._numbers = set(reserved), count()

    def add(self, operator: str, *operands: Any, named: str | None = None, **attributes: Any) -> str:
        inputs = [one if isinstance(one, str) else self._constant(np.asarray(one)) for one in operands]
        output = named or self.unused(f"{operator}_{next(self._numbers)}")
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def unused(self, name: str) -> str:
        found = next(name + "_" * length for length in count() if name + "_" * length not in self._taken)
        self._taken.add(found)
        return found

    def _constant(self, array: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(array, self.unused(f"constant_{next(self._numbers)}")))
        return self.constants[-1].name


class Ensemble:
    """Trees of yes/no tests, each of which a missing value fails."""

    def __init__(self) -> None:
        self._nodes: list[tuple] = []  # each as `_NODE_FIELDS` names it
        self._leaves: list[tuple[int, int]] = []
        self._members: list[float] = []

    def leaf(self, target: int, result: int) -> Link:
        self._leaves.append((target, result))
        return Link(len(self._leaves) - 1, 1)

    def test(self, feature: int, condition: Condition, passed: Link, failed: Link) -> Link:
        if (codes := passing_codes(condition)) is not None:
            return self.member(feature, codes, passed, failed)
        if condition.low is not None:
            return self._node(feature, _ABOVE, condition.low, passed, failed)
        return self.at_most(feature, math.inf if condition.high is None else condition.high, passed, failed)

    def at_most(self, feature: int, bound: float, passed: Link, failed: Link) -> Link:
        return self._node(feature, _AT_MOST, bound, passed, failed)

    def member(self, feature: int, codes: list[int], passed: Link, failed: Link) -> Link:
        self._members += [*codes, math.nan]
        return self._node(feature, _MEMBER, 0.0, passed, failed)

    def _node(self, feature: int, mode: int, split: float, passed: Link, failed: Link) -> Link:
        self._nodes.append((feature, mode, split, *passed, *failed))
        return Link(len(self._nodes) - 1, 0)

    def results(self, graph: Graph, features: str, roots: list[Link]) -> str:
        """(rows, trees) of int64. Tree `i` must use the target `i`."""
        fields: dict[str, Any] = {
            f"nodes_{name}": values
            for name, values in zip(_NODE_FIELDS, zip(*self._nodes, strict=True), strict=True)
        }
        fields["leaf_targetids"], results = zip(*self._leaves, strict=True)
        # ONNX Runtime merges branches with equal leaves, at times wrongly, so each leaf holds its own number.
        fields |= {"leaf_weights": range(len(results)), "tree_roots": [at for at, _ in roots]}
        if self._members:
            fields["membership_values"] = self._members
        for name in fields.keys() & _TENSORS:
            fields[name] = numpy_helper.from_array(np.array(fields[name], _TENSORS[name]))
        found = graph.add("TreeEnsemble", features, domain=ML, n_targets=len(roots), **fields)
        return graph.add(
            "Gather", np.array(results, np.int64), graph.add("Cast", found, to=TensorProto.INT64)
        )
