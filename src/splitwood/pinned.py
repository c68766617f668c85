"""Calling a kernel many times without Numba's dispatch."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np

_CHECKS = os.environ.get("NUMBA_BOUNDSCHECK") == "1"
_COMPILED: dict[Any, Callable[..., Any]] = {}


class Pinned:
    """A kernel as a class attribute, for instances whose calls all have the types of their first.

    Numba takes some microseconds to work out the types in each call, which adds up over a small tree's
    levels. So the first call leaves the machine code on the instance. With bounds checks on, it leaves a
    check of the promise.
    """

    def __init__(self, entry_point: Callable[..., Any]) -> None:
        self._entry_point = entry_point

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type) -> Callable[..., Any]:
        def first_call(*arguments: Any) -> Any:
            compiled = _compiled_for(self._entry_point, arguments)
            setattr(instance, self._name, partial(self._checked, compiled) if _CHECKS else compiled)
            return compiled(*arguments)

        return first_call

    def _checked(self, compiled: Callable[..., Any], *arguments: Any) -> Any:
        assert compiled is _compiled_for(self._entry_point, arguments)
        return compiled(*arguments)


def _compiled_for(entry_point: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    key = entry_point, _kind_of(arguments)
    if key not in _COMPILED:
        _COMPILED[key] = entry_point.compile(tuple(numba.typeof(argument) for argument in arguments))
    return _COMPILED[key]


def _kind_of(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """Values of one kind have one Numba type. This is far quicker to find."""
    return type(values), *[
        (value.dtype, value.ndim, value.flags.num)
        if isinstance(value, np.ndarray)
        else _kind_of(value)
        if isinstance(value, tuple)
        else type(value)
        for value in values
    ]
