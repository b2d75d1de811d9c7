"""SciPy's Fourier transforms: its arguments and errors, on the transforms of `xgpu.fft`."""

from functools import lru_cache
from typing import Any

from xgpu._api.array import Array
from xgpu._api.checks import integer
from xgpu._api.signal import fourier
from xgpu._api.signal.fourier import Norm, transformed
from xgpu._engine.devices import DeviceLike
from xgpu._primitives.fft.stockham import Form
from xgpu._runtime.dtypes import Shape
from xgpu._scipy.fft.arguments import axis_of, lengths_and_axes, require_points, signal_of

_default_axes = lru_cache(maxsize=256)(lengths_and_axes)


def _transform(
    op: str, x: Array, lengths: Shape, axes: Shape, norm: Norm, inverse: bool, source: Form
) -> Array:
    require_points(op, lengths)
    if source == "real" and x.dtype.kind == "c":
        raise TypeError(f"{op}: x must be a real sequence, not {x.dtype}")
    if source != "complex" and not axes:
        raise ValueError(f"{op}: at least 1 axis must be transformed")
    return transformed(op, x, lengths, axes, norm, None, inverse, source) if axes else x.copy()


def _along(op: str, x: Array, n: Any, axis: int, norm: Norm, inverse: bool, source: Form) -> Array:
    axis = axis_of(op, axis, x.ndim)
    if n is None:
        n = 2 * (x.shape[axis] - 1) if source == "hermitian" else x.shape[axis]
    return _transform(op, x, (integer(op, "n", n),), (axis,), norm, inverse, source)


def _over(op: str, x: Array, s: Any, axes: Any, norm: Norm, inverse: bool, source: Form) -> Array:
    is_default = s is None and (axes is None or (type(axes) is tuple and axes == (-2, -1)))
    lengths, axes = (_default_axes if is_default else lengths_and_axes)(op, x.shape, s, axes)
    if source == "hermitian" and s is None and axes:
        lengths = (*lengths[:-1], max(1, 2 * (lengths[-1] - 1)))
    return _transform(op, x, lengths, axes, norm, inverse, source)


def fft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The discrete Fourier transform of `x` along `axis`, cut or padded with zeros to length `n`.

    `norm` names the direction that is divided by `n`; "ortho" divides both by its square root.
    `x` is never changed, `workers` has no effect, and `plan` must be None.
    """
    x = signal_of("fft", x, norm, workers, plan)
    return _along("fft", x, n, axis, norm, False, "complex")


def ifft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse of `fft`, with its arguments."""
    x = signal_of("ifft", x, norm, workers, plan)
    return _along("ifft", x, n, axis, norm, True, "complex")


def rfft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The first `n // 2 + 1` terms of `fft` of the real `x`, with its arguments."""
    x = signal_of("rfft", x, norm, workers, plan)
    return _along("rfft", x, n, axis, norm, False, "real")


def irfft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse of `rfft`: `n` real values, by default `2 * (m - 1)` from `m` terms."""
    x = signal_of("irfft", x, norm, workers, plan)
    return _along("irfft", x, n, axis, norm, True, "hermitian")


def hfft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The real transform of a Hermitian signal, whose first half is `x`. Arguments as `irfft`."""
    x = signal_of("hfft", x, norm, workers, plan)
    return _along("hfft", x, n, axis, norm, False, "hermitian")


def ihfft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse of `hfft`: `n // 2 + 1` complex terms from the real `x`."""
    x = signal_of("ihfft", x, norm, workers, plan)
    return _along("ihfft", x, n, axis, norm, True, "real")


def fftn(
    x: Any,
    s: Any = None,
    axes: Any = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`fft` over `axes`, by default all, with the lengths `s`."""
    x = signal_of("fftn", x, norm, workers, plan)
    return _over("fftn", x, s, axes, norm, False, "complex")


def fft2(
    x: Any,
    s: Any = None,
    axes: Any = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`fftn`, by default over the last two axes."""
    x = signal_of("fft2", x, norm, workers, plan)
    return _over("fft2", x, s, axes, norm, False, "complex")


def ifftn(
    x: Any,
    s: Any = None,
    axes: Any = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`ifft` over `axes`, by default all, with the lengths `s`."""
    x = signal_of("ifftn", x, norm, workers, plan)
    return _over("ifftn", x, s, axes, norm, True, "complex")


def ifft2(
    x: Any,
    s: Any = None,
    axes: Any = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`ifftn`, by default over the last two axes."""
    x = signal_of("ifft2", x, norm, workers, plan)
    return _over("ifft2", x, s, axes, norm, True, "complex")


def rfftn(
    x: Any,
    s: Any = None,
    axes: Any = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`rfft` over `axes`, by default all, with the lengths `s`. It halves the last."""
    x = signal_of("rfftn", x, norm, workers, plan)
    return _over("rfftn", x, s, axes, norm, False, "real")


def rfft2(
    x: Any,
    s: Any = None,
    axes: Any = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`rfftn`, by default over the last two axes."""
    x = signal_of("rfft2", x, norm, workers, plan)
    return _over("rfft2", x, s, axes, norm, False, "real")


def irfftn(
    x: Any,
    s: Any = None,
    axes: Any = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`irfft` over `axes`, by default all, with the lengths `s`. It halves the last."""
    x = signal_of("irfftn", x, norm, workers, plan)
    return _over("irfftn", x, s, axes, norm, True, "hermitian")


def irfft2(
    x: Any,
    s: Any = None,
    axes: Any = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`irfftn`, by default over the last two axes."""
    x = signal_of("irfft2", x, norm, workers, plan)
    return _over("irfft2", x, s, axes, norm, True, "hermitian")


def hfftn(
    x: Any,
    s: Any = None,
    axes: Any = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`hfft` over `axes`, by default all, with the lengths `s`. It halves the last."""
    x = signal_of("hfftn", x, norm, workers, plan)
    return _over("hfftn", x, s, axes, norm, False, "hermitian")


def hfft2(
    x: Any,
    s: Any = None,
    axes: Any = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`hfftn`, by default over the last two axes."""
    x = signal_of("hfft2", x, norm, workers, plan)
    return _over("hfft2", x, s, axes, norm, False, "hermitian")


def ihfftn(
    x: Any,
    s: Any = None,
    axes: Any = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`ihfft` over `axes`, by default all, with the lengths `s`. It halves the last."""
    x = signal_of("ihfftn", x, norm, workers, plan)
    return _over("ihfftn", x, s, axes, norm, True, "real")


def ihfft2(
    x: Any,
    s: Any = None,
    axes: Any = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """`ihfftn`, by default over the last two axes."""
    x = signal_of("ihfft2", x, norm, workers, plan)
    return _over("ihfft2", x, s, axes, norm, True, "real")


def fftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: DeviceLike = None) -> Array:
    """The frequency of each term of `fft`, for `n` samples that are `d` apart. `xp` is ignored."""
    return fourier.fftfreq(n, d, device)


def rfftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: DeviceLike = None) -> Array:
    """The frequency of each term of `rfft`, for `n` samples that are `d` apart. `xp` is ignored."""
    return fourier.rfftfreq(n, d, device)
