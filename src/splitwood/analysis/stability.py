"""How much a tree changes when it is fitted on other rows."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from splitwood.analysis.refit import Refitter
from splitwood.export.colours import BLUE, GRID, INK, MUTED, SKY, tint
from splitwood.export.options import check_count
from splitwood.plot.axes import as_typed, chart_axes
from splitwood.plot.key import leaves_text
from splitwood.plot.lettering import shortened, wrapped
from splitwood.plot.sample import Sample
from splitwood.plot.shapes import Font
from splitwood.tree.importance import question_columns
from splitwood.tree.model import Model
from splitwood.tree.values import printable, share_text

NO_SPLIT = "(no split)"
_MAX_LISTED = 15


@dataclass(frozen=True, repr=False)
class Stability:
    """Shares are of the refits, largest first."""

    roots: dict[str, float]  # the column, or the columns joined by " & ", that the root asks about
    columns: dict[str, float]  # each column, by how often any split asks about it
    disagreement: float  # of two refits: the share of rows, or in regression of the target's variance
    n_leaves: tuple[int, ...]
    fraction: float
    classifies: bool

    @property
    def summary(self) -> str:
        fewest, most = min(self.n_leaves), max(self.n_leaves)
        sizes = (f"{fewest:,} to " if fewest < most else "") + leaves_text(most)
        share = share_text(self.disagreement)
        differ = (
            f"Two of them predict different classes for {share} of the rows that neither saw."
            if self.classifies
            else f"On rows that neither saw, the mean squared difference of two is {share} of the variance."
        )
        trees = f"{len(self.n_leaves)} trees, each fitted on a random {share_text(self.fraction)} of the rows"
        return f"{trees}, have {sizes}. {differ}"

    def __repr__(self) -> str:
        def listed(shares: dict[str, float]) -> str:
            texts = [f"{printable(name)} {share_text(share)}" for name, share in shares.items() if share]
            return ", ".join(texts[:_MAX_LISTED] + ["…"] * (len(texts) > _MAX_LISTED)) or "none"

        return f"{self.summary}\nAsked first: {listed(self.roots)}\nUsed anywhere: {listed(self.columns)}"

    def ranked(self) -> list[tuple[str, float, float]]:
        """Each root and each column that was used, with how often it is asked first and used anywhere."""
        lines = [
            (name, self.roots.get(name, 0.0), used) for name, used in (self.roots | self.columns).items()
        ]
        return sorted((line for line in lines if line[2]), key=lambda line: (-line[1], -line[2]))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draws how often the commonest columns are used, and how often at the root. Returns the axes."""
        names, first, anywhere = zip(*self.ranked()[:_MAX_LISTED], strict=True)
        ax, lines = chart_axes(ax, (6.4, 1.7 + 0.24 * len(names))), range(len(names))
        ax.barh(lines, anywhere, 0.72, color=tint(SKY, 0.55), label="used anywhere")
        ax.barh(lines, first, 0.72, color=BLUE, label="asked first")
        ax.set_yticks(lines, [shortened(printable(name), Font(9), 170) for name in names], color=INK)
        as_typed(*ax.get_yticklabels())
        ax.set(xlim=(0, 1), ylim=(len(names) - 0.4, -0.6), xlabel="share of the trees")
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.grid(axis="x", color=GRID)
        ax.legend(
            loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, fontsize=9, borderaxespad=0
        )
        ax.set_title(
            "\n".join(wrapped(self.summary, Font(8), 320, 4)), loc="left", fontsize=8, color=MUTED, pad=22
        )
        return ax


def stability(
    model: Any,
    X: Any,
    y: Any,
    *,
    refits: int = 20,
    fraction: float = 0.5,
    test: tuple | None = None,
    sample_weight: Any = None,
    groups: Any = None,
    random_state: int | None = 0,
) -> Stability:
    """Fits the model again on random parts of its rows, and measures what recurs.

    Parts are drawn without replacement, since a repeated row would leak across the folds that prune the
    tree. Predictions are compared on `test=(X, y)`, or else on the rows that both trees left out. Rows of
    one of `groups` are drawn together. Print the result, or call its `plot()`.
    """
    check_count("refits", refits, 2, optional=False)
    if not isinstance(fraction, Real) or not 0 < fraction < 1:
        raise ValueError(f"fraction must be between 0 and 1, got {fraction!r}.")
    refitter = Refitter(model, X, y, sample_weight, groups)
    held_out = None if test is None else refitter.read_test(test)
    return measure_stability(refitter, refits, fraction, held_out, np.random.default_rng(random_state))


def measure_stability(
    refitter: Refitter, refits: int, fraction: float, held_out: Sample | None, random: np.random.Generator
) -> Stability:
    masks = [refitter.shuffled(random) < fraction for _ in range(refits)]
    judged = held_out or refitter.sample
    unseen = [judged.weight if held_out else judged.weight * ~(a | b) for a, b in pairwise(masks)]
    if not masks[0].any() or not any(weight.any() for weight in unseen):
        raise ValueError(
            f"There are too few rows to fit on {share_text(fraction)} of them and test on the rest."
        )
    names = refitter.model.schema.names
    roots, columns = Counter[str](), Counter(dict.fromkeys(names, 0))
    n_leaves, differences, previous = [], [], None
    for mask, weight in zip(masks, [np.zeros(0), *unseen], strict=True):
        refitted = refitter.fit(mask)
        roots[" & ".join(names[at] for at in _asked(refitted, 1)) or NO_SPLIT] += 1
        columns.update(names[at] for at in _asked(refitted, None))
        n_leaves.append(refitted.tree.n_leaves)
        answers = refitter.answers(refitted, judged.cells)
        if previous is not None and weight.any():
            differences.append(refitter.mismatch(previous, answers, weight))
        previous = answers
    return Stability(
        {name: count / refits for name, count in roots.most_common()},
        {name: count / refits for name, count in columns.most_common()},
        float(np.mean(differences)),
        tuple(n_leaves),
        fraction,
        refitter.model.target.classes is not None,
    )


def _asked(model: Model, n_nodes: int | None) -> list[int]:
    """The columns that the first nodes ask about. Surrogates do not count."""
    tree = model.tree
    inner = tree.nodes[:n_nodes][~tree.is_leaf[:n_nodes]]
    return np.unique(question_columns(tree, tree.questions[inner["question"]])[0]).tolist()
