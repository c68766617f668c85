"""Rows dealt out to the folds of cross-validation, in memory or in each partition."""

import numpy as np


def fold_count(asked: int, n_rows: int, class_counts: np.ndarray | None) -> int:
    """Each fold holds out some of each class. A class of one row cannot be shared, whatever k is."""
    most = min(asked, n_rows)
    return most if class_counts is None else int(class_counts.min(initial=most, where=class_counts > 1))


def dealt(n_rows: int, labels: np.ndarray | None, n_folds: int, seed: int = 0) -> np.ndarray:
    """Each row's fold. Shuffled rows go to the folds in turn, class by class, starting at fold `seed`."""
    folds = np.zeros(n_rows, np.min_scalar_type(n_folds))
    if n_folds > 1:
        rows = np.random.default_rng(seed).permutation(n_rows)
        if labels is not None:  # narrow integers sort in linear time
            rows = rows[np.argsort(labels.astype(np.min_scalar_type(labels.max()))[rows], kind="stable")]
        folds[rows] = np.arange(seed, seed + n_rows) % n_folds
    return folds
