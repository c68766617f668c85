"""The tree as Python source that needs only the standard library."""

import math
from typing import Any

from splitwood.collector import collector_paused
from splitwood.export import python_parts as parts
from splitwood.export.choices import Choice, Test, choices, dots_mark_thousands, level_texts, passing_codes
from splitwood.table.markers import numeric_markers
from splitwood.table.schema import Column
from splitwood.tree.conditions import Condition, Formula
from splitwood.tree.model import TIE, Model, as_model
from splitwood.tree.rules import leaves_below
from splitwood.tree.wording import Style, condition_text

_INDENT = "    "


@collector_paused()
def export_python(model: Any) -> str:
    """The source of a module with `predict(row)`, `apply(row)` and, for a classifier, `predict_proba(row)`.

    A row is a dict from column names to values.
    """
    fitted = as_model(model)
    found, used = choices(fitted), [fitted.schema.columns[at] for at in fitted.tree.used_columns]
    readers = {column.name: _reader(column) for column in used}
    one_or_all = "[0]" if fitted.tree.n_outputs == 1 else ""
    answers = parts.REGRESSOR if fitted.target.classes is None else parts.CLASSIFIER
    blocks = [
        parts.HEADER,
        answers.replace("[ONE]", one_or_all).replace("TIE", repr(TIE)),
        *(_dividing(found) if fitted.tree.divides else _branching(fitted, found)),
        parts.READ,
        *(
            source
            for name, source in parts.READERS.items()
            if any(r.startswith(name) for r in readers.values())
        ),
        _table("_COLUMNS", {repr(name): reader for name, reader in readers.items()}),
        *_answers(fitted),
    ]
    return "\n\n\n".join(block.strip() for block in blocks) + "\n"


def _branching(model: Model, found: dict[int, Choice]) -> list[str]:
    """Each choice's largest child follows its `if`s unindented, so indents stay under log2(leaves)."""
    lines = ["def apply(row):", '    """The row\'s leaf."""', "    x = _read(row)"]
    sizes = leaves_below(model.tree)
    waiting: list[tuple[int, int, str]] = [(0, 1, "")]
    while waiting:
        node, depth, opening = waiting.pop()
        lines += [opening] if opening else []
        margin = _INDENT * depth
        if node not in found:
            lines.append(f"{margin}return {node}")
            continue
        choice, children = found[node], found[node].shares.keys()
        largest = max(children, key=lambda child: (sizes[child], child == choice.default))
        tests = {test.child: test.condition for test in choice.tests}
        untested = children - tests.keys() - {choice.default}
        if choice.has_surrogates or untested or (len(children) > 2 and largest != choice.default):
            lines += [
                f"{margin}child = _first(",
                *_pairs(choice.deciding, margin + _INDENT),
                f"{margin}) or {choice.default}",
            ]
            openings = {child: f"if child == {child}:" for child in children}
        elif largest == choice.default:
            openings = {child: f"if {_test(test)}:{_remark(test)}" for child, test in tests.items()}
        else:
            openings = {choice.default: f"if not ({_test(tests[largest])}):{_remark(tests[largest], 'not ')}"}
        waiting.append((largest, depth, ""))
        waiting += [
            (child, depth + 1, margin + openings[child]) for child in reversed(children) if child != largest
        ]
    return [
        "\n".join(lines),
        parts.UNDIVIDED,
        *[parts.FIRST] * any(line.endswith("_first(") for line in lines),
    ]


def _dividing(found: dict[int, Choice]) -> list[str]:
    margin = _INDENT * 2
    splits = {
        str(node): "\n".join(["lambda x: _first(", *_pairs(choice.tests, margin), f"{_INDENT})"])
        for node, choice in found.items()
    }
    shares = {str(node): f"({choice.default}, {choice.shares!r})" for node, choice in found.items()}
    return [
        parts.DIVIDED,
        parts.FIRST,
        _table("_SPLITS", splits, "For each inner node, the child that a row's own values choose."),
        _table(
            "_DIVISIONS", shares, "Its heaviest child, and each child's share of a row that chooses none."
        ),
    ]


def _pairs(tests: list[Test], margin: str) -> list[str]:
    return [f"{margin}({_test(test)}, {child}),{_remark(test)}" for test, child in tests]


def _test(condition: Condition) -> str:
    """False for a missing value, which is NaN."""
    value, codes = f"x[{condition.column.name!r}]", passing_codes(condition)
    if codes is not None:
        levels = [_literal((condition.column.levels or (False, True))[code]) for code in codes]
        return f"{value} == {levels[0]}" if len(levels) == 1 else f"{value} in {{{', '.join(levels)}}}"
    if condition.formula is not None:
        value = _formula(condition.formula)
    if condition.low is not None:
        return f"{value} > {_literal(condition.low)}"
    return f"{value} <= {_literal(math.inf if condition.high is None else condition.high)}"


def _remark(condition: Condition, prefix: str = "") -> str:
    if condition.column.kind not in ("datetime", "duration"):
        return ""
    return f"  # {prefix}{condition_text(condition, Style(gaps=False))}"


def _formula(formula: Formula) -> str:
    """The same operations as `predict`, in the same order."""
    terms = []
    for _, column, factor, centre in formula.terms:
        text = f"x[{column.name!r}]"
        text = f"({text} {'-' if centre > 0 else '+'} {abs(centre)!r})" if centre else text
        terms.append(text if factor == 1 else f"{factor!r} * {text}")
    if formula.measure == "euclidean":
        return f"math.sqrt({' + '.join(f'({term}) * ({term})' for term in terms)})"
    return " + ".join(terms if formula.measure == "linear" else (f"abs({term})" for term in terms))


def _reader(column: Column) -> str:
    markers = list(column.missing_markers)
    if column.kind == "number":
        doubt = ", dots_mark_thousands=True" * dots_mark_thousands(column)
        return f"_number({_literal([*markers, *numeric_markers(markers)])}{doubt})"
    if column.kind == "datetime":
        return f"_moment({markers!r}, zoned={column.timezone is not None})"
    if column.kind == "duration":
        return f"_duration({markers!r})"
    if column.kind == "boolean":
        return f"_boolean({markers!r}, {level_texts(column)!r})"
    levels = column.levels
    spelled = {text: levels[code] for text, code in level_texts(column).items() if text not in levels}
    pairs = ", ".join(f"{text!r}: {_literal(level)}" for text, level in spelled.items())
    return f"_level({_literal(list(levels))}, {{{pairs}}})"


def _answers(model: Model) -> list[str]:
    tree = model.tree
    leaves, counts = tree.is_leaf.nonzero()[0].tolist(), tree.n_classes.tolist()
    values = {
        str(leaf): repr([numbers[:count] for numbers, count in zip(outputs, counts, strict=True)])
        for leaf, outputs in zip(leaves, tree.value[leaves].tolist(), strict=True)
    }
    if model.target.classes is None:
        return [_table("_LEAVES", values, "Each leaf's value, for each output.")]
    classes = _literal([known.tolist() for known in model.target.classes])
    return [f"_CLASSES = {classes}", _table("_LEAVES", values, "Each leaf's class shares, for each output.")]


def _table(name: str, entries: dict[str, str], comment: str = "") -> str:
    lines = [f"{name} = {{", *(f"{_INDENT}{key}: {value}," for key, value in entries.items()), "}"]
    return "\n".join([f"# {comment}"] * bool(comment) + lines)


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, float):
        return repr(float(value)).replace("inf", "math.inf")
    return repr(value if isinstance(value, int) else str(value))
