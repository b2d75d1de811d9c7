"""Numbers the connected regions of an image, and finds where each number is."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import integer
from xgpu._api.operands import compute, converted
from xgpu._primitives.regions.components import components
from xgpu._primitives.regions.extremes import bounding_boxes
from xgpu._runtime.dtypes import BOOL, INT32, DType, NDArray
from xgpu._scipy.operands import host_values, into_output, operands


@cache
def _faces(rank: int) -> NDArray:
    return np.asarray(ndimage.generate_binary_structure(rank, 1))


def labelled(op: str, x: Array, structure: NDArray) -> tuple[Array, Array]:
    """The int32 labels of what is not zero, and their count, with no read.

    `structure` is symmetric and bool, with an extent of 3 on each axis.
    """
    mask = converted(op, x, BOOL)
    if x.ndim == 0 or x.size == 0:
        return xp.asarray(mask, dtype=INT32), xp.sum(mask, dtype=INT32)
    return compute(op, components, mask, structure.tobytes())


def _greatest_label(dtype: DType) -> int:
    if dtype.kind in "fc":
        return 2 << np.finfo(dtype).nmant
    return 1 if dtype.kind == "b" else np.iinfo(dtype).max


def label(input: ArrayLike, structure: ArrayLike | None = None, output: Any = None) -> Any:
    """Numbers the connected regions of elements that are not zero, from 1, in C order.

    It gives the labels and their count, or only the count if `output` is an array. `structure`
    says which neighbours are connected; by default those that share a face. It waits for the count.
    """
    op = "label"
    (x,) = operands(op, input, beside=output)
    if x.dtype.kind == "c":
        raise TypeError(f"{op}: Complex type not supported")
    joined = _faces(x.ndim) if structure is None else host_values(structure, bool)
    if joined.ndim != x.ndim:
        raise RuntimeError(f"{op}: structure and input must have equal rank")
    if joined.shape != (3,) * x.ndim:
        raise ValueError(f"{op}: structure dimensions must be equal to 3, not {joined.shape}")
    is_given = isinstance(output, Array | np.ndarray)
    if is_given and output.shape != x.shape:
        raise ValueError(f"{op}: output shape not correct: {output.shape}, not {x.shape}")
    if x.size and joined.tobytes() != joined.tobytes()[::-1]:
        raise AssertionError(f"{op}: Structuring element is not symmetric")
    dtype = output.dtype if is_given else INT32 if output is None else np.dtype(output)
    labels, total = labelled(op, x, joined)
    count = int(total)
    if count > _greatest_label(dtype):
        raise RuntimeError(f"{op}: insufficient bit-depth in requested output type {dtype}")
    if not is_given:
        return xp.asarray(labels, dtype=dtype), count
    into_output(op, output, labels)
    return count


def find_objects(input: ArrayLike, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """For each label from 1 to `max_label` or the greatest: the slices around it, or None.

    It waits for the device.
    """
    op = "find_objects"
    (x,) = operands(op, input)
    if x.dtype.kind == "c":
        raise TypeError(f"{op}: Complex type not supported")
    if max_label < 1 and x.size and x.dtype.kind not in "iu":
        raise TypeError(f"{op}: labels of {x.dtype} cannot be interpreted as an integer")
    count = int(xp.max(x)) if max_label < 1 else integer(op, "max_label", max_label)
    if count < 1 or not x.size:
        return [None] * count
    if not np.can_cast(x.dtype, INT32):
        x = xp.where((x >= 1) & (x < count + 1), x, 0)
    labels = xp.atleast_1d(converted(op, x, INT32))
    ends = host_values(compute(op, bounding_boxes, labels, count)).transpose(1, 2, 0).tolist()
    boxes = zip(*[map(slice, starts, stops) for starts, stops in ends], strict=True)
    return [box[: x.ndim] if box[0].stop else None for box in boxes]


def value_indices(arr: ArrayLike, *, ignore_value: Any = None) -> dict[Any, tuple[Array, ...]]:
    """For each value of an integer array but `ignore_value`: where it is, as `nonzero` gives it.

    It waits for the device.
    """
    op = "value_indices"
    (x,) = operands(op, arr)
    if x.dtype.kind not in "iu":
        raise ValueError(f"{op}: Parameter 'arr' must be an integer array, not one of {x.dtype}")
    flat = x.reshape(-1)
    values, counts = map(host_values, xp.unique(flat, return_counts=True))
    places = xp.unravel_index(xp.argsort(flat, stable=True), x.shape) if x.ndim and x.size else ()
    ignored = None if ignore_value is None else host_values(ignore_value).astype(x.dtype)
    return {
        value: tuple([place[stop - count : stop] for place in places])
        for value, count, stop in zip(
            values, counts.tolist(), counts.cumsum().tolist(), strict=True
        )
        if value != ignored
    }
