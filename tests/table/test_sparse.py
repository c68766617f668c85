import numba
import numpy as np
import pytest
from scipy import sparse

from splitwood.table.convert import apply_schema, learn_schema
from splitwood.table.sparse import dense_blocks

DENSE = np.array([[0, 2, 0, 5], [0, 0, 0, 0], [7, 0, 1, 0]])
USED = np.arange(4)


def dense(cells):
    return [[cells.cell(row, column) for column in range(4)] for row in range(cells.n_rows)]


def test_every_format_gives_the_same_cells_and_a_compiled_type_for_each_precision():
    types = set()
    for form in "csr", "csc", "coo", "lil", "dok", "dia", "bsr":
        for make in sparse.csr_array, sparse.csr_matrix:
            for dtype in np.float32, np.float64, np.int64:
                X = make(DENSE.astype(dtype)).asformat(form)
                schema, cells = learn_schema(X)
                again = apply_schema(schema, X, USED)
                assert dense(cells) == dense(again) == DENSE.tolist()
                types |= {numba.typeof(cells), numba.typeof(again)}
    assert len(types) == 2


def test_repeated_and_unsorted_entries_are_summed_in_a_copy():
    X = sparse.csr_array(([1.0, 2.0, 4.0], [3, 0, 3], [0, 3]), (1, 4))
    assert dense(learn_schema(X)[1]) == [[2, 0, 0, 5]]
    assert X.indices.tolist() == [3, 0, 3]
    assert X.data.flags.writeable


@pytest.mark.parametrize("make", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_entries_in_any_order_are_read_as_scipy_reads_them(make, index_type):
    random = np.random.default_rng(0)
    for _ in range(300):
        starts = np.append(0, random.integers(0, 3, 4).cumsum()).astype(index_type)
        X = make((4, 4))
        X.indptr, X.indices = starts, random.integers(0, 4, starts[-1] + 2).astype(index_type)
        X.data = random.integers(1, 9, len(X.indices)).astype(float)  # the last two belong to no row
        cells = learn_schema(X)[1]
        assert dense(cells) == X.toarray().tolist()
        assert len(cells.values) == len(cells.columns) == np.count_nonzero(X.toarray())


@pytest.mark.parametrize(
    ("part", "damaged"),
    [
        ("indices", [1, -1, 0, 2]),
        ("indices", [1, 3, 0, 4]),
        ("indices", [1, 3, 0]),
        ("indptr", [0, 2, 2]),
        ("indptr", [0, 2, 1, 4]),
        ("indptr", [0, 2, 2, 5]),
        ("indptr", [1, 2, 2, 4]),
    ],
)
def test_indices_that_do_not_fit_are_refused(part, damaged):
    X = sparse.csr_array(DENSE)
    setattr(X, part, np.array(damaged, np.int32))
    with pytest.raises(ValueError, match="damaged"):
        learn_schema(X)


def test_a_huge_matrix_stays_sparse():
    X = sparse.csr_array(([1.0], ([5], [7])), (1_000_000, 100_000))
    assert learn_schema(X)[1].cell(5, 7) == 1


def test_bad_sparse_input_is_refused():
    X = sparse.csr_array(DENSE)
    with pytest.raises(ValueError, match="categorical_features"):
        learn_schema(X, [0])
    with pytest.raises(ValueError, match="'x0' needs converting"):
        apply_schema(learn_schema(DENSE, [0])[0], X, USED)
    with pytest.raises(ValueError, match="X has 2 features"):
        apply_schema(learn_schema(X)[0], X[:, :2], USED)
    with pytest.raises(ValueError, match="cannot tell apart"):
        learn_schema(sparse.csr_array([[2**60], [2**60 + 1]]))


@pytest.mark.parametrize("used", [[0], [1, 3], [0, 1, 2, 3]])
@pytest.mark.parametrize("filled", [-99, 99])
def test_blocks_hold_the_used_columns_and_nothing_of_the_block_before(used, filled, monkeypatch):
    monkeypatch.setattr("splitwood.table.sparse._FILLED_PER_ROW", filled)
    monkeypatch.setattr("splitwood.table.sparse._FEWEST_IN_BLOCK", 2)
    monkeypatch.setattr("splitwood.table.sparse._BLOCK_CELLS", 0)
    cells, rows, seen = learn_schema(sparse.csr_array(DENSE))[1], np.array([2, 0, 1, 1, 2]), []
    for block, part in dense_blocks(cells, rows, np.array(used), 4):
        np.testing.assert_array_equal(np.array(dense(part))[:, used], DENSE[block][:, used])
        seen += block.tolist()
    assert seen == rows.tolist()
