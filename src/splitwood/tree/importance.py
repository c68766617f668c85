"""How much each column does for a tree."""

import numpy as np

from splitwood.compiled import kernel, unsigned
from splitwood.tree.records import LINEAR, Structure
from splitwood.tree.tree import Tree, spans


def feature_importances(tree: Tree) -> np.ndarray:
    """Each column's share of the loss that the splits remove; zeros if they remove none.

    A formula's columns share its gain equally. A surrogate earns the gain times its adjusted agreement.
    """
    totals = np.zeros(tree.n_features)
    _add_gains(tree.structure, totals, np.empty(256, np.uint64))
    return totals / totals.sum() if totals.any() else totals


@kernel
def _add_gains(tree: Structure, totals: np.ndarray, splits: np.ndarray) -> None:
    """`splits` is scratch. Listing them first spares a branch on each node that cannot be foreseen."""
    for first in range(0, len(tree.nodes), len(splits)):
        count = 0
        for at in range(unsigned(first), unsigned(min(first + len(splits), len(tree.nodes)))):
            splits[unsigned(count)] = at
            count += tree.nodes[at]["n_questions"] > 0
        for at in splits[:count]:
            node = tree.nodes[at]
            for rank in range(node["n_questions"]):
                question = tree.questions[unsigned(node["question"] + rank)]
                earned = max(node["gain"] * (question["adjusted_agreement"] if rank else 1.0), 0.0)
                if question["kind"] < LINEAR:
                    totals[unsigned(question["column"])] += earned
                    continue
                for term in range(question["start"], question["stop"]):
                    totals[tree.terms[term]["column"]] += earned / (question["stop"] - question["start"])


def question_columns(tree: Tree, questions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns that each question reads, one question after another, and how many each has."""
    has_terms = questions["kind"] >= LINEAR
    counts = np.where(has_terms, questions["stop"] - questions["start"], 1)
    columns = np.repeat(questions["column"], counts)
    terms = spans(questions["start"][has_terms], counts[has_terms])
    columns[np.repeat(has_terms, counts)] = tree.terms["column"][terms]
    return columns, counts
