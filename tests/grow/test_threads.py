import multiprocessing
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, cpu_count, delayed

import splitwood as sw
from splitwood import threads
from splitwood.grow.memory import MemoryStore
from tests.tables import mixed_table, target_for, tree_for


@pytest.fixture
def eager_threads(monkeypatch):
    monkeypatch.setattr(threads, "_WORTH_A_THREAD", 50)


@pytest.mark.parametrize(
    ("criterion", "settings"),
    [
        ("gini", {}),
        ("entropy", {"splitter": "hist", "ccp_alpha": "cv"}),
        ("squared_error", {"missing": "surrogate"}),
        ("squared_error", {"missing": "fractional", "max_depth": 6}),
        ("squared_error", {"max_features": 2, "random_state": 0}),
        ("squared_error", {"predicates": ("axis", "linear")}),
        ("absolute_error", {}),
        ("gain_ratio", {"multiway": True}),
    ],
)
def test_threads_never_change_the_tree(criterion, settings, eager_threads):
    frame, X = mixed_table(0, 3000)
    frame, y = pd.concat([frame, frame.add_suffix("2")], axis=1), target_for(criterion, X, 0, 3)
    one, *others = [tree_for(criterion, n_jobs=n_jobs, **settings).fit(frame, y) for n_jobs in (1, 2, 5)]
    for other in others:
        for records in "nodes", "questions", "levels", "terms", "value":
            np.testing.assert_array_equal(getattr(other.tree_, records), getattr(one.tree_, records))
        np.testing.assert_array_equal(other.predict(frame), one.predict(frame))


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
@pytest.mark.parametrize("seed", range(4))
def test_rounding_of_light_rows_does_not_favour_a_threads_columns(criterion, seed, monkeypatch):
    monkeypatch.setattr(threads, "_WORTH_A_THREAD", 1)
    monkeypatch.setattr("splitwood.grow.searches.even_parts", lambda nodes, agenda, n: ([agenda], 1.0))
    random = np.random.default_rng(seed)
    X, noise = random.normal(size=(400, 6)), random.normal(size=400)
    weights = np.where(random.random(400) < 0.1, 1 / 9e5, 1) * random.uniform(0.95, 1, 400)
    y = X[:, 0] + noise if criterion == "squared_error" else X[:, 0] + noise > 0
    one, three = (tree_for(criterion, n_jobs=n_jobs).fit(X, y, weights).tree_ for n_jobs in (1, 3))
    np.testing.assert_array_equal(one.feature, three.feature)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("light", [2e-6, 5e-7, 1e-8])
@pytest.mark.parametrize("max_features", [None, 2])
def test_near_ties_between_threads_columns_fall_as_on_one_thread(
    n_classes, light, max_features, eager_threads
):
    for seed in range(8):
        random = np.random.default_rng(seed)
        X, weights = random.normal(size=(4000, 4)), random.uniform(0.1, 1, 4000)
        y = (X[:, 0] > 0) + (n_classes - 2) * (X[:, 0] > 1)
        y[:4], weights[:4] = y[:4] == 0, light  # each is all the loss of a large node
        one, three = (
            tree_for("gini", n_jobs=n_jobs, max_features=max_features, random_state=0)
            .fit(X, y, weights)
            .tree_
            for n_jobs in (1, 3)
        )
        np.testing.assert_array_equal(one.questions, three.questions)


def _default_count():
    return threads.Workers(None).count


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_no_oversubscription_inside_joblib(backend, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert _default_count() == cpu_count()
    count = delayed(lambda: threads.Workers(None).count)
    assert set(Parallel(max(cpu_count(), 2), backend)(count() for _ in range(4))) == {1}


def _fit_and_exit():
    X = np.arange(3000.0).reshape(-1, 3)
    sys.exit(sw.DecisionTreeRegressor(n_jobs=2).fit(X, X[:, 0]).get_n_leaves() != 1000)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fitting_after_a_fork(eager_threads):
    with pytest.raises(SystemExit):
        _fit_and_exit()
    child = multiprocessing.get_context("fork").Process(target=_fit_and_exit)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_one_model_predicts_from_many_threads():
    frame, X = mixed_table(0, 2000)
    model = sw.DecisionTreeClassifier().fit(frame, target_for("gini", X, 0))
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(model.predict_proba, [frame] * 32))
    np.testing.assert_array_equal(results, [model.predict_proba(frame)] * 32)


def test_an_interrupt_ends_the_fit_and_keeps_the_earlier_model(eager_threads, monkeypatch):
    X = np.arange(3000.0).reshape(-1, 3)
    model, grow = sw.DecisionTreeRegressor(n_jobs=2).fit(X[:2], X[:2, 0]), MemoryStore.grow

    def interrupt(batch):
        if batch.depth == 3:
            raise KeyboardInterrupt

    def interrupted(store, subset, **settings):
        return grow(store, subset, on_level=interrupt)

    monkeypatch.setattr(MemoryStore, "grow", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, X[:, 0])
    assert model.get_n_leaves() == 2
