"""The Fourier transform extension. Every transform is a series of one-dimensional ones."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import Axes, integer, integers, normalize_axis, one_of, require_kind
from xgpu._api.operands import as_array, compute, converted
from xgpu._api.outputs import into
from xgpu._api.promotion import floating
from xgpu._api.shaping.manipulation import roll
from xgpu._engine.devices import DeviceLike, narrow, resolve_device
from xgpu._primitives.elementwise.ramps import frequencies
from xgpu._primitives.fft.transform import Form, Transform, transform
from xgpu._runtime.dtypes import (
    FLOAT16,
    FLOAT32,
    FLOAT64,
    DType,
    Shape,
    canonical_dtype,
    complex_dtype,
)

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
Lengths: TypeAlias = Sequence[int] | None


def _axes_and_lengths(
    op: str, shape: Shape, lengths: Shape | None, axes: Shape | None, source: Form
) -> list[tuple[int, int]]:
    if axes is None:
        axes = tuple(range(-len(shape if lengths is None else lengths), 0))
    chosen = [normalize_axis(op, axis, len(shape)) for axis in axes]
    if lengths is not None and len(lengths) != len(chosen):
        raise ValueError(f"{op}: s {lengths} and axes {axes} differ in length")
    pairs = [(axis, shape[axis]) for axis in chosen]
    if lengths is not None:
        return [(a, whole if n == -1 else n) for (a, whole), n in zip(pairs, lengths, strict=True)]
    if source == "hermitian" and pairs:
        pairs[-1] = chosen[-1], 2 * (shape[chosen[-1]] - 1)
    return pairs


@lru_cache(maxsize=256)
def _jobs(
    op: str,
    shape: Shape,
    lengths: Shape | None,
    axes: Shape | None,
    norm: Norm,
    inverse: bool,
    source: Form,
    is_complex: bool,
) -> tuple[Transform, ...]:
    pairs = _axes_and_lengths(op, shape, lengths, axes, source)
    for axis, n in pairs:
        if n < 1:
            raise ValueError(f"{op}: invalid number of points, {n}, on axis {axis} of {shape}")
    if not pairs:
        if source != "complex":
            raise ValueError(f"{op}: expected at least one axis to transform, of shape {shape}")
        return ()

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
    out: Any,
    *,
    inverse: bool,
    source: Form = "complex",
) -> Array:
    """A real source gives a Hermitian result along the last of the axes, and the reverse."""
    x = as_array(op, x)
    layout = x._layout
    one_of(op, "norm", norm, ("backward", "ortho", "forward", None))
    if source == "real":
        require_kind(op, layout.dtype, "biuf")
    lengths = None if s is None else integers(op, "each length", s)
    chosen = None if axes is None else integers(op, "axis", axes)
    jobs = _jobs(op, layout.shape, lengths, chosen, norm, inverse, source, layout.dtype.kind == "c")
    dtype = floating(layout.device, layout.dtype)
    if not jobs:
        return into(op, out, converted(op, x, complex_dtype(dtype), copy=True))
    is_half = dtype == FLOAT16
    working = FLOAT32 if is_half else dtype
    x = converted(op, x, complex_dtype(dtype) if source == "hermitian" else working)
    result: Array = compute(op, transform, x, jobs)
    # Over more axes, NumPy's last transform is given complex64.
    if is_half and source == "hermitian" and len(jobs) == 1 and out is None:
        return converted(op, result, dtype)
    return result if out is None else into(op, out, result)


def _along(
    op: str, x: Array, n: int | None, axis: int, norm: Norm, out: Any, inverse: bool, source: Form
) -> Array:
    lengths = None if n is None else (integer(op, "n", n),)
    if lengths == (-1,):
        raise ValueError(f"{op}: invalid number of points, -1")
    axis = integer(op, "axis", axis)
    return _transform(op, x, lengths, axis, norm, out, inverse=inverse, source=source)


def fft(
    a: Any, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Any = None
) -> Array:
    """The discrete Fourier transform of `a` along `axis`, cut or padded with zeros to length `n`.

    `norm` names the direction that is divided by `n`; "ortho" divides both by its square root.
    The result is complex, in the precision of `a`, and `out` takes it.

    >>> print(xp.fft.fft([1, 1, 1, 1]).real)
    [4. 0. 0. 0.]
    """
    return _along("fft", a, n, axis, norm, out, False, "complex")


def ifft(
    a: Any, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Any = None
) -> Array:
    """The inverse of `fft`, with its arguments."""
    return _along("ifft", a, n, axis, norm, out, True, "complex")


def rfft(
    a: Any, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Any = None
) -> Array:
    """The first `n // 2 + 1` terms of `fft` of the real `a`, with its arguments."""
    return _along("rfft", a, n, axis, norm, out, False, "real")


def irfft(
    a: Any, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Any = None
) -> Array:
    """The inverse of `rfft`: `n` real values, by default `2 * (m - 1)` from `m` terms.

    `axis`, `norm` and `out` are as in `fft`.
    """
    return _along("irfft", a, n, axis, norm, out, True, "hermitian")


def hfft(
    a: Any, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Any = None
) -> Array:
    """The real transform of a Hermitian signal, whose first half is `a`. Arguments as `irfft`."""
    return _along("hfft", a, n, axis, norm, out, False, "hermitian")


def ihfft(
    a: Any, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Any = None
) -> Array:
    """The inverse of `hfft`: `n // 2 + 1` complex terms from the real `a`. Arguments as `rfft`."""
    return _along("ihfft", a, n, axis, norm, out, True, "real")


def fftn(
    a: Any, s: Lengths = None, axes: Axes = None, norm: Norm = "backward", out: Any = None
) -> Array:
    """`fft` of `a` over several `axes`, cut or padded to the lengths `s`; -1 keeps a length.

    The default is every axis, or the last `len(s)`. `norm` and `out` are as in `fft`.
    """
    return _transform("fftn", a, s, axes, norm, out, inverse=False)


def ifftn(
    a: Any, s: Lengths = None, axes: Axes = None, norm: Norm = "backward", out: Any = None
) -> Array:
    """The inverse of `fftn`, with its arguments."""
    return _transform("ifftn", a, s, axes, norm, out, inverse=True)


def rfftn(
    a: Any, s: Lengths = None, axes: Axes = None, norm: Norm = "backward", out: Any = None
) -> Array:
    """`fftn` of the real `a`, with its arguments, halved as by `rfft` on the last of the axes."""
    return _transform("rfftn", a, s, axes, norm, out, inverse=False, source="real")


def irfftn(
    a: Any, s: Lengths = None, axes: Axes = None, norm: Norm = "backward", out: Any = None
) -> Array:
    """The inverse of `rfftn`, with its arguments, but `s` holds the lengths of the result."""
    return _transform("irfftn", a, s, axes, norm, out, inverse=True, source="hermitian")


def fft2(
    a: Any, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = "backward", out: Any = None
) -> Array:
    """`fftn` with its arguments, but by default over the last two axes."""
    return _transform("fft2", a, s, axes, norm, out, inverse=False)


def ifft2(
    a: Any, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = "backward", out: Any = None
) -> Array:
    """`ifftn` with its arguments, but by default over the last two axes."""
    return _transform("ifft2", a, s, axes, norm, out, inverse=True)


def rfft2(
    a: Any, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = "backward", out: Any = None
) -> Array:
    """`rfftn` with its arguments, but by default over the last two axes."""
    return _transform("rfft2", a, s, axes, norm, out, inverse=False, source="real")


def irfft2(
    a: Any, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = "backward", out: Any = None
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


def _shift(op: str, x: Array, axes: Axes, sign: int) -> Array:
    x = as_array(op, x)
    listed = range(x.ndim) if axes is None else integers(op, "axis", axes)
    chosen = tuple(normalize_axis(op, axis, x.ndim) for axis in listed)
    return roll(x, tuple(sign * (x.shape[axis] // 2) for axis in chosen), axis=chosen)


def fftshift(x: Any, axes: Axes = None) -> Array:
    """The spectrum `x` with its zero frequency moved to the middle of `axes`, by default all."""
    return _shift("fftshift", x, axes, 1)


def ifftshift(x: Any, axes: Axes = None) -> Array:
    """The inverse of `fftshift`, with its arguments. They differ for odd lengths."""
    return _shift("ifftshift", x, axes, -1)
