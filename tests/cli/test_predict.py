import csv
import gzip
import io
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow.parquet as pq
import pytest

import splitwood as sw
from splitwood.files import source
from tests.saved_tables import NAMES, ROWS, SPELLINGS, as_csv, as_parquet, as_xlsx, cells

pytestmark = pytest.mark.usefixtures("fitted")

ANSWERS = [row[-1] for row in ROWS]
# One that a reader cannot take for another, whatever the spelling: its day is past the 12th.
TELLING_ROW = next(row for row in ROWS if row[4].day > 12 and "ü" in row[0])


def table_of(text, **dialect):
    return list(csv.reader(io.StringIO(text, newline=""), **dialect))


def predictions(outcome):
    return [row["prediction"] for row in csv.DictReader(io.StringIO(outcome.out, newline=""))]


def test_the_tree_under_test_reads_every_column():
    assert sw.load("model.json").tree_.used_columns.tolist() == list(range(7))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_predicts_alike_however_few_its_rows(run, spelling):
    for rows in (ROWS, [TELLING_ROW]):
        outcome = run("predict model.json -", stdin=SPELLINGS[spelling](rows))
        assert predictions(outcome) == [row[-1] for row in rows]
        assert outcome.err == ""


@pytest.mark.parametrize(
    "spelling", ["thousands points", "day first", "month first", "sloppy levels", "xlsx"]
)
def test_a_model_remembers_its_spelling(run, spelling):
    run("fit - -t left --ccp-alpha 0 -o own.json", stdin=SPELLINGS[spelling](ROWS))
    assert predictions(run("predict own.json clean.csv")) == ANSWERS
    row = ["Lyon", 1234, 5, 3, datetime(2022, 1, 2), "00501", True, "no"]
    Path("one").write_bytes(SPELLINGS[spelling]([row]))
    assert list(sw.read_table("one", model=sw.load("own.json")).to_pylist()[0].values()) == row[:-1]


def test_times_with_and_without_a_zone(run):
    run("fit - -t left --ccp-alpha 0 -o own.json", stdin=SPELLINGS["in UTC"](ROWS))
    assert predictions(run("predict own.json clean.csv")) == ANSWERS
    elsewhere = as_csv(cells(ROWS, joined="{:%Y-%m-%d} 05:30+05:30".format))
    assert predictions(run("predict own.json -", stdin=elsewhere)) == ANSWERS
    assert "had no zone in training" in run("predict model.json -", stdin=elsewhere, status=1).err


def test_a_date_in_doubt_that_training_cannot_settle(run):
    content = SPELLINGS["day first"]([[*ROWS[0][:4], datetime(2022, 1, 2), *ROWS[0][5:]]])
    assert "--date-format" in run("predict model.json -", stdin=content, status=1).err


def test_batches_agree_and_a_later_one_settles_a_doubt(run, monkeypatch):
    monkeypatch.setattr(source, "_BATCH_CELLS", 1)
    rows = sorted(ROWS * 25, key=lambda row: row[4].day)
    assert rows[2100][4].day <= 12
    outcome = run("predict model.json -", stdin=SPELLINGS["month first"](rows))
    assert predictions(outcome) == [row[-1] for row in rows]
    table = cells(rows)
    table[5000][1] = "lots"
    assert "line 5001: column 'income'" in run("predict model.json -", stdin=as_csv(table), status=1).err


def test_cells_come_back_as_typed(run):
    table = [
        [*row, f' =1+{at} "x"\n' if at else "prediction"]
        for at, row in enumerate(cells(ROWS, rate="{}%".format))
    ]
    written = table_of(run("predict model.json -", stdin=as_csv(table, ";")).out)
    assert [row[:9] for row in written] == table
    assert written[0][9:] == ["prediction (2)", "probability_no", "probability_yes"]


def test_the_name_chooses_the_format(run):
    expected = table_of(run("predict model.json clean.csv").out)
    for name in ("out.tsv", "out.csv.gz", "out.parquet", "out.xlsx"):
        assert run(f"predict model.json clean.csv -o {name}").err == f"Wrote 240 rows to {name}.\n"
    assert table_of(Path("out.tsv").read_text(encoding="utf-8"), delimiter="\t") == expected
    assert table_of(gzip.decompress(Path("out.csv.gz").read_bytes()).decode()) == expected
    assert pq.read_table("out.parquet")["prediction"].to_pylist() == ANSWERS
    sheet = list(openpyxl.load_workbook("out.xlsx").active.values)
    assert [(row[1], str(row[5]), row[8]) for row in sheet[1:]] == [(row[1], row[5], row[7]) for row in ROWS]
    assert "must end in" in run("predict model.json clean.csv -o out.json", status=1).err


def test_a_workbooks_cells_keep_their_types(run):
    rows = [(at + 0.5, datetime(2024, 1, at + 1), at > 2, "007", "ab"[at % 2]) for at in range(6)]
    Path("in.xlsx").write_bytes(
        as_xlsx([[], ["A title"], list("xdbty"), *rows[:3], [], *rows[3:], ["Notes"]])
    )
    run("fit in.xlsx -t y --skip-lines 11 -o own.json")
    run("predict own.json in.xlsx --skip-lines 11 -o out.xlsx")
    assert [row[:5] for row in openpyxl.load_workbook("out.xlsx").active.values][1:] == rows


def test_our_text_is_no_formula(run):
    labels = ["=1+1", "@SUM(A1)", "{=2}", "-", "-5"]
    run("fit - -t y --ccp-alpha 0 -o own.json", stdin=as_csv([["x", "y"], *enumerate(labels)]))
    content = as_parquet([[at, "=HYPERLINK(0)"] for at in range(5)], ["x", "=note"])
    outcome = run("predict own.json -", stdin=content)
    assert predictions(outcome) == ["'=1+1", "'@SUM(A1)", "{=2}", "-", "-5"]
    assert [row[1] for row in table_of(outcome.out)[:2]] == ["'=note", "'=HYPERLINK(0)"]
    run("predict own.json - -o out.xlsx", stdin=content)
    rows = list(openpyxl.load_workbook("out.xlsx").active.rows)
    assert [row[2].value for row in rows[1:]] == labels
    assert all(cell.data_type != "f" for row in rows for cell in row)


def test_unseen_levels_are_counted(run):
    table = cells(ROWS)
    table[1][0] = table[2][0] = table[2][5] = "Atlantis"
    table[3][0], table[4][5] = "NA", table[4][5].lstrip("0")
    assert run("predict model.json -", stdin=as_csv(table)).err == (
        "2 rows had a level that training never saw, read as missing: town (2), zip (1).\n"
    )


def test_explain_names_an_unseen_level(run):
    table = cells(ROWS)
    table[2][0] = "Atlantis"
    assert run("explain model.json - --row 1", stdin=as_csv(table)).err == ""
    assert "as missing: town (Atlantis)." in run("explain model.json - --row 2", stdin=as_csv(table)).err


def test_an_empty_column_is_pointed_out(run):
    outcome = run("predict model.json -", stdin=as_csv(cells(ROWS, rate=lambda value: "")))
    assert outcome.err == "The model uses columns that are empty in every row: rate.\n"


def test_an_absent_column_is_named(run):
    content = as_csv([row[1:] for row in cells(ROWS)])
    assert (
        "no column 'town' (which the model uses)" in run("predict model.json -", stdin=content, status=1).err
    )


def test_another_unit_is_refused(run):
    content = as_csv(cells(ROWS, income="{}k".format))
    assert "line 2: column 'income'" in run("predict model.json -", stdin=content, status=1).err


def test_a_spreadsheets_day_numbers_are_not_taken_for_dates(run):
    serials = as_csv(cells(ROWS, joined=lambda day: str((day - datetime(1899, 12, 30)).days)))
    assert "spreadsheet's day number" in run("predict model.json -", stdin=serials, status=1).err
    run("fit - -t left --ccp-alpha 0 -o own.json", stdin=serials)
    assert predictions(run("predict own.json -", stdin=serials)) == ANSWERS
    assert "held numbers in training" in run("predict own.json clean.csv", status=1).err


def test_a_total_row_is_refused(run):
    content = as_csv([*cells(ROWS), ["Total", sum(row[1] for row in ROWS), *[""] * 6]])
    assert "--skip-lines 242" in run("predict model.json -", stdin=content, status=1).err


def test_a_failure_late_in_the_file_writes_nothing(run):
    Path("out.csv").write_text("before")
    content = as_csv([*cells(ROWS), NAMES[:3]])
    assert "line 242" in run("predict model.json - -o out.csv", stdin=content, status=1).err
    assert run("predict model.json -", stdin=content, status=1).out == ""
    assert Path("out.csv").read_text() == "before"
    assert sorted(path.name for path in Path().iterdir()) == ["clean.csv", "model.json", "out.csv"]


def test_a_model_from_python_with_no_names_and_two_outputs(run):
    sw.DecisionTreeRegressor().fit(np.array([[0.1, 5], [0.2, 5]]), [[1, 2], [3, 4]]).save("own.json")
    written = table_of(run("predict own.json - --no-header", stdin=b"0.2,5\n").out)
    assert written == [["column1", "column2", "prediction_y0", "prediction_y1"], ["0.2", "5", "3.0", "4.0"]]


def test_dates_that_only_look_like_iso_ones_keep_the_format_of_training(run):
    days = [datetime(2020, month, day) for month in range(1, 13) for day in range(1, 29)]
    Path("days.csv").write_text("when,y\n" + "".join(f"{day:%Y-%d-%m},{day.month > 6}\n" for day in days))
    run("fit days.csv --target y --date-format %Y-%d-%m -o days.json")
    written = table_of(run("predict days.json -", stdin=b"when\n2020-01-12\n2020-12-01\n").out)
    assert [row[1].lower() for row in written[1:]] == ["true", "false"]
