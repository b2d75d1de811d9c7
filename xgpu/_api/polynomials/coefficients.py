"""The arithmetic and calculus of vectors of coefficients, highest power first."""

from collections.abc import Iterable
from typing import Any

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.checks import not_negative
from xgpu._api.creation import from_shape
from xgpu._api.creation.matrices import eye
from xgpu._api.creation.ranges import arange
from xgpu._api.linalg.eigenvalues import characteristic_roots
from xgpu._api.linalg.matrices import LinAlgError, floating_arrays
from xgpu._api.linalg.solvers import solve
from xgpu._api.manipulation.concatenation import concat, stack
from xgpu._api.manipulation.reshaping import reshape
from xgpu._api.operands import as_array, converted, widened
from xgpu._api.signal.filtering import convolve
from xgpu._api.statistics import reductions
from xgpu._compiler.view import View
from xgpu._runtime.dtypes import FLOAT16, FLOAT64

# As in NumPy, a remainder drops leading coefficients that are no larger than this.
_NEGLIGIBLE = 1e-8


def _zeros(count: int, like: Array) -> Array:
    return from_shape.zeros(count, dtype=like.dtype, device=like.device)


def first_true(marks: Array) -> Array:
    """The index of the first true element, or the length."""
    return reductions.argmax(concat([marks, ~_zeros(1, marks)]))


def trimmed(p: Array) -> Array:
    """Without leading zeros, but with one coefficient at least."""
    start = int(first_true(p != 0))
    return p[start:] if start < p.size else _zeros(1, p)


def evaluated(p: Iterable[Any], x: Array) -> Array:
    """Horner's rule, whose steps fuse."""
    result = from_shape.zeros_like(x)
    for coefficient in p:
        result = result * x + coefficient
    return result


def aligned(a: Array, b: Array) -> tuple[Array, Array]:
    """Both with one length, by leading zeros."""
    first, second = (
        concat([_zeros(missing, x), x]) if (missing := other.size - x.size) > 0 else x
        for x, other in ((a, b), (b, a))
    )
    return first, second


def divided(u: Array, v: Array) -> tuple[Array, Array]:
    """The quotient and the remainder."""
    u, v = floating_arrays("polydiv", u, v, takes_float16=True)
    if v.size == 0:
        raise ValueError("polydiv: the divisor has no coefficients")
    count = u.size - v.size + 1
    if count < 1:
        quotient, rest = _zeros(1, u), u.copy()
    else:
        # Long division is a triangular system. In reverse it is upper, so no rows are exchanged.
        band = concat([_zeros(count - 1, v), v, _zeros(count, v)])
        system = band._viewed(View.restride, (count, count), (-1, 1), count - 1)
        try:
            found = solve(widened("polydiv", system), widened("polydiv", u[count - 1 :: -1]))
        except LinAlgError:
            raise ZeroDivisionError("polydiv: the divisor's first coefficient is zero") from None
        quotient = converted("polydiv", found[::-1], u.dtype, copy=True)
        rest = (u - convolve(quotient, v))[count:] if v.size > 1 else _zeros(1, u)
    return quotient, rest[min(int(first_true(~(abs(rest) <= _NEGLIGIBLE))), rest.size - 1) :]


def derivative(p: Array, m: Any) -> Array:
    for _ in range(not_negative("polyder", "m", m)):
        p = p[:-1] * arange(p.size - 1, 0, -1, device=p.device)
    return p


def integral(p: Array, m: Any, k: Any) -> Array:
    order = not_negative("polyint", "m", m)
    constants = reshape(as_array("polyint", 0.0 if k is None else k, p.device), (-1,))
    if constants.size != 1 and constants.size < order:
        raise ValueError(f"polyint: k must be one constant or {order}, not {constants.size}")
    for step in range(order):
        scaled = p / arange(p.size, 0, -1, device=p.device)
        p = concat([scaled, constants[step % constants.size, None]])
    return p


def monic(roots: Array) -> Array:
    """Each root multiplies the polynomial by a linear factor, in place."""
    p = eye(1, roots.size + 1, dtype=roots.dtype, device=roots.device)[0]
    for root in roots:
        p[1:] -= root * p[:-1]
    return p


def from_roots(roots: Array) -> Array:
    """The monic polynomial, as `poly` gives it."""
    if roots.dtype == FLOAT16:
        roots = roots.astype(FLOAT64)  # As NumPy does.
    p = monic(roots)
    if roots.dtype.kind != "c":
        return p
    # The coefficients are real if each root occurs as often as its conjugate.
    twins, mirrors = (
        reductions.count_nonzero(roots[:, None] == others, 1)
        for others in (roots, elementwise.conj(roots))
    )
    return p.real.copy() if reductions.all(twins == mirrors) else p


def roots_of(p: Array) -> Array:
    """The eigenvalues of the companion matrix, and a zero for each trailing zero."""
    (p,) = floating_arrays("roots", p)
    leading, trailing = stack([first_true(p != 0), first_true(p[::-1] != 0)]).tolist()
    if leading == p.size:
        return from_shape.zeros(0, device=p.device)
    p = p[leading : p.size - trailing]
    if p.size == 1:
        return from_shape.zeros(trailing, device=p.device)
    companion = eye(p.size - 1, k=-1, dtype=p.dtype, device=p.device)
    companion[0] = converted("roots", -p[1:] / p[0], p.dtype)
    found = characteristic_roots("roots", companion)
    return concat([found, _zeros(trailing, found)])
