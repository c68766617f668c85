"""One HTML file that shows a model, and works offline."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from splitwood import __version__
from splitwood.analysis.figures import pruning_figure, residual_figures
from splitwood.analysis.page_tree import PageTree
from splitwood.analysis.refit import Refitter
from splitwood.analysis.routes import fields, routing
from splitwood.analysis.scores import confusion, judge, main_score, measures, score_text
from splitwood.analysis.stability import Stability, measure_stability
from splitwood.analysis.summary import summarise
from splitwood.analysis.withholding import discreet_contents, masked
from splitwood.estimators.classifier import DecisionTreeClassifier
from splitwood.estimators.regressor import DecisionTreeRegressor
from splitwood.export.colours import INK, RAMP
from splitwood.export.options import check_count
from splitwood.plot.key import Key, leaves_text, short_number
from splitwood.plot.pruning import path_of
from splitwood.plot.sample import Sample, check_output, read_test
from splitwood.plot.scene import Contents
from splitwood.plot.svg import FONTS
from splitwood.tree.atomic import replacing
from splitwood.tree.importance import feature_importances
from splitwood.tree.model import Model, PruningPath, as_model
from splitwood.tree.values import printable, share_text
from splitwood.tree.wording import gaps_note, rows_text

_SCORED_OUTPUTS = 8


class Tile(NamedTuple):
    text: str
    measure: str
    source: str
    note: str


class Refits(NamedTuple):
    """What fitting the model again adds. `failure` says why a part is absent."""

    path: PruningPath
    stability: Stability | None = None
    failure: str = ""


def report(
    model: Any,
    X: Any,
    y: Any,
    path: str | os.PathLike[str],
    test: tuple | None = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    title: str | None = None,
    output: int = 0,
    max_leaves: int = 100,
    refits: int = 10,
) -> Path:
    """Writes the report of a fitted model, and returns its path.

    `X` and `y` are the training rows, and `test=(X, y)` are rows that the model never saw. The file holds
    aggregates only, so a leaf of one row has its answer withheld. It draws up to `max_leaves` leaves, and
    traces a typed row through all of them. The model is fitted again `refits` times for its stability,
    and once more if it has no cross-validated pruning curve; `refits=0` leaves both out.
    `output` picks the output that is coloured and charted.
    """
    fitted, model = model, as_model(model)
    check_output(model, output)
    check_count("max_leaves", max_leaves, 2, optional=False)
    if refits != 0:
        check_count("refits, unless it is 0,", refits, 2, optional=False)
    refitter = Refitter(fitted, X, y, sample_weight, groups)
    held_out = None if test is None else read_test(model, test)
    contents = discreet_contents(model.tree, max_leaves)
    contents = contents._replace(output=output, sample=refitter.sample, test=held_out)
    with replacing(path) as temporary:
        page = _page(model, contents, _refitted(fitted, refitter, refits), title)
        temporary.write_text(page, encoding="utf-8")
    return Path(path)


def _refitted(fitted: Any, refitter: Refitter, refits: int) -> Refits:
    model, found = refitter.model, Refits(path_of(fitted))
    if not refits:
        return found
    try:
        if found.path.cv_loss is None and model.parameters.get("search", "greedy") == "greedy":
            again = refitter.fit(refitter.sample.weight > 0, ccp_alpha="cv")
            found = Refits(again.pruning_path or found.path)
        return found._replace(
            stability=measure_stability(refitter, refits, 0.5, None, np.random.default_rng(0))
        )
    except ValueError as failure:  # the rest of the report is still worth having
        return found._replace(failure=printable(failure))


def _page(model: Model, contents: Contents, refits: Refits, title: str | None) -> str:
    assert contents.sample is not None
    tree, drawn = model.tree, PageTree(masked(model), contents)
    samples = {"training": contents.sample} | ({} if contents.test is None else {"held-out": contents.test})
    importances, summary = feature_importances(tree), summarise(model, contents.sample)
    ranked = np.argsort(-importances, kind="stable")[: np.count_nonzero(importances)].tolist()
    environment = Environment(
        loader=PackageLoader("splitwood.analysis", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"share": share_text, "short": short_number, "printable": printable}
    return environment.get_template("report.html").render(
        title=printable(title or f"A decision tree for {', '.join(model.target.names[:_SCORED_OUTPUTS])}"),
        subtitle=_subtitle(model, contents.sample),
        key=drawn.key,
        data=_script_text(drawn.data() | routing(model)),
        notes=drawn.scene.footnotes,
        withholds=bool(contents.withheld),
        fields=fields(model),
        rules=drawn.rules(),
        rule_headings=drawn.rule_headings(),
        has_folded_rules=any(
            not tree.is_leaf[node] and not below for node, below in contents.outline.items()
        ),
        gaps_note=gaps_note(model),
        has_test=contents.test is not None,
        importances=[(printable(model.schema.columns[at].name), importances[at]) for at in ranked],
        pruning=pruning_figure(model, refits.path),
        pruning_note=_pruning_note(model, refits.path),
        stability=refits.stability,
        failure=refits.failure,
        summary=summary,
        n_unlisted=len(model.schema.columns) - len(summary),
        settings=_settings(model),
        version=__version__,
        ramp=RAMP,
        fonts=FONTS,
        ink=INK,
        **_scores(model, drawn.key, samples, refits.path),
    )


def _scores(model: Model, key: Key, samples: dict[str, Sample], path: PruningPath) -> dict[str, Any]:
    names, tiles = model.target.names, []
    name = ("R²" if model.target.classes is None else "accuracy") + ", mean of outputs" * (len(names) > 1)
    table: dict[str, list[str]] = {}
    for source, sample in samples.items():
        scores = []
        for output in range(len(names)):
            judged = judge(model, sample, output)
            scores.append(main_score(model, judged))
            if output == key.output:
                charted = judged
            if output < _SCORED_OUTPUTS or output == key.output:
                for measure, text in measures(model, judged, output).items():
                    table.setdefault(f"{printable(names[output])}: " * (len(names) > 1) + measure, []).append(
                        text
                    )
        tiles.append(
            Tile(score_text(model, float(np.mean(scores))), name, source, rows_text(len(judged.actual)))
        )
    own = np.flatnonzero(path.leaves == model.tree.n_leaves)
    if path.cv_score is not None and len(own):
        note = "the same folds chose the size" if model.pruning_path else "trees of this size"
        tiles.insert(1, Tile(score_text(model, path.cv_score[own[0]]), name, "cross-validation", note))
    return {
        "tiles": tiles,
        "sources": list(samples),
        "scores": table.items(),
        "confusion": confusion(key, charted) if key.classes else None,
        "residuals": [] if key.classes else residual_figures(charted),
    }


def _subtitle(model: Model, sample: Sample) -> str:
    tree, n_given = model.tree, int(np.count_nonzero(sample.weight))
    n_trained = round(tree.nodes["n_rows"][0])
    text = (
        f"{leaves_text(tree.n_leaves)}, depth {tree.max_depth}. It was fitted on {rows_text(n_trained)}, "
        f"and uses {len(tree.used_columns):,} of the table's {tree.n_features:,} columns."
    )
    if n_given != n_trained:
        text += f" The report was given {rows_text(n_given)}, which it calls training although they differ."
    return text


def _pruning_note(model: Model, path: PruningPath) -> str:
    if path.cv_loss is None:
        return "Training loss only falls as a tree grows. Cross-validation would show where to stop."
    best = path.leaves[np.flatnonzero(path.cv_loss == path.cv_loss.min())[-1]]
    return (
        f"The cross-validated loss is least with {leaves_text(best)}; this tree has {model.tree.n_leaves:,}."
    )


def _settings(model: Model) -> str:
    """The parameters that are not at their defaults. A list is not spelled out: it may hold rows."""
    defaults = (DecisionTreeClassifier() if model.target.classes else DecisionTreeRegressor()).get_params()
    changed = []
    for name, value in model.parameters.items():
        plain = isinstance(value, str | int | float | np.number | None) or name == "predicates"
        if name not in ("n_jobs", "verbose") and not (plain and value == defaults.get(name)):
            changed.append(f"{name}={printable(value) if plain else '…'}")
    return f"Settings: {', '.join(changed) or 'the defaults'}."


def _script_text(data: dict[str, Any]) -> Markup:
    """JSON that cannot end its script element, or open a comment in it.

    Jinja's `tojson` escapes every bracket and quote, which would double the size of the drawings.
    """
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return Markup(re.sub(r"<(?=!|/?script)", r"\\u003c", text, flags=re.IGNORECASE))
