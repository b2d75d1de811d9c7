"""The zeta functions and `polygamma`, which SciPy does not offer as ufuncs."""

from typing import Any

from xgpu._api.arithmetic import calls
from xgpu._api.arithmetic.operations import FLOATING, REAL_FLOATING, Operation
from xgpu._api.arithmetic.operators import apply, operand_of
from xgpu._api.array import Array
from xgpu._api.operands import as_0d, as_arrays, common_device
from xgpu._api.special.ufuncs import row_of, scipy_function


def _host_hurwitz(x: Any, q: Any) -> Any:
    # Promotion has made `q` complex along with `x`.
    return scipy_function("zeta")(x, q if q.imag.any() else q.real)


def _host_polygamma(n: Any, x: Any) -> Any:
    # In float32, SciPy's factorial would overflow before the result does.
    return scipy_function("polygamma")(n.astype(float), x.astype(float)).astype(x.dtype)


_RIEMANN = row_of("zeta", FLOATING, "riemann_zeta")
_HURWITZ = Operation("zeta", FLOATING, _host_hurwitz, function="hurwitz_zeta", takes_float16=False)
_POLYGAMMA = Operation("polygamma", REAL_FLOATING, _host_polygamma, takes_float16=False)


def zeta(x: Any, q: Any = None, out: Any = None) -> Array:
    """The sum of `(k + q) ** -x` over k >= 0: Hurwitz's zeta function, or Riemann's without `q`.

    The result is a new array, or `out`. A complex `x` has no kernel, and falls back to the host.
    """
    row, given = (_RIEMANN, (x,)) if q is None else (_HURWITZ, (x, q))
    if out is None:
        return apply(row, *given)
    device = common_device("zeta", *given, out)
    operands = [operand_of("zeta", value, device) for value in given]
    result: Array = calls.write(row, device, operands, out, None, "same_kind")
    return result


def polygamma(n: Any, x: Any) -> Array:
    """The derivative of order `n` of `digamma` at `x`.

    As in SciPy, the dtype is that of `n` and `x` as arrays, so a Python int makes it float64.
    """
    return as_0d(apply(_POLYGAMMA, *as_arrays("polygamma", n, x)))
