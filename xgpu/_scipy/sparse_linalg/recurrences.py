"""The solvers of square systems that keep only a few vectors: `cg`, `bicgstab` and `minres`.

Their residuals are kept in a `unit` near the first one's length, so that no square leaves the range
of float32.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._scipy.sparse_linalg.compiling import Method, Operator, State
from xgpu._scipy.sparse_linalg.formulas import (
    Value,
    dot,
    epsilon,
    first_of,
    hypot,
    is_finite,
    is_zero,
    mask,
    maximum,
    minimum,
    norm,
    power_of_two,
    sqrt,
    where,
)
from xgpu._scipy.sparse_linalg.iteration import iterate
from xgpu._scipy.sparse_linalg.operands import (
    Operand,
    System,
    device_of,
    limit_of,
    system_of,
    tolerances,
)

Callback = Callable[[Array], object]
_CONVERGED, _CONVERGED_HALFWAY, _FAILED, _INDEFINITE = 1, 2, 3, 4
_RHO_BREAKDOWN, _OMEGA_BREAKDOWN = -10, -11


def _scale(s: State) -> Value:
    """Gives the length of `b`. If that is zero, so are `x` and the residual from now on."""
    length = norm(s.b)
    has_b = ~is_zero(length)
    s.unit = where(has_b, power_of_two(norm(s.r)), 0)
    s.x, s.r = mask(has_b, s.x), s.r / s.unit
    del s.b
    return length


def _start(s: State) -> None:
    length = _scale(s)
    s.target = maximum(s.rtol * length, s.atol) / s.unit


def _is_within(s: State, r: Value) -> Value:
    length = sqrt(dot(r, r).real)
    s.excess = length / s.target
    return (length < s.target) | is_zero(length)


def _cg_start(s: State, A: Operator, M: Operator) -> None:
    _start(s)
    z = M(s.r)
    s.p, s.rho = 1 * z, dot(s.r, z)  # A copy, since `M` may write all its results in one array.
    s.status = first_of((_is_within(s, s.r), _CONVERGED))


def _cg_step(s: State, A: Operator, M: Operator) -> None:
    """Hestenes and Stiefel, 1952."""
    q = A(s.p)
    alpha = s.rho / dot(s.p, q)
    s.x += alpha * s.unit * s.p
    s.r -= alpha * q
    z = M(s.r)
    rho = dot(s.r, z)
    s.p, s.rho = z + rho / s.rho * s.p, rho
    has_failed = is_zero(alpha) | ~is_finite(rho.real)
    s.status = first_of((_is_within(s, s.r), _CONVERGED), (has_failed, _FAILED))


def _bicgstab_start(s: State, A: Operator, M: Operator) -> None:
    _start(s)
    s.shadow, s.p, s.rho = s.r, s.r, dot(s.r, s.r)
    s.status = first_of((_is_within(s, s.r), _CONVERGED))
    s.y = M(s.p)


def _bicgstab_step(s: State, A: Operator, M: Operator) -> None:
    """Van der Vorst, 1992. `y` is `M(p)`."""
    v = A(s.y)
    alpha = s.rho / dot(s.shadow, v)
    half = s.r - alpha * v
    z = M(half)
    t = A(z)
    ends_halfway = _is_within(s, half)
    omega = where(ends_halfway, 0, dot(t, half) / dot(t, t).real)
    s.x += alpha * s.unit * s.y + omega * s.unit * z
    s.r = half - omega * t
    rho = dot(s.shadow, s.r)
    s.p, s.rho = s.r + rho / s.rho * (alpha / omega) * (s.p - omega * v), rho
    s.status = first_of(
        (ends_halfway, _CONVERGED_HALFWAY),
        (_is_within(s, s.r), _CONVERGED),
        (is_zero(alpha), _OMEGA_BREAKDOWN),
        (abs(rho) < epsilon(rho) ** 2 * minimum(s.excess * s.target, 1), _RHO_BREAKDOWN),
        (is_zero(omega), _OMEGA_BREAKDOWN),
        (~is_finite(rho.real), _FAILED),
    )
    s.y = M(s.p)


def _solve(
    op: str, method: Method, system: System, scalars: dict[str, float], limit: int, callback: Any
) -> State:
    if not system.b.size:
        return State(x=system.x.copy(), status=_CONVERGED, steps=0)

    def watch(s: State) -> None:
        if s.status != _CONVERGED_HALFWAY:
            callback(s.x)

    watching = None if callback is None else watch
    return iterate(op, method, system.operands, system.vectors, scalars, limit, watching)


def _to_tolerance(
    op: str, method: Method, given: tuple[Any, ...], rtol: Any, atol: Any, maxiter: Any, call: Any
) -> tuple[Array, int]:
    scalars = tolerances(op, rtol, atol)
    with device_of(op, *given):
        system = system_of(op, *given)
        limit = limit_of(op, "maxiter", maxiter, 10 * system.b.size)
        end = _solve(op, method, system, scalars, limit, call)
    # As in SciPy, the residual of the last step that is allowed is not tested.
    if end.status == _CONVERGED_HALFWAY or (end.status == _CONVERGED and end.steps < limit):
        return end.x, 0
    return end.x, end.status if end.status < 0 else limit


_CG, _BICGSTAB = Method(_cg_start, _cg_step), Method(_bicgstab_start, _bicgstab_step)


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Array, int]:
    """Solves `A @ x == b` for a Hermitian positive definite `A`, by conjugate gradients.

    It starts from `x0`, and stops when the residual is shorter than `rtol * norm(b)` or `atol`.
    `M` is near the inverse of `A`. Gives `x` and `info`, which is 0, or `maxiter` if it did not
    converge. `callback(x)` follows each step, and makes each wait for the device.
    """
    return _to_tolerance("cg", _CG, (A, b, x0, M), rtol, atol, maxiter, callback)


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Array, int]:
    """Solves `A @ x == b` for any square `A`, by stabilised biconjugate gradients.

    The arguments and results are those of `cg`. `info` is negative after a breakdown.
    """
    return _to_tolerance("bicgstab", _BICGSTAB, (A, b, x0, M), rtol, atol, maxiter, callback)


def _length(r: Value, z: Value) -> tuple[Value, Value]:
    """That of `r` by the preconditioner, which gave `z`; and whether its square is negative."""
    if z is r:
        return norm(r), norm(r) < 0
    square = dot(r, z).real
    return sqrt(maximum(square, 0)), square < 0


def _minres_start(s: State, A: Operator, M: Operator) -> None:
    s.r += s.shift * s.x
    _scale(s)
    z = M(s.r)
    s.beta, is_indefinite = _length(s.r, z)
    s.v = z / s.beta
    s.last_r = s.w = s.last_w = 0 * s.r
    s.first_length = s.length = s.beta * s.unit
    s.norm_a = s.coupling = s.ratio = 0
    s.cos, s.sin, s.delta, s.epsilon, s.largest, s.least = -1, 0, 0, 0, 0, 0
    s.excess = 1 / s.rtol
    s.status = first_of((is_indefinite, _INDEFINITE), (is_zero(s.beta), _CONVERGED))


def _minres_step(s: State, A: Operator, M: Operator) -> None:
    """Paige and Saunders, 1975: a step of Lanczos, and a rotation that keeps its matrix upper."""
    q = A(s.v) - s.shift * s.v - s.ratio * s.last_r
    alpha = dot(s.v, q).real
    s.last_r, s.r = s.r, q - alpha / s.beta * s.r
    z = M(s.r)
    beta, is_indefinite = _length(s.r, z)
    s.norm_a = hypot(s.norm_a, alpha, s.coupling, beta)

    delta, pivot = s.cos * s.delta + s.sin * alpha, s.sin * s.delta - s.cos * alpha
    gamma = hypot(pivot, beta)
    s.last_w, s.w = s.w, (s.v - s.epsilon * s.last_w - delta * s.w) / gamma
    s.delta, s.epsilon = -s.cos * beta, s.sin * beta
    s.cos, s.sin = pivot / gamma, beta / gamma
    s.x += s.cos * s.length * s.w
    s.length *= s.sin
    s.v, s.ratio, s.beta, s.coupling = z / beta, beta / s.beta, beta, beta

    s.largest = maximum(s.largest, gamma)
    s.least = where(is_zero(s.steps), gamma, minimum(s.least, gamma))
    # SciPy counts the first residual into the norm of A, and so stops at once if `b` is long.
    # Doing so within a bound gives its steps for ordinary systems, and an answer for the others.
    norm_a = hypot(s.norm_a, minimum(s.first_length, 100 * s.norm_a))
    eps, scale = epsilon(beta), norm_a * norm(s.x)
    tolerance = maximum(s.rtol, eps / 2)
    s.excess = s.length / (tolerance * scale)
    has_ended = (
        (s.length <= tolerance * scale)
        | (hypot(pivot, s.delta) <= tolerance * norm_a)
        | (scale * eps >= s.first_length)
        | (s.largest * eps >= 0.1 * s.least)
    )
    s.status = first_of(
        (is_indefinite, _INDEFINITE), (~is_finite(scale), _FAILED), (has_ended, _CONVERGED)
    )


_MINRES = Method(_minres_start, _minres_step)


def _require_hermitian(name: str, A: Operand, r: Array) -> None:
    once = A.product(r)
    a, b = xp.stack([xp.vecdot(once, once), xp.vecdot(r, A.product(once))]).tolist()
    eps = float(np.finfo(r.dtype).eps)
    if abs(a - b) > (abs(a) + eps) * eps ** (1 / 3):
        raise ValueError(f"minres: non-symmetric {name}")


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Array, int]:
    """Solves `(A - shift * I) @ x == b` for a Hermitian `A`, which may be indefinite or singular.

    It stops when the residual is within `rtol` of an estimate of `norm(A) * norm(x)`. `M` must be
    positive definite. `check` tests both for symmetry, and `show` prints how it ended. The other
    arguments and the results are those of `cg`.
    """
    op = "minres"
    with device_of(op, A, b, x0, M):
        system = system_of(op, A, b, x0, M)
        limit = limit_of(op, "maxiter", maxiter, 5 * system.b.size)
        if check:
            _require_hermitian("matrix", system.A, system.r)
            _require_hermitian("preconditioner", system.M, system.r)
        scalars = {"rtol": float(rtol), "shift": float(shift)}
        end = _solve(op, _MINRES, system, scalars, limit, callback)
    if end.status == _INDEFINITE:
        raise ValueError(f"{op}: indefinite preconditioner, or a non-symmetric matrix")
    info = 0 if end.status == _CONVERGED else limit
    if show:
        print(f"{op}: {'stopped' if info else 'converged'} after {end.steps} steps")
    return end.x, info
