"""The public classes: four formats, each as an array and as a matrix."""

import opcode
import operator
import sys
from abc import ABCMeta
from types import FrameType, GenericAlias
from typing import Any, Self

import numpy as np
import scipy.sparse

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.foreign import NEVER_FOREIGN
from xgpu._api.outputs import into
from xgpu._runtime.dtypes import FLOAT32, FLOAT64, NDArray, Shape
from xgpu._scipy.sparse.arguments import constructed, is_scalar
from xgpu._scipy.sparse.arithmetic import Arithmetic
from xgpu._scipy.sparse.diagonals import identity_diagonals
from xgpu._scipy.sparse.indices import zeros

_OPERATORS = {
    "add": ("__add__", "__radd__"),
    "subtract": ("__sub__", "__rsub__"),
    "multiply": ("multiply", "__rmul__"),
    "divide": ("__truediv__", "__rtruediv__"),
    "matmul": ("__matmul__", "__rmatmul__"),
    "power": ("power", ""),
    "maximum": ("maximum", "maximum"),
    "minimum": ("minimum", "minimum"),
    "equal": ("__eq__", "__eq__"),
    "not_equal": ("__ne__", "__ne__"),
    "less": ("__lt__", "__gt__"),
    "less_equal": ("__le__", "__ge__"),
    "greater": ("__gt__", "__lt__"),
    "greater_equal": ("__ge__", "__le__"),
    "absolute": ("__abs__",),
    "negative": ("__neg__",),
}
"""The methods for one of NumPy's ufuncs, by the place of the sparse operand."""
_DEFERRING = {
    f"__{name}__" for name in ["matmul", "mul", "truediv", "eq", "ne", "lt", "le", "gt", "ge"]
}
_BINARY_OP = opcode.opmap["BINARY_OP"]


def _is_in_scipys_operator(frame: FrameType | None) -> bool:
    while frame is not None and frame.f_globals.get("__name__", "").startswith("scipy.sparse._"):
        if frame.f_code.co_name in _DEFERRING:
            return True
        frame = frame.f_back
    return False


def _index_array(place: int, doc: str) -> Any:
    def read(self: Arithmetic) -> Array:
        return self._index_arrays()[place]

    def replace(self: Arithmetic, value: Any) -> None:
        self._replace_index_array(place, value)

    return property(read, replace, doc=doc)


class _Format(Arithmetic):
    """How a matrix is made, copied and printed, and what NumPy makes of it."""

    maxprint = 50

    def __init__(
        self,
        arg1: Any,
        shape: Any = None,
        dtype: Any = None,
        copy: bool = False,
        *,
        maxprint: int | None = None,
    ) -> None:
        self._become(constructed(type(self), arg1, shape, dtype, copy))
        if maxprint is not None:
            self.maxprint = maxprint

    def __init_subclass__(cls) -> None:
        # Its `__array_ufunc__` would otherwise send each function that is given one to the host.
        NEVER_FOREIGN.add(cls)

    def __class_getitem__(cls, parameters: Any) -> GenericAlias:
        return GenericAlias(cls, parameters)

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._arguments(), self._shape, None, True)

    def __repr__(self) -> str:
        try:
            count = f"with {self.nnz} stored elements"
        except ValueError:
            count = "malformed"
        return (
            f"<{self._op} of shape {self._shape} and dtype {self.dtype}, {count}, on {self.device}>"
        )

    def __str__(self) -> str:
        data, entries = self._entries()
        half = self.maxprint // 2
        is_cut = data.size > self.maxprint
        parts = [slice(half), slice(data.size - half, None)] if is_cut else [slice(None)]

        def lines(part: slice) -> str:
            places = zip(*[x[part].tolist() for x in entries.arrays[-self.ndim :]], strict=True)
            pairs = zip(places, np.asarray(data[part]), strict=True)
            return "".join([f"\n  {place}\t{value!s}" for place, value in pairs])

        return repr(self) + "\n  ...".join(map(lines, parts))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        if _is_in_scipys_operator(sys._getframe(1)):
            return np.empty((), object)  # It then leaves the work to the other operand.
        raise TypeError(
            f"a {self._op} of xgpu is not a dense array, nor one of SciPy's matrices; "
            "use .toarray() for the one, and .get() for the other"
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        place = next((place for place, x in enumerate(inputs) if x is self), None)
        names = _OPERATORS.get(ufunc.__name__, (ufunc.__name__, ""))
        (out,) = options.pop("out", (None,))[:1]
        if method != "__call__" or options or place is None or not hasattr(self, names[place]):
            return NotImplemented
        if names[place] == "__rmul__" and not self._is_array and not is_scalar(inputs[0]):
            # NumPy makes this same call for `x * A`, which is the matrix product.
            caller = sys._getframe(1)
            if caller.f_code.co_code[caller.f_lasti] != _BINARY_OP:
                raise TypeError("multiply: for a sparse matrix A, write x @ A or A.multiply(x)")
        result = getattr(self, names[place])(*inputs[:place], *inputs[place + 1 :])
        if out is None or result is NotImplemented:
            return result
        return into(ufunc.__name__, out, result if type(result) is Array else result.toarray())


class _Compressed(_Format):
    indices: Array = _index_array(0, "The column of each value in CSR, and its row in CSC.")
    indptr: Array = _index_array(1, "Where each row of CSR, or column of CSC, starts.")

    @property
    def has_sorted_indices(self) -> bool:
        """Whether the indices of each row, or column, are in order. Setting it has no effect."""
        return self._lines().pattern.is_sorted

    @has_sorted_indices.setter
    def has_sorted_indices(self, value: bool) -> None:
        """A wrong promise would give wrong results, so none is taken."""

    def sort_indices(self) -> None:
        """Puts the indices of each row, or column, in order, in place."""
        self._change(*self._lines().sorted(), self._is_flipped)

    def sorted_indices(self) -> Self:
        """A copy whose indices are in order."""
        return self._like(*self._lines().sorted(), self._is_flipped)

    def prune(self) -> None:
        """Drops any spare room after the last entry."""
        data, pattern = self._stored()
        if data is not self._data:
            self._become(self._like(data, pattern, self._is_flipped))

    def check_format(self, full_check: bool = True) -> None:
        """Raises `ValueError` if the matrix is malformed, as any use of it would."""
        self._stored()


class _Csr(_Compressed):
    format = "csr"


class _Csc(_Compressed):
    format = "csc"


class _Coo(_Format):
    format = "coo"
    col: Array = _index_array(-1, "The column of each value.")

    @property
    def row(self) -> Array:
        """The row of each value."""
        if self.ndim == 1:
            return xp.broadcast_to(zeros(1, self.device), (self.nnz,))
        return self._index_arrays()[0]

    @row.setter
    def row(self, value: Any) -> None:
        self._require_2d("row")
        self._replace_index_array(0, value)

    @property
    def coords(self) -> tuple[Array, ...]:
        """The index of each value along each axis."""
        return tuple(self._index_arrays())

    @coords.setter
    def coords(self, arrays: Any) -> None:
        if len(arrays) != self.ndim:
            raise ValueError(f"{self._op}: {len(arrays)} index arrays do not fit {self._shape}")
        for place, value in enumerate(arrays):
            self._replace_index_array(place, value)

    def tensordot(self, other: Any, axes: Any = 2) -> Any:
        """SciPy's sum of products over some axes, as a fallback."""
        return self._in_scipy("tensordot", other, axes)


class _Dia(_Format):
    format = "dia"
    offsets: Array = _index_array(0, "How far above the main diagonal each row of `data` lies.")


class sparray(Arithmetic, metaclass=ABCMeta):
    """The base of the sparse arrays, for which `*` and `**` are elementwise."""

    _is_array = True

    def __mul__(self, other: Any) -> Any:
        return self.multiply(other)

    def __rmul__(self, other: Any) -> Any:
        return self.multiply(other)

    def __pow__(self, n: Any) -> Self:
        return self.power(n)

    @property
    def mT(self) -> Any:
        """The transpose of a 2-D array."""
        self._require_2d("mT")
        return self.T


class spmatrix(Arithmetic, metaclass=ABCMeta):
    """The base of the sparse matrices, for which `*` and `**` are matrix products."""

    _is_array = False

    def __mul__(self, other: Any) -> Any:
        return self._scaled(other) if is_scalar(other) else self.__matmul__(other)

    def __rmul__(self, other: Any) -> Any:
        return self._scaled(other) if is_scalar(other) else self.__rmatmul__(other)

    def __pow__(self, n: Any) -> Any:
        if self._shape[0] != self._shape[1]:
            raise TypeError(f"pow: the matrix is not square: {self._shape}")
        if not is_scalar(n) or n != int(n.real) or n < 0:
            raise ValueError(f"pow: the exponent must be an integer of 0 or more, not {n!r}")
        if not (n := int(n)):
            return self._of(*identity_diagonals(self._grid, 0, self.dtype, self.device))
        result = self
        for bit in f"{n:b}"[1:]:
            result = result @ result @ self if bit == "1" else result @ result
        return self.copy() if n == 1 else result

    @property
    def shape(self) -> Shape:
        return self._shape

    @shape.setter
    def shape(self, shape: Shape) -> None:
        self.set_shape(shape)

    def set_shape(self, shape: Shape) -> None:
        """`reshape`, in place and in the same format."""
        self._become(self.reshape(shape).asformat(self.format))

    def get_shape(self) -> Shape:
        """The same as `shape`."""
        return self._shape

    def getformat(self) -> str:
        """The same as `format`."""
        return self.format

    def getH(self) -> Any:
        """The conjugate transpose."""
        return self.T.conjugate()

    def getrow(self, i: int) -> Any:
        """One row, as CSR."""
        return self[operator.index(i), :].tocsr()

    def getcol(self, j: int) -> Any:
        """One column, as CSC if this is, and else as CSR."""
        column = self[:, operator.index(j)]
        return column if self.format == "csc" else column.tocsr()

    def asfptype(self) -> Self:
        """In the narrowest floating-point dtype that holds the values."""
        if self.dtype.kind in "fc":
            return self
        return self.astype(FLOAT32 if np.can_cast(self.dtype, FLOAT32) else FLOAT64)


# The formats that only SciPy has are among the names of `xgpu.scipy.sparse` too.
sparray.register(scipy.sparse.sparray)
spmatrix.register(scipy.sparse.spmatrix)


class csr_array(sparray, _Csr):
    """A sparse array by rows, for products and for the selection of rows.

    It is made from a dense or a sparse matrix, a shape, `(data, (row, col))`, whose duplicates are
    summed, or `(data, indices, indptr)`.

    >>> from xgpu.scipy import sparse
    >>> sparse.csr_array(([1, 2, 3], ([0, 1, 1], [2, 0, 0]))).toarray().tolist()
    [[0, 0, 1], [5, 0, 0]]
    """


class csc_array(sparray, _Csc):
    """A sparse array by columns. It is made as a `csr_array` is."""


class coo_array(sparray, _Coo):
    """A sparse array as triplets, which may repeat a place and are then summed.

    It is made from a dense or a sparse matrix, a shape, or `(data, (row, col))`.
    """


class dia_array(sparray, _Dia):
    """A sparse array by diagonals.

    It is made from a dense or a sparse matrix, a shape, or `(data, offsets)` with a `shape`.
    """


class csr_matrix(spmatrix, _Csr):
    """A `csr_array` that is always 2-D, and whose `*` is the matrix product."""


class csc_matrix(spmatrix, _Csc):
    """A `csc_array` whose `*` is the matrix product."""


class coo_matrix(spmatrix, _Coo):
    """A `coo_array` that is always 2-D, and whose `*` is the matrix product."""


class dia_matrix(spmatrix, _Dia):
    """A `dia_array` whose `*` is the matrix product."""
