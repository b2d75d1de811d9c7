"""`lsqr` and `lsmr`, which both rotate the bidiagonal matrix of Golub and Kahan."""

from collections.abc import Callable
from math import copysign, sqrt
from typing import Any

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import converted
from xgpu._api.promotion import promote
from xgpu._runtime.dtypes import FLOAT64
from xgpu._scipy.sparse_linalg.compiling import Method, Operator, State
from xgpu._scipy.sparse_linalg.formulas import (
    Value,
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
    where,
)
from xgpu._scipy.sparse_linalg.iteration import iterate
from xgpu._scipy.sparse_linalg.operands import (
    device_of,
    limit_of,
    operator_of,
    prepared,
    vector_of,
    working_dtype,
)

_AT_LIMIT, _SOLVED_ALREADY = 7, -1
_REASONS = (
    "the first guess is a solution",
    "the residual is within atol and btol",
    "the least-squares solution is within atol",
    "the condition number is above conlim",
    "the residual is as small as rounding allows",
    "the least-squares solution is as good as rounding allows",
    "the condition number is too large for this precision",
    "the limit on steps was reached",
)


def _start(s: State, AH: Operator) -> None:
    """`u` keeps whatever `length` it has, which saves a pass. The `unit` holds that near 1."""
    s.norm_b = norm(s.b)
    s.length = s.beta = norm(s.u)
    del s.b
    v = AH(s.u / s.beta)
    s.alpha = norm(v)
    s.v, s.unit = v / s.alpha, power_of_two(s.alpha)
    s.norm_r, s.norm_ar, s.norm_x, s.excess = s.beta, s.alpha * s.beta, 0, 1 / s.atol
    s.status = first_of((is_zero(s.alpha), _SOLVED_ALREADY))


def _bidiagonalise(s: State, A: Operator, AH: Operator) -> None:
    s.u = (A(s.v) - s.alpha * (s.u / s.length)) / s.unit
    s.length = norm(s.u)
    s.beta = s.length * s.unit
    s.norm_a = hypot(s.norm_a, s.alpha, s.beta)
    v = AH(s.u) / s.length - s.beta * s.v
    s.alpha = norm(v)
    s.v = v / s.alpha


def _rotation(a: Value, b: Value) -> tuple[Value, Value, Value]:
    """The cosine and the sine that turn two numbers into their length, and that length."""
    length = hypot(a, b)
    return a / length, b / length, length


def _judge(s: State, gradient: Value) -> None:
    """Sets SciPy's `istop`. `gradient` is `norm_ar / norm_r`, which stays in range."""
    eps, reach = epsilon(gradient) / 2, s.norm_a * s.norm_x
    allowed = s.btol * s.norm_b + s.atol * reach
    s.excess = minimum(s.norm_r / allowed, gradient / (s.atol * s.norm_a))
    s.status = first_of(
        (~is_finite(s.norm_r + s.norm_a), _AT_LIMIT),
        (s.norm_r <= allowed, 1),
        (gradient <= s.atol * s.norm_a, 2),
        (s.condition / s.conlim >= 1, 3),
        (s.norm_r <= eps * (s.norm_b + reach), 4),
        (gradient <= eps * s.norm_a, 5),
        (s.condition * eps >= 1, 6),
    )


def _lsqr_start(s: State, A: Operator, AH: Operator) -> None:
    _start(s, AH)
    s.w, s.rho, s.phi = s.v, s.alpha, s.beta
    s.norm_a = s.condition = s.norm_inverse = s.damped = s.norm_z = s.z = s.sin = 0
    s.cos = -1


def _lsqr_step(s: State, A: Operator, AH: Operator) -> None:
    """Paige and Saunders, 1982."""
    _bidiagonalise(s, A, AH)
    s.norm_a = hypot(s.norm_a, s.damp)
    cos, sin, rho = _rotation(s.rho, s.damp)
    s.damped, rest = hypot(s.damped, sin * s.phi), cos * s.phi
    cos, sin, rho = _rotation(rho, s.beta)
    theta, phi = sin * s.alpha, cos * rest
    s.rho, s.phi = -cos * s.alpha, sin * rest

    s.x += phi / rho * s.w
    s.norm_inverse = hypot(s.norm_inverse, norm(s.w) / rho)
    if hasattr(s, "var"):
        size = abs(s.w) / rho
        s.var += size * size
    s.w = s.v - theta / rho * s.w

    # Rotations from the right give the length of x.
    pivot, right = -s.cos * rho, phi - s.sin * rho * s.z
    s.norm_x = hypot(s.norm_z, right / pivot)
    s.cos, s.sin, gamma = _rotation(pivot, theta)
    s.z = right / gamma
    s.norm_z = hypot(s.norm_z, s.z)

    s.condition, s.norm_r = s.norm_a * s.norm_inverse, hypot(s.phi, s.damped)
    s.norm_ar = s.alpha * abs(sin * phi)
    _judge(s, s.alpha * (abs(sin * phi) / s.norm_r))


def _lsmr_start(s: State, A: Operator, AH: Operator) -> None:
    _start(s, AH)
    has_b = ~is_zero(s.norm_b)
    s.x, s.status = mask(has_b, s.x), where(has_b, s.status, _SOLVED_ALREADY)
    s.h, s.h_bar = s.v, 0 * s.v
    # `zeta_bar` and `zeta` would be products of two lengths, and so are kept in the `unit`.
    s.alpha_bar, s.zeta_bar, s.beta_ddot = s.alpha, s.alpha / s.unit * s.beta, s.beta
    s.rho = s.rho_bar = s.cos_bar = s.rho_dot = s.condition = s.least = 1
    s.sin_bar = s.beta_dot = s.tau = s.theta = s.zeta = s.damped = s.largest = s.norm_a = 0


def _lsmr_step(s: State, A: Operator, AH: Operator) -> None:
    """Fong and Saunders, 2011, in whose letters the names are."""
    _bidiagonalise(s, A, AH)
    cos_hat, sin_hat, alpha_hat = _rotation(s.alpha_bar, s.damp)
    cos, sin, rho = _rotation(alpha_hat, s.beta)
    theta, s.alpha_bar = sin * s.alpha, cos * s.alpha
    theta_bar, pivot = s.sin_bar * rho, s.cos_bar * rho
    s.cos_bar, s.sin_bar, rho_bar = _rotation(pivot, theta)
    zeta, s.zeta_bar = s.cos_bar * s.zeta_bar, -s.sin_bar * s.zeta_bar

    s.h_bar = s.h - theta_bar / s.rho_bar * (rho / s.rho) * s.h_bar
    s.x += zeta / rho * (s.unit / rho_bar) * s.h_bar
    s.h = s.v - theta / rho * s.h

    # One more rotation gives the length of the residual.
    s.damped, beta_acute = hypot(s.damped, sin_hat * s.beta_ddot), cos_hat * s.beta_ddot
    s.beta_ddot = -sin * beta_acute
    cos_tilde, sin_tilde, rho_tilde = _rotation(s.rho_dot, theta_bar)
    s.tau = (s.zeta - s.theta * s.tau) * (s.unit / rho_tilde)
    s.theta, s.rho_dot = sin_tilde * rho_bar / s.unit, cos_tilde * rho_bar
    s.beta_dot = cos_tilde * (cos * beta_acute) - sin_tilde * s.beta_dot
    tau_dot = (zeta - s.theta * s.tau) * (s.unit / s.rho_dot)
    s.norm_r = hypot(s.damped, s.beta_dot - tau_dot, s.beta_ddot)

    is_first = is_zero(s.steps)
    s.largest = where(is_first, 0, maximum(s.largest, s.rho_bar))
    least = where(is_first, pivot, minimum(s.least, pivot))
    s.least = where(is_first, rho_bar, minimum(s.least, rho_bar))
    s.condition = maximum(s.largest, pivot) / least
    s.rho, s.rho_bar, s.zeta = rho, rho_bar, zeta
    s.norm_x, s.norm_ar = norm(s.x), abs(s.zeta_bar) * s.unit
    _judge(s, abs(s.zeta_bar) / s.norm_r * s.unit)


_LSQR, _LSMR = Method(_lsqr_start, _lsqr_step, ("x", "var")), Method(_lsmr_start, _lsmr_step)


def _solve(
    op: str,
    method: Method,
    given: tuple[Any, ...],
    options: dict[str, Any],
    limit: Callable[[int, int], int],
    show: bool,
    calc_var: bool = False,
) -> State:
    """`given` is `A`, `b` and `x0`. The state's status is SciPy's `istop`."""
    defaults = {"damp": 0.0, "atol": 1e-6, "btol": 1e-6, "conlim": 1e8}
    scalars = {k: defaults[k] if x is None else float(x) for k, x in options.items()}
    with device_of(op, *given) as device:
        A = operator_of(op, "A", given[0])
        m, n = A.shape
        if not (m and n):
            raise ValueError(f"{op}: A must not be empty, and has shape {A.shape}")
        b = vector_of(op, "b", given[1] if np.ndim(given[1]) else xp.atleast_1d(given[1]), m)
        x0 = None if given[2] is None else vector_of(op, "x0", given[2], n)
        dtype = working_dtype(device, A, b, x0)
        operands = {"A": prepared(op, A, dtype), "AH": prepared(op, A, dtype, True)}
        b, x = converted(op, b, dtype), xp.zeros(n, dtype) if x0 is None else x0.astype(dtype)
        vectors = {"x": x, "b": b, "u": b if x0 is None else b - operands["A"].product(x)}
        vectors |= {"var": xp.zeros(n, dtype)} if calc_var else {}
        end = iterate(op, method, operands, vectors, scalars, limit(m, n))
        wide = promote(device, dtype, FLOAT64)
        end.x = converted(op, end.x, wide if x0 is None else dtype)
        end.var = converted(op, end.var, wide) if calc_var else xp.zeros(n)
    if end.steps and end.steps >= limit(m, n) and end.status not in range(1, _AT_LIMIT):
        end.status = _AT_LIMIT
    end.status, end.damp = max(end.status, 0), scalars["damp"]
    if show:
        print(f"{op}: after {end.steps} steps, {_REASONS[end.status]}")
        print(f"norm(r) {end.norm_r:.3e}, norm(A) {end.norm_a:.3e}, cond(A) {end.condition:.3e}")
    return end


def lsqr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: Any = None,
) -> tuple[Array, int, int, float, float, float, float, float, float, Array]:
    """Minimises `norm(A @ x - b) ** 2 + (damp * norm(x - x0)) ** 2`, for `A` of any shape and rank.

    `atol` and `btol` are the relative errors of `A` and `b`. Gives `x`, the reason `istop`, the
    count of steps, the residual's length without and with the damping, estimates of the norm and
    the condition of `A`, of the gradient's length and of that of `x`, and `var`: with `calc_var`,
    about the diagonal of the inverse of the normal matrix. `show` prints how it ended.
    """
    options = {"damp": damp, "atol": atol, "btol": btol, "conlim": conlim}

    def limit(m: int, n: int) -> int:
        return limit_of("lsqr", "iter_lim", iter_lim, 2 * n)

    s = _solve("lsqr", _LSQR, (A, b, x0), options, limit, show, calc_var)
    square = (s.norm_r - s.damp * s.norm_z) * (s.norm_r + s.damp * s.norm_z)
    lengths = copysign(sqrt(abs(square)), square) if s.damp else s.norm_r, s.norm_r
    return s.x, s.status, s.steps, *lengths, s.norm_a, s.condition, s.norm_ar, s.norm_x, s.var


def lsmr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    maxiter: int | None = None,
    show: bool = False,
    x0: Any = None,
) -> tuple[Array, int, int, float, float, float, float, float]:
    """Solves the problem of `lsqr`, with a gradient that shrinks at each step.

    Gives `x`, the reason `istop`, the count of steps, the lengths of the residual and of the
    gradient, estimates of the norm and the condition of `A`, and the length of `x`.
    """
    options = {"damp": damp, "atol": atol, "btol": btol, "conlim": conlim}

    def limit(m: int, n: int) -> int:
        return limit_of("lsmr", "maxiter", maxiter, min(m, n))

    s = _solve("lsmr", _LSMR, (A, b, x0), options, limit, show)
    norm_a = s.norm_a if s.steps else s.alpha
    return s.x, s.status, s.steps, s.norm_r, s.norm_ar, norm_a, s.condition, s.norm_x
