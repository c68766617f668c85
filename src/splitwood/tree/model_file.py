"""Saving and loading a model as JSON. docs/model-file.md describes the format."""

import codecs
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import orjson
from msgspec.structs import asdict

from splitwood.table.schema import Column, Schema, Target
from splitwood.tree.atomic import replacing
from splitwood.tree.file_format import (
    FORMAT,
    RECORDS,
    VERSION,
    Classes,
    Document,
    FileColumn,
    Header,
    InfiniteLevel,
    Output,
    Pruning,
    spelled,
)
from splitwood.tree.file_parameters import decode_parameter, encode_parameter
from splitwood.tree.model import Model, PruningPath, as_model
from splitwood.tree.soundness import check_model
from splitwood.tree.tree import Tree


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Writes a model, or a fitted estimator's. An existing file is replaced only by a whole one."""
    document = _document_of(as_model(model))
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.writelines(_pieces(asdict(document), b"\n"))


def load_model(path: str | os.PathLike[str]) -> Model:
    """The model in a file, checked. Nothing in the file is run."""
    return decode_model(Path(path).read_bytes(), os.fspath(path))


def encode_model(model: Model) -> bytes:
    return b"".join(_pieces(asdict(_document_of(model)), b"\n"))


def _document_of(model: Model) -> Any:
    """A `Document` with arrays in place of its lists of numbers."""
    try:
        check_model(model)  # now, while the user still has the model, rather than at load
    except ValueError as fault:
        raise ValueError(f"This model cannot be saved: {fault}.") from None
    tree, path, classes = model.tree, model.pruning_path, model.target.classes
    return Document(
        format=FORMAT,
        version=VERSION,
        columns=[_encode_column(column) for column in model.schema.columns],
        named=model.schema.named,
        outputs=[
            Output(name, None if classes is None else _encode_classes(classes[at]))
            for at, name in enumerate(model.target.names)
        ],
        parameters={name: encode_parameter(value) for name, value in model.parameters.items()},
        ccp_alpha=spelled(model.ccp_alpha),
        shrinkage=spelled(model.shrinkage),
        proven_optimal=None if model.proven_optimal is None else bool(model.proven_optimal),
        pruning_path=path and {key: part for key, part in vars(path).items() if part is not None},
        divides=bool(tree.divides),
        **{
            name: {part: getattr(tree, name)[part] for part in dtype.names or ()}
            for name, dtype in RECORDS.items()
        },
        value=tree.value.ravel(),
    )


def _pieces(part: Any, gap: bytes = b"") -> Iterator[bytes]:
    """JSON with `gap` around each key's entry. It comes an array at a time, so the whole is never copied."""
    if isinstance(part, dict) and part:
        for at, (key, item) in enumerate(part.items()):
            yield b"%b%b%b:" % (b"," if at else b"{", gap, msgspec.json.encode(key))
            yield from _pieces(item)
        yield gap + b"}" + gap
    else:
        yield _listed(part) if isinstance(part, np.ndarray) else msgspec.json.encode(part)


def decode_model(content: bytes, name: str) -> Model:
    """`name` is what messages call the file."""
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        with np.errstate(over="raise"):
            model = _model_of(msgspec.json.decode(content, type=Document))
        check_model(model)
    except (ValueError, TypeError, ArithmeticError, RecursionError, msgspec.DecodeError) as fault:
        _check_header(content, name)
        raise ValueError(f"The model file {name!r} is damaged: {fault!s:.300}.") from None
    return model


def _check_header(content: bytes, name: str) -> None:
    """Tells another kind of file, or a newer version, from damage."""
    try:
        header = msgspec.json.decode(content, type=Header)
    except (ValueError, RecursionError, msgspec.DecodeError) as fault:
        raise ValueError(f"{name!r} is not a splitwood model file, or is damaged: {fault}.") from None
    if header.format != FORMAT or type(header.version) is not int or header.version < 1:
        raise ValueError(
            f"{name!r} is not a splitwood model file: it does not state that format and a version."
        )
    if header.version > VERSION:
        raise ValueError(
            f"The model file {name!r} has format version {header.version}, from a newer splitwood; "
            f"this one reads up to version {VERSION}. Upgrade splitwood."
        )


def _listed(array: np.ndarray) -> bytes:
    """orjson reads an array's memory, with no Python number between."""
    array = np.ascontiguousarray(array)
    if array.dtype.kind == "f":
        if not np.isfinite(array).all():
            return orjson.dumps([spelled(number) for number in array.tolist()])
        with np.errstate(invalid="ignore"):
            whole = array.astype(np.int32)
        if np.array_equal(whole, array) and not np.signbit(array).any():
            array = whole  # counts and zeros, which are then shorter and quicker to read
    return orjson.dumps(array, option=orjson.OPT_SERIALIZE_NUMPY)


def _array_of(items: list, dtype: np.dtype) -> np.ndarray:
    try:
        return np.frombuffer(bytes(items), np.uint8)  # most lists hold only small counts, and this is quicker
    except (TypeError, ValueError):
        return np.fromiter(items, dtype, len(items))


def _encode_column(column: Column) -> Any:
    levels = [{"number": spelled(at)} if at in (math.inf, -math.inf) else at for at in column.levels]
    return FileColumn(**{**asdict(column), "levels": tuple(levels)})


def _decode_column(column: Any) -> Column:
    levels = [float(at.number) if isinstance(at, InfiniteLevel) else at for at in column.levels]
    return Column(**{**asdict(column), "levels": tuple(levels)})


def _encode_classes(classes: np.ndarray) -> Classes:
    kind = classes.dtype.kind
    if kind == "f" and classes.itemsize > 8:
        classes = classes.astype(np.float64)
    labels = classes.astype(str) if kind == "M" else classes.astype(np.int64) if kind == "m" else classes
    return Classes("str" if kind in "UT" else classes.dtype.name, labels.tolist())


def _decode_classes(saved: Classes) -> np.ndarray:
    classes = np.array(saved.labels, saved.dtype)
    distinct = len(classes) > 0 and (classes[1:] > classes[:-1]).all()
    finite = classes.dtype.kind != "f" or np.isfinite(classes).all()
    if not distinct or not finite or _encode_classes(classes).labels != saved.labels:
        raise ValueError(f"the classes are not sorted, distinct values of type {saved.dtype}")
    return classes


def _model_of(document: Any) -> Model:
    schema = Schema(tuple(map(_decode_column, document.columns)), document.named)
    target = _target_of(document.outputs)
    records = {name: _records_of(getattr(document, name), name, dtype) for name, dtype in RECORDS.items()}
    n_classes = [len(classes) for classes in target.classes] if target.classes else [1] * len(target.names)
    shape = len(records["nodes"]), len(n_classes), max(n_classes)
    if len(document.value) != math.prod(shape):
        raise ValueError(f"value has {len(document.value)} numbers, but the tree needs {math.prod(shape)}")
    tree = Tree(
        **records,
        value=np.fromiter(document.value, np.float64, len(document.value)).reshape(shape),
        n_classes=np.array(n_classes, np.intp),
        n_features=len(schema.columns),
        divides=document.divides,
    )
    return Model(
        tree,
        schema,
        target,
        parameters={name: decode_parameter(value) for name, value in document.parameters.items()},
        ccp_alpha=float(document.ccp_alpha),
        shrinkage=float(document.shrinkage),
        pruning_path=document.pruning_path and _path_of(document.pruning_path),
        proven_optimal=document.proven_optimal,
    )


def _target_of(outputs: list[Output]) -> Target:
    classes = tuple(_decode_classes(output.classes) for output in outputs if output.classes is not None)
    if not outputs or len(classes) not in (0, len(outputs)):
        raise ValueError("there are no outputs, or only some have classes")
    return Target(tuple(output.name for output in outputs), classes or None)


def _records_of(saved: Any, name: str, dtype: np.dtype) -> np.ndarray:
    lists = asdict(saved)
    lengths = set(map(len, lists.values()))
    if len(lengths) > 1:
        raise ValueError(f"the lists of {name} differ in length")
    records = np.zeros(lengths.pop(), dtype)
    for part, items in lists.items():
        try:
            records[part] = _array_of(items, dtype[part])
        except OverflowError:
            raise ValueError(f"{name}.{part} holds a number out of range") from None
    return records


def _path_of(saved: Pruning) -> PruningPath:
    lists = {name: items for name, items in asdict(saved).items() if items is not None}
    return PruningPath(
        **{
            name: np.array(items, np.int64 if name == "leaves" else np.float64)
            for name, items in lists.items()
        }
    )
