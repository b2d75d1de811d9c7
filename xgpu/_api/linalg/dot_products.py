"""The products that only NumPy has, or that it defines more widely than the standard."""

from collections.abc import Sequence
from functools import cache
from typing import Unpack

from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.checks import normalize_axes, normalize_axis, require_rank
from xgpu._api.creation import from_shape
from xgpu._api.linalg import products
from xgpu._api.linalg.core_axes import Options, with_options
from xgpu._api.linalg.matrices import LinAlgError
from xgpu._api.manipulation import reshaping
from xgpu._api.manipulation.concatenation import concat
from xgpu._api.operands import as_array, as_arrays
from xgpu._api.outputs import into
from xgpu._api.statistics import reductions

__all__ = ["cross", "dot", "matvec", "outer", "trace", "vecmat"]


def dot(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The sum of products over the last axis of `a` and the last but one, or only one, of `b`.

    The result has the other axes of `a`, and then those of `b`. A scalar multiplies. `out` takes
    the result, and unlike NumPy's may have any layout and a wider dtype.

    >>> print(xp.dot([[1, 2], [3, 4]], [10, 1]))
    [12 34]
    """
    if type(a) is not Array or type(b) is not Array:
        a, b = as_arrays("dot", a, b)
    elif (
        out is None
        and len(b._layout.shape) <= 2
        and (known := products.matmul_again(a, b)) is not None
    ):
        return known
    left, right = a._layout.shape, b._layout.shape
    if not left or not right:
        result = a * b
    elif left[-1] != right[-min(2, len(right))]:
        raise ValueError(f"dot: inner dimensions differ: {left} and {right}")
    elif len(right) <= 2:
        result = products.matmul(a, b)
    else:
        result = products.tensordot(a, b, axes=([-1], [-2]))
    return result if out is None else into("dot", out, result, "safe")


def outer(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The matrix of each element of `a` times each of `b`, both flattened. `out` takes it.

    >>> print(xp.outer([1, 2], [3, 4]))
    [[3 4]
     [6 8]]
    """
    vectors = [reshaping.reshape(x, (-1,)) for x in as_arrays("outer", a, b)]
    return into("outer", out, products.outer(*vectors))


def trace(
    a: ArrayLike,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """The sums along a diagonal of the matrices that `axis1` and `axis2` of `a` span.

    A positive `offset` is above the main diagonal. `dtype` and `out` are as in `sum`. The default
    is the first two axes; `linalg.trace` takes the last two.

    >>> print(xp.trace([[1, 2], [3, 4]]))
    5
    """
    x = as_array("trace", a)
    require_rank("trace", x.shape, 2)
    last = reshaping.moveaxis(x, normalize_axes("trace", (axis1, axis2), x.ndim), (-2, -1))
    diagonal = products.diagonal(last, offset=offset)
    return reductions.accumulated("trace", "add", diagonal, -1, dtype, out, False, None, True)


def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Array:
    """The cross products of the vectors along `axisa` of `a` and `axisb` of `b`.

    They lie along `axisc` of the result, and the other axes broadcast. `axis` sets all three. A
    vector of length 2 has a third component of zero, and of two such only the product's third is
    given. NumPy warns of such vectors, and from 2.5 refuses them.

    >>> print(xp.cross([1, 0, 0], [0, 1, 0]))
    [0 0 1]
    """
    op = "cross"
    if axis is not None:
        axisa = axisb = axisc = axis
    u, v = (
        reshaping.moveaxis(x, normalize_axis(op, own, x.ndim), -1)
        for x, own in zip(as_arrays(op, a, b), (axisa, axisb), strict=True)
    )
    lengths = u.shape[-1], v.shape[-1]
    if not {2, 3}.issuperset(lengths):
        raise ValueError(f"{op}: expected vectors of length 3 or 2, not {lengths}")
    if lengths == (2, 2):
        return u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0]
    u, v = (
        concat([x, from_shape.zeros_like(x[..., :1])], axis=-1) if n == 2 else x
        for x, n in zip((u, v), lengths, strict=True)
    )
    return products.crossed(u, v, axisc)


def _matrix_and_vector(op: str, matrix: Array, vector: Array, axis: int) -> None:
    require_rank(op, matrix.shape, 2)
    require_rank(op, vector.shape, 1)
    if matrix.shape[axis] != vector.shape[-1]:
        raise ValueError(f"{op}: matrices {matrix.shape} do not match vectors {vector.shape}")


def _matvec(matrix: Array, vector: Array) -> Array:
    _matrix_and_vector("matvec", matrix, vector, -1)
    return products.matmul(matrix, vector[..., None])[..., 0]


def _vecmat(vector: Array, matrix: Array) -> Array:
    _matrix_and_vector("vecmat", matrix, vector, -2)
    row = (elementwise.conj(vector) if vector.dtype.kind == "c" else vector)[..., None, :]
    return products.matmul(row, matrix)[..., 0, :]


def matvec(
    x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, **options: Unpack[Options]
) -> Array:
    """Each matrix (..., m, n) of `x1` times each vector (..., n) of `x2`, giving (..., m).

    The other axes broadcast. `out` and the options are as in `matmul`.
    """
    return with_options("matvec", _matvec, lambda *_: (2, 1, 1), x1, x2, out, options)


def vecmat(
    x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, **options: Unpack[Options]
) -> Array:
    """Each conjugated vector (..., m) of `x1` times each matrix (..., m, n) of `x2`.

    The result is (..., n), and the other axes broadcast. `out` and the options are as in `matmul`.
    """
    return with_options("vecmat", _vecmat, lambda *_: (1, 2, 1), x1, x2, out, options)


def multi_dot(arrays: Sequence[ArrayLike], *, out: Array | None = None) -> Array:
    """The product of the matrices `arrays`, grouped so as to take the fewest operations.

    The first may be a vector, which is then a row, and the last a column. `out` takes the result.
    """
    op = "multi_dot"
    factors = as_arrays(op, *arrays)
    if len(factors) < 2:
        raise ValueError(f"{op}: expected at least two arrays, not {len(factors)}")
    if len(factors) == 2:
        return dot(factors[0], factors[1], out)
    first, *middle, last = factors
    if any(x.ndim != 2 for x in middle) or not {1, 2}.issuperset((first.ndim, last.ndim)):
        shapes = ", ".join(str(x.shape) for x in factors)
        raise LinAlgError(f"{op}: expected matrices, with vectors only at the ends, not {shapes}")
    sides = [1 if first.ndim == 1 else first.shape[0], *[x.shape[0] for x in factors[1:]]]
    sides.append(1 if last.ndim == 1 else last.shape[1])

    @cache
    def cheapest(start: int, stop: int) -> tuple[int, int]:
        """The cost of the product of these factors, and where its last multiplication splits."""
        ends = sides[start] * sides[stop]
        costs = [
            (cheapest(start, k)[0] + cheapest(k, stop)[0] + ends * sides[k], k)
            for k in range(start + 1, stop)
        ]
        return min(costs, default=(0, start))

    def product(start: int, stop: int) -> Array:
        split = cheapest(start, stop)[1]
        return (
            factors[start] if split == start else dot(product(start, split), product(split, stop))
        )

    return into(op, out, product(0, len(factors)), "safe")
