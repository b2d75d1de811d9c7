"""Convolution and correlation over any number of axes, directly or by transforms."""

import math
import time
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import fft, signal

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import integers
from xgpu._api.operands import compute, widened
from xgpu._compiler.view import View, ceil_div, next_power_of_two
from xgpu._primitives.signal.direct import correlated
from xgpu._runtime.dtypes import FLOAT64, Shape
from xgpu._scipy.operands import host_values, operands
from xgpu._scipy.signal.lines import padded, part, transform_dtype, typed

# Up to so many taps, or products in all, one direct pass beats the passes of three transforms.
_MAX_DIRECT_TAPS = 128
_MAX_DIRECT_PRODUCTS = 1 << 16
# Sums of integers up to here survive the rounding of transforms in float64.
_MAX_EXACT_SUM = 1 << 44
_MIN_BLOCK = 1024
_BOUNDARIES = {"fill": "constant", "pad": "constant", "wrap": "wrap", "circular": "wrap"}
_BOUNDARIES |= {"symm": "symmetric", "symmetric": "symmetric"}


def _kept(op: str, first: Shape, second: Shape, mode: str, axes: Any = None) -> list[range]:
    """The part of the full convolution that a mode keeps. Other axes than `axes` broadcast."""
    if mode not in ("full", "same", "valid"):
        raise ValueError(
            f"{op}: acceptable mode flags are 'valid', 'same', or 'full', not {mode!r}"
        )
    axes = range(len(first)) if axes is None else axes
    gaps = [first[a] - second[a] for a in axes]
    if mode == "valid" and gaps and min(gaps) < 0 < max(gaps):
        raise ValueError(
            f"{op}: For 'valid' mode, one must be at least as large as the other in every "
            f"dimension, not {first} and {second}"
        )
    ranges = []
    for axis, (n, m) in enumerate(zip(first, second, strict=True)):
        full = n + m - 1 if axis in axes else max(n, m)
        count = (
            n if mode == "same" else abs(n - m) + 1 if mode == "valid" and axis in axes else full
        )
        ranges.append(range((full - count) // 2, (full - count) // 2 + count))
    return ranges


def _pair(op: str, in1: Any, in2: Any) -> list[Array]:
    x, y = operands(op, in1, in2)
    if x.ndim != y.ndim:
        raise ValueError(
            f"{op}: in1 and in2 should have the same dimensionality, not {x.shape} and {y.shape}"
        )
    return [x, y]


def directly(op: str, x: Array, y: Array, kept: list[range]) -> Array:
    """That part of the full convolution, term by term, in the operands' common dtype."""
    dtype = np.result_type(x.dtype, y.dtype)
    x, y = (
        widened(op, typed(op, each, dtype)) for each in ((x, y) if x.size >= y.size else (y, x))
    )
    leads = tuple([m - 1 - span.start for m, span in zip(y.shape, kept, strict=True)])
    return typed(op, compute(op, correlated, x, xp.flip(y), leads, tuple(map(len, kept))), dtype)


def _circular(x: Array, y: Array, lengths: list[int], axes: list[int]) -> Array:
    is_complex = "c" in (x.dtype.kind, y.dtype.kind)
    forward, back = (xp.fft.fftn, xp.fft.ifftn) if is_complex else (xp.fft.rfftn, xp.fft.irfftn)
    return back(forward(x, lengths, axes) * forward(y, lengths, axes), lengths, axes)


def _in_blocks(x: Array, y: Array, axis: int, kept: range, length: int) -> Array:
    """Overlap and save: each block is the part of a circular convolution that does not wrap."""
    overlap = y.shape[axis] - 1
    step, lead = length - overlap, overlap - kept.start
    blocks = ceil_div(len(kept), step)
    x = padded(x, axis, lead, max(0, blocks * step + overlap - lead - x.shape[axis]))
    shape, strides = x.shape, x._layout.strides
    windows = x._viewed(
        View.restride,
        (*shape[:axis], blocks, length, *shape[axis + 1 :]),
        (*strides[:axis], step * strides[axis], *strides[axis:]),
    )
    sums = part(
        _circular(windows, xp.expand_dims(y, axis), [length], [axis + 1]), axis + 1, overlap, None
    )
    joined = sums.reshape(*sums.shape[:axis], blocks * step, *sums.shape[axis + 2 :])
    return part(joined, axis, 0, len(kept))


@lru_cache(maxsize=256)
def _fast_length(n: int) -> int:
    """Even, since a real transform then takes half the work."""
    return 2 * int(fft.next_fast_len(ceil_div(n, 2), real=True))


def _convolved_axes(op: str, x: Array, y: Array, axes: Any) -> list[int]:
    """Without those along which one operand is a single factor."""
    try:
        chosen = range(x.ndim) if axes is None else integers(op, "axes", axes)
    except TypeError:
        raise ValueError(f"{op}: axes must be a scalar or iterable of integers") from None
    if not chosen:
        raise ValueError(f"{op}: when provided, axes cannot be empty")
    if not all(-x.ndim <= a < x.ndim for a in chosen):
        raise ValueError(f"{op}: axes exceeds dimensionality of input: {axes} for {x.shape}")
    distinct = {a % x.ndim for a in chosen}
    if len(distinct) != len(chosen):
        raise ValueError(f"{op}: all axes must be unique, not {axes}")
    long_axes = []
    for axis, (n, m) in enumerate(zip(x.shape, y.shape, strict=True)):
        if n != 1 and m != 1 and axis in distinct:
            long_axes.append(axis)
        elif n != 1 and m not in (1, n):
            raise ValueError(f"{op}: incompatible shapes for in1 and in2: {x.shape} and {y.shape}")
    return long_axes


def _by_transforms(op: str, in1: Any, in2: Any, mode: str, axes: Any, may_split: bool) -> Array:
    x, y = _pair(op, in1, in2)
    if not x.ndim:
        return x * y
    if not x.size or not y.size:
        return xp.empty(0, device=x.device)
    axes = _convolved_axes(op, x, y, axes)
    kept = _kept(op, x.shape, y.shape, mode, axes)
    if not axes:
        result = x * y
    else:
        x, y = (typed(op, each, transform_dtype(each.dtype)) for each in (x, y))
        axis = axes[0]
        if x.shape[axis] < y.shape[axis]:
            x, y = y, x
        block = max(_MIN_BLOCK, next_power_of_two(8 * y.shape[axis]))
        if may_split and len(axes) == 1 and len(kept[axis]) > 4 * block:
            result = _in_blocks(x, y, axis, kept[axis], block)
            kept[axis] = range(len(kept[axis]))
        else:
            # What wraps around may land on the part that is not kept.
            needed = [max(x.shape[a] + y.shape[a] - 1 - kept[a].start, kept[a].stop) for a in axes]
            result = _circular(x, y, list(map(_fast_length, needed)), axes)
    return result[tuple([slice(span.start, span.stop) for span in kept])].copy()


def fftconvolve(in1: Any, in2: Any, mode: str = "full", axes: Any = None) -> Array:
    """The convolution of two arrays over `axes`, by Fourier transforms. Other axes broadcast."""
    return _by_transforms("fftconvolve", in1, in2, mode, axes, may_split=False)


def oaconvolve(in1: Any, in2: Any, mode: str = "full", axes: Any = None) -> Array:
    """`fftconvolve`, in overlapping blocks if it is along one axis and one operand is short."""
    return _by_transforms("oaconvolve", in1, in2, mode, axes, may_split=True)


@lru_cache(maxsize=256)
def _prefers_transforms(first: Shape, second: Shape, mode: str) -> bool:
    """Never where SciPy would not, since a transform spreads NaN and errors over the result."""
    taps, outputs = min(math.prod(first), math.prod(second)), _kept("convolve", first, second, mode)
    if taps <= _MAX_DIRECT_TAPS or taps * math.prod(map(len, outputs)) <= _MAX_DIRECT_PRODUCTS:
        return False
    x, y = (np.broadcast_to(0.0, shape) for shape in (first, second))
    return bool(signal.choose_conv_method(x, y, mode) == "fft")


def _method(x: Array, y: Array, mode: str) -> str:
    kinds = x.dtype.kind + y.dtype.kind
    if "b" in kinds or not _prefers_transforms(x.shape, y.shape, mode):
        return "direct"
    if "f" in kinds or "c" in kinds:
        return "fft"
    bound = math.prod([max(int(each.max()), -int(each.min())) for each in (x, y)])
    is_double = typed("convolve", x[(0,) * x.ndim], FLOAT64).dtype == FLOAT64
    return "fft" if is_double and bound * min(x.size, y.size) < _MAX_EXACT_SUM else "direct"


def choose_conv_method(in1: Any, in2: Any, mode: str = "full", measure: bool = False) -> Any:
    """The method that `convolve` takes by itself: "direct" or "fft".

    With `measure`, it gives the one that is faster now, and a dict of the seconds that each took.
    """
    x, y = _pair("choose_conv_method", in1, in2)
    if not measure:
        return _method(x, y, mode)
    seconds = {}
    for method in ("fft", "direct"):
        # The first run compiles.
        for _ in range(2):
            start = time.perf_counter()
            convolve(x, y, mode, method).sum().item()
            seconds[method] = time.perf_counter() - start
    return min(seconds, key=seconds.__getitem__), seconds


def _convolve(op: str, x: Array, y: Array, mode: str, method: str) -> Array:
    if not x.ndim:
        return x * y
    kept = _kept(op, x.shape, y.shape, mode)
    if method not in ("auto", "direct", "fft"):
        raise ValueError(
            f"{op}: Acceptable method flags are 'auto', 'direct', or 'fft', not {method!r}"
        )
    if method != "fft" and not (x.size and y.size):
        raise ValueError(
            f"{op}: in1 and in2 cannot be empty, but have shapes {x.shape} and {y.shape}"
        )
    if (_method(x, y, mode) if method == "auto" else method) == "direct":
        return directly(op, x, y, kept)
    dtype, result = np.result_type(x.dtype, y.dtype), _by_transforms(op, x, y, mode, None, True)
    if dtype.kind in "biu":
        # By way of int64, so that narrow integers wrap as their direct sums do.
        result = xp.round(result)
        result = typed(op, result, np.int64) if dtype.itemsize < 8 else result
    return typed(op, result, dtype)


def convolve(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Array:
    """The convolution of two arrays of one rank, in their common dtype.

    `mode` is "full", "same" (the shape of `in1`) or "valid". `method` is "direct", "fft" or "auto".
    Unlike SciPy, it does not read its result in order to warn of NaN.
    """
    x, y = _pair("convolve", in1, in2)
    return _convolve("convolve", x, y, mode, method)


def _mirrored(y: Array) -> Array:
    return xp.flip(xp.conj(y) if y.dtype.kind == "c" else y)


def correlate(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Array:
    """`convolve`, with `in2` reversed along every axis and conjugated."""
    x, y = _pair("correlate", in1, in2)
    return _convolve("correlate", x, _mirrored(y), mode, method)


def _fill_value(op: str, value: Any, x: Array) -> Any:
    fill = host_values(value)
    if fill.size != 1:
        problem = (
            "must be scalar or an array with one element"
            if fill.size
            else "cannot be an empty array"
        )
        raise ValueError(f"{op}: `fillvalue` {problem}")
    if fill.dtype.kind == "c" and x.dtype.kind != "c":
        raise ValueError(f"{op}: could not cast `fillvalue` directly to the output type, {x.dtype}")
    return fill.astype(x.dtype).ravel()[0]


def _planar(op: str, in1: Any, in2: Any, mode: str, boundary: str, fillvalue: Any) -> Array:
    x, y = operands(op, in1, in2)
    if not x.ndim == y.ndim == 2:
        raise ValueError(f"{op} inputs must both be 2-D arrays, not {x.shape} and {y.shape}")
    kept = _kept(op, x.shape, y.shape, mode)
    if boundary not in _BOUNDARIES:
        raise ValueError(
            f"{op}: Acceptable boundary flags are {list(_BOUNDARIES)}, not {boundary!r}"
        )
    if op == "correlate2d":
        y = _mirrored(y)
        if mode == "same":
            # Of an even number of taps, it takes the later middle.
            kept = [range(m // 2, m // 2 + n) for n, m in zip(x.shape, y.shape, strict=True)]
    x, how = typed(op, x, np.result_type(x.dtype, y.dtype)), {}
    if not x.size or not y.size:
        return xp.zeros([len(span) for span in kept], dtype=x.dtype, device=x.device)
    pad_mode: Any = _BOUNDARIES[boundary]
    if pad_mode == "constant":
        how["constant_values"] = _fill_value(op, fillvalue, x)
    if mode != "valid" and how.get("constant_values") != 0:
        x = xp.pad(x, [(m - 1, m - 1) for m in y.shape], pad_mode, **how)
        kept = [range(k.start + m - 1, k.stop + m - 1) for k, m in zip(kept, y.shape, strict=True)]
    return directly(op, x, y, kept)


def convolve2d(
    in1: Any, in2: Any, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0
) -> Array:
    """The direct convolution of two matrices. `boundary` is "fill", "wrap" or "symm"."""
    return _planar("convolve2d", in1, in2, mode, boundary, fillvalue)


def correlate2d(
    in1: Any, in2: Any, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0
) -> Array:
    """The direct correlation of two matrices. `boundary` is "fill", "wrap" or "symm"."""
    return _planar("correlate2d", in1, in2, mode, boundary, fillvalue)
