"""SQL in real engines, the Python source and ONNX Runtime against `predict`."""

from dataclasses import replace
from datetime import date, datetime, timedelta, timezone

import numpy as np
import pyarrow as pa
import pytest

from splitwood.table.schema import Column
from tests.export.runners import RUNNERS, assert_agrees
from tests.random_models import (
    AWKWARD_COLUMNS,
    AWKWARD_TEXTS,
    MISSING_RULES,
    as_rows,
    as_table,
    random_cells,
    random_model,
)

pytestmark = pytest.mark.parametrize("runner", RUNNERS)
every_rule = pytest.mark.parametrize("missing", MISSING_RULES)


def check(runner, model, n_rows=200):
    assert_agrees(runner, model, as_table(model, random_cells(model, n_rows)))


@every_rule
@pytest.mark.parametrize(
    ("seed", "classes", "n_outputs"),
    [(0, (False, True), 1), (1, None, 2), (2, (-1, 3, 7), 2)],
)
def test_every_kind_of_question(runner, missing, seed, classes, n_outputs):
    check(runner, random_model(seed, 24, missing=missing, classes=classes, n_outputs=n_outputs))


@every_rule
@pytest.mark.parametrize("classes", [None, ("only",), (0.0, 1.0)])
def test_a_single_leaf(runner, missing, classes):
    check(runner, random_model(0, 1, missing=missing, classes=classes), 5)


def test_two_thousand_leaves(runner):
    check(runner, random_model(0, 2000, questions=("axis", "present", "multiway")), 2000)


@every_rule
def test_depth_200(runner, missing):
    model = random_model(0, 201, missing=missing, classes=None, questions=("axis",), chain=True)
    assert model.tree.max_depth == 200
    check(runner, model)


@every_rule
def test_awkward_names_levels_and_classes_stay_text(runner, missing):
    classes = AWKWARD_TEXTS[:2] if missing == "fractional" else AWKWARD_TEXTS
    check(runner, random_model(1, 25, missing=missing, columns=AWKWARD_COLUMNS, classes=classes))


@every_rule
def test_spellings_and_missing_markers(runner, missing):
    columns = (
        Column(
            "sex",
            "category",
            ("Female", "Male"),
            spellings={" male": 1, "FEMALE ": 0},
            missing_markers=("?",),
        ),
        Column("grade", "ordered", ("low", "mid", "high"), spellings={"Mid": 1}),
        Column("ozone", missing_markers=("?", "-200")),
        Column("heat", missing_markers=("-200",)),
    )
    model = random_model(0, 16, missing=missing, columns=columns)
    rows = as_rows(model, random_cells(model))
    typed = {"Male": " male", "Female": "FEMALE ", "mid": "Mid"}
    for row in rows[::2]:
        row.update(sex=typed.get(row["sex"], "?"), grade=typed.get(row["grade"], row["grade"]))
        row.update({name: -200.0 for name in ("ozone", "heat") if row[name] is None})
    assert_agrees(runner, model, pa.Table.from_pylist(rows))


@every_rule
def test_nan_is_missing_and_infinities_are_values(runner, missing):
    if runner == "mysql":
        pytest.skip("MySQL stores no NaN or infinity")
    model = random_model(5, 30, missing=missing, columns=[Column(name) for name in "abc"])
    questions = model.tree.questions.copy()
    questions["threshold"][::7] = -np.inf
    model = replace(model, tree=replace(model.tree, questions=questions))
    cells = random_cells(model, 600)
    cells[::3, 0], cells[::5, 1], cells[::7, 2], cells[::11, 0] = np.inf, -np.inf, -np.inf, -np.inf
    assert_agrees(runner, model, pa.table(dict(zip("abc", cells.T.copy(), strict=True))))


def test_float32_integer_and_date_columns_and_other_zones(runner):
    columns = (
        Column("dose", single_precision=True),
        Column("count"),
        Column("day", "datetime"),
        Column("moment", "datetime", timezone="+05:30"),
    )
    model = random_model(2, 60, columns=columns, questions=("axis",))
    cells, zone = random_cells(model, 600, gaps=0), timezone(timedelta(hours=5, minutes=30))
    start = datetime(1970, 1, 1, 5, 30, tzinfo=zone)
    table = {
        "dose": cells[:, 0].astype(np.float32),
        "count": cells[:, 1].astype(np.int64),
        "day": [date(1970, 1, 1) + timedelta(microseconds=cell) for cell in cells[:, 2]],
        "moment": [start + timedelta(microseconds=cell) for cell in cells[:, 3]],
    }
    assert_agrees(runner, model, pa.table(table))


def test_a_time_with_no_zone_keeps_its_fraction_of_a_second(runner):
    model = random_model(0, 30, columns=[Column("a", "datetime")], questions=("axis",))
    model.tree.questions["threshold"] += 300_000
    check(runner, model)


def test_a_divided_row_that_ties_gets_the_first_class(runner):
    for seed in range(2):
        model = random_model(seed, 9, missing="fractional")
        tree = model.tree
        value, leaves = tree.value.copy(), np.flatnonzero(tree.is_leaf)
        value[leaves, 0, 0] = np.linspace(0.4, 0.6, len(leaves))
        value[leaves, 0, 0] += 0.5 - np.average(value[leaves, 0, 0], weights=tree.nodes["weight"][leaves])
        value[..., 1] = 1 - value[..., 0]
        model = replace(model, tree=replace(tree, value=value))
        table = as_table(model, random_cells(model, 20))
        assert model.predict(model.cells(table))[0] == "no"
        assert_agrees(runner, model, table)
