"""The indices of an image's elements, as arrays on its device."""

import xgpu as xp
from xgpu._api.array import Array
from xgpu._engine.devices import Device
from xgpu._runtime.dtypes import DType, Shape


def index_grids(shape: Shape, dtype: DType, device: Device) -> list[Array]:
    """For each axis, its indices in a shape that broadcasts along the others."""
    return [
        xp.arange(extent, dtype=dtype, device=device).reshape(extent, *[1] * len(shape[axis + 1 :]))
        for axis, extent in enumerate(shape)
    ]
