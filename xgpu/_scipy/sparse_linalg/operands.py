"""A solver's arguments: operators that are ready for many products, and vectors of one dtype."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import integer
from xgpu._api.operands import as_array, common_device, converted
from xgpu._api.promotion import floating, promote
from xgpu._engine.devices import Device
from xgpu._runtime.dtypes import COMPLEX64, FLOAT32, INT32, DType
from xgpu._scipy.sparse.base import Sparse
from xgpu._scipy.sparse.expansion import is_diagonal
from xgpu._scipy.sparse.products import dense_product
from xgpu._scipy.sparse_linalg.compiling import DIAGONAL, GENERAL, IDENTITY
from xgpu._scipy.sparse_linalg.operators import (
    HostOperator,
    LinearOperator,
    MatrixOperator,
    aslinearoperator,
)

Product = Callable[[Array], Array]


class Operand(NamedTuple):
    product: Product
    """With a vector or a block of columns, in the solver's dtype."""
    kind: str = GENERAL
    nbytes: int = 0
    """What a product reads, if that is known."""
    diagonal: Array | None = None
    is_function: bool = False
    is_on_host: bool = False


NO_OPERAND = Operand(lambda x: x, IDENTITY)


def device_of(op: str, *arguments: Any) -> Device:
    """That of the arrays and the matrices among the arguments, or else the default."""
    matrices = [x.args[0] if isinstance(x, MatrixOperator) else x for x in arguments]
    return common_device(op, *[x.data if isinstance(x, Sparse) else x for x in matrices])


def operator_of(op: str, name: str, given: Any, order: int | None = None) -> LinearOperator:
    """With `order`, it must be square, and that large unless this is -1."""
    if len(shape := getattr(given, "shape", ())) > 2:
        raise ValueError(f"{op}: expected 2-D {name}, not shape {shape}")
    A = aslinearoperator(given)
    if order is not None and A.shape[0] != A.shape[1]:
        raise ValueError(f"{op}: expected square matrix {name}, not shape {A.shape}")
    if order not in (None, -1, A.shape[0]):
        raise ValueError(f"{op}: {name} has shape {A.shape}, and A {order, order}")
    return A


def working_dtype(device: Device, *given: Any, others: tuple[Any, ...] = ()) -> DType:
    """For operators and arrays. The `others` only make it complex. Any may be None."""
    dtypes = [floating(device, x.dtype) for x in given if x is not None and x.dtype is not None]
    is_complex = any(getattr(getattr(x, "dtype", None), "kind", "") == "c" for x in others)
    least = COMPLEX64 if is_complex else FLOAT32
    return promote(device, least, *dtypes or [floating(device, INT32)])


def vector_of(op: str, name: str, given: Any, length: int) -> Array:
    """From a vector or a column."""
    x = as_array(op, np.asarray(given) if isinstance(given, np.matrix) else given)
    if x.shape not in ((length,), (length, 1)):
        raise ValueError(f"{op}: {name} has shape {x.shape}, incompatible with A's {length}")
    return x if x.ndim == 1 else x[:, 0]


def limit_of(op: str, name: str, given: Any, default: int) -> int:
    """A limit on steps, which may be a whole float or infinite."""
    if isinstance(given, float) and (given.is_integer() or given == np.inf):
        given = int(min(given, sys.maxsize))
    return default if given is None else integer(op, name, given)


def diagonal_operand(diagonal: Array) -> Operand:
    """Its products are fused into the steps."""
    column = diagonal[:, None]
    return Operand(lambda x: (column if x.ndim > 1 else diagonal) * x, DIAGONAL, 0, diagonal)


def _of_matrix(op: str, matrix: Any, dtype: DType, is_adjoint: bool) -> Operand:
    if type(matrix) is Array:
        dense = converted(op, matrix.T.conj() if is_adjoint else matrix, dtype)
        return Operand(dense.__matmul__, nbytes=dense.nbytes)
    if matrix.dtype != dtype or (is_adjoint and dtype.kind == "c"):
        data = converted(op, matrix._stored()[0], dtype)
        matrix = matrix._with_data(data.conj() if is_adjoint else data)
    n = matrix.shape[0]
    if matrix.shape[1] == n == matrix.nnz and is_diagonal((rows := matrix._csr())[1]):
        return diagonal_operand(rows[0])
    nbytes = matrix.nnz * (dtype.itemsize + 4)
    return Operand(lambda x: dense_product(matrix, x, is_adjoint), nbytes=nbytes)


def prepared(op: str, A: LinearOperator | None, dtype: DType, is_adjoint: bool = False) -> Operand:
    """A matrix is converted once. None is the identity."""
    if A is None:
        return NO_OPERAND
    if isinstance(A, MatrixOperator):
        return _of_matrix(op, A.args[0], dtype, is_adjoint)
    of_vector, of_block = (A.rmatvec, A.rmatmat) if is_adjoint else (A.matvec, A.matmat)

    def product(x: Array) -> Array:
        y = of_vector(x) if x.ndim == 1 else of_block(x)
        if y.dtype.kind == "c" and dtype.kind != "c":
            raise TypeError(f"{op}: an operator gave {y.dtype}, but its dtype is {A.dtype}")
        return converted(op, y, dtype)

    return Operand(product, is_function=True, is_on_host=isinstance(A, HostOperator))


class System(NamedTuple):
    """`A @ x == b`, with a preconditioner, a first guess and its residual."""

    A: Operand
    M: Operand
    b: Array
    x: Array
    r: Array

    @property
    def operands(self) -> dict[str, Operand]:
        return {"A": self.A, "M": self.M}

    @property
    def vectors(self) -> dict[str, Array]:
        return {"b": self.b, "x": self.x, "r": self.r}


def system_of(op: str, A: Any, b: Any, x0: Any, M: Any) -> System:
    """On the default device."""
    A = operator_of(op, "A", A, -1)
    n = A.shape[0]
    M = None if M is None else operator_of(op, "M", M, n)
    if isinstance(x0, str) and x0 != "Mb":
        raise ValueError(f"{op}: x0 must be a vector or 'Mb', not {x0!r}")
    b = vector_of(op, "b", b, n)
    x = None if x0 is None or isinstance(x0, str) else vector_of(op, "x0", x0, n)
    dtype = working_dtype(b.device, A, b, others=(M, x))
    A, M, b = prepared(op, A, dtype), prepared(op, M, dtype), converted(op, b, dtype)
    if x0 is None:
        return System(A, M, b, xp.zeros(n, dtype), b)
    x = M.product(b) if x is None else converted(op, x, dtype)
    return System(A, M, b, x, b - A.product(x))


def tolerances(op: str, rtol: Any, atol: Any) -> dict[str, float]:
    if atol is None or isinstance(atol, str) or atol < 0:
        raise ValueError(f"{op}: atol must be a real number that is not negative, not {atol!r}")
    return {"rtol": float(rtol), "atol": float(atol)}
