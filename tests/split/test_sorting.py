import numpy as np
import pytest

from splitwood.split.sorting import LARGEST_KEY, sort_groups, sort_integers


@pytest.mark.parametrize("size", [0, 1, 2, 7, 40, 41, 300])
def test_only_the_first_integers_are_sorted(size):
    values = np.random.default_rng(size).integers(-20, 20, size + 3)
    expected = np.append(np.sort(values[:size]), values[size:])
    sort_integers(values, size)
    np.testing.assert_array_equal(values, expected)


@pytest.mark.parametrize("count", [5, 60])
def test_groups_go_by_key_and_then_by_number(count):
    random = np.random.default_rng(count)
    order, keys = random.choice(2**29, count, replace=False), random.choice([-1, -0.5, 0, 1], count)
    expected = order[np.lexsort([order, keys])]
    sort_groups(order, keys, LARGEST_KEY, count)
    np.testing.assert_array_equal(order, expected)
