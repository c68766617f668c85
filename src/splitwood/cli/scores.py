"""Fitting a tree, and saying how well it and trees of other sizes predict rows that they have not seen."""

import math
import sys
from typing import Any

import numpy as np
import pyarrow.compute as pc

import splitwood
from splitwood.cli.terminal import counted, say, say_table
from splitwood.cli.tree_flags import in_flags
from splitwood.files.names import Names
from splitwood.files.training import Labelled, Training
from splitwood.tree.model import Model, PruningPath
from splitwood.tree.values import number_text

_OTHER_SIZES = 7
# Squared error rewards a leaf for one outlier so well that pruning keeps it, and nobody can defend that rule.
_LEAST_LEAF = 5


def fit_and_score(
    training: Training, rows: Labelled, settings: dict[str, Any], quiet: bool
) -> tuple[Model, dict[str, Any]]:
    """The model, and its scores as `--json` prints them. On Dask, `training` is a sample of `rows`."""
    classifies = training.task == "classification"
    if "class_weight" in settings and not classifies:
        raise ValueError("--class-weight is for classification, and this is regression.")
    estimator = splitwood.DecisionTreeClassifier if classifies else splitwood.DecisionTreeRegressor
    settings = {**_with_real_keys(settings, training.rows), "verbose": not quiet and sys.stderr.isatty()}
    if not classifies:
        settings.setdefault("min_samples_leaf", max(1, min(_LEAST_LEAF, len(training.rows.X) // 10)))

    def fitted(**changes: Any) -> Any:
        try:
            return estimator(**settings | changes).fit(rows.X, rows.y, rows.weights)
        except ValueError as error:
            raise ValueError(in_flags(str(error))) from None

    model = (
        fitted(ccp_alpha="cv").prune(settings["ccp_alpha"]).model_
        if _only_prunes(settings)
        else fitted().model_
    )
    model.parameters["verbose"] = False  # or a report would draw a bar for each refit
    path = model.pruning_path or fitted(ccp_alpha="cv").model_.pruning_path
    weighted = rows.weights is not None or settings.get("class_weight") is not None
    scores = {
        "leaves": model.tree.n_leaves,
        "depth": model.tree.max_depth,
        "ccp_alpha": model.ccp_alpha,
        "proven_optimal": model.proven_optimal,
        "metric": _metric(model, weighted),
        **_cross_validated(path, model.ccp_alpha),
    }
    return training.with_spellings(model), scores


def held_out_score(model: Model, rows: Labelled) -> dict[str, Any]:
    predictions, y = model.predict(model.cells(rows.X)), rows.y[0].to_numpy()
    guess = model.node_predictions[0]
    if model.target.classes is not None:
        score, baseline = (np.average(answer == y, weights=rows.weights) for answer in (predictions, guess))
    else:
        centre = np.average(y, weights=rows.weights)
        errors = [
            np.average((y - answer) ** 2, weights=rows.weights) for answer in (predictions, guess, centre)
        ]
        score, baseline = (1 - error / errors[2] if errors[2] else math.nan for error in errors[:2])
    metric = _metric(model, rows.weights is not None)
    return {"rows": len(y), "metric": metric, "score": float(score), "baseline": float(baseline)}


def say_scores(scores: dict[str, Any]) -> None:
    proof = {
        None: "",
        True: ", proven optimal",
        False: ", not proven optimal (out of time, or pruned afterwards)",
    }
    leaves = counted(scores["leaves"], "leaf", "leaves")
    say(f"{leaves}, depth {scores['depth']}{proof[scores['proven_optimal']]}.")
    if scores["cv_score"] is None:
        say("There are too few rows to cross-validate.")
    else:
        say(f"Cross-validated {scores['metric']}: {_against(scores['cv_score'], scores['cv_baseline'])}")
    if test := scores.get("test"):
        say(
            f"Held-out {test['metric']} on {counted(test['rows'], 'row')}: "
            f"{_against(test['score'], test['baseline'])}"
        )
    if len(scores["sizes"]) > 1:
        rows = [
            [
                f"{size['leaves']:,}",
                f"{size['cv_score']:z.3f}",
                number_text(size["ccp_alpha"]),
                "<- this tree" * size["chosen"],
            ]
            for size in scores["sizes"]
        ]
        say()
        say("Other sizes, cross-validated:")
        say_table([["leaves", scores["metric"], "--ccp-alpha", ""], *rows], right=[0, 1, 2])


def _only_prunes(settings: dict[str, Any]) -> bool:
    """Whether alpha is a number that has no say in how the tree is grown or shrunk."""
    alpha = settings["ccp_alpha"]
    greedy = settings.get("search", "greedy") == "greedy"
    return (
        isinstance(alpha, int | float)
        and 0 <= alpha < math.inf
        and greedy
        and settings.get("shrinkage") != "cv"
    )


def _against(score: float, baseline: float) -> str:
    return f"{score:z.3f} (always guessing: {baseline:z.3f})"


def _metric(model: Model, weighted: bool) -> str:
    return "weighted " * weighted + ("R²" if model.target.classes is None else "accuracy")


def _cross_validated(path: PruningPath | None, alpha: float) -> dict[str, Any]:
    if path is None or path.cv_score is None or path.cv_loss is None:
        return {"cv_score": None, "cv_baseline": None, "sizes": []}
    chosen = max(0, int(np.searchsorted(path.alpha, alpha, "right")) - 1)
    spread = np.geomspace(1, path.leaves[0], _OTHER_SIZES)
    nearest = np.abs(np.log(path.leaves)[:, None] - np.log(spread)).argmin(axis=0)
    sizes = [
        {
            "leaves": int(path.leaves[at]),
            "cv_score": float(path.cv_score[at]),
            "ccp_alpha": _short_alpha(path.alpha, at),
            "chosen": at == chosen,
        }
        for at in sorted({chosen, int(path.cv_loss.argmin()), *nearest.tolist()}, reverse=True)
    ]
    return {"cv_score": float(path.cv_score[chosen]), "cv_baseline": float(path.cv_score[-1]), "sizes": sizes}


def _short_alpha(alphas: np.ndarray, at: int) -> float:
    """The alpha of fewest digits that gives this row's tree."""
    low, high = float(alphas[at]), float(alphas[at + 1]) if at + 1 < len(alphas) else 3 * float(alphas[at])
    shortened = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    return next((alpha for alpha in shortened if low < alpha < high), low) if low else 0.0


def _with_real_keys(settings: dict[str, Any], rows: Labelled) -> dict[str, Any]:
    """Pairs keyed by the table's own column names and classes."""
    settings = dict(settings)
    if signs := settings.get("monotonic_cst"):
        columns = Names(rows.X.column_names, "The training table")
        settings["monotonic_cst"] = {
            columns.find(name, "--monotonic-cst"): sign for name, sign in signs.items()
        }
    if isinstance(weights := settings.get("class_weight"), dict):
        labels = {str(label): label for label in pc.unique(rows.y[0]).to_pylist()}
        classes = Names(list(labels), "The target", "value")
        settings["class_weight"] = {
            labels[classes.find(text, "--class-weight")]: weight for text, weight in weights.items()
        }
    return settings
