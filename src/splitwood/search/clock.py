"""One time limit, shared among the trees of a fit."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Clock:
    def __init__(self, time_limit: float | None, n_trees: int) -> None:
        self._seconds_left, self._trees_left = math.inf if time_limit is None else float(time_limit), n_trees

    @contextmanager
    def turn(self) -> Iterator[float]:
        """One tree's deadline, in `time.monotonic`. What it leaves unused goes to the later trees."""
        started = time.monotonic()
        yield started + self._seconds_left / self._trees_left
        self._seconds_left -= time.monotonic() - started
        self._trees_left -= 1
