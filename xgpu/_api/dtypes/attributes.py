"""Functions of an array's shape, dtype and order, which read none of its values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.operands import as_array, leading_array

__all__ = [
    "common_type", "iscomplexobj", "isfortran", "isrealobj", "isscalar", "ndim", "shape", "size",
]  # fmt: skip


def _stand_in(x: Any) -> Any:
    if isinstance(x, Array):
        return np.broadcast_to(np.zeros((), x.dtype), x.shape)
    if isinstance(x, list | tuple) and isinstance(leading_array(x), Array):
        return list(map(_stand_in, x))
    return x


def on_stand_ins(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Calls NumPy's function with empty stand-ins of the arrays' shapes and dtypes."""
    return function(*map(_stand_in, arguments), **{k: _stand_in(x) for k, x in options.items()})


def shape(a: Any) -> tuple[int, ...]:
    """The extent of each axis of the array, sequence or scalar `a`."""
    return a.shape if isinstance(a, Array) else on_stand_ins(np.shape, a)


def ndim(a: Any) -> int:
    """The number of axes of the array, sequence or scalar `a`."""
    return len(shape(a))


def size(a: Any, axis: Any = None) -> int:
    """The number of elements of `a`, or of those along `axis`."""
    return on_stand_ins(np.size, a, axis)


def isscalar(element: Any) -> bool:
    """Whether `element` is a number or a string, or an array's element or full reduction."""
    return element._layout.is_scalar if isinstance(element, Array) else np.isscalar(element)


def iscomplexobj(x: Any) -> bool:
    """Whether the dtype of `x` is complex, whatever its values."""
    return on_stand_ins(np.iscomplexobj, x)


def isrealobj(x: Any) -> bool:
    """Whether the dtype of `x` is not complex."""
    return not iscomplexobj(x)


def isfortran(a: Any) -> bool:
    """Whether `a` is contiguous in Fortran's order and not in C's."""
    return as_array("isfortran", a).flags.fnc


def common_type(*arrays: Any) -> type:
    """NumPy's floating-point scalar type that can hold all the `arrays`."""
    return on_stand_ins(np.common_type, *arrays)
