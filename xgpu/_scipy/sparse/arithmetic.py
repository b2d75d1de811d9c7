"""Operators and elementwise functions. They never change how an operand is stored."""

import operator
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import scipy

import xgpu as xp
from xgpu._api.array import Array
from xgpu._runtime.dtypes import BOOL, FLOAT16, FLOAT32, FLOAT64
from xgpu._scipy.sparse import products
from xgpu._scipy.sparse.arguments import as_operand, is_scalar, is_scipys
from xgpu._scipy.sparse.base import Sparse
from xgpu._scipy.sparse.checks import grid_of
from xgpu._scipy.sparse.diagonals import combined_diagonals
from xgpu._scipy.sparse.indices import take
from xgpu._scipy.sparse.merging import combined
from xgpu._scipy.sparse.patterns import Coordinates, Csr, entries_of_dense
from xgpu._scipy.sparse.reductions import Reductions

Binary = Callable[[Any, Any], Any]


def _difference(x: Array, y: Array) -> Array:
    return x != y if x.dtype == y.dtype == BOOL else x - y


def _at_entries(dense: Array, entries: Coordinates) -> Array:
    """The elements of an array that broadcasts to the entries' shape, which may be vast."""
    dense = dense.reshape(grid_of(dense.shape))
    indices = [x for x, extent in zip(entries.arrays, dense.shape, strict=True) if extent != 1]
    return take(dense.squeeze(), *indices) if indices else dense.reshape(())


def _unary(name: str) -> Callable[[Any], Any]:
    def method(self: "Arithmetic") -> Any:
        return self._mapped(getattr(xp, name))

    method.__name__ = method.__qualname__ = name
    method.__doc__ = f"`{name}` of each element."
    return method


class Arithmetic(Reductions):
    def _mapped(self, function: Callable[[Array], Array]) -> Self:
        """A function that keeps zero, of each element."""
        data, structure = self._summed()
        if (values := function(data)).dtype == FLOAT16:
            values = function(data.astype(FLOAT32))
        return self._like(values, structure, self._is_flipped)

    arcsin, arcsinh, arctan, arctanh = map(_unary, ("arcsin", "arcsinh", "arctan", "arctanh"))
    sin, sinh, tan, tanh = map(_unary, ("sin", "sinh", "tan", "tanh"))
    ceil, floor, rint, trunc, sign = map(_unary, ("ceil", "floor", "rint", "trunc", "sign"))
    deg2rad, rad2deg = map(_unary, ("deg2rad", "rad2deg"))
    expm1, log1p, sqrt = map(_unary, ("expm1", "log1p", "sqrt"))

    def __abs__(self) -> Self:
        return self._mapped(abs)

    def __round__(self, ndigits: int = 0) -> Self:
        return self._mapped(lambda x: xp.round(x, ndigits))

    def __neg__(self) -> Self:
        if self.dtype == BOOL:
            raise NotImplementedError("negative: a sparse matrix of bools cannot be negated")
        return self._with_data(-self._stored()[0])

    @property
    def real(self) -> Self:
        """The real part."""
        return self._with_data(self._stored()[0].real)

    @property
    def imag(self) -> Self:
        """The imaginary part."""
        return self._with_data(self._stored()[0].imag.copy())

    def conjugate(self, copy: bool = True) -> Self:
        """The complex conjugate."""
        if self.dtype.kind == "c":
            return self._with_data(xp.conj(self._stored()[0]))
        return self.copy() if copy else self

    def conj(self, copy: bool = True) -> Self:
        """The complex conjugate."""
        return self.conjugate(copy)

    def power(self, n: Any, dtype: Any = None) -> Self:
        """Each stored element to the power of a number that is not zero."""
        if not is_scalar(n):
            raise NotImplementedError("power: the exponent must be a scalar")
        if not n:
            raise NotImplementedError("power: the power 0 would make the matrix dense")
        return self._mapped(lambda x: (x if dtype is None else x.astype(dtype)) ** n)

    def _operand(self, op: str, other: Any) -> Any:
        """A scalar as it is, or a sparse matrix or an array on this device, or NotImplemented."""
        return other if is_scalar(other) else as_operand(op, other, self.device)

    def _scaled(self, factor: Any) -> Self:
        return self._with_data(self._stored()[0] * factor)

    def _canonical(self, is_csc: bool) -> Csr:
        return self._lines(is_csc).canonical()

    def _combined(self, op: str, function: Binary, other: "Arithmetic") -> Any:
        """For a function that is zero where both are."""
        if other.shape != self._shape:
            raise ValueError(f"{op}: inconsistent shapes {self._shape} and {other.shape}")
        if self.format == other.format == "dia" and op in ("add", "subtract", "multiply"):
            offsets = np.intersect1d if op == "multiply" else np.union1d
            return self._of(*combined_diagonals(function, offsets, self._stored(), other._stored()))
        is_csc = self.format == "csc"
        return self._like(
            *combined(function, self._canonical(is_csc), other._canonical(is_csc)), is_csc
        )

    def _added(self, op: str, function: Binary, other: Any, is_reflected: bool = False) -> Any:
        other = self._operand(op, other)
        if other is NotImplemented:
            return NotImplemented
        if is_scalar(other):
            if other != 0:
                raise NotImplementedError(
                    f"{op}: a scalar other than 0 would make the matrix dense"
                )
            return -self if is_reflected and op == "subtract" else self.copy()
        if type(other) is Array:
            pair = self.toarray(), xp.broadcast_to(other, self._shape)
            return function(*pair[:: -1 if is_reflected else 1])
        a, b = (other, self) if is_reflected else (self, other)
        if a.format == "dia" != b.format and op == "add":
            a, b = b, a  # The result then has the other's class, as in SciPy.
        return a._combined(op, function, b)

    def __add__(self, other: Any) -> Any:
        return self._added("add", operator.add, other)

    def __radd__(self, other: Any) -> Any:
        return self._added("add", operator.add, other, True)

    def __sub__(self, other: Any) -> Any:
        return self._added("subtract", _difference, other)

    def __rsub__(self, other: Any) -> Any:
        return self._added("subtract", _difference, other, True)

    def _times_dense(self, dense: Array) -> Any:
        """As COO."""
        shape = np.broadcast_shapes(self._shape, dense.shape)
        if len(shape) > 2:
            return self.toarray() * dense
        data, entries = self._entries()
        data, entries = entries.spread(data, grid_of(shape))
        return self._of(data * _at_entries(dense, entries), entries, ndim=len(shape))

    def multiply(self, other: Any) -> Any:
        """The elementwise product with a scalar, an array or a sparse matrix, which broadcast."""
        other = self._operand("multiply", other)
        if other is NotImplemented:
            return NotImplemented
        if is_scalar(other):
            return self._scaled(other)
        if other.shape == self._shape and isinstance(other, Arithmetic):
            return self._combined("multiply", operator.mul, other)
        try:
            shape = np.broadcast_shapes(self._shape, other.shape)
        except ValueError:
            raise ValueError(
                f"multiply: inconsistent shapes {self._shape} and {other.shape}"
            ) from None
        if type(other) is Array:
            return (
                self._scaled(other.reshape(()))
                if other.size == 1 and shape == self._shape
                else self._times_dense(other)
            )
        whole, line = (self, other) if self._grid == grid_of(shape) else (other, self)
        if whole._grid == grid_of(shape):
            data, pattern = whole._canonical(False)
            factors = _at_entries(line.toarray(), pattern.coordinates)
            result = self._of(*Csr(data * factors, pattern).without_zeros(), ndim=len(shape))
        else:
            column, row = (self, other) if self._grid[1] == 1 else (other, self)
            result = self._of(*(column @ row._as_2d())._lines(False))
        return result.tocsc() if self.format == "csc" else result

    def __truediv__(self, other: Any) -> Any:
        other = self._operand("divide", other)
        if other is NotImplemented:
            return NotImplemented
        if type(other) is Array and other.ndim:
            return self.multiply(1 / other)
        # SciPy makes every real quotient double.
        wide = self if self.dtype.kind == "c" else self._cast(FLOAT64)
        if is_scalar(other):
            return wide._scaled(1 / other)
        if other.shape != self._shape:
            raise ValueError(f"divide: inconsistent shapes {self._shape} and {other.shape}")
        return wide.toarray() / other._cast(np.result_type(wide.dtype, other.dtype)).toarray()

    def __rtruediv__(self, other: Any) -> Any:
        return self._operand("divide", other) / self if is_scipys(other) else NotImplemented

    def __imul__(self, other: Any) -> Self:
        if not is_scalar(other):
            return NotImplemented
        self._data *= other
        return self

    def __itruediv__(self, other: Any) -> Self:
        return self.__imul__(1.0 / other) if is_scalar(other) else NotImplemented

    def _elementwise(self, op: str, function: Binary, other: Any) -> Any:
        """A comparison, a maximum or a minimum."""
        other = self._operand(op, other)
        if other is NotImplemented:
            return NotImplemented
        if type(other) is Array and other.ndim:
            return function(self.toarray(), other)
        is_csc, is_sparse = self.format == "csc", isinstance(other, Sparse)
        if is_sparse and other.shape != self._shape:
            if op in ("equal", "not_equal"):
                return op == "not_equal"
            raise ValueError(f"{op}: inconsistent shapes {self._shape} and {other.shape}")
        if getattr(np, op)(0, 0 if is_sparse else other):
            message = f"{op}: this does not keep zeros, so the result is as large as a dense one"
            warnings.warn(message, scipy.sparse.SparseEfficiencyWarning, stacklevel=3)
            dense = function(self.toarray(), other.toarray() if is_sparse else other)
            result = self._like(*entries_of_dense(dense.reshape(self._grid)))
            keeps_format = is_csc or op in ("maximum", "minimum")
            return result.asformat(self.format if keeps_format else "csr")
        if is_sparse:
            return self._combined(op, function, other)
        data, pattern = self._canonical(is_csc)
        return self._like(*Csr(function(data, other), pattern).without_zeros(), is_csc)

    def maximum(self, other: Any) -> Any:
        """The elementwise maximum with a scalar, an array or a sparse matrix."""
        return _understood("maximum", self._elementwise("maximum", xp.maximum, other), other)

    def minimum(self, other: Any) -> Any:
        """The elementwise minimum with a scalar, an array or a sparse matrix."""
        return _understood("minimum", self._elementwise("minimum", xp.minimum, other), other)

    def __eq__(self, other: object) -> Any:
        return self._elementwise("equal", operator.eq, other)

    def __ne__(self, other: object) -> Any:
        return self._elementwise("not_equal", operator.ne, other)

    def __lt__(self, other: Any) -> Any:
        return self._elementwise("less", operator.lt, other)

    def __le__(self, other: Any) -> Any:
        return self._elementwise("less_equal", operator.le, other)

    def __gt__(self, other: Any) -> Any:
        return self._elementwise("greater", operator.gt, other)

    def __ge__(self, other: Any) -> Any:
        return self._elementwise("greater_equal", operator.ge, other)

    def __bool__(self) -> bool:
        if self._grid != (1, 1):
            raise ValueError(
                f"the truth value of a sparse matrix of shape {self._shape} is ambiguous"
            )
        return bool(self.toarray())

    def _as_2d(self) -> Any:
        """A 1-D array as one row."""
        return self if self.ndim == 2 else self._of(*self._stored())

    def __matmul__(self, other: Any) -> Any:
        if type(other) is Array and other._layout.shape == self._shape[1:] != ():
            return products.matmul(self, other)
        other = self._operand("matmul", other)
        return NotImplemented if other is NotImplemented else _product(self, other)

    def __rmatmul__(self, other: Any) -> Any:
        other = self._operand("matmul", other)
        return NotImplemented if other is NotImplemented else _product(other, self)

    def dot(self, other: Any) -> Any:
        """The matrix product, or the product with a scalar."""
        return self._scaled(other) if is_scalar(other) else self @ other


def _understood(op: str, result: Any, other: Any) -> Any:
    if result is NotImplemented:
        raise NotImplementedError(f"{op}: cannot take a {type(other).__name__}")
    return result


def _product(a: Any, b: Any) -> Any:
    if is_scalar(a) or is_scalar(b):
        raise ValueError("matmul: a scalar is not allowed; use * instead")
    if a.ndim > 2 or b.ndim > 2 or a.shape[-1] != b.shape[0]:
        raise ValueError(f"matmul: dimension mismatch: {a.shape} @ {b.shape}")
    left = a._as_2d() if isinstance(a, Arithmetic) else a
    right = b._as_2d().T if isinstance(b, Arithmetic) and b.ndim == 1 else b
    result, shape = products.matmul(left, right), a.shape[:-1] + b.shape[1:]
    if type(result) is Array:
        return result if result.shape == shape else result.reshape(shape) if shape else result[0]
    if not shape:
        return result.sum(dtype=result.dtype)
    if a.format == b.format == "dia":
        return result.todia()
    is_csc = a.format == "csc" and len(shape) == 2
    result = a._of(*result._lines(is_csc), is_csc)
    return result if len(shape) == 2 else result.reshape(shape)
