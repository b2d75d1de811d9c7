"""Scales matrices by powers of two, which changes no digit."""

from xgpu._compiler.expression import Call, Node
from xgpu._compiler.view import View
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import INT32, NAMES, real_dtype


def matrix_exponents(entries: Node, like: View) -> View:
    """The exponent of each matrix's largest part: `maxexp` if it is not finite."""
    measure = "larger_exponent" if like.dtype.kind == "c" else "exponent"
    sizes = Call(f"{measure}_{NAMES[real_dtype(like.dtype)]}", INT32, (entries,))
    axes = like.ndim - 2, like.ndim - 1
    return reduce(like.target, "maximum", sizes, like.shape, axes, like.strides)


def shifted(entries: Node, exponents: Node) -> Node:
    """`entries * 2**exponents`, which must not overflow. It is zero where it would be subnormal."""
    shift = "shift_exponents" if entries.dtype.kind == "c" else "shift_exponent"
    return Call(f"{shift}_{NAMES[real_dtype(entries.dtype)]}", entries.dtype, (entries, exponents))


def restored(values: View, exponents: Node) -> Node:
    """The real `values * 2**exponents`, over the whole range."""
    return Call(f"scalbn_{NAMES[values.dtype]}", values.dtype, (values, exponents))
