"""A tree as ordered tests, which is how a query or a program makes its choices."""

from typing import Any, NamedTuple

from splitwood.table.schema import Column
from splitwood.tree.conditions import Condition, Conditions
from splitwood.tree.model import Model
from splitwood.tree.wording import ordered_codes


class Test(NamedTuple):
    """Sends a row to `child` if the row answers `condition` and passes it."""

    condition: Condition
    child: int


class Choice(NamedTuple):
    """The first test that holds picks the child. If none does, the row goes to `default` or is divided."""

    tests: list[Test]
    default: int
    has_surrogates: bool  # without them, no two tests hold at once
    shares: dict[int, float]  # of a row that passes no test, for each child

    @property
    def deciding(self) -> list[Test]:
        """The tests, less those that `default` makes needless where rows are not divided."""
        last = max((at for at, test in enumerate(self.tests) if test.child != self.default), default=0)
        return self.tests[: last + 1]


def choices(model: Model) -> dict[int, Choice]:
    """The choice at each inner node."""
    conditions, found, inner = Conditions(model), {}, (~model.tree.is_leaf).nonzero()[0]
    records = model.tree.nodes[["first_child", "missing_child"]][inner].tolist()
    for node, (first, missing_child) in zip(inner.tolist(), records, strict=True):
        branches = conditions.branches(node)
        has_surrogates, default = branches[0].by_surrogate, first + missing_child
        order = [*range(missing_child), *range(missing_child + 1, len(branches)), missing_child]
        tests = [
            Test(question[at], first + at)
            for question in ([branches, *conditions.stand_ins(node)] if has_surrogates else [branches])
            for at in order
            if not question[at].passes_no_value and passing_codes(question[at]) != []
        ]
        shares = {child: branch.missing for child, branch in enumerate(branches, first)}
        found[node] = Choice(tests, default, has_surrogates, shares)
    return found


def passing_codes(condition: Condition) -> list[int] | None:
    """The codes that pass a test of levels or of a boolean; None for a test of an amount."""
    if condition.column.kind == "number" or condition.formula is not None:
        return None
    if condition.column.kind == "boolean":
        return [code for code, bound in enumerate((condition.low, condition.high)) if bound is None]
    if condition.column.kind == "ordered":
        return list(ordered_codes(condition))
    return sorted(condition.codes) if condition.on_levels else None


def has_numeric_levels(column: Column) -> bool:
    return bool(column.levels) and all(type(level) in (int, float) for level in column.levels)


def dots_mark_thousands(column: Column) -> bool:
    """Whether the training file wrote 1.234,5, so that the text 1.234 has two readings."""
    return (column.notation or "").startswith("1.234,5")


def level_texts(column: Column) -> dict[str, int]:
    """Every text that means a level, with its code. A boolean's are trimmed and in lower case."""
    if column.kind == "boolean":
        spellings = {text.strip().lower(): code for text, code in column.spellings.items()}
        return {"false": 0, "0": 0, "0.0": 0, "true": 1, "1": 1, "1.0": 1} | spellings
    texts = dict(column.spellings)
    for code, level in enumerate(column.levels):
        if isinstance(level, bool):  # as engines write it
            texts |= dict.fromkeys((str(level).lower(), str(int(level))), code)
    return {str(level): code for code, level in enumerate(column.levels)} | texts


def output_names(model: Model) -> tuple[list[str], list[list[str]]]:
    """For each output, the name of its prediction and the names of its class probabilities."""
    tails = [""] if model.tree.n_outputs == 1 else [f"_{name}" for name in model.target.names]
    classes: Any = model.target.classes or [()] * len(tails)
    return (
        [f"prediction{tail}" for tail in tails],
        [
            [f"probability{tail}_{label}" for label in labels]
            for tail, labels in zip(tails, classes, strict=True)
        ],
    )
