"""Special functions with SciPy's names and semantics. SciPy calls these for xgpu arrays."""

from typing import Any

from xgpu._api.arithmetic.operations import FLOATING, REAL_FLOATING, Operation
from xgpu._api.arithmetic.operators import apply
from xgpu._api.array import Array
from xgpu._api.operands import Scalar

__all__ = ["erf", "erfc", "expit", "gammaln", "logit", "ndtr", "xlogy"]


def _row(name: str, kinds: str) -> Operation:
    def host(*arrays: Any) -> Any:
        # Only the host path needs SciPy, which is not a dependency.
        import scipy.special

        return getattr(scipy.special, name)(*arrays)

    return Operation(name, kinds, host, takes_float16=False)


_ROWS = {
    row.name: row
    for row in [
        _row("erf", FLOATING),
        _row("erfc", FLOATING),
        _row("expit", REAL_FLOATING),
        _row("gammaln", REAL_FLOATING),
        _row("logit", REAL_FLOATING),
        _row("ndtr", FLOATING),
        _row("xlogy", FLOATING),
    ]
}


def erf(x: Array, /) -> Array:
    """The error function. Complex arguments have no kernel, and fall back to the host."""
    return apply(_ROWS["erf"], x)


def erfc(x: Array, /) -> Array:
    """`1 - erf(x)`, accurate in the tail. Complex arguments fall back to the host."""
    return apply(_ROWS["erfc"], x)


def expit(x: Array, /) -> Array:
    """The logistic function, `1 / (1 + exp(-x))`."""
    return apply(_ROWS["expit"], x)


def gammaln(x: Array, /) -> Array:
    """The logarithm of the absolute value of the gamma function."""
    return apply(_ROWS["gammaln"], x)


def logit(x: Array, /) -> Array:
    """`log(x / (1 - x))`, the inverse of `expit`."""
    return apply(_ROWS["logit"], x)


def ndtr(x: Array, /) -> Array:
    """The standard normal distribution function. Complex arguments fall back to the host."""
    return apply(_ROWS["ndtr"], x)


def xlogy(x: Array | Scalar, y: Array | Scalar, /) -> Array:
    """`x * log(y)`, but 0 where `x` is 0 and `y` is not NaN."""
    return apply(_ROWS["xlogy"], x, y)
