"""Running kernels on several cores."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, Self, TypeVar

Result = TypeVar("Result")

# Handing work to a thread takes about as long as visiting this many cells.
_WORTH_A_THREAD = 300_000


class Workers:
    """The threads of one call. They end with it, so a later fork inherits none."""

    def __init__(self, n_jobs: int | None) -> None:
        self._n_jobs = n_jobs
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)

    @cached_property
    def count(self) -> int:
        if self._n_jobs is not None and self._n_jobs > 0:
            return self._n_jobs
        from joblib import cpu_count

        if self._n_jobs is not None:
            return max(1, cpu_count() + 1 + self._n_jobs)
        if threading.current_thread() is not threading.main_thread():
            return 1  # the caller already spreads work over the cores
        # joblib tells its worker processes their share of the cores in this variable.
        share = os.environ.get("OMP_NUM_THREADS", "")
        if share.isdigit():
            return max(1, min(int(share), cpu_count()))
        return 1 if multiprocessing.parent_process() else cpu_count()

    def count_for(self, cost: int) -> int:
        """How many threads gain from work that visits `cost` cells."""
        return 1 if cost < 2 * _WORTH_A_THREAD else min(self.count, cost // _WORTH_A_THREAD)

    def map(self, work: Callable[..., Result], parts: Sequence[tuple[Any, ...]]) -> list[Result]:
        """`work(*part)` for each part, in order."""
        if len(parts) == 1 or self.count == 1:
            return [work(*part) for part in parts]
        if self._pool is None:
            self._pool = ThreadPoolExecutor(self.count, thread_name_prefix="splitwood")
        n_own = int(len(parts) <= self.count)  # the caller takes a part, which spares waking one more thread
        futures = [self._pool.submit(work, *part) for part in parts[n_own:]]
        return [work(*part) for part in parts[:n_own]] + [future.result() for future in futures]

    def over_ranges(self, work: Callable[[int, int], Result], size: int, cost: int) -> list[Result]:
        """`work(start, stop)` over equal parts of `range(size)`."""
        return self.map(work, even_ranges(size, self.count_for(cost)))

    def over_parts(self, work: Callable[[Any], object], items: Any, cost: int) -> None:
        """`work` on equal slices of `items`."""
        if self.count_for(cost) == 1:
            work(items)
        else:
            self.over_ranges(lambda start, stop: work(items[start:stop]), len(items), cost)


def even_ranges(size: int, n_parts: int) -> list[tuple[int, int]]:
    n_parts = max(1, min(n_parts, size))
    return [(size * part // n_parts, size * (part + 1) // n_parts) for part in range(n_parts)]


ONE_THREAD = Workers(1)
