"""Gives public functions their public module, and NumPy as a fallback for other kinds of data."""

import inspect
from types import FunctionType, ModuleType
from typing import Any

from xgpu._api.foreign import EVERY, by_name, handing_over
from xgpu._api.replayed import quickened

# NumPy's result usually takes its class from the first argument. `asarray` is the way to upload.
_WATCHED = {
    "asarray": slice(0),
    **dict.fromkeys(("clip", "matmul", "matvec", "vecdot", "vecmat"), EVERY),
}
_WRAPPED: dict[Any, Any] = {}


def publish(*modules: ModuleType) -> None:
    """Sets `__module__` to the first of these modules that lists the name, for pickles' sake."""
    for module in modules:
        for name in module.__all__:
            value = vars(module).get(name)  # A module that is imported late is not there yet.
            if type(value) is FunctionType:
                setattr(module, name, value := _WRAPPED.get(value, value))
            is_named = isinstance(value, FunctionType | type) and value.__qualname__ == name
            if is_named and value.__module__.startswith("xgpu._"):
                value.__module__ = module.__name__


def back_with(library: str, *modules: ModuleType) -> None:
    """Each function hands over to that of its name in the same module of `library`."""
    for module in modules:
        theirs = library + module.__name__.removeprefix("xgpu")
        for name in module.__all__:
            function = vars(module).get(name)
            if type(function) is FunctionType and function.__module__.startswith("xgpu"):
                if function not in _WRAPPED:
                    watched = _WATCHED.get(name, slice(1))
                    wrapped = handing_over(function, by_name(theirs, name), watched)
                    _WRAPPED[function] = quickened(
                        wrapped, name, None if name in _WATCHED else function
                    )
                setattr(module, name, _WRAPPED[function])


def unpublished(function: Any) -> Any:
    """The function behind a public name; any other as it is, though it may wrap one of those."""
    inner = inspect.unwrap(function)
    return inner if _WRAPPED.get(inner) is function else function
