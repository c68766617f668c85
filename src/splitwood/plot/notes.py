"""The sentences under a tree picture."""

import numpy as np

from splitwood.plot.cards import GAP_MARK
from splitwood.plot.layout import Outline
from splitwood.plot.shapes import Drawing
from splitwood.table.cells import Cells
from splitwood.tree.conditions import Conditions
from splitwood.tree.divided import arrivals
from splitwood.tree.model import Model, commonest
from splitwood.tree.wording import ROUNDED, gaps_note, outputs_text, path_text


def footnotes(model: Model, outline: Outline, labels: list[Drawing]) -> str:
    """What the picture's marks mean, for those that it has."""
    tree, sentences = model.tree, []
    if any(len(label.boxes) > 1 for label in labels):
        unanswered = ", if no surrogate answers" if (tree.nodes["n_questions"] > 1).any() else ""
        sentences.append(f"The {GAP_MARK} marks where a missing value would go{unanswered}.")
    elif tree.divides and tree.n_leaves > 1:
        sentences.append(gaps_note(model))
    if any("≈" in words.text for label in labels for words in label.words):
        sentences.append("≈ marks a rounded threshold.")
    if model.target.classes is not None and not np.allclose(tree.nodes["weight"], tree.nodes["n_rows"]):
        sentences.append("Class shares are by weight.")
    if model.shrinkage:
        sentences.append("Answers are shrunk towards those above them.")
    if tree.is_leaf[list(outline)].sum() < tree.n_leaves:
        sentences.append(f"Stacked boxes are folded: the whole tree has {tree.n_leaves:,} leaves.")
    return " ".join(sentences)


def row_sentence(model: Model, cells: Cells, row: int) -> str:
    reached = arrivals(model.tree, cells, np.array([row]))
    mean = np.tensordot(reached.share, model.tree.value[reached.leaf], 1)
    if model.target.classes is None:
        answers = mean[:, 0].tolist()
    else:
        answers = [classes.tolist()[commonest(mean[at])] for at, classes in enumerate(model.target.classes)]
    opening = f"This row gets {outputs_text(model, answers)}"
    if len(reached.leaf) > 1:
        return f"{opening}, the mean of the {len(reached.leaf):,} leaves that share it."
    rule = path_text(Conditions(model).path(int(reached.leaf[0])), ROUNDED._replace(max_levels=4))
    return f"{opening}, by the rule: {rule}."
