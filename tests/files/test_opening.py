import gzip
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pytest

from splitwood.files.options import MAX_COLUMNS, MAX_LEVELS, MAX_ROW_BYTES
from tests.saved_tables import ROWS, as_csv, as_parquet, as_xlsx, cells

NOISE = np.random.default_rng(0).bytes(5000)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n,,\n", "is empty"),
        (b"x,y\n", "a header but no rows"),
        (NOISE, "not CSV, Parquet or xlsx"),
        (bytes(5000), "not CSV, Parquet or xlsx"),
        (b"PAR1" + NOISE, "damaged Parquet"),
        (b"PK\x03\x04" + NOISE, "not a readable workbook"),
        (gzip.compress(NOISE)[:-50], "damaged gzip"),
        (as_xlsx([]), "is empty"),
        (b"1.5,a\n2.5,b\n", "no header.*--no-header"),
        (b"a,x\na,x\nb,z\n", "no header.*--no-header"),
        (b"x,y\n1," + b"a" * MAX_ROW_BYTES, "line 2: a row is past the limit"),
        (
            b"x,y\n" + b"1,a\n" * 300 + b"1," + b"a" * 2 * MAX_ROW_BYTES + b"\n",
            "line 302: a row is past the limit",
        ),
        (b"y" + b",x" * MAX_COLUMNS + b"\n1" + b",1" * MAX_COLUMNS, "columns; the limit is"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_are_no_table(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, "y")


def test_too_many_levels(read):
    with pytest.raises(ValueError, match=r"'x' has 100,001 levels.*--drop"):
        read("x,y\n" + "".join(f"k{at},a\n" for at in range(MAX_LEVELS + 1)) * 3)


def test_no_header(read):
    assert read("1.5,a\n2.5,b\n", header=False) == {"column1": [1.5, 2.5], "column2": ["a", "b"]}
    with pytest.raises(ValueError, match="--no-header"):
        read("25,a\n2.5,b\n", "25")


@pytest.mark.parametrize("header", ["0,1,2", "x,2019,2020"])
def test_numbers_as_names(read, header):
    assert list(read(header + "\n5,6,7\n8,9,4\n")) == header.split(",")


@pytest.mark.parametrize("at", [1, 5, 230])
@pytest.mark.parametrize("change", [lambda row: row[:-2], lambda row: [*row, "more"]], ids=["short", "long"])
def test_a_ragged_row(read, at, change):
    table = cells(ROWS)
    table[at] = change(table[at])
    content = b"Title\n\n" + as_csv(table)
    with pytest.raises(ValueError, match=rf"line {at + 3}: .* number \d, not 8.*--skip-lines {at + 3}"):
        read(content, "left")
    assert len(read(content, "left", skip_lines=[at + 3])["left"]) == 239


@pytest.mark.parametrize("cell", ['"open', '"a" b'])
def test_a_broken_quote(read, cell):
    with pytest.raises(ValueError, match=r"line 5: a quote.*--skip-lines 5"):
        read(f'x,z,y\n1,"a\nb",b\n2,a,b\n3,{cell},b\n4,a,b\n5,a,b\n', "y")


def test_lines_are_counted_as_an_editor_does(read):
    with pytest.raises(ValueError, match="line 10: column 'x'"):
        read('x,y\n1,"two\nlines"\n\n,\n2,a\n3,a\n\n4,a\nfive,a\n')


def test_a_header_cell_with_a_line_break(read):
    assert read('"net\nfee",y\n1,a\n2,b\n', "y") == {"net\nfee": [1, 2], "y": ["a", "b"]}


def test_aligned_cells_in_quotes(read):
    assert read('x,    y,    z\n1, "aa",   "2"\n2,  "aa", "3"\n') == {
        "x": [1, 2],
        "y": ["aa", "aa"],
        "z": [2, 3],
    }


def test_a_wrong_separator_is_named(read):
    with pytest.raises(ValueError, match=r"no column 'y' .*'fee;y'"):
        read("fee;y\n1;a\n", "y", separator=",")


@pytest.mark.parametrize("title", ["", "Fees, y, 2024\n"])
@pytest.mark.parametrize("target", ["y", "fee, net"])
def test_a_comma_in_a_name_is_no_separator(read, title, target):
    table = read(title + "fee, net;a;b;y\n1,5;1;2;a\n2,5;3;4;b\n", target)
    assert table == {"fee, net": [1.5, 2.5], "a": [1, 3], "b": [2, 4], "y": ["a", "b"]}


def test_a_comma_in_a_name_between_two_columns(read):
    assert read("fee, net;y\n1,5;a\n2,5;b\n", "y") == {"fee, net": [1.5, 2.5], "y": ["a", "b"]}


def test_one_column(read):
    assert read("x\n1\n\n2\n") == {"x": [1, 2]}


def test_encodings(read):
    assert list(read("Temperature(°C),y\n1,a\n".encode("cp1252"))) == ["Temperature(°C)", "y"]
    assert read("x,y\nŁódź,a\n".encode("cp1250"), encoding="cp1250")["x"] == ["Łódź"]
    late = "x,y\n" + "north,alpha\n" * 30_000 + "Zürich,alpha\n"
    assert read(late.encode("cp1252"))["x"][-1] == "Zürich"
    assert read(late.encode("utf-16"))["x"][-1] == "Zürich"
    with pytest.raises(ValueError, match="--encoding"):
        read(late.encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("utf-8", "°C"),
        ("utf-8-sig", "€"),
        ("utf-16", "Łódź"),
        ("cp1252", "Größe"),
        ("cp1251", "Москва"),
        ("cp1253", "Θεσσαλονίκη"),
        ("cp932", "東京都の年齢と名前"),
        ("cp949", "서울특별시"),
        ("gbk", "北京市朝阳区"),
    ],
)
def test_each_guessed_encoding(read, encoding, word):
    assert read((f"{word},y\n" + f"{word},a\n" * 20).encode(encoding)) == {word: [word] * 20, "y": ["a"] * 20}


def test_sheets(read):
    content = as_xlsx([["x", "y"], [1, "a"]], [["x", "y"], [2, "b"]])
    assert read(content, "y")["x"] == [1]
    assert read(content, "y", sheet="sheet2")["x"] == [2]
    with pytest.raises(ValueError, match=r"no sheet 'Shet2' \(--sheet\). Did you mean 'Sheet2'"):
        read(content, sheet="Shet2")
    with pytest.raises(ValueError, match="not a workbook"):
        read("x,y\n1,a\n", sheet="Sheet1")


def test_workbook_cells_keep_their_digits_and_words(read):
    rows = [["x", "country"], [1.23456789012e-7, "NA"], ["?", "US"], [0.1234567890123, "DE"]]
    assert read(as_xlsx(rows)) == {
        "x": [1.23456789012e-7, None, 0.1234567890123],
        "country": ["NA", "US", "DE"],
    }


def test_parquet_types(read):
    row = [Decimal("0.10"), date(2024, 1, 2), time(6, 30), float("nan"), "1,5", [1, 2]]
    with pytest.warns(UserWarning, match="column 'f' .holds list"):
        table = read(as_parquet([row], "abcdef"))
    expected = [0.1, datetime(2024, 1, 2), timedelta(hours=6.5), None, 1.5]
    assert table == {name: [value] for name, value in zip("abcde", expected, strict=True)}
