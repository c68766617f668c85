"""The ONNX graph: inputs become features, features choose leaves, and leaves give answers."""

import numpy as np
from onnx import ModelProto, TensorProto, ValueInfoProto, helper, numpy_helper

from splitwood import __version__
from splitwood.collector import collector_paused
from splitwood.export.choices import (
    Choice,
    Test,
    choices,
    has_numeric_levels,
    level_texts,
    output_names,
)
from splitwood.export.onnx_graph import ML, Ensemble, Graph, Link
from splitwood.table.markers import numeric_markers
from splitwood.table.schema import Column
from splitwood.tree.conditions import Formula
from splitwood.tree.model import TIE, Model

_ROWS = "rows"
_NO_CHILD = 0  # the root is nobody's child


@collector_paused()
def build(model: Model) -> ModelProto:
    if "" in model.schema.names:
        raise ValueError("An ONNX input needs a name, and one of the model's columns has an empty one.")
    graph, found = Graph(model.schema.names), choices(model)
    features = _Features(graph, model, found)
    leaf = _leaf(graph, features, found)
    divided = _leaf_shares(graph, features, model, found) if model.tree.divides and found else None
    answers = [_answers(graph, model, output, leaf, divided) for output in range(model.tree.n_outputs)]
    names = output_names(model)[0]
    outputs = [_output(graph, name, *answer[0]) for name, answer in zip(names, answers, strict=True)]
    outputs += [
        _output(graph, name.replace("prediction", "probabilities", 1), *answer[1])
        for name, answer in zip(names, answers, strict=True)
        if len(answer) > 1
    ]
    outputs.append(_output(graph, "leaf", leaf, TensorProto.INT64, [_ROWS]))
    inputs = [
        helper.make_tensor_value_info(
            column.name, TensorProto.STRING if _is_text(column) else TensorProto.DOUBLE, [_ROWS]
        )
        for column in model.schema.columns
    ]
    return helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "tree", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(ML, 5)],
        producer_name="splitwood",
        producer_version=__version__,
    )


class _Features:
    """One matrix: the cells of the used columns, and then the value of each formula."""

    def __init__(self, graph: Graph, model: Model, found: dict[int, Choice]) -> None:
        self._graph = graph
        used = model.tree.used_columns.tolist() or [0]
        self._places: dict[object, int] = {position: at for at, position in enumerate(used)}
        cells = [graph.add("Unsqueeze", self._cells(model.schema.columns[at]), [1]) for at in used]
        self.name = graph.add("Concat", *cells, axis=1)
        alike: dict[tuple[str, int], dict[object, Formula]] = {}
        for condition, _ in (test for choice in found.values() for test in choice.tests):
            if formula := condition.formula:
                alike.setdefault((formula.measure, len(formula.terms)), {})[condition.subject] = formula
        for formulas in alike.values():
            self._places |= {subject: at for at, subject in enumerate(formulas, len(self._places))}
        if alike:
            values = [self._computed(list(formulas.values())) for formulas in alike.values()]
            self.name = graph.add("Concat", self.name, *values, axis=1)

    def __len__(self) -> int:
        return len(self._places)

    def tested(self, ensemble: Ensemble, tests: list[Test], ends: list[Link], otherwise: Link) -> Link:
        """A chain that ends at `ends[i]` if test `i` is the first to hold."""
        for test, end in zip(reversed(tests), reversed(ends), strict=True):
            otherwise = ensemble.test(self._places[test.condition.subject], test.condition, end, otherwise)
        return otherwise

    def _cells(self, column: Column) -> str:
        """An unknown level is -1, which no test lets pass."""
        graph, name = self._graph, column.name
        if column.levels:
            codes = (
                level_texts(column)
                if _is_text(column)
                else {level: at for at, level in enumerate(column.levels)}
            )
            keys = np.array(list(codes), object if _is_text(column) else float)
            if len(set(keys)) < len(keys):
                raise ValueError(f"Column {name!r} has levels that ONNX's float64 input cannot tell apart.")
            tables = {
                "keys_tensor": keys,
                "values_tensor": np.array(list(codes.values())),
                "default_tensor": np.array([-1]),
            }
            tensors = {key: numpy_helper.from_array(table) for key, table in tables.items()}
            return graph.add(
                "Cast", graph.add("LabelEncoder", name, domain=ML, **tensors), to=TensorProto.DOUBLE
            )
        for marker in numeric_markers(column.missing_markers) if column.kind == "number" else ():
            name = graph.add("Where", graph.add("Equal", name, marker), np.nan, name)
        return name

    def _computed(self, formulas: list[Formula]) -> str:
        """Formulas of one measure and length, with the same operations as `predict` in the same order."""
        graph, measure, total = self._graph, formulas[0].measure, None
        for terms in zip(*(formula.terms for formula in formulas), strict=True):
            part = graph.add("Gather", self.name, [self._places[term.position] for term in terms], axis=1)
            part = graph.add("Sub", part, [term.centre for term in terms])
            part = graph.add("Mul", part, [term.factor for term in terms])
            if measure != "linear":
                part = graph.add("Abs", part) if measure == "manhattan" else graph.add("Mul", part, part)
            total = part if total is None else graph.add("Add", total, part)
        assert total is not None
        return graph.add("Sqrt", total) if measure == "euclidean" else total


def _leaf(graph: Graph, features: _Features, found: dict[int, Choice]) -> str:
    """The operator gives a node one parent, so a choice with surrogates is made beforehand, as a feature."""
    beforehand = [node for node, choice in found.items() if choice.has_surrogates]
    matrix = features.name
    if beforehand:
        chosen = graph.add(
            "Cast", _chosen(graph, features, [found[node] for node in beforehand]), to=TensorProto.DOUBLE
        )
        matrix = graph.add("Concat", matrix, chosen, axis=1)
    places = {node: at for at, node in enumerate(beforehand, len(features))}
    ensemble = Ensemble()
    entries: dict[int, Link] = {}
    for node, choice in reversed(found.items()):
        ends = {
            child: entries.pop(child) if child in found else ensemble.leaf(0, child)
            for child in choice.shares
        }
        entries[node] = ends.pop(choice.default)
        if node not in places:
            tests = [test for test in choice.tests if test.child in ends]
            entries[node] = features.tested(
                ensemble, tests, [ends[test.child] for test in tests], entries[node]
            )
            continue
        for child, end in ends.items():
            entries[node] = ensemble.member(places[node], [child], end, entries[node])
    root = entries[0] if found else ensemble.at_most(0, 0.0, ensemble.leaf(0, 0), ensemble.leaf(0, 0))
    return graph.add("Squeeze", ensemble.results(graph, matrix, [root]), [1])


def _chosen(graph: Graph, features: _Features, found: list[Choice]) -> str:
    """(rows, choices): the child that a row's own values choose."""
    ensemble = Ensemble()
    roots = [
        features.tested(
            ensemble,
            choice.tests,
            [ensemble.leaf(at, test.child) for test in choice.tests],
            ensemble.leaf(at, _NO_CHILD),
        )
        for at, choice in enumerate(found)
    ]
    return ensemble.results(graph, features.name, roots)


def _leaf_shares(graph: Graph, features: _Features, model: Model, found: dict[int, Choice]) -> str:
    """(rows, leaves): the share of each row that reaches each leaf."""
    tree = model.tree
    above = np.maximum(tree.parent, 0)
    chosen = _chosen(graph, features, list(found.values()))
    chosen = graph.add("Gather", chosen, np.searchsorted(list(found), above), axis=1)
    divided = np.array([1.0, *(found[above[node]].shares[node] for node in range(1, tree.node_count))])
    taken = graph.add(
        "Where",
        graph.add("Equal", chosen, np.arange(tree.node_count)),
        1.0,
        (np.arange(tree.node_count) == 0) * 1.0,
    )
    shares = graph.add("Where", graph.add("Equal", chosen, _NO_CHILD), divided, taken)
    # Each round doubles the stretch of path that a node's product covers. The root's factor is 1.
    for _ in range((tree.max_depth - 1).bit_length()):
        shares = graph.add("Mul", shares, graph.add("Gather", shares, above, axis=1))
        above = above[above]
    return graph.add("Gather", shares, tree.is_leaf.nonzero()[0], axis=1)


def _answers(
    graph: Graph, model: Model, output: int, leaf: str, divided: str | None
) -> list[tuple[str, int, list]]:
    """The prediction and any probabilities, each with its type and shape."""
    tree = model.tree
    table = tree.value[:, output, : tree.n_classes[output]]
    values = (
        graph.add("Gather", table, leaf)
        if divided is None
        else graph.add("MatMul", divided, table[tree.is_leaf])
    )
    if model.target.classes is None:
        return [(graph.add("Squeeze", values, [1]), TensorProto.DOUBLE, [_ROWS])]
    classes = np.array(model.target.classes[output].tolist())
    classes = classes if classes.dtype.kind in "biuf" else classes.astype(str).astype(object)
    least = graph.add("Sub", graph.add("ReduceMax", values, [1]), TIE)
    tied = graph.add("Cast", graph.add("GreaterOrEqual", values, least), to=TensorProto.INT32)
    label = graph.add("Gather", classes, graph.add("ArgMax", tied, axis=1, keepdims=0))
    return [
        (label, helper.np_dtype_to_tensor_dtype(classes.dtype), [_ROWS]),
        (values, TensorProto.DOUBLE, [_ROWS, len(classes)]),
    ]


def _output(graph: Graph, name: str, value: str, kind: int, shape: list) -> ValueInfoProto:
    return helper.make_tensor_value_info(graph.add("Identity", value, named=graph.unused(name)), kind, shape)


def _is_text(column: Column) -> bool:
    return bool(column.levels) and not has_numeric_levels(column)
