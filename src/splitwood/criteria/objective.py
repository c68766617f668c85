"""The targets, weights and loss of one fit, and the criterion that suits them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splitwood.criteria.class_losses import n_log_n
from splitwood.criteria.classes import Classes
from splitwood.criteria.custom import CompiledLoss, Loss, compile_loss
from splitwood.criteria.mean import WIDEST_STRAY, Mean
from splitwood.criteria.median import Median
from splitwood.criteria.protocol import ABSOLUTE, CUSTOM, ENTROPY, ERRORS, GINI, POISSON, SQUARED, Criterion
from splitwood.criteria.two_classes import TwoClasses
from splitwood.criteria.vector import Vector

CLASS_MEASURES = {
    "gini": GINI,
    "entropy": ENTROPY,
    "log_loss": ENTROPY,
    "gain_ratio": ENTROPY,
    "misclassification": ERRORS,
}
NUMBER_MEASURES = {
    "squared_error": SQUARED,
    "friedman_mse": SQUARED,  # it ranks splits as squared error does
    "absolute_error": ABSOLUTE,
    "poisson": POISSON,
}

# Past this ratio of weights, total minus left loses the small ones.
_WIDE_WEIGHTS = 1e6
_WIDE_TERMS = 1e12  # the same for a Loss: a term's total over one row's
_MOST_STRAYS = 0.001  # the share of the rows that may be lighter all the same

_MOST_TABULATED = 2**18  # rows; larger nodes score too few cuts for a logarithm to matter


@dataclass(frozen=True, eq=False)
class Objective:
    loss: str | Loss
    targets: np.ndarray  # (rows, outputs): class positions, or float64
    n_classes: np.ndarray | None = None  # for each output
    weights: np.ndarray | None = None
    divides: bool = False  # fractional cases need masses even where rows have no weights
    wide: bool = False  # these rows are part of a table whose weights are wide

    @cached_property
    def measure(self) -> int:
        return CUSTOM if isinstance(self.loss, Loss) else (CLASS_MEASURES | NUMBER_MEASURES)[self.loss]

    @cached_property
    def value_shape(self) -> tuple[int, int]:
        return self.targets.shape[1], 1 if self.n_classes is None else int(self.n_classes.max())

    @cached_property
    def compiled(self) -> CompiledLoss:
        assert isinstance(self.loss, Loss)
        return compile_loss(self.loss, self.value_shape[1])

    @cached_property
    def criterion(self) -> Criterion:
        """The fastest criterion that is exact for these rows, with a target for each row."""
        n_outputs, n_values = self.value_shape
        light = np.zeros(0) if self.weights is None else _light_weights(self.weights)
        wide = self.wide or (self.weights is not None and len(light) > 0 and is_wide(self.weights))
        if self.measure == ABSOLUTE:
            return Median.of_rows(self.targets, self._masses())
        masses = self._masses() if self.weights is not None or self.divides else None
        if n_outputs == 1 and self.measure == SQUARED and not wide:
            targets = np.require(self.targets[:, 0], np.float64, ["C", "W"])
            return Mean(targets, masses, float(np.average(targets, weights=self.weights)))
        if n_outputs == 1 and self.measure in (GINI, ENTROPY, ERRORS):
            # TwoClasses finds the first class by subtraction, which loses even a stray light row.
            if n_values == 2 and not wide and not len(light):
                return TwoClasses(self.targets[:, 0].astype(np.uint8), masses, self.measure)
            slots = self.targets[:, 0].astype(np.uint32) + np.uint32(2)
            table = n_log_n(_MOST_TABULATED if self.measure == ENTROPY and masses is None else 0)
            return Classes(slots, masses, self.measure, wide, np.empty((2 + n_values, 2)), table)
        return self._vector(wide)

    def _masses(self) -> np.ndarray:
        masses = np.ones((len(self.targets), 2))
        if self.weights is not None:
            masses[:, 0] = self.weights
        return masses

    def _vector(self, wide: bool) -> Vector:
        if self.measure == CUSTOM:
            terms = self.compiled.all_terms(self.targets[:, 0].astype(np.float64))
            if not np.isfinite(terms).all():
                row = int(np.argmin(np.isfinite(terms).all(axis=1)))
                raise ValueError(
                    f"criterion: the terms of {self.loss!r} are not finite for the target in row {row}."
                )
            wide = wide or _are_swamped(terms)
            addresses = self.compiled.loss.address, self.compiled.constant.address
            return Vector(terms, self._masses(), CUSTOM, wide, np.array([2 + terms.shape[1]]), *addresses)
        if self.n_classes is not None:
            ends = np.cumsum(self.n_classes, dtype=np.int64)
            terms = np.zeros((len(self.targets), ends[-1]))
            np.put_along_axis(terms, self.targets + (ends - self.n_classes), 1.0, axis=1)
        else:
            ends = np.arange(self.targets.shape[1]) + 1
            terms = np.tile(self.targets, 2 if self.measure == POISSON else 1)
        # Poisson must tell a side whose targets sum to zero from one that is left with rounding error.
        from_the_right = wide or (self.measure == POISSON and not _sums_are_exact(self))
        return Vector(
            np.require(terms, np.float64, ["C", "W"]), self._masses(), self.measure, from_the_right, ends + 2
        )


def _light_weights(weights: np.ndarray) -> np.ndarray:
    return weights[(weights > 0) & (weights < weights.max() / _WIDE_WEIGHTS)]


def is_wide(weights: np.ndarray) -> bool:
    """Whether light rows go beyond the few strays that any large sample has, and its total still shows."""
    light = _light_weights(weights)
    are_many = len(light) > _MOST_STRAYS * np.count_nonzero(weights)
    return bool(are_many or weights.sum() > WIDEST_STRAY * light.min(initial=np.inf))


def _are_swamped(terms: np.ndarray) -> bool:
    """Whether more than a stray few of some term would be lost if they were taken from its total."""
    for sizes in map(np.abs, terms.T):
        if np.count_nonzero((sizes > 0) & (sizes < sizes.sum() / _WIDE_TERMS)) > len(sizes) / 100:
            return True
    return False


def _sums_are_exact(objective: Objective) -> bool:
    whole = bool((objective.targets == np.floor(objective.targets)).all()) and objective.targets.sum() < 2**53
    return whole and objective.weights is None and not objective.divides


def for_worker(criterion: Criterion) -> Criterion:
    """The criterion with scratch space of its own, for one more thread."""
    return (
        criterion._replace(scratch=np.zeros_like(criterion.scratch))
        if hasattr(criterion, "scratch")
        else criterion
    )
