import datetime as dt
import pickle
from decimal import Decimal
from enum import Enum
from zoneinfo import ZoneInfo

import numba
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from splitwood.table.cells import column_values
from splitwood.table.convert import apply_schema, learn_schema
from splitwood.table.schema import Column, Schema

NAN = np.nan
DAY = 86_400e6
PARIS = ZoneInfo("Europe/Paris")


def matrix(cells):
    return np.column_stack([column_values(cells, at) for at in range(len(cells.column_start))])


def applied(schema, X):
    return matrix(apply_schema(schema, X, np.arange(len(schema.columns))))


def table(column):
    if isinstance(column, np.ndarray):
        return column[:, None]
    if isinstance(column, list):
        return [[cell] for cell in column]
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return pa.table({"c": column})
    return pl.DataFrame({"c": column}) if isinstance(column, pl.Series) else pd.DataFrame({"c": column})


def everywhere(cells):
    """The same cells in each container."""
    arrow = pa.array(cells)
    return [
        cells,
        np.array(cells, object),
        pd.Series(cells),
        pd.Series(cells, dtype=object),
        pd.Series(cells).convert_dtypes(),
        pd.Series(arrow, dtype=pd.ArrowDtype(arrow.type)),
        pl.Series(cells),
        arrow,
        pa.chunked_array([arrow[:1], arrow[1:1], arrow[1:]]),
    ]


def masked(cells, dtype=None):
    return np.ma.array(np.array(cells, dtype), mask=[False, True, False])


TEXT = ["b", None, "a"]
DAYS = ["1970-01-03", "NaT", "1969-12-31"]
# For each case: the kind, the levels, the cells, and every form in which the column can come.
CASES = {
    "integers": (
        ("number", (), [3, NAN, -(2**53)]),
        [
            *everywhere([3, None, -(2**53)]),
            masked([3, 7, -(2**53)]),
            pl.Series([3, None, -(2**53)], dtype=pl.Int128),
        ],
    ),
    "floats": (
        ("number", (), [0.1, NAN, np.inf]),
        [
            *everywhere([0.1, None, np.inf]),
            masked([0.1, 5, np.inf]),
            np.array([0.1, NAN, np.inf], ">f8"),
            pd.Series([0.1, pd.NA, np.inf]),
            pd.Series([0.1, NAN, np.inf], dtype="Sparse[float]"),
        ],
    ),
    "decimals": (
        ("number", (), [0.1, NAN, 1234.57]),
        everywhere([Decimal("0.10"), None, Decimal("1234.57")]),
    ),
    "booleans": (("boolean", (), [1, NAN, 0]), [*everywhere([True, None, False]), masked([1, 1, 0], bool)]),
    "whole booleans": (("boolean", (), [1, 0]), [np.array([True, False]), *everywhere([True, False])]),
    "text": (
        ("category", ("a", "b"), [1, NAN, 0]),
        [
            *everywhere(TEXT),
            ["b", NAN, "a"],
            [Enum("Letter", {"B": "b"}, type=str).B, None, np.str_("a")],
            masked(["b", "c", "a"]),
            masked([b"b", b"c", b"a"]),
            np.array(TEXT, np.dtypes.StringDType(na_object=None)),
            pd.Series(TEXT, dtype="string[python]"),
            pd.Categorical(TEXT, ["z", "b", "a"]),
            pl.Series(TEXT, dtype=pl.Categorical),
            pl.Series(TEXT, dtype=pl.Object),
            pa.array(TEXT, pa.string_view()),
            pa.DictionaryArray.from_arrays([2, 1, 0], ["a", None, "b", "b"]),
            pa.chunked_array([pa.array(part).dictionary_encode() for part in (TEXT[:2], TEXT[2:])]),
        ],
    ),
    "ordered": (
        ("ordered", ("low", "mid", "high"), [2, NAN, 0]),
        [
            pd.Categorical(["high", None, "low"], ["low", "mid", "high"], ordered=True),
            pl.Series(["high", None, "low"], dtype=pl.Enum(["low", "mid", "high"])),
            pa.DictionaryArray.from_arrays([2, None, 0], ["low", "mid", "high"], ordered=True),
        ],
    ),
    "bins": (("ordered", ("(0, 1]", "(1, 5]"), [1, NAN, 0]), [pd.cut([3, 9, 1], [0, 1, 5])]),
    "numeric levels": (
        ("category", (2, 10), [1, NAN, 0]),
        [pd.Categorical([10, None, 2]), pd.Categorical([10.0, NAN, 2.0], [10.0, 2.0])],
    ),
    "mixed levels": (("category", (2, 10.5, "a"), [2, 1, 0, 0]), [["a", 10.5, 2.0, np.int8(2)]]),
    "dates": (
        ("datetime", (), [2 * DAY, NAN, -DAY]),
        [
            *everywhere([dt.date(1970, 1, 3), None, dt.date(1969, 12, 31)]),
            *everywhere([dt.datetime(1970, 1, 3), None, dt.datetime(1969, 12, 31)]),
            *(np.array(DAYS, f"M8[{unit}]") for unit in ("D", "s", "ms", "us", "ns")),
            list(np.array(DAYS, "M8[ns]")),
            masked(["1970-01-03", "2000-01-01", "1969-12-31"], "M8[D]"),
            pd.PeriodIndex(DAYS, freq="D"),
            pd.PeriodIndex(DAYS, freq="D").astype(object),
            pd.Categorical(pd.to_datetime(DAYS)),
            [pd.Timestamp(day) for day in DAYS],
        ],
    ),
    "zoned": (
        ("datetime", (), [DAY + 1, NAN]),
        everywhere([dt.datetime(1970, 1, 2, 1, 0, 0, 1, PARIS), None]),
    ),
    "durations": (
        ("duration", (), [1.5e6, NAN]),
        [
            *everywhere([dt.timedelta(seconds=1.5), None]),
            *everywhere([dt.time(0, 0, 1, 500_000), None]),
            np.array([1500, "NaT"], "m8[ms]"),
        ],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_every_form_of_a_column_reads_alike(case):
    (kind, levels, want), forms = CASES[case]
    first, _ = learn_schema(table(forms[0]))
    for form in forms:
        schema, cells = learn_schema(table(form))
        (column,) = schema.columns
        assert (column.kind, repr(column.levels)) == (kind, repr(levels)), form
        assert column.timezone == ("Europe/Paris" if case == "zoned" else None)
        assert_array_equal(matrix(cells)[:, 0], want, repr(form))
        assert_array_equal(applied(Schema(first.columns), table(form))[:, 0], want, repr(form))


@pytest.mark.parametrize("dtype", [object, str, "T"])
@pytest.mark.parametrize("extra", ["", "é", 5, None])
def test_long_text_columns_match_numpy(dtype, extra):
    cells = np.array([*np.random.default_rng(0).choice(["x", "yy", "Z"], 3000).tolist(), extra], dtype)
    schema, found = learn_schema(np.column_stack([cells, cells]))
    levels = schema.columns[0].levels
    assert [None if code != code else levels[int(code)] for code in matrix(found)[:, 0]] == cells.tolist()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
def test_floats_are_not_copied_or_changed(dtype, order):
    X = np.asarray(np.arange(300_000).reshape(-1, 3), dtype, order)
    for given in X, pd.DataFrame(X, columns=list("abc"), copy=False):
        schema, cells = learn_schema(given)
        assert np.shares_memory(cells.flat, X)
        assert np.shares_memory(apply_schema(schema, given, np.array([1])).flat, X)
        assert schema.columns[0].single_precision == (dtype == np.float32)
        assert_array_equal(matrix(cells), X)
    assert X.flags.writeable


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_every_layout_is_one_compiled_type():
    X = np.arange(24.0).reshape(6, 4)
    unaligned = np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(6, 4)
    types = set()
    for given in X, X.T, X[::2, ::-1], X[:1], X[:, :1], np.matrix(X), unaligned, X.tolist(), pl.DataFrame(X):
        schema, cells = learn_schema(given)
        assert_array_equal(matrix(cells), given)
        assert_array_equal(applied(schema, given), given)
        types |= {numba.typeof(cells), numba.typeof(apply_schema(schema, given, np.array([], int)))}
    assert len(types) == 1


@pytest.mark.parametrize(
    ("other", "dtype"), [(2**24, np.float32), (2**24 + 1, np.float64), (0.1, np.float64)]
)
def test_a_frame_is_float32_only_if_nothing_is_lost(other, dtype):
    schema, cells = learn_schema(pd.DataFrame({"a": np.float32([0.1]), "b": ["x"], "c": [other]}))
    assert cells.flat.dtype == dtype
    assert [column.single_precision for column in schema.columns] == [True, False, False]
    assert matrix(cells)[0, 2] == other


@pytest.mark.parametrize(
    ("zone", "name"),
    [(dt.UTC, "UTC"), (dt.timezone(dt.timedelta(hours=-3.5)), "-03:30")],
)
def test_times_in_any_zone_are_the_same_instants(zone, name):
    times = pd.to_datetime(["1970-01-02"], utc=True).tz_convert(zone)
    for form in times, times.astype(object):
        schema, cells = learn_schema(table(form))
        assert (schema.columns[0].timezone, matrix(cells)[0, 0]) == (name, DAY)


def test_large_integers_never_merge():
    pair = [2**60, 2**60 + 1]
    for form in [*everywhere(pair), np.array(pair, np.uint64), pa.array([*pair, None]), [*pair, 0.5]]:
        with pytest.raises(ValueError, match=f"{pair[0]} and {pair[1]}"):
            learn_schema(table(form))
        assert learn_schema(table(form), [0])[0].columns[0].levels[-2:] == tuple(pair)
    assert_array_equal(matrix(learn_schema(np.array([[2**60], [2**61]]))[1]), [[2**60], [2**61]])


FRAME = pd.DataFrame({"age": [30.0, 40.0], "town": ["b", "a"], "zip": [20, 10]})


@pytest.mark.parametrize("choice", [["zip"], [2], np.array([False, False, True]), FRAME.columns[2:], {"zip"}])
def test_listed_columns_are_categories(choice):
    schema, _ = learn_schema(FRAME, choice)
    assert [column.levels for column in schema.columns] == [(), ("a", "b"), (10, 20)]
    assert_array_equal(applied(schema, FRAME.assign(zip=[10.0, 15.0]))[:, 2], [0, NAN])


@pytest.mark.parametrize("choice", ["zip", ["zap"], [3], [-1], [True], [1.5], ["zip", 0], 2])
def test_a_bad_list_of_categories_is_refused(choice):
    with pytest.raises(ValueError, match="categorical_features"):
        learn_schema(FRAME, choice)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def test_columns_are_matched_by_name_and_only_used_ones_are_read(make):
    schema = pickle.loads(pickle.dumps(learn_schema(FRAME)[0]))
    new = make({"extra": [[1], [2]], "town": ["new", "b"], "zip": [[1], []]})
    cells = apply_schema(schema, new, np.array([1]))
    assert_array_equal(column_values(cells, 1), [NAN, 1])
    with pytest.raises(ValueError, match="lacks a column that the model uses: 'age'"):
        apply_schema(schema, new, np.array([0, 1]))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("n_rows", [2, 20_000])
def test_a_reordered_frame_of_floats_is_matched_by_name(make, n_rows):
    columns = {name: np.arange(n_rows) + at / 4 for at, name in enumerate("abcd")}
    schema, _ = learn_schema(make(columns))
    cells = apply_schema(schema, make({name: columns[name] for name in "dcb"}), np.array([1]))
    assert_array_equal(column_values(cells, 1), columns["b"])


def test_tables_without_names_are_matched_by_position():
    schema, cells = learn_schema(FRAME)
    for rows in FRAME.to_numpy(), FRAME.to_numpy().tolist(), pd.DataFrame(FRAME.to_numpy()):
        assert_array_equal(applied(schema, rows), matrix(cells))
        assert learn_schema(rows)[0].names == ["x0", "x1", "x2"]
    assert learn_schema(FRAME.to_records(index=False))[0] == schema
    with pytest.raises(ValueError, match=r"X has 1 features, but \w+ is expecting 3 features as input"):
        applied(schema, np.zeros((2, 1)))


KINDS = ["floats", "text", "dates", "zoned", "durations"]


@pytest.mark.parametrize("trained", [*KINDS, "booleans", "ordered"])
def test_a_changed_kind_is_refused_but_an_empty_column_has_none(trained):
    schema, _ = learn_schema(pd.DataFrame({"c": CASES[trained][1][0]}))
    for kind in set(KINDS) - {"text" if trained == "ordered" else trained}:
        with pytest.raises(ValueError, match=r"Column 'c' held .* in training, but now holds"):
            applied(schema, pd.DataFrame({"c": CASES[kind][1][0]}))
    for empty in (
        [None],
        [NAN],
        [pd.NaT],
        pd.Categorical([None], ["a"]),
        pa.nulls(1),
        pa.nulls(1, pa.string()),
    ):
        assert np.isnan(applied(schema, table(empty))).all()


def test_spellings_and_markers_from_a_file_apply_to_raw_frames():
    schema = Schema(
        (
            Column("town", "category", ("Oslo", "Rome"), spellings={" oslo": 0}, missing_markers=("?",)),
            Column("level", missing_markers=("?", "-200")),
            Column("paid", "boolean", spellings={"yes": 1, "no": 0}, missing_markers=("?",)),
        ),
        named=True,
    )
    for level in ["1.5", "?", "-200"], [1.5, NAN, -200]:
        raw = pd.DataFrame({"town": [" oslo", "?", "Rome"], "level": level, "paid": ["yes", "no", "?"]})
        assert_array_equal(applied(schema, raw), [[0, 1.5, 1], [NAN, NAN, 0], [1, NAN, NAN]])
    with pytest.raises(ValueError, match="'level' held numbers"):
        applied(schema, raw.assign(level="high"))


def test_numeric_levels_are_found_in_text_that_a_marker_caused():
    schema = Schema((Column("grade", "category", (1, 2.5), missing_markers=("?",)),))
    assert_array_equal(applied(schema, [["2.5"], ["?"], ["1"], [None]])[:, 0], [1, NAN, 0, NAN])


def test_text_that_holds_measurements_is_refused():
    frame = pd.DataFrame({"mass": [f"{at / 4}" for at in range(300)] + ["?"]})
    with pytest.raises(ValueError, match=r"'mass'.*'\?'.*Convert it.*categorical_features"):
        learn_schema(frame)
    codes = pd.DataFrame({"zip": [f"{at:05}" for at in range(301)]})
    for schema, _ in (
        learn_schema(frame, ["mass"]),
        learn_schema(frame.astype("category")),
        learn_schema(codes),
    ):
        assert len(schema.columns[0].levels) == 301


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (np.zeros((0, 3)), ValueError, "no rows"),
        (
            np.zeros((12, 0)),
            ValueError,
            r"0 feature\(s\) \(shape=\(12, 0\)\) while a minimum of 1 is required.",
        ),
        (np.broadcast_to(0.0, (2**31, 1)), ValueError, "the limit"),
        (np.zeros(3), ValueError, "Reshape your data"),
        (pd.Series([1, 2]), ValueError, "Reshape your data"),
        (np.zeros((2, 2, 2)), ValueError, "2D"),
        ([[1, 2], [3]], ValueError, "differ in length"),
        (np.array([[1j]]), ValueError, "Complex data not supported"),
        ([[{"a": 1}], [1.0]], TypeError, "argument must be .* string.* number"),
        (np.array([[10**15]], "M8[s]"), ValueError, "285,000 years"),
        ([[10**400]], ValueError, "too large"),
        ([[dt.date(2020, 1, 1)], ["soon"]], TypeError, "mixes dates"),
        ([[dt.datetime(2020, 1, 1)], [dt.datetime(2020, 1, 1, tzinfo=PARIS)]], ValueError, "time zone"),
        (pl.DataFrame({"tags": [[1], [2]]}), TypeError, "'tags'"),
        (pl.LazyFrame({"a": [1]}), TypeError, "collect"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ValueError, "more than one column named 'a'"),
        (pd.DataFrame([[1, 2]], columns=["a", 0]), TypeError, "string names"),
        ({"a": [1]}, TypeError, "not dict"),
        (None, TypeError, "not NoneType"),
    ],
)
def test_bad_tables_are_refused(X, error, message):
    with pytest.raises(error, match=message):
        learn_schema(X)


def test_many_columns_and_many_levels():
    wide = pd.DataFrame(np.ones((2, 20_000))).add_prefix("c").assign(text=["a", "b"])
    assert matrix(learn_schema(wide)[1]).sum() == 40_001
    names = pl.DataFrame({"name": [f"n{at:06}" for at in range(100_000)]})
    assert_array_equal(applied(learn_schema(names)[0], names.reverse())[:, 0], np.arange(100_000)[::-1])


@pytest.mark.parametrize("code", [2, 3, -2])
def test_a_category_whose_codes_name_no_level_is_refused(code):
    schema, _ = learn_schema(pd.DataFrame({"town": ["a", "b"]}))
    in_arrow = pa.DictionaryArray.from_arrays([0, code], ["a", "b"], safe=False)
    in_pandas = pd.Categorical.from_codes([0, code], ["a", "b"], validate=False)
    for frame in pa.table({"town": in_arrow}), pd.DataFrame({"town": in_pandas}):
        with pytest.raises(ValueError, match="'town' is a damaged category"):
            learn_schema(frame)
        with pytest.raises(ValueError, match="'town' is a damaged category"):
            apply_schema(schema, frame, np.array([0]))
