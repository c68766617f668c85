"""What the report's script needs in order to route a typed row through the whole tree."""

from typing import Any, NamedTuple

import numpy as np

from splitwood.analysis.withholding import is_lone
from splitwood.table.schema import Column
from splitwood.tree.file_format import spelled
from splitwood.tree.model import Model
from splitwood.tree.records import LEVELS, THRESHOLD
from splitwood.tree.tree import Tree, spans
from splitwood.tree.values import cell_text, printable

_WITHHELD = -1  # no place in `values`
_EXAMPLES = {"number": "1234.5", "datetime": "2024-12-31 or 2024-12-31 18:30", "duration": "2d 3h 30min"}


class Field(NamedTuple):
    """An input of the form: a list to pick from, or text of a kind."""

    position: int
    name: str
    kind: str
    hint: str
    options: list[tuple[int, str]]


def fields(model: Model) -> list[Field]:
    """The columns that the tree uses, those nearest the root first."""
    tree = model.tree
    own = tree.questions["column"][tree.nodes["question"][~tree.is_leaf]]
    order = dict.fromkeys(
        [*own[np.argsort(tree.depth[~tree.is_leaf], kind="stable")].tolist(), *tree.used_columns.tolist()]
    )
    return [_field(tree, at, model.schema.columns[at]) for at in order]


def _field(tree: Tree, position: int, column: Column) -> Field:
    codes, hint = [], "(missing)"
    if column.kind == "category":
        # A level that no question names acts as a missing value, so the page need not hold it.
        asked = tree.questions[(tree.questions["kind"] == LEVELS) & (tree.questions["column"] == position)]
        codes = np.unique(tree.levels["code"][spans(asked["start"], asked["stop"] - asked["start"])]).tolist()
        hint = "(other, missing)"
    elif column.kind in ("ordered", "boolean"):
        codes = list(range(len(column.levels) or 2))
    else:
        hint = {"number": "", "datetime": "YYYY-MM-DD", "duration": _EXAMPLES["duration"]}[column.kind]
        hint += " hh:mm (UTC)" * bool(column.timezone)
    options = [(code, cell_text(column, code)) for code in codes]
    return Field(position, printable(column.name), column.kind, hint, options)


def routing(model: Model) -> dict[str, Any]:
    """A leaf's route is its place in `values`; a split's is [first child, missing child, *questions]."""
    tree, columns = model.tree, model.schema.columns
    told = tree.is_leaf & ~is_lone(tree)
    values, places = np.unique(tree.value[told], axis=0, return_inverse=True)
    place_of = np.full(tree.node_count, _WITHHELD)
    place_of[told] = places.ravel()
    routes: list[Any] = place_of.tolist()
    divisions: list[Any] = [0] * tree.node_count
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        first, n_children, question, n_questions, missing_child, *_ = tree.nodes[node].item()
        asked = (_question(tree, at, n_children) for at in range(question, question + n_questions))
        routes[node] = [first, missing_child, *asked]
        if tree.divides:
            shares = tree.nodes["weight"][tree.children(node)] / tree.nodes["weight"][node]
            divisions[node] = [_rounded(share) for share in shares[:-1].tolist()]  # the last takes the rest
    classes = model.target.classes
    return {
        "routes": routes,
        "divisions": divisions if tree.divides else None,
        "values": [[[_rounded(part) for part in output] for output in leaf] for leaf in values.tolist()],
        "outputs": [printable(name) for name in model.target.names],
        "classes": classes and [[printable(label) for label in labels.tolist()] for labels in classes],
        "markers": {
            at: columns[at].missing_markers for at in tree.used_columns.tolist() if not columns[at].levels
        },
        "examples": _EXAMPLES,
    }


def _question(tree: Tree, at: int, n_children: int) -> list[Any]:
    kind, flipped, column, start, stop, threshold, *_ = tree.questions[at].item()
    if kind == LEVELS:
        levels = tree.levels[start:stop]
        return [
            kind,
            column,
            [levels["code"][levels["child"] == child].tolist() for child in range(n_children)],
        ]
    subject = column if kind == THRESHOLD else tree.terms[start:stop].tolist()
    return [kind, subject, _plain(threshold), *[1] * flipped]


def _rounded(number: float) -> float | str:
    """For what is only displayed. Thresholds keep every digit."""
    return _plain(float(f"{number:.9g}"))


def _plain(number: float) -> float | str:
    """Short, and legal in JSON."""
    return int(number) if number.is_integer() and abs(number) < 1e15 else spelled(number)
