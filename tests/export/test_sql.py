import sqlite3
from contextlib import closing

import numpy as np
import pyarrow as pa
import pytest
import sqlglot
from sqlglot import exp

from splitwood.export import extras
from splitwood.export.sql import DIALECTS, export_sql
from splitwood.export.sql_cells import Engine
from splitwood.table.schema import Column
from tests.export.runners import ENGINES, assert_agrees, execute
from tests.random_models import (
    AWKWARD_COLUMNS,
    AWKWARD_TEXTS,
    MISSING_RULES,
    as_table,
    random_cells,
    random_model,
)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("missing", MISSING_RULES)
def test_every_dialect_parses_and_users_text_survives(dialect, missing):
    (query,) = sqlglot.parse(export_sql(random_model(3, 16, missing=missing), dialect), read=dialect)
    assert query.named_selects[0] == "prediction"
    model = random_model(1, 6, missing=missing, columns=AWKWARD_COLUMNS, classes=AWKWARD_TEXTS[3:7])
    (query,) = sqlglot.parse(export_sql(model, dialect, table=["my schema", "it's; --"]), read=dialect)
    names = {
        column.name for column in query.find_all(exp.Column) if not column.name.startswith("probability")
    }
    texts = {text.name for text in query.find_all(exp.Literal, exp.National) if not text.is_number}
    assert {"*"} < names <= {*AWKWARD_TEXTS, "leaf", "*"}
    guards = {text for text in texts if text.startswith(("The column ", "^"))} | {"text", "{}"}
    assert set() < texts - guards <= {*AWKWARD_TEXTS, "", "NaN"}
    assert [part.name for part in query.find(exp.Table).parts] == ["my schema", "it's; --"]


def test_case_nests_no_deeper_than_sql_server_allows():
    columns = [Column(name, missing_markers=("?", "-1")) for name in "abc"]
    model = random_model(0, 60, missing="surrogate", chain=True, columns=columns)
    depth = deepest = 0
    for word in export_sql(model, "tsql").replace("(", " ").replace(",", " ").split():
        depth += (word == "CASE") - (word == "END")
        deepest = max(deepest, depth)
    assert depth == 0
    assert deepest < 10


@pytest.mark.parametrize("engine", ENGINES)
def test_columns_are_passed_on_and_keep_their_names(engine):
    model = random_model(0, 4, columns=[Column("Leaf"), Column("b")], classes=("A", "a"))
    names, _ = execute(engine, export_sql(model, engine), as_table(model, random_cells(model, 5)))
    assert names == ["prediction", "probability_A", "probability_a_2", "leaf_2", "Leaf", "b"]


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_a_table_that_was_scored_before_gets_fresh_answers(engine, missing):
    model = random_model(0, 6, missing=missing)
    table = as_table(model, random_cells(model, 50))
    expected = model.predict(model.cells(table)).tolist()
    for name in "leaf", "probability_no", "probability_yes":
        table = table.append_column(name, pa.array([3] * 50))
    assert [row[0] for row in execute(engine, export_sql(model, engine), table)[1]] == expected


@pytest.mark.parametrize("engine", ENGINES)
def test_numbers_that_a_marker_kept_as_text(engine):
    model = random_model(0, 9, columns=[Column("a", missing_markers=("?", "-200"))], questions=("axis",))
    table = pa.table({"a": ["?", "-200.0", None, *map(str, range(-30, 50))]})
    found = [row[0] for row in execute(engine, export_sql(model, engine), table)[1]]
    assert found == model.predict(model.cells(table)).tolist()


@pytest.mark.parametrize("missing", ["surrogate", "fractional"])
def test_the_wordiest_tests_fit_sqlites_parser_in_a_deep_tree(missing):
    columns = [Column(name, missing_markers=("?", "-1", "-2")) for name in "ab"] + [Column("c", "datetime")]
    options = {"columns": columns, "questions": ("axis", "euclidean"), "chain": True, "classes": None}
    model = random_model(0, 61, missing=missing, **options)
    assert_agrees("sqlite", model, as_table(model, random_cells(model, 20)))


def test_sqlite_does_not_read_an_absent_column_as_text():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        execute("sqlite", export_sql(random_model(0, 3), "sqlite"), pa.table({"other": [1]}))


@pytest.mark.parametrize("engine", ["sqlite", "mysql"])
@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("number", "1.50", "1,5"),
        ("number", "-2e3", "$4"),
        ("datetime", "2024-02-01", "01/02/24"),
        ("duration", "30", "12:30:00"),
    ],
)
def test_an_engine_that_casts_any_text_stops_at_what_it_would_misread(engine, kind, good, bad):
    query = export_sql(random_model(0, 9, columns=[Column("a", kind)], questions=("axis",)), engine, keep=[])
    _, blank, null = execute(engine, query, pa.table({"a": [good, "", None]}))[1]
    assert blank == null
    with pytest.raises(Exception, match="column a must hold") as error:
        execute(engine, query, pa.table({"a": [good, bad]}))
    assert bad in str(error.value) or engine == "mysql"


@pytest.mark.parametrize("runner", [*ENGINES, "python"])
def test_text_with_a_dot_is_refused_where_a_dot_marked_thousands(runner):
    column = Column("a", missing_markers=("n.a.",), notation="1.234,5 €")
    model = random_model(0, 9, columns=[column], questions=("axis",))
    assert_agrees(runner, model, pa.table({"a": [1.234, 1234.0, None]}))
    assert_agrees(runner, model, pa.table({"a": ["12", "n.a.", None]}))
    with pytest.raises(Exception, match="a dot marked thousands"):
        assert_agrees(runner, model, pa.table({"a": ["12", "1.234"]}))


@pytest.mark.parametrize("stored", [pa.dictionary(pa.int8(), pa.string()), pa.float64(), pa.int16()])
def test_duckdb_makes_no_join_of_a_set_of_levels(stored):
    levels = tuple(map(str, range(10, 40)) if pa.types.is_dictionary(stored) else range(10, 40))
    model = random_model(0, 9, columns=[Column("a", "category", levels)], questions=("axis",))
    table = pa.table({"a": pa.array([*levels, None]).cast(stored)})
    assert_agrees("duckdb", model, table)
    assert "JOIN" not in str(execute("duckdb", f"EXPLAIN {export_sql(model)}", table)).upper()


def test_sqlite_reads_every_number_back_exactly():
    numbers = [float(f"{number:.9g}") for number in np.random.default_rng(0).normal(size=20_000)]
    with closing(sqlite3.connect(":memory:")) as database:
        texts = (Engine("sqlite").number(number) for number in numbers)
        assert [database.execute(f"SELECT {text}").fetchone()[0] for text in texts] == numbers


@pytest.mark.parametrize(
    "options", [{"dialect": "oracle"}, {"table": "a..b"}, {"table": None}, {"keep": "id"}]
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        export_sql(random_model(0, 2), **options)


def test_text_that_spark_would_replace_is_refused():
    model = random_model(
        0, 2, classes=("${env:HOME}", "b"), columns=[Column("${spark.app.name}")], questions=("axis",)
    )
    with pytest.raises(ValueError, match="Spark would replace"):
        export_sql(model, "spark")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r'pip install "\.\[sql\]"'):
        export_sql(random_model(0, 2))
