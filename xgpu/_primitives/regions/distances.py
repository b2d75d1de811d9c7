"""The distance from each element of a mask to the nearest false one, an axis at a time."""

from math import prod
from typing import Any

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.expression import Node, Position, Scalar, call, cast, constant, lookup
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import assign, contiguous, stored
from xgpu._compiler.view import View, ceil_div, contiguous_strides
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.scan import scan
from xgpu._runtime.dtypes import INT32, NAMES, UINT32, DType, NDArray

# Each pass along an axis takes this many times as many indices as the one before.
_FAN = 8
# A thread may search a whole line of any axis but the first, and its loops are bounded. Only one
# axis can be longer than this.
_MAX_SEARCHED = 46_340


class _Axis:
    """The launches along one axis. Each gives the costs so far, and the index that was chosen."""

    def __init__(
        self, mask: View, axis: int, metric: str, dtype: DType, last: bool, spacing: Scalar | None
    ) -> None:
        self.constants, self.last = {"T": NAMES[dtype], "metric": metric}, last
        self.scalars = None if spacing is None else {"spacing": spacing}
        self.outer, self.inner = prod(mask.shape[:axis]), prod(mask.shape[axis + 1 :])
        self.length = mask.shape[axis]
        self.out, self.chosen = [View.empty(mask.target, mask.shape, d) for d in (dtype, UINT32)]
        self.results = {"out": writes(self.out), "chosen": writes(self.chosen)}

    def _run(self, phase: str, taken: int, accesses: dict[str, Access], **parameters: int) -> None:
        count = self.outer * taken * self.inner
        launch(
            "regions/nearest",
            self.constants | {"phase": phase},
            accesses,
            {"count": count, "length": self.length, "inner": self.inner, "last": int(self.last)}
            | parameters,
            groups=ceil_div(count, THREADS),
            scalars=self.scalars,
            cost=self.out.size * 32,
        )

    def from_mask(self, mask: View) -> None:
        pitch = ceil_div(self.length, 32)
        shape = (self.outer, pitch, self.inner)
        bits, counts = [View.empty(mask.target, shape, UINT32) for _ in range(2)]
        packing = {"mask": reads(contiguous(mask)), "bits": writes(bits), "counts": writes(counts)}
        self._run("pack", pitch, packing, pitch=pitch)
        packed = {"bits": reads(bits), "ends": reads(contiguous(scan("add", counts, 1)))}
        self._run("first", self.length, packed | self.results, pitch=pitch)

    def from_costs(self, costs: View) -> None:
        coarse, step = 0, 1
        while step * _FAN < self.length:
            step *= _FAN
        while step:
            taken, accesses = ceil_div(self.length, step), {"costs": reads(costs), **self.results}
            self._run("next", taken, accesses, pitch=taken, step=step, coarse=coarse)
            coarse, step = step, step // _FAN


def far(dtype: DType) -> Any:
    """The cost where there is no false element."""
    return dtype.type(np.iinfo(dtype).max if dtype == UINT32 else np.finfo(dtype).max)


def _host_nearest(
    mask: NDArray, metric: str, dtype: DType, last: bool, is_placed: bool, *spacing: Any
) -> tuple[NDArray, ...]:
    from scipy import ndimage

    grid, order = np.indices(mask.shape, INT32), slice(None, None, -1 if last else 1)
    if mask.all():
        costs, places = np.full(mask.shape, far(dtype)), grid
    else:
        if metric != "euclidean" and not is_placed:
            return (ndimage.distance_transform_cdt(mask, metric).astype(dtype),)
        if metric != "euclidean":
            places = ndimage.distance_transform_bf(mask, metric, None, False, True)
        else:
            # With all its axes reversed, in order and in direction, the last comes first.
            turned = np.flip(mask).T if last else mask
            places = ndimage.distance_transform_edt(turned, spacing[order] or None, False, True)
            if last:
                places = np.stack(
                    [n - 1 - np.flip(at.T) for n, at in zip(mask.shape, places[order], strict=True)]
                )
        steps = np.abs(places - grid).astype(dtype)
        if metric == "euclidean":
            steps = np.square(steps * np.reshape(spacing or dtype.type(1), (-1, *[1] * mask.ndim)))
        costs = (np.max if metric == "chessboard" else np.sum)(steps, axis=0).astype(dtype)
    return (costs, places) if is_placed else (costs,)


@primitive(_host_nearest)
def nearest_false(
    mask: View, metric: str, dtype: DType, last: bool, is_placed: bool, *spacing: Scalar
) -> tuple[View, ...]:
    """The distances, which are squared if Euclidean; and the int32 indices if `is_placed`.

    The mask has axes and elements. `dtype` is uint32, or a float with a `spacing` for each axis.
    Of equally near elements, it gives the first in Fortran order, or the `last` in C order.
    """
    target, axes = mask.target, list(range(mask.ndim))[:: -1 if last else 1]
    axes.sort(key=lambda axis: mask.shape[axis] <= _MAX_SEARCHED)
    done: list[_Axis] = []
    for axis in axes:
        along = _Axis(mask, axis, metric, dtype, last, spacing[axis] if spacing else None)
        if done:
            along.from_costs(done[-1].out)
        else:
            along.from_mask(mask)
        done.append(along)
    if not is_placed:
        return (done[-1].out,)
    places, strides = (
        View.empty(target, (mask.ndim, *mask.shape), INT32),
        contiguous_strides(mask.shape),
    )
    at: Node = Position(strides)
    # The last axis chose an element of the costs before it, which had chosen in its turn.
    for axis, along in zip(axes[::-1], done[::-1], strict=True):
        index = places.select(0, axis)
        assign(index, cast(lookup(along.chosen, at), INT32))
        own = Position(tuple([int(other == axis) for other in range(mask.ndim)]))
        moved = call("mad", call("subtract", index, own), constant(strides[axis], INT32), at)
        at = stored(target, moved, mask.shape) if along is not done[0] else at
    return done[-1].out, places
