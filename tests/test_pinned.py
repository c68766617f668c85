import numba
import numpy as np
import pytest

from splitwood import pinned


class Caller:
    first = pinned.Pinned(numba.njit(lambda pair: pair[0][0] + pair[1]))


def test_each_instance_calls_the_code_for_the_types_of_its_first_call():
    assert Caller().first((np.arange(3, 9), 1)) == 4
    on_floats = Caller()
    assert on_floats.first((np.full(2, 0.5), 1)) == on_floats.first((np.full(4, 0.5), 1)) == 1.5
    assert Caller().first((np.arange(6.0)[::-2], 1)) == 6


def test_a_change_of_types_is_caught_with_the_bounds_checks(monkeypatch):
    monkeypatch.setattr(pinned, "_CHECKS", True)
    on_floats = Caller()
    on_floats.first((np.full(2, 0.5), 1))
    with pytest.raises(AssertionError):
        on_floats.first((np.arange(3), 1))
