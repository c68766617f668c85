"""Choosing a few features for a node's response, and the direction among them that best divides it."""

import numpy as np

from splitwood.compiled import inline, subroutine
from splitwood.split.sample import Sample, weighted_dot

_NEWTON_STEPS = 5
_RIDGE = 0.3


@subroutine
def select_columns(features: np.ndarray, sample: Sample, most: int, bar: float) -> np.ndarray:
    """Forward selection. `features` is (columns, features of each, rows).

    A column after the first must explain `bar` times what one of noise would for each of its features.
    """
    n_columns, per_column, size = features.shape
    left, residual, weights = features.copy(), sample.response.copy(), sample.weights
    chosen, count = np.empty(most, np.int64), 0
    while count < most:
        best, best_gain = -1, bar * weighted_dot(residual, residual, weights) / size if count else -1.0
        for column in range(n_columns):
            gain, varies = 0.0, False
            for part in range(per_column):
                spread = weighted_dot(left[column, part], left[column, part], weights)
                if spread > 1e-6 * size:
                    gain = gain + weighted_dot(left[column, part], residual, weights) ** 2 / spread
                    varies = True
            if varies and gain > best_gain * (1 + 1e-9):
                best, best_gain = column, gain
        if best < 0:
            break
        chosen[count], count = best, count + 1
        for part in range(per_column * (count < most)):
            taken = left[best, part].copy()
            spread = weighted_dot(taken, taken, weights)
            for column in range(n_columns * (spread > 1e-6 * size)):
                for other in range(per_column):
                    _remove(left[column, other], taken, weights, spread)
            if spread > 1e-6 * size:
                _remove(residual, taken, weights, spread)
    return chosen[:count]


@subroutine
def _remove(values: np.ndarray, direction: np.ndarray, weights: np.ndarray, spread: float) -> None:
    slope = weighted_dot(values, direction, weights) / spread
    for at in range(len(values)):
        values[at] -= slope * direction[at]


@subroutine
def fit_direction(features: np.ndarray, chosen: np.ndarray, sample: Sample) -> np.ndarray:
    """A coefficient for each feature of the chosen columns, and last the intercept.

    It is a ridge logistic fit of which side of its mean the response lies, each row weighted by how far.
    """
    per_column, size = features.shape[1:]
    width = len(chosen) * per_column + 1
    design, stakes, total = np.ones((width, size)), np.empty(size), 1e-300
    for term in range(width - 1):
        for at in range(size):
            design[term, at] = features[chosen[term // per_column], term % per_column, at]
    for at in range(size):
        stakes[at] = sample.weights[at] * abs(sample.response[at])
        total += stakes[at] / size
    for at in range(size):
        stakes[at] /= total
    coefficients, system = np.zeros(width), np.empty((width, width + 1))
    odds, misses, curvatures = np.ones(size), np.empty(size), np.empty(size)
    for step in range(_NEWTON_STEPS):
        if step:  # the first step's coefficients are 0, and its odds even
            _fill_odds(design, coefficients, odds)
        for at in range(size):
            share = 1 / (1 + odds[at])
            misses[at] = stakes[at] * ((sample.response[at] > 0) - share)
            curvatures[at] = stakes[at] * share * (1 - share)
        for term in range(width):
            for other in range(term + 1):
                system[term, other] = system[other, term] = weighted_dot(
                    design[term], design[other], curvatures
                )
            system[term, term] += _RIDGE
            system[term, width] = (
                weighted_dot(design[term], design[width - 1], misses) - _RIDGE * coefficients[term]
            )
        _solve(system)
        for term in range(width):
            coefficients[term] += system[term, width]
    return coefficients


@inline
def _fill_odds(design: np.ndarray, coefficients: np.ndarray, odds: np.ndarray) -> None:
    """Each row's odds of the low side. `exp` has a loop of its own, so that the others use vectors."""
    for at in range(len(odds)):
        odds[at] = 0.0
    for term in range(len(coefficients)):
        coefficient, feature = coefficients[term], design[term]
        for at in range(len(odds)):
            odds[at] -= coefficient * feature[at]
    for at in range(len(odds)):
        odds[at] = np.exp(odds[at])


@subroutine
def _solve(system: np.ndarray) -> None:
    """Gauss-Jordan on a positive definite system, whose last column becomes the solution."""
    for pivot in range(len(system)):
        for slot in range(len(system), pivot - 1, -1):
            system[pivot, slot] /= system[pivot, pivot]
        for row in range(len(system)):
            factor = system[row, pivot] * (row != pivot)
            for slot in range(pivot, len(system) + 1):
                system[row, slot] -= factor * system[pivot, slot]
