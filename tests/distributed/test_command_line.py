import json
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import splitwood as sw
from splitwood.cli import on_dask
from splitwood.cli.main import main
from tests.distributed.frames import FEATURES, assert_same_model, table

FIXED = "--max-depth 4 --ccp-alpha 0.001 --cv 2"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command beside whole.parquet and parts/, which hold the same untidy rows."""
    monkeypatch.chdir(tmp_path)
    rows = table(900)[[*FEATURES, "label", "amount", "weight"]].sort_values("label", ignore_index=True)
    rows["id"] = [f"customer {at}" for at in rows.index]
    rows["b"] = rows["b"].astype(str).mask(rows.index % 50 == 0, "n/a")
    rows.loc[::7, "colour"] = rows["colour"].str.upper()
    rows.loc[::90, "label"] = None
    whole = pa.Table.from_pandas(rows)
    pq.write_table(whole, "whole.parquet")
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    for at, (start, size) in enumerate([(0, 1), (1, 0), (1, 500), (501, 399)]):
        pq.write_table(whole.slice(start, size), f"parts/{at}.parquet", row_group_size=200)

    def run_command(command, status=0):
        with pytest.raises(SystemExit) as ended:
            main(command.split())
        out, err = capsys.readouterr()
        assert ended.value.code == status, err
        return out + err

    return run_command


@pytest.mark.parametrize("roles", ["-t label --drop amount --weight weight", "-t amount --drop label"])
def test_a_folder_gives_the_model_of_one_file(run, client, roles):
    one = json.loads(run(f"fit whole.parquet {roles} {FIXED} --splitter hist -o one.json --json"))
    keys, address = client.security, client.scheduler.address
    tls = {
        "ca-file": keys.tls_ca_file,
        "client.cert": keys.tls_client_cert,
        "client.key": keys.tls_client_key,
    }
    with dask.config.set({f"distributed.comm.tls.{name}": value for name, value in tls.items()}):
        many = json.loads(run(f"fit parts {roles} {FIXED} --scheduler {address} -o many.json --json"))
    assert_same_model(sw.load("many.json"), sw.load("one.json"))
    for key in "rows", "rows_without_target", "task", "columns", "tree":
        assert many[key] == one[key]


def test_defaults_with_workers_of_its_own(run):
    printed = run("fit parts/*.parquet -t label --use a,shop --best --workers 1 -o model.json")
    assert "Cross-validated accuracy" in printed
    model = sw.load("model.json")
    assert (model.max_depth, model.splitter, model.search) == (8, "hist", "greedy")


def test_levels_outside_the_sample_and_in_folder_names_count(run, monkeypatch):
    monkeypatch.setattr(on_dask, "_SAMPLE_ROWS", 40)
    for year, towns in (2023, ["Ash", "Elm"] * 100), (2024, ["Ash", "Elm"] * 90 + ["Oak"] * 20):
        Path(f"years/year={year}").mkdir(parents=True)
        sales = [0.5 + year + 9 * (town == "Oak") for town in towns]
        pq.write_table(pa.table({"town": towns, "sales": sales}), f"years/year={year}/rows.parquet")
    assert "40 sampled rows" in run("fit years -t sales --cv 2 -o model.json")
    new = pd.DataFrame({"town": ["Elm", "Elm", "Oak"], "year": [2023, 2024, 2024]})
    np.testing.assert_allclose(sw.load("model.json").predict(new), [2023.5, 2024.5, 2033.5])


def test_predictions_are_those_of_one_file(run):
    run(f"fit whole.parquet -t label --drop amount {FIXED} --splitter hist -o model.json")
    run("predict model.json whole.parquet -o expected.parquet")
    assert "Wrote 900 rows to found" in run("predict model.json parts -o found")
    assert pq.read_table("found").to_pylist() == pq.read_table("expected.parquet").to_pylist()
    assert "replaces nothing" in run("predict model.json parts -o parts", 1)
    assert "name it with -o" in run("predict model.json parts", 1)

    for file in Path("parts").glob("*.parquet"):
        pq.write_table(pq.read_table(file).select(["id"]), file)
    before = set(Path().iterdir())
    assert "which the model uses" in run("predict model.json parts -o failed", 1)
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("parts --search optimal", "search='optimal' is not available on Dask"),
        ("parts --max-depth none", "needs a --max-depth"),
        ("parts --report report.html", "--report"),
        ("parts --skip-lines 2", "--skip-lines"),
        ("parts --workers 1 --scheduler {address}", "pass one"),
        ("parts/*.csv", "parts/*.csv has no Parquet file"),
    ],
)
def test_refusals(run, client, arguments, message):
    assert message in run(f"fit {arguments.format(address=client.scheduler.address)} -t label", 1)


def test_files_that_do_not_belong_are_named(run):
    Path("parts/notes.txt").write_text("not a table")
    assert "notes.txt" in run("fit parts -t label", 1)
    pq.write_table(pq.read_table("whole.parquet").drop_columns("shop"), "parts/notes.txt")
    assert "notes.txt has 'shop'" in run("fit parts -t label", 1)
