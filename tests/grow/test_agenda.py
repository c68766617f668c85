import numba
import numpy as np
import pytest

from splitwood.grow.agenda import N_SIZES, even_parts, order_by_size, whole_agenda
from splitwood.split.records import BATCH_NODE


def nodes_of(sizes):
    nodes = np.zeros(len(sizes), BATCH_NODE)
    nodes["stop"] = np.cumsum(sizes)
    nodes["start"] = nodes["stop"] - sizes
    return nodes


@pytest.mark.parametrize("n_nodes", [1, 50, 2500])
def test_every_node_comes_once_and_the_small_ones_by_size(n_nodes):
    sizes = np.random.default_rng(n_nodes).geometric(0.1, n_nodes)
    nodes = nodes_of(np.append([5, 1, 3], sizes))
    agenda = whole_agenda(nodes)[3:]
    numba.njit(lambda nodes, agenda: order_by_size(nodes, agenda))(nodes, agenda)
    expected = np.lexsort([np.minimum(sizes, N_SIZES - 1), np.arange(n_nodes) // 1024])
    np.testing.assert_array_equal(agenda, 3 + expected)


@pytest.mark.parametrize(
    ("sizes", "n_threads", "expected", "largest"),
    [([5, 5, 4, 6], 2, [[0, 1], [2, 3]], 0.5), ([1, 9], 2, [[0], [1]], 0.9), ([7], 3, [[0]], 1.0)],
)
def test_threads_get_about_equal_numbers_of_entries(sizes, n_threads, expected, largest):
    nodes = nodes_of(sizes)
    parts, share = even_parts(nodes, whole_agenda(nodes), n_threads)
    assert [part.tolist() for part in parts] == expected
    assert share == largest
