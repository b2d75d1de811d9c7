"""Marks functions whose calls through NumPy go to the host when only NumPy can answer them."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from xgpu._api.array import Array
from xgpu._api.meanings import numpy_form_of

_Function = TypeVar("_Function", bound=Callable[..., Any])


def writes_first(function: _Function) -> _Function:
    """For one that writes to its first argument, which through NumPy may be an ndarray."""
    name = function.__code__.co_varnames[0]

    @functools.wraps(function)
    def form(*arguments: Any, **options: Any) -> Any:
        target = arguments[0] if arguments else options[name]
        return function(*arguments, **options) if isinstance(target, Array) else NotImplemented

    numpy_form_of(function)(form)
    return function


def _is_numeric(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_numeric, value))
    return isinstance(value, int | float | complex | range) or hasattr(value, "dtype")


def numbers_only(function: _Function) -> _Function:
    """For one that chooses among values, which through NumPy may be text or other objects."""
    code = function.__code__
    names = code.co_varnames[: code.co_argcount]

    @functools.wraps(function)
    def form(*arguments: Any, **options: Any) -> Any:
        given = dict(zip(names, arguments, strict=False)) | options
        numeric = all(_is_numeric(x) for name, x in given.items() if name not in ("out", "mode"))
        return function(*arguments, **options) if numeric else NotImplemented

    numpy_form_of(function)(form)
    return function
