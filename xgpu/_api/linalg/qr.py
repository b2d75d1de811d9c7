"""The QR factorisation."""

from functools import partial
from typing import Literal, NamedTuple, overload

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import one_of
from xgpu._api.linalg.matrices import matrices
from xgpu._api.operands import compute
from xgpu._compiler.map import assign, full
from xgpu._compiler.view import View
from xgpu._primitives.linalg.qr import factor
from xgpu._primitives.linalg.stacks import in_parts
from xgpu._runtime.dtypes import NDArray


class QRResult(NamedTuple):
    Q: Array
    R: Array


@overload
def qr(x: Array, /, *, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(x: Array, /, *, mode: Literal["r"]) -> Array: ...


def qr(x: Array, /, *, mode: Literal["reduced", "complete", "r"] = "reduced") -> QRResult | Array:
    """Q with orthonormal columns and upper triangular R, whose product is each matrix of `x`.

    For (..., m, n) and k = min(m, n), "reduced" gives (..., m, k) and (..., k, n), "complete"
    gives (..., m, m) and (..., m, n), and "r" gives the reduced R alone. R's diagonal is real,
    and of either sign.
    """
    one_of("qr", "mode", mode, ("reduced", "complete", "r"))
    x = matrices("qr", x)

    def kernel(a: View) -> View | tuple[View, View]:
        factors = factor(a)
        r = factors.r
        if mode == "r":
            return r
        if mode == "complete" and r.shape != a.shape:
            r = full(a.gpu, a.shape, 0, a.dtype)
            assign(r.slice(-2, None, a.shape[-1]), factors.r)
        return factors.q(mode == "complete"), r

    def host(a: NDArray) -> NDArray | tuple[NDArray, ...]:
        return np.linalg.qr(a, "r") if mode == "r" else tuple(np.linalg.qr(a, mode))

    result = compute("qr", partial(in_parts, kernel), host, x)
    return result if mode == "r" else QRResult(*result)
