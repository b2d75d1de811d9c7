"""NumPy's ways to make an array beyond the standard's, each built on those."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.checks import normalize_shape, require_rank_limit
from xgpu._api.creation.from_data import asarray, device_for
from xgpu._api.creation.ranges import arange, meshgrid
from xgpu._api.foreign import is_foreign
from xgpu._api.layouts import checked_order, copy_in_order, is_contiguous, is_in_order
from xgpu._api.operands import as_0d, as_array
from xgpu._compiler.view import MAX_RANK
from xgpu._engine.devices import DeviceLike
from xgpu._runtime.dtypes import NDArray

__all__ = [
    "array", "asanyarray", "asarray_chkfinite", "ascontiguousarray", "asfortranarray", "asnumpy",
    "copy", "frombuffer", "fromfunction", "fromiter", "fromstring", "require",
]  # fmt: skip

_REQUIREMENTS = {
    **dict.fromkeys(("C", "C_CONTIGUOUS", "CONTIGUOUS"), "C"),
    **dict.fromkeys(("F", "F_CONTIGUOUS", "FORTRAN"), "F"),
    **dict.fromkeys(("W", "WRITEABLE"), "W"),
    **dict.fromkeys(("O", "OWNDATA"), "O"),
    **dict.fromkeys(("A", "ALIGNED", "E", "ENSUREARRAY"), ""),
}

_Result = TypeVar("_Result")


def _with_rank(x: Array, least: int) -> Array:
    require_rank_limit("array", least)
    return x if x.ndim >= least else x[(*[None] * (least - x.ndim), ...)]


def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int = MAX_RANK,
    device: DeviceLike = None,
    like: Array | None = None,
) -> Array:
    """A new array from `object`, with at least `ndmin` axes. It is `asarray` with a copy.

    Sequences that are nested more than `ndmax` deep are an error.

    >>> xp.array([1, 2], ndmin=2).shape
    (1, 2)
    """
    x = asarray(object, dtype, order, device=device, copy=copy, like=like)
    if ndmax != MAX_RANK and x.ndim > ndmax and isinstance(object, list | tuple):
        raise ValueError(f"array: the sequences are {x.ndim} deep, but ndmax is {ndmax}")
    return _with_rank(x, ndmin) if ndmin else x


def asanyarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
    like: Array | None = None,
) -> Array:
    """The same as `asarray`, since arrays have no subclasses."""
    return asarray(a, dtype, order, device=device, copy=copy, like=like)


def ascontiguousarray(
    a: Any, dtype: DTypeLike | None = None, *, like: Array | None = None
) -> Array:
    """`a` in `dtype` and in C order, with at least one axis. It is copied only if need be."""
    if type(a) is Array and dtype is like is None and a._layout.shape and is_contiguous(a):
        return a
    return _with_rank(asarray(a, dtype, "C", like=like), 1)


def asfortranarray(a: Any, dtype: DTypeLike | None = None, *, like: Array | None = None) -> Array:
    """`a` in `dtype` and in Fortran's order, with at least one axis; copied only if need be."""
    return _with_rank(asarray(a, dtype, "F", like=like), 1)


def asarray_chkfinite(a: Any, dtype: DTypeLike | None = None, order: str | None = None) -> Array:
    """`asarray`, with a `ValueError` for NaN or an infinity. It waits for the device."""
    x = asarray(a, dtype, order)
    if x.dtype.kind in "fc" and not elementwise.isfinite(x).all():
        raise ValueError("asarray_chkfinite: the array holds NaN or an infinity")
    return x


def require(
    a: Any,
    dtype: DTypeLike | None = None,
    requirements: Iterable[str] | None = None,
    *,
    like: Any = None,
) -> Array:
    """`a` in `dtype`, copied unless it has the flags that `requirements` names.

    Those are "C", "F", "W", "A", "E" and "O", which always copies, or their long forms.
    """
    if requirements is None:
        return asarray(a, dtype, like=like)
    is_one_name = isinstance(requirements, str) and requirements.upper() in _REQUIREMENTS
    names = [str(name).upper() for name in ([requirements] if is_one_name else requirements or ())]
    if unknown := set(names) - _REQUIREMENTS.keys():
        raise KeyError(f"require: no flag {min(unknown)!r} among {', '.join(_REQUIREMENTS)}")
    needs = {_REQUIREMENTS[name] for name in names}
    if {"C", "F"} <= needs:
        raise ValueError("require: an array cannot be required in both C and F order")
    x, order = asarray(a, dtype, like=like), "C" if "C" in needs else "F" if "F" in needs else "A"
    suits = is_in_order(x, order) and "O" not in needs and ("W" not in needs or x.flags.writeable)
    return x if suits else copy_in_order("require", x, order)


def copy(a: Any, order: str | None = "K", subok: bool = False) -> Array:
    """A new array of the values of `a`, laid out as `a` is unless `order` is "C" or "F"."""
    return as_0d(copy_in_order("copy", as_array("copy", a), checked_order("copy", order)))


def asnumpy(a: Any, order: Any = "C") -> NDArray:
    """The values of `a` as a NumPy array in `order`: a copy, for an xgpu array.

    >>> xp.asnumpy(xp.arange(3))
    array([0, 1, 2])
    """
    return np.asarray(a.get() if isinstance(a, Array) else a, order=order)


def fromfunction(
    function: Callable[..., _Result],
    shape: Any,
    *,
    dtype: Any = float,
    like: Any = None,
    **options: Any,
) -> _Result:
    """What `function` gives for one array of coordinates, in `dtype`, for each axis of `shape`."""
    device = device_for("fromfunction", None, like)
    axes = [arange(n, device=device) for n in normalize_shape("fromfunction", shape)]
    grids = meshgrid(
        *[axis.astype(float if dtype is None else dtype) for axis in axes], indexing="ij"
    )
    return function(*grids, **options)


def _held(values: NDArray, like: Any) -> Any:
    """A copy on the device, unless only NumPy can hold the values."""
    return values if is_foreign(values) else asarray(values, copy=True, like=like)


def fromiter(iter: Iterable[Any], dtype: Any, count: int = -1, *, like: Any = None) -> Array:
    """A vector of `dtype` from the first `count` values of an iterable, gathered on the host."""
    return _held(np.fromiter(iter, dtype, count), like)


def frombuffer(
    buffer: Any, dtype: Any = float, count: int = -1, offset: int = 0, *, like: Any = None
) -> Array:
    """A vector of `count` elements of `dtype`, from `offset` bytes into a buffer.

    Unlike NumPy's, it is a copy.
    """
    return _held(np.frombuffer(buffer, dtype, count, offset), like)


def fromstring(
    string: str | bytes, dtype: Any = float, count: int = -1, *, sep: str, like: Any = None
) -> Array:
    """A vector of `dtype` from the first `count` numbers in a text, between which `sep` stands."""
    return _held(np.fromstring(string, dtype, count, sep=sep), like)
