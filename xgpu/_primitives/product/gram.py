"""The product of matrices with their own transposes, of which only a triangle is computed."""

import numpy as np

from xgpu._compiler.expression import Position, call, compare
from xgpu._compiler.sweeps import stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._engine.tensors import Tensor
from xgpu._primitives.product import gemm
from xgpu._runtime.dtypes import FLOAT32, FLOAT64

# Below these, the terms that are saved do not repay the pass that fills the other triangle.
_MIN_SIDE, _MIN_DEPTH, _MIN_TERMS = 512, 256, 1 << 31


def is_gram(x1: Tensor, x2: Tensor) -> bool:
    """Whether `x2` is the transpose of the real `x1`, and both are large enough for `gram`."""
    left, right = x1._layout, x2._layout
    return (
        x1._contents is x2._contents
        and len(left.shape) > 1
        and left.shape[-2] >= _MIN_SIDE
        and left.shape[-1] >= _MIN_DEPTH
        and left.size * left.shape[-2] >= _MIN_TERMS
        and left.dtype in (FLOAT32, FLOAT64)
        and left.device is right.device
        and x1._view.mT.geometry == x2._view.geometry
    )


@primitive(lambda a: a @ a.mT, blas=True, size=lambda a: a.size * a.shape[-2])
def gram(a: View) -> View:
    """`a @ a.mT`, with the bits of `matmul`."""
    upper = View.empty(a.target, (*a.shape[:-1], a.shape[-2]), a.dtype)
    gemm.gemm(a, a.mT, upper, upper=True)
    is_known = compare("greater_equal", Position((-1, 1)), np.int32(0))
    return stored(a.target, call("where", is_known, upper, upper.mT), upper.shape)
