"""The bits of bytes, a whole byte at a time."""

import numpy as np

from xgpu._compiler.expression import call
from xgpu._compiler.sweeps import stored
from xgpu._compiler.view import View, checked_size, contiguous_strides
from xgpu._engine.primitive import primitive
from xgpu._runtime.dtypes import UINT8, UINT64


@primitive(lambda x, order: np.unpackbits(x, -1, bitorder=order))
def unpacked(x: View, order: str) -> View:
    """Along the last axis. The eight results of a byte are stored as one integer."""
    shape = (*x.shape[:-1], 8 * x.shape[-1])
    checked_size(shape)
    words = stored(x.target, call(f"{order}_bits", x, dtype=UINT64), x.shape)
    return View(words.base, UINT8, shape, contiguous_strides(shape))
