import json
import sqlite3
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

import splitwood as sw
from tests.saved_tables import ROWS, as_csv, cells

pytestmark = pytest.mark.usefixtures("fitted")

_LOADED = """
import sys
from splitwood.cli.main import main
for command in sys.argv[1:]:
    try:
        main(command.split())
    except SystemExit as ended:
        assert not ended.code
print(*sys.modules)
"""


def modules_after(*commands):
    done = subprocess.run([sys.executable, "-c", _LOADED, *commands], capture_output=True, check=True)
    return set(done.stdout.splitlines()[-1].decode().split())


def test_help_imports_nothing_heavy():
    assert not modules_after("--help", "fit --help") & {"numpy", "pyarrow", "duckdb", "numba"}


def test_using_a_model_needs_no_scikit_learn():
    commands = ["predict model.json clean.csv", "show model.json", "explain model.json clean.csv --row 1"]
    assert "sklearn" not in modules_after(*commands, "export model.json --to python")


@pytest.mark.parametrize(
    "command", ["fit {} -t left", "predict model.json {}", "explain model.json {} --row 1"]
)
@pytest.mark.parametrize("content", [b"", as_csv(cells([])), bytes(range(256)) * 9, None], ids=range(4))
def test_what_is_no_table_gets_one_line(run, command, content):
    Path("bad").mkdir() if content is None else Path("bad").write_bytes(content)
    assert run(command.format("bad"), status=1).err.startswith("error: bad ")


@pytest.mark.parametrize(
    "command",
    [
        "fit clean.csv -t left -o out.json",
        *(f"predict model.json clean.csv -o out.{kind}" for kind in ("csv", "parquet", "xlsx")),
    ],
)
def test_a_full_disk(run, command):
    resource = pytest.importorskip("resource")
    Path("clean.csv").write_bytes(as_csv(cells(ROWS[:25])))
    run(command)  # so that nothing is left to import or compile under the limit
    output = Path(command.split()[-1])
    output.write_text("before")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (Path("clean.csv").stat().st_size + 10, limits[1]))
    try:
        assert "too large" in run(command, status=1).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert output.read_text() == "before"
    assert not list(Path().glob(".splitwood*"))


def test_show(run):
    assert run("show model.json").out == sw.export_text(sw.load("model.json"))
    assert run("show model.json --max-depth 2 -o tree.svg").err == "Wrote tree.svg.\n"
    assert "<svg" in Path("tree.svg").read_text(encoding="utf-8")
    assert "clean.csv" in run("show clean.csv", status=1).err


def test_explain(run):
    found = json.loads(run("explain model.json clean.csv --row 7 --json").out)
    assert (found["line"], found["prediction"]) == (8, ROWS[6][-1])
    assert found["baseline"] + sum(found["contributions"].values()) == pytest.approx(found["score"])
    assert found["text"] in run("explain model.json clean.csv --row 7").out
    assert "has 240 rows" in run("explain model.json clean.csv --row 241", status=1).err
    assert "--row 1" in run("explain model.json clean.csv --row 0", status=1).err


@pytest.mark.parametrize("target", ["left", "income"])
def test_the_printed_contributions_add_up(run, target):
    run(f"fit clean.csv -t {target} --ccp-alpha 0 -o own.json")
    for row in range(1, 6):
        lines = run(f"explain own.json clean.csv --row {row}").out.split("adds up:\n")[1].splitlines()
        *parts, total = (Decimal(line.split()[-1].strip("%").replace(",", "")) for line in lines)
        assert sum(parts) == total


def test_exports_run_on_the_rows_as_they_were_typed(run):
    table = [[row[0], row[2] or "?", row[1], row[-1]] for row in cells(ROWS)]
    for row in table[1::5]:
        row[0] = f" {row[0].upper()}"
    run("fit - -t left --ccp-alpha 0 -o own.json", stdin=as_csv(table))
    source = {}
    exec(run("export own.json --to python").out, source)
    answers = [row[-1] for row in ROWS]
    assert [source["predict"](dict(zip(table[0], row, strict=True))) for row in table[1:]] == answers

    pytest.importorskip("sqlglot")
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE people (town TEXT, change REAL, income REAL, outcome TEXT)")
    database.executemany("INSERT INTO people VALUES (?, ?, ?, ?)", table[1:])
    query = run("export own.json --to sql --dialect sqlite --table people").out.rstrip("; \n")
    assert [row[0] for row in database.execute(f"SELECT prediction FROM ({query})")] == answers
    database.close()


def test_other_exports(run):
    assert run("export model.json --to dot").out.startswith("digraph")
    assert "--to sql" in run("export model.json --to dot --dialect sqlite", status=1).err
    onnx = pytest.importorskip("onnx")
    run("export model.json --to onnx -o model.onnx")
    assert onnx.load("model.onnx").graph.output[0].name == "prediction"


def test_reports(run):
    run("fit clean.csv -t left --max-depth 2 --test clean.csv -o own.json --report fitted.html")
    run("report own.json clean.csv --test clean.csv -o later.html")
    page = Path("later.html").read_text(encoding="utf-8")
    assert "held-out" in page.lower()
    assert page == Path("fitted.html").read_text(encoding="utf-8")
