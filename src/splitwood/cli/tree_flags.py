"""A flag for each parameter of the estimators, and the settings that the command line starts from."""

import re
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import typer

from splitwood.cli.options import switch

DEFAULT_SETTINGS: dict[str, Any] = {"ccp_alpha": "cv-1se"}
BEST_SETTINGS: dict[str, Any] = {
    "ccp_alpha": "cv",
    "shrinkage": "cv",
    "search": "refined",
    "min_samples_leaf": 1,
}

_SIZE, _SEARCH = "The size of the tree", "How the tree is grown"
_CLASS_CRITERIA = ("gini", "entropy", "log_loss", "misclassification", "gain_ratio")
_NUMBER_CRITERIA = ("squared_error", "absolute_error", "poisson")


def _flag(panel: str, metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel)


# Each value is taken as text, since the estimator checks it and names what is allowed.
Given = str | None


@dataclass(frozen=True)
class TreeFlags:
    best: Annotated[bool, switch("--best", help="The most accurate tree, not the most readable.")] = False
    ccp_alpha: Annotated[Given, _flag(_SIZE, "ALPHA", "Pruning: cv-1se (default), cv or a number.")] = None
    cv: Annotated[Given, _flag(_SIZE, "N", "Folds of cross-validation.")] = None
    ccp_risk: Annotated[Given, _flag(_SIZE, "RISK", "What pruning counts: impurity or error.")] = None
    shrinkage: Annotated[
        Given, _flag(_SIZE, "N", "Pull small leaves to their ancestors: a number or cv.")
    ] = None
    max_depth: Annotated[Given, _flag(_SIZE, "N", "The most questions on a path.")] = None
    max_leaf_nodes: Annotated[Given, _flag(_SIZE, "N", "The most leaves.")] = None
    min_samples_leaf: Annotated[
        Given, _flag(_SIZE, "N", "The fewest rows in a leaf (5 in regression), or a share.")
    ] = None
    min_samples_split: Annotated[Given, _flag(_SIZE, "N", "The fewest rows to split, or their share.")] = None
    min_weight_fraction_leaf: Annotated[Given, _flag(_SIZE, "SHARE", "A leaf's least weight.")] = None
    min_impurity_decrease: Annotated[Given, _flag(_SIZE, "GAIN", "The least gain worth a split.")] = None
    max_leaf_error: Annotated[Given, _flag(_SIZE, "ERROR", "Split no node with at most this error.")] = None
    criterion: Annotated[
        Given,
        _flag(
            _SEARCH,
            "NAME",
            "gini, entropy, misclassification, gain_ratio; squared_error, absolute_error, poisson.",
        ),
    ] = None
    search: Annotated[Given, _flag(_SEARCH, "NAME", "greedy, refined or optimal.")] = None
    time_limit: Annotated[Given, _flag(_SEARCH, "SECONDS", "When to settle for the best tree so far.")] = None
    splitter: Annotated[Given, _flag(_SEARCH, "NAME", "best, hist or random.")] = None
    max_bins: Annotated[Given, _flag(_SEARCH, "N", "Bins in a column, for --splitter hist.")] = None
    missing: Annotated[Given, _flag(_SEARCH, "RULE", "learned, surrogate or fractional.")] = None
    max_surrogates: Annotated[Given, _flag(_SEARCH, "N", "Stand-in questions at a node.")] = None
    predicates: Annotated[Given, _flag(_SEARCH, "KINDS", "Any of axis,linear,distance.")] = None
    max_terms: Annotated[Given, _flag(_SEARCH, "N", "Columns in a linear or distance question.")] = None
    multiway: Annotated[
        bool, switch("--multiway", help="Allow a branch for each level.", rich_help_panel=_SEARCH)
    ] = False
    class_weight: Annotated[Given, _flag(_SEARCH, "WEIGHTS", "balanced, or pairs such as yes=5,no=1.")] = None
    monotonic_cst: Annotated[Given, _flag(_SEARCH, "SIGNS", "Pairs such as age=1,income=-1.")] = None
    max_features: Annotated[
        Given, _flag(_SEARCH, "N", "Columns tried at a node: a count, share, sqrt or log2.")
    ] = None
    random_state: Annotated[Given, _flag(_SEARCH, "SEED", "For --splitter random and --max-features.")] = None
    n_jobs: Annotated[Given, _flag(_SEARCH, "N", "Threads to grow with.")] = None

    def settings(self) -> dict[str, Any]:
        """The estimator's parameters. The keys of pairs are still as the user typed them."""
        given = {name: text for name, text in asdict(self).items() if isinstance(text, str)}
        settings = dict(BEST_SETTINGS if self.best else DEFAULT_SETTINGS, multiway=self.multiway)
        for name, text in given.items():
            if name == "predicates":
                settings[name] = tuple(kind.strip() for kind in text.split(","))
            elif name == "monotonic_cst" or (name == "class_weight" and text != "balanced"):
                settings[name] = _pairs(name, text)
            else:
                settings[name] = _value(text)
        return settings

    def implied_task(self) -> Any:
        """A criterion or class weights say which task the user has in mind."""
        if self.criterion in _NUMBER_CRITERIA:
            return "regression"
        return "classification" if self.criterion in _CLASS_CRITERIA or self.class_weight else None


def in_flags(message: str) -> str:
    """An estimator's message, with the names of parameters as they are typed here."""
    names = "|".join(TreeFlags.__dataclass_fields__)
    pattern = rf"The '({names})' parameter|(?<![\w'])(?=[a-z]+[_=])({names})\b(?!')"
    return re.sub(pattern, lambda found: "--" + (found[1] or found[2]).replace("_", "-"), message)


def _value(text: str) -> Any:
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return None if text.lower() == "none" else text


def _pairs(name: str, text: str) -> dict[str, Any]:
    pair = r"(.+?)=([-+]?[\d.]+)(?:,|$)"
    if not re.fullmatch(f"(?:{pair})+", text):
        raise ValueError(f"--{name.replace('_', '-')} takes pairs such as a=1,b=-1, got {text!r}.")
    return {key.strip(): _value(number) for key, number in re.findall(pair, text)}
