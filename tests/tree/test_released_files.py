"""Files of each released format, with their predictions. They are never rewritten."""

import json
from pathlib import Path

import numpy as np
import pytest

import splitwood as sw
from splitwood.tree.model_file import load_model
from splitwood.tree.walk import predicted
from tests.random_models import as_table
from tests.tree import fitted_files

KINDS = "thresholds", "multiway", "surrogates", "fractional", "linear", "distance", "outputs"


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_of_version_1_still_predicts_the_same(kind):
    path = Path(__file__).parent / "version_1" / f"{kind}.json"
    model = load_model(path)
    rows = [json.loads(line) for line in path.with_suffix(".jsonl").read_text().splitlines()]
    cells = model.cells(as_table(model, np.array([row["cells"] for row in rows], float)))
    values = predicted(model.tree, cells, model.tree.value)
    np.testing.assert_allclose(values, [row["value"] for row in rows], rtol=1e-12)
    if model.target.classes is not None:
        assert model.predict(cells).tolist() == [row["prediction"] for row in rows]


@pytest.mark.parametrize("kind", fitted_files.KINDS)
def test_a_fitted_tree_of_version_1_still_predicts_the_same(kind):
    folder = Path(__file__).parent / "version_1" / "fitted"
    model = sw.load(folder / f"{kind}.json")
    rows, kept = (json.loads((folder / f"{name}.json").read_text()) for name in ("rows", f"{kind}.answers"))
    found = fitted_files.answers(model, rows)
    if model.tree_.divides:  # a divided row's sum may differ in its last digit on another processor
        np.testing.assert_allclose(found.pop("predict_proba"), kept.pop("predict_proba"), rtol=1e-12)
    assert found == kept
    assert len(model.rules()) == model.get_n_leaves() > 2
    assert (model.tree_.nodes["n_children"].max() > 2) == (kind == "multiway")
