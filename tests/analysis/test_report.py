import base64
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import KFold

import splitwood as sw

ADULT = Path(__file__).parents[3] / "shared" / "tables" / "adult.parquet"


def page_of(model, X, y, folder, **options):
    """The page, with its figures decoded."""
    page = sw.report(model, X, y, folder / "report.html", **options).read_text(encoding="utf-8")
    return re.sub(r"base64,([^\"]+)", lambda found: base64.b64decode(found[1]).decode(), page)


def tiles_of(page):
    return {source: text for text, source in re.findall(r'<li><b>(.*?)</b>.*?class="tag (.*?)"', page)}


def visible(page):
    return re.sub(r"<(style|script).*?</\1>", "", page, flags=re.DOTALL)


@pytest.fixture(scope="module")
def fitted(churn):
    X, y = churn
    return sw.DecisionTreeClassifier(ccp_alpha="cv-1se").fit(X.drop(columns="customer_id")[:1000], y[:1000])


def test_each_score_is_right_and_names_its_rows(churn, fitted, tmp_path):
    X, y = churn
    page, path = (
        page_of(fitted, X[:1000], y[:1000], tmp_path, test=(X[1000:], y[1000:])),
        fitted.pruning_path_,
    )
    assert tiles_of(page) == {
        "training": f"{fitted.score(X[:1000], y[:1000]):.1%}",
        "cross-validation": f"{path.cv_score[path.alpha == fitted.ccp_alpha_][0]:.1%}",
        "held-out": f"{fitted.score(X[1000:], y[1000:]):.1%}",
    }
    counts = [int(count.replace(",", "")) for count in re.findall(r'<td style="[^"]*">([\d,]+)</td>', page)]
    assert counts == confusion_matrix(y[1000:], fitted.predict(X[1000:])).ravel().tolist()


def test_nothing_is_held_out_without_test_rows_and_other_rows_are_noticed(churn, fitted, tmp_path):
    page = visible(page_of(fitted, *churn, tmp_path, refits=0))
    assert not re.search("held.out", page, re.IGNORECASE)
    assert "although they differ" in page
    assert 'id="stability"' not in page


def test_no_row_and_no_value_of_an_unused_column_is_in_the_page(tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "dose": random.normal(50, 9, 300).round(7),
            "ward": random.choice(["secret ward A", "secret ward B"], 300),
            "patient": [f"secret patient {at}" for at in range(300)],
        }
    )
    y = (1000 * (X["dose"] > 50) + random.normal(size=300)).round(7)
    model = sw.DecisionTreeRegressor(max_depth=1).fit(X[["dose", "ward"]], y)
    page = page_of(model, X, y, tmp_path, test=(X, y))
    assert "secret" not in page
    assert "patient" not in page
    assert [value for value in [*X["dose"], *y] if len(str(value)) > 8 and str(value) in page] == []
    assert tiles_of(page)["training"] == f"{model.score(X, y):.3f}"


def test_a_loaded_or_bare_model_gives_the_same_page(churn, fitted, tmp_path):
    X, y = churn[0][:1000], churn[1][:1000]
    fitted.save(tmp_path / "model.json")
    pages = {
        page_of(model, X, y, tmp_path, refits=2)
        for model in (fitted, fitted.model_, sw.load(tmp_path / "model.json"))
    }
    assert len(pages) == 1


def test_a_model_that_cannot_be_refitted_says_why(churn, tmp_path):
    X, y = churn[0][["age", "monthly_fee"]], churn[1]
    sw.DecisionTreeClassifier(ccp_alpha="cv", cv=KFold(3)).fit(X, y).save(tmp_path / "model.json")
    assert "Not measured. This model cannot be refitted: its cv" in page_of(
        sw.load(tmp_path / "model.json"), X, y, tmp_path
    )


@pytest.mark.parametrize("kind", [sw.DecisionTreeClassifier, sw.DecisionTreeRegressor])
@pytest.mark.parametrize("n_rows", [1, 4])
def test_a_single_leaf_on_a_tiny_table(kind, n_rows, tmp_path):
    X, y = np.ones((n_rows, 1)), np.ones(n_rows)
    assert "1 leaf, depth 0" in page_of(kind().fit(X, y), X, y, tmp_path, test=(X, y))


@pytest.mark.parametrize("options", [{"refits": 1}, {"max_leaves": 0}, {"output": 2}, {"test": "rows"}])
def test_a_bad_argument_is_named_and_nothing_is_written(churn, fitted, options, tmp_path):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        page_of(fitted, *churn, tmp_path, **options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(not ADULT.exists(), reason="the adult table is not here")
def test_the_report_of_an_unpruned_tree_on_adult_is_under_a_megabyte(tmp_path):
    frame = pd.read_parquet(ADULT)
    X, y = frame.drop(columns=["target", "fold"]), frame["target"]
    model = sw.DecisionTreeClassifier().fit(X, y)
    assert sw.report(model, X, y, tmp_path / "adult.html", test=(X, y), refits=0).stat().st_size < 1_000_000


def test_the_target_of_a_lone_held_out_row_is_not_given_as_a_mean(tmp_path):
    X, y = np.arange(20.0)[:, None], np.arange(20.0)
    model = sw.DecisionTreeRegressor(max_depth=1).fit(X, y)
    page = page_of(model, X, y, tmp_path, test=(X[[0, 18, 19]], [7.777, 16, 17]), refits=0)
    assert "7.777" not in page
    assert "held out: 16.5 (n=2)" in page


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize("max_leaves", [2, 100])
def test_the_target_of_a_leaf_of_one_row_is_withheld(missing, max_leaves, tmp_path):
    X, y = np.arange(40.0)[:, None], np.arange(40.0) // 10
    y[-1] = 987.654
    model = sw.DecisionTreeRegressor(missing=missing).fit(X, y)
    page = page_of(model, X, y, tmp_path, test=(X, y), refits=0, max_leaves=max_leaves)
    assert "(withheld)" in page
    assert not re.search(r"987\.[67]", page)


def test_a_few_rows_are_not_parted_down_to_one(tmp_path):
    X, y = np.arange(23.0)[:, None], [*[0] * 20, 50, 50, 53.3]
    page = visible(page_of(sw.DecisionTreeRegressor().fit(X, y), X, y, tmp_path, refits=0))
    assert "51.1 <small>2 leaves</small>" in page
    assert "21.5" not in page
