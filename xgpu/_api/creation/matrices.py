"""Identity and triangular matrices."""

from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.array import Array
from xgpu._api.checks import integer, normalize_shape, require_rank
from xgpu._api.creation import from_shape
from xgpu._api.creation.from_data import device_for, dtype_for
from xgpu._api.layouts import checked_order
from xgpu._api.manipulation import reshaping
from xgpu._api.operands import as_array, compute
from xgpu._engine.devices import DeviceLike
from xgpu._primitives.elementwise import ramps

__all__ = ["eye", "identity", "tri", "tril", "triu"]


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike = None,
    like: Array | None = None,
) -> Array:
    """A matrix of `N` rows and `M` columns: ones on diagonal `k`, counted upwards, and zeros."""
    target = device_for("eye", device, like)
    shape = normalize_shape("eye", (N, N if M is None else M))
    wanted, k = dtype_for("eye", dtype, target), integer("eye", "k", k)
    if checked_order("eye", order, "C", "CF") == "F":
        return compute("eye", ramps.diagonal_ones, target, shape[::-1], -k, wanted).T
    return compute("eye", ramps.diagonal_ones, target, shape, k, wanted)


def _triangle(op: str, x: ArrayLike, k: int) -> Array:
    x, k = as_array(op, x), integer(op, "k", k)
    require_rank(op, x.shape, 1)
    if x.ndim == 1:
        x = reshaping.broadcast_to(x, x.shape * 2)
    return compute(op, ramps.triangle, x, k, op == "tril")


def tril(m: ArrayLike, k: int = 0) -> Array:
    """A copy of each matrix in `m` with zeros above diagonal `k`. A vector stands for each row."""
    return _triangle("tril", m, k)


def triu(m: ArrayLike, k: int = 0) -> Array:
    """A copy of each matrix in `m` with zeros below diagonal `k`. A vector stands for each row."""
    return _triangle("triu", m, k)


def identity(n: int, dtype: DTypeLike | None = None, *, like: Array | None = None) -> Array:
    """The identity matrix of `n` rows, of floats by default."""
    return eye(n, dtype=dtype, like=like)


def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    like: Array | None = None,
) -> Array:
    """A matrix of `N` rows and `M` columns: ones on diagonal `k` and below it, and zeros above."""
    shape = normalize_shape("tri", (N, N if M is None else M))
    return tril(from_shape.ones(shape, dtype, like=like), k)
