"""The pruning curve: loss against the size of the tree."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from splitwood.export.colours import BLUE, INK, MUTED, ORANGE
from splitwood.plot.axes import count_scale, curve_axes
from splitwood.plot.key import leaves_text, short_number
from splitwood.prune.resizing import links_of
from splitwood.tree.model import Model, PruningPath, as_model

_MAX_POINTS = 200
_LOSS_NAMES = {"gini": "Gini", "gain_ratio": "entropy", "log_loss": "entropy", "poisson": "Poisson deviance"}


def plot_pruning(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draws the loss of each subtree on the pruning path, marks the model's own, and returns the axes.

    The cross-validated curve is there if the model was fitted with `ccp_alpha="cv"` or `"cv-1se"`.
    """
    return draw_path(as_model(model), path_of(model), ax)


def path_of(fitted: Any) -> PruningPath:
    """An estimator's path goes on to the unpruned tree, which a bare model does not keep."""
    if isinstance(fitted, Model):
        return fitted.pruning_path or links_of(fitted, None).path
    return fitted.pruning_path_


def draw_path(model: Model, path: PruningPath, ax: Axes | None) -> Axes:
    training_name, cv_name = _loss_names(model)
    ax = curve_axes(
        ax, "leaves", training_name if path.cv_loss is None or cv_name == training_name else "loss"
    )
    n_leaves, shown = model.tree.n_leaves, _thinned(path, model.tree.n_leaves)
    leaves = path.leaves[shown]
    dots: dict[str, Any] = {"marker": "o" if len(shown) <= 40 else "", "markersize": 3.5}
    names = [f" ({name})" * (ax.get_ylabel() == "loss") for name in (training_name, cv_name)]
    ax.plot(
        leaves, path.training_loss[shown], color=ORANGE, linestyle="--", label="training" + names[0], **dots
    )
    if path.cv_loss is not None and path.cv_standard_error is not None:
        loss, error = path.cv_loss[shown], path.cv_standard_error[shown]
        ax.plot(leaves, loss, color=BLUE, label=f"cross-validation{names[1]} ± 1 s.e.", **dots)
        if leaves.max() > _MAX_POINTS and loss.max() > 10 * loss.min() > 0:
            # The first few splits would flatten the part of the curve in which a size is chosen.
            ax.set_ylim(0, max(5 * loss.min(), 1.2 * loss[np.abs(leaves - n_leaves).argmin()]))
        ax.fill_between(leaves, loss - error, loss + error, color=BLUE, alpha=0.18, linewidth=0)
    ax.axvline(n_leaves, color=MUTED, linewidth=1)
    position = np.log(n_leaves) / np.log(max(leaves.max(), n_leaves, 2))
    ax.annotate(
        f"this tree: {leaves_text(n_leaves)}"
        + f", alpha {model.ccp_alpha:.3g}" * bool(model.ccp_alpha > 1e-300),
        (n_leaves, 1),
        (0, 4),
        xycoords=ax.get_xaxis_transform(),
        textcoords="offset points",
        horizontalalignment="left" if position < 0.25 else "center" if position < 0.75 else "right",
        color=INK,
        fontsize=9,
    )
    count_scale(ax, leaves.max())
    ax.yaxis.set_major_formatter(lambda loss, _: short_number(loss))
    ax.legend(edgecolor="none", framealpha=0.92, fontsize=9, loc="best")
    return ax


def _thinned(path: PruningPath, n_leaves: int) -> np.ndarray:
    """Places on the path that are spread evenly along the axis, with the model's own."""
    steps = np.floor(np.log(path.leaves) / np.log(path.leaves.max() + 1) * _MAX_POINTS)
    return np.union1d(np.unique(steps, return_index=True)[1], np.flatnonzero(path.leaves == n_leaves))


def _loss_names(model: Model) -> tuple[str, str]:
    """What training and cross-validation measure. Gini is the Brier score of the training rows."""
    if model.parameters.get("ccp_risk") == "error":
        return "share misclassified", "share misclassified"
    classifies = model.target.classes is not None
    criterion = model.parameters.get("criterion", "gini" if classifies else "squared_error")
    name = (
        _LOSS_NAMES.get(criterion, criterion.replace("_", " ")) if isinstance(criterion, str) else "own loss"
    )
    if name == "Gini":
        return "Brier score", "Brier score"
    return name, "Brier score" if classifies else name
