"""The orthonormal vectors of `gmres` and `eigsh`, which stay on the device."""

from typing import Any, NamedTuple

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import as_array, compute
from xgpu._compiler.view import ceil_div
from xgpu._engine.host import values_of
from xgpu._primitives.krylov.basis import append, project
from xgpu._runtime.dtypes import DType, NDArray
from xgpu._scipy.sparse_linalg.operands import Product


def on_device(values: Any, like: Array) -> Array:
    """Coefficients from the host, in the dtype of the array that they combine."""
    return as_array("coefficients", np.ascontiguousarray(values, like.dtype), like.device)


class Notes(NamedTuple):
    """How some vectors were made, with a row for each."""

    lengths: NDArray
    """Of what was left by the earlier vectors."""
    coefficients: NDArray
    corrections: NDArray
    """The length of what the second pass took away."""


class Basis:
    """Room for `count` vectors of `n` elements. `B` is the matrix of the inner product."""

    def __init__(self, op: str, count: int, n: int, dtype: DType, B: Product | None = None) -> None:
        self._op, self._count, self._n, self._B = op, count, n, B
        padded = 4 * ceil_div(n, 4)  # Kernels read aligned rows four elements at a time.
        self._images = 0 if B is None else padded
        self._end = self._images + padded
        self.store = xp.empty((count, self._end + 4 * ceil_div(count, 2)), dtype)
        self.vectors = self.store[:, :n]

    def put(self, row: int, w: Array, first: int = 0) -> None:
        """Makes `w` orthonormal to the earlier rows. It is nearly so to those before `first`."""
        op, store, passes = self._op, self.store, []
        if row:
            w, *passes = compute(op, project, store, w, first, row, self._images)
        compute(op, append, store, row, w, self._B and self._B(w), self._images, *passes)

    def notes(self, start: int, stop: int) -> Notes:
        """This waits for the device."""
        count = self._count
        values = values_of(self.store[start:stop, -2 * count :], may_keep=False)
        values = values.astype(np.promote_types(values.dtype, np.float64))
        first, second = values[:, : count - 1], values[:, count:-1]
        with np.errstate(all="ignore"):
            return Notes(values[:, -1].real, first + second, np.linalg.norm(second, axis=1))

    def combined(self, weights: NDArray) -> Array:
        """Sums of the first vectors: one, or one for each row of `weights`."""
        return on_device(weights, self.store) @ self.vectors[: weights.shape[-1]]

    def restart(self, weights: NDArray) -> None:
        """Replaces the first vectors by orthonormal sums of them."""
        count, old = weights.shape
        for start in {0, self._images}:
            part = self.store[:, start : start + self._n]
            part[:count] = on_device(weights, part) @ part[:old]

    def move(self, row: int, new_row: int) -> None:
        self.store[new_row] = self.store[row]
