"""The orthonormal vectors of `gmres` and `eigsh`, which stay on the device."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import as_array, compute
from xgpu._compiler.view import ceil_div
from xgpu._engine.devices import default_device
from xgpu._engine.host import values_of
from xgpu._engine.host_calls import on_host
from xgpu._engine.placement import is_small
from xgpu._primitives.krylov.basis import HOST_FACTOR, append, combine, extend, project, restart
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
        shape, device = (count, self._images + padded + 4 * ceil_div(count, 2)), default_device()
        if is_small((prod(shape) // HOST_FACTOR,)):
            self.store = on_host(Array, device, np.zeros(shape, dtype))
        else:
            self.store = xp.empty(shape, dtype)
        self.vectors = self.store[:, :n]

    def put(self, row: int, w: Array, first: int = 0) -> None:
        """Makes `w` orthonormal to the earlier rows. It is nearly so to those before `first`."""
        op, store, passes = self._op, self.store, []
        if row and self._B is None:
            compute(op, extend, store, row, w, first)
            return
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
        return compute(self._op, combine, self.store, on_device(weights, self.store), self._n)

    def restart(self, weights: NDArray) -> None:
        """Replaces the first vectors by orthonormal sums of them, which the next one follows."""
        given = on_device(weights, self.store)
        compute(self._op, restart, self.store, given, self._n, self._images)
