"""Convolution and correlation of vectors."""

from numpy.typing import ArrayLike

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.checks import named_mode
from xgpu._api.manipulation.padding import pad
from xgpu._api.manipulation.reshaping import reshape
from xgpu._api.operands import compute, converted, promoted, widened
from xgpu._api.signal import fourier
from xgpu._api.statistics import reductions
from xgpu._compiler.view import MAX_ELEMENTS, View, ceil_div, next_power_of_two
from xgpu._primitives.product.sliding import sliding_sums
from xgpu._runtime.adapters import emulates

# With fewer taps or terms than these, direct sums beat the several passes of the other methods.
_MIN_BLOCKED_TAPS = 48
_MIN_BLOCKED_TERMS = 1 << 26
# With more taps, direct sums take longer than the transforms.
_MAX_DIRECT_TAPS = 1024


def _windows(x: Array, lead: int, count: int, length: int, step: int) -> Array:
    """`count` rows of `length`, `step` apart, from `lead` places before `x`; zero outside it."""
    trail = max(0, (count - 1) * step + length - lead - x.size)
    return pad(x, (lead, trail))._viewed(View.restride, (count, length), (step, 1))


def _banded(signal: Array, taps: Array, lead: int, count: int) -> Array:
    """Each block of results is a window of the signal times one banded matrix of the taps.

    That is for software float64, in which only matrix products are fast.
    """
    block = 64 if taps.size <= 256 else 128
    length = 4 * ceil_div(block + taps.size - 1, 4)
    band = _windows(taps, block - 1, length, block, 1)[:, ::-1].copy()
    return _windows(signal, lead, ceil_div(count, block), length, block) @ band


def _transformed(signal: Array, taps: Array, lead: int, count: int) -> Array:
    """Overlap and save: each block is the part of a circular correlation that does not wrap."""
    length = next_power_of_two(min(4 * taps.size, count + taps.size - 1))
    block = length - taps.size + 1
    rows = _windows(signal, lead, ceil_div(count, block), length, block)
    is_complex = signal.dtype.kind == "c"
    forward, back = (fourier.fft, fourier.ifft) if is_complex else (fourier.rfft, fourier.irfft)
    return back(forward(rows) * forward(taps[::-1], length), length)[:, taps.size - 1 :]


def _sliding(op: str, signal: Array, taps: Array, lead: int, count: int) -> Array:
    """Element `i` of `count` is the sum over `k` of `signal[i + k - lead] * taps[k]`."""
    by_transform = signal.dtype.kind in "fc" and taps.size > _MAX_DIRECT_TAPS
    if (
        count * taps.size >= _MIN_BLOCKED_TERMS
        and min(count, taps.size) >= _MIN_BLOCKED_TAPS
        and signal.device.is_gpu
        and (by_transform or emulates(signal.device.info, signal.dtype))
        # The windows overlap, and their view must still be small enough to index.
        and (count + taps.size) * (4 if by_transform else 6 + taps.size // 128) <= MAX_ELEMENTS
    ):
        blocks = (_transformed if by_transform else _banded)(signal, taps, lead, count)
        result = reshape(blocks, (-1,))[:count]
        # Both methods would spread NaN or infinity over a whole block.
        if reductions.all(elementwise.isfinite(result)):
            return result
    return compute(op, sliding_sums, signal, taps, lead, count)


def _vectors(op: str, a: ArrayLike, v: ArrayLike) -> list[Array]:
    arrays = promoted(op, a, v)
    for name, x in zip("av", arrays, strict=True):
        if x.ndim > 1 or x.size == 0:
            raise ValueError(f"{op}: {name} must be a vector with elements, not shape {x.shape}")
    return [reshape(x, (-1,)) for x in arrays]


def _convolved(op: str, a: Array, v: Array, mode: str | int, late: bool = False) -> Array:
    """`late` says which of the two middles of an even number of taps "same" takes."""
    signal, taps = (a, v) if a.size >= v.size else (v, a)
    n, m = signal.size, taps.size
    lead, count = {
        "full": (m - 1, n + m - 1),
        "same": ((m - late) // 2, n),
        "valid": (0, n - m + 1),
    }[named_mode(op, mode, ("valid", "same", "full"))]
    sums = _sliding(op, widened(op, signal), widened(op, taps)[::-1], lead, count)
    return converted(op, sums, a.dtype)


def convolve(a: ArrayLike, v: ArrayLike, mode: str | int = "full") -> Array:
    """The convolution of the vectors `a` and `v`, in their common dtype.

    Of lengths n and m, with n the greater, `mode` "full" gives n + m - 1 values, "same" the middle
    n, and "valid" the n - m + 1 at which the two overlap wholly. Their numbers are 2, 1 and 0.

    Unlike NumPy, it uses Fourier transforms for finite floats if m is above 1,024 and there are
    2^26 products or more. The error of each value is then relative to the largest near it.

    >>> print(xp.convolve([1, 2, 3], [1, 1]))
    [1 3 5 3]
    """
    first, second = _vectors("convolve", a, v)
    return _convolved("convolve", first, second, mode)


def correlate(a: ArrayLike, v: ArrayLike, mode: str | int = "valid") -> Array:
    """The sum over `n` of `a[n + k] * conj(v[n])`, for each lag `k` of the vectors.

    It is `convolve` with `v` reversed and conjugated, and has its modes and its methods.

    >>> print(xp.correlate([1, 2, 3], [1, 10]))
    [21 32]
    """
    first, second = _vectors("correlate", a, v)
    second = elementwise.conj(second) if second.dtype.kind == "c" else second
    return _convolved("correlate", first, second[::-1], mode, first.size < second.size)
