"""The tree for classes."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, metadata_routing

from splitwood.criteria.custom import Loss
from splitwood.criteria.objective import Objective
from splitwood.distributed.detection import is_dask, lazily
from splitwood.estimators.base import BaseTree
from splitwood.estimators.class_weights import with_class_weight
from splitwood.table.schema import Target
from splitwood.table.target import read_classes
from splitwood.threads import Workers


@dataclass(kw_only=True, eq=False, repr=False)
class DecisionTreeClassifier(ClassifierMixin, BaseTree):
    """A decision tree for classes, on a table with numbers, text, dates and gaps.

    It takes every parameter of scikit-learn's, with the same default and meaning. The commonest additions:

    ccp_alpha : "cv" prunes by cross-validation, and "cv-1se" takes the smallest tree that is about as good.
    criterion : also "misclassification", "gain_ratio" or a `splitwood.Loss`.
    missing : "learned", "surrogate" or "fractional".
    search : "greedy", "refined" or "optimal".

    docs/reference.md describes every parameter, method and fitted attribute.
    """

    criterion: str | Loss = "gini"
    class_weight: Any = None

    __metadata_request__predict_proba = {"check_input": metadata_routing.UNUSED}  # noqa: RUF012
    _classifies: ClassVar[bool] = True

    def predict_proba(self, X: Any, check_input: bool = True) -> Any:
        """Each row's class shares, in the order of `classes_`; a list of such arrays for several outputs."""
        model = self._model
        if is_dask(X):
            shares = lazily().probabilities(model, X, self.n_jobs)
        else:
            with Workers(self.n_jobs) as workers:
                shares = model.probabilities(model.cells_to_walk(X), workers)
        return shares[0] if len(shares) == 1 else shares

    def predict_log_proba(self, X: Any) -> Any:
        shares = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return [np.log(output) for output in shares] if isinstance(shares, list) else np.log(shares)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that are predicted rightly."""
        if is_dask(X):
            return lazily().score(self._model, X, y, sample_weight)
        return super().score(X, y, sample_weight)

    @property
    def classes_(self) -> Any:
        classes = self._model.target.classes or ()
        return classes[0] if len(classes) == 1 else list(classes)

    @property
    def n_classes_(self) -> Any:
        return self.tree_.n_classes[0] if self.n_outputs_ == 1 else self.tree_.n_classes

    def _objective(self, y: Any, n_rows: int, weights: np.ndarray | None) -> tuple[Target, Objective]:
        target, codes = read_classes(y, n_rows)
        assert target.classes is not None
        if self.class_weight is not None:
            weights = with_class_weight(self.class_weight, target.classes, codes, weights)
        n_classes = np.array([len(classes) for classes in target.classes], np.intp)
        return target, Objective(self.criterion, codes, n_classes, weights, self.missing == "fractional")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
