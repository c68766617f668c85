"""Conditions and predictions in the user's names, levels and dates."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from splitwood.table.schema import Column
from splitwood.tree.conditions import Condition, Conditions, Formula, Term
from splitwood.tree.model import Model
from splitwood.tree.records import THRESHOLD
from splitwood.tree.tree import Tree
from splitwood.tree.values import (
    amount_text,
    level_text,
    number_text,
    printable,
    share_text,
    share_texts,
    threshold_text,
)

# A longer list of levels gives way to the list of those that fail, where that is shorter and says the same.
_FEW_LEVELS = 8
_FEW_CLASSES = 3
_PLAIN = Column("a formula's value")


class Style(NamedTuple):
    rounded: bool = False  # short numbers, marked with ≈ where digits were dropped, and ≤ for <=
    named: bool = True  # False leaves out the subject, for an edge under a node that names it
    gaps: bool = True  # False leaves out what becomes of missing values
    max_levels: int | None = None  # a longer list of levels ends with how many more there are
    decimals: int | None = None  # places for thresholds and predictions; a threshold that loses any is marked


EXACT = Style()
ROUNDED = Style(rounded=True)


def condition_text(condition: Condition, style: Style = EXACT) -> str:
    """Such as `30.5 < age <= 41 or missing`. The user's text is made `printable`, and no more."""
    subject = subject_text(condition, style) if style.named else ""
    if condition.passes_no_value:
        return f"{subject} is missing".lstrip()
    text = (_levels_text if condition.on_levels else _range_text)(condition, subject, style)
    if style.gaps and condition.notable:
        text = f"{text} {gaps_text(condition)}".rstrip()
    return text if subject else text.lstrip()


def branch_texts(model: Model, inner: np.ndarray, style: Style = EXACT) -> list[str]:
    """By node, the `condition_text` of each branch that leaves one of the nodes `inner`."""
    tree, columns, texts = model.tree, model.schema.columns, [""] * model.tree.node_count
    nodes = tree.nodes[inner]
    first, asked, weight = nodes["first_child"], tree.questions[nodes["question"]], tree.nodes["weight"]
    # Most of a large tree is cuts of numbers with nothing to say of gaps, and those need no `Condition`.
    plain = np.array([column.kind == "number" for column in columns])[asked["column"]]
    plain &= (asked["kind"] == THRESHOLD) & (asked["threshold"] < np.inf) & ~nodes["saw_missing"]
    plain &= nodes["missing_child"] == (weight[first + 1] >= weight[first])
    subjects = [f"{printable(column.name)} " * style.named for column in columns]
    rounded, decimals, at_most = style.rounded, style.decimals, "≤" if style.rounded else "<="
    cuts = (part[plain].tolist() for part in (first, asked["column"], asked["threshold"]))
    for child, at, threshold in zip(*cuts, strict=True):
        cut = threshold_text(columns[at], threshold, rounded, decimals)
        texts[child], texts[child + 1] = f"{subjects[at]}{at_most} {cut}", f"{subjects[at]}> {cut}"
    conditions = Conditions(model)
    for node, child in zip(inner[~plain].tolist(), first[~plain].tolist(), strict=True):
        for at, branch in enumerate(conditions.branches(node), child):
            texts[at] = condition_text(branch, style)
    return texts


def path_text(conditions: list[Condition], style: Style = EXACT) -> str:
    return joined([clause_text(condition, style) for condition in conditions])


def clause_text(condition: Condition, style: Style = EXACT) -> str:
    """`condition_text`, in brackets if an `and` beside it could be misread."""
    text = condition_text(condition, style)
    has_or = style.gaps and condition.notable and gaps_text(condition) and not condition.passes_no_value
    return f"({text})" if has_or else text


def joined(clauses: Iterable[str]) -> str:
    return " and ".join(clauses) or "every row"


def gaps_text(condition: Condition) -> str:
    """What a branch takes of the rows that have no answer, if `gaps_note` does not already say it."""
    if not condition.notable:
        return ""
    if condition.by_surrogate:
        return "or by surrogate"
    if condition.missing in (0, 1):
        return "or missing" if condition.missing else ""
    return f"or {share_text(condition.missing)} of missing"


def gaps_note(model: Model) -> str:
    """A sentence for the foot of a tree, on the missing values and unseen levels that no branch mentions."""
    tree = model.tree
    if tree.node_count == 1:
        return ""
    on_levels = any(model.schema.columns[at].levels for at in tree.used_columns)
    what = "A missing value" + (", or a level that a split did not see," if on_levels else "")
    if tree.divides:
        return f"{what} goes down every branch, in proportion to their sizes."
    larger = "the largest branch" if tree.nodes["n_children"].max() > 2 else "the larger branch"
    if (tree.nodes["weight"] != tree.nodes["n_rows"]).any():
        larger += " by weight"
    if _has_ties(tree):
        larger += " (the last, if equal)"
    if (tree.nodes["n_questions"] > 1).any():
        return f"{what} follows the first surrogate that the row can answer, or else {larger}."
    if tree.nodes["saw_missing"].any():
        return f"{what} follows the branch that says missing, or else {larger}."
    return f"{what} follows {larger}."


def subject_text(condition: Condition, style: Style = EXACT) -> str:
    """The column's name, or the formula."""
    if condition.formula is None:
        return printable(condition.column.name)
    return _formula_text(condition.formula, style.rounded)


def prediction_text(model: Model, node: int, decimals: int | None = None) -> str:
    """What a node predicts: `yes`, `41.5`, or `a = yes, b = no` for several outputs."""
    return outputs_text(model, model.node_predictions[node : node + 1].ravel().tolist(), decimals)


def outputs_text(model: Model, predictions: list, decimals: int | None = None) -> str:
    """One row's predictions, one for each output."""
    texts = [
        amount_text(one, decimals) if model.target.classes is None else printable(one) for one in predictions
    ]
    if len(texts) == 1:
        return texts[0]
    return ", ".join(
        f"{printable(name)} = {text}" for name, text in zip(model.target.names, texts, strict=True)
    )


def target_text(model: Model) -> str:
    """The target's name; empty where it had none, since the stand-in could be taken for a column."""
    return "" if model.target.names == ("y",) else ", ".join(map(printable, model.target.names))


def shares_text(classes: list, shares: Sequence[float]) -> str:
    """Such as `no 17%, yes 83%`. Of more than two classes, only the commonest few that occur."""
    shown = list(range(len(classes)))
    if len(shown) > 2:
        shown = sorted((at for at in shown if shares[at]), key=lambda at: -shares[at])
    # "0 17%, 1 83%" would run two numbers together.
    form = "{share} class {label}" if type(classes[0]) in (int, float) else "{label} {share}"
    percents = share_texts(shares)
    texts = [form.format(label=level_text(classes[at]), share=percents[at]) for at in shown[:_FEW_CLASSES]]
    if len(shown) > _FEW_CLASSES:
        texts.append(f"{len(shown) - _FEW_CLASSES} more")
    return ", ".join(texts)


def support_text(model: Model, node: int, shares: bool = True) -> str:
    """A node's training rows and, for one classified output, its class shares."""
    text = rows_text(model.tree.nodes["n_rows"][node])
    classes = model.target.classes
    if shares and classes is not None and len(classes) == 1:
        text += ": " + shares_text(classes[0].tolist(), model.tree.value[node, 0].tolist())
    return text


@lru_cache(4096)
def rows_text(n_rows: float) -> str:
    count = f"{n_rows:,.1f}".removesuffix(".0") if n_rows >= 0.1 else f"{n_rows:.1g}"
    return f"{count} row" + "s" * (count != "1")


def _has_ties(tree: Tree) -> bool:
    """Whether a node's default branch weighs the same as a sibling."""
    weight, default = tree.nodes["weight"], tree.nodes["first_child"] + tree.nodes["missing_child"]
    as_heavy = weight[1:] == weight[default[tree.parent[1:]]]
    return bool(as_heavy.sum() > tree.node_count - tree.n_leaves)


def _levels_text(condition: Condition, subject: str, style: Style) -> str:
    codes, barred, levels = condition.codes, condition.barred, condition.column.levels
    if len(codes) == len(levels) > 1:
        return f"{subject} is not missing"
    complete = len(codes) + len(barred) == len(levels)
    negated = complete and condition.missing == 1 and len(codes) > max(_FEW_LEVELS, len(barred))
    listed = sorted(barred if negated else codes)
    texts = [level_text(levels[code]) for code in listed[: style.max_levels]]
    if len(listed) == 1:
        return f"{subject} {'!=' if negated else '='} {level_text(levels[listed[0]])}"
    if len(texts) < len(listed):
        texts.append(f"… {len(listed) - len(texts)} more")
    return f"{subject} {'not in' if negated else 'in'} {{{', '.join(texts)}}}"


def _range_text(condition: Condition, subject: str, style: Style) -> str:
    _, column, formula, low, high = condition[:5]
    rounded, decimals, scale = style.rounded, style.decimals, column if formula is None else _PLAIN
    at_most = "≤" if rounded else "<="
    if low is None and high is None:
        return f"{subject} is not missing"
    if scale.kind == "boolean":
        return f"{subject} is {'false' if low is None else 'true'}"
    if scale.kind == "ordered":
        return _ordered_text(condition, subject, style)
    if low is None and high is not None:
        return f"{subject} {at_most} {threshold_text(scale, high, rounded, decimals)}"
    assert low is not None
    above = threshold_text(scale, low, rounded, decimals)
    if high is None:
        return f"{subject} > {above}"
    below = threshold_text(scale, high, rounded, decimals)
    if (rounded or decimals is not None) and above.lstrip("≈") == below.lstrip("≈"):
        above, below = threshold_text(scale, low), threshold_text(scale, high)
    return f"{above} < {subject} {at_most} {below}" if subject else f"> {above}, {at_most} {below}"


def ordered_codes(condition: Condition) -> range:
    """The positions of the levels of an ordered column that pass."""
    count = len(condition.column.levels)
    first = 0 if condition.low is None else math.floor(min(condition.low, count)) + 1
    return range(first, count if condition.high is None else min(count, math.floor(condition.high) + 1))


def _ordered_text(condition: Condition, subject: str, style: Style) -> str:
    codes, levels = ordered_codes(condition), condition.column.levels
    if not codes:
        return f"{subject} in {{}}"
    first, last = level_text(levels[codes[0]]), level_text(levels[codes[-1]])
    at_most, at_least = "≤≥" if style.rounded else ("<=", ">=")
    if len(codes) == 1:
        return f"{subject} = {first}"
    if condition.low is None or condition.high is None:
        return f"{subject} {at_most} {last}" if condition.low is None else f"{subject} {at_least} {first}"
    return f"{first} {at_most} {subject} {at_most} {last}" if subject else f"{first} to {last}"


def _formula_text(formula: Formula, rounded: bool) -> str:
    if formula.measure == "linear":
        parts = [("- " if term.factor < 0 else "+ ") + _term_text(term, rounded) for term in formula.terms]
        text = " ".join(parts)
        return text[2:] if text[0] == "+" else "-" + text[2:]
    if formula.measure == "manhattan" or len(formula.terms) == 1:
        return " + ".join(_term_text(term, rounded, "||") for term in formula.terms)
    squares = (_term_text(term, rounded) for term in formula.terms)
    parts = [
        text if abs(t.factor) == 1 else f"({text})" for t, text in zip(formula.terms, squares, strict=True)
    ]
    return f"sqrt({' + '.join(part + '^2' for part in parts)})"


def _term_text(term: Term, rounded: bool, brackets: str = "()") -> str:
    """A term without its factor's sign."""
    text = printable(term.column.name)
    if term.centre:
        text += f" {'-' if term.centre > 0 else '+'} {number_text(abs(term.centre), rounded)}"
    if term.centre or brackets != "()":
        text = brackets[0] + text + brackets[1]
    times = "×" if rounded else "*"
    return text if abs(term.factor) == 1 else f"{number_text(abs(term.factor), rounded)} {times} {text}"
