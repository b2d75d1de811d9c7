"""The QR factorisation."""

from typing import Literal, NamedTuple, overload

from xgpu._api.array import Array
from xgpu._api.checks import one_of
from xgpu._api.linalg.matrices import matrices
from xgpu._api.operands import compute
from xgpu._primitives.linalg.decompositions import qr_factors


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
    result = compute("qr", qr_factors, x, mode)
    return result if mode == "r" else QRResult(*result)
