"""The loss of one row under a given prediction."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import signed, subroutine
from splitwood.criteria.objective import Objective
from splitwood.criteria.protocol import ABSOLUTE, CUSTOM, ENTROPY, ERRORS, GINI, POISSON
from splitwood.criteria.vector import poisson_excess
from splitwood.intrinsics import call_address


class RowLoss(NamedTuple):
    measure: int
    targets: np.ndarray  # (rows, outputs) as float64, classes too
    address: int = 0  # of a user's compiled function


def row_loss_of(objective: Objective, measure: int) -> RowLoss:
    """`measure` on the objective's targets. A user's loss on classes is scored by Brier's."""
    targets = np.require(objective.targets, np.float64, ["C", "W"])
    if measure != CUSTOM:
        return RowLoss(measure, targets)
    if objective.n_classes is not None:
        return RowLoss(GINI, targets)
    if objective.compiled.row_loss is None:
        raise ValueError(
            f"criterion: {objective.loss!r} needs row_loss=, since cross-validation and monotonic_cst "
            "score predictions that are not a node's own best constant."
        )
    return RowLoss(CUSTOM, targets, objective.compiled.row_loss.address)


@subroutine
def row_loss(scorer: RowLoss, measure: int, row: int, prediction: np.ndarray) -> float:
    """The mean over outputs, for a `prediction` of shape (outputs, classes). GINI gives the Brier score."""
    if measure == CUSTOM:
        return call_address(scorer.address, scorer.targets[row], prediction)
    total = 0.0
    for output in range(len(prediction)):
        target, shares = scorer.targets[row, output], prediction[output]
        if measure == GINI:
            for label in range(len(shares)):
                total += (shares[label] - (label == target)) ** 2
        elif measure == ERRORS:
            commonest = 0
            for label in range(len(shares)):
                commonest = label if shares[label] > shares[commonest] else commonest
            total += commonest != target
        elif measure == ENTROPY:
            total -= np.log2(max(shares[signed(target)], 1e-300))
        elif measure == POISSON:
            total += poisson_excess(target, target - shares[0]) if target != shares[0] else 0.0
        else:
            total += abs(target - shares[0]) if measure == ABSOLUTE else (target - shares[0]) ** 2
    return total / len(prediction)
