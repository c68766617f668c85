"""One level of a tree whose rows are in memory: searching it, and making the next."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy

import numpy as np

from splitwood.criteria.objective import for_worker
from splitwood.criteria.protocol import ERRORS
from splitwood.criteria.two_classes import TwoClasses
from splitwood.grow.agenda import over_agenda, whole_agenda
from splitwood.grow.derived import Derived, search_proposals, write_winners
from splitwood.grow.entries import Entries, Ledger, Moves, blank_entries, place_children
from splitwood.grow.grower import Batch, Growth, handed_over
from splitwood.grow.layout import Layout
from splitwood.grow.monotonic import bound_children, restate_impurity
from splitwood.grow.options import NO_LIMIT
from splitwood.grow.partition import Family
from splitwood.grow.sapling import Found
from splitwood.grow.searches import new_found
from splitwood.grow.sides import ask_surrogates
from splitwood.grow.sorted_keys import SortedKeys
from splitwood.grow.workshop import Workshop
from splitwood.split.proposals import Proposals
from splitwood.split.records import Search
from splitwood.split.surrogates import Routed, find_surrogates, write_surrogate_levels

_ENTRY_COST = 4  # of moving an entry to its child, in cells visited
_SMALL_BATCH = 2**16
_CACHED_KEYS = 2**19  # for each thread
_FEWEST_CACHED = 2**12  # entries; fewer would add more levels of Python than the cache saves
_NO_KEYS = np.zeros((0, 0), np.uint64)


class MemoryBatch:
    keys: SortedKeys | None = None
    owns_keys = True
    tallies: np.ndarray | None = None
    proposals: Sequence[Proposals] = ()

    def __init__(self, shop: Workshop, growth: Growth, entries: Entries, depth: int, first_id: int) -> None:
        """Sums up the nodes, which are the sapling's from `first_id` on."""
        self.shop, self.growth, self.entries, self.depth = shop, growth, entries, depth
        self.nodes = entries.nodes
        self.criterion = shop.source.for_entries(entries.rows, entries.masses, entries.nodes)
        ledger = Ledger(growth.sapling.structure.nodes, growth.sapling.value, first_id, depth, growth.stops)
        if shop.layout.sparse is not None:
            shop.layout.sparse.set_key_extents(entries)
        # The agenda comes to list the open nodes, which hold `n_open` entries.
        self.agenda, cost = whole_agenda(self.nodes), _ENTRY_COST * len(entries.rows)
        parts = over_agenda(shop.workers, cost, self.nodes, self.agenda, self._sum_up, ledger)
        self.agenda, self.n_open = parts.pop(0)
        for part, n_entries in parts:
            self.agenda, self.n_open = np.append(self.agenda, part), self.n_open + n_entries

    def _sum_up(self, ledger: Ledger, part: np.ndarray) -> tuple[np.ndarray, int]:
        shop, own = self.shop, self.criterion if part is self.agenda else for_worker(self.criterion)
        n_open, n_entries = shop.summarise(own, shop.source, self.entries, ledger, np.empty(shop.width), part)
        return part[:n_open], n_entries

    @property
    def layout(self) -> Layout:
        return self.shop.layout

    def relabelled(self, growth: Growth, entries: Entries, labels: np.ndarray) -> "MemoryBatch":
        """A twin whose search makes the fewest errors on these labels, a uint8 0 or 1 for each entry.

        `entries` are the batch's own, with masses, and with nodes that hold the labels' statistics.
        """
        twin = copy(self)
        twin.shop, twin.growth, twin.tallies = self.shop.for_labels, growth, None
        twin.nodes, twin.entries = entries.nodes, entries
        twin.criterion = TwoClasses(labels, entries.masses, ERRORS)
        if twin.shop.derived:
            twin.shop.derived.targets[entries.rows, 0] = labels
        return twin

    def start(self, keys: SortedKeys | None, owns_keys: bool) -> None:
        """Readies the root for its search."""
        self.keys, self.owns_keys = keys, owns_keys
        if self.shop.tallier is not None:
            self.tallies = self.shop.tallier.of_root(self.entries, self.shop.workers)

    def search(self, permits: np.ndarray, earlier: Found | None) -> Found:
        shop, rules, nodes, keys = self.shop, self.growth.rules, self.nodes, self.keys
        layout, n_derived = shop.layout, len(shop.derived.kinds) if shop.derived else 0
        n_cells = (
            self.n_open * len(layout.columns) if layout.sparse is None else 4 * int(nodes["key_stop"][-1])
        )
        n_threads = shop.workers.count_for(n_cells)
        shape, n_columns = (len(nodes), len(self.entries.rows)), len(layout.columns) + n_derived
        found = earlier or new_found(
            shape, rules, n_columns, shop.searcher.n_categories, n_threads + n_derived
        )
        search = Search(nodes, permits, found.candidates, found.levels, rules, 0, self.agenda)
        if shop.derived and earlier is None and self.growth.options.predicates != ("axis",):
            self._search_derived(shop.derived, search, n_threads)
        if self.growth.options.splitter == "random" and keys is not None:
            shop.place_random_cuts(
                (keys.keys, keys.thresholds), nodes, self.entries.rows, layout.cells, permits
            )
        coded = None if shop.tallier is None else shop.tallier.coded(self.entries.rows, self.tallies)
        shop.searcher.run(self.criterion, search, (keys, coded), shop.workers, n_threads)
        return found

    def _search_derived(self, derived: Derived, search: Search, first_lane: int) -> None:
        shop, cells = self.shop, self.layout.cells
        self.proposals = derived.propose(self.entries, self.agenda, cells, search.permits, shop.workers)
        for kind, proposals in enumerate(self.proposals):
            column, own = len(self.layout.columns) + kind, search._replace(lane=first_lane + kind)
            search_proposals(
                proposals, column, self.criterion, own, shop.searcher.scratch(0), (self.entries, cells)
            )

    def pose(self, found: Found, add_splits: Callable[[], None]) -> None:
        if self.keys is not None:
            self.shop.look_up_values(
                self.entries, self.agenda, found.candidates, self.keys.keys, self.shop.layout.cells
            )
        add_splits()
        for column, proposals in enumerate(self.proposals, len(self.shop.layout.columns)):
            write_winners(self.growth.sapling, self.nodes, found, proposals, column)

    def children(self) -> Iterator[Batch]:
        shop, entries, sapling = self.shop, self.entries, self.growth.sapling
        n_shifts = 0 if self.keys is None else len(entries.rows)
        moves = Moves(np.empty(len(entries.rows), np.int8), np.empty(n_shifts, np.int32))
        forms = shop.layout.cells, _NO_KEYS if self.keys is None else self.keys.keys, shop.coded_cells
        has_surrogates = sapling.questions_per_node > 1
        asking = shop.ask_questions, sapling.structure, entries, forms, moves.sides, has_surrogates
        over_agenda(shop.workers, _ENTRY_COST * self.n_open, self.nodes, self.agenda, *asking)
        if has_surrogates:
            self._add_surrogates(moves.sides)
        self.criterion, n_entries = None, shop.place_children(self.nodes)
        if n_entries > (most := max(shop.n_rows, _SMALL_BATCH)):
            # Divided rows multiply from level to level, so a few parents at a time bound the memory.
            families = self._families(min(most // 2, self._entries_for(2)))
            lazy = (self._child(few, place_children(few), moves, None) for few in families)
            return (child for child in lazy if child.n_open)
        if size := self._size_for_cache(n_entries):
            assert self.keys is not None
            batches = [
                self._child(few, place_children(few), moves, self.keys.from_place(few[0]["start"]))
                for few in self._families(size)
            ]
        else:
            batches = [self._child(self.nodes, n_entries, moves, self.keys if self.owns_keys else None)]
        return handed_over([child for child in reversed(batches) if child.n_open])

    def _size_for_cache(self, n_entries: int) -> int:
        """The entries of a part whose keys stay in the cache as it grows to its end; 0 to keep one batch."""
        growth, options = self.growth, self.growth.options
        if self.keys is None or n_entries * len(self.keys.columns) < 2 * _CACHED_KEYS:
            return 0
        # Threads need larger parts, but they must not change a tree that depends on the parts' order.
        n_threads = 2 if growth.watches_order or growth.draws else self.shop.workers.count
        size = self._entries_for(n_threads)
        stays_in_place = self.owns_keys and not growth.rules.divides and self.layout.sparse is None
        grows_on = options.max_leaf_nodes == NO_LIMIT and options.max_depth > self.depth + 3
        return size if stays_in_place and grows_on and n_entries >= 2 * size else 0

    def _entries_for(self, n_threads: int) -> int:
        return max(n_threads * _CACHED_KEYS // len(self.layout.columns), _FEWEST_CACHED)

    def _families(self, size: int) -> list[np.ndarray]:
        """The parents, in runs whose children have about `size` entries. Each numbers its children from 0."""
        parents = self.nodes[self.nodes["n_children"] > 0]
        families = np.split(parents, np.flatnonzero(np.diff(parents["next_start"] // size)) + 1)
        for few in families:
            few["first_child"] -= few[0]["first_child"]
        return families

    def _child(
        self, parents: np.ndarray, n_entries: int, moves: Moves, room: SortedKeys | None
    ) -> "MemoryBatch":
        """The parents' children, whose keys overwrite `room`: this batch's own, or a part of them."""
        shop, growth, records = self.shop, self.growth, self.growth.sapling.structure.nodes
        if parents is self.nodes:
            before, agenda = self.entries, self.agenda
            first_id, stop_id = growth.sapling.newest, growth.sapling.n_nodes
        else:
            before, agenda = self.entries._replace(nodes=parents), whole_agenda(parents)
            first_id = int(records[parents[0]["id"]]["first_child"])
            stop_id = first_id + int(parents["n_children"].sum())
        after = blank_entries(stop_id - first_id, n_entries, before.masses is not None)
        moving = shop.regroup, before, moves, after
        over_agenda(shop.workers, _ENTRY_COST * n_entries, parents, agenda, *moving)
        child = MemoryBatch(shop, growth, after, self.depth + 1, first_id)
        if growth.options.directions is not None:
            clipped = bound_children(growth.sapling, parents, after.nodes, growth.options.directions)
            restate_impurity(shop.scorer, after, clipped, records, growth.sapling.value)
        if child.n_open and self.keys is not None:
            child.keys = self.keys.divided(Family(parents, agenda, after.nodes), moves, room, shop.workers)
        if child.n_open and self.tallies is not None and shop.tallier is not None:
            child.tallies = shop.tallier.of_children(parents, self.tallies, after, shop.workers)
        return child

    def _add_surrogates(self, sides: np.ndarray) -> None:
        assert self.keys is not None
        sapling, cells, keys = self.growth.sapling, self.shop.layout.cells, self.keys
        batch, most = Routed(*self.entries, sides, keys.keys, keys.columns), sapling.questions_per_node - 1
        cost = 2 * self.n_open * len(keys.columns)
        finding = find_surrogates, sapling.structure, batch, cells, most
        if n_levels := sum(over_agenda(self.shop.workers, cost, self.nodes, self.agenda, *finding)):
            sapling.make_room(n_levels=n_levels)
            write_surrogate_levels(sapling.structure, batch, sapling.n_levels)
            sapling.n_levels += n_levels
        ask_surrogates(sapling.structure, self.entries, cells, sides)
