"""`lobpcg` (Knyazev, 2001), with the orthonormal directions of Hetmaniuk and Lehoucq, 2006.

A step has one wait, for its Gram matrices and the lengths of its residuals. The blocks keep their
shapes throughout, and a column that is not needed gets the weight zero.
"""

from typing import Any, NamedTuple

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.conversion import to_numpy
from xgpu._api.operands import as_array, converted
from xgpu._engine.ledger import warn_at_caller
from xgpu._runtime.dtypes import DType, NDArray, real_dtype
from xgpu._scipy.linalg.decompositions import eigh
from xgpu._scipy.sparse_linalg.basis import on_device
from xgpu._scipy.sparse_linalg.operands import (
    NO_OPERAND,
    Operand,
    device_of,
    limit_of,
    operator_of,
    prepared,
    working_dtype,
)
from xgpu._scipy.sparse_linalg.operators import LinearOperator

_OP = "lobpcg"


def _adjoint(x: Any) -> Any:
    return x.T.conj() if x.dtype.kind == "c" else x.T


class _Block(NamedTuple):
    """Columns, and their products with the two matrices."""

    x: Array
    ax: Array
    bx: Array

    def mapped(self, function: Any, *others: "_Block") -> "_Block":
        x, ax = [function(self[i], *[other[i] for other in others]) for i in (0, 1)]
        is_plain = self.bx is self.x
        return _Block(x, ax, x if is_plain else function(self.bx, *[each.bx for each in others]))

    def combined(self, weights: NDArray) -> "_Block":
        matrix = on_device(weights, self.x)
        return self.mapped(lambda x: x @ matrix)


class _Search:
    """The block holds `k` Ritz vectors, and then the directions that they came from."""

    def __init__(self, A: Operand, B: Operand, M: Operand, Y: Array | None, largest: bool) -> None:
        self._A, self._B, self._M, self._Y, self._largest = A, B, M, Y, largest
        if Y is not None:
            images = _adjoint(B.product(Y))
            try:
                factor = xp.linalg.inv(xp.linalg.cholesky(images @ Y))
            except np.linalg.LinAlgError:
                raise ValueError(f"{_OP}: linearly dependent constraints") from None
            self._duals = _adjoint(factor) @ (factor @ images)

    def _extended(self, x: Array) -> _Block:
        """With the constraints met, and lengths whose squares are in range."""
        if self._Y is not None:
            x = x - self._Y @ (self._duals @ x)
        lengths = xp.linalg.vector_norm(x, axis=0)
        x = x / xp.where(lengths == 0, 1, lengths)
        return _Block(x, self._A.product(x), self._B.product(x))

    def _read(self, block: _Block, *others: Array) -> tuple[NDArray, NDArray, NDArray]:
        """The two Gram matrices, and the values of any vectors."""
        left, size = _adjoint(block.x), block.x.shape[1]
        values = to_numpy(
            xp.concat([(left @ block.ax).ravel(), (left @ block.bx).ravel(), *others])
        )
        if not np.isfinite(values).all():
            raise ValueError(f"{_OP}: met NaN or an infinity in a product")
        values = values.astype(np.promote_types(values.dtype, np.float64))
        a, b = values[: 2 * size**2].reshape(2, size, size)
        return (a + _adjoint(a)) / 2, (b + _adjoint(b)) / 2, values[2 * size**2 :].real

    def _ritz(self, a: NDArray, b: NDArray, used: NDArray, cutoff: float) -> NDArray:
        """The weights of all Ritz vectors, best first, with dependent directions left out."""
        squares = b.diagonal().real
        if (squares < 0).any():
            raise ValueError(f"{_OP}: B must be positive definite")
        used = used & (squares > 0)
        scales = np.eye(len(b))[:, used] / np.sqrt(squares[used])
        sizes, axes = np.linalg.eigh(scales.T @ b @ scales)
        frame = scales @ axes[:, sizes > cutoff] / np.sqrt(sizes[sizes > cutoff])
        values, vectors = np.linalg.eigh(_adjoint(frame) @ a @ frame)
        order = slice(None, None, -1 if self._largest else 1)
        self.values = values[order][: self.k]
        if len(values) < self.k:
            raise ValueError(f"{_OP}: linearly dependent initial approximations")
        return frame @ vectors[:, order]

    def begin(self, X: Array) -> None:
        """From fresh products, with no directions."""
        self.k, self.eps, block = X.shape[1], float(np.finfo(X.dtype).eps), self._extended(X)
        a, b, _ = self._read(block)
        weights = self._ritz(a, b, np.ones(self.k, bool), 8 * self.eps)
        self._block = block.combined(np.hstack([weights, np.zeros_like(weights)]))

    @property
    def vectors(self) -> Array:
        return self._block.x[:, : self.k]

    def look_ahead(self) -> NDArray:
        """Adds the preconditioned residuals to the block, and gives the residuals' lengths."""
        old, k = self._block, self.k
        residuals = old.ax[:, :k] - old.bx[:, :k] * on_device(self.values, old.x)
        w = self._M.product(residuals)
        new = self._extended(w - old.x @ (_adjoint(old.bx) @ w))
        self._wide = old.mapped(lambda *parts: xp.concat(parts, axis=1), new)
        *self._grams, lengths = self._read(self._wide, xp.linalg.vector_norm(residuals, axis=0))
        return lengths

    def advance(self, is_active: NDArray, forgets: bool) -> None:
        k, (a, b) = self.k, self._grams
        used = np.concatenate([np.ones(k, bool), np.full(k, not forgets), is_active])
        weights = self._ritz(a, b, used, self.eps**0.5)
        best, rest = weights[:, :k], weights[:, k:]
        moves = best[:, is_active]
        moves[:k] = 0
        directions = rest @ np.linalg.qr(_adjoint(rest) @ b @ moves).Q
        unused = np.zeros((3 * k, k - directions.shape[1]))
        self._block = self._wide.combined(np.hstack([best, directions, unused]))
        del self._wide


def _operator(name: str, given: Any, X: Array) -> LinearOperator | None:
    if callable(given) and not hasattr(given, "matvec"):
        return LinearOperator((len(X),) * 2, given, matmat=given, dtype=X.dtype)
    return None if given is None else operator_of(_OP, name, given, len(X))


def _columns(name: str, given: Any) -> Array:
    x = as_array(_OP, np.asarray(given) if isinstance(given, np.matrix) else given)
    if x.ndim != 2:
        raise ValueError(f"{_OP}: expected 2-D {name}, not shape {x.shape}")
    return x


def _by_dense(A: Operand, B: Operand, n: int, k: int, dtype: DType, largest: bool) -> Any:
    identity = xp.eye(n, dtype=dtype)
    values, vectors = eigh(A.product(identity), None if B is NO_OPERAND else B.product(identity))
    kept = slice(-1, -k - 1, -1) if largest else slice(k)
    return values[kept].copy(), vectors[:, kept].copy()


def lobpcg(
    A: Any,
    X: Any,
    B: Any = None,
    M: Any = None,
    Y: Any = None,
    tol: float | None = None,
    maxiter: int | None = None,
    largest: bool = True,
    verbosityLevel: int = 0,
    retLambdaHistory: bool = False,
    retResidualNormsHistory: bool = False,
    restartControl: int = 20,
) -> tuple[Any, ...]:
    """The `largest` eigenvalues of `A @ v == w * B @ v`, or the smallest, and their vectors.

    The columns of `X` are first guesses, one for each pair. `M` is a preconditioner, and the
    vectors stay orthogonal to the columns of `Y`. An operator may be a function of a block. It
    warns if a residual is longer than `tol` after `maxiter` steps. On request, lists of the values
    and of the residuals' lengths at each step follow the results.
    """
    with device_of(_OP, A, X, B, M, Y) as device:
        X, Y = _columns("X", X), None if Y is None else _columns("Y", Y)
        (n, k), given = (
            X.shape,
            [_operator(*pair, X) for pair in zip("ABM", (A, B, M), strict=True)],
        )
        if not 0 < k <= n or (Y is not None and len(Y) != n):
            raise ValueError(f"{_OP}: X of shape {X.shape} needs 1 to {n} columns, and Y {n} rows")
        dtype = working_dtype(device, X, *given[:2], others=(given[2], Y))
        A, B, M = [prepared(_OP, each, dtype) for each in given]
        if verbosityLevel:
            kind = "standard" if B is NO_OPERAND else "generalized"
            print(f"Solving {kind} eigenvalue problem of order {n} for {k} pairs")
        if n - (0 if Y is None else Y.shape[1]) < 5 * k:
            message = f"The problem size {n} is too small for {k} pairs, so lobpcg takes eigh"
            warn_at_caller(UserWarning(message))
            if Y is not None:
                raise NotImplementedError(f"{_OP}: a problem this small cannot have constraints")
            return _by_dense(A, B, n, k, dtype, largest)

        search = _Search(A, B, M, None if Y is None else converted(_OP, Y, dtype), largest)
        search.begin(converted(_OP, X, dtype))
        tol = n * search.eps**0.5 if tol is None or tol <= 0 else tol
        history = _iterate(search, tol, limit_of(_OP, "maxiter", maxiter, 20), restartControl)
    for number, (values, lengths) in enumerate(history if verbosityLevel else ()):
        print(f"step {number}: values {values}, residuals {lengths}")

    def uploaded(values: NDArray) -> Array:
        return as_array(_OP, values.astype(real_dtype(dtype)), device)

    asked = zip(
        (retLambdaHistory, retResidualNormsHistory), zip(*history, strict=True), strict=True
    )
    lists = [list(uploaded(np.array(rows)).squeeze()) for is_asked, rows in asked if is_asked]
    return uploaded(search.values), search.vectors.copy(), *lists


def _iterate(search: _Search, tol: float, limit: int, patience: int) -> list[tuple[Any, Any]]:
    """The values and the residuals' lengths of each step. As in SciPy, steps count from 0."""
    history, least, is_fresh = list[tuple[Any, Any]](), np.inf, False
    while True:
        lengths = search.look_ahead()
        history.append((search.values, lengths))
        if (is_active := lengths > tol).any() and len(history) <= limit + 1:
            least, is_fresh = min(least, lengths.mean()), False
            search.advance(is_active, lengths.mean() > 2.0**patience * least)
        elif is_fresh:
            break
        else:
            # The products were only updated so far, and have gathered rounding errors.
            search.begin(search.vectors)
            is_fresh = True
    if is_active.any():
        message = f"Exited at iteration {limit} with accuracies {lengths}, not within {tol}"
        warn_at_caller(UserWarning(message))
    return history
