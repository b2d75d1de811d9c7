"""The QR factorisation."""

from typing import Any, Literal, NamedTuple, overload

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import one_of
from xgpu._api.linalg.matrices import matrices
from xgpu._api.operands import compute, compute_on_host
from xgpu._primitives.linalg.decompositions import qr_factors


class QRResult(NamedTuple):
    """What `qr` gives: `Q` with orthonormal columns, and the upper triangular `R`."""

    Q: Array
    R: Array


@overload
def qr(a: Any, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(a: Any, mode: Literal["r"]) -> Array: ...
@overload
def qr(a: Any, mode: Literal["raw"]) -> tuple[Array, Array]: ...


def qr(a: Any, mode: str = "reduced") -> Any:
    """Q with orthonormal columns and upper triangular R, whose product is each matrix of `a`.

    For (..., m, n) and k = min(m, n), the `mode` "reduced" gives (..., m, k) and (..., k, n),
    "complete" gives (..., m, m) and (..., m, n), and "r" gives the reduced R alone. R's diagonal is
    real, and its signs may differ from NumPy's. "raw" gives LAPACK's reflectors, from the host.
    """
    one_of("qr", "mode", mode, ("reduced", "complete", "r", "raw"))
    x = matrices("qr", a)
    if mode == "raw":
        return compute_on_host("qr", lambda pages: np.linalg.qr(pages, "raw"), x)
    result = compute("qr", qr_factors, x, mode)
    return result if mode == "r" else QRResult(*result)
