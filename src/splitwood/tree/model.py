"""A fitted model: the tree with all that is needed to apply and show it, and no scikit-learn."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from splitwood.table.cells import Cells
from splitwood.table.convert import apply_schema, read_rows
from splitwood.table.loose import LooseColumns
from splitwood.table.schema import Schema, Target
from splitwood.threads import ONE_THREAD, Workers
from splitwood.tree.tree import Tree
from splitwood.tree.walk import predicted

# Class shares this close differ by rounding alone, and the first of the classes is predicted.
TIE = 1e-12


@dataclass(frozen=True, eq=False)
class PruningPath:
    """The nested subtrees, from the largest to the root. Losses are means over the training weight."""

    alpha: np.ndarray
    leaves: np.ndarray
    training_loss: np.ndarray
    # The rest come from cross-validation, and are None without it.
    cv_loss: np.ndarray | None = None
    cv_standard_error: np.ndarray | None = None
    cv_score: np.ndarray | None = None  # accuracy or R², pooled over the held-out rows


@dataclass(frozen=True, eq=False)
class Model:
    tree: Tree
    schema: Schema
    target: Target
    parameters: dict[str, Any] = field(default_factory=dict)  # the estimator's, as they were at fit
    ccp_alpha: float = 0.0  # the values that were used, where the parameters say "cv"
    shrinkage: float = 0.0
    pruning_path: PruningPath | None = None  # kept where it was cross-validated
    proven_optimal: bool | None = None  # None unless search="optimal"

    def cells(self, X: Any) -> Cells:
        """The user's rows as training saw them. Only the columns that the tree uses are read."""
        return apply_schema(self.schema, X, self.tree.used_columns)

    def cells_to_walk(self, X: Any) -> Cells | LooseColumns:
        """The same in the quickest form, which only `apply` and the predictions can read."""
        return read_rows(self.schema, X, self.tree.used_columns, may_be_loose=not self.tree.divides)

    def predict(self, cells: Cells | LooseColumns, workers: Workers = ONE_THREAD) -> np.ndarray:
        """Classes or numbers: one for each row, or a row of them where there are several outputs."""
        return predicted(self.tree, cells, self.node_predictions, workers, self._predictions_of)

    def probabilities(self, cells: Cells | LooseColumns, workers: Workers = ONE_THREAD) -> list[np.ndarray]:
        """Each output's class shares, as (rows, classes)."""
        shares = predicted(self.tree, cells, self.tree.value, workers)
        return [shares[:, output, :count] for output, count in enumerate(self.tree.n_classes)]

    @cached_property
    def node_predictions(self) -> np.ndarray:
        """What each node would predict as a leaf."""
        return self._predictions_of(self.tree.value)

    def _predictions_of(self, values: np.ndarray) -> np.ndarray:
        if self.target.classes is None:
            outputs = list(values[:, :, 0].T)
        else:
            outputs = [classes[commonest(values[:, at])] for at, classes in enumerate(self.target.classes)]
        if len(outputs) == 1:
            return outputs[0]
        alike = len({output.dtype.kind for output in outputs}) == 1
        return np.stack(outputs, axis=1, dtype=None if alike else object)


def commonest(shares: np.ndarray) -> np.ndarray:
    """The position of the predicted class, along the last axis."""
    most = np.asfortranarray(shares).max(axis=-1, keepdims=True)  # NumPy is slow along short rows
    return (shares >= most - TIE).argmax(axis=-1)


def as_model(fitted: Any) -> Model:
    """The model itself, or the one inside a fitted estimator."""
    model = fitted if isinstance(fitted, Model) else getattr(fitted, "model_", None)
    if isinstance(model, Model):
        return model
    if hasattr(type(fitted), "pruning_path_"):
        return fitted._model  # which raises scikit-learn's NotFittedError
    raise TypeError(
        f"Expected a fitted splitwood tree, got {type(fitted).__module__}.{type(fitted).__name__}."
    )
