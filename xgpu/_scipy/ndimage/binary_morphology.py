"""Erosion and dilation of binary images, and what is built from the two."""

import operator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import scipy.ndimage

from xgpu._api.array import Array
from xgpu._api.creation.from_shape import full
from xgpu._api.operands import compute, converted
from xgpu._api.ordering.searching import where
from xgpu._primitives.regions.seeds import seeded
from xgpu._primitives.window.geometry import origins_of
from xgpu._runtime.dtypes import BOOL, NDArray, Shape
from xgpu._scipy.ndimage.labelling import labelled
from xgpu._scipy.ndimage.ranks import over_box, select
from xgpu._scipy.ndimage.windows import (
    chosen_axes,
    finished,
    per_axis,
    require_supported,
    spread,
    window_shape,
)
from xgpu._scipy.operands import host_values, operands, output_dtype

# The most steps between two looks at whether an image still changes. Each look is a wait.
_MAX_UNSEEN_STEPS = 64


class _Structure(NamedTuple):
    """A footprint of the image's rank, and the place in it of the element that it is for."""

    footprint: NDArray
    leads: Shape

    def reversed(self) -> "_Structure":
        pairs = zip(self.footprint.shape, self.leads, strict=True)
        return _Structure(np.flip(self.footprint), tuple([n - 1 - lead for n, lead in pairs]))

    def as_neighbourhood(self) -> NDArray | None:
        """With an extent of 3 on each axis, if it joins an element to itself and both ways."""
        pairs = zip(self.footprint.shape, self.leads, strict=True)
        margins = [(1 - lead, 2 + lead - n) for n, lead in pairs]
        if not margins or min(map(min, margins)) < 0 or not self.footprint[self.leads]:
            return None
        joined = np.pad(self.footprint, margins) if any(map(any, margins)) else self.footprint
        return joined if joined.tobytes() == joined.tobytes()[::-1] else None


@cache
def _cross(rank: int) -> NDArray:
    return np.asarray(scipy.ndimage.generate_binary_structure(rank, 1))


def _structure(op: str, structure: Any, origin: Any, axes: Any, ndim: int) -> _Structure:
    axes = chosen_axes(op, axes, ndim)
    footprint = _cross(len(axes)) if structure is None else host_values(structure, bool)
    taps = window_shape(op, "structure", footprint.shape, axes, ndim)
    origins = spread(per_axis(op, origin, len(axes)), axes, ndim, 0)
    leads = [n // 2 + operator.index(each) for n, each in zip(taps, origins, strict=True)]
    # Unlike a filter's, this origin may lie outside the footprint.
    margins = [(max(0, -lead), max(0, lead + 1 - n)) for n, lead in zip(taps, leads, strict=True)]
    footprint = footprint.reshape(taps)
    if any(map(any, margins)):
        footprint = np.pad(footprint, margins)
    return _Structure(footprint, tuple([max(0, lead) for lead in leads]))


def _images(op: str, input: Any, mask: Any, output: Any) -> tuple[Array, Array | None]:
    x, mask = operands(op, input, mask, beside=output)
    if x.dtype.kind == "c" or (_is_array(output) and output.dtype.kind == "c"):
        raise TypeError(f"{op}: Complex type not supported")
    require_supported(op, x.dtype)
    if mask is not None and mask.shape != x.shape:
        raise RuntimeError(f"{op}: mask and input must have equal sizes: {mask.shape}, {x.shape}")
    return converted(op, x, BOOL), mask if mask is None else converted(op, mask, BOOL)


def _is_array(output: Any) -> bool:
    return isinstance(output, Array | np.ndarray)


def _finished(op: str, output: Any, result: Array, x: Array) -> Array:
    """As in SciPy, an `output` that is only a dtype is ignored."""
    if not _is_array(output):
        return finished(op, None, result, x, BOOL)
    output_dtype(op, output, x, x.shape)
    return finished(op, output, result, x, BOOL)


def _sweep(
    op: str, x: Array, structure: _Structure, border: bool, grows: bool, times: int = 1
) -> Array:
    """Whether any element under the footprint is set if it `grows`, and else whether all are."""
    footprint, leads = structure
    count = int(np.count_nonzero(footprint))
    if not count:
        return full(x.shape, not grows, dtype=BOOL, device=x.device)
    if count < footprint.size:
        for _ in range(times):
            x = select(op, x, footprint, leads, (count - 1) * grows, "constant", np.bool_(border))
        return x
    # Steps over a box are one step over a larger box, which need not reach far past the image.
    before = [min(lead * times, n) for lead, n in zip(leads, x.shape, strict=True)]
    after = [min(k * times, n) for k, n in zip(structure.reversed().leads, x.shape, strict=True)]
    taps = tuple([a + 1 + b for a, b in zip(before, after, strict=True)])
    origins, axes = origins_of(taps, tuple(before)), tuple(range(x.ndim))
    operation = "maximum" if grows else "minimum"
    result = over_box(op, operation, x, taps, "constant", border, origins, axes, BOOL)
    return converted(op, result, BOOL)


def _flooded(
    op: str, x: Array, structure: _Structure, joined: NDArray, mask: Array | None, border: bool
) -> Array:
    """The end of all dilations: the connected parts of the mask that the first one reaches."""
    mask = full(x.shape, True, dtype=BOOL, device=x.device) if mask is None else mask
    seeds = _sweep(op, x, structure, border, grows=True) & mask
    return x | compute(op, seeded, labelled(op, mask, joined)[0], seeds)


def _repeated(
    op: str,
    x: Array,
    structure: _Structure,
    iterations: Any,
    mask: Array | None,
    border_value: Any,
    grows: bool,
) -> Array:
    """Dilations if it `grows`, or else erosions. With no iterations, until nothing changes."""
    try:
        left = operator.index(iterations)
    except TypeError:
        raise TypeError(f"{op}: iterations must be an integer, not {iterations!r}") from None
    border = bool(operator.index(border_value))
    structure = structure.reversed() if grows else structure
    if left > 0 and mask is None and (left <= _MAX_UNSEEN_STEPS or structure.footprint.all()):
        return _sweep(op, x, structure, border, grows, left)
    if left < 1 and x.size and (joined := structure.as_neighbourhood()) is not None:
        if grows:
            return _flooded(op, x, structure, joined, mask, border)
        return ~_flooded(op, ~x, structure, joined, mask, not border)
    steps, is_endless = 4, left < 1
    while is_endless or left:
        steps = min(2 * steps, _MAX_UNSEEN_STEPS)
        count = steps if is_endless else min(left, _MAX_UNSEEN_STEPS)
        for _ in range(count):
            earlier, x = x, _sweep(op, x, structure, border, grows)
            x = x if mask is None else where(mask, x, earlier)
        left -= count
        if left and not (x != earlier).any():
            break
    return x


def binary_erosion(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: Any = 0,
    origin: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Array:
    """Keeps the elements at which the whole structure, by default a cross, lies on set ones.

    Only elements where `mask` is set change. `brute_force` makes no difference.
    """
    op = "binary_erosion"
    x, mask = _images(op, input, mask, output)
    element = _structure(op, structure, origin, axes, x.ndim)
    result = _repeated(op, x, element, iterations, mask, border_value, grows=False)
    return _finished(op, output, result, x)


def binary_dilation(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: Any = 0,
    origin: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Array:
    """Sets the elements that the structure, by default a cross, reaches from a set one.

    Only elements where `mask` is set change. `brute_force` makes no difference.
    """
    op = "binary_dilation"
    x, mask = _images(op, input, mask, output)
    element = _structure(op, structure, origin, axes, x.ndim)
    result = _repeated(op, x, element, iterations, mask, border_value, grows=True)
    return _finished(op, output, result, x)


def binary_opening(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Any = 0,
    mask: Any = None,
    border_value: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Array:
    """Erosions and then as many dilations, which remove what the structure does not fit."""
    op = "binary_opening"
    x, mask = _images(op, input, mask, output)
    element = _structure(op, structure, origin, axes, x.ndim)
    eroded = _repeated(op, x, element, iterations, mask, border_value, grows=False)
    result = _repeated(op, eroded, element, iterations, mask, border_value, grows=True)
    return _finished(op, output, result, x)


def binary_closing(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Any = 0,
    mask: Any = None,
    border_value: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Array:
    """Dilations and then as many erosions, which fill the gaps that the structure does not fit."""
    op = "binary_closing"
    x, mask = _images(op, input, mask, output)
    element = _structure(op, structure, origin, axes, x.ndim)
    dilated = _repeated(op, x, element, iterations, mask, border_value, grows=True)
    result = _repeated(op, dilated, element, iterations, mask, border_value, grows=False)
    return _finished(op, output, result, x)


def binary_hit_or_miss(
    input: Any,
    structure1: Any = None,
    structure2: Any = None,
    output: Any = None,
    origin1: Any = 0,
    origin2: Any = None,
    *,
    axes: Any = None,
) -> Array:
    """Where `structure1` lies wholly on set elements, and `structure2` on none.

    The second is by default the complement of the first.
    """
    op = "binary_hit_or_miss"
    x, _ = _images(op, input, None, output)
    if structure1 is None:
        structure1 = _cross(len(chosen_axes(op, axes, x.ndim)))
    structure1 = host_values(structure1, bool)
    structure2 = ~structure1 if structure2 is None else structure2
    hits = _structure(op, structure1, origin1, axes, x.ndim)
    misses = _structure(op, structure2, origin1 if origin2 is None else origin2, axes, x.ndim)
    result = _sweep(op, x, hits, False, grows=False) & ~_sweep(op, x, misses, False, grows=True)
    return _finished(op, output, result, x)


def binary_propagation(
    input: Any,
    structure: Any = None,
    mask: Any = None,
    output: Any = None,
    border_value: Any = 0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """Dilates within `mask` until nothing changes.

    A symmetric structure of at most 3 elements a side takes one pass of `label`, and no wait. Any
    other takes a pass for each step.
    """
    op = "binary_propagation"
    x, mask = _images(op, input, mask, output)
    element = _structure(op, structure, origin, axes, x.ndim)
    return _finished(op, output, _repeated(op, x, element, 0, mask, border_value, grows=True), x)


def binary_fill_holes(
    input: Any, structure: Any = None, output: Any = None, origin: Any = 0, *, axes: Any = None
) -> Array:
    """Sets the background that steps of the structure do not reach from outside the image."""
    op = "binary_fill_holes"
    x, _ = _images(op, input, None, output)
    element = _structure(op, structure, origin, axes, x.ndim)
    nothing = full(x.shape, False, dtype=BOOL, device=x.device)
    return _finished(op, output, ~_repeated(op, nothing, element, 0, ~x, 1, grows=True), x)
