from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

from splitwood.files import meaning
from splitwood.files.folder import SampleSource
from splitwood.files.meaning import Interpreter
from splitwood.files.options import ReadOptions

INF = float("inf")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "1,234"], [1.5, 1.234]),
        (["1.5", "1,234"], [1.5, 1234]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1 234", "1'234.5", "12,34,567"], [1234, 1234.5, 1234567]),
        (["-$5", "$-6", "($7.50)", "8"], [-5, -6, -7.5, 8]),
        (["5%", "0", "-1.5 %"], [5, 0, -1.5]),
        (["71.5 kg", "80 kg"], [71.5, 80]),
        (["5-", "+3", ".5", "1E+03", "１２"], [-5, 3, 0.5, 1000, 12]),
        (["inf", "-Infinity", "1.5", "None", "."], [INF, -INF, 1.5, None, None]),
        (["9007199254740991", "1"], [2**53 - 1, 1]),
    ],
)
def test_numbers(column, cells, numbers):
    assert column(cells) == numbers


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12", "340"],
        ["12345678901234567890", "12345678901234567891"],
        ["1 year", "2 year"],
        ["1-2", "3-5", "6-10"],
        ["$5", "€5", "$6", "€6"],
        ["NA", "US", "DE"],
        ["None", "some", "many"],
        ["yes", "no"],
        ["10.0.0.1", "10.0.0.2"],
    ],
)
def test_text_stays_text(column, cells):
    assert column(cells) == cells


def test_markers_among_words(column):
    assert column(["red", "NA", "?", "blue", "unknown"], na=["Unknown"]) == ["red", None, None, "blue", None]


def test_a_numeric_marker_matches_by_value(column):
    assert column(["1,5", "-200", "-200,0"], na=-200) == [1.5, None, None]
    assert column(["15", "-200"], na=-200) == [15, None]


def test_a_level_takes_its_commonest_spelling(column):
    assert column(["CAFÉ", "Café ", "Cafe\u0301", "tea"]) == ["Café", "Café", "Café", "tea"]
    assert (
        column([">50K", ">50K.", ">50K", "St John's", "St  John’s", "St John's"])
        == [">50K"] * 3 + ["St John's"] * 3
    )


@pytest.mark.parametrize(("mark", "if_point", "if_comma"), [(",", 1234, 1.234), (".", 1.234, 1234)])
def test_a_number_that_reads_both_ways(column, read, mark, if_point, if_comma):
    cells = ["950", f"1{mark}234"]
    with pytest.raises(ValueError, match=rf"line 3: '1{mark}234' in column 'x'.*--decimal"):
        column(cells)
    assert column(cells, decimal=".") == [950, if_point]
    assert column(cells, decimal=",") == [950, if_comma]
    assert read(f"x;z\n1{mark}234;0.5\n")["x"] == [if_point]
    assert read(f"x;z\n1{mark}234;0,5\n")["x"] == [if_comma]


def test_a_point_is_a_decimal_point_between_commas(read):
    assert read("x,y\n1.234,a\n5.678,b\n")["x"] == [1.234, 5.678]


@pytest.mark.parametrize(
    ("first", "late", "expected"),
    [
        ("12", "007", ["12", "007"]),
        ("12", "1.5", [12, 1.5]),
        ("12", "12345678901234567", ["12", "12345678901234567"]),
        ("1,5", "NA", [1.5, None]),
        ("1,5", "1.234,5", [1.5, 1234.5]),
        ("12", "?", [12, None]),
        ("1.5", "1,234.5", [1.5, 1234.5]),
        ("1,5", "1.234", [1.5, 1234]),
        ("1.5", "NA", [1.5, None]),
        ("1.5", " ", [1.5, None]),
        ("2024-01-31", "13/02/2024", [datetime(2024, 1, 31), datetime(2024, 2, 13)]),
        ("1.5", "-inf", [1.5, -INF]),
    ],
)
def test_a_late_cell_counts_as_much_as_an_early_one(column, first, late, expected):
    assert column([first] * 300 + [late])[-2:] == expected


@pytest.mark.parametrize(
    "pool",
    [
        ["0", "7", "-12", "+3", "007", "0x1F", "1e3"],
        ["0.5", "1.25", "-3", "1.234", "1,234", "1e-3", "inf", ".5", "5."],
        ["0,5", "1,25", "-3", "1,234", "1.234", "1,5E+03"],
        ["2024-01-31", "2024-02-01 10:00", "2024-02-01T10:00:01.5", "2024-02-01T10:00Z"],
    ],
    ids=["whole", "points", "commas", "dates"],
)
def test_the_shortcut_agrees_with_the_long_way(pool, monkeypatch):
    def outcome(cells):
        table = pa.table({"x": cells})
        try:
            return (
                Interpreter(SampleSource("t", "", table, ReadOptions()))
                .learn("x", table[0])
                .values.to_pylist()
            )
        except ValueError as error:
            return str(error)

    random = np.random.default_rng(0)
    columns = [random.choice([*pool, "NA"], 3).tolist() * 2 for _ in range(60)]
    quick = list(map(outcome, columns))
    monkeypatch.setattr(meaning, "plain_reading", lambda *arguments: None)
    assert quick == list(map(outcome, columns))


def test_decimals_are_read_exactly(column):
    numbers = (np.random.default_rng(0).normal(size=300) * np.geomspace(1e-9, 1e12, 300)).tolist()
    assert column(map(repr, numbers)) == numbers
    assert column(f"{number!r} %" for number in numbers) == numbers


def test_a_stray_cell_is_named_with_its_remedies(column):
    cells = ["1.5"] * 99
    cells[40] = "about 4"
    with pytest.raises(
        ValueError, match=r"line 42: column 'x'.*--na='about 4'.*--skip-lines 42.*--categorical x"
    ):
        column(cells)
    assert column(cells, na=["about 4"])[40] is None
    assert column(cells, skip_lines=[42]) == [1.5] * 98
    assert column(cells, categorical=["x"]) == cells
    assert column(cells + ["about 4"] * 5)[0] == "1.5"


def test_both_decimal_marks_in_one_column(column):
    with pytest.raises(ValueError, match="line 3: column 'x' holds numbers, but this cell is '2,5'"):
        column(["1.5", "2,5"] * 10)


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("31/01/24", datetime(2024, 1, 31)),
        ("1/31/99 12:05 am", datetime(1999, 1, 31, 0, 5)),
        ("31-Jan-24", datetime(2024, 1, 31)),
        ("31JAN2024", datetime(2024, 1, 31)),
        ("March 3rd, 2024 1:30 PM", datetime(2024, 3, 3, 13, 30)),
        ("2024/01/02 03:04:05.678901", datetime(2024, 1, 2, 3, 4, 5, 678901)),
        ("2024-01", datetime(2024, 1, 1)),
        ("01/01/2024", datetime(2024, 1, 1)),
        ("2024-01-02T03:00:00Z", datetime(2024, 1, 2, 3, tzinfo=UTC)),
        ("2024-01-02 03:00+05:30", datetime(2024, 1, 1, 21, 30, tzinfo=UTC)),
        ("31.01.2024 03:00:00 -0400", datetime(2024, 1, 31, 7, tzinfo=UTC)),
        ("18:30:00", timedelta(hours=18, minutes=30)),
    ],
)
def test_dates(column, cell, moment):
    assert column([cell, "NA"]) == [moment, None]


def test_dates_that_read_both_ways(column):
    cells = ["01/01/2024", "01/02/2024"]
    with pytest.raises(ValueError, match=r"line 3: '01/02/2024' in column 'x'.*--date-format"):
        column(cells)
    assert column(cells, date_format="%d/%m/%Y")[1] == datetime(2024, 2, 1)
    assert column(cells, date_format="%m/%d/%Y %H:%M")[1] == datetime(2024, 1, 2)
    assert column([*cells, "13/02/2024"])[1] == datetime(2024, 2, 1)
    assert column(["24-01-02"], date_format="%y-%m-%d") == [datetime(2024, 1, 2)]


@pytest.mark.parametrize(
    ("usual", "stray"),
    [("2024-01-31", "2024-02-31"), ("31/01/2024", "01/31/2024"), ("2024-01-31 10:00Z", "2024-01-31 10:00")],
)
def test_a_stray_date(column, usual, stray):
    with pytest.raises(ValueError, match=f"line 52: column 'x' holds .* but this cell is '{stray}'"):
        column([usual] * 50 + [stray])


def test_numbers_as_codes(read, tmp_path):
    assert read("x,y\n3,a\n1,b\nNA,a\n", categorical=["x"])["x"] == [3, 1, None]
