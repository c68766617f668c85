import numpy as np
import pytest

from tests.saved_tables import as_csv

pytestmark = pytest.mark.filterwarnings("ignore:.*left out")

RANDOM = np.random.default_rng(0)
SCATTERED = RANDOM.choice(10**6, 100, replace=False).tolist()


@pytest.mark.parametrize(
    ("name", "values", "is_kept"),
    [
        ("n", range(1, 101), False),
        ("n", range(5000, 5100), False),
        ("n", range(100, 0, -1), False),
        ("n", [at for at in range(130) if at % 5][:100], False),
        ("n", RANDOM.permutation(100), False),
        ("", SCATTERED, False),
        ("CustomerID", SCATTERED, False),
        ("who", [f"p{at % 70}" for at in range(100)], False),
        ("paid", SCATTERED, True),
        ("paid", [at % 70 * 13 for at in range(100)], True),
        ("price", sorted(SCATTERED), True),
        ("year", range(1920, 2020), True),
        ("hour", [at % 24 for at in range(100)], True),
        ("store_id", [at % 7 for at in range(100)], True),
        ("town", [f"t{at % 40}" for at in range(100)], True),
    ],
)
def test_ids_are_left_out(read, name, values, is_kept):
    content = as_csv([[name, "y"], *([value, "a"] for value in values)])
    assert len(read(content, "y")) == 1 + is_kept
    assert len(read(content, "y", keep=[name or "column1"])) == 2
