"""`gmres`, after Saad and Schultz, 1986.

The basis does not depend on the small least-squares problem. So the device runs some steps ahead,
and the host then finds the one at which the cycle ended.
"""

import warnings
from collections.abc import Callable
from math import hypot, inf, isfinite
from typing import Any

import numpy as np
import scipy.linalg

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import one_of
from xgpu._runtime.dtypes import NDArray
from xgpu._scipy.sparse_linalg.basis import Basis
from xgpu._scipy.sparse_linalg.iteration import Schedule
from xgpu._scipy.sparse_linalg.operands import System, device_of, limit_of, system_of, tolerances

_OP = "gmres"


class _Rotated:
    """The least-squares problem of a cycle, kept triangular by rotations."""

    def __init__(self, length: float, eps: float) -> None:
        self._eps, self._right = eps, list[Any]([length])
        self._rotations: list[tuple[Any, float]] = []
        self.columns: list[list[Any]] = []
        self.residual, self.has_broken_down = length, False

    def add(self, column: list[Any], below: float) -> None:
        """A column of the Hessenberg matrix, and the element under its diagonal."""
        negligible = self._eps * hypot(below, *map(abs, column))
        self.has_broken_down = not below > negligible
        for i, (cos, sin) in enumerate(self._rotations):
            upper, lower = column[i], column[i + 1]
            column[i], column[i + 1] = (
                cos.conjugate() * upper + sin * lower,
                cos * lower - sin * upper,
            )
        pivot = hypot(abs(column[-1]), below)
        if pivot <= negligible:
            return  # The matrix is singular, and this vector adds nothing.
        cos, sin = column[-1] / pivot, below / pivot
        self._rotations.append((cos, sin))
        self.columns.append([*column[:-1], pivot])
        self._right[-1:] = cos.conjugate() * self._right[-1], -sin * self._right[-1]
        self.residual = abs(self._right[-1])

    def _triangle(self, *more: list[Any]) -> NDArray:
        columns = [*self.columns, *more]
        return np.array([column + [0] * (len(columns) - len(column)) for column in columns]).T

    def solution(self) -> NDArray:
        return scipy.linalg.solve_triangular(self._triangle(), self._right[:-1], check_finite=False)

    def is_benign(self) -> bool:
        """Whether one pass of Gram-Schmidt would have kept the basis nearly orthogonal.

        It loses the square of the condition of the residual and the products, times `eps`.
        """
        if self.has_broken_down or not self.residual:
            return False
        triangle = self._triangle(self._right)
        sizes = np.linalg.svdvals(triangle / abs(triangle).max(axis=0))
        return bool(sizes[0] ** 2 * self._eps < 0.01 * sizes[-1] ** 2)


class _Cycles:
    def __init__(self, system: System, restart: int, report: Callable[[float], object]) -> None:
        self._system, self._report = system, report
        self._basis = Basis(_OP, restart + 1, system.b.size, system.b.dtype)
        self._schedule = Schedule(system.b, system.A, system.M)
        self.steps, self.eps = 0, float(np.finfo(system.b.dtype).eps)

    def run(
        self, r: Array, target: float, limit: int, is_benign: bool
    ) -> tuple[Array | None, _Rotated]:
        """The correction for a residual, from at most `limit` steps, of one pass if benign."""
        basis, schedule, (A, M, *_) = self._basis, self._schedule, self._system
        basis.put(0, M.product(r))
        done, problem = 0, None
        while True:
            stop = min(limit, done + (1 if basis.store._contents.on_host else schedule.next_run()))
            for row in range(done, stop):
                w = M.product(A.product(basis.vectors[row]))
                basis.put(row + 1, w, row + 1 if is_benign else 0)
                schedule.end_stretch(basis.store)
            notes = basis.notes(done, stop + 1)
            lengths, columns = notes.lengths.tolist(), notes.coefficients.tolist()
            problem = problem or _Rotated(lengths[0], self.eps)
            if not self.steps:
                schedule.note(0, lengths[0] / target if target else inf)
            for length, column in zip(lengths[1:], columns[1:], strict=True):
                done, self.steps = done + 1, self.steps + 1
                problem.add(column[:done], length)
                self._report(problem.residual)
                if problem.residual <= target or problem.has_broken_down or done == limit:
                    if done == limit:
                        schedule.note(self.steps, problem.residual / target if target else inf)
                    return basis.combined(problem.solution()) if problem.columns else None, problem
            schedule.note(self.steps, problem.residual / target if target else inf)


def _solve(
    system: System, scalars: dict[str, float], restart: int, limit: int, kind: Any, callback: Any
) -> tuple[Array, int]:
    A, M, b, x, r = system
    lengths = xp.stack([xp.linalg.vector_norm(v) for v in (b, r, M.product(b))])
    norm_b, norm_r, norm_mb = lengths.tolist()
    target = max(scalars["atol"], scalars["rtol"] * norm_b)
    if norm_b == 0 or norm_r < target or norm_r == 0 or limit <= 0:
        return x.copy() if norm_b else xp.zeros_like(b), 0

    def report(residual: float) -> None:
        if kind in ("legacy", "pr_norm"):
            callback(np.float64(residual / norm_b))

    # A cycle sees only the preconditioned residual, whose target follows what the true one does.
    cycles, caution, is_benign = _Cycles(system, restart, report), 1.0, False
    inner_target = norm_mb * min(1.0, target / norm_b)
    for _ in range(limit):
        steps = min(restart, limit - cycles.steps) if kind == "legacy" else restart
        correction, problem = cycles.run(r, inner_target, steps, is_benign)
        x = x.copy() if correction is None else x + correction
        r = b - A.product(x)
        before, norm_r = norm_r, float(xp.linalg.vector_norm(r))
        if kind == "x":
            callback(x)
        is_stuck = problem.has_broken_down and not norm_r < before / 2
        is_spent = kind == "legacy" and cycles.steps == limit
        if norm_r <= target or is_stuck or is_spent or not isfinite(norm_r):
            break
        is_benign = problem.is_benign()  # One cycle is much like the last.
        was_misled = problem.residual <= inner_target
        caution = max(cycles.eps, caution / 4) if was_misled else min(1.0, 1.5 * caution)
        inner_target = problem.residual * min(caution, target / norm_r)
    return x, 0 if norm_r <= target else limit


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[Any], object] | None = None,
    callback_type: str | None = None,
) -> tuple[Array, int]:
    """Solves `A @ x == b` for any square `A`, in at most `maxiter` cycles of `restart` steps.

    `M` is applied on the left, and the tolerances hold for the true residual. With the
    `callback_type` "x", `callback` gets `x` after each cycle; with "pr_norm", the relative
    preconditioned residual of each step. "legacy" is the latter, with `maxiter` counting steps.
    The other arguments and the results are those of `cg`.
    """
    if callback is not None and callback_type is None:
        message = "gmres was called without specifying `callback_type`, and takes it as 'legacy'"
        warnings.warn(message, DeprecationWarning, stacklevel=3)
    kind = "legacy" if callback_type is None else callback_type
    one_of(_OP, "callback_type", kind, ("x", "pr_norm", "legacy"))
    scalars = tolerances(_OP, rtol, atol)
    with device_of(_OP, A, b, x0, M):
        system = system_of(_OP, A, b, x0, M)
        n, restart = system.b.size, limit_of(_OP, "restart", restart, 20)
        if restart < 1:
            raise ValueError(f"{_OP}: restart must be positive, not {restart}")
        limit = limit_of(_OP, "maxiter", maxiter, 10 * n)
        return _solve(system, scalars, min(restart, n), limit, callback and kind, callback)
