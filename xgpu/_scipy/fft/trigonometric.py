"""Cosine and sine transforms, each as one Fourier transform between two maps.

Types 2 to 4 take the even samples and then the odd ones backwards, which keeps the length
(Makhoul, 1980). Type 1 is the transform of the signal and its mirror image.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import integer
from xgpu._api.operands import converted, uploaded
from xgpu._api.promotion import floating
from xgpu._api.replayed import replayed_on_device
from xgpu._api.signal.fourier import Norm, fft, irfft, rfft
from xgpu._engine.devices import Device
from xgpu._runtime.dtypes import DType, Shape, complex_dtype
from xgpu._scipy.fft.arguments import axis_of, lengths_and_axes, require_points, signal_of
from xgpu._scipy.operands import constant_array

_MAX_KEPT_ROOTS = 1 << 16
_BACKWARDS = slice(None, None, -1)


class _Kind(NamedTuple):
    op: str
    is_sine: bool
    type: int
    """Of the sum to take. That of an inverse is not the one that its caller names."""
    power: float
    """Of the period, by which the sum is divided."""
    end_weight: float


def _kind(op: str, type: int, norm: Norm, orthogonalize: bool | None) -> _Kind:
    if type not in (1, 2, 3, 4):
        raise ValueError(f"{op}: invalid type {type!r}; it must be 1, 2, 3 or 4")
    inverse = op[0] == "i"
    power = 0.5 if norm == "ortho" else float((norm == "forward") != inverse)
    is_weighted = norm == "ortho" if orthogonalize is None else orthogonalize
    taken = 5 - type if inverse and type in (2, 3) else type
    return _Kind(op, "dst" in op, int(taken), power, math.sqrt(2) if is_weighted else 1.0)


def _roots(k: Any, step: float, factor: complex, first: float) -> Any:
    """`factor * exp(1j * step * k)`, and `first` times that where `k` is 0."""
    library = k.__array_namespace__()
    roots = factor * library.exp(1j * step * k)
    return roots if first == 1 else library.where(k == 0, first * roots, roots)


@lru_cache(maxsize=64)
def _kept_roots(device: Device, gpu: object, dtype: DType, shape: Shape, *terms: Any) -> Array:
    roots = _roots(np.arange(float(shape[0])), *terms)
    return uploaded(roots.astype(complex_dtype(dtype)).reshape(shape), device)


def _rotated(x: Array, axis: int, step: float, factor: complex, first: float = 1) -> Array:
    """`x` times `_roots` along an axis."""
    shape, device = (x.shape[axis], *[1] * (x.ndim - 1 - axis)), x.device
    if shape[0] <= _MAX_KEPT_ROOTS:
        return x * _kept_roots(device, device._gpu, x.dtype, shape, step, factor, first)
    k = xp.arange(shape[0], dtype=x.real.dtype, device=device).reshape(shape)
    return x * _roots(k, step, factor, first)


def _part(x: Array, axis: int, part: slice) -> Array:
    return x[(*[slice(None)] * axis, part)]


def _zeros(x: Array, axis: int, count: int) -> Array:
    shape = (*x.shape[:axis], count, *x.shape[axis + 1 :])
    # A small array of zeros would start on the host, and be uploaded at each call.
    return xp.broadcast_to(constant_array("dct", np.zeros(1, x.dtype), x.device), shape)


def _folded(x: Array, axis: int, negates: bool) -> Array:
    """The even samples, and then the odd ones backwards."""
    odd = _part(_part(x, axis, slice(1, None, 2)), axis, _BACKWARDS)
    return xp.concat([_part(x, axis, slice(None, None, 2)), -odd if negates else odd], axis=axis)


def _first(kind: _Kind, x: Array, axis: int, scale: float) -> Array:
    n, weight = x.shape[axis], kind.end_weight
    if kind.is_sine:
        zero = _zeros(x, axis, 1)
        odd = xp.concat([zero, x, zero, -_part(x, axis, _BACKWARDS)], axis=axis)
        return _part(rfft(odd, axis=axis).imag, axis, slice(1, n + 1)) * -scale
    start, inner, end = (_part(x, axis, slice(*ends)) for ends in ((1,), (1, -1), (-1, None)))
    if weight != 1:
        start, end = start * weight, end * weight
    even = xp.concat([start, inner, end, _part(inner, axis, _BACKWARDS)], axis=axis)
    y = rfft(even, axis=axis).real * scale
    if weight != 1:
        ends = _part(y, axis, slice(None, None, n - 1))
        ends /= weight
    return y


def _second(kind: _Kind, x: Array, axis: int, scale: float) -> Array:
    """The sine transform is the cosine transform of alternating signs, backwards."""
    n = x.shape[axis]
    terms = rfft(_folded(x, axis, kind.is_sine), axis=axis)
    terms = _rotated(terms, axis, -math.pi / (2 * n), 2 * scale, 1 / kind.end_weight)
    low, high = terms.real, -_part(terms.imag, axis, slice(1, (n + 1) // 2))
    front, back = (high, low) if kind.is_sine else (low, high)
    return xp.concat([front, _part(back, axis, _BACKWARDS)], axis=axis)


def _third(kind: _Kind, x: Array, axis: int, scale: float) -> Array:
    """The steps of `_second`, in reverse."""
    n, backwards = x.shape[axis], _part(x, axis, _BACKWARDS)
    low, high = (backwards, x) if kind.is_sine else (x, backwards)
    high = xp.concat([_zeros(x, axis, 1), _part(high, axis, slice(n // 2))], axis=axis)
    terms = _part(low, axis, slice(n // 2 + 1)) - 1j * high
    terms = _rotated(terms, axis, math.pi / (2 * n), scale, kind.end_weight)
    folded = irfft(terms, n, axis, "forward")
    odd = _part(_part(folded, axis, _BACKWARDS), axis, slice(n // 2))
    y = xp.empty_like(folded)
    _part(y, axis, slice(None, None, 2))[...] = _part(folded, axis, slice((n + 1) // 2))
    _part(y, axis, slice(1, None, 2))[...] = -odd if kind.is_sine else odd
    return y


def _fourth(kind: _Kind, x: Array, axis: int, scale: float) -> Array:
    step = -math.pi / x.shape[axis]
    terms = fft(_rotated(_folded(x, axis, not kind.is_sine), axis, step, 1), axis=axis)
    factor = 2 * scale * complex(np.exp(0.25j * step)) * (1j if kind.is_sine else 1)
    return _rotated(terms, axis, step / 2, factor).real.copy()


def _transform(kind: _Kind, x: Array, lengths: Shape, axes: Shape) -> Array:
    if not axes:
        return x.copy()
    x = converted(kind.op, x, floating(x.device, x.dtype))
    if x.dtype.kind == "c":
        parts = _transform(kind, xp.stack([x.real, x.imag]), lengths, tuple(a + 1 for a in axes))
        y = xp.empty(parts.shape[1:], dtype=x.dtype, device=x.device)
        y.real[...], y.imag[...] = parts[0], parts[1]
        return y
    for n, axis in zip(lengths, axes, strict=True):
        period = 2 * (n if kind.type > 1 else n + 1 if kind.is_sine else n - 1)
        if not period:
            raise RuntimeError(f"{kind.op}: type 1 needs at least 2 points")
        if n > x.shape[axis]:
            x = xp.concat([x, _zeros(x, axis, n - x.shape[axis])], axis=axis)
        elif n < x.shape[axis]:
            x = _part(x, axis, slice(n))
        x = (_first, _second, _third, _fourth)[kind.type - 1](kind, x, axis, period**-kind.power)
    return x


def _along(kind: _Kind, x: Array, n: int | None, axis: int) -> Array:
    axis = axis_of(kind.op, axis, x.ndim)
    lengths = (x.shape[axis] if n is None else integer(kind.op, "n", n),)
    require_points(kind.op, lengths)
    return _transform(kind, x, lengths, (axis,))


def _over(kind: _Kind, x: Array, s: Any, axes: Any) -> Array:
    return _transform(kind, x, *lengths_and_axes(kind.op, x.shape, s, axes))


@replayed_on_device
def dct(
    x: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The discrete cosine transform of `x` along `axis`, of `type` 1 to 4.

    `x` is cut or padded with zeros to length `n`. `norm` is as in `fft`. `orthogonalize`, which is
    the default with "ortho", weights the end terms so that the transform's matrix is orthogonal.
    """
    x = signal_of("dct", x, norm, workers)
    return _along(_kind("dct", type, norm, orthogonalize), x, n, axis)


@replayed_on_device
def dctn(
    x: Any,
    type: int = 2,
    s: Any = None,
    axes: Any = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    orthogonalize: bool | None = None,
) -> Array:
    """`dct` over `axes`, by default all, with the lengths `s`."""
    x = signal_of("dctn", x, norm, workers)
    return _over(_kind("dctn", type, norm, orthogonalize), x, s, axes)


@replayed_on_device
def dst(
    x: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The discrete sine transform of `x`, with the arguments of `dct`."""
    x = signal_of("dst", x, norm, workers)
    return _along(_kind("dst", type, norm, orthogonalize), x, n, axis)


@replayed_on_device
def dstn(
    x: Any,
    type: int = 2,
    s: Any = None,
    axes: Any = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """`dst` over `axes`, by default all, with the lengths `s`."""
    x = signal_of("dstn", x, norm, workers)
    return _over(_kind("dstn", type, norm, orthogonalize), x, s, axes)


@replayed_on_device
def idct(
    x: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The inverse of `dct` of this `type`, with its arguments."""
    x = signal_of("idct", x, norm, workers)
    return _along(_kind("idct", type, norm, orthogonalize), x, n, axis)


@replayed_on_device
def idctn(
    x: Any,
    type: int = 2,
    s: Any = None,
    axes: Any = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """`idct` over `axes`, by default all, with the lengths `s`."""
    x = signal_of("idctn", x, norm, workers)
    return _over(_kind("idctn", type, norm, orthogonalize), x, s, axes)


@replayed_on_device
def idst(
    x: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The inverse of `dst` of this `type`, with its arguments."""
    x = signal_of("idst", x, norm, workers)
    return _along(_kind("idst", type, norm, orthogonalize), x, n, axis)


@replayed_on_device
def idstn(
    x: Any,
    type: int = 2,
    s: Any = None,
    axes: Any = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """`idst` over `axes`, by default all, with the lengths `s`."""
    x = signal_of("idstn", x, norm, workers)
    return _over(_kind("idstn", type, norm, orthogonalize), x, s, axes)
