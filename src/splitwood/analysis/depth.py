"""Error and instability against the depth of a tree."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from splitwood.analysis.refit import Refitter
from splitwood.export.colours import BLUE, GREEN, ORANGE
from splitwood.export.options import check_count
from splitwood.plot.axes import curve_axes
from splitwood.plot.sample import Sample
from splitwood.tree.model import Model

_ROUNDS = 5
_UNPRUNED = {
    "ccp_alpha": 0.0,
    "shrinkage": 0.0,
    "max_leaf_nodes": None,
    "search": "greedy",
    "time_limit": None,
}


class DepthCurve(NamedTuple):
    """Errors are shares of the rows or, in regression, mean squares over the target's variance."""

    depth: np.ndarray
    training_error: np.ndarray
    unseen_error: np.ndarray
    disagreement: np.ndarray


def plot_depth(
    model: Any,
    X: Any,
    y: Any,
    *,
    test: tuple | None = None,
    max_depth: int = 15,
    sample_weight: Any = None,
    groups: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draws error on seen and unseen rows, and the disagreement of two halves' trees, against depth.

    The trees are greedy and unpruned, with the model's other parameters. The unseen rows are `test=(X, y)`,
    or else come from five-fold cross-validation. Returns the axes.
    """
    check_count("max_depth", max_depth, 1, optional=False)
    refitter = Refitter(model, X, y, sample_weight, groups)
    curve = depth_curve(refitter, None if test is None else refitter.read_test(test), max_depth)
    classifies = refitter.model.target.classes is not None
    ax = curve_axes(ax, "depth", "share of rows" if classifies else "mean square, as a share of the variance")
    unseen = "cross-validation error" if test is None else "held-out error"
    ax.plot(curve.depth, curve.training_error, "o--", color=ORANGE, markersize=4, label="training error")
    ax.plot(curve.depth, curve.unseen_error, "o-", color=BLUE, markersize=4, label=unseen)
    ax.plot(
        curve.depth, curve.disagreement, "s:", color=GREEN, markersize=4, label="two halves' trees disagree"
    )
    ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.legend(frameon=False, fontsize=9, loc="best")
    return ax


def depth_curve(refitter: Refitter, held_out: Sample | None, max_depth: int) -> DepthCurve:
    """A greedy tree of less depth is the top of a deeper one, so each set of rows is fitted once."""
    sample, random = refitter.sample, np.random.default_rng(0)
    folds = np.floor(refitter.shuffled(random) * _ROUNDS)
    if len(np.unique(folds[folds < _ROUNDS])) < _ROUNDS:
        raise ValueError(f"plot_depth needs at least {_ROUNDS} rows, or groups.")

    def grown(rows: np.ndarray) -> Model:
        return refitter.fit(rows, max_depth=max_depth, **_UNPRUNED)

    whole = grown(sample.weight > 0)
    depths = range(1, max(whole.tree.max_depth, 1) + 1)

    def answers(model: Model, depth: int, judged: Sample) -> np.ndarray:
        cut = replace(model, tree=model.tree.collapsed(model.tree.depth >= depth))
        return refitter.answers(cut, judged.cells)

    def errors(model: Model, judged: Sample) -> list[float]:
        return [refitter.mismatch(answers(model, at, judged), judged.targets, judged.weight) for at in depths]

    unseen, disagreement, weights = [], [], []
    for fold in range(_ROUNDS):
        judged = held_out or sample._replace(weight=sample.weight * (folds == fold))
        rows = (sample.weight > 0) & ((folds != fold) | (held_out is not None))
        places = refitter.shuffled(random)
        first_half = places < np.median(places[rows])
        halves = grown(rows & first_half), grown(rows & ~first_half)
        pairs = ([answers(half, depth, judged) for half in halves] for depth in depths)
        disagreement.append([refitter.mismatch(first, second, judged.weight) for first, second in pairs])
        unseen.append(errors(whole if held_out else grown(rows), judged))
        weights.append(judged.weight.sum())
    means = (np.average(curves, axis=0, weights=weights) for curves in (unseen, disagreement))
    return DepthCurve(np.array(depths), np.array(errors(whole, sample)), *means)
