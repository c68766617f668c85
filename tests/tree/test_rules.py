import gc

import numpy as np
import pytest

from splitwood.collector import collector_paused
from splitwood.table.cells import dense_cells
from splitwood.tree.conditions import Conditions
from splitwood.tree.divided import arrivals
from splitwood.tree.rules import leaf_order, leaves_below, rules
from splitwood.tree.soundness import check_model
from splitwood.tree.walk import apply
from splitwood.tree.wording import path_text
from tests.random_models import MISSING_RULES, random_cells, random_model


def share_that_passes(condition, row):
    """A condition, read as its documentation says."""
    value = row[condition.position]
    if condition.on_levels:
        return 1 if value in condition.codes else 0 if value in condition.barred else condition.missing
    if condition.formula:
        parts = [term.factor * (row[term.position] - term.centre) for term in condition.formula.terms]
        order = {"euclidean": 2, "manhattan": 1}.get(condition.formula.measure)
        value = np.linalg.norm(parts, order) if order else sum(parts)
    if np.isnan(value):
        return condition.missing
    return (condition.low is None or value > condition.low) and (
        condition.high is None or value <= condition.high
    )


@pytest.mark.parametrize("missing", MISSING_RULES)
def test_random_models_are_sound(missing):
    model = random_model(0, 40, missing=missing)
    check_model(model)
    assert model.tree.n_leaves == 40


@pytest.mark.parametrize("seed", range(8))
def test_each_row_meets_the_rule_of_its_leaf_and_no_other(seed):
    model = random_model(seed, 25)
    matrix, found = random_cells(model, 100), rules(model)
    for row, leaf in zip(matrix, apply(model.tree, dense_cells(matrix)), strict=True):
        met = [rule.leaf for rule in found if all(share_that_passes(one, row) for one in rule.conditions)]
        assert met == [leaf]


def test_a_divided_row_meets_each_rule_by_its_share():
    model = random_model(1, 20, missing="fractional", questions=("axis", "linear"))
    matrix = random_cells(model, 60, gaps=0.3)
    matrix[:, -2:] = np.nan  # a level that only some nodes saw is divided at those alone
    start, leaves, shares = arrivals(model.tree, dense_cells(matrix), np.arange(60))
    for at, row in enumerate(matrix):
        reached = dict(zip(leaves[start[at] : start[at + 1]], shares[start[at] : start[at + 1]], strict=True))
        for rule in rules(model):
            share = np.prod([share_that_passes(one, row) for one in rule.conditions])
            assert share == pytest.approx(reached.get(rule.leaf, 0))


@pytest.mark.parametrize("missing", MISSING_RULES)
def test_records(missing):
    model = random_model(2, 30, missing=missing)
    found, conditions = rules(model), Conditions(model)
    assert [rule.leaf for rule in found] == leaf_order(model.tree).tolist()
    assert len(found) == leaves_below(model.tree)[0] == 30
    assert sum(rule.support for rule in found) == pytest.approx(1)
    for rule in found:
        assert rule.text == path_text(conditions.path(rule.leaf))
        assert len({one.subject for one in rule.conditions}) == len(rule.conditions)
        assert rule.prediction == max(rule.shares, key=rule.shares.get)


def test_a_single_leaf_and_several_outputs():
    (rule,) = rules(random_model(0, 1, classes=None, n_outputs=2))
    assert (rule.text, rule.support, rule.shares, len(rule.prediction)) == ("every row", 1, None, 2)


def test_training_without_gaps_leaves_rules_uncluttered():
    for missing in MISSING_RULES:
        assert not any(
            " or " in rule.text for rule in rules(random_model(0, 60, missing=missing, gaps=False))
        )


def test_the_garbage_collector_is_left_as_it_was():
    with pytest.raises(TypeError):
        rules("no model")
    assert gc.isenabled()
    with collector_paused():
        rules(random_model(0))
        assert not gc.isenabled()
