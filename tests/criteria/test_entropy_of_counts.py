"""Entropy from the table of n log n, against its definition in many digits."""

from decimal import Decimal

import numpy as np
import pytest

from splitwood.criteria.objective import Objective
from splitwood.split.records import ROUNDING


@pytest.mark.parametrize(
    "counts",
    [(1, 1, 1), (7, 0, 0), (0, 5000, 9), (70_000, 80_000, 90_000), (250_000, 1, 0), (2**18, 2**18, 3)],
)
def test_it_is_precise_for_small_large_and_nearly_pure_nodes(counts):
    criterion = Objective("entropy", np.arange(3)[:, None], np.array([3])).criterion
    whole = sum(counts)
    expected = sum(part * (Decimal(whole) / part).ln() for part in counts if part) / Decimal(2).ln()
    found = criterion.loss(np.array([whole, whole, *counts], float))
    assert found == pytest.approx(float(expected), rel=ROUNDING / 4, abs=0)
