"""What the classifier and the regressor share."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass, fields
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Bunch, Tags, metadata_routing

from splitwood.criteria.custom import Loss
from splitwood.criteria.objective import Objective
from splitwood.distributed.detection import is_dask, lazily
from splitwood.estimators.fitting import Training, fit_model
from splitwood.estimators.parameters import check_parameters, max_features_of
from splitwood.prune.resizing import links_of, resized
from splitwood.table.convert import learn_schema
from splitwood.table.schema import Schema, Target
from splitwood.table.target import read_weights
from splitwood.threads import Workers
from splitwood.tree.importance import feature_importances
from splitwood.tree.model import Model, PruningPath
from splitwood.tree.path import decision_path
from splitwood.tree.tree import Tree
from splitwood.tree.walk import apply

if TYPE_CHECKING:
    from splitwood.tree.rules import Rule

_NOT_METADATA = {"check_input": metadata_routing.UNUSED}


@dataclass(kw_only=True, eq=False, repr=False)
class BaseTree(MultiOutputMixin, BaseEstimator, ABC):
    """`check_input` is taken so that scripts written for scikit-learn run. Kernels check no bounds, so input
    is checked whatever it says."""

    criterion: str | Loss
    splitter: str = "best"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = None
    random_state: int | np.random.RandomState | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float | str = 0.0
    monotonic_cst: Any = None
    max_bins: int = 255
    search: str = "greedy"
    time_limit: float | None = None
    max_leaf_error: float = 0.0
    cv: Any = 5
    ccp_risk: str = "impurity"
    shrinkage: float | str = 0.0
    categorical_features: Any = "from_dtype"
    missing: str = "learned"
    max_surrogates: int = 5
    predicates: tuple[str, ...] = ("axis",)
    max_terms: int = 3
    multiway: bool = False
    n_jobs: int | None = None
    verbose: bool = False

    __metadata_request__fit = _NOT_METADATA
    __metadata_request__predict = _NOT_METADATA
    _classifies: ClassVar[bool]

    @abstractmethod
    def _objective(self, y: Any, n_rows: int, weights: np.ndarray | None) -> tuple[Target, Objective]: ...

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True, *, groups: Any = None
    ) -> Self:
        """Grows the tree on a table as it is, and prunes it. `groups` goes to a splitter passed as `cv`."""
        parameters = {field.name: getattr(self, field.name) for field in fields(self)}
        check_parameters(parameters, self._classifies)
        self._unpruned: Tree | None
        if is_dask(X):
            from splitwood.estimators.on_dask import fit_on_dask

            data = X, y, sample_weight
            self.model_, self._unpruned = fit_on_dask(data, groups, parameters, self._classifies)
            return self
        schema, cells = learn_schema(X, self.categorical_features)
        target, objective = self._objective(y, cells.n_rows, read_weights(sample_weight, cells.n_rows))
        self.model_, self._unpruned = fit_model(
            Training(schema, cells, target, objective, groups), parameters
        )
        return self

    def predict(self, X: Any, check_input: bool = True) -> np.ndarray:
        """The class or the number for each row."""
        model = self._model
        if is_dask(X):
            return lazily().predict(model, X, self.n_jobs)
        with Workers(self.n_jobs) as workers:
            return model.predict(model.cells_to_walk(X), workers)

    def apply(self, X: Any, check_input: bool = True) -> np.ndarray:
        """Each row's leaf. A divided row follows the heaviest branch."""
        model = self._model
        if is_dask(X):
            return lazily().leaves(model, X, self.n_jobs)
        with Workers(self.n_jobs) as workers:
            return apply(model.tree, model.cells_to_walk(X), workers)

    def decision_path(self, X: Any, check_input: bool = True) -> Any:
        """A sparse matrix of rows by nodes: 1 where a row passes, or the share of a divided row that does."""
        model = self._model
        with Workers(self.n_jobs) as workers:
            return decision_path(model.tree, model.cells(X), workers)

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """`ccp_alphas` and `impurities` of the unpruned tree that these parameters grow on these rows."""
        path = clone(self).set_params(ccp_alpha=0.0, shrinkage=0.0).fit(X, y, sample_weight).pruning_path_
        return Bunch(ccp_alphas=path.alpha, impurities=path.training_loss)

    def prune(self, alpha: float | None = None, max_leaves: int | None = None) -> Self:
        """A new model at another point of `pruning_path_`, with nothing regrown."""
        result = copy(self)
        result.model_ = model = resized(self._model, self._unpruned, alpha, max_leaves)
        return result.set_params(ccp_alpha=model.ccp_alpha, shrinkage=model.shrinkage)

    def rules(self) -> "list[Rule]":
        """One rule for each leaf, in the table's own names and levels."""
        from splitwood.tree.rules import rules

        return rules(self._model)

    def explain(self, X: Any) -> Any:
        """For each row, its path as a sentence, and each column's contribution to its prediction."""
        from splitwood.explain.explain import explain

        return explain(self._model, X)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model as JSON, which `splitwood.load` reads."""
        from splitwood.tree.model_file import save_model

        save_model(self._model, path)

    def get_depth(self) -> int:
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        return self.tree_.n_leaves

    @property
    def _model(self) -> Model:
        try:
            return self.model_
        except AttributeError:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            ) from None

    @property
    def tree_(self) -> Tree:
        return self._model.tree

    @property
    def schema_(self) -> Schema:
        return self._model.schema

    @property
    def n_features_in_(self) -> int:
        return len(self.schema_.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self.schema_.named:
            raise AttributeError("feature_names_in_ exists only where X had column names at fit.")
        return np.array(self.schema_.names, dtype=object)

    @property
    def n_outputs_(self) -> int:
        return self.tree_.n_outputs

    @property
    def max_features_(self) -> int:
        return max_features_of(self._model.parameters.get("max_features"), self.n_features_in_)

    @property
    def feature_importances_(self) -> np.ndarray:
        return feature_importances(self.tree_)

    @property
    def ccp_alpha_(self) -> float:
        return self._model.ccp_alpha

    @property
    def shrinkage_(self) -> float:
        return self._model.shrinkage

    @property
    def proven_optimal_(self) -> bool | None:
        return self._model.proven_optimal

    @property
    def pruning_path_(self) -> PruningPath:
        return self._model.pruning_path or links_of(self._model, self._unpruned).path

    def _repr_mimebundle_(self, **requested: Any) -> dict[str, str]:
        """A fitted model draws itself in a notebook."""
        if not hasattr(self, "model_"):
            return super()._repr_mimebundle_(**requested)
        from splitwood.plot.tree import tree_svg

        return {"text/plain": repr(self), "image/svg+xml": tree_svg(self.model_)}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
