"""Held-out accuracy on real tables, beside the peers' recorded scores.

python benchmarks/accuracy.py [FOLDER] [--settings NAME ...] [--tables NAME ...] [--cache FILE] [--chart FILE]

FOLDER holds `peers.json` and a Parquet file for each table, with the columns `target` and `fold`.
"""

import argparse
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import splitwood as sw
from splitwood.tree.atomic import replacing

LARGE = 4000  # rows
BUDGETS = (8, 16, 32)  # leaves
LINEAR = {"predicates": ("axis", "linear")}
PRUNED = {"ccp_alpha": "cv"}
SHRUNK = PRUNED | {"shrinkage": "cv"}
REFINED = {"search": "refined"}


@dataclass(frozen=True)
class Setting:
    parameters: dict[str, Any] = field(default_factory=dict)
    large_only: bool = False
    adds_noise: bool = False


SETTINGS = {
    "cv": Setting(PRUNED),
    "cv+noise": Setting(PRUNED, adds_noise=True),
    "cv+hist": Setting(PRUNED | {"splitter": "hist"}),
    "shrunk": Setting(SHRUNK),
    "shrunk+refined": Setting(SHRUNK | REFINED),
    "shrunk+refined+linear": Setting(SHRUNK | REFINED | LINEAR),
    "cv-1se": Setting({"ccp_alpha": "cv-1se"}),
    **{
        f"{leaves}{name}": Setting({"max_leaf_nodes": leaves} | more, large_only=True)
        for name, more in (("", {}), ("+refined", REFINED), ("+refined+linear", REFINED | LINEAR))
        for leaves in BUDGETS
    },
}
PEERS = {
    "sklearn_default": "scikit-learn, unpruned",
    "ydf_cart": "YDF",
    "sklearn_cv": "scikit-learn, pruned",
    "best_tuned": "best peer on each table",
}


class Result(NamedTuple):
    score: float
    leaves: float


def with_noise(table: pa.Table) -> pa.Table:
    """Two columns that tempt a tree: a name for each row, and 1,000 levels that mean nothing."""
    random = np.random.default_rng(0)
    names, levels = random.permutation(len(table)), random.integers(1000, size=len(table))
    table = table.append_column("noise_name", pa.array([f"name {name}" for name in names]))
    return table.append_column("noise_level", pa.array([f"level {level}" for level in levels]))


def measure(table: pa.Table, about: dict[str, Any], setting: Setting) -> Result:
    """The means over the table's folds."""
    X, y = table.drop_columns(["target", "fold"]), table["target"].to_numpy()
    X = with_noise(X) if setting.adds_noise else X
    estimator = sw.DecisionTreeRegressor if about["metric"] == "r2" else sw.DecisionTreeClassifier
    scores, leaves = [], []
    for fold in about["folds"]:
        held_out = table["fold"].to_numpy() == fold
        model = estimator(**setting.parameters, n_jobs=1).fit(X.filter(~held_out), y[~held_out])
        scores.append(model.score(X.filter(held_out), y[held_out]))
        leaves.append(model.get_n_leaves())
    return Result(fmean(scores), fmean(leaves))


def overall(results: dict[str, Result]) -> Result:
    scores, leaves = zip(*results.values(), strict=True)
    return Result(fmean(scores), geometric_mean(leaves))


Results = dict[str, dict[str, Result]]  # by setting or peer, then by table


def run(folder: Path, peers: dict[str, Any], settings: list[str], cache: Path | None) -> Results:
    """What the cache holds is not measured again: delete it once the library has changed."""
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    results: Results = {name: {} for name in settings}
    for table_name, about in peers.items():
        table = pq.read_table(folder / f"{table_name}.parquet")
        for name in settings:
            if SETTINGS[name].large_only and len(table) < LARGE:
                continue
            key = f"{table_name} {SETTINGS[name]}"
            if key not in known:
                known[key] = measure(table, about, SETTINGS[name])
                if cache:
                    with replacing(cache) as path:
                        path.write_text(json.dumps(known))
            results[name][table_name] = Result(*known[key])
    return {name: by_table for name, by_table in results.items() if by_table}


def recorded(peers: dict[str, Any], key: str, tables: Iterable[str]) -> dict[str, Result]:
    return {table: Result(peers[table][key]["score"], peers[table][key]["leaves"]) for table in tables}


def show(results: Results, peers: dict[str, Any]) -> None:
    print("| setting | tables | mean score | leaves | over 0.01 behind the best peer on |")
    print("| --- | --- | --- | --- | --- |")
    for name, by_table in results.items():
        best, (score, leaves) = recorded(peers, "best_tuned", by_table), overall(by_table)
        behind = sum(by_table[table].score < best[table].score - 0.01 for table in by_table)
        print(f"| {name} | {len(by_table)} | {score:.4f} | {leaves:.0f} | {behind} |")
    for table in peers:
        scores = [
            f"{name} {by[table].score:.3f} ({by[table].leaves:.0f})"
            for name, by in results.items()
            if table in by
        ]
        print(f"\n{table}: {', '.join(scores)}", end="")
    print()


def draw(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10.5, 4.2), layout="constrained")
    tuned, budgeted = figure.subplots(1, 2)
    points = {
        "1-SE rule": ("cv-1se", "C0", (6, -3)),
        "pruned": ("cv", "C0", (-6, 4)),
        "+ shrinkage": ("shrunk", "C0", (6, -8)),
        "+ refined": ("shrunk+refined", "C0", (6, -3)),
        "+ linear questions": ("shrunk+refined+linear", "C1", (-6, -3)),
        **{
            label: (key, "0.45", (6, -8) if key != "sklearn_default" else (-6, -3))
            for key, label in PEERS.items()
        },
    }
    for label, (name, colour, offset) in points.items():
        score, leaves = overall(results[name])
        tuned.plot(leaves, score, "s" if name in PEERS else "o", color=colour)
        side = "left" if offset[0] > 0 else "right"
        tuned.annotate(label, (leaves, score), offset, textcoords="offset points", color=colour, ha=side)
    lines = {
        "refined, linear questions": ("{}+refined+linear", "o-C1"),
        "refined": ("{}+refined", "o-C0"),
        "greedy": ("{}", "o:C0"),
        "scikit-learn": ("greedy_{}", "s-C7"),
    }
    for label, (name, style) in lines.items():
        scores = [overall(results[name.format(leaves)]).score for leaves in BUDGETS]
        budgeted.plot(BUDGETS, scores, style, label=label)
    budgeted.legend(frameon=False)
    for axes, title, ticks in (
        (tuned, f"Size left to the library, {len(results['cv'])} tables", (10, 30, 100, 300, 1000, 3000)),
        (budgeted, f"A fixed number of leaves, {len(results['16'])} large tables", BUDGETS),
    ):
        axes.set(title=title, xscale="log", xlabel="leaves", ylabel="mean held-out accuracy or R²")
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parents[2] / "shared/tables")
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS), metavar="NAME")
    parser.add_argument("--tables", nargs="+", metavar="NAME")
    parser.add_argument("--cache", type=Path, help="keeps the results, so that a run can be resumed")
    parser.add_argument("--chart", type=Path, help="draws score against leaves; needs every setting")
    given = parser.parse_args()
    if not (given.folder / "peers.json").exists():
        parser.error(f"{given.folder} has no peers.json.")
    peers = json.loads((given.folder / "peers.json").read_text())
    if unknown := set(given.tables or ()) - set(peers):
        parser.error(f"peers.json has no table named {', '.join(sorted(unknown))}.")
    if given.chart and set(given.settings) != set(SETTINGS):
        parser.error("--chart needs every setting.")
    peers = {name: peers[name] for name in given.tables or peers}
    results = run(given.folder, peers, given.settings, given.cache)
    results |= {key: recorded(peers, key, peers) for key in PEERS}
    for leaves in BUDGETS:
        if large := results.get(f"{leaves}"):
            results[f"greedy_{leaves}"] = recorded(peers, f"greedy_{leaves}", large)
    show(results, peers)
    if given.chart:
        draw(results, given.chart)


if __name__ == "__main__":
    main()
