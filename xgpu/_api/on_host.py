"""Runs any NumPy function on xgpu arrays, through the engine's host path."""

import inspect
import operator
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.operands import compute_on_host
from xgpu._runtime.dtypes import ALL_DTYPES, NDArray

# These change their first argument, which has this name.
WRITERS: dict[Any, str] = {
    np.copyto: "dst",
    np.fill_diagonal: "a",
    np.place: "arr",
    np.put: "a",
    np.put_along_axis: "arr",
    np.putmask: "a",
}


def has_dtype(dtype: Any) -> bool:
    """Whether arrays can have this dtype."""
    return np.dtype(dtype) in ALL_DTYPES


def _is_nested(tree: Any) -> bool:
    """SciPy's results that are tuples with further fields cannot be rebuilt from their items."""
    return isinstance(tree, list | tuple) and not hasattr(tree, "_extra_fields")


def leaves(tree: Any) -> Iterator[Any]:
    """What nested lists and tuples hold."""
    if _is_nested(tree):
        for branch in tree:
            yield from leaves(branch)
    else:
        yield tree


def mapped(change: Callable[[Any], Any], tree: Any) -> Any:
    """The same nesting, with each leaf changed. An array of objects may keep a list itself."""
    if not _is_nested(tree):
        return change(tree)
    branches = [mapped(change, branch) for branch in tree]
    if all(map(operator.is_, branches, tree)):
        return tree
    return getattr(type(tree), "_make", type(tree))(branches)


@lru_cache(maxsize=2048)
def parameters(function: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # Before NumPy 2.4, its C functions have no signature.
        return {}


def written_by(function: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> list[Any]:
    """What a call of NumPy's changes: the first argument or None, and then any others."""
    every = dict(zip(parameters(function), arguments, strict=False)) | options
    name = WRITERS.get(function)
    if function is np.nan_to_num and not every.get("copy", True):
        name = "x"
    first = name and (arguments[0] if arguments else options.get(name))
    return [first, every.get("out"), every.get("a") if every.get("overwrite_input") else None]


def _is_adoptable(value: Any) -> bool:
    return (type(value) is np.ndarray or isinstance(value, np.generic)) and has_dtype(value.dtype)


def _lent(values: NDArray, writable: bool) -> NDArray:
    """Values for a host function: read-only unless they are written back, so no write is lost."""
    lent = values.copy(order="K") if writable else values.view()
    lent.flags.writeable = writable
    return lent


def run_on_host(
    op: str,
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    written: list[Any],
) -> Any:
    """The function's result, with its numeric arrays on the device. It may change `written`."""
    given = (arguments, tuple(options.values()))
    arrays = {id(x): x for x in leaves(given) if isinstance(x, Array)}
    targets = {id(x): x for x in leaves(written) if x is not None}
    answer: Any = None
    lent: dict[int, NDArray] = {}
    outgoing: dict[int, Any] = {}

    def host(*values: NDArray) -> tuple[Any, ...]:
        nonlocal answer
        for key, value in zip(arrays, values, strict=True):
            lent[key] = _lent(value, key in targets)
        plain, named = mapped(lambda x: lent.get(id(x), x), given)
        answer = function(*plain, **dict(zip(options, named, strict=True)))
        for value in (*leaves(answer), *[lent[key] for key in lent if key in targets]):
            if _is_adoptable(value) and id(value) not in targets:
                outgoing[id(value)] = value
        return tuple(outgoing.values())

    uploaded = compute_on_host(op, host, *arrays.values())
    results = dict(zip(outgoing, uploaded, strict=True))
    for key in targets.keys() & arrays.keys():
        arrays[key][...] = results[id(lent[key])]
        results[id(lent[key])] = arrays[key]
    return mapped(lambda value: results.get(id(value), value), answer)
