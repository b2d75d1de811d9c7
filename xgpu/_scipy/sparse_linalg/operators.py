"""`LinearOperator`, its algebra, and the operators that stand for a matrix or for SciPy's."""

from __future__ import annotations

import importlib
import numbers
import operator
import warnings
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from functools import partial
from math import prod
from types import GenericAlias
from typing import Any, Self

import numpy as np
import scipy.sparse.linalg

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.conversion import to_numpy
from xgpu._api.on_host import run_on_host
from xgpu._api.operands import as_array, common_device
from xgpu._engine.devices import Device
from xgpu._engine.tensors import SMALL_SIZE
from xgpu._scipy.sparse.arguments import from_scipy, is_scipys
from xgpu._scipy.sparse.base import Sparse

Function = Callable[[Any], Any]
_OP = "LinearOperator"
_PRODUCTS = ("matvec", "rmatvec", "matmat", "rmatmat")


def _dense(x: Any, device: Device | None = None) -> Array:
    if type(x) is Array:
        return x
    if isinstance(x, Sparse) or is_scipys(x):
        raise TypeError(
            f"{_OP}: cannot multiply by a sparse matrix; wrap it in aslinearoperator first"
        )
    return as_array(_OP, np.asarray(x) if isinstance(x, np.matrix) else x, device)


def _is_operator(x: Any) -> bool:
    return isinstance(x, LinearOperator | scipy.sparse.linalg.LinearOperator)


def _is_number(x: Any) -> bool:
    return isinstance(x, numbers.Number) or getattr(x, "shape", None) == ()


def _common_dtype(*parts: Any) -> Any:
    kinds = [getattr(x, "dtype", x) for x in parts]
    known = [x for x in kinds if x is not None]
    return np.result_type(*known) if known else None


class LinearOperator:
    """A matrix that is known only by its products, which take and give xgpu arrays.

    `LinearOperator(shape, matvec, rmatvec=None, matmat=None, dtype=None, rmatmat=None)` makes one
    from functions; those with an `r` multiply by the adjoint. Without a `dtype`, it takes one
    product to find out. A subclass defines `_matvec` or `_matmat`, and for the adjoint `_rmatvec`,
    `_rmatmat` or `_adjoint`. Sums, products and powers of operators are operators too.
    """

    ndim = 2
    shape: tuple[int, int]
    dtype: Any
    __array_ufunc__ = None
    __class_getitem__: Any = classmethod(GenericAlias)
    _device: Device | None = None

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        made: Any = super().__new__(_Functions if cls is LinearOperator else cls)
        if not (made._defines("_matvec") or made._defines("_matmat")):
            message = "a subclass of LinearOperator should implement at least _matvec or _matmat"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return made

    def __init__(self, *arguments: Any, **options: Any) -> None:
        """A subclass gives `dtype` and `shape`. SciPy's `xp` is accepted, and has no effect."""
        self._describe(*arguments, **options)

    def _describe(self, dtype: Any, shape: Any, xp: Any = None) -> None:
        self.dtype = None if dtype is None else np.dtype(dtype)
        shape = tuple(shape)
        if len(shape) != 2 or not all(hasattr(n, "__index__") and n >= 0 for n in shape):
            raise ValueError(f"{_OP}: invalid shape {shape}: expected 2-D, with whole extents")
        self.shape = operator.index(shape[0]), operator.index(shape[1])

    def _init_dtype(self) -> None:
        """Finds a dtype that was not given, as that of a product with the narrowest integers."""
        if self.dtype is None:
            try:
                self.dtype = self.matvec(xp.zeros(self.shape[1], xp.int8)).dtype
            except OverflowError:
                self.dtype = np.dtype(int)

    def _defines(self, name: str) -> bool:
        return getattr(type(self), name) is not getattr(LinearOperator, name)

    def _matvec(self, x: Array) -> Any:
        return self.matmat(x.reshape(len(x), 1))

    def _matmat(self, X: Array) -> Any:
        return xp.stack([self.matvec(x) for x in X.T], axis=1)

    def _rmatvec(self, x: Array) -> Any:
        if self._defines("_adjoint"):
            return self.H.matvec(x)
        if self._defines("_rmatmat"):
            return self.rmatmat(x.reshape(len(x), 1))
        raise NotImplementedError(f"{_OP}: rmatvec is not defined")

    def _rmatmat(self, X: Array) -> Any:
        if self._defines("_adjoint"):
            return self.H.matmat(X)
        return xp.stack([self.rmatvec(x) for x in X.T], axis=1)

    def _adjoint(self) -> LinearOperator:
        return _Adjoint(self)

    def _transpose(self) -> LinearOperator:
        return _Transpose(self)

    def _for_scipy(self, device: Device, context: Context) -> Any:
        """For a function of SciPy's that falls back. The products still run on the device.

        They run in the caller's `context`, which holds the policy and the default device.
        """

        def product(name: str, x: Any) -> Any:
            return to_numpy(getattr(self, name)(_dense(x, self._device or device)), copy=True)

        run: Any = context.run
        products = {name: partial(run, product, name) for name in _PRODUCTS}
        return scipy.sparse.linalg.LinearOperator(self.shape, dtype=self.dtype, **products)

    def _of_vector(self, x: Any, is_adjoint: bool) -> Array:
        x, (rows, columns) = _dense(x, self._device), self.shape[:: -1 if is_adjoint else 1]
        if x.shape not in ((columns,), (columns, 1)):
            if x.shape[-1:] != (columns,):
                raise ValueError(f"{_OP}: dimension mismatch: {rows, columns} @ {x.shape}")
            block = x.reshape(prod(x.shape[:-1]), columns).T
            return self._of_block(block, is_adjoint).T.reshape(*x.shape[:-1], rows)
        function, shape = self._rmatvec if is_adjoint else self._matvec, (rows, *x.shape[1:])
        y = _dense(function(x if x.ndim == 1 else x[:, 0]), x.device)
        if y.size != rows:
            raise ValueError(f"{_OP}: a product has shape {y.shape}, where {shape} is expected")
        return y if y.shape == shape else y.reshape(shape)

    def _of_block(self, X: Any, is_adjoint: bool) -> Array:
        X, (rows, columns) = _dense(X, self._device), self.shape[:: -1 if is_adjoint else 1]
        if X.ndim != 2 or len(X) != columns:
            raise ValueError(f"{_OP}: dimension mismatch: {rows, columns} @ {X.shape}")
        function, shape = self._rmatmat if is_adjoint else self._matmat, (rows, X.shape[1])
        if not X.shape[1]:
            return xp.empty(shape, _common_dtype(self, X), device=X.device)
        if (Y := _dense(function(X), X.device)).shape != shape:
            raise ValueError(f"{_OP}: a product has shape {Y.shape}, where {shape} is expected")
        return Y

    def matvec(self, x: Any) -> Array:
        """The product with a vector, a column, or each vector on the last axis."""
        return self._of_vector(x, False)

    def rmatvec(self, x: Any) -> Array:
        """`matvec` of the adjoint."""
        return self._of_vector(x, True)

    def matmat(self, X: Any) -> Array:
        """The product with a dense matrix."""
        return self._of_block(X, False)

    def rmatmat(self, X: Any) -> Array:
        """`matmat` of the adjoint."""
        return self._of_block(X, True)

    def dot(self, x: Any) -> Array | LinearOperator:
        """The product with an array; or an operator, for another or for a number."""
        if _is_operator(x):
            return _Product(self, aslinearoperator(x))
        if _is_number(x):
            return _Scaled(self, x)
        x = _dense(x, self._device)
        is_vector = x.shape in ((self.shape[1],), (self.shape[1], 1))
        return self.matvec(x) if is_vector else self.matmat(x)

    def rdot(self, x: Any) -> Array | LinearOperator:
        """`dot`, with `x` on the left."""
        if _is_operator(x):
            return _Product(aslinearoperator(x), self)
        if _is_number(x):
            return _Scaled(self, x)
        return self.T.dot(_dense(x, self._device).T).T

    def adjoint(self) -> LinearOperator:
        """The conjugate transpose."""
        return self._adjoint()

    def transpose(self) -> LinearOperator:
        """The transpose, with no conjugation."""
        return self._transpose()

    @property
    def H(self) -> LinearOperator:
        """The conjugate transpose."""
        return self.adjoint()

    @property
    def T(self) -> LinearOperator:
        """The transpose."""
        return self.transpose()

    def __call__(self, x: Any) -> Array | LinearOperator:
        """The same as `self @ x`."""
        return self @ x

    def __mul__(self, x: Any) -> Any:
        return self.dot(x)

    def __rmul__(self, x: Any) -> Any:
        return self.rdot(x)

    def __matmul__(self, x: Any) -> Any:
        if _is_number(x):
            raise ValueError(f"{_OP}: scalar operands are not allowed in @; use *")
        return self * x

    def __rmatmul__(self, x: Any) -> Any:
        if _is_number(x):
            raise ValueError(f"{_OP}: scalar operands are not allowed in @; use *")
        return self.rdot(x)

    def __truediv__(self, x: Any) -> LinearOperator:
        if not _is_number(x):
            raise ValueError(f"{_OP}: can only divide a linear operator by a scalar")
        return _Scaled(self, 1.0 / x)

    def __pow__(self, exponent: Any) -> LinearOperator:
        return _Power(self, exponent) if _is_number(exponent) else NotImplemented

    def __add__(self, x: Any) -> LinearOperator:
        return _Sum(self, aslinearoperator(x)) if _is_operator(x) else NotImplemented

    def __radd__(self, x: Any) -> LinearOperator:
        return _Sum(aslinearoperator(x), self) if _is_operator(x) else NotImplemented

    def __neg__(self) -> LinearOperator:
        return _Scaled(self, -1)

    def __sub__(self, x: Any) -> LinearOperator:
        return self + -x if _is_operator(x) else NotImplemented

    def __repr__(self) -> str:
        dtype = "unspecified dtype" if self.dtype is None else f"dtype={self.dtype}"
        return f"<{self.shape[0]}x{self.shape[1]} {type(self).__name__} with {dtype}>"


class _Functions(LinearOperator):
    args = ()

    def __init__(
        self,
        shape: Any,
        matvec: Function | None,
        rmatvec: Function | None = None,
        matmat: Function | None = None,
        dtype: Any = None,
        rmatmat: Function | None = None,
        xp: Any = None,
    ) -> None:
        super().__init__(dtype, shape)
        self._forward, self._backward = (matvec, matmat), (rmatvec, rmatmat)
        self._init_dtype()

    def _matvec(self, x: Array) -> Any:
        matvec, matmat = self._forward
        if matvec is None and matmat is None:
            raise NotImplementedError(f"{_OP}: the product is not defined")
        return super()._matvec(x) if matvec is None else matvec(x)

    def _matmat(self, X: Array) -> Any:
        return (self._forward[1] or super()._matmat)(X)

    def _adjoint(self) -> LinearOperator:
        (matvec, matmat), (rmatvec, rmatmat) = self._forward, self._backward
        return _Functions(self.shape[::-1], rmatvec, matvec, rmatmat, self.dtype, matmat)

    def _rmatvec(self, x: Array) -> Any:
        if self._backward == (None, None):
            raise NotImplementedError(f"{_OP}: rmatvec is not defined")
        return (self._backward[0] or super()._rmatvec)(x)

    def __reduce__(self) -> tuple[Any, ...]:
        (matvec, matmat), (rmatvec, rmatmat) = self._forward, self._backward
        return LinearOperator, (self.shape, matvec, rmatvec, matmat, self.dtype, rmatmat)


class _Derived(LinearOperator):
    """One that is made from `args`. Its two products take vectors and blocks alike."""

    _maker: Any
    """A public function that makes it, for pickles."""

    def __init__(self, shape: tuple[int, ...], *args: Any) -> None:
        super().__init__(_common_dtype(*args), shape)
        self.args, self._device = args, getattr(args[0], "_device", None)

    def _forward(self, x: Array) -> Array:
        raise NotImplementedError

    def _backward(self, x: Array) -> Array:
        raise NotImplementedError

    def _matvec(self, x: Array) -> Array:
        return self._forward(x)

    def _rmatvec(self, x: Array) -> Array:
        return self._backward(x)

    _matmat, _rmatmat = _matvec, _rmatvec  # type: ignore[assignment]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._maker, self.args


def _back(A: LinearOperator, x: Array) -> Array:
    return A.rmatvec(x) if x.ndim == 1 else A.rmatmat(x)


class _Adjoint(_Derived):
    _maker = operator.attrgetter("H")

    def __init__(self, A: LinearOperator) -> None:
        super().__init__(A.shape[::-1], A)

    def _forward(self, x: Array) -> Array:
        return _back(self.args[0], x)

    def _backward(self, x: Array) -> Array:
        return self.args[0].dot(x)


class _Transpose(_Adjoint):
    _maker = operator.attrgetter("T")

    def _forward(self, x: Array) -> Array:
        return super()._forward(x.conj()).conj()

    def _backward(self, x: Array) -> Array:
        return super()._backward(x.conj()).conj()


class _Sum(_Derived):
    _maker = operator.add

    def __init__(self, A: LinearOperator, B: LinearOperator) -> None:
        if A.shape != B.shape:
            raise ValueError(f"{_OP}: cannot add: shape mismatch: {A.shape} and {B.shape}")
        super().__init__(A.shape, A, B)

    def _forward(self, x: Array) -> Array:
        return self.args[0].dot(x) + self.args[1].dot(x)

    def _backward(self, x: Array) -> Array:
        return _back(self.args[0], x) + _back(self.args[1], x)


class _Product(_Derived):
    _maker = operator.matmul

    def __init__(self, A: LinearOperator, B: LinearOperator) -> None:
        if A.shape[1] != B.shape[0]:
            raise ValueError(f"{_OP}: cannot multiply: shape mismatch: {A.shape} @ {B.shape}")
        super().__init__((A.shape[0], B.shape[1]), A, B)

    def _forward(self, x: Array) -> Array:
        return self.args[0].dot(self.args[1].dot(x))

    def _backward(self, x: Array) -> Array:
        return _back(self.args[1], _back(self.args[0], x))


class _Scaled(_Derived):
    _maker = operator.mul

    def __init__(self, A: LinearOperator, factor: Any) -> None:
        if type(A) is _Scaled:
            A, factor = A.args[0], A.args[1] * factor
        super().__init__(A.shape, A, factor)

    def _forward(self, x: Array) -> Array:
        return self.args[1] * self.args[0].dot(x)

    def _backward(self, x: Array) -> Array:
        return self.args[1].conjugate() * _back(self.args[0], x)


class _Power(_Derived):
    _maker = operator.pow

    def __init__(self, A: LinearOperator, exponent: Any) -> None:
        if A.shape[0] != A.shape[1]:
            raise ValueError(f"{_OP}: a power needs a square operator, not shape {A.shape}")
        if not hasattr(exponent, "__index__") or exponent < 0:
            raise ValueError(f"{_OP}: the exponent must be a non-negative integer, not {exponent}")
        super().__init__(A.shape, A, operator.index(exponent))

    def _repeated(self, product: Function, x: Array) -> Array:
        for _ in range(self.args[1]):
            x = product(x)
        return x if self.args[1] else x.copy()

    def _forward(self, x: Array) -> Array:
        return self._repeated(self.args[0].dot, x)

    def _backward(self, x: Array) -> Array:
        return self._repeated(lambda y: _back(self.args[0], y), x)


class _Wrapping(_Derived):
    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module("xgpu.scipy.sparse.linalg").aslinearoperator, self.args


class MatrixOperator(_Wrapping):
    """A dense or a sparse matrix on a device."""

    def __init__(self, A: Array | Sparse) -> None:
        super().__init__(A.shape, A)
        self.A: Any = A
        self._device = A.device

    def _forward(self, x: Array) -> Array:
        return self.A @ x

    def _backward(self, x: Array) -> Array:
        return (self.A.T @ x.conj()).conj() if self.dtype.kind == "c" else self.A.T @ x

    def _for_scipy(self, device: Device, context: Context) -> Any:
        on_host = self.A.get() if isinstance(self.A, Sparse) else to_numpy(self.A, copy=True)
        return scipy.sparse.linalg.aslinearoperator(on_host)

    def _adjoint(self) -> LinearOperator:
        return MatrixOperator(self.A.T.conj()) if self.dtype.kind == "c" else self.T

    def _transpose(self) -> LinearOperator:
        return MatrixOperator(self.A.T)


class HostOperator(_Wrapping):
    """One of SciPy's. As in its functions, a large operand is a fallback."""

    def __init__(self, A: Any) -> None:
        super().__init__(A.shape, A)

    def _for_scipy(self, device: Device, context: Context) -> Any:
        return self.args[0]

    def _on_host(self, name: str, x: Array) -> Any:
        function = getattr(self.args[0], name + ("vec" if x.ndim == 1 else "mat"))
        if x.size <= SMALL_SIZE:
            return function(to_numpy(x, copy=True))
        op = "scipy.sparse.linalg.LinearOperator"
        return run_on_host(op, lambda values: function(values.copy()), (x,), {}, [])

    def _forward(self, x: Array) -> Array:
        return self._on_host("mat", x)

    def _backward(self, x: Array) -> Array:
        return self._on_host("rmat", x)


def aslinearoperator(A: Any) -> LinearOperator:
    """`A` as an operator: a dense or sparse matrix, or anything with a `shape` and a `matvec`.

    A matrix on the host is uploaded now, and so is the one in SciPy's `aslinearoperator(matrix)`.
    """
    if isinstance(A, LinearOperator):
        return A
    if _is_operator(A):
        if type(A).__name__ == "MatrixLinearOperator":
            with suppress(TypeError):
                return aslinearoperator(A.args[0])
        return HostOperator(A)
    if isinstance(A, Sparse) or is_scipys(A):
        return MatrixOperator(A if isinstance(A, Sparse) else from_scipy(A))
    if isinstance(A, Array | np.ndarray):
        if A.ndim > 2:
            raise ValueError(f"aslinearoperator: expected 2-D, not shape {A.shape}")
        return MatrixOperator(xp.atleast_2d(_dense(A, common_device(_OP, A))))
    if not (hasattr(A, "shape") and hasattr(A, "matvec")):
        raise TypeError(f"aslinearoperator: type not understood: {type(A).__name__}")
    optional = {name: getattr(A, name, None) for name in ("rmatvec", "matmat", "dtype", "rmatmat")}
    return LinearOperator(A.shape, A.matvec, **optional)
