"""Each export, run for real on an Arrow table. All give (predictions, probabilities or None, leaves)."""

import os
import sqlite3
from contextlib import closing
from datetime import date, timedelta, timezone

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from splitwood.export.onnx import export_onnx
from splitwood.export.python import export_python
from splitwood.export.sql import export_sql
from splitwood.tree.model import as_model
from splitwood.tree.walk import apply

ENGINES = ("sqlite", "duckdb", "postgres", "mysql")
RUNNERS = (*ENGINES, "python", "onnx")
_POSTGRES_TYPES = {"double": "float8", "float": "float4", "string": "text", "duration[us]": "interval"}
_MYSQL_TYPES = {"double": "DOUBLE", "float": "FLOAT", "bool": "BOOL", "duration[us]": "DOUBLE"}


def assert_agrees(runner, fitted, table):
    model = as_model(fitted)
    cells = model.cells(table)
    run = {"python": run_python, "onnx": run_onnx}.get(runner)
    predictions, probabilities, leaves = run(model, table) if run else run_sql(runner, model, table)
    assert list(leaves) == apply(model.tree, cells).tolist()
    expected = model.predict(cells).reshape(len(table), -1)
    tolerance = 1e-12 * abs(model.tree.value).max() * model.tree.divides
    for output, found in enumerate(predictions):
        if model.target.classes is None:
            np.testing.assert_allclose(found, expected[:, output], rtol=0, atol=tolerance)
        else:
            assert list(found) == expected[:, output].tolist()
            shares = model.probabilities(cells)[output]
            np.testing.assert_allclose(probabilities[output], shares, rtol=0, atol=tolerance)
    assert len(predictions) == model.tree.n_outputs


def run_sql(engine, model, table):
    table = table.append_column("row number", pa.array(range(len(table))))
    names, rows = execute(engine, export_sql(model, engine, keep=["row number"]), table)
    rows = sorted(rows, key=lambda row: row[-1])
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    predictions = [values for name, values in columns.items() if name.startswith("prediction")]
    shares = np.array([values for name, values in columns.items() if name.startswith("probability")]).T
    ends = np.cumsum(model.tree.n_classes)[:-1]
    return predictions, np.split(shares, ends, axis=1) if shares.size else None, columns["leaf"]


def execute(engine, query, table, name="data"):
    """The column names and rows that a query gives over the table."""
    rows = list(zip(*table.to_pydict().values(), strict=True))
    if engine == "duckdb":
        with duckdb.connect(config={"threads": 1}) as database:
            database.register(name, table)
            result = database.sql(query).to_arrow_table()
            return result.column_names, list(zip(*(part.to_pylist() for part in result.columns), strict=True))
    if engine == "sqlite":
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"CREATE TABLE {_quoted(name)} ({', '.join(map(_quoted, table.column_names))})")
            stored = ([_for_sqlite(value) for value in row] for row in rows)
            database.executemany(
                f"INSERT INTO {_quoted(name)} VALUES ({', '.join('?' * table.num_columns)})", stored
            )
            return _fetched(database.execute(query))
    if engine == "mysql":
        return _execute_mysql(query, table, name, rows)
    address = os.environ.get("SPLITWOOD_TEST_POSTGRES") or pytest.skip("SPLITWOOD_TEST_POSTGRES is not set")
    import psycopg

    with psycopg.connect(address) as database:
        columns = ", ".join(f"{_quoted(field.name)} {_postgres_type(field.type)}" for field in table.schema)
        database.execute(f"CREATE TEMPORARY TABLE {_quoted(name)} ({columns})")
        with database.cursor().copy(f"COPY {_quoted(name)} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        return _fetched(database.execute(query))


def _execute_mysql(query, table, name, rows):
    """In a session whose time zone is not UTC."""
    socket = os.environ.get("SPLITWOOD_TEST_MYSQL") or pytest.skip("SPLITWOOD_TEST_MYSQL is not set")
    import pymysql

    def quoted(name):
        return "`" + name.replace("`", "``") + "`"

    def stored(value):
        if isinstance(value, timedelta):
            return value.total_seconds()
        if getattr(value, "tzinfo", None):
            return value.astimezone(timezone(timedelta(hours=2))).replace(tzinfo=None)
        return None if value != value else value

    with pymysql.connect(unix_socket=socket, user="root") as database, database.cursor() as cursor:
        for statement in "CREATE DATABASE IF NOT EXISTS test", "USE test", "SET time_zone = '+02:00'":
            cursor.execute(statement)
        columns = ", ".join(f"{quoted(field.name)} {_mysql_type(field.type)}" for field in table.schema)
        cursor.execute(f"CREATE TEMPORARY TABLE {quoted(name)} ({columns}) CHARACTER SET utf8mb4")
        places = ", ".join(["%s"] * table.num_columns)
        cursor.executemany(
            f"INSERT INTO {quoted(name)} VALUES ({places})", [[*map(stored, row)] for row in rows]
        )
        cursor.execute(query)
        return _fetched(cursor)


def load_python(model):
    module = {}
    exec(compile(export_python(model), "exported", "exec"), module)
    return module


def run_python(model, table):
    module, rows = load_python(model), table.to_pylist()

    def by_output(function):
        answers = [module[function](row) for row in rows]
        return [answers] if model.tree.n_outputs == 1 else list(zip(*answers, strict=True))

    shares = model.target.classes and [
        [list(row.values()) for row in part] for part in by_output("predict_proba")
    ]
    return by_output("predict"), shares, [module["apply"](row) for row in rows]


def run_onnx(model, table):
    import onnx
    import onnxruntime

    proto = export_onnx(model)
    onnx.checker.check_model(proto, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    outputs = session.run(
        None, {given.name: _for_onnx(table[given.name], given.type) for given in session.get_inputs()}
    )
    return outputs[: model.tree.n_outputs], outputs[model.tree.n_outputs : -1], outputs[-1]


def _for_onnx(column, kind):
    if kind == "tensor(string)":
        return np.array(["" if value is None else str(value) for value in column.to_pylist()], object)
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("us"))
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.int64())
    return np.array(column.to_pylist(), np.float64)


def _for_sqlite(value):
    if isinstance(value, timedelta):
        return value.total_seconds()
    return value.isoformat() if isinstance(value, date) else value


def _postgres_type(kind):
    if pa.types.is_timestamp(kind):
        return "timestamptz" if kind.tz else "timestamp"
    if pa.types.is_integer(kind):
        return "bigint"
    return (
        "date"
        if pa.types.is_date(kind)
        else _POSTGRES_TYPES.get(str(kind), "bool" if kind == pa.bool_() else "text")
    )


def _mysql_type(kind):
    if pa.types.is_timestamp(kind):
        return "TIMESTAMP(6) NULL" if kind.tz else "DATETIME(6)"
    if pa.types.is_date(kind):
        return "DATE"
    return "BIGINT" if pa.types.is_integer(kind) else _MYSQL_TYPES.get(str(kind), "TEXT")


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _fetched(cursor):
    return [column[0] for column in cursor.description], cursor.fetchall()
