"""How functions become compiled code, and how that code is cached."""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload, register_jitable

from splitwood.collector import collector_paused
from splitwood.linking import HELPER_COMPILER

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts inside kernels. An unsigned index spares Numba's check for a negative one.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)

_PACKAGE = Path(__file__).parent
_OWN_IMPORT = re.compile(rb"^from splitwood\.([\w.]+) import", re.MULTILINE)
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER: dict[str, Any] = {**_OPTIONS, "pipeline_class": HELPER_COMPILER}


def kernel(function: Function) -> Function:
    """An entry point from Python that allocates nothing: the caller passes every array.

    Without the allocator Numba counts no references, which would cost more than a small node's scan.
    The option has no public spelling; it is the one in the docstring of `register_jitable`.
    """
    return _entry_point(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    """An entry point from Python that may create arrays."""
    return _entry_point(function)


def inline(function: Function) -> Function:
    """A helper that is compiled into its caller. From Python it runs as it is written."""
    return cast(Function, register_jitable(forceinline=True, **_HELPER)(function))


def spliced(function: Function) -> Function:
    """A helper that Numba pastes into its caller. Only such a one can return a tuple that holds a record."""
    return cast(Function, numba.njit(function, inline="always"))


def subroutine(function: Function) -> Function:
    """A helper that is too large to compile into each of its callers."""
    return cast(Function, register_jitable(**_HELPER)(function))


def summing(function: Function) -> Function:
    """A subroutine whose sums may be added in any order, so that they use vector instructions."""
    return cast(Function, register_jitable(fastmath={"reassoc", "contract"}, **_HELPER)(function))


def dispatched(stub: Function) -> Function:
    """Makes `name(record, ...)` call the method `name` of the record's NamedTuple class.

    The choice is made at compile time, so one kernel serves every class at no cost. The stub's own body
    serves the classes that lack the method.
    """

    def call(record: Any, *arguments: Any) -> Any:
        return getattr(type(record), stub.__name__, stub)(record, *arguments)

    options: Any = {"forceinline": True, **_HELPER}

    @overload(call, strict=False, jit_options=options)
    def choose(record: Any, *arguments: Any) -> Any:
        return getattr(record.instance_class, stub.__name__, stub)

    return cast(Function, call)


def _entry_point(function: Function, **options: Any) -> Function:
    # Numba checks only the entry point's own file, so an edited callee would leave its cache stale.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename))
    try:
        return cast(Function, numba.njit(function, nogil=True, cache=True, **_OPTIONS, **options))
    except RuntimeError:  # no folder is writable: compile in each process
        return cast(Function, numba.njit(function, nogil=True, **_OPTIONS, **options))


@cache
def _digest(path: Path) -> str:
    """A hash of every source file of ours that code in `path` can reach."""
    reached, waiting = {path}, [path]
    while waiting:
        found = _neighbours(waiting.pop()) - reached
        reached |= found
        waiting += found
    return hashlib.sha256(b"".join(_source(file) for file in sorted(reached))).hexdigest()[:12]


@cache
def _neighbours(path: Path) -> frozenset[Path]:
    source = _source(path)
    files = {_PACKAGE / f"{name.decode().replace('.', '/')}.py" for name in _OWN_IMPORT.findall(source)}
    if path.name == "protocol.py":  # its methods are reached by dispatch, not by import
        files.update(path.parent.glob("*.py"))
    return frozenset(files)


@cache
def _source(path: Path) -> bytes:
    return path.read_bytes()


class _Compiling(event.Listener):
    """Tells a person at a terminal, once, why the first call is slow, and shortens the wait.

    Numba compiles under one lock, which guards this state too.
    """

    told = False
    pauses: ClassVar[list[AbstractContextManager[None]]] = []

    def on_start(self, started: event.Event) -> None:
        if not _is_ours(started):
            return
        if not self.told and sys.stderr is not None and sys.stderr.isatty():
            self.told = True
            print("splitwood: compiling for this machine; later runs start at once.", file=sys.stderr)
        self.pauses.append(collector_paused())
        self.pauses[-1].__enter__()

    def on_end(self, ended: event.Event) -> None:
        if _is_ours(ended):
            self.pauses.pop().__exit__(None, None, None)


def _is_ours(compiling: event.Event) -> bool:
    return str(compiling.data["dispatcher"].py_func.__module__).startswith("splitwood.")


event.register("numba:compile", _Compiling())
