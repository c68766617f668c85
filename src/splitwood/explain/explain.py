"""Why each row gets its prediction."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, overload

import numpy as np

from splitwood.collector import collector_paused
from splitwood.explain.contributions import add_contributions
from splitwood.explain.reasons import Narrator, Reason, Wording
from splitwood.explain.rows import Rows
from splitwood.tree.conditions import Conditions
from splitwood.tree.divided import row_blocks
from splitwood.tree.model import TIE, Model, as_model
from splitwood.tree.path import Trace, trace
from splitwood.tree.records import NO_ANSWER
from splitwood.tree.values import share_text
from splitwood.tree.walk import apply, predicted
from splitwood.tree.wording import outputs_text, prediction_text, support_text, target_text

_LEAVES_IN_A_SENTENCE = 3
_ROWS_WORDED_AT_ONCE = 1024


def explain(fitted: Any, X: Any) -> "Explanations":
    """An explanation for each row of X. Sentences and contributions are worked out when they are read."""
    model = as_model(fitted)
    return Explanations(model, Rows(model, X))


class _Story(NamedTuple):
    """What all rows with one path have in common."""

    wording: Wording
    leaves: dict[int, float]
    ending: str


class Explanations(Sequence["Explanation"]):
    """One `Explanation` for each row, and the numbers of all rows as arrays.

    `baseline + contributions.sum(axis=1)` is what `predict` gives in regression and `predict_proba` in
    classification. Like `predict_proba`, a classifier with several outputs gives a list of each.
    """

    def __init__(self, model: Model, rows: Rows) -> None:
        self._model, self._rows = model, rows
        self._conditions = Conditions(model)
        self._narrator = Narrator(model.tree, self._conditions)
        self._stories: dict[bytes, _Story] = {}
        self._target = target_text(model)
        self.columns = model.schema.names
        self.predictions = model.predict(rows.cells)
        self.leaves = apply(model.tree, rows.cells)

    def __len__(self) -> int:
        return len(self.leaves)

    @overload
    def __getitem__(self, row: int) -> "Explanation": ...
    @overload
    def __getitem__(self, row: slice) -> list["Explanation"]: ...
    def __getitem__(self, row: int | slice) -> Any:
        if isinstance(row, slice):
            return list(self._of_rows(np.arange(*row.indices(len(self)))))
        if not -len(self) <= row < len(self):
            raise IndexError(f"There is no row {row}: rows run from 0 to {len(self) - 1}.")
        return next(self._of_rows(np.array([range(len(self))[row]])))

    def __iter__(self) -> Iterator["Explanation"]:
        return self._of_rows(np.arange(len(self)))

    def __repr__(self) -> str:
        shown = [one.text for one in self[:10]]
        return "\n".join(shown + [f"... and {len(self) - 10:,} more rows"] * (len(self) > 10))

    @property
    def baseline(self) -> Any:
        """The root's mean or class shares."""
        return self._by_output(self._model.tree.value[0].copy())

    @cached_property
    def contributions(self) -> Any:
        """(rows, columns), with one more axis for classes, or for a regressor's several outputs."""
        tree = self._model.tree
        out = np.zeros((len(self), tree.n_features, tree.value[0].size))
        for rows in row_blocks(tree, np.arange(len(self))):
            add_contributions(tree, trace(tree, self._rows.cells, rows), out[rows[0] :])
        return self._by_output(out.reshape(*out.shape[:2], *tree.value.shape[1:]))

    @cached_property
    def _classes(self) -> np.ndarray:
        """For each row and output, the position of the predicted class; 0 in regression."""
        predictions, classes = self.predictions.reshape(len(self), -1), self._model.target.classes
        if classes is None:
            return np.zeros(predictions.shape, np.intp)
        return np.stack(
            [np.searchsorted(known, predictions[:, at]) for at, known in enumerate(classes)], axis=1
        )

    @cached_property
    def _values(self) -> np.ndarray:
        return predicted(self._model.tree, self._rows.cells, self._model.tree.value)

    def _by_output(self, values: np.ndarray) -> Any:
        if self._model.target.classes is None:
            outputs = values[..., 0]
            return outputs[..., 0][()] if self._model.tree.n_outputs == 1 else outputs
        parts = [values[..., at, :count] for at, count in enumerate(self._model.tree.n_classes)]
        return parts[0] if len(parts) == 1 else parts

    def _of_rows(self, rows: np.ndarray) -> Iterator["Explanation"]:
        for start in range(0, len(rows), _ROWS_WORDED_AT_ONCE):
            for block in row_blocks(self._model.tree, rows[start : start + _ROWS_WORDED_AT_ONCE]):
                yield from self._of_block(block)

    @collector_paused()
    def _of_block(self, rows: np.ndarray) -> list["Explanation"]:
        paths, found = trace(self._model.tree, self._rows.cells, rows), []
        steps, bounds = np.stack([paths.node, paths.rank], axis=1), paths.start.tolist()
        for at, row in enumerate(rows.tolist()):
            path = steps[bounds[at] : bounds[at + 1]].tobytes()
            if path not in self._stories:
                self._stories[path] = self._story(paths, slice(bounds[at], bounds[at + 1]), row)
            found.append(Explanation(self, row, self._stories[path]))
        return found

    def _story(self, paths: Trace, span: slice, row: int) -> _Story:
        model, tree, leaf = self._model, self._model.tree, int(self.leaves[row])
        nodes, ranks = paths.node[span], paths.rank[span]
        if not (tree.divides and (ranks[1:] == NO_ANSWER).any()):
            wording = self._narrator.wording(nodes[1:].tolist(), ranks[1:].tolist())
            return _Story(wording, {leaf: 1.0}, f"In training, leaf {leaf} had {support_text(model, leaf)}.")
        # The sentence follows the heaviest branches, as `apply` does, and then names the other leaves.
        main, rank_of = (
            self._conditions.lineage(leaf)[1:],
            dict(zip(nodes.tolist(), ranks.tolist(), strict=True)),
        )
        wording = self._narrator.wording(main, [rank_of[node] for node in main])
        ends = tree.is_leaf[nodes]
        found = zip(nodes[ends].tolist(), paths.share[span][ends].tolist(), strict=True)
        leaves = sorted(found, key=lambda pair: -pair[1])
        parts = [
            f"{share_text(share)} of leaf {end} ({prediction_text(model, end)}; {support_text(model, end)})"
            for end, share in leaves[:_LEAVES_IN_A_SENTENCE]
        ]
        if rest := leaves[_LEAVES_IN_A_SENTENCE:]:
            parts.append(f"{share_text(sum(share for _, share in rest))} from {len(rest)} more")
        return _Story(wording, dict(leaves), f"The answer is {', '.join(parts[:-1])} and {parts[-1]}.")


class Explanation:
    """One row's prediction and the reasons for it. It prints as a sentence.

    The numbers are about the predicted value or, in a classifier, the probability of the predicted class:
    `baseline + sum(contributions.values()) == score`. With several outputs, each of the three is a list.
    """

    __slots__ = ("_all", "_story", "row")

    def __init__(self, owner: Explanations, row: int, story: _Story) -> None:
        self._all, self.row, self._story = owner, row, story

    def __repr__(self) -> str:
        return self.text

    @property
    def text(self) -> str:
        model, wording = self._all._model, self._story.wording
        answer = outputs_text(model, self._all.predictions[self.row : self.row + 1].ravel().tolist())
        if model.tree.n_outputs == 1 and self._all._target:
            answer = f"{self._all._target} = {answer}"
        if len(self._story.leaves) > 1 and model.target.classes is not None and model.tree.n_outputs == 1:
            answer += f" (probability {share_text(self.score)})"
        reasons = wording.template.format(*self._all._rows.texts(self.row, wording.positions))
        return f"Predicts {answer}, because {reasons or 'the tree asks no question'}. {self._story.ending}"

    @property
    def prediction(self) -> Any:
        return self._all.predictions[self.row : self.row + 1].tolist()[0]

    @property
    def reasons(self) -> list[Reason]:
        return list(self._story.wording.reasons)

    @property
    def values(self) -> dict[str, Any]:
        """The row's own values in the columns that `reasons` read."""
        return {
            self._all.columns[at]: self._all._rows.value(self.row, at) for at in self._story.wording.positions
        }

    @property
    def leaf(self) -> int:
        """As `apply` gives it."""
        return int(self._all.leaves[self.row])

    @property
    def leaves(self) -> dict[int, float]:
        """The share of the row that reaches each leaf, largest first."""
        return dict(self._story.leaves)

    @property
    def n_rows(self) -> float:
        """The training rows in `leaf`."""
        return float(self._all._model.tree.nodes["n_rows"][self.leaf])

    @property
    def support(self) -> float:
        """The share of the training weight in `leaf`."""
        weights = self._all._model.tree.nodes["weight"]
        return float(weights[self.leaf] / weights[0])

    @property
    def baseline(self) -> Any:
        return _unwrapped(self._of_prediction(self._all._model.tree.value[0]).tolist())

    @property
    def score(self) -> Any:
        return _unwrapped(self._of_prediction(self._all._values[self.row]).tolist())

    @property
    def contributions(self) -> Any:
        """{column: contribution} for the columns that moved the prediction, the strongest first."""
        tree = self._all._model.tree
        out = np.zeros((1, tree.n_features, tree.value[0].size))
        add_contributions(tree, trace(tree, self._all._rows.cells, np.array([self.row])), out)
        outputs = self._of_prediction(out.reshape(-1, *tree.value.shape[1:])).T
        return _unwrapped(
            [
                {
                    self._all.columns[at]: float(parts[at])
                    for at in np.argsort(-abs(parts), kind="stable")
                    if abs(parts[at]) > TIE * abs(parts).max()
                }
                for parts in outputs
            ]
        )

    def _of_prediction(self, values: np.ndarray) -> np.ndarray:
        classes = self._all._classes[self.row]
        return values[..., np.arange(len(classes)), classes]


def _unwrapped(outputs: list[Any]) -> Any:
    return outputs[0] if len(outputs) == 1 else outputs
