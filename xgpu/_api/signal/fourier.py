"""The Fourier transform extension. Every transform is a series of one-dimensional ones."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import Axes, integer, integers, normalize_axis, one_of, require_kind
from xgpu._api.manipulation.rearranging import roll
from xgpu._api.operands import as_array, compute, converted
from xgpu._api.outputs import Out, into
from xgpu._api.promotion import floating
from xgpu._engine.devices import DeviceLike, narrow, resolve_device
from xgpu._engine.ledger import warn_at_caller
from xgpu._engine.tensors import Layout
from xgpu._primitives.elementwise.ramps import frequencies
from xgpu._primitives.fft.stockham import Form
from xgpu._primitives.fft.transform import Transform, transform, transformed_again
from xgpu._runtime.dtypes import (
    FLOAT16,
    FLOAT32,
    FLOAT64,
    DType,
    Shape,
    canonical_dtype,
    complex_dtype,
)

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift",
    "ihfft", "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
Lengths: TypeAlias = Sequence[int] | None


def _jobs(
    op: str,
    layout: Layout,
    lengths: tuple[int | None, ...] | None,
    axes: Shape | None,
    norm: Norm,
    inverse: bool,
    source: Form,
) -> tuple[Transform, ...]:
    """In NumPy's order, which decides the result when an axis is named twice."""
    shape, extents = layout.shape, list(layout.shape)
    if axes is None:
        axes = tuple(range(-len(shape if lengths is None else lengths), 0))
    chosen = [normalize_axis(op, axis, len(shape)) for axis in axes]
    if lengths is not None and len(lengths) != len(chosen):
        raise ValueError(f"{op}: s {lengths} and axes {axes} differ in length")
    if not chosen:
        if source != "complex":
            raise ValueError(f"{op}: expected at least one axis to transform, of shape {shape}")
        return ()
    if lengths is None:
        last = shape[chosen[-1]]
        lengths = (*[-1] * (len(chosen) - 1), 2 * (last - 1) if source == "hermitian" else last)

    def job(axis: int, n: int | None, given: Form, result: Form) -> Transform:
        if n is None:
            n = 2 * (extents[axis] - 1) if given == "hermitian" else extents[axis]
        elif n == -1:
            n = shape[axis]
        if n < 1:
            raise ValueError(f"{op}: invalid number of points, {n}, on axis {axis} of {shape}")
        extents[axis] = n // 2 + 1 if result == "hermitian" else n
        divides = (norm == "forward") != inverse
        scale = 1 / math.sqrt(n) if norm == "ortho" else 1 / n if divides else 1.0
        return Transform(axis, n, given, result, inverse, scale)

    *others, final = zip(chosen, lengths, strict=True)
    if source == "hermitian":
        return (*[job(*pair, "complex", "complex") for pair in others], job(*final, source, "real"))
    given: Form = "complex" if layout.dtype.kind == "c" else "real"
    first = job(*final, given, "hermitian" if source == "real" else "complex")
    return (first, *[job(*pair, "complex", "complex") for pair in reversed(others)])


@lru_cache(maxsize=256)
def _plan(
    op: str,
    layout: Layout,
    lengths: tuple[int | None, ...] | None,
    axes: Shape | None,
    norm: Norm,
    inverse: bool,
    source: Form,
) -> tuple[tuple[Transform, ...], DType, bool]:
    """The transforms, the dtype that they are given, and whether the result is float16."""
    one_of(op, "norm", norm, ("backward", "ortho", "forward", None))
    if source == "real":
        require_kind(op, layout.dtype, "biuf")
    jobs = _jobs(op, layout, lengths, axes, norm, inverse, source)
    dtype = floating(layout.device, layout.dtype)
    if source == "hermitian" or not jobs:
        # Over more axes, NumPy's last transform is given complex64.
        return jobs, complex_dtype(dtype), dtype == FLOAT16 and len(jobs) == 1
    return jobs, FLOAT32 if dtype == FLOAT16 else dtype, False


def transformed(
    op: str,
    a: ArrayLike,
    lengths: tuple[int | None, ...] | None,
    axes: Shape | None,
    norm: Norm,
    out: Out,
    inverse: bool,
    source: Form,
) -> Array:
    """A real source gives a Hermitian result along the last of the axes, and the reverse."""
    x = a if type(a) is Array else as_array(op, a)
    jobs, dtype, gives_half = _plan(op, x._layout, lengths, axes, norm, inverse, source)
    if x._layout.dtype != dtype or not jobs:
        x = converted(op, x, dtype, copy=True)
    result = transformed_again(op, x, jobs) if jobs else x
    if result is None:
        result = compute(op, transform, x, jobs)
    if out is not None:
        return into(op, out, result)
    return converted(op, result, FLOAT16) if gives_half else result


def _lengths(op: str, s: Sequence[int | None]) -> tuple[int | None, ...]:
    if not (isinstance(s, list | tuple) and any(n is None for n in s)):
        return integers(op, "each length", s)
    warn_at_caller(DeprecationWarning(f"{op}: None in s is deprecated; -1 keeps a length"))
    return tuple([None if n is None else integer(op, "each length", n) for n in s])


def _transform(
    op: str,
    a: ArrayLike,
    s: Lengths,
    axes: Axes,
    norm: Norm,
    out: Out,
    *,
    inverse: bool,
    source: Form = "complex",
) -> Array:
    chosen = None if axes is None else integers(op, "axis", axes)
    return transformed(
        op, a, None if s is None else _lengths(op, s), chosen, norm, out, inverse, source
    )


def _along(
    op: str,
    a: ArrayLike,
    n: int | None,
    axis: int,
    norm: Norm,
    out: Out,
    inverse: bool,
    source: Form,
) -> Array:
    lengths = None if n is None else (integer(op, "n", n),)
    if lengths == (-1,):
        raise ValueError(f"{op}: invalid number of points, -1")
    axes = (axis if type(axis) is int else integer(op, "axis", axis),)
    return transformed(op, a, lengths, axes, norm, out, inverse, source)


def fft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The discrete Fourier transform of `a` along `axis`, cut or padded with zeros to length `n`.

    `norm` names the direction that is divided by `n`; "ortho" divides both by its square root.
    The result is complex, in the precision of `a`, and `out` takes it.

    >>> print(xp.fft.fft([1, 1, 1, 1]).real)
    [4. 0. 0. 0.]
    """
    return _along("fft", a, n, axis, norm, out, False, "complex")


def ifft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of `fft`, with its arguments."""
    return _along("ifft", a, n, axis, norm, out, True, "complex")


def rfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The first `n // 2 + 1` terms of `fft` of the real `a`, with its arguments."""
    return _along("rfft", a, n, axis, norm, out, False, "real")


def irfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of `rfft`: `n` real values, by default `2 * (m - 1)` from `m` terms.

    `axis`, `norm` and `out` are as in `fft`.
    """
    return _along("irfft", a, n, axis, norm, out, True, "hermitian")


def hfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The real transform of a Hermitian signal, whose first half is `a`. Arguments as `irfft`."""
    return _along("hfft", a, n, axis, norm, out, False, "hermitian")


def ihfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of `hfft`: `n // 2 + 1` complex terms from the real `a`. Arguments as `rfft`."""
    return _along("ihfft", a, n, axis, norm, out, True, "real")


def fftn(
    a: ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = "backward", out: Out = None
) -> Array:
    """`fft` of `a` over several `axes`, cut or padded to the lengths `s`; -1 keeps a length.

    The default is every axis, or the last `len(s)`. `norm` and `out` are as in `fft`.
    """
    return _transform("fftn", a, s, axes, norm, out, inverse=False)


def ifftn(
    a: ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of `fftn`, with its arguments."""
    return _transform("ifftn", a, s, axes, norm, out, inverse=True)


def rfftn(
    a: ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = "backward", out: Out = None
) -> Array:
    """`fftn` of the real `a`, with its arguments, halved as by `rfft` on the last of the axes."""
    return _transform("rfftn", a, s, axes, norm, out, inverse=False, source="real")


def irfftn(
    a: ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of `rfftn`, with its arguments, but `s` holds the lengths of the result."""
    return _transform("irfftn", a, s, axes, norm, out, inverse=True, source="hermitian")


def fft2(
    a: ArrayLike, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = "backward", out: Out = None
) -> Array:
    """`fftn` with its arguments, but by default over the last two axes."""
    return _transform("fft2", a, s, axes, norm, out, inverse=False)


def ifft2(
    a: ArrayLike, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = "backward", out: Out = None
) -> Array:
    """`ifftn` with its arguments, but by default over the last two axes."""
    return _transform("ifft2", a, s, axes, norm, out, inverse=True)


def rfft2(
    a: ArrayLike, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = "backward", out: Out = None
) -> Array:
    """`rfftn` with its arguments, but by default over the last two axes."""
    return _transform("rfft2", a, s, axes, norm, out, inverse=False, source="real")


def irfft2(
    a: ArrayLike, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = "backward", out: Out = None
) -> Array:
    """`irfftn` with its arguments, but by default over the last two axes."""
    return _transform("irfft2", a, s, axes, norm, out, inverse=True, source="hermitian")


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
    n: int, d: float = 1.0, device: DeviceLike = None, *, dtype: DType | None = None
) -> Array:
    """The frequency of each term of `fft`, for `n` samples that are `d` apart.

    The result is a vector on `device`. `dtype`, which NumPy lacks, is by default the default float.
    """
    return _frequencies("fftfreq", n, d, dtype, device)


def rfftfreq(
    n: int, d: float = 1.0, device: DeviceLike = None, *, dtype: DType | None = None
) -> Array:
    """The frequency of each term of `rfft`, with the arguments of `fftfreq`."""
    return _frequencies("rfftfreq", n, d, dtype, device)


def _shift(op: str, x: ArrayLike, axes: Axes, sign: int) -> Array:
    x = as_array(op, x)
    listed = range(x.ndim) if axes is None else integers(op, "axis", axes)
    chosen = tuple(normalize_axis(op, axis, x.ndim) for axis in listed)
    return roll(x, tuple(sign * (x.shape[axis] // 2) for axis in chosen), axis=chosen)


def fftshift(x: ArrayLike, axes: Axes = None) -> Array:
    """The spectrum `x` with its zero frequency moved to the middle of `axes`, by default all."""
    return _shift("fftshift", x, axes, 1)


def ifftshift(x: ArrayLike, axes: Axes = None) -> Array:
    """The inverse of `fftshift`, with its arguments. They differ for odd lengths."""
    return _shift("ifftshift", x, axes, -1)
