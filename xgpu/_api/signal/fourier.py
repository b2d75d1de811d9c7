"""The Fourier transform extension. Every transform is a series of one-dimensional ones."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import Axes, integer, integers, normalize_axis, one_of, require_kind
from xgpu._api.operands import as_array, compute, converted
from xgpu._api.promotion import floating
from xgpu._api.shaping.manipulation import roll
from xgpu._engine.devices import DeviceLike, narrow, resolve_device
from xgpu._primitives.elementwise.ramps import frequencies
from xgpu._primitives.fft.transform import Form, Transform, transform
from xgpu._runtime.dtypes import FLOAT64, DType, canonical_dtype, complex_dtype

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
Lengths: TypeAlias = Sequence[int] | None


def _axes_and_lengths(
    op: str, x: Array, s: Lengths, axes: Axes, source: Form
) -> list[tuple[int, int]]:
    lengths = None if s is None else integers(op, "each length", s)
    if axes is None:
        axes = range(-(x.ndim if lengths is None else len(lengths)), 0)
    chosen = [normalize_axis(op, axis, x.ndim) for axis in integers(op, "axis", axes)]
    if lengths is not None and len(lengths) != len(chosen):
        raise ValueError(f"{op}: s {lengths} and axes {axes} differ in length")
    pairs = [(axis, x.shape[axis]) for axis in chosen]
    if lengths is not None:
        return [(a, whole if n == -1 else n) for (a, whole), n in zip(pairs, lengths, strict=True)]
    if source == "hermitian" and pairs:
        pairs[-1] = chosen[-1], 2 * (x.shape[chosen[-1]] - 1)
    return pairs


@lru_cache(maxsize=256)
def _jobs(
    pairs: tuple[tuple[int, int], ...], norm: Norm, inverse: bool, source: Form, is_complex: bool
) -> tuple[Transform, ...]:
    def job(axis: int, n: int, given: Form, result: Form) -> Transform:
        divides = (norm == "forward") != inverse
        scale = 1 / math.sqrt(n) if norm == "ortho" else 1 / n if divides else 1.0
        return Transform(axis, n, given, result, inverse, scale)

    *others, last = pairs
    jobs = [job(*pair, "complex", "complex") for pair in reversed(others)]
    if source == "hermitian":
        jobs.append(job(*last, source, "real"))
    else:
        given: Form = "complex" if is_complex else "real"
        jobs.insert(0, job(*last, given, "hermitian" if source == "real" else "complex"))
    return tuple(jobs)


def _transform(
    op: str,
    x: Array,
    s: Lengths,
    axes: Axes,
    norm: Norm,
    *,
    inverse: bool,
    source: Form = "complex",
) -> Array:
    """A real source gives a Hermitian result along the last of the axes, and the reverse."""
    x = as_array(op, x)
    one_of(op, "norm", norm, ("backward", "ortho", "forward", None))
    if source == "real":
        require_kind(op, x.dtype, "biuf")
    pairs = _axes_and_lengths(op, x, s, axes, source)
    for axis, n in pairs:
        if n < 1:
            raise ValueError(f"{op}: invalid number of points, {n}, on axis {axis} of {x.shape}")
    if not pairs and source != "complex":
        raise ValueError(f"{op}: expected at least one axis to transform, of shape {x.shape}")
    dtype = floating(x.device, x.dtype)
    if not pairs:
        return converted(op, x, complex_dtype(dtype), copy=True)
    x = converted(op, x, complex_dtype(dtype) if source == "hermitian" else dtype)
    jobs = _jobs(tuple(pairs), norm, inverse, source, x.dtype.kind == "c")
    return compute(op, transform, x, jobs)


def _along(
    op: str, x: Array, n: int | None, axis: int, norm: Norm, inverse: bool, source: Form
) -> Array:
    lengths = None if n is None else (integer(op, "n", n),)
    if lengths == (-1,):
        raise ValueError(f"{op}: invalid number of points, -1")
    axes = (integer(op, "axis", axis),)
    return _transform(op, x, lengths, axes, norm, inverse=inverse, source=source)


def fft(x: Array, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The discrete Fourier transform along an axis, cut or padded with zeros to length `n`.

    `norm` names the direction that is divided by `n`; "ortho" divides both by its square root.
    """
    return _along("fft", x, n, axis, norm, False, "complex")


def ifft(x: Array, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `fft`."""
    return _along("ifft", x, n, axis, norm, True, "complex")


def rfft(x: Array, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The first `n // 2 + 1` terms of a real signal's transform."""
    return _along("rfft", x, n, axis, norm, False, "real")


def irfft(x: Array, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `rfft`: `n` real values, by default `2 * (m - 1)` from `m` terms."""
    return _along("irfft", x, n, axis, norm, True, "hermitian")


def hfft(x: Array, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The real transform, of length `n`, of a Hermitian signal given by its first half."""
    return _along("hfft", x, n, axis, norm, False, "hermitian")


def ihfft(x: Array, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `hfft`."""
    return _along("ihfft", x, n, axis, norm, True, "real")


def fftn(x: Array, /, s: Lengths = None, axes: Axes = None, norm: Norm = "backward") -> Array:
    """The transform over several axes, cut or padded to the lengths `s`; -1 keeps a length.

    The default is every axis, or the last `len(s)`.
    """
    return _transform("fftn", x, s, axes, norm, inverse=False)


def ifftn(x: Array, /, s: Lengths = None, axes: Axes = None, norm: Norm = "backward") -> Array:
    """The inverse of `fftn`."""
    return _transform("ifftn", x, s, axes, norm, inverse=True)


def rfftn(x: Array, /, s: Lengths = None, axes: Axes = None, norm: Norm = "backward") -> Array:
    """`fftn` of real values, halved as by `rfft` along the last of the axes."""
    return _transform("rfftn", x, s, axes, norm, inverse=False, source="real")


def irfftn(x: Array, /, s: Lengths = None, axes: Axes = None, norm: Norm = "backward") -> Array:
    """The inverse of `rfftn`; `s` holds the lengths of the result."""
    return _transform("irfftn", x, s, axes, norm, inverse=True, source="hermitian")


def fft2(x: Array, /, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = "backward") -> Array:
    """`fftn` over the last two axes."""
    return _transform("fft2", x, s, axes, norm, inverse=False)


def ifft2(x: Array, /, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = "backward") -> Array:
    """`ifftn` over the last two axes."""
    return _transform("ifft2", x, s, axes, norm, inverse=True)


def rfft2(x: Array, /, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = "backward") -> Array:
    """`rfftn` over the last two axes."""
    return _transform("rfft2", x, s, axes, norm, inverse=False, source="real")


def irfft2(x: Array, /, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = "backward") -> Array:
    """`irfftn` over the last two axes."""
    return _transform("irfft2", x, s, axes, norm, inverse=True, source="hermitian")


def _frequencies(op: str, n: int, d: float, dtype: DType | None, device: DeviceLike) -> Array:
    target = resolve_device(device, d.device if isinstance(d, Array) else None)
    n = integer(op, "n", n)
    if n < 1:
        raise ValueError(f"{op}: n must be positive, not {n}")
    spacing = np.asarray(d)
    if spacing.ndim or spacing.dtype.kind not in "iuf":
        raise TypeError(f"{op}: d must be a real number, not {d!r}")
    if spacing == 0:
        raise ValueError(f"{op}: d must not be zero")
    wanted = narrow(target, FLOAT64 if dtype is None else canonical_dtype(op, dtype))
    require_kind(op, wanted, "f")
    return compute(op, frequencies, target, n, float(spacing), op == "rfftfreq", wanted)


def fftfreq(
    n: int, /, d: float = 1.0, *, dtype: DType | None = None, device: DeviceLike = None
) -> Array:
    """The frequency of each term of `fft`, for `n` samples that are `d` apart."""
    return _frequencies("fftfreq", n, d, dtype, device)


def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DType | None = None, device: DeviceLike = None
) -> Array:
    """The frequency of each term of `rfft`, for `n` samples that are `d` apart."""
    return _frequencies("rfftfreq", n, d, dtype, device)


def _shift(op: str, x: Array, axes: Axes, sign: int) -> Array:
    x = as_array(op, x)
    listed = range(x.ndim) if axes is None else integers(op, "axis", axes)
    chosen = tuple(normalize_axis(op, axis, x.ndim) for axis in listed)
    return roll(x, tuple(sign * (x.shape[axis] // 2) for axis in chosen), axis=chosen)


def fftshift(x: Array, /, axes: Axes = None) -> Array:
    """A spectrum with its zero frequency moved to the middle of these axes, by default all."""
    return _shift("fftshift", x, axes, 1)


def ifftshift(x: Array, /, axes: Axes = None) -> Array:
    """The inverse of `fftshift`."""
    return _shift("ifftshift", x, axes, -1)
