"""The order in which a batch's nodes are visited, and each thread's part of them.

An agenda lists places in a batch. Small nodes of one size come together, so that the processor can foresee
where their loops end; in the batch's own order, wrong guesses cost more than the work on those nodes.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from splitwood.compiled import inline, unsigned
from splitwood.intrinsics import on_stack
from splitwood.threads import Workers

Result = TypeVar("Result")

N_SIZES = 16  # larger nodes stay in their own order
_BLOCK = 1024  # nodes that are ordered together, so that their records and entries stay in the cache


def whole_agenda(nodes: np.ndarray) -> np.ndarray:
    return np.arange(len(nodes), dtype=np.uint32)


@inline
def order_by_size(nodes: np.ndarray, agenda: np.ndarray) -> None:
    """Rearranges an agenda of consecutive nodes."""
    cursors = on_stack(N_SIZES, np.int64)
    for first in range(0, len(agenda), _BLOCK):
        block = range(unsigned(agenda[first]), unsigned(agenda[first] + min(_BLOCK, len(agenda) - first)))
        for size in range(N_SIZES):
            cursors[size] = 0
        for at in block:
            cursors[unsigned(min(nodes[at]["stop"] - nodes[at]["start"], N_SIZES - 1))] += 1
        place = first
        for size in range(N_SIZES):
            cursors[size], place = place, place + cursors[size]
        for at in block:
            own = unsigned(min(nodes[at]["stop"] - nodes[at]["start"], N_SIZES - 1))
            agenda[unsigned(cursors[own])] = at
            cursors[own] += 1


def even_parts(nodes: np.ndarray, agenda: np.ndarray, n_threads: int) -> tuple[list[np.ndarray], float]:
    """Runs of the agenda with about equal numbers of entries, and the largest run's share of them."""
    sizes = nodes["stop"][agenda] - nodes["start"][agenda]
    ends = np.cumsum(sizes)
    cuts = np.searchsorted(ends - sizes // 2, np.arange(1, n_threads) * ends[-1] // n_threads)
    bounds = np.append(0, ends)[[0, *cuts, len(agenda)]]
    return [part for part in np.split(agenda, cuts) if len(part)], np.diff(bounds).max() / ends[-1]


def over_agenda(
    workers: Workers,
    cost: int,
    nodes: np.ndarray,
    agenda: np.ndarray,
    work: Callable[..., Result],
    *rest: Any,
) -> list[Result]:
    """`work(*rest, part)` for each thread's part of the agenda. `cost` is the cells that it visits in all."""
    n_threads = workers.count_for(cost)
    if n_threads == 1:
        return [work(*rest, agenda)]
    return workers.map(work, [(*rest, part) for part in even_parts(nodes, agenda, n_threads)[0]])
