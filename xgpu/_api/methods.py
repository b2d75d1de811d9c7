"""Most of NumPy's methods are the function of that name, with the array as its first argument."""

from typing import Any

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.foreign import array_method
from xgpu._api.indexing import subscripts
from xgpu._api.linalg import names as linalg
from xgpu._api.linalg import products
from xgpu._api.manipulation import names as shaping
from xgpu._api.ordering import names as ordering
from xgpu._api.ordering.searching import numpy_searchsorted
from xgpu._api.replayed import REPLAYED, quickened
from xgpu._api.statistics import names as statistics

# These take other values or a dtype, which may be for NumPy. The rest are spared the check.
_OPEN = {"choose", "clip", "cumprod", "cumsum", "dot", "prod", "searchsorted", "sum"}


def _choose(a: Array, *choices: Any, out: Any = None, mode: str = "raise") -> Array:
    """`choose`, whose choices are one sequence, or one argument each."""
    return shaping.choose(a, choices[0] if len(choices) == 1 else choices, out, mode)


def attach_methods() -> None:
    """Gives `Array` each method that it declares. It cannot import the chapters, which need it."""
    Array.__getitem__, Array.__setitem__ = subscripts.getitem, subscripts.setitem  # type: ignore[method-assign]
    Array.__matmul__ = products.matmul_operator  # type: ignore[method-assign]
    functions: dict[str, Any] = {"clip": elementwise.clip, "round": elementwise.round}
    for chapter in (linalg, ordering, shaping, statistics):
        functions |= {name: getattr(chapter, name) for name in chapter.__all__}
    functions |= {"choose": _choose, "searchsorted": numpy_searchsorted}
    for name, annotation in Array.__annotations__.items():
        if annotation.startswith(("Method", "Callable")):
            method = functions[name]
            setattr(Array, name, array_method(method, name) if name in _OPEN else method)
    for name in REPLAYED.intersection(vars(Array)):
        method = getattr(Array, name)
        if isinstance(method, property):
            setattr(Array, name, method.getter(quickened(method.fget, name)))
        else:
            setattr(Array, name, quickened(method, name))
