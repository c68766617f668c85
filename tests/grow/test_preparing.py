"""Sorted keys and the marks of few values, beside NumPy."""

import numpy as np
import pytest

from splitwood.grow.binning import Bins, exact_bounds
from splitwood.grow.few_values import few_values
from splitwood.grow.sorted_keys import SortedKeys
from splitwood.split.records import COLUMN, MISSING_ORDER
from splitwood.table.cells import dense_cells
from splitwood.threads import ONE_THREAD

OTHER_NAN = np.array(0xFFF8_0000_0000_0123, np.uint64).view(np.float64)


def described(positions):
    columns = np.zeros(len(positions), COLUMN)
    columns["column"] = positions
    return columns


def some_rows(random, n_rows, seed):
    return np.flatnonzero(random.random(n_rows) < [1, 0.999, 0.5][seed % 3]).astype(np.uint32)


def awkward_floats(random, n_rows):
    """Short decimals, and columns that differ from them only in their last bits or in a few rows."""
    cents = random.integers(-300, 300, n_rows) / 100
    nudged = np.where(random.random(n_rows) < 0.3, np.nextafter(cents, 9), cents)
    late = np.append(cents[:-1], np.nextafter(cents[0], 9))
    scales = 10.0 ** np.repeat(random.integers(-6, 9, n_rows // 256 + 1), 256)[:n_rows]
    near_limits = [
        (10**digits - random.integers(0, 40, n_rows)) / 10**places
        for digits in (9, 11, 12, 13, 15)
        for places in (0, 7)
    ]
    X = np.column_stack([cents, nudged, late, cents * scales, cents + 1e12, cents * 1e-300, *near_limits])
    X[random.random(X.shape) < 0.02] = np.nan
    X[:4, 1] = np.inf, -np.inf, -0.0, OTHER_NAN
    return X


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("seed", range(6))
def test_keys_rise_and_tie_as_their_cells_do(seed, order):
    random = np.random.default_rng(seed)
    X = np.asarray(awkward_floats(random, [5, 700, 5000][seed // 2]), order=order)
    rows, columns = some_rows(random, len(X), seed), described(range(X.shape[1]))
    keys = SortedKeys.of_cells(dense_cells(X), rows, columns, ONE_THREAD).keys[:, : len(rows)]
    for values, own in zip(X[rows].T, keys, strict=False):
        entries, orders = own & 0xFFFFFFFF, own >> 32
        np.testing.assert_array_equal(entries, np.argsort(values, kind="stable"))
        np.testing.assert_array_equal(orders == MISSING_ORDER, np.isnan(values[entries]))
        ranks = [np.unique(part, return_inverse=True)[1] for part in (orders, values[entries])]
        np.testing.assert_array_equal(*ranks)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("seed", range(6))
def test_few_values_are_the_distinct_ones_and_code_as_a_search_would(seed, dtype):
    random = np.random.default_rng(seed)
    sizes = random.choice([1, 2, 40, 254, 255, 256, 900], 20)
    X = np.column_stack([random.choice(random.normal(size=size), 4000) for size in sizes])
    X[random.random(X.shape) < 0.03] = np.nan
    X[:5, 0], X[:, 1] = [0.0, -0.0, np.inf, OTHER_NAN, -np.inf], np.nan
    X = np.asarray(X, dtype, "CF"[seed % 2])
    cells, rows, positions = dense_cells(X), some_rows(random, len(X), seed), np.delete(np.arange(20), 3)
    limits = random.choice([39, 40, 255], len(positions))
    few = few_values(cells, rows, positions, limits)

    found, every = few.distinct(), [np.unique(values[~np.isnan(values)]) for values in X[rows].T]
    assert list(found) == [at for at, most in zip(positions, limits, strict=True) if len(every[at]) <= most]
    for at, values in found.items():
        np.testing.assert_array_equal(values, every[at])
    bins = Bins.of_bounds(described(list(found)), [exact_bounds(values) for values in found.values()])
    searched = bins.codes(cells, ONE_THREAD)
    np.testing.assert_array_equal(bins.exact_codes(cells, few, ONE_THREAD)[rows], searched[rows])
