"""A model fitted from the command line, exported, and run on its file's cells as they were typed."""

import csv
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from splitwood.tree.model_file import load_model
from tests.export.runners import ENGINES, run_onnx, run_python, run_sql

CELLS = {
    "sex": ["male", "Male", " male ", "FEMALE", "female", "female ", "?", ""],
    "city": ["Москва", "МОСКВА", "O'Fallon", "o'fallon", "Zürich", "Zu\u0308rich", "N/A"],
    "code": ["007", "010", "120", "NA"],
    "member": ["true", "TRUE", "True ", "false", "False", ""],
    "ozone": ["1.5", "2.25", " 30 ", "41", "7", "8.5", "?", "NA", "-200", "-200.0", ""],
}


def command(*words):
    run = [sys.executable, "-c", "from splitwood.cli.main import main; main()", *map(str, words)]
    subprocess.run(run, check=True, capture_output=True)


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("untidy"), np.random.default_rng(0)
    table, model, out = (folder / name for name in ("table.csv", "model.json", "out.csv"))
    typed = {name: random.choice(cells, 400).tolist() for name, cells in CELLS.items()}
    targets = random.choice(["ill", "well"], 400).tolist()
    typed["sex"][:20], targets[:20] = ["mALE"] * 20, [""] * 20  # a spelling that only unlabelled rows have
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[*typed, "state"], *zip(*typed.values(), targets, strict=True)])
    command("fit", table, "--target", "state", "--na=-200", "--ccp-alpha", "0", "-o", model)
    command("predict", model, table, "-o", out)
    with out.open(encoding="utf-8-sig", newline="") as file:
        return load_model(model), pa.table(typed), [row["prediction"] for row in csv.DictReader(file)]


@pytest.mark.parametrize("engine", ENGINES)
def test_sql(scored, engine):
    model, typed, expected = scored
    assert len(model.tree.used_columns) == len(CELLS)
    assert list(run_sql(engine, model, typed)[0][0]) == expected


def test_python(scored):
    model, typed, expected = scored
    assert run_python(model, typed)[0][0] == expected


def test_onnx(scored):
    model, typed, expected = scored
    columns = typed.to_pydict()
    columns["ozone"] = [None if cell in ("?", "NA", "") else float(cell) for cell in columns["ozone"]]
    columns["member"] = [cell.strip().lower() == "true" if cell else None for cell in columns["member"]]
    assert run_onnx(model, pa.table(columns))[0][0].tolist() == expected
