import math

import numpy as np
import pytest

from splitwood.table.schema import Column
from splitwood.tree.conditions import Condition, Conditions, Formula, Term
from splitwood.tree.values import (
    cell_text,
    level_text,
    number_text,
    printable,
    share_text,
    share_texts,
    threshold_text,
)
from splitwood.tree.wording import ROUNDED, Style, branch_texts, condition_text, path_text, shares_text
from tests.random_models import MISSING_RULES, random_model

DAY = 86_400_000_000
AGE, RISK = Column("age"), Column("risk")
SIZE = Column("size", "ordered", ("S", "M", "L", "XL"))
COLOUR = Column("colour", "category", ("blue", "green", "red"))
SHOP = Column("shop", "category", tuple(range(20)))


def of(column, **fields):
    return Condition(
        0, column, **{name: frozenset(v) if isinstance(v, set) else v for name, v in fields.items()}
    )


def formula(measure, *numbers):
    return Formula(measure, (Term(0, AGE, *numbers[:2]), Term(1, RISK, *numbers[2:])))


@pytest.mark.parametrize(
    ("condition", "text"),
    [
        (of(AGE, high=0.002), "age <= 0.002"),
        (of(AGE, low=30.0, high=41.5), "30 < age <= 41.5"),
        (of(AGE, low=-math.inf), "age > -inf"),
        (of(AGE, low=3.0, missing=1.0), "age > 3"),
        (of(AGE, low=3.0, missing=1.0, notable=True), "age > 3 or missing"),
        (of(AGE, low=3.0, missing=0.25, notable=True), "age > 3 or 25% of missing"),
        (of(AGE, low=3.0, by_surrogate=True, notable=True), "age > 3 or by surrogate"),
        (of(AGE), "age is not missing"),
        (of(AGE, low=math.inf, missing=1.0, notable=True), "age is missing"),
        (of(Column("smoker", "boolean"), high=0.5), "smoker is false"),
        (of(Column("smoker", "boolean"), low=0.5), "smoker is true"),
        (of(SIZE, high=1.0), "size <= M"),
        (of(SIZE, low=1.0), "size >= L"),
        (of(SIZE, low=0.5, high=2.5), "M <= size <= L"),
        (of(SIZE, low=2.5), "size = XL"),
        (of(Column("day", "datetime"), high=-21285.5 * DAY), "day <= 1911-09-22 12:00"),
        (of(Column("day", "datetime"), low=1.0 * DAY), "day > 1970-01-02"),
        (of(Column("at", "datetime", timezone="+05:30"), high=1.5), "at <= 1970-01-01 05:30:00.000001+05:30"),
        (of(Column("wait", "duration"), high=-1.5 * DAY - 500_000), "wait <= -1d 12h 0.5s"),
        (of(COLOUR, codes={2}, barred={0}), "colour = red"),
        (of(COLOUR, codes={0, 2}, barred={1}, missing=1.0, notable=True), "colour in {blue, red} or missing"),
        (of(COLOUR, barred={0, 1, 2}, missing=1.0, notable=True), "colour is missing"),
        (of(COLOUR, codes={0, 1, 2}), "colour is not missing"),
        (of(SHOP, codes=set(range(2, 20)), barred={0, 1}, missing=1.0), "shop not in {0, 1}"),
        (of(AGE, formula=Formula("euclidean", (Term(0, AGE, 1, 3),)), low=2.0), "|age - 3| > 2"),
        (of(AGE, formula=formula("linear", -1, 0, -0.5, 0), high=2.0), "-age - 0.5 * risk <= 2"),
        (of(AGE, formula=formula("manhattan", 1, 3, 2, -4), low=2.0), "|age - 3| + 2 * |risk + 4| > 2"),
        (of(AGE, formula=formula("euclidean", 1, 3, 2, 0), low=2.0), "sqrt((age - 3)^2 + (2 * risk)^2) > 2"),
    ],
)
def test_condition_text(condition, text):
    assert condition_text(condition) == text


def test_rounding_is_marked_and_never_hides_a_cut():
    assert condition_text(of(AGE, high=0.123456789), ROUNDED) == "age ≤ ≈0.1235"
    assert condition_text(of(AGE, high=2019.5), ROUNDED) == "age ≤ 2019.5"
    assert (
        condition_text(of(AGE, low=1.00000001, high=1.00000002), ROUNDED) == "1.00000001 < age ≤ 1.00000002"
    )
    assert [number_text(number, decimals=2) for number in (0.5, 0.126, 0.002)] == ["0.5", "≈0.13", "0.002"]
    assert [share_text(share) for share in (0, 1e-9, 0.5, 0.9999, 1)] == [
        "0%",
        "<0.1%",
        "50%",
        ">99.9%",
        "100%",
    ]


def test_long_lists_can_be_cut():
    condition = of(SHOP, codes=set(range(5)), barred={7})
    assert condition_text(condition, Style(named=False, max_levels=2)) == "in {0, 1, … 3 more}"
    assert shares_text(list("abcde"), [0.1, 0, 0.4, 0.2, 0.3]) == "c 40%, e 30%, d 20%, 1 more"
    assert shares_text([0, 1], [0.17, 0.83]) == "17% class 0, 83% class 1"


def test_shares_add_up_unless_equal_ones_would_differ():
    assert share_texts([1391 / 2000, 609 / 2000]) == ["69.6%", "30.4%"]
    assert share_texts([1 / 3] * 3) == ["33.3%"] * 3
    assert share_texts([1 - 1e-9, 1e-9, 0]) == [">99.9%", "<0.1%", "0%"]
    for shares in np.random.default_rng(0).dirichlet([9] * 5, 200):
        percents = np.array([float(text[:-1]) for text in share_texts(shares.tolist())])
        assert percents.sum() == pytest.approx(100)
        assert abs(percents - 100 * shares).max() < 0.1


@pytest.mark.parametrize("missing", MISSING_RULES)
@pytest.mark.parametrize("style", [Style(), Style(rounded=True, named=False), Style(decimals=1)])
def test_branches_worded_at_once_read_as_they_do_one_by_one(missing, style):
    model = random_model(0, 80, missing=missing)
    texts, conditions = branch_texts(model, np.flatnonzero(~model.tree.is_leaf), style), Conditions(model)
    assert texts[1:] == [condition_text(conditions.branch(node), style) for node in range(1, len(texts))]


def test_a_path_brackets_its_alternatives():
    path = [of(AGE, low=3.0, missing=1.0, notable=True), of(RISK, high=1.0)]
    assert path_text(path) == "(age > 3 or missing) and risk <= 1"


def test_a_single_precision_cut_is_short_and_parts_float32_values_alike():
    column, random = Column("x", single_precision=True), np.random.default_rng(0)
    assert threshold_text(column, (float(np.float32(0.1)) + float(np.float32(0.2))) / 2) == "0.15"
    assert cell_text(column, float(np.float32(0.1))) == "0.1"
    for cut in [0.0, 0.5, -0.5, 1e-42, *random.normal(size=300) * 10.0 ** random.integers(-30, 30, 300)]:
        near = np.float32(cut)
        values = np.array([np.nextafter(near, -np.inf), near, np.nextafter(near, np.inf)], np.float64)
        printed = float(threshold_text(column, cut))
        assert ((values <= printed) == (values <= cut)).all()
        assert float(f"{printed:.9g}") == printed


def test_text_cannot_act_on_a_terminal_or_pass_for_syntax():
    assert printable("a\n\x1b[31m\u202eб") == "a\\n\\x1b[31m\\u202eб"
    levels = "a, b", "", " x", "missing", "one or two", "plain"
    assert [level_text(level) for level in levels] == [
        '"a, b"',
        '""',
        '" x"',
        '"missing"',
        '"one or two"',
        "plain",
    ]
