"""A tree's leaves as features for another model."""

from collections import Counter
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from splitwood.estimators.input_features import input_names
from splitwood.export.options import renamed
from splitwood.threads import Workers
from splitwood.tree.divided import arrivals
from splitwood.tree.rules import leaf_order, rules
from splitwood.tree.walk import apply


class LeafEncoder(TransformerMixin, BaseEstimator):
    """Fits a clone of `tree`, and turns each row into a sparse indicator of its leaf.

    There is a column for each leaf, in the order of `rules()`, and its name is the leaf's rule.
    A row that `missing="fractional"` divides has its share in each leaf that it reaches.

    Attributes: `tree_`, the fitted clone; `leaves_`, each column's leaf as `apply` numbers it.
    """

    def __init__(self, tree: Any) -> None:
        self.tree = tree

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if not hasattr(type(self.tree), "pruning_path_"):
            kind = f"{type(self.tree).__module__}.{type(self.tree).__name__}"
            raise TypeError(f"tree must be a splitwood classifier or regressor, got {kind}.")
        self.tree_ = clone(self.tree).fit(X, y, sample_weight=sample_weight)
        self.leaves_ = leaf_order(self.tree_.model_.tree)
        self._columns = np.zeros(self.tree_.model_.tree.node_count, np.int32)
        self._columns[self.leaves_] = np.arange(len(self.leaves_))
        return self

    def transform(self, X: Any) -> csr_matrix:
        check_is_fitted(self)
        tree, cells = self.tree_.model_.tree, self.tree_.model_.cells(X)
        if tree.divides:
            start, leaves, shares = arrivals(tree, cells, np.arange(cells.n_rows))
        else:
            with Workers(self.tree_.n_jobs) as workers:
                leaves = apply(tree, cells, workers)
            start, shares = np.arange(cells.n_rows + 1), np.ones(cells.n_rows)
        matrix = csr_matrix((shares, self._columns[leaves], start), shape=(cells.n_rows, len(self.leaves_)))
        matrix.sort_indices()
        return matrix

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The rules. `input_features` names the columns, if those at fit had no names."""
        check_is_fitted(self)
        model = self.tree_.model_
        found = rules(renamed(model, input_names(model.schema, input_features)))
        # Two leaves read alike if only their unmentioned missing values or unseen levels differ.
        counts = Counter(rule.text for rule in found)
        return np.array(
            [rule.text + f" [leaf {rule.leaf}]" * (counts[rule.text] > 1) for rule in found], object
        )

    @property
    def n_features_in_(self) -> int:
        return self.tree_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.tree_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if isinstance(self.tree, BaseEstimator):
            tags.input_tags = get_tags(self.tree).input_tags
        return tags
