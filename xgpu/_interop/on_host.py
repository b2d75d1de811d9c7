"""Runs any NumPy function on xgpu arrays, through the engine's host path."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.operands import compute_on_host
from xgpu._runtime.dtypes import ALL_DTYPES, NDArray


def has_dtype(dtype: Any) -> bool:
    """Whether arrays can have this dtype."""
    return np.dtype(dtype).newbyteorder("=") in ALL_DTYPES


def leaves(tree: Any) -> Iterator[Any]:
    """What nested lists, tuples and dictionaries hold."""
    if isinstance(tree, list | tuple | dict):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from leaves(branch)
    else:
        yield tree


def mapped(change: Callable[[Any], Any], tree: Any) -> Any:
    """The same nesting, with each leaf changed."""
    if isinstance(tree, dict):
        return {name: mapped(change, branch) for name, branch in tree.items()}
    if not isinstance(tree, list | tuple):
        return change(tree)
    branches = [mapped(change, branch) for branch in tree]
    return getattr(type(tree), "_make", type(tree))(branches)


def _is_adoptable(value: Any) -> bool:
    return (type(value) is np.ndarray or isinstance(value, np.generic)) and has_dtype(value.dtype)


def _lent(values: NDArray, writable: bool) -> NDArray:
    """Only what is written back may be written, so that no write is lost unnoticed."""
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
    arrays = {id(x): x for x in leaves((arguments, options)) if isinstance(x, Array)}
    targets = {id(x): x for x in leaves(written) if x is not None}
    answer: Any = None
    lent: dict[int, NDArray] = {}
    outgoing: dict[int, Any] = {}

    def host(*values: NDArray) -> tuple[Any, ...]:
        nonlocal answer
        for key, value in zip(arrays, values, strict=True):
            lent[key] = _lent(value, key in targets)
        plain, named = mapped(lambda x: lent.get(id(x), x), (arguments, options))
        answer = function(*plain, **named)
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
