"""A polynomial as an object with operators."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import integer, not_negative, require_rank
from xgpu._api.creation import from_shape
from xgpu._api.creation.from_data import asarray
from xgpu._api.linalg.matrices import floating_arrays
from xgpu._api.manipulation.concatenation import concat
from xgpu._api.manipulation.reshaping import reshape
from xgpu._api.operands import as_scalar, common_device, host_array
from xgpu._api.polynomials import coefficients
from xgpu._api.signal.filtering import convolve
from xgpu._api.statistics import reductions
from xgpu._runtime.dtypes import NDArray


def is_polynomial(value: Any) -> bool:
    return isinstance(value, poly1d | np.poly1d)


def vectors(op: str, *values: Any) -> list[Array]:
    """The coefficients of polynomials, sequences and scalars, on one device."""
    plain = [value.coeffs if is_polynomial(value) else value for value in values]
    device = common_device(op, *plain)
    arrays = [asarray(value, device=device) for value in plain]
    for x in arrays:
        if x.ndim > 1:
            raise ValueError(f"{op}: coefficients must be a vector, not shape {x.shape}")
    return [reshape(x, (-1,)) for x in arrays]


class poly1d:
    """The polynomial with the coefficients `c_or_r`, highest power first; with `r`, those roots.

    Calling it evaluates it, or composes it with another. It has `+`, `-`, `*` and `**`, and `/` by
    a polynomial gives the quotient and the remainder. `p[k]` is the coefficient of the power `k`,
    and `variable` is the letter that `str` shows.

    Its coefficients are on the device. Making one waits for that, to drop leading zeros.

    >>> p = xp.poly1d([1, 0, -1])
    >>> print(p([2, 3]), p.deriv().coeffs)
    [3 8] [2 0]
    """

    __hash__ = None  # type: ignore[assignment]
    # Makes NumPy's scalars and arrays call the reflected operators here.
    __array_priority__ = 50

    def __init__(self, c_or_r: Any, r: bool = False, variable: str | None = None) -> None:
        (p,) = vectors("poly1d", c_or_r)
        if r and not is_polynomial(c_or_r):
            p = coefficients.from_roots(floating_arrays("poly1d", p, takes_float16=True)[0])
        self._hold(coefficients.trimmed(p))
        self.variable: str = variable or getattr(c_or_r, "variable", "x")

    def _hold(self, coeffs: Array) -> None:
        # Pickles have them under the name of the property.
        vars(self)["coeffs"] = coeffs

    @property
    def coeffs(self) -> Array:
        """The vector of coefficients, to read or change in place; also `c` and `coef`."""
        return vars(self)["coeffs"]

    @coeffs.setter
    def coeffs(self, value: Array) -> None:
        # `p.coeffs += 1` ends by assigning the same array.
        if value is not self.coeffs:
            raise AttributeError("poly1d: coeffs can only change in place; make a new poly1d")

    @property
    def order(self) -> int:
        """The highest power; also `o`."""
        return self.coeffs.size - 1

    @property
    def roots(self) -> Array:
        """The roots, as `roots` finds them; also `r`."""
        return coefficients.roots_of(self.coeffs)

    c = coef = coefficients = coeffs
    o, r = order, roots

    def deriv(self, m: int = 1) -> poly1d:
        """The `m`-th derivative."""
        return poly1d(coefficients.derivative(self.coeffs, m))

    def integ(self, m: int = 1, k: Any = 0) -> poly1d:
        """The `m`-th antiderivative, with the constants `k` of `polyint`."""
        return poly1d(coefficients.integral(self.coeffs, m, k))

    @overload
    def __call__(self, val: poly1d) -> poly1d: ...
    @overload
    def __call__(self, val: ArrayLike) -> Array: ...
    def __call__(self, val: Any) -> Any:
        return value_at(self, val)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        return self.coeffs.__array__(dtype, copy)

    def __repr__(self) -> str:
        return repr(np.poly1d(np.asarray(self)))

    def __str__(self) -> str:
        return str(np.poly1d(np.asarray(self), variable=self.variable))

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[Array]:
        return iter(self.coeffs)

    def __getitem__(self, power: int) -> Array:
        if 0 <= integer("poly1d", "a power", power) <= self.order:
            return self.coeffs[self.order - power].copy()
        return as_scalar(from_shape.zeros_like(self.coeffs[0]))

    def __setitem__(self, power: int, value: Any) -> None:
        if not_negative("poly1d", "a power", power) > self.order:
            p = self.coeffs
            more = from_shape.zeros(power - self.order, dtype=p.dtype, device=p.device)
            self._hold(concat([more, p]))
        self.coeffs[self.order - power] = value

    def __eq__(self, other: object) -> bool:
        if not is_polynomial(other):
            return NotImplemented
        a, b = vectors("poly1d", self, other)
        return a.shape == b.shape and bool(reductions.all(a == b))

    def __pos__(self) -> poly1d:
        return self

    def __neg__(self) -> poly1d:
        return poly1d(-self.coeffs)

    def __add__(self, other: Any) -> poly1d:
        a, b = coefficients.aligned(*vectors("poly1d", self, other))
        return poly1d(a + b)

    def __sub__(self, other: Any) -> poly1d:
        a, b = coefficients.aligned(*vectors("poly1d", self, other))
        return poly1d(a - b)

    def __rsub__(self, other: Any) -> poly1d:
        a, b = coefficients.aligned(*vectors("poly1d", self, other))
        return poly1d(b - a)

    def __mul__(self, other: Any) -> poly1d:
        if _is_scalar(other):
            return poly1d(self.coeffs * other)
        a, b = vectors("poly1d", self, other)
        return poly1d(convolve(a, b if is_polynomial(other) else coefficients.trimmed(b)))

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Any:
        return poly1d(self.coeffs / other) if _is_scalar(other) else _divided(self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return poly1d(other / self.coeffs) if _is_scalar(other) else _divided(other, self)

    def __pow__(self, power: Any) -> poly1d:
        if not _is_scalar(power) or int(power) != power or power < 0:
            raise ValueError(f"poly1d: a power must be a whole number from 0, not {power!r}")
        (p,) = vectors("poly1d", self, 1)[1:]
        for _ in range(int(power)):
            p = convolve(p, self.coeffs)
        return poly1d(p)


def _is_scalar(value: Any) -> bool:
    """Whether it is a number, or an array with no axes."""
    return np.isscalar(value) or (isinstance(value, Array) and value.ndim == 0)


def _divided(u: Any, v: Any) -> tuple[poly1d, poly1d]:
    quotient, remainder = coefficients.divided(*map(coefficients.trimmed, vectors("poly1d", u, v)))
    return poly1d(quotient), poly1d(remainder)


def value_at(p: Any, x: Any) -> Any:
    """`polyval`."""
    if is_polynomial(x):
        outer, inner = vectors("polyval", p, x)
        result = poly1d(from_shape.zeros_like(inner))
        for coefficient in outer:
            result = result * inner + coefficient
        return result
    plain = p.coeffs if is_polynomial(p) else p
    if isinstance(plain, list | tuple) and any(isinstance(c, Array) for c in plain):
        device = common_device("polyval", x, *plain)
    else:
        device = common_device("polyval", x, plain)
        # Coefficients on the host become the kernel's scalars.
        plain = plain if isinstance(plain, Array) else host_array("polyval", plain, device)
        require_rank("polyval", plain.shape, 1)
    return coefficients.evaluated(plain, asarray(x, device=device))
