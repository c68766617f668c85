"""The histograms of large nodes, kept so that the largest child's comes by subtraction."""

from functools import partial

import numpy as np

from splitwood.compiled import kernel, unsigned
from splitwood.criteria.classes import Classes
from splitwood.criteria.mean import Mean
from splitwood.criteria.objective import Objective
from splitwood.criteria.protocol import Criterion
from splitwood.grow.binning import Bins
from splitwood.grow.entries import Entries
from splitwood.grow.options import Options
from splitwood.pinned import Pinned
from splitwood.split.histograms import Coded, tally
from splitwood.split.records import BATCH_NODE, MOST_LEVELS_TRIED_IN_FULL
from splitwood.threads import Workers

_KEPT_BYTES_PER_ROW = 4
_KEPT_BYTES = 2**22  # for one batch, however few the rows
_THREE_CLASSES = 5  # the width of their sums
_NO_TALLIES = np.zeros((0, 0, 0))


@kernel
def assign_tallies(
    parents: np.ndarray, children: np.ndarray, fewest_rows: int, least_loss: float, least_width: int
) -> tuple[int, int]:
    """Numbers the children whose tallies are kept, and returns their count and their entries'.

    Subtraction rounds on the scale of the root, so a node with less than `least_loss` sums afresh.
    """
    count, n_entries = 0, 0
    for at in range(len(parents)):
        for index in range(parents[at]["n_children"] * (parents[at]["tally"] >= 0)):
            child = children[parents[at]["first_child"] + index]
            size = child["stop"] - child["start"]
            alike = child["loss"] >= least_loss and child["width"] >= least_width and not child["far"]
            if child["is_open"] and size >= fewest_rows and alike:
                child["tally"], count, n_entries = count, count + 1, n_entries + size
    return count, n_entries


@kernel
def fill_tallies(
    source: Criterion,
    family: tuple[np.ndarray, np.ndarray],
    old: np.ndarray,
    coded: Coded,
    columns: np.ndarray,
) -> None:
    """Fills the columns' bins in `coded.tallies`, whose last is scratch. Without `old`, none subtracts."""
    parents, children = family
    new, width = coded.tallies, coded.tallies.shape[2]
    last = columns[len(columns) - 1]
    bins = range(
        unsigned(columns[0]["first_bin"] * width), unsigned((last["first_bin"] + last["n_bins"]) * width)
    )
    for at in range(len(parents)):
        first, stop = parents[at]["first_child"], parents[at]["first_child"] + parents[at]["n_children"]
        largest, most = first, 0
        for index in range(first, stop):
            size = children[index]["stop"] - children[index]["start"]
            largest, most = (index, size) if size > most else (largest, most)
        subtracts = len(old) > 0 and stop > first and children[largest]["tally"] >= 0
        if subtracts:
            rest, whole = new[children[largest]["tally"]].flat, old[parents[at]["tally"]].flat
            for slot in bins:
                rest[slot] = whole[slot]
        for index in range(first, stop):
            if (index == largest and subtracts) or (children[index]["tally"] < 0 and not subtracts):
                continue
            table = new[children[index]["tally"]]
            sums = table.flat
            for slot in bins:
                sums[slot] = 0.0
            tally(source, True, coded, children[index], columns, table, None)
            if subtracts:
                rest = new[children[largest]["tally"]].flat
                for slot in bins:
                    rest[slot] -= sums[slot]


class Tallier:
    _assign, _fill = Pinned(assign_tallies), Pinned(fill_tallies)

    def __init__(
        self, bins: Bins, codes: np.ndarray, objective: Objective, options: Options, n_rows: int
    ) -> None:
        self._bins, self._codes, self._source = bins, codes, objective.criterion
        source, self._shape = self._source, (len(bins.levels), self._source.full_width())
        self._subtracts = hasattr(source, "fixed_widths") or (
            isinstance(source, Classes) and not source.from_the_right
        )
        self._subtracts &= not objective.divides and options.directions is None
        self._rounds = source.masses is not None or isinstance(source, Mean)
        self._least_loss, self._least_width = 0.0, 0
        # How levels are searched depends on the classes that a node holds, and a kept tally has all. A node's
        # size must not change its split, so where that matters, one that lacks classes sums afresh.
        if isinstance(source, Classes) and (most_groups := bins.most_groups):
            self._least_width = self._shape[1] if most_groups > MOST_LEVELS_TRIED_IN_FULL else _THREE_CLASSES
        # In a smaller node, tallying afresh costs less than copying the bins, or the kept ones would not fit.
        size, room = self._shape[0] * self._shape[1], max(_KEPT_BYTES, _KEPT_BYTES_PER_ROW * n_rows)
        self._fewest_rows = max(64, size // len(bins.columns), n_rows * size * 8 // room // 2)

    def coded(self, rows: np.ndarray, tallies: np.ndarray | None) -> Coded:
        return Coded(
            self._codes,
            rows,
            self._bins.levels,
            self._bins.bounds,
            _NO_TALLIES if tallies is None else tallies,
        )

    def of_root(self, root: Entries, workers: Workers) -> np.ndarray | None:
        if not self._subtracts:
            return None
        self._least_loss = 1e-4 * float(root.nodes[0]["loss"]) * self._rounds
        parent = np.zeros(1, BATCH_NODE)
        parent["n_children"] = 1
        return self.of_children(parent, _NO_TALLIES, root, workers)

    def of_children(
        self, parents: np.ndarray, old: np.ndarray, children: Entries, workers: Workers
    ) -> np.ndarray | None:
        """The tallies that the children's `tally` fields point to, or None if none is kept."""
        least = self._fewest_rows, self._least_loss, self._least_width
        count, n_entries = self._assign(parents, children.nodes, *least)
        if count == 0:
            return None
        coded, columns = self.coded(children.rows, np.empty((count + 1, *self._shape))), self._bins.columns
        fill = partial(self._fill, self._source, (parents, children.nodes), old, coded)
        workers.over_parts(fill, columns, n_entries * len(columns) // 3)
        return coded.tallies
