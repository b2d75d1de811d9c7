"""Finds xgpu's function for one of NumPy's, by its module and its name, and fits a call to it."""

import inspect
import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from xgpu._api.on_host import parameters

# What NumPy does anyway, or what only concerns its memory layout and subclasses.
_NO_EFFECT: dict[str, tuple[Any, ...]] = {
    "casting": ("same_kind",),
    "device": (None,),
    "dtype": (None,),
    "order": ("C",),
    "out": (None,),
    "subok": (False, True),
    "where": (True,),
}
_UNSET = inspect.signature(np.sum).parameters["keepdims"].default


def _at(path: list[str], package: Any) -> Any:
    for name in path:
        package = getattr(package, name, None)
    return package


@lru_cache(maxsize=1024)
def counterpart(function: Any) -> Callable[..., Any] | None:
    """What a call of this function of NumPy's runs on the device, if anything."""
    # A ufunc may name no module, and another library's may have the name of one of NumPy's.
    path = [*(getattr(function, "__module__", None) or "").split(".")[1:], function.__name__]
    if _at(path, np) is not function:
        return None
    ours = _at(path, sys.modules["xgpu"])
    return getattr(ours, "_numpy_form", ours) if callable(ours) and ours is not function else None


@lru_cache(maxsize=4096)
def accepts(function: Any, count: int, *keywords: str) -> bool:
    """Whether a function takes this many arguments by position, and these by name."""
    try:
        inspect.signature(function).bind(*[None] * count, **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def options_for(ours: Any, given: dict[str, Any]) -> dict[str, Any]:
    """The options, less those that are unset, and defaults that xgpu's function does not take."""
    taken = parameters(ours)
    return {
        name: value
        for name, value in given.items()
        if value is not _UNSET
        and (
            name in taken
            or not any(type(value) is type(x) and value == x for x in _NO_EFFECT.get(name, ()))
        )
    }


def by_position(
    function: Any, arguments: tuple[Any, ...], given: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """With the required arguments by position, since the standard has other names for them."""
    options = dict(given)
    for parameter in list(parameters(function).values())[len(arguments) :] if given else ():
        is_required = parameter.default is parameter.empty
        if not (is_required and parameter.kind is parameter.POSITIONAL_OR_KEYWORD):
            break
        if parameter.name not in options:
            break
        arguments += (options.pop(parameter.name),)
    return arguments, options
