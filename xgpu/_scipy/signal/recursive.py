"""Filters with feedback, forwards and in both directions."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import signal

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import integer, normalize_axis, one_of
from xgpu._api.operands import compute, is_small_on_host
from xgpu._primitives.signal.direct import polyphase
from xgpu._primitives.signal.recurrence import MAX_ORDER, chunking, filtered, transition_powers
from xgpu._runtime.dtypes import DType, NDArray, Shape
from xgpu._scipy.on_host import falling_back
from xgpu._scipy.operands import constant_array, host_values, operands
from xgpu._scipy.signal.lines import backwards, extended, padded, part, resized, typed, weights

# More sections in one pass would cost registers, and the scan grows with their square.
_SECTIONS_PER_PASS = 6


def _cascade(
    op: str, x: Array, coefficients: NDArray, initial: Array | None, axis: int
) -> tuple[Array, Array]:
    """See `filtered`. The coefficients have the dtype of `x`, which is not empty."""
    length = x.shape[axis]
    chunk, levels = chunking(x.size // length, length)
    powers = None
    if length > 2 * chunk and x.device.is_gpu and not is_small_on_host(x):
        table = transition_powers(
            coefficients.tobytes(), x.dtype, coefficients.shape, chunk, levels
        )
        powers = None if table is None else constant_array(op, table, x.device)
    given = constant_array(op, coefficients, x.device)
    y, last = compute(op, filtered, x, given, initial, powers, axis, chunk)
    return y, last


@lru_cache(maxsize=256)
def _lfilter_dtype(has_feedback: bool, b: DType, a: DType, x: DType, zi: DType | None) -> DType:
    state = None if zi is None else np.ones(1, zi)
    y = signal.lfilter(np.ones(2, b), np.ones(1 + has_feedback, a), np.ones(2, x), zi=state)
    return (y if zi is None else y[0]).dtype


def _polynomials(op: str, b: Any, a: Any) -> tuple[NDArray, NDArray]:
    b, a = np.atleast_1d(host_values(b), host_values(a))
    for name, values in [("b", b), ("a", a)]:
        if values.ndim != 1 or not values.size:
            raise ValueError(
                f"Parameter {name} is not a vector with elements: {op} got shape {values.shape}"
            )
    return b, a


def _convolved(op: str, x: Array, taps: NDArray, axis: int, skip: int, count: int) -> Array:
    h = constant_array(op, taps, x.device)
    return compute(op, polyphase, x, h, axis, 1, 1, skip, count)


def _spacing(a: NDArray) -> int:
    """What divides every delay of the feedback, which is more than 1 in a comb filter."""
    return int(np.gcd.reduce(np.flatnonzero(a))) or a.size


def _fed_back(op: str, x: Array, a: NDArray, axis: int) -> Array:
    """Through `1 / a`. Samples that its delays never connect are lines of their own."""
    n, spacing = x.shape[axis], _spacing(a)
    x, a = padded(x, axis, 0, -n % spacing), a[::spacing]
    lines = x.reshape(*x.shape[:axis], -1, spacing, *x.shape[axis + 1 :])
    y, _ = _cascade(op, lines, np.stack([np.eye(1, a.size, dtype=a.dtype)[0], a])[None], None, axis)
    return part(y.reshape(x.shape), axis, 0, n)


def _in_two_steps(
    op: str, b: NDArray, a: NDArray, x: Array, axis: int, zi: Array | None
) -> tuple[Array, Array | None]:
    """The numerator as a convolution, and then the feedback. States are parts of later outputs."""
    n, order = x.shape[axis], 0 if zi is None else zi.shape[axis]
    y = _convolved(op, x, b, axis, 0, n + order)
    last = None
    if zi is not None:
        y = y + padded(zi, axis, 0, n)
        y, last = part(y, axis, 0, n), part(y, axis, n, None).copy()
    if a[1:].any():
        y = _fed_back(op, y, a, axis)
        if last is not None:
            last -= _convolved(op, y, a, axis, n, order)
    return y, last


def _lfilter(
    op: str, b: NDArray, a: NDArray, x: Array, axis: int, zi: Array | None
) -> tuple[Array, Array | None]:
    dtype = _lfilter_dtype(a.size > 1, b.dtype, a.dtype, x.dtype, None if zi is None else zi.dtype)
    x, order = typed(op, x, dtype), max(a.size, b.size) - 1
    if zi is not None:
        wanted = resized(x.shape, axis, order)
        fits = zi.ndim == x.ndim and zi.shape[axis] == order
        if not fits or any(n not in (1, m) for n, m in zip(zi.shape, wanted, strict=True)):
            raise ValueError(f"{op}: Unexpected shape for zi: expected {wanted}, found {zi.shape}")
        zi = xp.broadcast_to(typed(op, zi, dtype), wanted)
    if a[0] == 0 and a.size > 1:
        raise ValueError(f"{op}: the first coefficient of a must not be zero")
    if not x.size:
        return x.copy(), None if zi is None else zi.copy()
    if a.size - 1 > MAX_ORDER and (a.size - 1) // _spacing(a) > MAX_ORDER:
        result = falling_back(signal.lfilter)(b, a, x, axis, zi)
        return (result, None) if zi is None else result
    b, a = b.astype(x.dtype), a.astype(x.dtype)
    b, a = b / a[0], a / a[0]
    if a.size == 1 or order > MAX_ORDER:
        return _in_two_steps(op, b, a, x, axis, zi)
    coefficients = np.zeros((1, 2, order + 1), x.dtype)
    coefficients[0, 0, : b.size], coefficients[0, 1, : a.size] = b, a
    initial = None if zi is None else xp.moveaxis(zi, axis, -1)[..., None, :]
    y, last = _cascade(op, x, coefficients, initial, axis)
    return y, None if zi is None else xp.moveaxis(last[..., 0, :], -1, axis)


def _time_axis(op: str, x: Array, axis: int) -> int:
    if not x.ndim:
        raise ValueError(f"{op}: x must be at least 1-D")
    return normalize_axis(op, axis, x.ndim)


def lfilter(b: Any, a: Any, x: Any, axis: int = -1, zi: Any = None) -> Any:
    """`x` through the filter with numerator `b` and denominator `a`, along an axis.

    With initial states `zi`, it gives the last states too. The coefficients are read on the host.
    A denominator of an order above 32 is a fallback, unless its delays share a factor that brings
    it down to that, as a comb filter's do.
    """
    x, zi = operands("lfilter", x, zi, beside=b)
    b, a = _polynomials("lfilter", b, a)
    y, last = _lfilter("lfilter", b, a, x, _time_axis("lfilter", x, axis), zi)
    return y if zi is None else (y, last)


def _sections(op: str, sos: Any) -> NDArray:
    sections: NDArray = np.atleast_2d(host_values(sos))
    if sections.ndim != 2:
        raise ValueError(f"{op}: sos array must be 2D, not of shape {sections.shape}")
    if sections.shape[1] != 6:
        raise ValueError(f"{op}: sos array must be shape (n_sections, 6), not {sections.shape}")
    if not (sections[:, 3] == 1).all():
        raise ValueError(f"{op}: sos[:, 3] should be all ones, not {sections[:, 3]}")
    return sections


@lru_cache(maxsize=256)
def _sosfilt_dtype(sos: DType, x: DType, zi: DType) -> DType:
    y, _ = signal.sosfilt(np.ones((1, 6), sos), np.ones(1, x), zi=np.ones((1, 2), zi))
    return y.dtype


def _sosfilt(
    op: str, sos: NDArray, x: Array, axis: int, initial: Array | None
) -> tuple[Array, list[Array]]:
    """States are (*other axes, sections, 2). The last ones come in a part for each pass."""
    x = typed(op, x, _sosfilt_dtype(sos.dtype, x.dtype, (x if initial is None else initial).dtype))
    initial = None if initial is None else typed(op, initial, x.dtype)
    if not x.size or not sos.size:
        return x.copy(), [] if initial is None else [initial]
    coefficients, lasts = sos.astype(x.dtype).reshape(-1, 2, 3), []
    for start in range(0, len(sos), _SECTIONS_PER_PASS):
        chosen = slice(start, start + _SECTIONS_PER_PASS)
        state = None if initial is None else initial[..., chosen, :]
        x, last = _cascade(op, x, coefficients[chosen], state, axis)
        lasts.append(last)
    return x, lasts


def sosfilt(sos: Any, x: Any, axis: int = -1, zi: Any = None) -> Any:
    """`x` through a cascade of second-order sections, along an axis.

    With initial states `zi`, it gives the last states too. `sos` is read on the host.
    """
    op = "sosfilt"
    x, zi = operands(op, x, zi, beside=sos)
    axis, sos = _time_axis(op, x, axis), _sections(op, sos)
    if zi is None:
        return _sosfilt(op, sos, x, axis, None)[0]
    if zi.shape != (wanted := (len(sos), *resized(x.shape, axis, 2))):
        raise ValueError(f"{op}: Invalid zi shape {zi.shape}: it must be {wanted}")
    y, lasts = _sosfilt(op, sos, x, axis, xp.moveaxis(zi, (0, axis + 1), (-2, -1)))
    return y, xp.moveaxis(xp.concat(lasts, axis=-2), (-2, -1), (0, axis + 1))


def _both_ways(
    op: str,
    run: Callable[[Array, Array], Array],
    x: Array,
    axis: int,
    padtype: str | None,
    padlen: int | None,
    taps: int,
) -> Array:
    """`run(x, first)` filters `x` as if it had always had its first value."""
    if padtype not in ("even", "odd", "constant", None):
        raise ValueError(
            f"{op}: Unknown value {padtype!r} given to padtype: "
            "it must be 'even', 'odd', 'constant' or None"
        )
    edge = 0 if padtype is None else 3 * taps if padlen is None else integer(op, "padlen", padlen)
    if x.shape[axis] <= edge:
        raise ValueError(
            f"{op}: The length of the input vector x must be greater than padlen, which is {edge}."
        )
    y = extended(x, axis, edge, padtype) if padtype and edge > 0 else x
    for _ in range(2):
        y = backwards(run(y, part(y, axis, 0, 1)), axis)
    return part(y, axis, edge, -edge) if edge > 0 else y


@lru_cache(maxsize=64)
def _steady_sections(data: bytes, dtype: DType) -> NDArray:
    return signal.sosfilt_zi(np.frombuffer(data, dtype).reshape(-1, 6))


def sosfiltfilt(
    sos: Any, x: Any, axis: int = -1, padtype: str | None = "odd", padlen: int | None = None
) -> Array:
    """`sosfilt` forwards and then backwards, which shifts no phase."""
    op = "sosfiltfilt"
    (x,) = operands(op, x, beside=sos)
    axis, sos = _time_axis(op, x, axis), _sections(op, sos)
    steady = constant_array(op, _steady_sections(sos.tobytes(), sos.dtype), x.device)

    def run(y: Array, first: Array) -> Array:
        return _sosfilt(op, sos, y, axis, xp.squeeze(first, axis)[..., None, None] * steady)[0]

    taps = 2 * len(sos) + 1 - int((sos[:, 2::3] == 0).sum(axis=0).min())
    return _both_ways(op, run, x, axis, padtype, padlen, taps)


def _gustafsson(op: str, b: NDArray, a: NDArray, x: Array, irlen: int | None) -> Array:
    """Along the last axis, from the states for which the order of the two passes matters least."""
    order, n, axis = max(a.size, b.size) - 1, x.shape[-1], x.ndim - 1
    if not order:
        return x * constant_array(op, (b[0] / a[0]) ** 2, x.device)

    def forward(y: Array) -> Array:
        return _lfilter(op, b, a, y, axis, None)[0]

    def backward(y: Array) -> Array:
        return forward(y[..., ::-1])[..., ::-1]

    y = backward(forward(x))
    gap = forward(backward(x)) - y
    reach = n if irlen is None or n <= 2 * irlen else irlen
    # What each initial state adds to the output after its own pass, and after the opposite one.
    once = signal.lfilter(b, a, np.zeros((order, reach)), zi=np.eye(order))[0]
    twice = signal.lfilter(b, a, once[:, ::-1])
    head, tail = (twice[:, ::-1] - once, twice[:, ::-1]), (once[:, ::-1] - twice, once[:, ::-1])
    ends = [(slice(0, reach), head), (slice(n - reach, n), tail)]
    if reach == n:
        ends = [(slice(0, n), (np.vstack([head[0], tail[0]]), np.vstack([head[1], tail[1]])))]
    y = typed(op, y, np.result_type(y.dtype, once.dtype)).copy()
    for where, (on_gap, on_output) in ends:
        inverse = np.linalg.pinv(on_gap, rcond=np.finfo(float).eps)
        y[..., where] += gap[..., where] @ weights(op, inverse, y) @ weights(op, on_output, y)
    return y


def filtfilt(
    b: Any,
    a: Any,
    x: Any,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
    method: str = "pad",
    irlen: int | None = None,
) -> Array:
    """`lfilter` forwards and then backwards, which shifts no phase.

    `method` "pad" extends the ends, and "gust" fits the initial states by Gustafsson's method.
    """
    op = "filtfilt"
    (x,) = operands(op, x, beside=b)
    b, a = _polynomials(op, b, a)
    axis = _time_axis(op, x, axis)
    one_of(op, "method", method, ("pad", "gust"))
    if method == "gust":
        return xp.moveaxis(_gustafsson(op, b, a, xp.moveaxis(x, axis, -1), irlen), -1, axis)
    shape: Shape = resized((1,) * x.ndim, axis, -1)
    steady = constant_array(op, signal.lfilter_zi(b, a).reshape(shape), x.device)

    def run(y: Array, first: Array) -> Array:
        return _lfilter(op, b, a, y, axis, first * steady)[0]

    return _both_ways(op, run, x, axis, padtype, padlen, max(a.size, b.size))
