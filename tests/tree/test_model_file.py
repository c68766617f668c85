import codecs
import json
from dataclasses import fields, replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

import splitwood as sw
from splitwood.table.cells import dense_cells
from splitwood.table.schema import Column, Schema, Target
from splitwood.tree.file_parameters import Described
from splitwood.tree.importance import feature_importances
from splitwood.tree.model import Model, PruningPath
from splitwood.tree.model_file import decode_model, encode_model, load_model, save_model
from splitwood.tree.records import THRESHOLD
from splitwood.tree.tree import Tree
from tests.random_models import AWKWARD_COLUMNS, COLUMNS, MISSING_RULES, random_cells, random_model
from tests.tree.damaged_files import is_refused


def reloaded(model):
    content = encode_model(model)
    json.loads(content, parse_constant=pytest.fail)  # strict JSON, with no bare Infinity
    loaded = decode_model(content, "model.json")
    assert encode_model(loaded) == content
    return loaded


@pytest.mark.parametrize("missing", MISSING_RULES)
@pytest.mark.parametrize("classes", [None, ("a", "b", "c")])
@pytest.mark.parametrize(("n_leaves", "columns"), [(1, COLUMNS), (40, COLUMNS), (9, AWKWARD_COLUMNS)])
def test_a_tree_comes_back_bit_for_bit(tmp_path, missing, classes, n_leaves, columns):
    model = random_model(3, n_leaves, missing=missing, classes=classes, columns=columns, n_outputs=2)
    save_model(model, tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    for part in fields(Tree):
        assert_array_equal(getattr(loaded.tree, part.name), getattr(model.tree, part.name), strict=True)
    assert loaded.schema == model.schema
    assert_equal(vars(loaded.target), vars(model.target))


@pytest.mark.parametrize("number", [0.0, -0.0, 255.0, 256.0, -3.0, 2.0**31, 1e300, 5e-324, 0.1, np.inf])
def test_a_list_of_one_number_keeps_its_bits(number):
    model = random_model(0, 3)
    model.tree.nodes["impurity"] = number
    assert reloaded(model).tree.impurity.tobytes() == model.tree.impurity.tobytes()


def test_every_field_of_a_model_comes_back():
    path = PruningPath(np.array([0, np.inf]), np.array([5, 1]), *np.array([[0.1, np.nan]] * 4))
    extras = {"parameters": {"cv": 3}, "ccp_alpha": np.inf, "shrinkage": 2.5, "proven_optimal": False}
    assert {part.name for part in fields(Model)} == {"tree", "schema", "target", "pruning_path", *extras}
    loaded = reloaded(replace(random_model(0), pruning_path=path, **extras))
    assert {name: getattr(loaded, name) for name in extras} == extras
    assert_equal(vars(loaded.pruning_path), vars(path))


@pytest.mark.parametrize(
    "classes",
    [
        np.array([False, True]),
        np.array([-1, 5], np.int8),
        np.array([1, 2**64 - 1], np.uint64),
        np.array([1, 2], np.float32),
        np.array(["1", "Infinity"]),
        np.array(["a", "é"], object),
        np.array(["1960-01-01", "2020-05-06"], "M8[D]"),
        np.array([1, 2], "M8[ns]"),
        np.array([1, 2], "m8[s]"),
    ],
)
def test_classes_keep_their_type(classes):
    loaded = reloaded(replace(random_model(0), target=Target(("y",), (classes,))))
    assert_array_equal(loaded.target.classes[0], classes, strict=True)


def test_levels_keep_their_types():
    levels = (-np.inf, False, 2, 2.5, 10**30, np.inf, "2", "Infinity")
    column = Column("c", "category", levels, spellings={"two": 2}, missing_markers=("?",))
    model = replace(random_model(0, 1), schema=Schema((column,)))
    assert repr(reloaded(model).schema) == repr(model.schema)


def test_parameters_keep_their_data_and_describe_their_code():
    data = {
        "class_weight": [{0: 1.5, "a": 2, True: 3}, {"code": 1, np.datetime64("2020-01-02"): 2}],
        "predicates": ("axis", "linear"),
        "categorical_features": {"a"},
        "monotonic_cst": np.array([1, 0]),
        "time_limit": float("inf"),
        "max_features": 1.0,
        "max_depth": None,
    }
    code = {"random_state": np.random.RandomState(0), "criterion": len}
    loaded = reloaded(replace(random_model(0), parameters={**data, **code, "cv": np.int64(3)})).parameters
    assert repr({name: loaded[name] for name in data}) == repr(data)
    assert repr(loaded["cv"]) == "3"
    assert loaded["random_state"] == Described("RandomState(MT19937)")
    assert loaded["criterion"] == Described("<built-in function len>")


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["version"], 2, "version 2, from a newer splitwood"),
        (["format"], "other", "not a splitwood model file"),
        (["nodes", "first_child", 0], 0, "node 0 does not come before its children"),
        (["nodes", "first_child", 0], 2, "node 1 does not have exactly one parent"),
        (["nodes", "first_child", 0], 2**31 - 1, "node 0 has children out of range"),
        (["nodes", "first_child", 0], 2**31, "nodes.first_child holds a number out of range"),
        (["nodes", "missing_child", 0], 7, "node 0 has missing_child out of range"),
        (["nodes", "question", 0], 99, "node 0 has questions out of range"),
        (["nodes", "weight", 3], 0, "node 3 has no positive"),
        (["nodes", "weight"], [1], "lists of nodes differ in length"),
        (["questions", "flipped", 0], True, "flipped"),
        (["questions", "column", 1], 10, "question 1 has a column out of range"),
        (["questions", "threshold", 0], None, r"\$.questions.threshold\[0\]"),
        (["levels", "child", 0], 9, "names a child out of range"),
        (["levels", "code", 1], 0, "unsorted levels"),
        (["terms", "column", 0], -1, "term 0 has a column out of range"),
        (["value", 2], "NaN", "node 1 has a value that is not finite"),
        (["value"], [1], "value has 1 numbers"),
        (["outputs", 0, "classes", "labels", 0], "yes", "classes are not sorted, distinct"),
        (["columns", 5, "timezone"], "Mars/Olympus", "unknown time zone"),
        (["columns", 0, "knd"], "boolean", "unknown field `knd`"),
    ],
)
def test_damage_is_named(place, value, message):
    holder = document = json.loads(encode_model(random_model(1, 30)))
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = value
    with pytest.raises(ValueError, match=message):
        decode_model(json.dumps(document).encode(), "model.json")


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"\x80\x04pickle", b'{"a":' + b"[" * 100_000])
def test_other_files_are_refused(content):
    with pytest.raises(ValueError, match="not a splitwood model file"):
        decode_model(content, "model.json")


def test_a_file_that_an_editor_saved_still_loads():
    content = encode_model(random_model(0))
    edited = codecs.BOM_UTF8 + json.dumps(json.loads(content), indent=2, sort_keys=True).encode()
    assert encode_model(decode_model(edited, "model.json")) == content


def test_an_unsound_model_does_not_replace_a_file(tmp_path):
    (tmp_path / "model.json").write_text("old")
    with pytest.raises(ValueError, match="cannot be saved"):
        save_model(replace(random_model(0), shrinkage=np.nan), tmp_path / "model.json")
    assert (tmp_path / "model.json").read_text() == "old"


@pytest.mark.parametrize(("start", "stop"), [(-(2**31), 0), (0, 2**31 - 1), (-(2**31), 2**31 - 1)])
def test_nothing_follows_the_start_and_stop_of_a_threshold(start, stop):
    model = random_model(1, 30)
    document = json.loads(encode_model(model))
    for at in np.flatnonzero(model.tree.questions["kind"] == THRESHOLD):
        document["questions"]["start"][at], document["questions"]["stop"][at] = start, stop
    loaded = decode_model(json.dumps(document).encode(), "model.json")
    cells = dense_cells(random_cells(model, 50))
    np.testing.assert_array_equal(loaded.predict(cells), model.predict(cells))
    np.testing.assert_array_equal(feature_importances(loaded.tree), feature_importances(model.tree))
    for export in sw.export_text, sw.export_python, sw.export_graphviz:
        assert export(loaded) == export(model)


def test_damaged_files_are_refused_or_work():
    assert 1000 < sum(map(is_refused, range(2000))) < 1900
