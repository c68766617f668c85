import numpy as np
import pytest
from matplotlib.colors import to_rgb

from splitwood import plot_partition
from splitwood.export.colours import MUTED
from splitwood.table.schema import Column
from splitwood.tree.values import printable
from tests.plot.samples import rows_for
from tests.random_models import AWKWARD_COLUMNS, AWKWARD_TEXTS, random_cells, random_model


@pytest.mark.parametrize("kind", ["axis", "linear", "euclidean", "manhattan"])
def test_each_pixel_has_the_colour_of_its_prediction(kind):
    model = random_model(2, 7, columns=(Column("a"), Column("b")), questions=(kind,))
    X = random_cells(model, gaps=0)
    image = plot_partition(model, X, model.predict(model.cells(X)), ["b", "a"]).images[0]
    pixels, (left, right, low, high) = np.asarray(image.get_array()), image.get_extent()
    up, across = np.random.default_rng(0).integers(len(pixels), size=(2, 2000))
    a, b = low + (high - low) * (up + 0.5) / len(pixels), left + (right - left) * (across + 0.5) / len(pixels)
    colours = pixels[up, across].astype(int)
    inside = (colours != np.rint(255 * np.array(to_rgb(MUTED)))).any(axis=1)
    says_yes = model.predict(model.cells(np.column_stack([a, b]))) == "yes"
    assert 0.9 < inside.mean() < 1
    assert ((colours[:, 0] > colours[:, 2]) == says_yes)[inside].all()


def test_other_columns_are_held_and_named_and_axes_use_the_columns_terms():
    model = random_model(1, 8, classes=None, missing="fractional")
    ax = plot_partition(model, *rows_for(model), ["size", "joined"])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["XS", "S", "M", "L", "XL"]
    assert all(1960 < int(label.get_text()) < 2030 for label in ax.get_yticklabels())
    assert "The regions are a slice at" in ax.get_title("left")


def test_awkward_text_is_not_read_as_mathematics():
    model = random_model(1, 8, columns=AWKWARD_COLUMNS, classes=AWKWARD_TEXTS)
    ax = plot_partition(model, *rows_for(model), [4, 5])
    ax.figure.draw_without_rendering()
    assert ax.get_xlabel() == printable(AWKWARD_TEXTS[4])
    texts = [ax.xaxis.label, *ax.get_yticklabels(), *ax.get_legend().get_texts()]
    assert not any(text.get_parse_math() for text in texts)


@pytest.mark.parametrize("columns", [["age"], "age", ["age", "age"], ["age", "nothing"], [0, 10]])
def test_two_columns_of_the_model_are_needed(columns):
    model = random_model(1, 3)
    with pytest.raises(ValueError, match="column"):
        plot_partition(model, *rows_for(model), columns)
