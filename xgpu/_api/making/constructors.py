"""NumPy's ways to make an array beyond the standard's, each built on those."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.checks import normalize_shape, one_of, require_rank_limit
from xgpu._api.foreign import is_foreign
from xgpu._api.layouts import checked_order, copy_in_order, is_in_order
from xgpu._api.making import creation
from xgpu._api.making.creation import asarray, device_for
from xgpu._api.operands import as_array, as_arrays, converted
from xgpu._api.promotion import promote
from xgpu._api.shaping.manipulation import moveaxis
from xgpu._engine.devices import DeviceLike
from xgpu._runtime.dtypes import NDArray, canonical_dtype

_REQUIREMENTS = {
    **dict.fromkeys(("C", "C_CONTIGUOUS", "CONTIGUOUS"), "C"),
    **dict.fromkeys(("F", "F_CONTIGUOUS", "FORTRAN"), "F"),
    **dict.fromkeys(("W", "WRITEABLE"), "W"),
    **dict.fromkeys(("O", "OWNDATA"), "O"),
    **dict.fromkeys(("A", "ALIGNED", "E", "ENSUREARRAY"), ""),
}


def _with_rank(x: Array, least: int) -> Array:
    require_rank_limit("array", least)
    return x if x.ndim >= least else x[(*[None] * (least - x.ndim), ...)]


def array(
    object: Any,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: DeviceLike = None,
    like: Array | None = None,
) -> Array:
    """A new array from `object`, with at least `ndmin` axes. It is `asarray` with a copy.

    >>> xp.array([1, 2], ndmin=2).shape
    (1, 2)
    """
    return _with_rank(asarray(object, dtype, order, device=device, copy=copy, like=like), ndmin)


def asanyarray(
    a: Any,
    dtype: Any = None,
    order: str | None = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
    like: Array | None = None,
) -> Array:
    """The same as `asarray`, since arrays have no subclasses."""
    return asarray(a, dtype, order, device=device, copy=copy, like=like)


def ascontiguousarray(a: Any, dtype: Any = None, *, like: Array | None = None) -> Array:
    """`a` in `dtype` and in C order, with at least one axis. It is copied only if need be."""
    return _with_rank(asarray(a, dtype, "C", like=like), 1)


def asfortranarray(a: Any, dtype: Any = None, *, like: Array | None = None) -> Array:
    """`a` in `dtype` and in Fortran's order, with at least one axis; copied only if need be."""
    return _with_rank(asarray(a, dtype, "F", like=like), 1)


def asarray_chkfinite(a: Any, dtype: Any = None, order: str | None = None) -> Array:
    """`asarray`, with a `ValueError` for NaN or an infinity. It waits for the device."""
    x = asarray(a, dtype, order)
    if x.dtype.kind in "fc" and not elementwise.isfinite(x).all():
        raise ValueError("asarray_chkfinite: the array holds NaN or an infinity")
    return x


def require(
    a: Any, dtype: Any = None, requirements: Iterable[str] | None = None, *, like: Any = None
) -> Array:
    """`a` in `dtype`, copied unless it has the flags that `requirements` names.

    Those are "C", "F", "W", "A", "E" and "O", which always copies, or their long forms.
    """
    names = [name.upper() for name in requirements or ()]
    for name in names:
        one_of("require", "each requirement", name, tuple(_REQUIREMENTS))
    needs = {_REQUIREMENTS[name] for name in names}
    if {"C", "F"} <= needs:
        raise ValueError("require: an array cannot be required in both C and F order")
    x, order = asarray(a, dtype, like=like), "C" if "C" in needs else "F" if "F" in needs else "A"
    suits = is_in_order(x, order) and "O" not in needs and ("W" not in needs or x.flags.writeable)
    return x if suits else copy_in_order("require", x, order)


def copy(a: Any, order: str | None = "K", subok: bool = False) -> Array:
    """A new array of the values of `a`, laid out as `a` is unless `order` is "C" or "F"."""
    return copy_in_order("copy", as_array("copy", a), checked_order("copy", order))


def asnumpy(a: Any, order: Any = "C") -> NDArray:
    """The values of `a` as a NumPy array in `order`: a copy, for an xgpu array.

    >>> xp.asnumpy(xp.arange(3))
    array([0, 1, 2])
    """
    return np.asarray(a.get() if isinstance(a, Array) else a, order=order)


def identity(n: int, dtype: Any = None, *, like: Array | None = None) -> Array:
    """The identity matrix of `n` rows, of floats by default."""
    return creation.eye(n, dtype=dtype, like=like)


def tri(
    N: int, M: int | None = None, k: int = 0, dtype: Any = None, *, like: Array | None = None
) -> Array:
    """A matrix of `N` rows and `M` columns: ones on diagonal `k` and below it, and zeros above."""
    shape = normalize_shape("tri", (N, N if M is None else M))
    return creation.tril(creation.ones(shape, dtype, like=like), k)


def _in_dtype(values: Array, dtype: Any) -> Array:
    return values if dtype is None else values.astype(dtype, copy=False)


def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: Any = None,
    axis: int = 0,
) -> Array:
    """`base` to each power of `linspace(start, stop, num, endpoint)`, along `axis`, in `dtype`."""
    if np.ndim(base):
        start, stop, base = as_arrays("logspace", start, stop, base)
        start = _with_rank(start, base.ndim)
    powers = elementwise.pow(base, creation.linspace(start, stop, num, endpoint))
    return _in_dtype(moveaxis(powers, 0, axis), dtype)


def geomspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None, axis: int = 0
) -> Array:
    """`num` values from `start` to `stop` with a constant ratio. The arguments are `linspace`'s.

    The ends are checked for zero, which waits for the device.
    """
    op = "geomspace"
    first, last = as_arrays(op, start, stop)
    wanted = canonical_dtype(op, float if dtype is None else dtype)
    working = promote(first.device, first.dtype, last.dtype, float, wanted)
    first, last = converted(op, first, working), converted(op, last, working)
    if ((first == 0) | (last == 0)).any():
        raise ValueError(f"{op}: no constant ratio leads to or from zero")
    # Turned onto the positive axis, a complex start takes the shorter way round to its end.
    turn = elementwise.sign(first)
    ends = [elementwise.log10(x / turn) for x in (first, last)]
    values = logspace(ends[0], ends[1], num, endpoint) * turn
    values[:1] = first
    if endpoint and num > 1:
        values[-1] = last
    return _in_dtype(moveaxis(values, 0, axis), dtype)


def fromfunction(
    function: Callable[..., Any],
    shape: Any,
    *,
    dtype: Any = float,
    like: Any = None,
    **options: Any,
) -> Any:
    """What `function` gives for one array of coordinates, in `dtype`, for each axis of `shape`."""
    device = device_for("fromfunction", None, like)
    axes = [creation.arange(n, device=device) for n in normalize_shape("fromfunction", shape)]
    grids = creation.meshgrid(*[axis.astype(dtype) for axis in axes], indexing="ij")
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
