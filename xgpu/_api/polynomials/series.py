"""The power series of `numpy.polynomial`, whose coefficients start from the constant."""

from collections.abc import Sequence
from typing import Any, TypeVar, overload

from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import not_negative, require_vector
from xgpu._api.creation import from_shape
from xgpu._api.creation.matrices import eye
from xgpu._api.linalg.matrices import floating_arrays
from xgpu._api.manipulation.reshaping import broadcast_to, reshape
from xgpu._api.operands import as_array, as_arrays, common_device
from xgpu._api.polynomials.coefficients import evaluated, first_true, monic
from xgpu._api.statistics import reductions
from xgpu._api.statistics.cumulative import cumulative_prod

__all__ = [
    "polycompanion", "polyfromroots", "polyval", "polyval2d", "polyval3d", "polyvalfromroots",
    "polyvalnd", "polyvander",
]  # fmt: skip

_Item = TypeVar("_Item")


def _floats(op: str, x: Array) -> Array:
    """In a floating dtype, and with one axis at least."""
    return reshape(floating_arrays(op, x, takes_float16=True)[0], x.shape or (1,))


def _at_points(op: str, x: Any, terms: Any, tensor: bool) -> tuple[Array, Array]:
    """The points, and the terms along the first axis of an array that broadcasts with them."""
    device = common_device(op, x, terms)
    terms = _floats(op, as_array(op, terms, device))
    # A Python scalar takes the precision of the terms.
    is_weak = type(x) in (bool, int, float, complex)
    x = from_shape.zeros((), dtype=terms.dtype, device=device) + x if is_weak else x
    x = as_array(op, x, device)
    return x, reshape(terms, terms.shape + (1,) * x.ndim) if tensor else terms


def polyval(x: ArrayLike, c: ArrayLike, tensor: bool = True) -> Array:
    """The sum of `c[n] * x**n`. `xgpu.polyval` takes the arguments, and the powers, in reverse.

    Further axes of `c` hold further series. Each is evaluated at all of `x`; without `tensor`, they
    broadcast with `x` instead.

    >>> print(xp.polynomial.polynomial.polyval([2, 3], [-1, 0, 1]))
    [3. 8.]
    """
    x, c = _at_points("polyval", x, c, tensor)
    if len(c) == 0:
        raise IndexError("polyval: c has no coefficients")
    return evaluated(c[::-1], x)


def polyvalnd(pts: Sequence[ArrayLike], c: ArrayLike) -> Array:
    """The sum of `c[i, j, ...] * x**i * y**j * ...`, for the coordinates `pts = (x, y, ...)`.

    The coordinates have one shape. Further axes of `c` hold further series, and come first.

    >>> print(xp.polynomial.polynomial.polyvalnd(([1, 2], [3, 4]), [[0, 1], [1, 0]]))
    [4. 6.]
    """
    op = "polyvalnd"
    *coordinates, result = as_arrays(op, *pts, c)
    if len(shapes := {x.shape for x in coordinates}) != 1:
        raise ValueError(f"{op}: expected coordinates of one shape, not {sorted(shapes)}")
    for axis, x in enumerate(coordinates):
        result = polyval(x, result, tensor=axis == 0)
    return result


def polyval2d(x: ArrayLike, y: ArrayLike, c: ArrayLike) -> Array:
    """The sum of `c[i, j] * x**i * y**j`. It is `polyvalnd((x, y), c)`."""
    return polyvalnd((x, y), c)


def polyval3d(x: ArrayLike, y: ArrayLike, z: ArrayLike, c: ArrayLike) -> Array:
    """The sum of `c[i, j, k] * x**i * y**j * z**k`. It is `polyvalnd((x, y, z), c)`."""
    return polyvalnd((x, y, z), c)


def polyfromroots(roots: ArrayLike) -> Array:
    """The series with these `roots` whose last coefficient is 1; complex if they are.

    >>> print(xp.polynomial.polynomial.polyfromroots([1, 2]))
    [ 2. -3.  1.]
    """
    x = as_array("polyfromroots", roots)
    if x.ndim == 1 and not x.size:
        return from_shape.ones(1, device=x.device)
    (x,) = _series("polyfromroots", [x], trim=False)
    return monic(x)[::-1].copy()


def polyvalfromroots(x: Any, r: Any, tensor: bool = True) -> Array:
    """The product of `x - r[n]` over the roots `r`. Further axes and `tensor` are `polyval`'s."""
    x, r = _at_points("polyvalfromroots", x, r, tensor)
    if x.ndim >= r.ndim:
        raise ValueError(
            f"polyvalfromroots: r of shape {r.shape} needs more axes than x, {x.shape}"
        )
    return reductions.prod(x - r, axis=0)


def polyvander(x: Any, deg: int) -> Array:
    """The powers of `x` from 0 to `deg`, as floats, along a new last axis."""
    degree = not_negative("polyvander", "deg", deg)
    x = _floats("polyvander", as_array("polyvander", x))
    factors = broadcast_to(x[..., None], (*x.shape, degree))
    return cumulative_prod(factors, axis=-1, include_initial=True)


def polycompanion(c: Any) -> Array:
    """The square matrix whose eigenvalues are the roots of the series `c`, of degree 1 or more."""
    (c,) = _series("polycompanion", [c], trim=True)
    if c.size < 2:
        raise ValueError("polycompanion: a constant has no companion matrix")
    companion = eye(c.size - 1, k=-1, dtype=c.dtype, device=c.device)
    companion[:, -1] = -c[:-1] / c[-1]
    return companion


def _length_without_tail(kept: Array) -> int:
    """The number of elements up to the last true one."""
    return kept.size - int(first_true(kept[::-1]))


def _series(op: str, values: Any, trim: bool) -> list[Array]:
    arrays = [reshape(x, x.shape or (1,)) for x in as_arrays(op, *values)]
    for x in arrays:
        if x.ndim != 1 or x.size == 0 or x.dtype.kind == "b":
            raise ValueError(
                f"{op}: expected a vector of numbers, not {x.dtype} of shape {x.shape}"
            )
    arrays = floating_arrays(op, *arrays, takes_float16=True) if arrays else []
    return [(trimseq(x) if trim else x).copy() for x in arrays]


def as_series(alist: Any, trim: bool = True) -> list[Array]:
    """A new vector for each item of `alist`, all in one floating dtype.

    `trim` drops trailing zeros as `trimseq` does, and so waits for the device.
    """
    return _series("as_series", alist, trim)


@overload
def trimseq(seq: list[_Item]) -> list[_Item]: ...
@overload
def trimseq(seq: ArrayLike) -> Array: ...
def trimseq(seq: Any) -> Any:
    """A slice of the vector `seq` that ends at its last nonzero element, or else at its first.

    A list or a tuple gives one.
    """
    x = as_array("trimseq", seq)
    require_vector("trimseq", "seq", x.shape)
    return (seq if isinstance(seq, Sequence) else x)[: max(_length_without_tail(x != 0), 1)]


def trimcoef(c: Any, tol: float = 0) -> Array:
    """The series `c` as new floats, up to the last larger than `tol`; one zero if none is."""
    if tol < 0:
        raise ValueError(f"trimcoef: tol must not be negative, not {tol}")
    (c,) = _series("trimcoef", [c], trim=False)
    length = _length_without_tail(abs(c) > tol)
    return c[:length] if length else c[:1] * 0
