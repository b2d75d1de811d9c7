"""What this chapter gives the namespace."""

from xgpu._api.shaping.indexing import put_along_axis, take, take_along_axis
from xgpu._api.shaping.manipulation import (
    broadcast_arrays,
    broadcast_shapes,
    broadcast_to,
    concat,
    expand_dims,
    flip,
    moveaxis,
    permute_dims,
    reshape,
    roll,
    squeeze,
    stack,
    tile,
    unstack,
)
from xgpu._api.shaping.rearranging import pad, swapaxes, transpose, unravel_index

__all__ = [
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "concat",
    "expand_dims",
    "flip",
    "moveaxis",
    "pad",
    "permute_dims",
    "put_along_axis",
    "reshape",
    "roll",
    "squeeze",
    "stack",
    "swapaxes",
    "take",
    "take_along_axis",
    "tile",
    "transpose",
    "unravel_index",
    "unstack",
]
