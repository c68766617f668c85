"""The report, driven in the system's Chromium."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import splitwood as sw
from splitwood.analysis.withholding import discreet_contents
from splitwood.plot.sample import read_sample
from splitwood.plot.scene import compose
from splitwood.tree.conditions import Conditions
from splitwood.tree.values import cell_text, printable
from splitwood.tree.walk import apply, predicted
from splitwood.tree.wording import clause_text, outputs_text
from tests.plot.samples import rows_for
from tests.plot.test_scene import long_model, overlaps
from tests.random_models import AWKWARD_COLUMNS, AWKWARD_TEXTS, as_table, random_cells, random_model

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
DESKTOP, PHONE = {"width": 1360, "height": 900}, {"width": 375, "height": 740}

# Types a row into the form, and reads the outcome.
TYPE_ROWS = """(rows) => rows.map((row) => {
  const fields = document.querySelectorAll("#row [data-column]");
  for (const field of fields) field.value = row[field.dataset.column];
  document.getElementById("row").dispatchEvent(new Event("input"));
  const outcome = document.getElementById("outcome");
  return [Number(outcome.dataset.leaf), outcome.textContent];
})"""
TEXT_BOXES = """(all) => all.map((one) => one.getBoundingClientRect())
  .map((box) => [box.left, box.top + 1, box.right, box.bottom - 1])"""


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a model's report. The test fails on any error, dialog or request."""
    pages, troubles, path = [], [], tmp_path / "report.html"

    def open_report(model, viewport=DESKTOP, **options):
        X, y = rows_for(model)
        sw.report(model, X, y, path, refits=0, **options)
        page = browser.new_page(viewport=viewport, has_touch=viewport is PHONE)
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request.url))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert troubles == []


def shown(page):
    return sorted(page.eval_on_selector_all(".node", "(all) => all.map((one) => Number(one.dataset.node))"))


def typed(column, cell):
    if np.isnan(cell):
        return ""
    return (
        str(int(cell))
        if column.levels or column.kind == "boolean"
        else repr(cell)
        if column.kind == "number"
        else cell_text(column, cell)
    )


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_fold_zoom_click_search_sort_and_trace(opened, viewport):
    model = random_model(3, 20)
    tree, page = model.tree, opened(model, viewport, test=rows_for(model, seed=1))
    assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]

    page.click("#fold-all")
    assert shown(page) == [0, *tree.children(0)]
    child = next(node for node in tree.children(0) if not tree.is_leaf[node])
    page.click(f'.node[data-node="{child}"] .fold')
    assert shown(page) == [0, *tree.children(0), *tree.children(child)]
    page.click(f'.node[data-node="{child}"] .fold')
    assert shown(page) == [0, *tree.children(0)]

    width = page.locator("#drawing").bounding_box()["width"]
    page.click("#zoom-in")
    assert page.locator("#drawing").bounding_box()["width"] == pytest.approx(1.25 * width, abs=2)
    page.click("#open-all")
    page.click("#fit")
    assert shown(page) == list(range(tree.node_count))
    assert page.locator("#drawing").bounding_box()["width"] <= page.locator("#stage").bounding_box()["width"]

    leaf = int(tree.depth.argmax())
    page.click(f'.node[data-node="{leaf}"] .card')
    assert page.inner_text("#details h3") == f"Leaf {leaf}: {model.node_predictions[leaf]}"
    assert page.locator("#details li").all_inner_texts() == list(
        map(clause_text, Conditions(model).path(leaf))
    )

    page.click("#fold-all")
    page.fill("#search", "YES")
    assert page.locator(".node.found").count() == (model.node_predictions[tree.is_leaf] == "yes").sum()

    page.click(".rules th:nth-child(4) button")
    supports = [float(text.rstrip("%")) for text in page.locator(".rules td:nth-child(4)").all_inner_texts()]
    assert supports == pytest.approx(
        np.sort(100 * tree.nodes["n_rows"][tree.is_leaf] / tree.nodes["n_rows"][0]), abs=0.051
    )

    matrix = random_cells(model, 1, gaps=0)
    for field in page.locator("#row [data-column]").all():
        at = int(field.get_attribute("data-column"))
        text = typed(model.schema.columns[at], matrix[0, at].item())
        field.fill(text) if field.get_attribute("data-kind") else field.select_option(text)
    leaf = apply(tree, model.cells(as_table(model, matrix)))[0]
    assert f"Leaf {leaf}" in page.inner_text("#outcome")
    path = page.eval_on_selector_all(".on-path", "(all) => all.map((one) => Number(one.dataset.node))")
    assert path == Conditions(model).lineage(leaf)

    page.locator('[data-kind="number"]').first.fill("1,5")
    assert page.inner_text("#outcome").startswith("Cannot read")
    assert page.locator(".on-path").count() == 0


@pytest.mark.parametrize(
    "options",
    [
        {"missing": "learned", "classes": tuple("abcdefghijkl")},
        {"missing": "surrogate", "n_outputs": 2},
        {"missing": "fractional", "classes": None},
    ],
    ids=lambda options: options["missing"],
)
def test_a_typed_row_reaches_the_leaf_that_apply_gives(opened, options):
    model = random_model(7, 150, **options)
    page, matrix = opened(model, max_leaves=4), random_cells(model, 150, seed=2)
    cells = model.cells(as_table(model, matrix))
    rows = [[typed(*pair) for pair in zip(model.schema.columns, row, strict=True)] for row in matrix.tolist()]
    leaves, outcomes = zip(*page.evaluate(TYPE_ROWS, rows), strict=True)
    assert list(leaves) == apply(model.tree, cells).tolist()
    is_withheld = predicted(model.tree, cells, (model.tree.nodes["n_rows"] == 1) * 1.0) > 0
    assert 0 < is_withheld.sum() < 100
    predictions = model.predict(cells).reshape(150, -1).tolist()
    for outcome, prediction, withheld in zip(outcomes, predictions, is_withheld, strict=True):
        assert ("Withheld" if withheld else f": {outputs_text(model, prediction[-1:])}") in outcome


def test_the_page_has_the_pictures_layout_and_no_text_overlaps(opened):
    model = long_model(38)
    page = opened(model)
    page.click("#open-all")
    contents = discreet_contents(model.tree, 100)._replace(sample=read_sample(model, *rows_for(model)))
    scene = compose(model, contents)
    places = dict(
        page.eval_on_selector_all(
            ".node",
            "(all) => all.map((one) => [Number(one.dataset.node), one.transform.baseVal[0].matrix.e])",
        )
    )
    assert places == pytest.approx({node: x - scene.x[0] for node, x in scene.x.items()}, abs=0.2)
    for _ in range(8):
        page.click("#zoom-in")
    boxes = page.eval_on_selector_all("#drawing text", TEXT_BOXES)
    assert overlaps(boxes) == []


def test_awkward_text_stays_text_in_the_page_and_its_saved_picture(opened):
    labels = (*AWKWARD_TEXTS, "</script><!--", "<img src=x>")
    model = random_model(1, 30, columns=AWKWARD_COLUMNS, classes=labels, missing="surrogate")
    page = opened(model, title="</title><script>alert(1)</script>")
    page.click("#open-all")
    page.evaluate(TYPE_ROWS, [[""] * len(AWKWARD_COLUMNS)])
    assert page.title() == "</title><script>alert(1)</script>"
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 1)
    assert page.locator(".legend span").all_text_contents() == list(map(printable, sorted(labels)))
    assert set(page.locator("#row label span").all_text_contents()) == set(map(printable, AWKWARD_TEXTS))
    with page.expect_download() as download:
        page.click("#save")
    saved = ElementTree.parse(download.value.path())
    assert set(map(printable, labels)) <= {text.text for text in saved.iterfind(".//{*}text")}
    assert len(saved.findall(".//*[@data-node]")) == model.tree.node_count


def test_a_single_leaf_and_a_tree_of_depth_1200_open(opened):
    assert shown(opened(random_model(0, 1))) == [0]
    page = opened(random_model(0, 1201, chain=True, questions=("axis",)), max_leaves=40)
    page.click("#open-all")
    assert len(shown(page)) == 79
