"""NumPy's functions of polynomials. A result is a `poly1d` if an argument is."""

from typing import Any, overload

from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.creation import from_shape
from xgpu._api.creation.from_data import asarray
from xgpu._api.linalg.eigenvalues import characteristic_roots
from xgpu._api.linalg.matrices import floating_arrays
from xgpu._api.operands import as_scalar
from xgpu._api.polynomials import coefficients
from xgpu._api.polynomials.poly1d import is_polynomial, poly1d, value_at, vectors
from xgpu._api.signal.filtering import convolve

__all__ = [
    "poly", "polyadd", "polyder", "polydiv", "polyint", "polymul", "polysub", "polyval", "roots",
]  # fmt: skip


def _like(result: Array, *given: Any) -> Any:
    return poly1d(result) if any(map(is_polynomial, given)) else result


@overload
def polyval(p: ArrayLike, x: poly1d) -> poly1d: ...
@overload
def polyval(p: ArrayLike, x: ArrayLike) -> Array: ...
def polyval(p: Any, x: Any) -> Any:
    """The polynomial with the coefficients `p`, highest power first, at each element of `x`.

    If `x` is a `poly1d`, the result is their composition.

    >>> print(xp.polyval([1, 0, -1], [2, 3]))
    [3 8]
    """
    return value_at(p, x)


@overload
def polyadd(a1: poly1d, a2: ArrayLike) -> poly1d: ...
@overload
def polyadd(a1: ArrayLike, a2: poly1d) -> poly1d: ...
@overload
def polyadd(a1: ArrayLike, a2: ArrayLike) -> Array: ...
def polyadd(a1: Any, a2: Any) -> Any:
    """The coefficients of the sum of the polynomials `a1` and `a2`; a `poly1d` if either is."""
    a, b = coefficients.aligned(*vectors("polyadd", a1, a2))
    return _like(a + b, a1, a2)


@overload
def polysub(a1: poly1d, a2: ArrayLike) -> poly1d: ...
@overload
def polysub(a1: ArrayLike, a2: poly1d) -> poly1d: ...
@overload
def polysub(a1: ArrayLike, a2: ArrayLike) -> Array: ...
def polysub(a1: Any, a2: Any) -> Any:
    """The coefficients of the polynomial `a1` less `a2`; a `poly1d` if either is."""
    a, b = coefficients.aligned(*vectors("polysub", a1, a2))
    return _like(a - b, a1, a2)


@overload
def polymul(a1: poly1d, a2: ArrayLike) -> poly1d: ...
@overload
def polymul(a1: ArrayLike, a2: poly1d) -> poly1d: ...
@overload
def polymul(a1: ArrayLike, a2: ArrayLike) -> Array: ...
def polymul(a1: Any, a2: Any) -> Any:
    """The coefficients of the product of `a1` and `a2`; a `poly1d` if either is.

    It waits for the device, to drop their leading zeros; `convolve` does not.
    """
    a, b = map(coefficients.trimmed, vectors("polymul", a1, a2))
    return _like(convolve(a, b), a1, a2)


def polydiv(u: Any, v: Any) -> tuple[Any, Any]:
    """The quotient and the remainder of the polynomial `u` by `v`; each a `poly1d` if either is.

    Where `v` starts with zero it raises `ZeroDivisionError`, and NumPy gives infinities.
    """
    quotient, remainder = coefficients.divided(*vectors("polydiv", u, v))
    return _like(quotient, u, v), _like(remainder, u, v)


@overload
def polyder(p: poly1d, m: int = ...) -> poly1d: ...
@overload
def polyder(p: ArrayLike, m: int = ...) -> Array: ...
def polyder(p: Any, m: int = 1) -> Any:
    """The coefficients of the `m`-th derivative of the polynomial `p`; a `poly1d` if that is."""
    return _like(coefficients.derivative(vectors("polyder", p)[0], m), p)


@overload
def polyint(p: poly1d, m: int = ..., k: ArrayLike | None = ...) -> poly1d: ...
@overload
def polyint(p: ArrayLike, m: int = ..., k: ArrayLike | None = ...) -> Array: ...
def polyint(p: Any, m: int = 1, k: Any = None) -> Any:
    """The coefficients of the `m`-th antiderivative of the polynomial `p`; a `poly1d` if that is.

    `k` is the constant of every integration, by default 0, or of each in turn.
    """
    return _like(coefficients.integral(vectors("polyint", p)[0], m, k), p)


def poly(seq_of_zeros: Any) -> Array:
    """The coefficients of the monic polynomial with the roots `seq_of_zeros`.

    They are real if the roots are in conjugate pairs. A square matrix stands for its eigenvalues,
    as `linalg.eigvals` finds them. With no roots, the result is the scalar 1.

    >>> print(xp.poly([1, 2]))
    [ 1. -3.  2.]
    """
    (x,) = floating_arrays("poly", asarray(seq_of_zeros), takes_float16=True)
    if x.ndim == 2 and x.shape[0] == x.shape[1] != 0:
        x = characteristic_roots("poly", x)
    if x.ndim > 1:
        raise ValueError(f"poly: expected a vector or a square matrix, not shape {x.shape}")
    if not x.size:
        return as_scalar(from_shape.ones((), device=x.device))
    return coefficients.from_roots(x.reshape(-1))


def roots(p: Any) -> Array:
    """The roots of the polynomial with the coefficients `p`; real if they all are.

    They are the eigenvalues of its companion matrix, as `linalg.eigvals` finds them.
    """
    return coefficients.roots_of(vectors("roots", p)[0])
