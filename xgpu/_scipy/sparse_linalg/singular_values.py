"""`svds`, by the eigenvectors of the smaller Gram matrix, and `norm`."""

import math
import operator
from typing import Any

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import normalize_axes, one_of
from xgpu._api.operands import as_array, converted
from xgpu._api.promotion import floating
from xgpu._runtime.dtypes import DType
from xgpu._scipy.sparse.arguments import from_scipy, is_scipys
from xgpu._scipy.sparse.base import Sparse
from xgpu._scipy.sparse_linalg.eigenvalues import eigenpairs
from xgpu._scipy.sparse_linalg.lanczos import Problem, random_block
from xgpu._scipy.sparse_linalg.lobpcg import lobpcg
from xgpu._scipy.sparse_linalg.operands import (
    Operand,
    device_of,
    operator_of,
    prepared,
    working_dtype,
)

_OP = "svds"


def _count(name: str, value: Any, low: int, high: float) -> int | None:
    if value is not None and (int(value) != value or not low < value < high):
        bounds = f"satisfying {low} < {name} < {high}"
        raise ValueError(f"{_OP}: `{name}` must be an integer {bounds}, not {value!r}")
    return None if value is None else int(value)


def _start(v0: Any, length: int, dtype: DType) -> Array:
    if isinstance(v0, str) or (x := as_array(_OP, v0)).dtype.kind not in "fc":
        raise ValueError(f"{_OP}: `v0` must be of floating or complex floating data type.")
    if x.shape != (length,):
        raise ValueError(f"{_OP}: `v0` must have shape {(length,)}, not {x.shape}")
    return converted(_OP, x, dtype)


def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: Any = None,
    options: Any = None,
    *,
    random_state: Any = None,
) -> Array | tuple[Array | None, Array, Array | None]:
    """The `k` largest singular values, or with `which` "SM" the smallest, as `u, s, vh`.

    They ascend. `return_singular_vectors` may be False, or "u" or "vh" for only one side. The
    `solver` "lobpcg" takes that method. The other two take that of `eigsh`, with its arguments.
    """
    one_of(_OP, "solver", solver := str(solver).lower(), ("arpack", "lobpcg", "propack"))
    one_of(_OP, "which", which, ("LM", "SM"))
    one_of(_OP, "return_singular_vectors", return_singular_vectors, (True, False, "u", "vh"))
    if tol < 0 or not math.isfinite(tol):
        raise ValueError(f"{_OP}: `tol` must be a non-negative floating point value.")
    if rng is not None and random_state is not None:
        raise TypeError(f"{_OP}: give rng or random_state, not both")
    rng = random_state if rng is None else rng
    with device_of(_OP, A, v0) as device:
        A = operator_of(_OP, "A", A)
        (m, n), order, is_propack = A.shape, min(A.shape), solver == "propack"
        if not order:
            raise ValueError(f"{_OP}: `A` must not be empty.")
        k = _count("k", k, 0, order + is_propack) or 6
        ncv = _count("ncv", ncv, k, order) if solver == "arpack" else None
        maxiter, dtype = _count("maxiter", maxiter, 0, math.inf), working_dtype(device, A)
        there, back = prepared(_OP, A, dtype, m < n), prepared(_OP, A, dtype, m >= n)
        gram = Operand(lambda x: back.product(there.product(x)), nbytes=2 * there.nbytes)
        start = None if v0 is None else _start(v0, m if is_propack else order, dtype)
        if solver == "lobpcg":
            block = random_block(rng, (order, k), dtype)
            block = start[:, None] if start is not None and k == 1 else block
            found = lobpcg(gram.product, block, tol=tol**2, maxiter=maxiter, largest=which == "LM")
        else:
            if start is not None and is_propack and m >= n:
                start = back.product(start)
            start = random_block(rng, (order,), dtype) if start is None else start
            problem = Problem(gram, None, k, "LA" if which == "LM" else "SA", tol**2)
            found = eigenpairs(_OP, problem, start, ncv, maxiter)

        # Squaring has lost the small values, which a decomposition of the images gives back.
        images = there.product(found[1])
        if not return_singular_vectors:
            return xp.linalg.svdvals(images)[::-1].copy()
        left, values, turn = xp.linalg.svd(images, full_matrices=False)
        left, right = left[:, ::-1].copy(), turn[::-1] @ found[1].T.conj()
        u, vh = (left, right) if m >= n else (right.T.conj(), left.T.conj())
        has_u = return_singular_vectors != "vh" or not (is_propack or m > n)
        has_vh = return_singular_vectors != "u" or not (is_propack or m <= n)
        return u if has_u else None, values[::-1].copy(), vh if has_vh else None


def _dense(x: Any) -> Array:
    """The result of a reduction along an axis, as a vector or a number."""
    x = x.toarray() if isinstance(x, Sparse) else x
    return x.ravel() if x.ndim > 1 else x


def _vector_norms(x: Any, order: Any, axis: int) -> Array:
    if isinstance(order, str):
        raise ValueError(f"norm: invalid order {order!r} for vectors")
    if order == 0:
        return _dense((x != 0).sum(axis=axis))
    sizes, order = abs(x), 2 if order is None else order
    if abs(order) == math.inf:
        return _dense(sizes.max(axis=axis) if order > 0 else sizes.min(axis=axis))
    sums = _dense((sizes if order == 1 else sizes.power(order)).sum(axis=axis))
    return sums if order == 1 else xp.sqrt(sums) if order == 2 else sums ** (1 / order)


def norm(x: Any, ord: Any = None, axis: Any = None) -> Array:
    """A norm of a sparse matrix, or of each of its rows or columns.

    A matrix has the orders "fro" (the default), 1, -1, `inf`, `-inf` and 2, which takes `svds`.
    Along one `axis`, the order is any number.
    """
    if not (isinstance(x, Sparse) or is_scipys(x)):
        raise TypeError("norm: the input is not sparse; use linalg.norm")
    x = x if isinstance(x, Sparse) else from_scipy(x)
    x = x._like(*x._summed(), x._is_flipped).astype(floating(x.device, x.dtype), copy=False)
    if axis is not None and not isinstance(axis, tuple):
        axis = (operator.index(axis),)
    axes = normalize_axes("norm", axis, x.ndim)
    if not axes:
        raise ValueError("norm: improper number of axes: ()")
    if ord in (None, "fro", "f") and (axis is None or len(axes) == 2):
        return xp.linalg.vector_norm(x._entries()[0])
    if len(axes) == 1:
        return _vector_norms(x, ord, axes[0])
    if ord == -2:
        raise NotImplementedError("norm: the order -2 needs the smallest singular value; use svds")
    if ord == 2:
        values: Any = svds(x, 1, return_singular_vectors=False, solver="propack")
        return values[0]
    one_of("norm", "the order of a matrix", ord, (1, -1, np.inf, -np.inf))
    sums = _vector_norms(x, 1, axes[abs(ord) != 1])
    return sums.max() if ord > 0 else sums.min()
