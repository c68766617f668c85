"""How well a model predicts a set of rows."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics import mean_absolute_error, r2_score, roc_auc_score, root_mean_squared_error

from splitwood.export.colours import BLUE, RED, tint
from splitwood.plot.key import Key, short_number
from splitwood.plot.sample import Sample
from splitwood.tree.model import Model, commonest
from splitwood.tree.values import share_text
from splitwood.tree.walk import apply, predicted

_MAX_CLASSES = 26


class Judged(NamedTuple):
    """One output of the rows that have weight. `answer` is in the form of `actual`."""

    actual: np.ndarray
    answer: np.ndarray
    weight: np.ndarray
    second_share: np.ndarray | None  # the probability of the second class, where there are two


class ConfusionLine(NamedTuple):
    label: str
    cells: list[tuple[str, str]]  # a count, blank for none, and its colour
    recall: str


class Confusion(NamedTuple):
    labels: list[str]
    lines: list[ConfusionLine]


def judge(model: Model, sample: Sample, output: int) -> Judged:
    tree, kept = model.tree, sample.weight > 0
    values = tree.value[:, output, : tree.n_classes[output]]
    if tree.divides:
        values, place = predicted(tree, sample.cells, values), np.flatnonzero(kept)
    else:
        place = apply(tree, sample.cells)[kept]
    answers = values[:, 0] if model.target.classes is None else commonest(values)
    second_share = values[place, 1] if values.shape[1] == 2 else None
    return Judged(sample.targets[kept, output], answers[place], sample.weight[kept], second_share)


def main_score(model: Model, judged: Judged) -> float:
    """Accuracy or R²."""
    if model.target.classes is not None:
        return float(np.average(judged.actual == judged.answer, weights=judged.weight))
    return (
        r2_score(judged.actual, judged.answer, sample_weight=judged.weight)
        if len(judged.actual) > 1
        else np.nan
    )


def score_text(model: Model, score: float) -> str:
    return "" if np.isnan(score) else f"{score:.3f}" if model.target.classes is None else f"{score:.1%}"


def measures(model: Model, judged: Judged, output: int) -> dict[str, str]:
    """The main score first. A measure that these rows cannot give is blank."""
    actual, answer, weight, second_share = judged
    main = score_text(model, main_score(model, judged))
    if model.target.classes is None:
        return {
            "R²": main,
            "Root mean squared error": short_number(
                root_mean_squared_error(actual, answer, sample_weight=weight)
            ),
            "Mean absolute error": short_number(mean_absolute_error(actual, answer, sample_weight=weight)),
        }
    totals, right = np.bincount(actual, weight), np.bincount(actual, weight * (actual == answer))
    baseline = np.average(actual == commonest(model.tree.value[0, output]), weights=weight)
    found = {
        "Accuracy": main,
        "Accuracy of always guessing the commonest class": f"{baseline:.1%}",
        "Balanced accuracy": f"{np.mean(right[totals > 0] / totals[totals > 0]):.1%}",
    }
    if second_share is not None:
        both = 0 < np.count_nonzero(actual == 1) < len(actual)
        found["Area under the ROC curve"] = (
            f"{roc_auc_score(actual == 1, second_share, sample_weight=weight):.3f}" if both else ""
        )
    return found


def confusion(key: Key, judged: Judged) -> Confusion:
    """Counts of rows. The rarest of many classes, and labels that training did not see, are grouped."""
    listed = key.listed_classes(_MAX_CLASSES)
    place = np.full(len(key.classes) + 1, len(listed))
    place[listed] = range(len(listed))
    actual, answer = place[judged.actual], place[judged.answer]
    size = max(len(listed), actual.max() + 1, answer.max() + 1)
    counts = np.bincount(actual * size + answer, minlength=size * size).reshape(size, size).tolist()
    right = np.bincount(actual, judged.actual == judged.answer, size).tolist()
    labels = [*(key.classes[at] for at in listed), "(others)"][:size]
    lines = []
    for at, (label, line) in enumerate(zip(labels, counts, strict=True)):
        total = sum(line)
        cells = [
            (f"{count:,}", tint(BLUE if to == at < len(listed) else RED, 0.06 + 0.42 * count / total))
            if count
            else ("", "")
            for to, count in enumerate(line)
        ]
        lines.append(ConfusionLine(label, cells, share_text(right[at] / total) if total else ""))
    return Confusion(labels, lines)
