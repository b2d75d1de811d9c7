"""Distance transforms: how far each element is from the nearest zero, and which zero that is."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import bounded, compute, converted
from xgpu._engine.devices import narrow
from xgpu._primitives.regions.distances import far, nearest_false
from xgpu._runtime.dtypes import BOOL, FLOAT64, INT32, UINT32, DType, NDArray
from xgpu._scipy.ndimage.grids import index_grids
from xgpu._scipy.ndimage.windows import per_axis
from xgpu._scipy.operands import host_values, into_output, operands

_CHAMFERS = {"chessboard": "chessboard"} | dict.fromkeys(
    ["taxicab", "cityblock", "manhattan"], "taxicab"
)
# How many steps of a propagation are taken between two looks at whether it has settled.
_STEPS = 4
_UNREACHED = 2**31 - 2


class _Results:
    """Checks what a transform is asked for, and hands that over."""

    def __init__(self, op: str, input: Any, wanted: Sequence[bool], given: Sequence[Any]) -> None:
        self.op, self.wanted, self.given = op, wanted, given
        faults = [
            f"return_{name} must be True if {name} is supplied"
            for name, is_wanted, out in zip(("distances", "indices"), wanted, given, strict=True)
            if out is not None and not is_wanted
        ]
        if not any(wanted):
            faults.insert(0, "at least one of return_distances/return_indices must be True")
        if faults:
            raise RuntimeError(f"{op}: {', '.join(faults)}")
        (x,) = operands(op, input, beside=given[0] if given[1] is None else given[1])
        self.mask, self.is_placed = converted(op, x, BOOL), bool(wanted[1])

    def check(self, dtype: DType, error: type[Exception] = RuntimeError) -> None:
        shape = self.mask.shape
        forms = ("distances", dtype, shape), ("indices", INT32, (len(shape), *shape))
        for out, (name, kind, extents) in zip(self.given, forms, strict=True):
            if out is not None and out.shape != extents:
                raise error(f"{self.op}: {name} array has wrong shape: {out.shape}, not {extents}")
            if out is not None and out.dtype != kind:
                raise error(f"{self.op}: {name} array must be {kind}, not {out.dtype}")

    def give(self, *results: Any) -> Any:
        new = []
        for result, is_wanted, out in zip(results, self.wanted, self.given, strict=False):
            if out is not None:
                into_output(self.op, out, result)
            elif is_wanted:
                new.append(result)
        return tuple(new) if len(new) > 1 else new[0] if new else None


def _nearest(
    results: _Results, metric: str, last: bool, is_placed: bool, spacing: Sequence[Any] = ()
) -> tuple[Array, ...]:
    """The results of `nearest_false`, for a mask of any shape."""
    mask, dtype = results.mask, spacing[0].dtype if spacing else UINT32
    if mask.size and mask.ndim:
        return compute(results.op, nearest_false, mask, metric, dtype, last, is_placed, *spacing)
    places = xp.zeros((mask.ndim, *mask.shape), dtype=INT32, device=mask.device)
    return mask * far(dtype), places


def _spacing(op: str, sampling: Any, mask: Array) -> tuple[Any, ...]:
    """For each axis; or none, if the squares of the distances can be counted in 32 bits."""
    steps = [abs(float(x)) for x in per_axis(op, 1 if sampling is None else sampling, mask.ndim)]
    if steps == [1] * mask.ndim and sum([n * n for n in mask.shape]) < far(UINT32):
        return ()
    return tuple(map(narrow(mask.device, FLOAT64).type, steps))


def distance_transform_edt(
    input: ArrayLike,
    sampling: ArrayLike | None = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """The Euclidean distance to the nearest zero, as float64, and that zero's int32 indices.

    `sampling` is the spacing of the elements, or that along each axis. A result for which
    `distances` or `indices` gives an array is written there, and not returned.
    """
    op = "distance_transform_edt"
    results = _Results(op, input, (return_distances, return_indices), (distances, indices))
    mask = results.mask = xp.atleast_1d(results.mask)
    results.check(double := narrow(mask.device, FLOAT64))
    spacing = _spacing(op, sampling, mask)
    costs, *places = _nearest(results, "euclidean", False, results.is_placed, spacing)
    # With no zero at all, SciPy measures from just before the first element.
    is_found, corner = costs < far(costs.dtype), [-1] + [0] * (mask.ndim - 1)
    grids = index_grids(mask.shape, costs.dtype, mask.device)
    sides = zip(grids, corner, spacing or [1] * mask.ndim, strict=True)
    unfound = sum([xp.square((grid + -start) * step) for grid, start, step in sides])
    if results.is_placed:
        nowhere = np.array(corner, INT32).reshape(-1, *[1] * mask.ndim)
        places = [xp.where(is_found, places[0], nowhere)]
    return results.give(xp.sqrt(xp.where(is_found, costs, unfound).astype(double)), *places)


def _neighbours(values: Array, steps: NDArray, outside: int) -> list[Array]:
    """For each step, the element that lies that far from each."""
    padded = xp.pad(values, 1, constant_values=outside)
    return [
        padded[tuple([slice(1 + k, 1 + k + n) for k, n in zip(step, values.shape, strict=True)])]
        for step in steps.tolist()
    ]


def _settled(values: Array, improve: Any) -> Array:
    """Applies a function until it changes nothing."""
    while True:
        for _ in range(_STEPS):
            before, values = values, improve(values)
        if not xp.any(before != values):
            return values


def _positions(mask: Array) -> Array:
    return xp.arange(mask.size, dtype=INT32, device=mask.device).reshape(mask.shape)


def _unravelled(positions: Array) -> Array:
    shape = positions.shape
    return xp.stack([positions // prod(shape[k + 1 :]) % n for k, n in enumerate(shape)])


def _chamfer(lengths: Array, sources: Array, steps: NDArray) -> tuple[Array, Array]:
    """What a sweep of the image gives, in which each element looks at its earlier neighbours.

    An element takes the source of the first neighbour that shortens its length the most.
    """

    def shortened(lengths: Array) -> Array:
        for neighbour in _neighbours(lengths, steps, _UNREACHED):
            lengths = xp.minimum(lengths, neighbour + 1)
        return lengths

    best, own = _settled(lengths, shortened), _positions(lengths)
    links = own
    pairs = zip(_neighbours(best, steps, _UNREACHED), _neighbours(own, steps, 0), strict=True)
    for length, position in reversed(list(pairs)):
        links = xp.where((length + 1 == best) & (best < lengths), position, links)
    last = own.size - 1
    links = _settled(links.reshape(-1), lambda links: links[bounded(links, 0, last)])
    return best, sources.reshape(-1)[bounded(links, 0, last)].reshape(own.shape)


def distance_transform_cdt(
    input: ArrayLike,
    metric: str | ArrayLike = "chessboard",
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """The number of steps to the nearest zero, as int32; or -1 if there is none.

    The metric is "chessboard", "taxicab", or a structure that marks the steps. With a structure
    or with indices, its time grows with the greatest distance, and it waits for the device.
    The other arguments are those of `distance_transform_edt`.
    """
    op = "distance_transform_cdt"
    results = _Results(op, input, (return_distances, return_indices), (distances, indices))
    results.check(INT32, ValueError)
    mask = results.mask
    if isinstance(metric, str):
        if metric not in _CHAMFERS:
            raise ValueError(f"{op}: invalid metric provided: {metric!r}")
        name = _CHAMFERS[metric]
        if not (results.is_placed and mask.size and mask.ndim):
            costs, *places = _nearest(results, name, False, False)
            return results.give(costs.astype(INT32), *places)
        metric = ndimage.generate_binary_structure(mask.ndim, 1 if name == "taxicab" else mask.ndim)
    structure = host_values(metric, bool)
    if structure.shape != (3,) * mask.ndim:
        raise ValueError(f"{op}: metric sizes must be equal to 3, not {structure.shape}")
    steps = np.argwhere(structure)[: structure.ravel()[: structure.size // 2].sum()] - 1
    lengths, sources = mask * np.int32(_UNREACHED), _positions(mask)
    for direction in (1, -1) if mask.size else ():
        lengths, sources = _chamfer(lengths, sources, direction * steps)
    return results.give(xp.where(lengths == _UNREACHED, -1, lengths), _unravelled(sources))


def _last_in_reach(lengths: Array) -> Array:
    """The position of the last zero at each element's chessboard distance, or -1."""
    steps = np.argwhere(np.ones((3,) * lengths.ndim)) - 1
    around = _neighbours(lengths, steps, -2)

    def spread(found: Array) -> Array:
        for length, position in zip(around, _neighbours(found, steps, -1), strict=True):
            found = xp.where(length + 1 == lengths, xp.maximum(found, position), found)
        return found

    return _settled(xp.where(lengths == 0, _positions(lengths), -1), spread)


def distance_transform_bf(
    input: ArrayLike,
    metric: str = "euclidean",
    sampling: ArrayLike | None = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """The distance to the nearest zero: "euclidean" (float64), "taxicab" or "chessboard".

    Of equally near zeros, it gives the last. The other arguments are those of
    `distance_transform_edt`, and so is the algorithm: it is no brute force.
    """
    op = "distance_transform_bf"
    results = _Results(op, input, (return_distances, return_indices), (distances, indices))
    mask, name = results.mask, _CHAMFERS.get(metric.lower(), metric.lower())
    if name != "euclidean" and name not in _CHAMFERS:
        raise RuntimeError(f"{op}: distance metric not supported: {metric!r}")
    dtype = narrow(mask.device, FLOAT64) if name == "euclidean" else UINT32
    results.check(dtype)
    spacing = _spacing(op, sampling, mask) if name == "euclidean" else ()
    spreads = bool(name == "chessboard" and results.is_placed and mask.size and mask.ndim)
    costs, *places = _nearest(results, name, True, results.is_placed and not spreads, spacing)
    is_found = costs < far(costs.dtype)
    if spreads:
        places = [_unravelled(_last_in_reach(costs.astype(INT32)))]
    if name == "euclidean":
        costs = xp.sqrt(xp.where(is_found, costs.astype(dtype), far(dtype)))
    return results.give(costs, *[xp.where(is_found, at, 0) for at in places])
