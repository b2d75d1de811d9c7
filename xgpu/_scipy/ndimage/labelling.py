"""Numbers the connected regions of an image."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import compute, converted
from xgpu._primitives.regions.components import components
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
