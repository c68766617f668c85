"""The folds of cross-validation."""

from typing import Any, NamedTuple

import numpy as np

from splitwood.criteria.objective import Objective
from splitwood.prune.dealing import dealt, fold_count


class Fold(NamedTuple):
    training: np.ndarray  # a mask of the rows
    held_out: np.ndarray  # positions


def make_folds(cv: Any, objective: Objective, groups: Any) -> list[Fold]:
    """Rows of weight zero are in no fold. A table of one row has no folds."""
    n_rows = len(objective.targets)
    present = np.ones(n_rows, np.bool_) if objective.weights is None else objective.weights > 0
    if isinstance(cv, int | np.integer):
        return _shuffled(int(cv), objective, present)
    targets = objective.targets[:, 0] if objective.targets.shape[1] == 1 else objective.targets
    pairs = cv.split(np.empty((n_rows, 0)), targets, groups) if hasattr(cv, "get_n_splits") else cv
    folds = []
    for number, pair in enumerate(pairs):
        masks = np.zeros((2, n_rows), np.bool_)
        try:
            training, held_out = pair
            masks[0, training], masks[1, held_out] = True, True
        except (IndexError, TypeError, ValueError):
            raise ValueError(
                f"cv: fold {number} is not a pair of lists of positions below {n_rows}."
            ) from None
        if (masks[0] & masks[1]).any():
            raise ValueError(f"cv: fold {number} holds out rows that it also trains on.")
        if (masks & present).any(axis=1).all():
            folds.append(Fold(masks[0], np.flatnonzero(masks[1] & present)))
    if not folds:
        raise ValueError("cv gives no fold that has both training rows and held-out rows.")
    return folds


def _shuffled(n_folds: int, objective: Objective, present: np.ndarray) -> list[Fold]:
    n_rows = int(present.sum())
    labels = None if objective.n_classes is None else objective.targets[present, 0]
    n_folds = fold_count(n_folds, n_rows, None if labels is None else np.bincount(labels))
    numbers = np.full(len(present), -1, np.int32)
    numbers[present] = dealt(n_rows, labels, n_folds)
    return [
        Fold(present & (numbers != fold), np.flatnonzero(numbers == fold))
        for fold in range(n_folds * (n_folds > 1))
    ]
