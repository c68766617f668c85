"""A progress bar over the trees of one fit."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from splitwood.grow.grower import Batch

OnLevel = Callable[[Batch], None] | None


@contextmanager
def progress(shown: bool, n_trees: int, max_depth: int) -> Iterator[Callable[[int], OnLevel]]:
    """Yields a function that takes each tree's number as it starts, and gives what to call at each level."""
    if not shown:
        yield lambda tree: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Growing", total=n_trees)

        def start(tree: int) -> OnLevel:
            bar.update(task, completed=tree, description=f"Growing tree {tree + 1} of {n_trees}")
            guess = _Guess(max_depth)
            return lambda batch: bar.update(task, completed=tree + guess.share_done(batch))

        yield start


@dataclass
class _Guess:
    """A row is taken to pass through somewhat more nodes than halving the table would give it."""

    max_depth: int
    visits: float = 0.0
    expected: float = 0.0

    def share_done(self, batch: Batch) -> float:
        n_rows = float(batch.nodes["n_rows"][batch.nodes["is_open"]].sum())
        self.expected = self.expected or n_rows * min(1.3 * math.log2(n_rows + 1), self.max_depth)
        self.visits += n_rows
        return min(self.visits / self.expected, 1.0)
