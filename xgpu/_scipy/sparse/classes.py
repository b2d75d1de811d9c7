"""The public classes: four formats, each as an array and as a matrix."""

from typing import Any

from xgpu._api.array import Array
from xgpu._scipy.sparse.arguments import constructed
from xgpu._scipy.sparse.base import Sparse


def _index_array(place: int, doc: str) -> Any:
    def read(self: Sparse) -> Array:
        return self._index_arrays()[place]

    def replace(self: Sparse, value: Any) -> None:
        self._replace_index_array(place, value)

    return property(read, replace, doc=doc)


class _Format(Sparse):
    __array_ufunc__ = None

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


class _Compressed(_Format):
    indices: Array = _index_array(0, "The column of each value in CSR, and its row in CSC.")
    indptr: Array = _index_array(1, "Where each row of CSR, or column of CSC, starts.")


class _Coo(_Format):
    format = "coo"
    row: Array = _index_array(0, "The row of each value.")
    col: Array = _index_array(-1, "The column of each value.")


class _Dia(_Format):
    format = "dia"
    offsets: Array = _index_array(0, "How far above the main diagonal each row of `data` lies.")


class sparray:
    """The base of the sparse arrays."""

    _is_array = True


class spmatrix:
    """The base of the sparse matrices."""

    _is_array = False


class csr_array(sparray, _Compressed):
    """A sparse array."""

    format = "csr"


class csr_matrix(spmatrix, _Compressed):
    """A sparse matrix."""

    format = "csr"


class csc_array(sparray, _Compressed):
    """A sparse array."""

    format = "csc"


class csc_matrix(spmatrix, _Compressed):
    """A sparse matrix."""

    format = "csc"


class coo_array(sparray, _Coo):
    """A sparse array."""

    format = "coo"


class coo_matrix(spmatrix, _Coo):
    """A sparse matrix."""

    format = "coo"


class dia_array(sparray, _Dia):
    """A sparse array."""

    format = "dia"


class dia_matrix(spmatrix, _Dia):
    """A sparse matrix."""

    format = "dia"
