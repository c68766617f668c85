import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import splitwood as sw
from splitwood.cli.tree_flags import TreeFlags
from tests.saved_tables import ROWS, SPELLINGS, as_csv, cells


def facts(run, options, table=None):
    source = "clean.csv" if table is None else "-"
    return json.loads(run(f"fit {source} --json {options}", stdin=as_csv(table or [])).out)


def test_the_summary(run):
    table = [[at or "row", *row] for at, row in enumerate(cells(ROWS))]
    table[5][-1] = ""
    lines = [
        " ".join(line.split()) for line in run("fit - -t LEFT", stdin=as_csv(table, ";")).out.splitlines()
    ]
    assert lines[:3] == [
        "standard input: 240 rows, 9 columns (utf-8 text, semicolons)",
        "Left out 1 row with no target; 239 remain.",
        "Task: classification of left (2 classes)",
    ]
    assert "row left out a running row number" in lines
    for start in ("change number 14 -", "joined date 2021-01", "Cross-validated accuracy: 0.", "Other sizes"):
        assert any(line.startswith(start) for line in lines)


def test_every_parameter_has_a_flag():
    parameters = sw.DecisionTreeClassifier().get_params().keys()
    by_another_name = {"categorical_features", "verbose"}
    assert parameters - by_another_name == {field.name for field in fields(TreeFlags)} - {"best"}


def test_flags_reach_the_estimator(run):
    run("fit clean.csv -t left -o m.json --min-samples-leaf 0.05 --max-depth 3 --class-weight YES=3,no=1")
    parameters = sw.load("m.json").get_params()
    assert parameters["class_weight"] == {"yes": 3, "no": 1}
    assert (parameters["min_samples_leaf"], parameters["max_depth"], parameters["ccp_alpha"]) == (
        0.05,
        3,
        "cv-1se",
    )
    settings = TreeFlags(
        best=True, search="greedy", predicates="axis, linear", monotonic_cst="a,b=1,c=-1"
    ).settings()
    assert (settings["search"], settings["shrinkage"]) == ("greedy", "cv")
    assert (settings["predicates"], settings["monotonic_cst"]) == (("axis", "linear"), {"a,b": 1, "c": -1})


def test_each_listed_alpha_gives_its_tree_and_score(run):
    for size in facts(run, "-t left")["sizes"][::2]:
        refitted = facts(run, f"-t left --ccp-alpha {size['ccp_alpha']}")
        assert (refitted["leaves"], refitted["cv_score"]) == (size["leaves"], size["cv_score"])


def test_an_unpruned_tree_is_not_scored_on_its_own_rows(run):
    random = np.random.default_rng(0)
    table = [["x", "y"], *zip(random.normal(size=400), random.choice(["a", "b"], 400), strict=True)]
    found = facts(run, "-t y --ccp-alpha 0", table)
    assert found["leaves"] > 100
    assert found["cv_score"] < 0.6


def test_the_held_out_score(run):
    table = cells(ROWS[:10])
    table[1][-1], table[2][-1], table[3][-1] = "maybe", "", table[3][-1].upper()
    Path("test.csv").write_bytes(as_csv(table, ";"))
    test = facts(run, "-t left --ccp-alpha 0 --test test.csv")["test"]
    assert (test["rows"], test["score"]) == (9, pytest.approx(8 / 9))
    exact = facts(run, "-t income --ccp-alpha 0 --min-samples-leaf 1 --test clean.csv")
    assert exact["test"]["score"] == pytest.approx(1)


def test_an_outlier_gets_no_leaf_of_its_own(run):
    table = [["x", "y"], *([at / 10, 1000.5 if at == 150 else 2000.5 * (at < 50)] for at in range(200))]
    for options, smallest in ("", 5), ("--min-samples-leaf 1", 1):
        facts(run, f"-t y --ccp-alpha 1 -o m.json {options}", table)
        assert sw.load("m.json").tree_.n_node_samples.min() == smallest


@pytest.mark.parametrize("alpha", [0, 0.01])
def test_a_fixed_alpha_takes_one_fit_and_gives_the_estimators_tree(run, monkeypatch, alpha):
    table = sw.read_table("clean.csv")
    expected = sw.DecisionTreeClassifier(ccp_alpha=alpha).fit(
        table.drop_columns("left"), table.select(["left"])
    )
    fits, fit = [], sw.DecisionTreeClassifier.fit
    monkeypatch.setattr(sw.DecisionTreeClassifier, "fit", lambda *given: fits.append(1) or fit(*given))
    assert facts(run, f"-t left --ccp-alpha {alpha} -o m.json")["tree"] == sw.export_text(expected)
    assert (len(fits), sw.load("m.json").ccp_alpha) == (1, alpha)


@pytest.mark.parametrize(
    ("values", "options", "task"),
    [
        ([1, 2, 3], "", "classification"),
        ([1, 2, 3], "--task regression", "regression"),
        ([1, 2, 3], "--criterion squared_error", "regression"),
        (range(11), "", "regression"),
        ([0.5, 1.5], "", "regression"),
        ([0.5, 1.5], "--task classification", "classification"),
        (["true", "false"], "", "classification"),
    ],
)
def test_the_task(run, values, options, task):
    table = [["x", "y"], *([at / 10, value] for at, value in enumerate(values) for _ in range(6))]
    Path("test.csv").write_bytes(as_csv(table))
    found = facts(run, f"-t y --test test.csv --ccp-alpha 0 {options}", table)
    assert (found["task"], found["test"]["score"]) == (task, pytest.approx(1))


def test_weights(run):
    table = [["x", "w", "y"], *[[0.1, 1, "a"]] * 6, *[[0.1, 9, "b"]] * 4]
    found = facts(run, "-t y --weight w -o m.json", table)
    assert (found["metric"], found["cv_baseline"]) == ("weighted accuracy", pytest.approx(36 / 42))
    assert sw.load("m.json").schema_.names == ["x"]


def test_a_leak_and_a_sentinel_are_pointed_out(run):
    table = [
        [*row, "bye" if row[-1] == "yes" else "", -200 if at % 9 == 0 else at % 7]
        for at, row in enumerate(cells(ROWS))
    ]
    table[0][-2:] = "exit note", "level"
    found = facts(run, "-t left", table)
    assert found["possible_leaks"] == {"exit note": pytest.approx(1)}
    assert "--na=-200" in found["columns"][-1]["remark"]


def test_the_model_reads_raw_rows(run):
    table = [[cell or "?" for cell in row] for row in cells(ROWS)]
    table[1][0], table[2][3] = f" {table[1][0].upper()}", "-200"
    run("fit - -t left --na -200 -o m.json --categorical rate", stdin=as_csv(table))
    town, _, change, rate, *_ = sw.load("m.json").schema_.columns
    assert town.levels[town.spellings[table[1][0]]] == ROWS[0][0]
    assert change.missing_markers == ("?", "-200")
    assert (rate.kind, rate.levels[0]) == ("category", 0)


def test_users_text_is_neither_markup_nor_an_escape(run):
    table = [["[bold]x\x1b[2J", "y"], *[["[/red]\x1b]0;t\x07", "\x1b[31ma"], ["b\u202e", "b"]] * 20]
    shown = run("fit - -t y -o m.json", stdin=as_csv(table)).out + run("show m.json").out
    shown += (
        run("explain m.json - --row 1", stdin=as_csv(table)).out
        + run("predict m.json clean.csv", status=1).err
    )
    assert "[bold]x\\x1b[2J" in shown
    assert not set("\x1b\x07\u202e") & set(shown)


def test_one_row_and_one_class(run):
    assert "too few rows" in run("fit - -t y", stdin=b"x,y\n0.1,a\n").out
    assert "1 leaf" in run("fit - -t y", stdin=b"x,y\n0.1,a\n0.2,a\n0.3,a\n").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-t lfet", "Did you mean 'left'"),
        ("", "--target"),
        ("-t left --max-dept 3", "--max-depth"),
        ("-t left --max-depth 0", "--max-depth"),
        ("-t left --missing sometimes", "'surrogate'"),
        ("-t left --task regression", "must be numbers"),
        ("-t joined", "holds dates"),
        ("-t left --weight change", "(--weight) is missing, negative"),
        ("-t left --weight town", "does not hold numbers"),
        ("-t left --class-weight yse=2", "Did you mean 'yes'"),
        ("-t left --use left", "no column to learn from"),
        ("-t left --skip-lines 0", "--skip-lines"),
        ("-t left --test absent.csv", "absent.csv: No such file"),
        ("-t left --report absent/r.html", "absent/r.html: No such file"),
        ("-t left --test m.json", "would be overwritten"),
    ],
)
def test_an_error_is_one_line_and_leaves_the_output_alone(run, options, message):
    Path("m.json").write_text("before")
    assert (
        message
        in run(
            f"fit clean.csv -o m.json {options}", status=1 if "dept " not in options and options else 2
        ).err
    )
    assert Path("m.json").read_text() == "before"
    assert sorted(path.name for path in Path().iterdir()) == ["clean.csv", "m.json"]


def test_too_many_classes(run):
    table = [["x", "y"], *([0.5, f"k{at}"] for at in range(1001))]
    assert "1,001 classes; the limit is 1,000" in run("fit - -t y", stdin=as_csv(table), status=1).err


def test_a_table_is_never_taken_for_the_output(run):
    assert "name of a table" in run("fit clean.csv -t left -o clean.csv", status=1).err
    assert Path("clean.csv").read_bytes() == SPELLINGS["clean"](ROWS)
